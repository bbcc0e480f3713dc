"""`cos rename`: a new id for a rule. Every reference follows, and the old id goes on resolving."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from cos.authoring import freeze, headings
from cos.authoring.editing import appended, own_folders, rule_folder, text_to_edit, with_copies
from cos.corpus.grammar import Label, is_id
from cos.corpus.outline import outline
from cos.corpus.parse import prose
from cos.delivery import roots
from cos.files import write_text
from cos.model import CosError, Rule, UsageError
from cos.store import authoring as queries
from cos.store import manifest
from cos.store.index import Index

_RETIRED = "retired.rules.md"
_CODE_SPAN = re.compile(r"(?s)(`+).*?\1")


def rename(index: Index, old: str, new: str) -> list[str]:
    """Returns the files that changed. Run again, it finishes a rename that was interrupted."""
    old = roots.bare(old)
    new = roots.bare(new)
    if not is_id(new) or new == old:
        raise UsageError(f"{new} is not a new id", "write namespace:slug")
    roots.one_rule(index, old)  # For an unknown id, this raises an error with suggestions.
    definitions = index.rules([old])
    # An interrupted run has left a stub that leads to the new id, and may have moved the rule.
    live = [rule for rule in definitions if rule.replaced_by != new]
    taken = index.rules([new])
    if live and taken:
        raise CosError(
            f"[#{new}] is taken, at {taken[0].file}:{taken[0].line}", "choose another id"
        )
    if not definitions or len(live) > 1 or old not in queries.project_ids(index):
        raise CosError(
            f"{old} is not the id of one rule of this project",
            "give the id, or edit its heading by hand",
        )

    homes = [rule.file for rule in live]
    texts = {}
    for file in dict.fromkeys(homes + queries.project_files_naming(index, old)):
        texts[file] = _rewritten(text_to_edit(index, file), old, new, with_heading=file in homes)
    for rule in live:
        texts[rule.file] = _anchored(texts[rule.file], rule, new)
    # With nowhere to retire it, an id may go only if nobody has frozen it.
    if live == definitions and (own_folders(index) or old in freeze.frozen(index)):
        retired = os.path.normpath(os.path.join(rule_folder(index), _RETIRED))
        before = texts.pop(retired, "") or text_to_edit(index, retired)
        stub = f"# Renamed [#{old}]\nReplaced by: [#{new}]"
        texts[retired] = appended(before, stub)
        # The stub is written first, so that the old id resolves at every moment. But it would
        # take that id from a rule in an agent file, which a second run could then not find.
        if live[0].source != "agent-file":
            texts = {retired: texts.pop(retired), **texts}

    # A lock file that cannot be read must stop the rename before it starts.
    freeze.frozen(index)
    manifest.load(index)
    changed = []
    for file, text in with_copies(index, texts).items():
        if write_text(index.project.path(file), text):
            changed.append(file)
    _update_locks(index, old, new)
    return changed


def _anchored(text: str, rule: Rule, new: str) -> str:
    """A derived id has no anchor to rewrite, so its heading gets one."""
    section = headings.section_of(outline(text), rule)
    if section.anchor == new:
        return text
    if section.anchor:
        raise CosError(
            f"{rule.file}:{rule.line}: its anchor [#{section.anchor}] belongs to another rule",
            "edit the heading by hand",
        )
    lines = text.split("\n")
    headings.add_label(lines, section, f"[#{new}]")
    return "\n".join(lines)


def _rewritten(text: str, old: str, new: str, with_heading: bool) -> str:
    parsed = outline(text)
    document = parsed.document
    edits = set()
    for section in parsed.sections:
        blocks = [token for _, token in prose(section.tokens)]
        if with_heading and section.heading:
            blocks.append(section.heading)
        for block in blocks:
            for label in document.labels(block.content):
                if label.kind == "anchor" and label.value == old:
                    edits.add((document.place(block, label), label.end - label.start, f"[#{new}]"))
            for link in _links_to(old, block.content):
                edits.add((document.place(block, link), link.end - link.start, f"#{new}"))
    lines = text.split("\n")
    # From the end, so that no edit shifts a place that is still to come.
    for (line, column), length, replacement in sorted(edits, reverse=True):
        lines[line] = lines[line][:column] + replacement + lines[line][column + length :]
    return "\n".join(lines)


def _links_to(rule_id: str, text: str) -> Iterator[Label]:
    """Where the `#id` of each `[words](#id)` stands, outside code."""
    # Spaces take the place of code, so that all else keeps its offset.
    blanked = _CODE_SPAN.sub(lambda code: re.sub(r".", " ", code[0]), text)
    for found in re.finditer(rf"(?i)(?<=\]\()#{re.escape(rule_id)}(?=[)\s])", blanked):
        yield Label("words", "", *found.span())


def _update_locks(index: Index, old: str, new: str) -> None:
    frozen = freeze.frozen(index)
    if old in frozen:
        freeze.write(index, [*frozen, new])
    adopted = manifest.load(index)
    for record in adopted.values():
        for position, section in enumerate(record.sections):
            if section.id == old:
                record.sections[position] = section.but(id=new)
                manifest.save(index, adopted)
