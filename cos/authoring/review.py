"""A person's verdicts, written into the rule files."""

from __future__ import annotations

from dataclasses import dataclass

from cos.authoring import candidates, destination, headings
from cos.authoring.editing import appended, text_to_edit, with_copies
from cos.corpus import fields, names
from cos.corpus.agent_files.anchors import Anchors, slug
from cos.corpus.grammar import EVIDENCE, Label, is_id
from cos.corpus.outline import Outline, Section, outline
from cos.corpus.parse import parse
from cos.delivery import roots
from cos.files import write_text
from cos.model import CosError, Rule, UsageError
from cos.store import authoring as queries
from cos.store import lookup
from cos.store.index import Index


@dataclass(frozen=True)
class Admission:
    into: str  # A rule file, old or new.
    anchor: str = ""
    conflicts: str = ""  # The rule to narrow.
    when: str = ""  # The ground on which that rule still holds.


def accept(index: Index, name: str, admission: Admission) -> Rule:
    """Add the candidate as a `[try]` rule at the top level of a file, where it inherits nothing."""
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
        texts[old.file] = _narrowed(before, old, admission.when, rule.id)
    for path, text in with_copies(index, texts).items():
        write_text(index.project.path(path), text)
    candidates.shelve(index.project, name, "accepted")
    return rule


def _title(candidate: candidates.Candidate) -> str:
    return " ".join(candidate.title.replace("[", "\\[").split())


def _admitted(index: Index, candidate: candidates.Candidate) -> Rule | None:
    """The rule that an earlier run wrote before it was stopped."""
    for rule in queries.project_rules_saying(index, _title(candidate), candidate.text.strip()):
        return rule
    return None


def _added(index: Index, candidate: candidates.Candidate, admission: Admission) -> tuple[Rule, str]:
    """The new rule, and the text of its file with it."""
    file = destination.file_for(index, admission.into)
    before = text_to_edit(index, file) or destination.start_of(index, file)
    is_agent_file = destination.is_agent_file(index, file)
    # In an agent file every heading is a rule.
    sections = [section for section in outline(before).sections if section.heading]
    if not is_agent_file:
        sections = [section for section in sections if section.anchor]
    level = min((section.level for section in sections), default=1)
    namespace = slug(names.axes(file).domain, "rules")
    if neighbours := queries.ids_in_file(index, file):
        namespace = neighbours[0].partition(":")[0]
    taken = set(lookup.all_ids(index))
    rule_id = roots.bare(admission.anchor) or Anchors(namespace, set(taken)).new(candidate.title)
    if not is_id(rule_id) or rule_id in taken:
        raise UsageError(
            f"{rule_id} is not a free id", "choose another with --anchor namespace:slug"
        )
    heading = f"{'#' * level} {_title(candidate)} [#{rule_id}] [try]"
    body = candidate.text.strip()
    text = appended(before, f"{heading}\n\n{body}")
    if is_agent_file and len(outline(body, has_front_matter=False).sections) > 1:
        raise CosError("the text would not be one rule: it holds a heading", "edit it first")
    return _checked(file, text, rule_id, body, taken), text


def _checked(file: str, whole: str, rule_id: str, text: str, known: set[str]) -> Rule:
    """The new rule as it compiles at the end of `whole`. An agent wrote it, so it may be faulty."""
    compiled = parse(file, whole)
    rule = compiled.rules[-1] if compiled.rules else None
    if rule is None or rule.id != rule_id or rule.text != text:
        raise CosError(
            "the text would not be one rule: it holds a heading, or the file an open block",
            "edit it first",
        )
    for problem in compiled.problems:
        if problem.rule == rule_id and problem.severity == "error":
            raise CosError(problem.message, "edit the candidate first")
    for target in rule.requires:
        if target != rule_id and target not in known:
            raise CosError(f"no rule has the anchor [#{target}]", "edit the candidate first")
    return rule


def _narrowed(text: str, old: Rule, when: str, new: str) -> str:
    """The old rule stays, and now says where it holds and what holds elsewhere."""
    when = " ".join(when.split())
    lines = text.split("\n")
    section = headings.section_of(outline(text), old)
    line_of = {field.name: field.line for field in fields.read(lines, section.body, section.end)}
    added = []
    if "when" in line_of:
        found = fields.FIELD.fullmatch(lines[line_of["when"]])
        assert found
        name = found[0][: found.start(2)]  # As the person wrote it, perhaps in bold.
        lines[line_of["when"]] = f"{name} {when.rstrip('.')}, and{found[2]}"
    else:
        added.append(f"When: {when}")
    if "otherwise" in line_of:
        lines[line_of["otherwise"]] += f" [#{new}]"
    else:
        added.append(f"Otherwise: [#{new}]")
    text_follows = section.body < len(lines) and lines[section.body].strip()
    if text_follows and not line_of:
        added.append("")  # Or the rule's first paragraph would run on from the fields.
    lines[section.body : section.body] = added
    return "\n".join(lines)


def promote(index: Index, typed: str) -> Rule:
    """Make a `[try]` rule `[tested]`. Its children have not earned that, and stay as they were."""
    rule = roots.one_rule(index, typed)
    if "try" not in rule.tags:
        raise CosError(f"[#{rule.id}] is not a [try] rule")
    text = text_to_edit(index, rule.file)
    parsed = outline(text)
    lines = text.split("\n")
    _set_evidence(parsed, lines, headings.section_of(parsed, rule), "[tested]")
    for child in index.rules(rule.children):
        if child.file != rule.file:
            continue  # It only shares the id, which `cos check` reports.
        section = headings.section_of(parsed, child)
        if _evidence(section) is None:
            _set_evidence(parsed, lines, section, "[try]")
    for file, changed in with_copies(index, {rule.file: "\n".join(lines)}).items():
        write_text(index.project.path(file), changed)
    return rule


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
