"""All that is known of one event in one project. A feature reads it, and changes nothing."""

from __future__ import annotations

import os

from cos.corpus.agent_files import places
from cos.events import Event, Reply
from cos.gate.outcome import Allow, Verdict
from cos.gate.state import State
from cos.hosts.base import CONTEXT, Host
from cos.model import Settings, size_of, tuples
from cos.project import CONFIG, Project, within
from cos.record import Record
from cos.store import agents
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from cos.shell.script import Script
    from cos.shell.writes import Write

    Memory = TypeVar("Memory", bound=Record)


def recalled(agent: Agent, kind: type[Memory]) -> Memory:
    return kind(**tuples(agent.memory.get(kind.__name__, {})))


class Context(Record):
    host: Host
    event: Event
    index: Index
    ledger: Ledger
    now: float
    script: Script | None  # The shell command that is about to run.
    writes: list[Write]  # What the call is about to write, as far as this project judges it.
    paths: tuple[str, ...]  # Those inside the project, as the gate names them.
    agent: Agent  # With all that the event has changed so far.
    former: State  # The gate's state before this event.
    reply: Reply  # So far.
    verdict: Verdict = Allow()

    @property
    def who(self) -> Who:
        return self.agent.who

    @property
    def project(self) -> Project:
        return self.index.project

    @property
    def settings(self) -> Settings:
        return self.index.settings

    @property
    def room(self) -> int:
        """Bytes of context that can still be added to the reply."""
        if not self.event.heard:
            return 0
        return max(CONTEXT - size_of(self.reply.context) - len("\n\n"), 1)

    @property
    def leaves_copies(self) -> bool:
        """Of uncommitted work. A round of the loop works in a copy already."""
        return self.agent.works_alone and not self.agent.round

    def cos(self) -> str:
        """How the agent's shell calls cos for this project."""
        from cos import caller

        return caller.launcher(self.project, self.event.cwd)

    def parent(self) -> Agent | None:
        if not self.who.is_subagent:
            return None
        return agents.find(self.ledger, self.who.but(agent=self.who.session))

    def recall(self, kind: type[Memory]) -> Memory:
        """What a feature has remembered of this agent."""
        return recalled(self.agent, kind)

    def is_rule_file(self, path: str) -> bool:
        """Or `cos.toml`, or an agent file. The path is absolute, or starts at the root."""
        name = self.project.relative(os.path.join(self.project.root, path))
        if name is None:
            return False
        if self._is_agent_file(name):
            return True
        name = self.project.comparable(name)
        folders = [self.project.comparable(folder) for folder in self.index.rule_folders]
        if name == CONFIG or ("." in folders and name.lower().endswith(".md")):
            return True
        return any(within(name, folder) for folder in folders if folder != ".")

    def _is_agent_file(self, name: str) -> bool:
        if not self.index.reads_agent_files:
            return False
        if places.holds_rules(name):
            return True
        if not self.index.has_agent_files:
            return False
        from cos.store import host_files

        return name in host_files.watched(self.index, "linked")
