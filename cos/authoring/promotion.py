"""Making a `[try]` rule or list item `[tested]`."""

from __future__ import annotations

import re

from cos.authoring import headings
from cos.authoring.editing import text_to_edit, with_copies
from cos.corpus.grammar import EVIDENCE, Label
from cos.corpus.outline import Outline, Section, outline
from cos.delivery import roots
from cos.files import write_text
from cos.model import CosError, Rule, TaggedItem, UsageError, some
from cos.store import items
from cos.store.index import Index


def promote(index: Index, typed: str, line: int = 0) -> Rule | TaggedItem:
    """A rule that is not `[try]` itself stands for its `[try]` item: the one at `line`."""
    rule = roots.one_rule(index, typed)
    text = text_to_edit(index, rule.file)
    promoted: Rule | TaggedItem = rule
    if "try" in rule.tags and line in (0, rule.line):
        text = _with_a_tested_rule(index, text, rule)
    else:
        promoted = _item_on_trial(index, rule, line)
        text = _with_a_tested_item(text, promoted)
    for file, changed in with_copies(index, {rule.file: text}).items():
        write_text(index.project.path(file), changed)
    return promoted


def _item_on_trial(index: Index, rule: Rule, line: int) -> TaggedItem:
    if "try" in rule.tags:
        raise CosError(f"[#{rule.id}] is itself a [try] rule", "promote it first, with no --line")
    own = [item for item in items.on_trial(index) if item.rule == rule.id]
    if not own:
        raise CosError(f"[#{rule.id}] is not a [try] rule, and has no [try] item")
    chosen = [item for item in own if line in (0, item.line)]
    if len(chosen) != 1:
        choices = some((f"{item.line} ({item.words[:40]})" for item in own), 20)
        raise UsageError(
            f"say which [try] item of [#{rule.id}] you mean", f"give --line with one of {choices}"
        )
    return chosen[0]


def _with_a_tested_item(text: str, item: TaggedItem) -> str:
    """Its tags lead its text, so the first `[try]` in it is its own."""
    lines = text.split("\n")
    written = "\n".join(lines[item.line - 1 : item.last_line])
    tested = re.sub(r"(?i)\[\s*try\s*\]", "[tested]", written, count=1)
    lines[item.line - 1 : item.last_line] = [tested]
    return "\n".join(lines)


def _with_a_tested_rule(index: Index, text: str, rule: Rule) -> str:
    """Its children have not earned that, and stay as they were."""
    parsed = outline(text)
    lines = text.split("\n")
    _set_evidence(parsed, lines, headings.section_of(parsed, rule), "[tested]")
    for child in index.rules(rule.children):
        if child.file != rule.file:
            continue  # It only shares the id, which `cos check` reports.
        section = headings.section_of(parsed, child)
        if _evidence(section) is None:
            _set_evidence(parsed, lines, section, "[try]")
    return "\n".join(lines)


def _evidence(section: Section) -> Label | None:
    """The heading's own `[try]` or `[tested]`."""
    for label in section.labels:
        if label.kind == "tag" and label.value in EVIDENCE:
            return label
    return None


def _set_evidence(parsed: Outline, lines: list[str], section: Section, tag: str) -> None:
    """Put the tag in the place of the heading's own, or else after its anchor or its words."""
    assert section.heading
    own = _evidence(section)
    if not (own or section.anchor):
        headings.add_label(lines, section, tag)
        return
    label = own or next(label for label in section.labels if label.kind == "anchor")
    number, start = parsed.document.place(section.heading, label)
    end = start + label.end - label.start
    line = lines[number]
    if own:
        lines[number] = f"{line[:start]}{tag}{line[end:]}"
    else:
        lines[number] = f"{line[:end]} {tag}{line[end:]}"
