"""A closure as the text that a model reads, and as JSON."""

from __future__ import annotations

from cos.gate.messages import statement
from cos.model import Closure, Rule, TaggedItem, Task, Via, count, some, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from cos.model import Json

_NO_AUTHORITY = {
    "context": " (background, not an authority)",
    "drift": " (drift: a known duplicate, not an authority)",
    "projection": " (projection: a derived view, not an authority)",
}


def rule_text(
    rule: Rule, previous: Rule | None, loaded: Collection[str], note: str = "", has_id: bool = True
) -> str:
    """One rule, without what the rules before it have shown: file, outer titles, conditions."""
    lines = []
    shown = 0
    if previous is None or previous.file != rule.file:
        lines.append(f"File: {rule.file}{_NO_AUTHORITY.get(rule.file_class, '')}")
    else:
        shown = _shared_titles(rule, previous)
    hashes = "#" * (len(rule.trail) + 1)
    titles = " > ".join((*rule.trail[shown:], rule.title))
    labels = "".join(f"[{tag}]" for tag in rule.tags)
    if has_id:
        labels = f"[#{rule.id}]{labels}"
    lines.append(f"{hashes} {titles} {labels}".rstrip() + note)
    for condition in rule.conditions:
        ancestor, _, line = condition.partition(" ")
        if ancestor not in loaded:
            lines.append(f"From [#{ancestor}], {line}")
    if rule.text:
        lines.append(rule.text)
    return "\n".join(lines)


def _shared_titles(rule: Rule, previous: Rule) -> int:
    """How many of the titles around a rule stand above the previous one, or are its own."""
    shared = 0
    for title, above in zip(rule.trail, (*previous.trail, previous.title), strict=False):
        if title != above:
            break
        shared += 1
    return shared


def rule_texts(rules: Sequence[Rule]) -> list[str]:
    loaded = {rule.id for rule in rules}
    texts = []
    previous = None
    for rule in rules:
        texts.append(rule_text(rule, previous, loaded))
        previous = rule
    return texts


def remarks(closure: Closure) -> list[str]:
    """What was left out, and what is wrong."""
    lines = []
    if closure.withheld:
        withheld = ", ".join(closure.withheld)
        lines.append(f"Withheld while unattended ([try] or [useful]): {withheld}")
    cut = [f"{rule.items_withheld} in {rule.id}" for rule in closure.rules if rule.items_withheld]
    if cut:
        lines.append(f"Withheld while unattended (items tagged [try] or [useful]): {some(cut, 50)}")
    present = {*closure.withheld, *(rule.id for rule in closure.rules)}
    gone = [root for root in closure.roots if root not in present]
    if gone:
        lines.append(f"No longer in the corpus: {some(gone, 50)}")
    for problem in closure.problems:
        lines.append(f"Problem: {problem}")
    return lines


def whole(task: Task, closure: Closure) -> str:
    rules = count(len(closure.rules), "rule")
    size = f"Size: {rules}, {closure.size:,} bytes, about {tokens(closure.size):,} tokens."
    closing = "\n".join([*remarks(closure), size])
    parts = ["\n".join(statement(task)), *rule_texts(closure.rules), closing]
    return "\n\n".join(filter(None, parts))


def summary_json(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "title": rule.title,
        "file": rule.file,
        "line": rule.line,
        "tags": rule.tags,
    }


def item_json(item: TaggedItem) -> Json:
    return {"line": item.line, "tags": item.tags, "text": item.words}


def listing_json(rule: Rule) -> Json:
    return summary_json(rule) | {
        "parent": rule.parent or None,
        "requires": rule.requires,
        "bytes": rule.size,
        "class": rule.file_class,
        "replaced_by": rule.replaced_by or None,
    }


def _delivered_json(rule: Rule, via: Via) -> Json:
    return summary_json(rule) | {
        "text": rule.text,
        "via": {"kind": via.kind, "from": via.source or None},
        "trail": rule.trail,
        "conditions": [condition.partition(" ")[2] for condition in rule.conditions],
        "class": rule.file_class,
        "hash": rule.hash,
        "items_withheld": rule.items_withheld,
    }


def closure_json(task: Task, closure: Closure) -> Json:
    rules = [_delivered_json(rule, closure.via[rule.id]) for rule in closure.rules]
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
