"""A person's verdicts, written into the rule files."""

from __future__ import annotations

import os
from dataclasses import dataclass

from cos.authoring import candidates
from cos.authoring.adopt.anchors import Anchors, slug
from cos.authoring.editing import appended, rule_folder, text_to_edit
from cos.corpus import fields, names
from cos.corpus.grammar import is_id
from cos.corpus.outline import Outline, Section, outline
from cos.corpus.parse import parse
from cos.delivery import roots
from cos.files import write_text
from cos.model import CosError, Rule, UsageError
from cos.project import within
from cos.store.index import Index


@dataclass(frozen=True)
class Admission:
    into: str  # A rule file, old or new.
    anchor: str = ""
    conflicts: str = ""  # The rule to narrow.
    when: str = ""  # The ground on which that rule still holds.


def accept(index: Index, name: str, admission: Admission) -> Rule:
    """Add the candidate as a `[try]` rule at the file's top level, where it inherits no tags or conditions."""
    candidate = candidates.load(index.project, name)
    conflicts = admission.conflicts or candidate.conflicts
    old = roots.one_rule(index, conflicts) if conflicts else None
    if old and not admission.when.strip():
        raise UsageError(
            f"this candidate conflicts with [#{old.id}]",
            "say with --when where that rule still holds",
        )
    texts = {}
    rule = _admitted(index, candidate)
    if rule is None:
        rule, text = _added(index, candidate, admission)
        texts[rule.file] = text
    if old and rule.id not in old.requires:
        before = texts.get(old.file) or text_to_edit(index, old.file)
        texts[old.file] = _narrowed(before, old.id, admission.when, rule.id)
    for path, text in texts.items():
        write_text(index.project.path(path), text)
    candidates.shelve(index.project, name, "accepted")
    return rule


def _title(candidate: candidates.Candidate) -> str:
    return " ".join(candidate.title.replace("[", "\\[").split())


def _admitted(index: Index, candidate: candidates.Candidate) -> Rule | None:
    """The rule that an earlier run wrote before it was stopped."""
    same = "title = ? AND text = ? AND file NOT LIKE '../%'"
    for rule in index.select(same, _title(candidate), candidate.text.strip()):
        return rule
    return None


def _added(index: Index, candidate: candidates.Candidate, admission: Admission) -> tuple[Rule, str]:
    """The new rule, and the text of its file with it."""
    file = _file(index, admission.into)
    before = text_to_edit(index, file)
    tops = [section for section in outline(before).sections if section.anchor]
    taken = set(index.column("SELECT id FROM rules"))
    namespace = tops[0].anchor.partition(":")[0] if tops else slug(names.axes(file).domain, "rules")
    rule_id = roots.bare(admission.anchor) or Anchors(namespace, set(taken)).new(candidate.title)
    if not is_id(rule_id) or rule_id in taken:
        raise UsageError(
            f"{rule_id} is not a free id", "choose another with --anchor namespace:slug"
        )
    level = min((section.level for section in tops), default=1)
    heading = f"{'#' * level} {_title(candidate)} [#{rule_id}] [try]"
    body = candidate.text.strip()
    text = appended(before, f"{heading}\n\n{body}")
    return _checked(file, text, rule_id, body, taken), text


def _file(index: Index, typed: str) -> str:
    typed = typed if typed.lower().endswith(".md") else f"{typed}.md"
    stems = (f"/{typed}", f"/{typed[:-3]}.rules.md")
    known = [path for path in index.column("SELECT path FROM files") if f"/{path}".endswith(stems)]
    inside = any(within(typed, folder) for folder in index.settings.rules)
    file = (
        known[0]
        if len(known) == 1
        else os.path.normpath(typed if inside else os.path.join(rule_folder(index), typed))
    )
    if not any(
        within(os.path.realpath(index.project.path(file)), os.path.realpath(index.project.path(f)))
        for f in index.settings.rules
    ):
        raise UsageError(f"{typed} is not in a rule folder of this project")
    return file


def _checked(file: str, whole: str, rule_id: str, text: str, known: set[str]) -> Rule:
    compiled = parse(file, whole)
    rule = compiled.rules[-1] if compiled.rules else None
    if rule is None or (rule.id, rule.text) != (rule_id, text):
        raise CosError(
            "the text would not be one rule: it holds a heading, or the file an open block",
            "edit it first",
        )
    faults = [
        problem.message
        for problem in compiled.problems
        if problem.rule == rule_id and problem.severity == "error"
    ]
    if faults := faults + [
        f"no rule has the anchor [#{one}]" for one in rule.requires if one not in {*known, rule_id}
    ]:
        raise CosError(faults[0], "edit the candidate first")
    return rule


def _section(parsed: Outline, rule_id: str) -> Section:
    return next(section for section in parsed.sections if section.anchor == rule_id)


def _narrowed(text: str, old: str, when: str, new: str) -> str:
    """The old rule stays, and now says where it holds and what holds elsewhere."""
    lines, when = text.split("\n"), " ".join(when.split())
    section = _section(outline(text), old)
    present = {field.name: field.line for field in fields.read(lines, section.body, section.end)}
    if "otherwise" in present:
        lines[present["otherwise"]] += f" [#{new}]"
    if "when" in present:
        ground = fields.FIELD.fullmatch(lines[present["when"]])
        assert ground
        lines[present["when"]] = (
            f"{ground[0][: ground.start(2)]} {when.rstrip('.')}, and{ground[2]}"
        )
    added = [f"When: {when}"] * ("when" not in present) + [f"Otherwise: [#{new}]"] * (
        "otherwise" not in present
    )
    gap = [""] * bool(
        added and not present and "".join(lines[section.body : section.body + 1]).strip()
    )
    lines[section.body : section.body] = added + gap
    return "\n".join(lines)


def promote(index: Index, typed: str) -> Rule:
    """Mark a `[try]` rule `[tested]`. Children that inherited `[try]` have not earned it, and keep theirs."""
    rule = roots.one_rule(index, typed)
    if "try" not in rule.tags:
        raise CosError(f"[#{rule.id}] is not a [try] rule")
    text = text_to_edit(index, rule.file)
    parsed, lines = outline(text), text.split("\n")
    for rule_id, tag in [(rule.id, "[tested]"), *((child, "[try]") for child in rule.children)]:
        section = _section(parsed, rule_id)
        assert section.heading
        own = next(
            (
                mark
                for mark in section.labels
                if mark.kind == "tag" and mark.value in ("try", "tested")
            ),
            None,
        )
        mark = own or next(mark for mark in section.labels if mark.kind == "anchor")
        if own is None or rule_id == rule.id:
            line, column = parsed.document.place(section.heading, mark)
            end = column + mark.end - mark.start
            lines[line] = (
                (lines[line][:column] if own else lines[line][:end] + " ") + tag + lines[line][end:]
            )
    write_text(index.project.path(rule.file), "\n".join(lines))
    return rule
