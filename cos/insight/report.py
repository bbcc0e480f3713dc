"""`cos report` as data: sessions, rules, consumers and suggestions."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

from cos.insight import history, outcomes
from cos.insight.history import Entry, Fact, Session
from cos.insight.selection import Selection
from cos.insight.suggestions import missing_edges, passengers
from cos.insight.suggestions.promotions import find as find_promotions
from cos.insight.summary import details, summary
from cos.model import tokens
from cos.routing.ranking import Catalogue
from cos.store import inventory
from cos.store.facts import OUTCOMES, USES
from cos.store.index import Index

Row = dict[str, Any]

CAVEAT = (
    "Use means cited, governed an edit, asked for by name, or caught a violation. "
    "It is evidence, not proof of obedience: an obeyed prohibition leaves no trace, "
    "so silence never recommends cutting a [required] rule."
)
_LEAST_SESSIONS = 10  # With fewer, no edge is suggested.
# The facts that show an agent trying to edit. `changed-during` is not among them, since nothing
# shows who made that change.
_ATTEMPTS = ("edit", "early-edit", "no-change", "slipped", "denial")
_PREFLIGHTS = ("anchor", "prompt")  # With nothing to choose, the prompt stands for the anchor.


def build(index: Index, selection: Selection, rule: str = "", latest: int = 0) -> Row:
    return of_sessions(index, history.sessions(index, selection), selection, rule, latest)


def of_sessions(
    index: Index, sessions: list[Session], selection: Selection, rule: str = "", latest: int = 0
) -> Row:
    """With `rule`, only what concerns that rule; it is still judged against all the others.

    With `latest`, only that many sessions are spelled out.
    """
    with_loads = sum(bool(session.loads) for session in sessions)
    enough_data = with_loads >= _LEAST_SESSIONS
    notes = [CAVEAT]
    if not enough_data:
        progress = f"{with_loads} of {_LEAST_SESSIONS} sessions"
        notes.append(f"Too little data to suggest edges: {progress}.")

    tables = _rule_tables(index, sessions, enough_data)
    loaded = {row["id"] for row in tables["rules"] if row["loads"]}
    unused = [rule_id for rule_id in inventory.current_ids(index) if rule_id not in loaded]

    if rule:
        sessions = [session for session in sessions if session.has(rule)]
        unused = [rule_id for rule_id in unused if rule_id == rule]
        for name, rows in tables.items():
            tables[name] = [row for row in rows if rule in rules_named_by(row)]

    summaries = []
    for session in sessions[-latest:]:
        row = summary(session, index.settings.context_window)
        if selection.session:
            row |= details(session)
        summaries.append(row)
    return {
        **tables,
        "sessions": summaries,
        "unused": unused,
        "consumers": _consumers(sessions),
        "enough_data": enough_data,
        "notes": notes,
    }


def promotions(index: Index, sessions: list[Session]) -> list[Row]:
    return find_promotions(inventory.rules_on_trial(index), sessions, outcomes.counted(sessions))


def rules_named_by(row: Row) -> list[str]:
    """The rule that a row is about, or both ends of its edge."""
    if "id" in row:
        return [row["id"]]
    return [row["from"], row["to"]]


def _rule_tables(index: Index, sessions: list[Session], enough_data: bool) -> dict[str, list[Row]]:
    entries = history.tally(load for session in sessions for load in session.loads)
    checks = outcomes.counted(sessions)
    tables = {
        "rules": _rules(sessions, entries, checks),
        "checks": outcomes.table(checks),
        "mostly_waived": outcomes.mostly_waived(index.rules(checks), checks),
        "passengers": [],
        "missing_edges": [],
        "promotions": promotions(index, sessions),
    }
    if enough_data:
        catalogue = Catalogue(index)
        tables["passengers"] = passengers.find(catalogue, sessions, entries)
        tables["missing_edges"] = missing_edges.find(catalogue, sessions)
    return tables


def _rules(sessions: list[Session], entries: Counter[Entry], checks: outcomes.Counts) -> list[Row]:
    """Each rule that was loaded, used or checked, the costliest first."""
    columns = ("loads", "as_root", "pulled_in", "uses", *USES, "tokens", *OUTCOMES)
    counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(columns, 0))
    for session in sessions:
        # Several kinds of evidence for one rule and target are one use.
        uses = set()
        for fact in session.facts:
            if fact.kind in USES:
                counts[fact.subject][fact.kind] += 1
                uses.add((fact.subject, fact.detail))
        for rule, _target in uses:
            counts[rule]["uses"] += 1
        # A violation has no target, so it is a use only where the session shows no other.
        for rule in session.used - {rule for rule, _target in uses}:
            counts[rule]["uses"] += 1
    for rule, of_its_checks in checks.items():
        counts[rule] |= of_its_checks
    for entry, number in entries.items():
        row = counts[entry.rule]
        row["loads"] += number
        row["tokens"] += number * tokens(int(entry.bytes))
        if entry.via == "root":
            row["as_root"] += number
        else:
            row["pulled_in"] += number
    rows: list[Row] = [{"id": rule, **row} for rule, row in counts.items()]
    return sorted(rows, key=lambda row: (-row["tokens"], row["id"]))


def _is_an_attempt(fact: Fact) -> bool:
    """A check also denies commands, and says nothing of the preflight."""
    return fact.kind in _ATTEMPTS and fact.detail != "violation"


def _consumers(sessions: list[Session]) -> list[Row]:
    """Every figure is a number of sessions."""
    columns = ("sessions", "editing", "anchored_first", "denied", "past_gate")
    counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(columns, 0))
    for session in sessions:
        row = counts[session.consumer]
        row["sessions"] += 1
        attempts = list(filter(_is_an_attempt, session.facts))
        if not attempts:
            continue
        row["editing"] += 1
        if any(load.kind in _PREFLIGHTS and load.at < attempts[0].at for load in session.loads):
            row["anchored_first"] += 1
        kinds = {fact.kind for fact in attempts}
        if "denial" in kinds:
            row["denied"] += 1
        if "slipped" in kinds or "early-edit" in kinds:
            row["past_gate"] += 1
    return [{"consumer": consumer, **row} for consumer, row in sorted(counts.items())]
