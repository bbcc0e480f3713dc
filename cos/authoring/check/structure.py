"""Warnings about the shape of the graph."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from cos.corpus import names
from cos.delivery.closure import reach
from cos.model import BYTES_PER_TOKEN, TESTED_AND_REQUIRED, Problem, Rule, withheld_when_unattended
from cos.store import authoring as queries
from cos.store import items, lookup
from cos.store.index import Index

_MOST_OVERSIZED = 20
_ALWAYS = "the `always` rules"


def weak_dependencies(index: Index) -> Iterator[Problem]:
    rules = index.by_id()
    unattended = {rule.id: rule for rule in queries.unattended_variants(index)}
    tagged = items.by_rule(index)
    replacements = index.replacements()
    for file, source, target, line, column in queries.dependencies(index):
        rule = rules[source]
        needed = rules.get(replacements.get(target, target))
        if needed is None or rule.replaced_by:
            continue
        around = [one for one in tagged.get(source, []) if one.line <= line <= one.last_line]
        # What stands outside the items, such as an `Otherwise:` line, is for them all.
        leaning = [rule.tags, *(item.tags for item in tagged.get(source, []))]
        if around:
            leaning = [around[-1].tags]  # The innermost comes last.
        if (
            TESTED_AND_REQUIRED in leaning
            and not withheld_when_unattended(rule.tags)
            and _is_withheld(unattended.get(needed.id, needed))
            # A reference inside a withheld list item is withheld along with it.
            and target in unattended.get(source, rule).requires
        ):
            message = (
                f"this tested and required {'item' if around else 'rule'} leans on [#{target}], "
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


def _is_withheld(rule: Rule) -> bool:
    """By its own tags, or since it holds nothing but withheld items."""
    is_emptied = bool(rule.items_withheld) and not (rule.size or rule.children)
    return is_emptied or withheld_when_unattended(rule.tags)


def oversized_closures(index: Index) -> Iterator[Problem]:
    """Only top rules are tried, since a child's closure is part of its parent's.

    `reach` serves here rather than networkx, because it stops at the limit and loads at once.
    """
    share = index.settings.check_closure_share
    limit = int(index.settings.context_window * BYTES_PER_TOKEN * share)
    if queries.total_size(index) <= limit:
        return

    rules = index.by_id()
    places: dict[str, Rule] = {}
    for unread in _files_of_other_tools(index):
        for what, rule in islice(_oversized(index, rules, unread, limit), _MOST_OVERSIZED):
            places.setdefault(what, rule)
    for what, place in islice(places.items(), _MOST_OVERSIZED):
        message = f"the closure of {what} is over {limit:,} bytes"
        message += f", {share:.0%} of the context window"
        remedy = "turn some dependencies into see-also links, or split the file"
        problem = Problem("oversized-closure", "warning", place.file, place.line, message, remedy)
        if what == _ALWAYS:
            yield problem
        else:
            yield problem.but(rule=place.id)


def _files_of_other_tools(index: Index) -> list[set[str]]:
    """For each tool, the agent files that it does not read. No agent gets those of all tools."""
    tools = (index.note("agent files") or {}).get("found", {})
    by_tool: dict[str, set[str]] = {}
    for file in queries.agent_files(index):
        by_tool.setdefault(tools[file.name], set()).update(file.homes)
    everything = lookup.agent_files(index)
    return [everything - own for own in by_tool.values()] or [set()]


def _oversized(
    index: Index, rules: dict[str, Rule], unread: set[str], limit: int
) -> Iterator[tuple[str, Rule]]:
    """Each closure that is too large for an agent who lacks the `unread` files, and its place."""
    starts = [rule_id for rule_id in index.always() if rules[rule_id].file not in unread]
    # `reach` returns nothing where the closure does not fit the room.
    always = reach(rules.get, starts, room=limit)
    if starts and not always:
        yield _ALWAYS, rules[starts[0]]
        return
    room = limit - sum(rules[rule_id].size for rule_id in always)
    fitting = set(always)
    for rule in _outermost_first(rules):
        if rule.file in unread:
            continue
        if rule.id in fitting:
            continue  # It lies in a closure that fits, so it needs no walk of its own.
        reached = reach(rules.get, [rule.id], always, room)
        fitting.update(reached)
        if not reached:
            yield f"[#{rule.id}]", rule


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
    agent_files = lookup.agent_files(index)  # Their tools have named them.
    for path in lookup.file_paths(index):
        if path in agent_files:
            continue
        stem = names.stem(path)
        if not grammar.fullmatch(stem) or stem != stem.lower():
            message = "the name is not lower-case axes that end in a class"
            remedy = "name it like domain.kind.subject.rules.md"
            yield Problem("axis-name", "warning", path, 1, message, remedy)
