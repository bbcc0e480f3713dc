"""Choosing the rules that `cos list` and `cos show` print."""

from __future__ import annotations

import os
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from cos.corpus import names
from cos.delivery import roots
from cos.delivery.closure import governing
from cos.model import Rule, TaggedItem
from cos.store import items
from cos.store.index import Index


class FileClass(StrEnum):
    rules = "rules"
    context = "context"
    drift = "drift"
    projection = "projection"


class Tag(StrEnum):
    tested = "tested"
    try_ = "try"
    required = "required"
    useful = "useful"


@dataclass(frozen=True)
class Filter:
    """A rule must pass every part. An empty part lets all rules pass."""

    under: list[str]
    domain: str
    kind: str
    file_class: FileClass | None
    tags: list[Tag]
    paths: list[str]


def select(index: Index, chosen: Filter) -> list[Rule]:
    rules = index.outlines()
    wanted = {rule.id for rule in rules}
    if chosen.under:
        wanted &= _with_children(rules, roots.resolve(index, chosen.under))
    if chosen.paths:
        paths = roots.project_paths(index, chosen.paths, os.getcwd())
        wanted &= _with_children(rules, governing(index, paths))
    axes = cache(names.axes)
    tagged = matching_items(index, chosen.tags)

    def passes(rule: Rule) -> bool:
        return (
            rule.id in wanted
            and chosen.domain in ("", axes(rule.file).domain)
            and chosen.kind in ("", axes(rule.file).kind)
            and chosen.file_class in (None, rule.file_class)
            and (set(chosen.tags) <= set(rule.tags) or rule.id in tagged)
        )

    return list(filter(passes, rules))


def matching_items(index: Index, tags: list[Tag]) -> dict[str, list[TaggedItem]]:
    """By rule, the list items that have all these tags in force."""
    found = {}
    for rule, own in items.by_rule(index).items():
        if matching := [item for item in own if set(tags) <= set(item.tags)]:
            found[rule] = matching
    return found


def _with_children(rules: list[Rule], tops: list[str]) -> set[str]:
    """`rules` are in file order, so a parent comes before its children."""
    inside = set(tops)
    for rule in rules:
        if rule.parent in inside:
            inside.add(rule.id)
    return inside


def current(index: Index, rule: Rule) -> Rule:
    """The rule itself or, if it is retired, what replaced it."""
    found = index.rules([index.replacements().get(rule.id, rule.id)])
    if not found:  # Its replacement does not exist.
        return rule
    return found[0]
