"""`cos report` as data: sessions, rules, consumers and suggestions."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from datetime import UTC, datetime
from typing import Any

from cos.insight import history, suggestions
from cos.insight.history import Entry, Selection, Session
from cos.model import tokens
from cos.routing.ranking import Catalogue
from cos.store.facts import USES
from cos.store.index import Index

CAVEAT = (
    "Use means cited, governed an edit, or asked for by name. It is evidence, not proof of obedience: "
    "an obeyed prohibition leaves no trace, so silence never recommends cutting a [required] rule."
)
_EDITS = ("edit", "early-edit", "slipped", "denial")
Row = dict[str, Any]


def build(index: Index, selection: Selection, rule: str = "", latest: int = 0) -> Row:
    """With `rule`, only what concerns that rule; it is still judged against all the others.

    With `latest`, only that many sessions are spelled out.
    """
    everything = history.sessions(index, selection)
    sessions = [one for one in everything if one.has(rule)] if rule else everything
    entries = history.tally(load for one in everything for load in one.loads)
    rules, catalogue = _rules(everything, entries), Catalogue(index)
    enough = len(everything) >= suggestions.LEAST_SESSIONS
    live = index.column("SELECT DISTINCT id FROM rules WHERE replaced_by = '' ORDER BY id")
    tables = {
        "rules": list(rules.values()),
        "passengers": suggestions.passengers(catalogue, everything, entries) if enough else [],
        "missing_edges": suggestions.missing_edges(catalogue, everything) if enough else [],
        "promotions": promotions(index, everything),
    }
    if rule:
        tables = {
            name: [row for row in rows if rule in map(row.get, ("id", "from", "to"))]
            for name, rows in tables.items()
        }
    notes = [CAVEAT]
    if not enough:
        notes.append(
            f"Too little data to suggest edges: {len(everything)} of {suggestions.LEAST_SESSIONS} sessions."
        )
    return tables | {
        "sessions": [
            _session(one, index.settings.context_window, bool(selection.session))
            for one in sessions[-latest:]
        ],
        "unused": [
            one for one in live if not rules.get(one, {}).get("loads") and rule in ("", one)
        ],
        "consumers": _consumers(sessions),
        "enough_data": enough,
        "notes": notes,
    }


def promotions(index: Index, sessions: list[Session]) -> list[Row]:
    return suggestions.promotions(
        index.select("instr(tags, 'try') AND replaced_by = ''", text=False), sessions
    )


def when(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _rules(sessions: list[Session], entries: Counter[Entry]) -> dict[str, Row]:
    columns = ("loads", "as_root", "pulled_in", "uses", *USES, "tokens")
    counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(columns, 0))
    for session in sessions:
        evidence = [fact for fact in session.facts if fact.kind in USES]
        for fact in evidence:
            counts[fact.subject][fact.kind] += 1
        for rule, _ in {(fact.subject, fact.detail) for fact in evidence}:
            counts[rule]["uses"] += 1
    for entry, number in entries.items():
        row = counts[entry.rule]
        row["loads"] += number
        row["as_root" if entry.via == "root" else "pulled_in"] += number
        row["tokens"] += number * tokens(int(entry.bytes))
    return {
        rule: {"id": rule, **row}
        for rule, row in sorted(counts.items(), key=lambda item: (-item[1]["tokens"], item[0]))
    }


def _session(session: Session, window: int, in_full: bool) -> Row:
    loads, kinds = session.loads, Counter(fact.kind for fact in session.facts)
    judged = [load.proof for load in loads if load.kind != "start" and load.proof != "superseded"]
    spent = tokens(
        sum(
            load.bytes for load in loads if load.agent == session.session and load.kind != "restore"
        )
    )
    row = {
        "consumer": session.consumer,
        "session": session.session,
        "at": when(session.at),
        "intent": next((load.intent for load in reversed(loads) if load.intent), ""),
        "target": next((load.target for load in reversed(loads) if load.target), ""),
        "mode": loads[-1].mode if loads else "attended",
        "roots": list(
            dict.fromkeys(root for load in loads if load.kind != "late" for root in load.roots)
        ),
        "routed": any(load.routed for load in loads),
        "rules": list(dict.fromkeys(map(sys.intern, " ".join(load.ids for load in loads).split()))),
        "used": sorted(session.used),
        "verified": _is_verified(session, judged),
        "denials": kinds["denial"],
        "late_loads": sum(load.kind == "late" for load in loads),
        "compactions": kinds["compaction"],
        "past_gate": kinds["slipped"] + kinds["early-edit"],
        "tokens": tokens(sum(load.bytes for load in loads)),
        "window_share": round(spent / (session.window or window), 4),
    }
    return row | _detail(session) if in_full else row


def _is_verified(session: Session, proofs: list[str]) -> bool:
    """A copy that cos offered and the agent never fetched spoils nothing: it could not edit without it."""
    offered = sum(
        load.proof == "pending" and load.kind in ("inherit", "restore") for load in session.loads
    )
    return "verified" in proofs and proofs.count("verified") + offered == len(proofs)


def _detail(session: Session) -> Row:
    loads = [
        {
            name: getattr(load, name)
            for name in ("agent", "kind", "intent", "target", "roots", "proof", "bytes")
        }
        | {
            "at": when(load.at),
            "rules": [
                {"id": e.rule, "via": e.via, "from": e.source or None} for e in load.entries()
            ],
        }
        for load in session.loads
    ]
    return {
        "loads": loads,
        "events": [fact._asdict() | {"at": when(fact.at)} for fact in session.facts],
    }


def _consumers(sessions: list[Session]) -> list[Row]:
    columns = ("sessions", "editing", "anchored_first", "denied", "past_gate")
    counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(columns, 0))
    for session in sessions:
        row, edits = (
            counts[session.consumer],
            [fact for fact in session.facts if fact.kind in _EDITS],
        )
        row["sessions"] += 1
        row["editing"] += bool(edits)
        row["anchored_first"] += bool(edits) and any(
            o.kind == "anchor" and o.at < edits[0].at for o in session.loads
        )
        row["denied"] += any(fact.kind == "denial" for fact in edits)
        row["past_gate"] += any(fact.kind in ("slipped", "early-edit") for fact in edits)
    return [{"consumer": consumer, **row} for consumer, row in sorted(counts.items())]
