"""The faults that make a closure wrong."""

from __future__ import annotations

from cos.authoring import freeze
from cos.delivery.closure import circular, dangling, duplicate
from cos.model import Problem, Rule
from cos.store import authoring as queries
from cos.store import lookup
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def file_faults(index: Index) -> Iterator[Problem]:
    yield from index.problems()
    yield from index.walk_problems()


def duplicate_anchors(index: Index) -> Iterator[Problem]:
    first: dict[str, Rule] = {}
    for rule in queries.rules_sharing_an_id(index):
        if rule.id in first:
            yield duplicate(rule, first[rule.id])
        else:
            first[rule.id] = rule


def dangling_references(index: Index) -> Iterator[Problem]:
    yield from dangling(index, lookup.dangling_mentions(index))
    looping = [old for old, new in index.replacements().items() if old == new]
    yield from map(circular, index.rules(looping))


def removed_anchors(index: Index) -> Iterator[Problem]:
    frozen = freeze.frozen(index)
    if not frozen:
        return
    for rule_id in sorted(frozen.keys() - queries.project_ids(index)):
        forget = f"cos freeze --forget {rule_id}"
        yield Problem(
            "frozen-anchor-removed",
            "error",
            freeze.name(index),
            frozen[rule_id],
            f"the frozen anchor [#{rule_id}] is gone",
            f"bring it back, retire it with `Replaced by:`, or run `{forget}`",
            rule=rule_id,
        )


OF_THE_CORPUS = (file_faults, duplicate_anchors, dangling_references)
