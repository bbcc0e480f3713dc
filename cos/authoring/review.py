"""A person's verdicts, written into the rule files."""

from __future__ import annotations

from dataclasses import dataclass

from cos.authoring import candidates, destination, headings, new_items
from cos.authoring.editing import appended, text_to_edit, with_copies
from cos.corpus import fields, names
from cos.corpus.agent_files.anchors import Anchors, slug
from cos.corpus.grammar import is_id
from cos.corpus.outline import outline
from cos.corpus.parse import parse
from cos.delivery import roots
from cos.files import write_text
from cos.model import CosError, Rule, TaggedItem, UsageError, withheld_when_unattended
from cos.store import authoring as queries
from cos.store import items, lookup
from cos.store.index import Index

_ON_TRIAL = "cos:candidate"  # The id under which a text is tried before it is written.


@dataclass(frozen=True)
class Admission:
    into: str  # A rule file, old or new.
    anchor: str = ""
    conflicts: str = ""  # The rule to narrow.
    when: str = ""  # The ground on which that rule still holds.


def accept(index: Index, name: str, admission: Admission) -> Rule | TaggedItem:
    """Add the candidate as `[try]`: as a list item if the file has such, or else as a rule."""
    candidate = candidates.load(index.project, name)
    conflicts = admission.conflicts or candidate.conflicts
    old = roots.one_rule(index, conflicts) if conflicts else None
    added: Rule | TaggedItem | None = None
    # `Otherwise:` has to name the new rule, and an item has no id.
    if not (old or _admitted(index, candidate)):
        added = _as_an_item(index, candidate, admission)
    added = added or _as_a_rule(index, candidate, admission, old)
    candidates.shelve(index.project, name, "accepted")
    return added


def gap_at_night(index: Index, old: Rule) -> str:
    """What a person should know before a `[try]` rule narrows `old`. Empty if nothing."""
    every = [old.tags, *(item.tags for item in items.by_rule(index).get(old.id, []))]
    at_night = [tags for tags in every if not withheld_when_unattended((*old.tags, *tags))]
    if not any("required" in tags for tags in at_night):
        return ""
    return (
        f"[#{old.id}] is required, and unattended runs withhold the [try] rule to which it gives "
        "way. So at night no rule covers that case, until you promote the new one."
    )


def _write(index: Index, texts: dict[str, str]) -> None:
    for path, text in with_copies(index, texts).items():
        write_text(index.project.path(path), text)


def _as_an_item(
    index: Index, candidate: candidates.Candidate, admission: Admission
) -> TaggedItem | None:
    """None where it has to be a rule of its own."""
    file = destination.file_for(index, admission.into)
    lists = new_items.lists_in(index, file)
    text = candidate.text.strip()
    named = roots.bare(admission.anchor)
    if not lists or (named and named not in lists) or not new_items.fits(text):
        return None
    opening = "[try] " + text.partition("\n")[0].rstrip()
    for own in lists.values():
        for item in own:
            if item.opening == opening:
                return item  # An earlier run wrote it before it was stopped.
    rule_id = named or new_items.most_alike(index, lists, text).id
    before = text_to_edit(index, file)
    after, line = new_items.appended(before, lists[rule_id], text)
    _check_item(file, text, set(lookup.all_ids(index)))
    _write(index, {file: after})
    return lists[rule_id][0].but(line=line, tags=("try",), opening=opening)


def _check_item(file: str, text: str, known: set[str]) -> None:
    """What would be a fault in a rule is one in an item, too."""
    heading = f"# Candidate [#{_ON_TRIAL}]"
    _checked(file, f"{heading}\n\n[try] {text}\n", _ON_TRIAL, f"[try] {text}", known)
    for problem in parse(file, f"{heading}\n\n- [try] {text}\n").problems:
        if problem.code == "conflicting-tags":
            raise CosError(problem.message, "take the tag out of the candidate's text")


def _as_a_rule(
    index: Index, candidate: candidates.Candidate, admission: Admission, old: Rule | None
) -> Rule:
    """At the top level of a file, where it inherits nothing."""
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
    _write(index, texts)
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
