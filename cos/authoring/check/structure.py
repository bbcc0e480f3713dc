"""Warnings about the shape of the graph."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cos.corpus import names
from cos.delivery.closure import reach
from cos.model import BYTES_PER_TOKEN, TESTED_AND_REQUIRED, Problem, withheld_when_unattended
from cos.store.index import Index

_MOST_OVERSIZED = 20


def weak_dependencies(index: Index) -> Iterator[Problem]:
    rules = index.by_id()
    firm = {rule.id: rule for rule in index.select(table="firm", text=False)}
    replacements = index.replacements()
    for file, source, target, line, column in index.rows("SELECT * FROM mentions"):
        rule, needed = rules[source], rules.get(replacements.get(target, target))
        if needed is None or rule.replaced_by:
            continue
        if (
            rule.tags == TESTED_AND_REQUIRED
            and withheld_when_unattended(needed.tags)
            and target in firm.get(source, rule).requires
        ):
            message = f"this tested and required rule leans on [#{target}], which unattended runs withhold"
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
    """Only top rules are tried, since a child's closure is part of its parent's."""
    share = index.settings.check_closure_share
    limit = int(index.settings.context_window * BYTES_PER_TOKEN * share)
    if index.column("SELECT total(size) FROM rules")[0] <= limit:
        return
    rules = index.by_id()
    always = reach(rules.get, index.always(), room=limit)
    message = f"the closure of {{}} is over {limit:,} bytes, {share:.0%} of the context window"
    remedy = "turn some dependencies into see-also links, or split the file"
    if index.always() and not always:
        first = rules[index.always()[0]]
        yield Problem(
            "oversized-closure",
            "warning",
            first.file,
            first.line,
            message.format("the `always` rules"),
            remedy,
        )
        return
    room, fitting, found = limit - sum(rules[rule].size for rule in always), set(always), 0
    required = {target for rule in rules.values() for target in rule.requires}
    # What lies in a closure that fits needs no walk of its own, so the outermost rules go first.
    for rule in sorted(
        (r for r in rules.values() if not r.parent),
        key=lambda r: (r.id in required, r.file, r.line),
    ):
        if rule.id in fitting or found == _MOST_OVERSIZED:
            continue
        if not (reached := reach(rules.get, [rule.id], always, room)):
            found += 1
            yield Problem(
                "oversized-closure",
                "warning",
                rule.file,
                rule.line,
                message.format(f"[#{rule.id}]"),
                remedy,
                rule=rule.id,
            )
        fitting.update(reached)


def axis_names(index: Index) -> Iterator[Problem]:
    grammar = re.compile(rf"([^\W_]+(-[^\W_]+)*\.)+({'|'.join(names.CLASSES)})")
    for path in index.column("SELECT path FROM files") if index.settings.check_axis_names else ():
        stem = names.stem(path)
        if not grammar.fullmatch(stem) or stem != stem.lower():
            message = "the name is not lower-case axes that end in a class"
            yield Problem(
                "axis-name",
                "warning",
                path,
                1,
                message,
                "name it like domain.kind.subject.rules.md",
            )
