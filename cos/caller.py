"""Who runs a command: a person, a script, or an agent in one of the hosts."""

from __future__ import annotations

import os
import sys

from cos import hosts
from cos.model import CosError
from cos.project import Project, find
from cos.store import agents
from cos.store.agents import Agent, Who
from cos.store.ledger import Ledger, LedgerError

MANUAL = "manual"


def identify(
    project: Project, consumer: str = "", session: str = "", agent: str = ""
) -> tuple[Who, Agent | None]:
    """From the options, else from the host's environment; with its state, if a hook has fired for it."""
    candidates = []
    for host in map(hosts.named, hosts.NAMES):
        own = os.environ.get(host.session_variable, "")
        if own and consumer in ("", host.name):
            thread = os.environ.get(host.agent_variable, "") if session in ("", own) else ""
            candidates.append(Who(host.name, session or own, agent or thread or session or own))
    candidates = candidates or [
        Who(consumer or MANUAL, session or MANUAL, agent or session or MANUAL)
    ]
    try:
        ledger = Ledger.existing(project) if candidates[0].consumer in hosts.NAMES else None
        known = [found for who in candidates if ledger and (found := agents.find(ledger, who))]
    except LedgerError:
        known = []
    if known:  # One host may have started another: the inner one's session is the younger.
        inner = max(known, key=lambda one: one.started)
        return inner.who, inner
    return candidates[-1], None


def is_unattended() -> bool:
    return os.environ.get("COS_MODE", "").strip().lower() == "unattended"


def agent_marks() -> list[str]:
    """Variables that only an agent's shell has."""
    named = (
        name
        for host in map(hosts.named, hosts.NAMES)
        for name in (host.session_variable, host.agent_variable)
    )
    return ["CLAUDECODE", "PI_CODING_AGENT", "COS_ROUND", *filter(None, named)]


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
    on_path = any(os.access(os.path.join(folder, "cos"), os.X_OK) for folder in folders)
    cos = (
        "cos"
        if on_path or os.path.basename(sys.argv[0]) != "cos"
        else quote(os.path.abspath(sys.argv[0]))
    )
    return cos if find(cwd).root == project.root else f"{cos} -C {quote(project.root)}"
