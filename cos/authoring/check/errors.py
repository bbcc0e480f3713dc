"""The faults that make a closure wrong."""

from __future__ import annotations

from cos.authoring import freeze
from cos.delivery.closure import circular, dangling, duplicate
from cos.model import Problem, Rule
from cos.store import lookup
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def file_faults(index: Index) -> Iterator[Problem]:
    yield from index.problems()
    yield from (Problem(**fields) for fields in index.note("walk") or ())


def duplicate_anchors(index: Index) -> Iterator[Problem]:
    first: dict[str, Rule] = {}
    for rule in index.select(
        "id IN (SELECT id FROM rules GROUP BY id HAVING count(*) > 1)", text=False
    ):
        if first.setdefault(rule.id, rule) is not rule:
            yield duplicate(rule, first[rule.id])


def dangling_references(index: Index) -> Iterator[Problem]:
    yield from dangling(index, lookup.dangling_mentions(index))
    looping = [old for old, new in index.replacements().items() if old == new]
    yield from map(circular, index.rules(looping))


def removed_anchors(index: Index) -> Iterator[Problem]:
    frozen = freeze.frozen(index)
    for rule in sorted(frozen.keys() - freeze.own_ids(index) if frozen else ()):
        message = f"the frozen anchor [#{rule}] is gone"
        remedy = (
            f"bring it back, retire it with `Replaced by:`, or run `cos freeze --forget {rule}`"
        )
        yield Problem(
            "frozen-anchor-removed",
            "error",
            freeze.name(index),
            frozen[rule],
            message,
            remedy,
            rule=rule,
        )


OF_THE_CORPUS = (file_faults, duplicate_anchors, dangling_references)
