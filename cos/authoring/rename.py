"""`cos rename`: a new id for a rule. Every reference follows, and the old id goes on resolving."""

from __future__ import annotations

import os
import re

from cos.authoring import freeze
from cos.authoring.adopt import manifest
from cos.authoring.editing import appended, rule_folder, text_to_edit
from cos.corpus.grammar import Label, is_id
from cos.corpus.outline import outline
from cos.corpus.parse import prose
from cos.delivery import roots
from cos.files import write_text
from cos.model import CosError, UsageError
from cos.store.index import Index

_RETIRED = "retired.rules.md"


def rename(index: Index, old: str, new: str) -> list[str]:
    """Returns the files that changed. Run again, it finishes a rename that was interrupted."""
    old, new = roots.bare(old), roots.bare(new)
    if not is_id(new) or new == old:
        raise UsageError(f"{new} is not a new id", "write namespace:slug")
    roots.one_rule(index, old)
    olds, news = index.rules([old]), index.rules([new])
    live = [rule for rule in olds if rule.replaced_by != new]
    if live and news:
        raise CosError(f"[#{new}] is taken, at {news[0].file}:{news[0].line}", "choose another id")
    if not olds or len(live) > 1 or (live and live[0].file.startswith("../")):
        raise CosError(
            f"{old} is not the id of one rule of this project",
            "give the id, or edit its heading by hand",
        )
    naming = index.column("SELECT DISTINCT file FROM rules WHERE instr(lower(text), ?)", f"#{old}")
    naming += index.column("SELECT DISTINCT file FROM mentions WHERE target = ?", old)
    moving = [rule.file for rule in live]
    texts = {
        file: _rewritten(text_to_edit(index, file), old, new, file in moving)
        for file in dict.fromkeys([*moving, *naming])
        if not file.startswith("../")
    }
    if live == olds:  # The old id is retired first, so that at no moment it stops resolving.
        retired = os.path.normpath(os.path.join(rule_folder(index), _RETIRED))
        before = texts.pop(retired, "") or text_to_edit(index, retired)
        texts = {retired: appended(before, f"# Renamed [#{old}]\nReplaced by: [#{new}]"), **texts}
    # A lock file that cannot be read must stop the rename before it starts.
    freeze.frozen(index)
    manifest.load(index)
    changed = [file for file, text in texts.items() if write_text(index.project.path(file), text)]
    _update_locks(index, old, new)
    return changed


def _rewritten(text: str, old: str, new: str, with_heading: bool) -> str:
    parsed = outline(text)
    document, lines, places = parsed.document, text.split("\n"), []
    link = re.compile(rf"(?<=\]\()#{re.escape(old)}(?=[)\s])", re.I)
    for section in parsed.sections:
        blocks = [token for _, token in prose(section.tokens)]
        for token in [*blocks, section.heading] if with_heading and section.heading else blocks:
            for mark in document.labels(token.content):
                if mark.kind == "anchor" and mark.value == old:
                    places.append(
                        (*document.place(token, mark), mark.end - mark.start, f"[#{new}]")
                    )
            blanked = re.sub(
                r"(?s)(`+).*?\1", lambda code: re.sub(r".", " ", code[0]), token.content
            )
            for found in link.finditer(blanked):
                places.append(
                    (
                        *document.place(token, Label("words", "", *found.span())),
                        len(found[0]),
                        f"#{new}",
                    )
                )
    for line, column, length, replacement in sorted(set(places), reverse=True):
        lines[line] = lines[line][:column] + replacement + lines[line][column + length :]
    return "\n".join(lines)


def _update_locks(index: Index, old: str, new: str) -> None:
    frozen = freeze.frozen(index)
    if old in frozen:
        freeze.write(index, [*frozen, new])
    before = manifest.load(index)
    after = {
        origin: one.but(sections=[s.but(id=new) if s.id == old else s for s in one.sections])
        for origin, one in before.items()
    }
    if after != before:
        manifest.save(index, after)
