"""Who runs a command: a person, a script, or an agent in one of the hosts."""

from __future__ import annotations

import os
import sys

from cos import hosts
from cos.events import Pushed
from cos.hosts.base import UNLIMITED, Host
from cos.model import Audience, CosError
from cos.project import Project, find
from cos.store import agents, audiences, kept_rules
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError

MANUAL = "manual"
MODE = "COS_MODE"


def identify(
    project: Project, consumer: str = "", session: str = "", agent: str = ""
) -> tuple[Who, Agent | None]:
    """From the options, or else from the host's environment. With its row, if a hook has run."""
    if session:
        from cos.store import names

        session = names.session_of(project, session)
    candidates = _in_the_environment(consumer, session, agent)
    if not candidates:
        candidates = [Who(consumer or MANUAL, session or MANUAL, agent or session or MANUAL)]
    known = _known(project, candidates)
    if not known:
        return candidates[-1], None
    # One host may have started another, and then the inner one's session is the younger.
    inner = max(known, key=lambda one: one.started)
    return inner.who, inner


def consumer() -> str:
    """As far as the environment alone can tell."""
    found = _in_the_environment("", "", "")
    return found[-1].consumer if found else MANUAL


def _in_the_environment(consumer: str, session: str, agent: str) -> list[Who]:
    found = []
    for host in map(hosts.named, hosts.NAMES):
        own_session = host.session_of_the_shell() if consumer in ("", host.name) else ""
        if not own_session:
            continue
        own_agent = ""
        if session in ("", own_session):
            own_agent = os.environ.get(host.agent_variable, "")
        chosen = session or own_session
        found.append(Who(host.name, chosen, agent or own_agent or chosen))
    return found


def _known(project: Project, candidates: list[Who]) -> list[Agent]:
    if candidates[0].consumer not in hosts.NAMES:
        return []
    try:
        ledger = Ledger.existing(project)
        if ledger is None:
            return []
        found = [agents.find(ledger, who) for who in candidates]
    except LedgerError:
        return []  # Rules can be delivered all the same.
    return [agent for agent in found if agent]


def is_unattended(agent: Agent | None = None) -> bool:
    """By COS_MODE. `agent` is the caller's row, if it has one."""
    if agent and hosts.named(agent.who.consumer).shares_its_environment:
        return agent.unattended
    return means_unattended(os.environ.get(MODE, ""))


def means_unattended(mode: str) -> bool:
    return mode.strip().lower() == "unattended"


def agent_marks() -> list[str]:
    """Variables that only an agent's shell has."""
    marks = ["COS_ROUND"]
    for name in hosts.NAMES:
        marks += hosts.named(name).shell_marks
    return marks


def refuse_agents(command: str) -> None:
    if any(map(os.environ.get, agent_marks())):
        raise CosError(
            f"`cos {command}` is for a person, and this is an agent's session",
            "run it in your own terminal",
        )


def launcher(project: Project, cwd: str) -> str:
    """How an agent whose shell is in `cwd` calls cos for this project."""
    from shlex import quote

    folders = os.environ.get("PATH", "").split(os.pathsep)
    is_on_path = any(os.access(os.path.join(folder, "cos"), os.X_OK) for folder in folders)
    cos = "cos"
    if not is_on_path and os.path.basename(sys.argv[0]) == "cos":
        cos = quote(os.path.abspath(sys.argv[0]))
    if find(cwd).root == project.root:
        return cos
    return f"{cos} -C {quote(project.root)}"


def must_anchor(index: Index) -> bool:
    """Whether an agent has to declare its task."""
    from cos.delivery import on_request

    return index.settings.gate_approval is True or on_request.exists(index)


def waits_for_replies(index: Index, agent: Agent) -> bool:
    """Whether an agent's large task waits for the user, if the session has one."""
    settings = index.settings
    if not settings.gate_approval or settings.gate_mode != "enforce":
        return False
    return not (agent.is_unattended or agent.who.is_subagent) and must_anchor(index)


def page_size(host: Host) -> int:
    """The bytes of a page that a host's channel is expected to pass on whole."""
    from cos.gate.proof import SMALLEST_PAGE

    if isinstance(host.channel, Pushed):
        return UNLIMITED
    return max(host.page_size(), SMALLEST_PAGE)


def rules_in_force(
    project: Project,
    audience: Audience,
    agent: Agent | None,
    thorough: bool = True,
    patience: float = 8.0,
) -> Index:
    """The rules that bind an agent in a checkout. They are not always the files that lie there.

    A change that an unattended agent may have made counts only once a person is back. And a new
    worktree lacks rules that were never committed, so the agent keeps those that it began with.
    """

    def read_in(source: Project | None) -> Index:
        return Index(
            project, source=source, audience=audience, thorough=thorough, patience=patience
        )

    index = read_in(kept_rules.in_force(project))
    if agent and agent.root != project.root and not index.has_rules() and os.path.isdir(agent.root):
        return read_in(find(agent.root))
    return index


def rules_of(project: Project, who: Who, agent: Agent | None) -> Index:
    """For a command. If hooks watch over its caller, it has to see the same rules as they do."""
    if agent is None:
        return Index(project, audience=audiences.of_consumer(who.consumer))
    return rules_in_force(project, audiences.of_hooks(hosts.named(who.consumer), project), agent)
