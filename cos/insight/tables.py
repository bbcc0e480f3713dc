"""A report as tables for a terminal."""

from __future__ import annotations

import sys
from enum import StrEnum
from typing import Any, NamedTuple

from cos.model import count, some
from cos.terminal import CONTROLS, ago, print_table

Row = dict[str, Any]

SHOWN = 15  # Rows of each table, unless one is asked for in full.
_LONGEST_CELL = 200
NOTABLE_EVENTS = (
    "denial",
    "extra-request",
    "wait",
    "slipped",
    "early-edit",
    "changed-during",
    "compaction",
)
# A column for each cost would leave no room for the intent.
_SESSIONS_ON_A_TERMINAL = ("at", "consumer", "name", "rules", "verified", "cost", "intent")


class View(StrEnum):
    sessions = "sessions"
    rules = "rules"
    unused = "unused"
    consumers = "consumers"
    passengers = "passengers"
    missing_edges = "missing-edges"
    promotions = "promotions"
    mostly_waived = "mostly-waived"
    checks = "checks"


class Table(NamedTuple):
    title: str
    columns: tuple[str, ...]


# In the order in which they are printed: what to change comes first.
TABLES = {
    View.passengers: Table(
        "Passengers: make each a see-also link",
        ("from", "to", "rides", "uses", "tokens_saved", "file", "line", "edit"),
    ),
    View.missing_edges: Table(
        "Missing edges: add each dependency",
        ("from", "to", "together", "of", "late", "file", "line", "edit"),
    ),
    View.promotions: Table(
        "Promotions: `cos review` marks them [tested]",
        ("id", "targets", "file", "line", "mended", "item"),
    ),
    View.mostly_waived: Table(
        "Mostly waived: narrow each check, or drop it",
        ("id", "broken", "waived", "file", "line"),
    ),
    View.sessions: Table(
        "Sessions, newest first",
        (
            "at",
            "consumer",
            "session",
            "rules",
            "verified",
            "denials",
            "extra_requests",
            "waits",
            "intent",
            "name",
        ),
    ),
    View.rules: Table(
        "Rules, by the tokens they have cost",
        ("id", "loads", "as_root", "pulled_in", "cited", "governed", "asked", "tokens"),
    ),
    View.checks: Table(
        "Checks, the most broken first", ("id", "checked", "broken", "mended", "waived")
    ),
    View.unused: Table("Never loaded", ("id",)),
    View.consumers: Table(
        "Consumers, in sessions",
        ("consumer", "sessions", "editing", "anchored_first", "denied", "past_gate"),
    ),
}


def rows_of(report: Row, view: View) -> list[Row]:
    if view is View.unused:
        return [{"id": rule_id} for rule_id in report["unused"]]
    rows: list[Row] = report[view.name]
    if view is View.sessions:
        return rows[::-1]
    return rows


def print_report(report: Row, only: View | None) -> None:
    """One table in full, or the first rows of every table that has any."""
    if only:
        _print_view(report, only, rows_of(report, only))
    else:
        for view in TABLES:
            rows = rows_of(report, view)
            if rows:
                _print_view(report, view, rows[:SHOWN])
    caveat, *on_edges = report["notes"]
    if only in (None, View.rules, View.passengers, View.promotions):
        print(caveat)
    if only in (None, View.passengers, View.missing_edges) and on_edges:
        print(*on_edges)


def _print_view(report: Row, view: View, rows: list[Row]) -> None:
    title, columns = TABLES[view]
    if view is View.sessions:
        # The report may spell out only the latest sessions, but its consumers count them all.
        total = sum(consumer["sessions"] for consumer in report["consumers"])
    else:
        total = len(report[view.name])
    if len(rows) < total:
        title += f" ({len(rows)} of {total:,}; --view {view} shows all)"
    if "edit" in columns and sys.stdout.isatty():
        columns = (*columns[:-3], "edit")  # It names the file and the line.
    if view is View.sessions and sys.stdout.isatty():
        columns = _SESSIONS_ON_A_TERMINAL
        title += "; cost is denials/extra requests/waits"
        rows = [row | {"cost": "{denials}/{extra_requests}/{waits}".format(**row)} for row in rows]
    headings = [column.replace("_", " ") for column in columns]
    cells = []
    for row in rows:
        cells.append([_cell(column, row[column]) for column in columns])
    print_table(title, headings, cells)


