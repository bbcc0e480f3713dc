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


def mentions(index: Index, source: str, target: str) -> tuple[str, list[int]]:
    """The file and the lines where one rule names another."""
    sql = "SELECT DISTINCT file, line FROM mentions WHERE source = ? AND target = ? ORDER BY line"
    rows = index.rows(sql, source, target)
    return rows[0][0], [line for _, line in rows]


def scopes(index: Index) -> dict[str, tuple[list[str], list[str]]]:
    """The globs and the commands of each rule that has any."""
    found: dict[str, tuple[list[str], list[str]]] = {}
    for rule, pattern in index.rows("SELECT DISTINCT rule, pattern FROM globs"):
        found.setdefault(rule, ([], []))[0].append(pattern)
    for rule, words in index.rows("SELECT DISTINCT rule, words FROM commands"):
        found.setdefault(rule, ([], []))[1].append(words)
    return found
