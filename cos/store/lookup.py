"""Finding rules, files and faults in the index by their names."""

from __future__ import annotations

import json

from cos.model import Problem, Rule
from cos.store.index import EACH, INCOMPLETE, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    Mention = tuple[str, str, str, int, int]  # File, source, target, line and column.


def rule_count(index: Index) -> int:
    return int(index.column("SELECT count(*) FROM rules")[0])


def has_id(index: Index, rule_id: str) -> bool:
    return bool(index.rows("SELECT 1 FROM rules WHERE id = ?", rule_id))


def all_ids(index: Index) -> list[str]:
    return index.column("SELECT DISTINCT id FROM rules ORDER BY id")


def live_ids_in(index: Index, namespace: str) -> list[str]:
    """In file order."""
    query = "SELECT id FROM rules WHERE id > ? AND id < ? AND replaced_by = '' ORDER BY file, line"
    return index.column(query, *_bounds(namespace))


def ids_in(index: Index, namespace: str) -> list[str]:
    """The retired ones too."""
    query = "SELECT id FROM rules WHERE id > ? AND id < ? ORDER BY id"
    return index.column(query, *_bounds(namespace))


def _bounds(namespace: str) -> tuple[str, str]:
    # The semicolon is the character after the colon, and a range can use the table's index.
    return f"{namespace}:", f"{namespace};"


def top_ids_of(index: Index, file: str) -> list[str]:
    return index.column("SELECT id FROM rules WHERE file = ? AND parent = '' ORDER BY line", file)


def file_paths(index: Index) -> list[str]:
    return index.column("SELECT path FROM files")


def personal_files(index: Index) -> set[str]:
    return set(index.column("SELECT path FROM files WHERE source = 'personal'"))


def agent_files(index: Index) -> set[str]:
    """And the files that they import."""
    return set(index.column("SELECT path FROM files WHERE source = 'agent-file'"))


def files_of(index: Index, ids: Iterable[str]) -> list[tuple[str, str]]:
    """The id and the file of each definition of these ids."""
    return index.rows(f"SELECT id, file FROM rules WHERE id IN {EACH}", json.dumps(list(ids)))


def titles_of(index: Index, ids: Iterable[str]) -> dict[str, str]:
    query = f"SELECT id, title FROM rules WHERE id IN {EACH}"
    return dict(index.rows(query, json.dumps(list(ids))))


def outlines_of(index: Index, files: Iterable[str]) -> list[Rule]:
    """The rules of these files, without their texts."""
    return index.select(f"file IN {EACH}", json.dumps(list(files)), text=False)


def outline_around(index: Index, rule_id: str) -> list[Rule]:
    """The rules of the file that holds this one, without their texts."""
    return index.select("file IN (SELECT file FROM rules WHERE id = ?)", rule_id, text=False)


def errors_in(index: Index, file: str) -> list[Problem]:
    return index.problems("file = ? AND severity = 'error'", file)


def errors_touching(index: Index, files: Iterable[str], ids: Iterable[str]) -> list[Problem]:
    """The errors in these files that concern one of these rules, or the file as a whole.

    A bad check is none of them: the rule's text is whole all the same.
    """
    where = f"""severity = 'error' AND code != 'bad-check' AND file IN {EACH}
        AND (rule IN {EACH} OR code = 'bad-front-matter' OR {INCOMPLETE})"""
    return index.problems(where, json.dumps(list(files)), json.dumps(list(ids)))


def mentions(index: Index, sources: Iterable[str], targets: Iterable[str]) -> list[Mention]:
    query = f"SELECT * FROM mentions WHERE source IN {EACH} AND target IN {EACH}"
    return index.rows(query, json.dumps(list(sources)), json.dumps(list(targets)))


def dangling_mentions(index: Index) -> list[Mention]:
    return index.rows("SELECT * FROM mentions WHERE target NOT IN (SELECT id FROM rules)")


def ids_to_complete(index: Index, start: str) -> list[str]:
    query = "SELECT DISTINCT id FROM rules WHERE instr(id, ?) = 1 ORDER BY id LIMIT 500"
    return index.column(query, start)
