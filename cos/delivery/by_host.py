"""The rules that a host loads by itself: which it is going to, and which it has."""

from __future__ import annotations

import os
from bisect import bisect_left
from zlib import crc32

from cos.corpus.agent_files import places
from cos.delivery.closure import closure_ids
from cos.events import Event, Read
from cos.gate.state import Expected
from cos.hosts.base import Host
from cos.model import AgentFile, Rule, Task
from cos.project import NEW_FILE, within
from cos.store import host_files
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from cos.model import Json

_LEAST_HEAD = 300  # Characters. Less of a rule is simply sent again.
_COMMENT = r"(?s)<!--.*?-->"
# What `cos adopt` rewrites as it copies: a path, which must lead to the same place, and an escape.
_REWRITTEN = r"\]\([^)]*\)|\S*(?:/|\.md)\S*|\\"


def at_the_start(index: Index, host: Host, event: Event) -> Expected:
    """The rules that will be in a new context's first request."""
    start = start_folder(index, host, event)
    if start is None:
        return Expected({})
    return first_in(index, host, event, start)


def first_in(index: Index, host: Host, event: Event, start: str) -> Expected:
    """As `at_the_start`, for a session that begins in this folder."""
    files = host_files.of_folders(index, places.folders_above(start))
    texts = host.first_texts(event, index.project.root, start, files)
    if not texts:
        return Expected({})

    def compute() -> Json:
        rules = _candidates(index, files, start + NEW_FILE, held=())
        whole = standing_in(index, rules, texts)
        heads = heads_in([rule for rule in rules if rule.id not in whole], texts)
        return {"rules": whole, "heads": heads}

    # A dozen handlers ask this at once.
    checksum = crc32("\0".join(texts).encode(errors="replace"))
    return Expected(**index.derived(f"loaded in {start} {checksum}", compute))


def shown(index: Index, host: Host, event: Event, expected: Expected) -> Expected | None:
    """As much of it as was in the model's last request. None if no record can show that."""
    wanted = index.rules(expected.rules)

    def is_enough(texts: list[str]) -> bool:
        return len(standing_in(index, wanted, texts)) == len(wanted)

    texts = host.loaded_texts(event, expected.offset, is_enough)
    if texts is None:
        return None
    heads = {}
    for rule_id, length in heads_in(index.rules(expected.heads), texts).items():
        if length >= expected.heads[rule_id]:
            heads[rule_id] = length
    return expected.but(rules=standing_in(index, wanted, texts), heads=heads)


def with_reads(
    index: Index, host: Host, event: Event, reads: Iterable[Read], held: Collection[str]
) -> dict[str, str]:
    """Those, beside the `held` ones, that will come with the results of these reads."""
    start = start_folder(index, host, event)
    if start is None:
        return {}
    found: dict[str, str] = {}
    for read in reads:
        files = host_files.of_folders(index, places.folders_above(read.path))
        files = host.files_with_a_read(index.project.root, start, read, files)
        if files and (rules := _candidates(index, files, read.path, {*held, *found})):
            found |= standing_in(index, rules, host.texts_of(index.project.root, files))
    return found


def start_folder(index: Index, host: Host, event: Event) -> str | None:
    """Where the session began, with its slash. None if that is outside the project."""
    folder = index.project.relative(os.path.abspath(host.home()))
    if folder is None:
        # A host treats a worktree that lies below its starting folder as one more subfolder.
        return "" if within(index.project.root, os.path.realpath(host.home())) else None
    return f"{folder}/".removeprefix("./")


def _candidates(
    index: Index, files: list[AgentFile], path: str, held: Collection[str]
) -> list[Rule]:
    """A file's own rules, and any others that are needed there, since they may be its copies."""
    ids = set(host_files.ids_in(index, [home for file in files for home in file.homes]))
    ids.update(closure_ids(index, Task(paths=(path,))))
    return index.rules(ids.difference(held))


def standing_in(index: Index, rules: Sequence[Rule], texts: Sequence[str]) -> dict[str, str]:
    """The id and the hash of each of these rules that the texts hold whole."""
    found = _held_by(rules, texts, ignoring="")
    left = [rule for rule in rules if rule.id not in found]
    if any("<!--" in text for text in (*texts, *(rule.text for rule in left))):
        found |= _held_by(left, texts, ignoring=_COMMENT)  # Hosts differ in which they drop.
    copies = host_files.true_copies(index, left)
    left = [rule for rule in left if rule.id in copies and rule.id not in found]
    return found | _held_by(left, texts, ignoring=f"{_COMMENT}|{_REWRITTEN}")


def _held_by(rules: Sequence[Rule], texts: Sequence[str], ignoring: str) -> dict[str, str]:
    if not rules:
        return {}

    def plain(text: str) -> str:
        if ignoring:
            import re

            text = re.sub(ignoring, "", text)
        return _spaced_alike(text)

    whole = "\n".join(map(plain, texts))
    found = {}
    for rule in rules:
        # The text above a file's first heading has no title of the author's.
        has_its_title = ":intro" in rule.id or plain(rule.title) in whole
        if has_its_title and plain(rule.text) in whole:
            found[rule.id] = rule.hash
    return found


def heads_in(rules: Sequence[Rule], texts: Sequence[str]) -> dict[str, int]:
    """The rules that the texts begin but do not end, each with the length of its whole lines."""
    whole = "\n".join(map(_spaced_alike, texts))
    found = {}
    for rule in rules:
        if rule.size < _LEAST_HEAD or _spaced_alike(rule.text[:_LEAST_HEAD]) not in whole:
            continue

        def is_missing(length: int, text: str = rule.text) -> bool:
            return _spaced_alike(text[:length]) not in whole

        present = bisect_left(range(len(rule.text)), True, key=is_missing)
        if (length := rule.text.rfind("\n", 0, present)) > 0:
            found[rule.id] = length
    return found


def _spaced_alike(text: str) -> str:
    return " ".join(text.split())
