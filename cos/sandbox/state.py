"""The work of `cos state`, which a hook may have to do in an agent's place."""

from __future__ import annotations

import os
from typing import Any

from cos import caller
from cos.authoring.editing import editing
from cos.continuity import blocked, state, updating
from cos.model import UsageError
from cos.store import agents
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger


def declare_blocked(index: Index, who: Who, why: str) -> dict[str, Any]:
    if not why.strip():
        raise UsageError("--blocked needs a reason", 'say what you lack: --blocked "no API key"')
    if who.session == caller.MANUAL and not os.environ.get("COS_ROUND"):
        raise UsageError("--blocked is for an agent's session", "name one with --session")
    blocked.declare(index.project, who.session, why)
    return {
        "blocked": blocked.reason(index.project, who.session),
        "message": "Noted: you are blocked. Say why in your last message, and end your turn.",
    }


def perform(index: Index, who: Who, **fields: Any) -> dict[str, Any]:
    why = fields.pop("blocked", None)
    if why is None:
        return _update(index, who, **fields)
    outcome = _update(index, who, **fields) if any(fields.values()) else {}
    return outcome | declare_blocked(index, who, why)


def _update(index: Index, who: Who, **fields: Any) -> dict[str, Any]:
    project, names, unattended = index.project, [state.CURRENT], caller.is_unattended()
    if who.session != caller.MANUAL:
        ledger = Ledger.existing(project)
        known = agents.of_session(ledger, who.session) if ledger else []
        known = [agent for agent in known if agent.who.agent == who.agent]
        task = known[0].task if known else None
        names.append(state.task_file(who.session, task.target if task else ""))
        # A person who names a session is not bound by that session's mode.
        unattended |= who.consumer != caller.MANUAL and any(agent.works_alone for agent in known)
    is_new = len(names) == 1 and not os.path.lexists(project.path(state.CURRENT))
    if is_new or any(fields.values()):
        with editing(project):
            if is_new:
                updating.create(project)
            updating.update(project, names[-1], updating.Change(**fields), unattended)
    texts = {name: state.content(project, name) for name in names}
    shown = "\n\n".join(
        f"{name}:\n{text}" if text else f"{name} says nothing yet." for name, text in texts.items()
    )
    hint = "\nEdit it, or use `cos state --goal TEXT`." * (is_new and not texts[state.CURRENT])
    return {
        "files": [{"file": name, **updating.sections(text)} for name, text in texts.items()],
        "message": shown + hint,
    }
