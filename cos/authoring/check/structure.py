"""Warnings about the shape of the graph."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cos.corpus import names
from cos.delivery.closure import reach
from cos.model import BYTES_PER_TOKEN, TESTED_AND_REQUIRED, Problem, Rule, withheld_when_unattended
from cos.store import authoring as queries
from cos.store import lookup
from cos.store.index import Index

_MOST_OVERSIZED = 20


def weak_dependencies(index: Index) -> Iterator[Problem]:
    rules = index.by_id()
    unattended = {rule.id: rule for rule in queries.unattended_variants(index)}
    replacements = index.replacements()
    for file, source, target, line, column in queries.dependencies(index):
        rule = rules[source]
        needed = rules.get(replacements.get(target, target))
        if needed is None or rule.replaced_by:
            continue
        if (
            rule.tags == TESTED_AND_REQUIRED
            and withheld_when_unattended(needed.tags)
            # A reference inside a withheld list item is withheld along with it.
            and target in unattended.get(source, rule).requires
        ):
            message = (
                f"this tested and required rule leans on [#{target}], "
                "which unattended runs withhold"
            )
            remedy = "promote that rule, or make this a see-also link"
            yield Problem(
                "withheld-dependency", "warning", file, line, message, remedy, column, source
            )
        if needed.file_class == "projection" and rule.file_class == "rules":
            message = f"[#{target}] is a projection, never an authority"
            remedy = "depend on the rule that it is derived from"
            yield Problem(
                "projection-dependency", "warning", file, line, message, remedy, column, source
            )


def oversized_closures(index: Index) -> Iterator[Problem]:
    """Only top rules are tried, since a child's closure is part of its parent's.

    `reach` serves here rather than networkx, because it stops at the limit and loads at once.
    """
    share = index.settings.check_closure_share
    limit = int(index.settings.context_window * BYTES_PER_TOKEN * share)
    if queries.total_size(index) <= limit:
        return

    def warning(what: str, place: Rule) -> Problem:
        message = f"the closure of {what} is over {limit:,} bytes"
        message += f", {share:.0%} of the context window"
        remedy = "turn some dependencies into see-also links, or split the file"
        return Problem("oversized-closure", "warning", place.file, place.line, message, remedy)

    rules = index.by_id()
    # `reach` returns nothing where the closure does not fit the room.
    always = reach(rules.get, index.always(), room=limit)
    if index.always() and not always:
        yield warning("the `always` rules", rules[index.always()[0]])
        return
    room = limit - sum(rules[rule_id].size for rule_id in always)
    fitting = set(always)
    reported = 0
    for rule in _outermost_first(rules):
        if rule.id in fitting:
            continue  # It lies in a closure that fits, so it needs no walk of its own.
        reached = reach(rules.get, [rule.id], always, room)
        fitting.update(reached)
        if not reached:
            yield warning(f"[#{rule.id}]", rule).but(rule=rule.id)
            reported += 1
            if reported == _MOST_OVERSIZED:
                return


def _outermost_first(rules: dict[str, Rule]) -> list[Rule]:
    """The top rules, starting with those that no rule depends on."""
    required: set[str] = set()
    for rule in rules.values():
        required.update(rule.requires)
    tops = [rule for rule in rules.values() if not rule.parent]
    return sorted(tops, key=lambda rule: (rule.id in required, rule.file, rule.line))


def axis_names(index: Index) -> Iterator[Problem]:
    if not index.settings.check_axis_names:
        return
    axis = r"[^\W_]+(-[^\W_]+)*"  # Words with hyphens between them.
    grammar = re.compile(rf"({axis}\.)+({'|'.join(names.CLASSES)})")
    for path in lookup.file_paths(index):
        stem = names.stem(path)
        if not grammar.fullmatch(stem) or stem != stem.lower():
            message = "the name is not lower-case axes that end in a class"
            remedy = "name it like domain.kind.subject.rules.md"
            yield Problem("axis-name", "warning", path, 1, message, remedy)
