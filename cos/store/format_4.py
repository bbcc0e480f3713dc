"""Carrying an agent's row from ledger format 4 to format 5, so that a running session goes on.

It writes plain JSON and imports no class of cos's, since a migration must never change.
"""

from __future__ import annotations

import json
from typing import Any

Json = dict[str, Any]


def converted(row: Json, held: dict[str, list[str]]) -> Json:
    """The columns that change. `held` has each rule's hash, and the turn in which it arrived."""
    gate = json.loads(row["state"])
    marks = json.loads(row["memory"])
    state = {
        "$": "State",
        "stage": _stage(row["gate"], gate, marks),
        "arrivals": _arrivals(held),
        "pending": _pending(gate.get("pending")),
        "away": marks["away"],
        "restores": marks["rounds"],
        "page_size": marks["page_size"],
    }
    memory = {
        "Thresholds": {"level": marks["level"], "cycle_from": marks["cycle_from"]},
        "StateSeen": {"stamps": marks["state_stamps"], "checksums": marks["state_sums"]},
        "Citations": {"read_to": marks["read_to"]},
        "Unaudited": {"since": marks["audit_from"], "running": marks["running"]},
    }
    return {
        "state": json.dumps(state),
        "memory": json.dumps(memory),
        "round": marks["round"],
        "compactions": marks["cycles"],
    }


def _stage(name: str, gate: Json, marks: Json) -> Json:
    if name == "raised":
        return {"$": "Unanchored"}
    approval = {"$": "Granted"}
    if name != "open" and not gate.get("approved"):
        approval = {"$": "Awaited", "turn": marks["anchored_in"]}
    elif marks["approved_in"]:
        approval = {"$": "Unconfirmed", "turn": marks["approved_in"]}
    kind = "Overflow" if name == "overflow" else "Anchored"
    return {"$": kind, "task": {"$": "Task", **gate["task"]}, "approval": approval}


def _arrivals(held: dict[str, list[str]]) -> list[Json]:
    by_turn: dict[str, dict[str, str]] = {}
    for rule, (digest, turn) in held.items():
        by_turn.setdefault(turn, {})[rule] = digest
    return [{"$": "Arrival", "turns": [turn], "rules": rules} for turn, rules in by_turn.items()]


def _pending(pending: Json | None) -> Json | None:
    if pending is None:
        return None
    return {
        "$": "Pending",
        "id": pending["pin"],
        "missing": pending["missing"],
        "is_proven": pending["proven"],
    }
