"""One hook event's view of its agent. It decides with no lock held, then writes in one short transaction."""

from __future__ import annotations

import os
import time

from cos import caller
from cos.delivery import gate
from cos.events import Event, Reply
from cos.hosts.base import CONTEXT, Host
from cos.model import Gate, Task, size_of
from cos.project import CONFIG, within
from cos.store import agents, facts
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from cos.model import Delivery
    from cos.store.agents import Holdings

_HEARTBEAT = 30.0  # Seconds between writes that say nothing but "still here".


class Visit:
    def __init__(self, host: Host, event: Event, index: Index, ledger: Ledger) -> None:
        self.host, self.event, self.index, self.ledger = host, event, index, ledger
        self.project, self.settings = index.project, index.settings
        self.who = Who(host.name, event.session, event.agent)
        self.now = time.time()
        self.stored = agents.find(ledger, self.who)
        self.agent = self.stored or self.newcomer()
        self.change(
            ended=False,
            unattended=caller.is_unattended(),
            window=event.window or self.agent.window,
            transcript=event.transcript or self.agent.transcript,
        )
        self.delivery: Delivery | None = None  # The pending one, once it has been planned or read.
        self.denial = self.command = self.status = ""
        self.gated = index.has_rules()
        self._contexts: list[str] = []
        self._notices: list[str] = []
        self._held: Holdings | None = None
        self._writes: list[Callable[[], object]] = []

    def newcomer(self) -> Agent:
        parent = self.parent()
        version = self.stored.version if self.stored else 0
        agent = Agent(
            self.who, self.project.root, self.event.transcript, self.now, self.now, version=version
        )
        agent = agent.but(marks=agent.marks.but(round=os.environ.get("COS_ROUND", "")))
        return agent.but(away=parent.away, window=parent.window) if parent else agent

    def parent(self) -> Agent | None:
        return (
            agents.find(self.ledger, self.who.but(agent=self.who.session))
            if self.who.is_subagent
            else None
        )

    @property
    def gate(self) -> Gate:
        return self.agent.gate

    @property
    def task(self) -> Task | None:
        return gate.task_of(self.agent.gate)

    @property
    def is_alone(self) -> bool:
        return self.agent.works_alone

    @property
    def cos(self) -> str:
        return caller.launcher(self.project, self.event.cwd)

    @property
    def held(self) -> Holdings:
        if self._held is None:
            self._held = agents.holdings(self.ledger, self.who)
        return self._held

    def is_rule_file(self, path: str) -> bool:
        name = self.project.relative(os.path.join(self.project.root, path)) or ""
        in_folder = (
            within(name, one) or (one == "." and name.lower().endswith(".md"))
            for one in self.settings.rules
        )
        return bool(name) and (name == CONFIG or any(in_folder))

    def hold(self, held: Holdings) -> None:
        self._held = held
        self.later(agents.save_holdings, self.who, held)

    def change(self, **changes: Any) -> None:
        self.agent = self.agent.but(**changes)

    def mark(self, **changes: Any) -> None:
        self.change(marks=self.agent.marks.but(**changes))

    def later(self, write: Callable[..., object], *arguments: Any) -> None:
        """Queue `write(ledger, *arguments)`."""
        self._writes.append(lambda: write(self.ledger, *arguments))

    def note(self, kind: facts.Kind, subject: str = "", detail: str = "", at: float = 0) -> None:
        self.later(facts.add, self.who, kind, subject, detail, at)

    def used(self, kind: facts.Use, rules: list[str]) -> None:
        if rules:
            self.later(facts.add_use, self.who, kind, rules, self.task.target if self.task else "")

    def tell(self, text: str) -> None:
        if text and self.event.heard:
            self._contexts.append(text)

    @property
    def told(self) -> str:
        return "\n\n".join(self._contexts)

    @property
    def room(self) -> int:
        """Bytes of context that can still be added to the reply."""
        return CONTEXT - sum(size_of(text) + 2 for text in self._contexts)

    def tell_user(self, text: str) -> None:
        self._notices.append(f"cos: {text}")

    def commit(self) -> bool:
        """False if another hook changed this agent meanwhile, so that the decision must be made again."""
        if (
            not self._writes
            and self.agent == self.stored
            and self.now - self.agent.seen < _HEARTBEAT
        ):
            return True
        with self.ledger:
            latest = agents.find(self.ledger, self.who)
            if (latest and latest.version) != (self.stored and self.stored.version):
                return False
            for write in self._writes:
                write()
            if self.agent != self.stored or self.now - self.agent.seen >= _HEARTBEAT:
                agents.save(self.ledger, self.agent.but(seen=self.now))
        return True

    def reply(self) -> Reply:
        return Reply(self.told, self.denial, "\n".join(self._notices), self.command, self.status)
