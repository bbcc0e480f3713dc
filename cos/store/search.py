"""Full-text search over the index. It is built on first use, and then follows the rules."""

from __future__ import annotations

import json
import re

from cos.corpus import names
from cos.store.index import EACH, Index
from cos.terminal import progress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_SCHEMA = """CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(
    titles, text, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'")"""
ROUTABLE = "file_class IN ('rules', 'context') AND replaced_by = ''"


def searchable(text: str) -> str:
    """Identifiers also count by their parts, and scripts without spaces by each pair of characters."""
    humped = (
        re.findall(r"\b\w*(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})\w*", text)
        if re.search(r"\w[A-Z]", text)
        else ()
    )
    text = " ".join([text, *(re.sub(_HUMP, " ", word) for word in humped)])
    return text if text.isascii() else re.sub(_UNSPACED, _pairs, text)


def _pairs(found: re.Match[str]) -> str:
    run = found[0]
    return f" {' '.join(run[at : at + 2] for at in range(max(1, len(run) - 1)))} "


def prepare(index: Index) -> None:
    index.derived("search", lambda: _follow(index))


def _follow(index: Index) -> bool:
    """A rule's number is never used again, so numbers alone tell what is new and what has gone."""
    index.rows(_SCHEMA)
    index.rows(
        "DELETE FROM search WHERE rowid IN (SELECT id FROM search_docsize EXCEPT SELECT number FROM rules)"
    )
    rows = index.rows(
        f"""SELECT number, path, description, trail, rules.title, text FROM rules JOIN files ON path = file
        WHERE number > (SELECT coalesce(max(id), 0) FROM search_docsize) AND {ROUTABLE} ORDER BY number"""
    )
    index.db.executemany(
        "INSERT INTO search (rowid, titles, text) VALUES (?, ?, ?)",
        (
            (number, searchable(f"{names.stem(path)} {said} {trail} {title}"), searchable(text))
            for number, path, said, trail, title, text in progress(
                rows, "Indexing words", least=5000
            )
        ),
    )
    return True


def _query(terms: Iterable[str]) -> str:
    """Each term is quoted, so no text is read as query syntax."""
    return " OR ".join('"{}"'.format(term.replace('"', '""')) for term in terms)


def frequency(index: Index, term: str, most: int) -> int:
    """How many rules hold a term, counted no further than `most`."""
    sql = "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)"
    return int(index.column(sql, _query([term]), most)[0])


def matching(index: Index, terms: list[str], ids: list[str]) -> dict[str, list[str]]:
    """For each of these rules, the terms that it holds."""
    found: dict[str, list[str]] = {}
    sql = f"SELECT id FROM rules CROSS JOIN search ON search.rowid = number WHERE id IN {EACH} AND search MATCH ?"
    for term in terms:
        for rule in index.column(sql, json.dumps(ids), _query([term])):
            found.setdefault(rule, []).append(term)
    return found


def scores(
    index: Index, terms: list[str], most: int, titles_only: bool = False
) -> dict[int, float]:
    """BM25 by rule number, for the best rules."""
    query = f"titles: ({_query(terms)})" if titles_only else _query(terms)
    sql = "SELECT rowid, -bm25(search, 1.5) AS score FROM search WHERE search MATCH ? ORDER BY score DESC LIMIT ?"
    return dict(index.rows(sql, query, most)) if terms else {}
