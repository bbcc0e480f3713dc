"""One table of a report as CSV."""

from __future__ import annotations

import csv
import sys
from typing import Any

from cos.insight.tables import TABLES, Row, View, rows_of

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_NUMBER_CHARACTERS = "0123456789:.,/-eE% "


def print_csv(report: Row, view: View) -> None:
    rows = rows_of(report, view)
    # Every field is given, where a terminal gets only some.
    columns = list(rows[0]) if rows else list(TABLES[view].columns)
    if view is View.sessions:
        # With --session these two hold tables of their own, which no cell can.
        columns = [column for column in columns if column not in ("loads", "events")]
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    for row in rows:
        writer.writerow([_cell(row[column]) for column in columns])


def _cell(value: Any) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    if isinstance(value, str) and _would_not_stay_text(value):
        return f"'{value}"
    return value


def _would_not_stay_text(text: str) -> bool:
    """A spreadsheet runs a cell that starts like a formula, and turns `10:30` into a time."""
    if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r")):
        return True
    return text[:1].isdigit() and not text.strip(_NUMBER_CHARACTERS)
