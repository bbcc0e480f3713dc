"""`cos status`: the live sessions."""

from __future__ import annotations

import time
from functools import cache
from typing import Any

from cos import project as projects
from cos.continuity import blocked
from cos.model import CosError, Task, tokens
from cos.store import activity, agents, audiences, names, presence
from cos.store.agents import Agent
from cos.store.index import Index
from cos.store.ledger import Ledger


def live_agents(ledger: Ledger) -> list[Agent]:
    return agents.live(ledger, time.time() - presence.SILENCE)


def sessions(index: Index) -> list[dict[str, Any]]:
    ledger = Ledger.existing(index.project)
    return describe(index, ledger, live_agents(ledger)) if ledger else []


def describe(index: Index, ledger: Ledger, listed: list[Agent]) -> list[dict[str, Any]]:
    @cache
    def index_at(root: str, consumer: str) -> Index:
        """Each worktree has its own rules, and each host its own agent files."""
        if root == index.project.root and not index.has_agent_files:
            return index
        try:
            return Index(projects.find(root), audience=audiences.of_consumer(consumer), keep=False)
        except (CosError, OSError):
            return index  # That worktree is gone or broken, and its agent is still to be listed.

    found = []
    for agent in listed:
        found.append(_session(ledger, index_at(agent.root, agent.who.consumer), agent))
    return found


def _session(ledger: Ledger, index: Index, agent: Agent) -> dict[str, Any]:
    held = agent.gate.held()
    task = agent.task or Task()
    spent = tokens(activity.size_of_texts(ledger, held.values()))
    window = agent.window or index.settings.context_window
    return agent.who.fields() | {
        "name": names.of(ledger, agent.who.session),
        "state": agent.state,
        "blocked": blocked.reason(index.project, agent.who.session) or None,
        "mode": "unattended" if agent.works_alone else "attended",
        "intent": task.intent,
        "target": task.target,
        "roots": task.roots,
        "rules": len(held),
        "tokens": spent,
        "window_share": round(spent / window, 4),
        "changed": _changed(index, held),
        "seen": agent.seen,
        "root": agent.root,
    }


def _changed(index: Index, held: dict[str, str]) -> list[str]:
    """The rules whose text is no longer the one that the agent got, in either mode."""
    variants = index.rules(held) + index.rules(held, unattended=True)
    current = {rule.hash for rule in variants}
    return sorted(rule for rule, text_hash in held.items() if text_hash not in current)
