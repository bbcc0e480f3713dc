"""A closure as the text that a model reads, and as JSON."""

from __future__ import annotations

from cos.model import Closure, Rule, Task, count, some, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from cos.model import Json

_NO_AUTHORITY = {
    "context": " (background, not an authority)",
    "drift": " (drift: a known duplicate, not an authority)",
    "projection": " (projection: a derived view, not an authority)",
}


def opening(task: Task) -> list[str]:
    stated = (("Intent", task.intent), ("Target", task.target))
    return [f"{name}: {value}" for name, value in stated if value]


def rule_text(rule: Rule, previous: Rule | None, loaded: Collection[str], note: str = "") -> str:
    """One rule. It repeats nothing that the rule before it has shown: file, outer titles, conditions."""
    lines = []
    if previous is None or previous.file != rule.file:
        lines.append(f"File: {rule.file}{_NO_AUTHORITY.get(rule.file_class, '')}")
        previous = None
    shown = 0
    for title, above in zip(
        rule.trail, (*previous.trail, previous.title) if previous else (), strict=False
    ):
        if title != above:
            break
        shown += 1
    titles = " > ".join((*rule.trail[shown:], rule.title))
    tags = "".join(f"[{tag}]" for tag in rule.tags)
    lines.append(f"{'#' * (len(rule.trail) + 1)} {titles} [#{rule.id}]{tags}{note}")
    for condition in rule.conditions:
        ancestor, _, line = condition.partition(" ")
        if ancestor not in loaded:
            lines.append(f"From [#{ancestor}], {line}")
    return "\n".join([*lines, rule.text] if rule.text else lines)


def rule_texts(rules: Sequence[Rule]) -> list[str]:
    loaded = {rule.id for rule in rules}
    return [
        rule_text(rule, previous, loaded)
        for previous, rule in zip((None, *rules), rules, strict=False)
    ]


def closing(closure: Closure) -> list[str]:
    """What was left out, what is wrong, and the size."""
    lines = []
    if closure.withheld:
        lines.append(
            f"Withheld while unattended ([try] or [useful]): {', '.join(closure.withheld)}"
        )
    if cut := [
        f"{rule.claims_withheld} in {rule.id}" for rule in closure.rules if rule.claims_withheld
    ]:
        lines.append(f"Claims withheld while unattended: {some(cut, 50)}")
    present = {*closure.withheld, *(rule.id for rule in closure.rules)}
    if gone := [root for root in closure.roots if root not in present]:
        lines.append(f"No longer in the corpus: {some(gone, 50)}")
    lines += [f"Problem: {problem}" for problem in closure.problems]
    size = closure.size
    return [
        *lines,
        f"Size: {count(len(closure.rules), 'rule')}, {size:,} bytes, about {tokens(size):,} tokens.",
    ]


def whole(task: Task, closure: Closure) -> str:
    parts = ["\n".join(opening(task)), *rule_texts(closure.rules), "\n".join(closing(closure))]
    return "\n\n".join(filter(None, parts))


def summary_json(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "title": rule.title,
        "file": rule.file,
        "line": rule.line,
        "tags": rule.tags,
    }


def listing_json(rule: Rule) -> Json:
    return summary_json(rule) | {
        "parent": rule.parent or None,
        "requires": rule.requires,
        "bytes": rule.size,
        "class": rule.file_class,
        "replaced_by": rule.replaced_by or None,
    }


def closure_json(task: Task, closure: Closure) -> Json:
    rules = [
        summary_json(rule)
        | {
            "text": rule.text,
            "via": {"kind": closure.via[rule.id].kind, "from": closure.via[rule.id].source or None},
            "trail": rule.trail,
            "conditions": [condition.partition(" ")[2] for condition in rule.conditions],
            "class": rule.file_class,
            "hash": rule.hash,
            "claims_withheld": rule.claims_withheld,
        }
        for rule in closure.rules
    ]
    return {
        "intent": task.intent,
        "target": task.target,
        "roots": closure.roots,
        "rules": rules,
        "withheld": closure.withheld,
        "problems": [problem.fields() for problem in closure.problems],
        "bytes": closure.size,
        "tokens": tokens(closure.size),
    }
