"""One session as a report gives it."""

from __future__ import annotations

from collections import Counter
from datetime import UTC, datetime
from sys import intern
from typing import Any

from cos.insight.history import Load, Session
from cos.model import tokens

Row = dict[str, Any]


def summary(session: Session, default_window: int) -> Row:
    intent = ""
    target = ""
    mode = "attended"
    roots: list[str] = []
    ids: list[str] = []
    routed = False
    late_loads = 0
    size = 0
    size_by_host = 0
    for load in session.loads:
        intent = load.intent or intent
        target = load.target or target
        mode = load.mode
        routed = routed or bool(load.routed)
        ids += load.ids.split()
        size += load.bytes
        if load.kind == "host":
            size_by_host += load.bytes
        elif load.kind == "late":
            late_loads += 1
        else:
            roots += load.roots
    facts = Counter(fact.kind for fact in session.facts)
    window = session.window or default_window
    size_in_window = _size_in_window(session, was_compacted=facts["compaction"] > 0)
    return {
        "consumer": session.consumer,
        "session": session.session,
        "name": session.name or session.session,
        "at": iso_time(session.at),
        "intent": intent,
        "target": target,
        "mode": mode,
        "roots": list(dict.fromkeys(roots)),
        "routed": routed,
        "rules": list(dict.fromkeys(map(intern, ids))),  # Interned: all sessions share the ids.
        "used": sorted(session.used),
        "verified": _is_verified(session.loads),
        "denials": facts["denial"],
        "extra_requests": facts["extra-request"],
        "waits": facts["wait"],
        "late_loads": late_loads,
        "compactions": facts["compaction"],
        "past_gate": facts["slipped"] + facts["early-edit"],
        "tokens": tokens(size),
        "window_share": round(tokens(size_in_window) / window, 4),
        "host_tokens": tokens(size_by_host),  # These would have been spent without cos too.
        "violations": facts["broken"],
    }


def details(session: Session) -> Row:
    """Every load and every fact, for a report on this session alone."""
    loads = [_load(load) for load in session.loads]
    events = [fact._asdict() | {"at": iso_time(fact.at)} for fact in session.facts]
    return {"loads": loads, "events": events}


def _size_in_window(session: Session, was_compacted: bool) -> int:
    # A subagent has a window of its own, and a restore replaces what was taken out.
    own = [one for one in session.loads if one.agent == session.session and one.kind != "restore"]
    if not was_compacted:
        return sum(load.bytes for load in own)
    # After a compaction a rule also returns with a new start, or when a file is read again.
    sizes = {}
    for load in own:
        for entry in load.entries():
            sizes[entry.rule] = int(entry.bytes)
    return sum(sizes.values())


def _is_verified(loads: list[Load]) -> bool:
    """Whether some load was proven to arrive, and no other is in doubt."""
    has_rules = any(load.ids or load.proof == "pending" for load in loads)
    verified = False
    for load in loads:
        if load.proof == "superseded":
            continue
        if load.kind == "prompt" and has_rules:
            continue  # It brings none of them, so it says nothing of their arrival.
        if load.kind in ("start", "inherit", "restore", "ahead") and load.proof == "pending":
            continue  # cos offered a copy that the agent never fetched, so it could not edit.
        if load.proof != "verified":
            return False
        verified = True
    return verified


def _load(load: Load) -> Row:
    rules = []
    for entry in load.entries():
        rules.append({"id": entry.rule, "via": entry.via, "from": entry.source or None})
    return {
        "agent": load.agent,
        "kind": load.kind,
        "intent": load.intent,
        "target": load.target,
        "roots": load.roots,
        "proof": load.proof,
        "bytes": load.bytes,
        "at": iso_time(load.at),
        "rules": rules,
    }


def iso_time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
