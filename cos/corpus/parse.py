"""One rule file's text to its rules, references and problems."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING

from markdown_it.token import Token

from cos.corpus import conflicts, fields, globs, header, links, names
from cos.corpus.compiled import Compiled, Reference, of_both_sides
from cos.corpus.faults import ANCHOR_FORM, Faults
from cos.corpus.grammar import EVIDENCE, FORCE, Label, span
from cos.corpus.outline import Outline, Section, outline, trimmed
from cos.model import TESTED_AND_REQUIRED, Rule, TaggedItem, size_of, withheld_when_unattended

if TYPE_CHECKING:
    from cos.model import RuleSource

_VERBATIM_HTML = re.compile(r"\s*<(pre|script|style|textarea)\b", re.I)
_CONFLICT_NOTICE = (
    "(cos: this rule has an unresolved merge conflict at {place}, and the disputed lines are left "
    "out. Do not rely on it until the conflict is resolved, and tell the user.)"
)


def parse(
    file: str,
    text: str,
    read_header: Callable[[str], header.Header] = header.read,
    merging: Callable[[], Sequence[str]] = tuple,
    source: RuleSource = "rule-folder",
) -> Compiled:
    """`text` has plain line ends and no BOM. For `merging`, see `conflicts.in_markdown`."""

    def run(side: str, unresolved: list[conflicts.Conflict]) -> Compiled:
        return Parser(file, source, side, outline(side), read_header, unresolved).run()

    return with_conflicts(file, text, merging, run)


def with_conflicts(
    file: str,
    text: str,
    merging: Callable[[], Sequence[str]],
    run: Callable[[str, list[conflicts.Conflict]], Compiled],
) -> Compiled:
    """Run a parser on a text, or on both its sides if it is in mid-merge."""
    found = conflicts.in_markdown(text, merging)
    if not found:
        return run(text, [])
    ours, theirs = conflicts.sides(text, found)
    compiled = of_both_sides(run(ours, found), run(theirs, found))
    for conflict in found:
        compiled.problems.append(conflicts.Conflicted(file, conflict).problem)
    return compiled


def prose(tokens: list[Token]) -> Iterator[tuple[int, Token]]:
    """The blocks in which brackets can count, each with its position."""
    for at, token in enumerate(tokens):
        content = token.content
        if "[" not in content or token.type not in ("inline", "html_block"):
            continue
        if token.type == "html_block" and _VERBATIM_HTML.match(content):
            continue
        is_open_comment = content.lstrip().startswith("<!--") and "-->" not in content
        if not is_open_comment:
            yield at, token


def meant_as_anchor(label: Label) -> bool:
    """In running text `[#12]` is an issue number, but `[#net: retry]` is a slip."""
    closed_up = re.sub(r"\s*([#:])\s*", r"\1", label.value.strip())
    return label.kind == "malformed" and ":" in closed_up and " " not in closed_up


def content_hash(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(), digest_size=8).hexdigest()


class Draft:
    """A rule while its file is being read. Its lines count from 0."""

    def __init__(self, section: Section, parent: Draft | None, trail: tuple[str, ...]) -> None:
        self.id = section.anchor
        self.section = section
        self.trail = trail
        self.tags: tuple[str, ...] = ()
        self.lines: list[int] = []
        self.children: list[str] = []
        self.references: list[Reference] = []
        self.withheld: list[range] = []  # The tagged items that unattended runs do not get.
        self.withheld_to = 0  # The line after the last of them.
        self.conditions: list[str] = []
        self.replaced_by = ""
        self.parent = parent
        self.scopes: list[fields.Field] = []  # Its `Paths:` and `Commands:` lines.
        self.checks: list[fields.Field] = []
        self.parent_id = ""
        self.inherited: tuple[str, ...] = ()  # The conditions of its ancestors.
        if parent:
            self.parent_id = parent.id
            self.inherited = (*parent.inherited, *parent.conditions)


class Parser:
    def __init__(
        self,
        file: str,
        source: RuleSource,
        text: str,
        parsed: Outline,
        read_header: Callable[[str], header.Header],
        unresolved: list[conflicts.Conflict],
    ) -> None:
        self.file = file
        self.file_class = names.axes(file).file_class
        self.source = source
        self.text = text
        self.disputed: dict[int, conflicts.Conflict] = {}  # By line.
        for conflict in unresolved:
            self.disputed.update(dict.fromkeys(conflict.lines, conflict))
        self.left_out: set[int] = set()  # The lines that belong to no rule's text.
        self.outline = parsed
        self.document = self.outline.document
        self.header = header.Header()
        if self.outline.block.body:
            self.header = read_header(self.outline.block.body)
        self.faults = Faults(file, self.document)
        self.out = Compiled(
            rules=[],
            unattended=[],
            items=[],
            always=[],
            references=[],
            globs=[],
            commands=[],
            links=[],
            checks=[],
            problems=self.faults.problems,
            description=self.header.description,
        )

    def run(self) -> Compiled:
        self.faults.check_front_matter(self.text, self.outline.block, self.header)
        drafts: list[Draft] = []
        may_hold_checks = "Forbid" in self.text or "Require" in self.text
        # The open headings, each with the rule that owns it.
        around: list[tuple[Section, Draft | None]] = []
        for section in self.outline.sections:
            while around and not 0 < around[-1][0].level < section.level:
                around.pop()
            owner = around[-1][1] if around else None
            self.faults.check_heading(section)
            first_line = section.start  # A heading without an anchor is part of the text.
            if section.anchor:
                trail = tuple(outer.title for outer, _ in around)
                owner = self.open_rule(section, owner, trail)
                drafts.append(owner)
                first_line = section.body
            around.append((section, owner))
            if may_hold_checks:
                read = self.fields_of(section) if section.anchor else []
                self.faults.check_stray_checks(section, read)
            if owner is None:
                self.faults.check_orphan(section)
            else:
                owner.lines += range(first_line, section.end)
                self.read_body(section, owner)
        self.faults.check_blocks()
        self.read_links()
        # Only now is each rule whole: its text can go on after a child.
        for draft in drafts:
            self.finish(draft)
        return self.out

    def open_rule(self, section: Section, parent: Draft | None, trail: tuple[str, ...]) -> Draft:
        draft = Draft(section, parent, trail)
        inherited = parent.tags if parent else ()
        if section.heading:
            draft.tags = self.tags(section.heading, section.labels, inherited, draft.id)
        if parent:
            parent.children.append(draft.id)
        else:
            self.scope_top_rule(draft.id)
        found = self.fields_of(section)
        self.faults.check_conditions(found, draft.id)
        for field in found:
            if field.name in ("paths", "commands"):
                draft.scopes.append(field)
            self.read_field(draft, field)
        return draft

    def scope_top_rule(self, rule: str) -> None:
        """The front matter speaks of the file's top rules."""
        paths_line = self.outline.block.line - 1 + self.header.paths_line
        self.govern(rule, paths_line, self.header.paths)
        if self.header.always:
            self.out.always.append(rule)

    def fields_of(self, section: Section) -> list[fields.Field]:
        return fields.read(self.document.lines, section.body, section.end)

    def tags(
        self, token: Token, labels: list[Label], inherited: tuple[str, ...], rule: str
    ) -> tuple[str, ...]:
        """Evidence and force, each from the labels or else inherited."""
        self.faults.check_tag_spelling(token, labels, rule)
        own = [label.value for label in labels if label.kind == "tag"]
        in_force: list[str] = []
        for axis in (EVIDENCE, FORCE):
            given = [tag for tag in axis if tag in own]
            if len(given) > 1:
                message = f"[{given[0]}] and [{given[1]}] exclude each other"
                line = span(token)[0]
                self.faults.error("conflicting-tags", line, message, "keep one", rule=rule)
            if given:
                in_force.append(given[-1])  # Of two that exclude each other, the weaker.
            else:
                in_force += [tag for tag in axis if tag in inherited]
        return tuple(in_force)

    def govern(self, rule: str, line: int, patterns: Sequence[str]) -> None:
        usable = []
        for pattern in patterns:
            try:
                globs.alternatives(pattern.removeprefix("!"))
            except ValueError as error:
                message = f"`{pattern}`: {error}"
                self.faults.error("bad-glob", line, message, "mend the glob", rule=rule)
            else:
                usable.append(pattern)
        for glob in globs.compile_all(usable):
            self.out.globs.append((rule, line + 1, glob))

    def read_field(self, draft: Draft, field: fields.Field) -> None:
        if field.name == "paths":
            self.govern(draft.id, field.line, field.items)
        elif field.name == "commands":
            for item in field.items:
                self.out.commands.append((draft.id, " ".join(item.split())))
        elif field.name in fields.NEAR_MISSES:
            message = f"`{field.name.capitalize()}:` is not a field"
            remedy = f"write `{fields.NEAR_MISSES[field.name]}:` if the rule is to govern this"
            self.faults.warning("mistyped-field", field.line, message, remedy, rule=draft.id)
        elif field.line in self.disputed:
            pass  # A scope of either side loads the rule, but no other field holds yet.
        elif field.name in fields.CHECKS:
            draft.checks.append(field)
        elif field.name == "replaced by":
            draft.replaced_by = self.replacement(field, draft.id)
        else:
            draft.conditions.append(f"{draft.id} {field.name.capitalize()}: {field.value}")

    def replacement(self, field: fields.Field, rule: str) -> str:
        for label in self.document.labels(field.value):
            if label.kind == "anchor":
                return label.value
        message = "`Replaced by:` names no anchor"
        self.faults.error("malformed-anchor", field.line, message, ANCHOR_FORM, rule=rule)
        return ""

    def read_body(self, section: Section, draft: Draft) -> None:
        tokens = section.tokens
        for at, token in prose(tokens):
            # The first text of a list item comes after the item's and the paragraph's openings.
            opens_item = at > 1 and tokens[at - 2].type == "list_item_open"
            may_be_tagged = opens_item and token.content.lstrip("*_").startswith("[")
            if not may_be_tagged and "#" not in token.content:
                continue  # This spares most blocks the parsing of their inside.
            labels = self.document.labels(token.content)
            if may_be_tagged:
                self.read_tagged_item(draft, tokens[at - 2], token, labels)
            in_heading = tokens[at - 1].type == "heading_open"
            for label in labels:
                if label.kind == "anchor" or meant_as_anchor(label):
                    self.read_reference(draft, token, label, in_heading)

    def read_tagged_item(
        self, draft: Draft, item: Token, token: Token, labels: list[Label]
    ) -> None:
        leading = _leading(token.content, labels)
        tags = self.tags(token, leading, draft.tags, draft.id)
        if not any(label.kind == "tag" for label in leading):
            return
        start, end = span(item)
        words = " ".join(token.content[leading[-1].end :].lstrip("*_").split())
        opening = token.content.partition("\n")[0]
        self.out.items.append(TaggedItem(draft.id, self.file, start + 1, end, tags, words, opening))
        is_in_withheld_text = withheld_when_unattended(draft.tags) or start < draft.withheld_to
        if withheld_when_unattended(tags):
            draft.withheld.append(range(start, end))
            draft.withheld_to = max(draft.withheld_to, end)
        elif tags == TESTED_AND_REQUIRED and is_in_withheld_text:
            message = "unattended runs lose this tested and required item with the text around it"
            remedy = "make it a rule of its own"
            self.faults.warning("withheld-item", start, message, remedy, rule=draft.id)

    def read_reference(self, draft: Draft, token: Token, label: Label, in_heading: bool) -> None:
        line, column = self.document.place(token, label)
        if self.faults.accepts_reference(label, line, column, in_heading, draft.id):
            draft.references.append(Reference(draft.id, label.value, line + 1, column + 1))

    def read_links(self) -> None:
        line = 1
        counted = 0
        for link in links.find(self.text, self.document):
            line += self.text.count("\n", counted, link.start)
            counted = link.start
            column = link.start - self.text.rfind("\n", 0, link.start)
            self.out.links.append((line, column, link.path, link.from_root))

    def finish(self, draft: Draft) -> None:
        self.out.references.extend(draft.references)
        self.out.rules.append(self.rule(draft, without=[]))
        if draft.checks:
            self.read_checks(draft, self.out.rules[-1])
        # A rule that is withheld as a whole needs no variant.
        if draft.withheld and not withheld_when_unattended(draft.tags):
            self.out.unattended.append(self.rule(draft, without=draft.withheld))

    def read_checks(self, draft: Draft, rule: Rule) -> None:
        from cos.corpus import check_fields

        nearest = draft
        while nearest.parent and not nearest.scopes:
            nearest = nearest.parent
        around = check_fields.Surroundings(nearest.scopes, self.file_patterns(), self.folders())
        self.out.checks.extend(check_fields.checks(rule, draft.checks, around, self.faults))

    def file_patterns(self) -> list[Sequence[str]]:
        """The lists of globs that the file as a whole governs. Empty for all files."""
        return [self.header.paths] if self.header.paths else []

    def folders(self) -> Sequence[str]:
        """Where the file's globs start."""
        return [""]

    def lines_of(self, draft: Draft, gone: set[int]) -> list[str]:
        """A rule's lines, with one notice in place of each conflict that touches the rule."""
        if not (self.disputed or gone):
            return [self.document.lines[number] for number in draft.lines]
        lines = []
        noticed = set()
        heading = range(draft.section.start, draft.section.body)[:1]  # An introduction has none.
        for number in (*heading, *draft.lines):
            line = self.document.lines[number]
            conflict = self.disputed.get(number)
            if conflict is None:
                if number not in heading and number not in gone:
                    lines.append(line)
            elif line.strip() and conflict.lines not in noticed:
                noticed.add(conflict.lines)
                place = f"{self.file}:{conflict.lines.start + 1}"
                lines.append(_CONFLICT_NOTICE.format(place=place))
        return lines

    def rule(self, draft: Draft, without: list[range]) -> Rule:
        gone = self.left_out.union(*without)
        text = trimmed(self.lines_of(draft, gone))
        targets = [one.target for one in draft.references if one.line - 1 not in gone]
        title = draft.section.title
        return Rule(
            id=draft.id,
            title=title,
            file=self.file,
            line=draft.section.start + 1,
            text=text,
            hash=content_hash(title, *draft.tags, *draft.inherited, text),
            size=size_of(text),
            tags=draft.tags,
            parent=draft.parent_id,
            children=tuple(draft.children),
            requires=tuple(dict.fromkeys(targets)),
            trail=draft.trail,
            conditions=draft.inherited,
            file_class=self.file_class,
            replaced_by=draft.replaced_by,
            items_withheld=len(without),
            source=self.source,
        )


def _leading(content: str, labels: list[Label]) -> list[Label]:
    """The labels before a text's first word. They may be emphasised."""
    leading = []
    end = 0
    for label in labels:
        if content[end : label.start].strip("*_ \t\xa0"):
            break
        leading.append(label)
        end = label.end
    return leading
