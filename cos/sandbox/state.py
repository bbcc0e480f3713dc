"""The work of `cos state`, which a hook may have to do in an agent's place."""

from __future__ import annotations

import os
from typing import Any

from cos import caller
from cos.authoring.editing import editing
from cos.continuity import blocked, state, updating
from cos.model import UsageError
from cos.project import CURRENT, Project, find
from cos.store import agents
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger


def perform(index: Index, who: Who, **fields: Any) -> dict[str, Any]:
    why = fields.pop("blocked", None)
    if fields.pop("unblock", False):
        return _unblock(index.project, who)
    if why is None:
        return _update(index.project, who, fields)
    outcome = {}
    if any(fields.values()):
        outcome = _update(index.project, who, fields)
    return outcome | _declare_blocked(index.project, who, why)


def _unblock(project: Project, who: Who) -> dict[str, Any]:
    if who.session == caller.MANUAL:
        raise UsageError("--unblock is for an agent's session", "name one with --session")
    agent = _find(project, who)
    blocked.clear(find(agent.root) if agent else project, who.session)  # It may be in a worktree.
    return {"blocked": "", "message": "That session no longer says that it is blocked."}


def _declare_blocked(project: Project, who: Who, why: str) -> dict[str, Any]:
    if who.session == caller.MANUAL and not os.environ.get("COS_ROUND"):
        raise UsageError("--blocked is for an agent's session", "name one with --session")
    blocked.declare(project, who.session, why)
    return {
        "blocked": blocked.reason(project, who.session),
        "message": "Noted: you are blocked. Say why in your last message, and end your turn.",
    }


def _update(project: Project, who: Who, fields: dict[str, Any]) -> dict[str, Any]:
    """A person changes the state for everyone, and an agent that of its own task."""
    names = [CURRENT]
    is_unattended = caller.is_unattended()
    if who.session != caller.MANUAL:
        agent = _find(project, who)
        is_unattended = caller.is_unattended(agent)
        target = agent.task.target if agent and agent.task else ""
        names.append(state.task_file(who.session, target))
        # A person who names a session is not bound by that session's mode.
        if agent and agent.works_alone and who.consumer != caller.MANUAL:
            is_unattended = True
    elif mark := os.environ.get("COS_ROUND"):
        names.append(state.task_file(mark, ""))  # The loop's agent need not be in a host.
    is_new = names == [CURRENT] and not os.path.lexists(project.path(CURRENT))
    if is_new or any(fields.values()):
        with editing(project):
            if is_new:
                updating.create(project)
            updating.update(project, names[-1], updating.Change(**fields), is_unattended)
    return _shown(project, names, is_new)


def _find(project: Project, who: Who) -> Agent | None:
    """In whatever host, since a person who names a session does not say which."""
    ledger = Ledger.existing(project)
    for agent in agents.of_session(ledger, who.session) if ledger else []:
        if agent.who.agent == who.agent:
            return agent
    return None


def _shown(project: Project, names: list[str], is_new: bool) -> dict[str, Any]:
    files = []
    parts = []
    for name in names:
        text = state.content(project, name)
        files.append({"file": name, **updating.sections(text)})
        if text:
            parts.append(f"{name}:\n{text}")
        elif is_new:
            parts.append(f"{name} says nothing yet.\nEdit it, or use `cos state --goal TEXT`.")
        else:
            parts.append(f"{name} says nothing yet.")
    return {"files": files, "message": "\n\n".join(parts)}