def _cell(column: str, value: Any) -> object:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return len(value)
    if not isinstance(value, str):
        return value
    # A terminal is narrow. A program that reads a pipe gets whole times and ids.
    if column == "at" and sys.stdout.isatty():
        return value[5:16].replace("T", " ")  # Such as 01-31 14:05.
    if column in ("session", "name") and sys.stdout.isatty():
        return value[:13]
    return value[:_LONGEST_CELL]


def print_session(session: Row) -> None:
    for line in _heading(session):
        print(line.translate(CONTROLS))
    print()
    for load in session["loads"]:
        if load["kind"] == "prompt":
            # An import may lack the intent.
            print(
                f"{load['at']} prompt: {load['intent'] or '(left out)'}".translate(CONTROLS),
                end="\n\n",
            )
        # Nothing is left of a load that another replaced before any of it had arrived.
        elif load["rules"] or load["proof"] != "superseded":
            _print_load(session, load)
    events = []
    for event in session["events"]:
        if event["kind"] in NOTABLE_EVENTS:
            events.append((event["at"], event["kind"], event["subject"], event["detail"]))
    if events:
        print_table("Events", ("at", "event", "path", "why"), events)
    of_checks = []
    for event in session["events"]:
        if event["kind"] in ("broken", "mended", "waived"):
            of_checks.append((event["at"], event["subject"], event["kind"], event["detail"]))
    if of_checks:
        print_table("Checks", ("at", "rule", "was", "in"), of_checks)


def _heading(session: Row) -> list[str]:
    title = f"{session['consumer']} session {session['session']}, {session['at']}"
    if session["name"] != session["session"]:
        title += f", called {session['name']}"
    if session["mode"] == "unattended":
        title += ", unattended"
    lines = [title]
    if session["intent"]:
        lines.append(f"Intent: {session['intent']}")
    if session["target"]:
        lines.append(f"Target: {session['target']}")
    roots = ", ".join(session["roots"]) or "none"
    if session["routed"]:
        lines.append(f"Roots (routed): {roots}")
    else:
        lines.append(f"Roots: {roots}")
    proof = "verified" if session["verified"] else "not verified"
    late_loads = count(session["late_loads"], "late load")
    compactions = count(session["compactions"], "compaction")
    lines.append(
        f"Delivery {proof}; {late_loads}, {compactions}; "
        f"rules took {session['window_share']:.1%} of the window"
    )
    if session["host_tokens"]:
        lines.append(
            f"The host loaded {session['host_tokens']:,} of {session['tokens']:,} tokens by itself"
        )
    denials = count(session["denials"], "denial")
    extra_requests = count(session["extra_requests"], "extra request")
    waits = count(session["waits"], "wait")
    lines.append(f"Cost: {denials}, {extra_requests}, {waits}")
    return lines


def _print_load(session: Row, load: Row) -> None:
    title = f"{load['at']} {load['kind']}"
    if load["agent"] != session["session"]:
        title += f" for subagent {load['agent']}"
    rows = []
    for rule in load["rules"]:
        kinds = [event["kind"] for event in session["events"] if event["subject"] == rule["id"]]
        use = " ".join(dict.fromkeys(kinds))
        rows.append((rule["id"], rule["via"], rule["from"] or "", use))
    print_table(f"{title}; proof: {load['proof']}", ("rule", "came as", "from", "use"), rows)


def print_status(agents: list[Row]) -> None:
    rows = []
    for agent in agents:
        name = agent["session"]
        if agent["agent"] != agent["session"]:
            name = f"  subagent {agent['agent']}"
        gate = agent["state"]
        if agent["mode"] == "unattended":
            gate += ", unattended"
        target = agent["target"] or agent["intent"]  # With nothing to choose, there is no target.
        roots = some(agent["roots"], 3)
        window = f"{agent['window_share']:.1%}"
        seen = ago(agent["seen"])
        rows.append((agent["consumer"], name, gate, target, roots, window, seen, agent["name"]))
    print_table("", ("host", "session", "gate", "target", "roots", "window", "seen", "name"), rows)
    for agent in agents:
        if agent["changed"]:
            print(f"{agent['agent']} holds rules that have changed since: {some(agent['changed'])}")
