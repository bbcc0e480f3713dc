"""Full-text search over the index. It is built on first use, and then follows the rules."""

from __future__ import annotations

import json
import re

from cos.corpus import names
from cos.store.index import EACH, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
_CAMEL_CASE = r"\b\w*(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})\w*"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_SCHEMA = """CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(
    titles, text, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'")"""
ROUTABLE = "file_class IN ('rules', 'context') AND replaced_by = ''"


def searchable(text: str) -> str:
    """Identifiers also count by their parts, and scripts without spaces by pairs of characters."""
    if re.search(r"\w[A-Z]", text):  # A cheap test, which spares most texts the dear one.
        parts = [re.sub(_HUMP, " ", word) for word in re.findall(_CAMEL_CASE, text)]
        text = " ".join([text, *parts])
    if text.isascii():
        return text
    return re.sub(_UNSPACED, _pairs, text)


def _pairs(found: re.Match[str]) -> str:
    run = found[0]
    pairs = [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return f" {' '.join(pairs)} "


def prepare(index: Index) -> None:
    index.derived("search", lambda: _follow(index))


def _follow(index: Index) -> bool:
    """A rule's number is never used again, so numbers alone tell what is new and what has gone."""
    index.rows(_SCHEMA)
    # FTS5 keeps one small row for each text in search_docsize, which is quicker to scan.
    index.rows(
        """DELETE FROM search
        WHERE rowid IN (SELECT id FROM search_docsize EXCEPT SELECT number FROM rules)"""
    )
    rows = index.rows(
        f"""SELECT number, path, description, trail, rules.title, text
        FROM rules JOIN files ON path = file
        WHERE number > (SELECT coalesce(max(id), 0) FROM search_docsize) AND {ROUTABLE}
        ORDER BY number"""
    )
    entries = (_entry(*row) for row in index.progress(rows, "Indexing words", least=5000))
    index.db.executemany("INSERT INTO search (rowid, titles, text) VALUES (?, ?, ?)", entries)
    return True


def _entry(
    number: int, path: str, description: str, trail: str, title: str, text: str
) -> tuple[int, str, str]:
    titles = f"{names.stem(path)} {description} {trail} {title}"
    return number, searchable(titles), searchable(text)


def _query(terms: Iterable[str], titles_only: bool = False) -> str:
    """Each term is quoted, so no text is read as query syntax."""
    query = " OR ".join('"{}"'.format(term.replace('"', '""')) for term in terms)
    if titles_only:
        return f"titles: ({query})"
    return query


def frequency(index: Index, term: str, most: int) -> int:
    """How many rules hold a term, counted no further than `most`."""
    sql = "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)"
    return int(index.column(sql, _query([term]), most)[0])


def matching(
    index: Index, terms: list[str], ids: list[str], titles_only: bool = False
) -> dict[str, list[str]]:
    """For each of these rules, the terms that it holds."""
    found: dict[str, list[str]] = {}
    # CROSS JOIN makes SQLite start from the few rules, not from all that hold the term.
    sql = f"""SELECT id FROM rules CROSS JOIN search ON search.rowid = number
        WHERE id IN {EACH} AND search MATCH ?"""
    for term in terms:
        for rule in index.column(sql, json.dumps(ids), _query([term], titles_only)):
            found.setdefault(rule, []).append(term)
    return found


def count_held(index: Index, terms: list[str], ids: Iterable[str]) -> dict[str, int]:
    """How many of the terms each of these rules holds, if any. Unlike `matching`, it suits many."""
    sql = f"SELECT number, id FROM rules WHERE id IN {EACH}"
    by_number = dict(index.rows(sql, json.dumps(list(ids))))
    # The plus keeps SQLite from running the search again for each rule.
    sql = f"SELECT rowid FROM search WHERE search MATCH ? AND +rowid IN {EACH}"
    numbers = json.dumps(list(by_number))
    counts: dict[str, int] = {}
    for term in terms:
        for number in index.column(sql, _query([term]), numbers):
            rule = by_number[number]
            counts[rule] = counts.get(rule, 0) + 1
    return counts


def scores(
    index: Index, terms: list[str], most: int, titles_only: bool = False
) -> dict[int, float]:
    """BM25 by rule number, for the best rules."""
    if not terms:
        return {}
    # A word in a title weighs half as much again as one in the text.
    sql = """SELECT rowid, -bm25(search, 1.5) AS score FROM search
        WHERE search MATCH ? ORDER BY score DESC LIMIT ?"""
    return dict(index.rows(sql, _query(terms, titles_only), most))


def scores_by_id(
    index: Index, terms: list[str], most: int, titles_only: bool = False
) -> dict[str, float]:
    """As `scores`, by the rules' ids."""
    found = scores(index, terms, most, titles_only)
    sql = f"SELECT number, id FROM rules WHERE number IN {EACH}"
    ids = dict(index.rows(sql, json.dumps(list(found))))
    return {ids[number]: score for number, score in found.items() if number in ids}
