"""Choosing the rules that `cos list` and `cos show` print."""

from __future__ import annotations

import os
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from cos.corpus import names
from cos.delivery import roots
from cos.delivery.closure import governing
from cos.model import Rule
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
    under: list[str]
    domain: str
    kind: str
    file_class: FileClass | None
    tags: list[Tag]
    paths: list[str]


def select(index: Index, chosen: Filter) -> list[Rule]:
    rules = index.select(text=False)
    if chosen.under:
        rules = with_children(rules, roots.resolve(index, chosen.under))
    if chosen.paths:
        paths = roots.project_paths(index, chosen.paths, os.getcwd())
        governed = {
            rule.id for rule in with_children(index.select(text=False), governing(index, paths))
        }
        rules = [rule for rule in rules if rule.id in governed]
    axes = cache(names.axes)
    return [
        rule
        for rule in rules
        if chosen.domain in ("", axes(rule.file).domain)
        and chosen.kind in ("", axes(rule.file).kind)
        and chosen.file_class in (None, rule.file_class)
        and all(tag in rule.tags for tag in chosen.tags)
    ]


def with_children(rules: list[Rule], tops: list[str]) -> list[Rule]:
    """`rules` are in file order, so a parent comes before its children."""
    inside = set(tops)
    for rule in rules:
        if rule.parent in inside:
            inside.add(rule.id)
    return [rule for rule in rules if rule.id in inside]


def current(index: Index, rule: Rule) -> Rule:
    """The rule itself or, if it is retired, what replaced it."""
    return next(iter(index.rules([index.replacements().get(rule.id, rule.id)])), rule)
