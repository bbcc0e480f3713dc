"""What the reports ask the index about the corpus as a whole."""

from __future__ import annotations

from cos.model import Rule
from cos.store.index import Index


def current_ids(index: Index) -> list[str]:
    """Sorted, and without those that are retired."""
    return index.column("SELECT DISTINCT id FROM rules WHERE replaced_by = '' ORDER BY id")


def current_rules(index: Index, *, text: bool) -> list[Rule]:
    """In file order, and without those that are retired."""
    return index.select("replaced_by = ''", text=text)


def rules_on_trial(index: Index) -> list[Rule]:
    """The current `[try]` rules, without their text."""
    return index.select("instr(tags, 'try') AND replaced_by = ''", text=False)


def required_ids(index: Index) -> set[str]:
    """Also those of the rules that hold a required list item."""
    sql = """
        SELECT id FROM rules WHERE instr(tags, 'required')
        UNION SELECT rule FROM items WHERE instr(tags, 'required')"""
    return set(index.column(sql))


def first_mention(index: Index, source: str, target: str) -> tuple[str, int]:
    """The file and line where one rule first names another."""
    sql = "SELECT file, min(line) FROM mentions WHERE source = ? AND target = ?"
    file, line = index.rows(sql, source, target)[0]
    return file, line
