"""A report as tables for a terminal, and as CSV."""

from __future__ import annotations

import csv
import sys
from enum import StrEnum
from typing import Any

from cos.model import count, some
from cos.terminal import CONTROLS, print_table

SHOWN = 15


class View(StrEnum):
    sessions = "sessions"
    rules = "rules"
    unused = "unused"
    consumers = "consumers"
    passengers = "passengers"
    missing_edges = "missing-edges"
    promotions = "promotions"


_TABLES = {
    View.sessions: ("Sessions, newest first", "at consumer session rules verified intent"),
    View.rules: (
        "Rules, by the tokens they have cost",
        "id loads as_root pulled_in cited governed asked tokens",
    ),
    View.unused: ("Never loaded", "id"),
    View.consumers: (
        "Consumers, in sessions",
        "consumer sessions editing anchored_first denied past_gate",
    ),
    View.passengers: (
        "Passengers: make each a see-also link",
        "from to rides uses tokens_saved file line",
    ),
    View.missing_edges: (
        "Missing edges: add each dependency",
        "from to together of late file line",
    ),
    View.promotions: ("Promotions: `cos review` marks them [tested]", "id targets file line"),
}


def _rows(report: dict[str, Any], view: View) -> list[dict[str, Any]]:
    rows = report[view.name]
    return (
        [{"id": one} for one in rows]
        if view is View.unused
        else rows[::-1]
        if view is View.sessions
        else rows
    )


def _cell(name: str, value: Any) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return len(value) if name == "rules" else some(value, 3)
    if name in ("at", "session") and sys.stdout.isatty():
        return value[5:16].replace("T", " ") if name == "at" else value[:13]
    return value[:200] if isinstance(value, str) else value


def print_report(report: dict[str, Any], only: View | None) -> None:
    for view in (
        [only] if only else (*list(View)[4:], *list(View)[:4])
    ):  # What to change comes first.
        (title, columns), rows = _TABLES[view], _rows(report, view)
        if rows or only:
            cells = [
                [_cell(name, row[name]) for name in columns.split()]
                for row in rows[: None if only else SHOWN]
            ]
            total = (
                sum(row["sessions"] for row in report["consumers"])
                if view is View.sessions
                else len(rows)
            )
            more = f" ({len(cells)} of {total:,}; --view {view} shows all)" * (len(cells) < total)
            print_table(title + more, [name.replace("_", " ") for name in columns.split()], cells)
    print("\n".join(report["notes"]))


def print_session(one: dict[str, Any]) -> None:
    facts = [
        f"{one['consumer']} session {one['session']}, {one['at']}{', unattended' * (one['mode'] == 'unattended')}"
    ]
    facts += [f"{name.capitalize()}: {one[name]}" for name in ("intent", "target") if one[name]]
    facts.append(f"Roots{' (routed)' * one['routed']}: {', '.join(one['roots']) or 'none'}")
    counts = [
        count(one[name], name[:-1].replace("_", " "))
        for name in ("denials", "late_loads", "compactions")
    ]
    proof = "verified" if one["verified"] else "not verified"
    facts.append(
        f"Delivery {proof}; {', '.join(counts)}; rules took {one['window_share']:.1%} of the window"
    )
    print("\n".join(line.translate(CONTROLS) for line in facts), end="\n\n")
    for load in (load for load in one["loads"] if load["rules"] or load["proof"] != "superseded"):
        whose = f" for subagent {load['agent']}" * (load["agent"] != one["session"])
        uses = {
            r["id"]: [e["kind"] for e in one["events"] if e["subject"] == r["id"]]
            for r in load["rules"]
        }
        rows = [
            (r["id"], r["via"], r["from"] or "", " ".join(dict.fromkeys(uses[r["id"]])))
            for r in load["rules"]
        ]
        print_table(
            f"{load['at']} {load['kind']}{whose}; proof: {load['proof']}",
            ("rule", "came as", "from", "use"),
            rows,
        )
    events = [
        e for e in one["events"] if e["kind"] in ("denial", "slipped", "early-edit", "compaction")
    ]
    if events:
        print_table(
            "Events",
            ("at", "event", "path", "why"),
            [(e["at"], e["kind"], e["subject"], e["detail"]) for e in events],
        )


def print_csv(report: dict[str, Any], view: View) -> None:
    rows = _rows(report, view)
    columns = (
        [name for name in rows[0] if name != "events" and (name, view) != ("loads", View.sessions)]
        if rows
        else []
    )
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns or _TABLES[view][1].split())
    writer.writerows([_as_text(row[name]) for name in columns] for row in rows)


def _as_text(value: Any) -> object:
    """A spreadsheet would run a cell that starts like a formula, and turn one such as `10:30` into a time."""
    text = " ".join(value) if isinstance(value, list) else value
    if not isinstance(text, str):
        return text
    looks_numeric = text[:1].isdigit() and not text.strip("0123456789:.,/-eE% ")
    return (
        f"'{text}"
        if looks_numeric
        or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
        or text[:1] in ("\t", "\r")
        else text
    )
