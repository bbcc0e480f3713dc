"""`cos status`: the live sessions."""

from __future__ import annotations

import json
import time
from functools import cache
from typing import Any

from cos import project as projects
from cos.continuity import blocked
from cos.model import CosError, tokens
from cos.store import agents
from cos.store.agents import Agent
from cos.store.index import Index
from cos.store.ledger import Ledger

_SILENCE = 24 * 3600  # A host that is killed reports no end.


def live_agents(ledger: Ledger) -> list[Agent]:
    return agents.live(ledger, time.time() - _SILENCE)


def sessions(index: Index) -> list[dict[str, Any]]:
    ledger = Ledger.existing(index.project)

    @cache
    def index_at(root: str) -> Index:
        """Each worktree has its own rules."""
        try:
            return index if root == index.project.root else Index(projects.find(root), keep=False)
        except (CosError, OSError):
            return index

    return (
        [_session(ledger, index_at(agent.root), agent) for agent in live_agents(ledger)]
        if ledger
        else []
    )


def _session(ledger: Ledger, index: Index, agent: Agent) -> dict[str, Any]:
    held, task = agents.held(ledger, agent), agent.task
    current = {rule.hash for firm in (False, True) for rule in index.rules(held, firm)}
    sql = "SELECT total(length(CAST(text AS BLOB))) FROM texts WHERE hash IN (SELECT value FROM json_each(?))"
    spent = tokens(int(ledger.column(sql, json.dumps(list(held.values())))[0]))
    return agent.who.fields() | {
        "state": agent.state,
        "blocked": blocked.reason(index.project, agent.who.session) or None,
        "mode": "unattended" if agent.works_alone else "attended",
        "intent": task.intent if task else "",
        "target": task.target if task else "",
        "roots": task.roots if task else (),
        "rules": len(held),
        "tokens": spent,
        "window_share": round(spent / (agent.window or index.settings.context_window), 4),
        "changed": sorted(rule for rule, hashed in held.items() if hashed not in current),
        "seen": agent.seen,
        "root": agent.root,
    }
