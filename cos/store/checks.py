"""Finding the checks that may concern a path or a command."""

from __future__ import annotations

import json

from cos.corpus import demands
from cos.corpus.agent_files import places
from cos.corpus.demands import Check
from cos.project import folded
from cos.store.index import EACH, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# In the table `check_keys`, these stand where a glob has its folder. No folder starts with a slash.
OF_A_PROGRAM = "/program/"
OF_SESSIONS = "/sessions"  # These need to know what a session has edited, and what it has run.


def as_stored(index: Index) -> list[str]:
    """One text for each rule that has checks."""
    return index.column("SELECT fields FROM checks ORDER BY file, number")


def unpacked(texts: Iterable[str]) -> list[Check]:
    return [check for text in texts for check in demands.stored(json.loads(text))]


def every(index: Index) -> list[Check]:
    return unpacked(as_stored(index))


def near(index: Index, paths: Iterable[str], keys: Iterable[str] = ()) -> list[Check]:
    """All that cover one of the paths or have one of the keys, and perhaps a few more."""
    numbers = set()
    if keys := list(keys):
        query = f"SELECT number FROM check_keys WHERE key IN {EACH}"
        numbers.update(index.column(query, json.dumps(keys)))
    for path in map(folded, paths):
        query = f"""SELECT number FROM check_keys WHERE key IN {EACH}
            AND substr(?, -length(suffix), length(suffix)) = suffix"""
        numbers.update(index.column(query, json.dumps(places.folders_above(path)), path))
    if not numbers:
        return []
    query = f"SELECT fields FROM checks WHERE number IN {EACH} ORDER BY file, number"
    return unpacked(index.column(query, json.dumps(list(numbers))))


def is_rule_text(index: Index, path: str) -> bool:
    """Whether a Markdown file is a rule file, or one that an agent file links to or imports."""
    query = "SELECT 1 FROM files WHERE path = ?1 UNION ALL SELECT 1 FROM watched WHERE name = ?1"
    return bool(index.rows(query, path))
