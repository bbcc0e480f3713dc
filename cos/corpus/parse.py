"""One rule file's text to its rules, references and problems."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING

from markdown_it.token import Token

from cos.corpus import conflicts, fields, globs, header, hidden, links, names
from cos.corpus.grammar import EVIDENCE, FORCE, TAGS, Label, is_id, span
from cos.corpus.outline import Section, outline, trimmed
from cos.model import TESTED_AND_REQUIRED, Problem, Rule, size_of, withheld_when_unattended
from cos.record import Record

if TYPE_CHECKING:
    from cos.model import RuleSource, Severity

_ANCHOR_FORM = "write [#namespace:slug], with letters or digits and only - _ . between them"
_VERBATIM_HTML = re.compile(r"\s*<(pre|script|style|textarea)\b", re.I)
_CONFLICT_NOTICE = (
    "(cos: this rule has an unresolved merge conflict at {place}, and the disputed lines are left "
    "out. Do not rely on it until the conflict is resolved, and tell the user.)"
)


class Reference(Record):
    """One `[#id]` in a rule's text."""

    source: str
    target: str
    line: int
    column: int


class Compiled(Record):
    rules: list[Rule]
    unattended: list[
        Rule
    ]  # What unattended runs get in place of the rules that hold withheld claims.
    always: list[str]
    references: list[Reference]
    globs: list[tuple[str, int, globs.Glob]]  # Rule, line, glob.
    commands: list[tuple[str, str]]  # Rule, first words.
    links: list[tuple[int, int, str, bool]]  # Line, column, path, whether it starts at the root.
    problems: list[Problem]
    description: str


class _Draft:
    """A rule while its file is being read."""

    def __init__(self, section: Section, parent: _Draft | None, trail: tuple[str, ...]) -> None:
        self.id, self.section, self.parent, self.trail = section.anchor, section, parent, trail
        self.tags: tuple[str, ...] = ()
        self.lines: list[int] = []
        self.children: list[str] = []
        self.references: list[Reference] = []
        self.withheld: list[range] = []
        self.withheld_to = 0
        self.inherited: tuple[str, ...] = (*parent.inherited, *parent.conditions) if parent else ()
        self.conditions: list[str] = []
        self.replaced_by = ""


def parse(
    file: str,
    text: str,
    read_header: Callable[[str], header.Header] = header.read,
    merging: Callable[[], Sequence[str]] = tuple,
    source: RuleSource = "rule-folder",
) -> Compiled:
    """`text` has plain line ends and no BOM. For `merging`, see `conflicts.in_markdown`."""
    found = conflicts.in_markdown(text, merging)
    if not found:
        return _Parser(file, source, text, read_header, []).run()
    ours, theirs = conflicts.sides(text, found)
    compiled = _of_both_sides(
        _Parser(file, source, ours, read_header, found).run(),
        _Parser(file, source, theirs, read_header, found).run(),
    )
    compiled.problems.extend(conflicts.Conflicted(file, conflict).problem for conflict in found)
    return compiled


def _of_both_sides(ours: Compiled, theirs: Compiled) -> Compiled:
    """Until a conflict is resolved, every rule and scope of either side counts."""
    return ours.but(
        rules=_rules_of_both(ours.rules, theirs.rules),
        unattended=_rules_of_both(ours.unattended, theirs.unattended),
        always=list(dict.fromkeys(ours.always + theirs.always)),
        globs=ours.globs + [one for one in theirs.globs if one not in ours.globs],
        commands=list(dict.fromkeys(ours.commands + theirs.commands)),
    )


def _rules_of_both(ours: list[Rule], theirs: list[Rule]) -> list[Rule]:
    others = {rule.id: rule for rule in theirs}
    rules = []
    for rule in ours:
        other = others.pop(rule.id, rule)
        # Where one side deleted the disputed lines, only the other side's text has the notice.
        fuller = max(rule, other, key=lambda one: one.size)
        rules.append(fuller.but(children=tuple(dict.fromkeys(rule.children + other.children))))
    return sorted([*rules, *others.values()], key=lambda rule: rule.line)


def prose(tokens: list[Token]) -> Iterator[tuple[int, Token]]:
    """The blocks in which brackets can count, each with its position."""
    for at, token in enumerate(tokens):
        if token.type == "inline" or (
            token.type == "html_block" and not _VERBATIM_HTML.match(token.content)
        ):
            content = token.content
            if "[" in content and not (
                content.lstrip().startswith("<!--") and "-->" not in content
            ):
                yield at, token


def meant_as_anchor(label: Label) -> bool:
    """In running text `[#12]` is an issue number, but `[#net: retry]` is a slip."""
    closed_up = re.sub(r"\s*([#:])\s*", r"\1", label.value.strip())
    return label.kind == "malformed" and ":" in closed_up and " " not in closed_up


class _Parser:
    def __init__(
        self,
        file: str,
        source: RuleSource,
        text: str,
        read_header: Callable[[str], header.Header],
        unresolved: list[conflicts.Conflict],
    ) -> None:
        self.source = source
        self.text = text
        self.disputed = {line: conflict for conflict in unresolved for line in conflict.lines}
        self.file, self.file_class = file, names.axes(file).file_class
        self.outline = outline(text)
        self.document = self.outline.document
        block = self.outline.block
        self.header = read_header(block.body) if block.body else header.Header()
        self.out = Compiled([], [], [], [], [], [], [], [], self.header.description)
        for line, is_error, message in self.header.faults:
            severity: Severity = "error" if is_error else "warning"
            self.problem(
                "bad-front-matter", severity, block.line + line - 1, message, "mend that line"
            )
        if header.unclosed(text):
            self.problem(
                "bad-front-matter", "error", 0, "the front matter never ends", "close it with ---"
            )

    def problem(
        self,
        code: str,
        severity: Severity,
        line: int,
        message: str,
        remedy: str,
        column: int = 0,
        rule: str = "",
    ) -> None:
        self.out.problems.append(
            Problem(code, severity, self.file, line + 1, message, remedy, column + 1, rule)
        )

    def run(self) -> Compiled:
        drafts: list[_Draft] = []
        around: list[
            tuple[Section, _Draft | None]
        ] = []  # Open headings, each with the rule that owns it.
        for section in self.outline.sections:
            while around and not 0 < around[-1][0].level < section.level:
                around.pop()
            owner = around[-1][1] if around else None
            self.check_heading(section)
            if section.anchor:
                owner = self.open_rule(section, owner, tuple(outer.title for outer, _ in around))
                drafts.append(owner)
            around.append((section, owner))
            if owner is None:
                self.check_orphan(section)
            else:
                owner.lines += range(section.body if section.anchor else section.start, section.end)
                self.read_body(section, owner)
        self.check_blocks()
        self.read_links()
        for draft in drafts:
            self.finish(draft)
        return self.out

    def check_heading(self, section: Section) -> None:
        anchors = [label for label in section.labels if label.kind == "anchor"]
        for label in section.labels:
            assert section.heading
            if label.kind == "tag" and not anchors:
                message = f"[{label.value}] counts only on a heading that has an anchor"
                self.problem(
                    "mistyped-tag", "warning", section.start, message, "give the heading one"
                )
            if label.kind == "malformed":
                message, remedy = f"[{label.value}] is not an anchor", _ANCHOR_FORM
            elif label.kind == "words" and is_id(label.value) and not anchors:
                message, remedy = f"[{label.value}] lacks its #", f"write [#{label.value}]"
            elif label.kind == "anchor" and label is not anchors[0]:
                message, remedy = (
                    "a heading takes one anchor",
                    f"move [#{label.value}] into the rule's text",
                )
            else:
                continue
            line, column = self.document.place(section.heading, label)
            self.problem("malformed-anchor", "error", line, message, remedy, column, section.anchor)
        if (
            section.heading
            and not section.labels
            and re.search(r"(?<![\\`])\[#[^\]`]*$", section.heading.content)
        ):
            self.problem(
                "malformed-anchor",
                "error",
                section.start,
                "the anchor has no closing ]",
                _ANCHOR_FORM,
            )

    def open_rule(self, section: Section, parent: _Draft | None, trail: tuple[str, ...]) -> _Draft:
        assert section.heading
        draft = _Draft(section, parent, trail)
        draft.tags = self.tags(
            section.heading, section.labels, parent.tags if parent else (), draft.id
        )
        if parent:
            parent.children.append(draft.id)
        else:
            self.govern(
                draft.id, self.outline.block.line - 1 + self.header.paths_line, self.header.paths
            )
            if self.header.always:
                self.out.always.append(draft.id)
        self.read_fields(draft, fields.read(self.document.lines, section.body, section.end))
        return draft

    def tags(
        self, token: Token, labels: list[Label], inherited: tuple[str, ...], rule: str
    ) -> tuple[str, ...]:
        """Evidence and force, each from the labels or else inherited."""
        for label in labels:
            if label.kind == "words" and (meant := _tags_meant(label.value)):
                line, column = self.document.place(token, label)
                message = f"[{label.value}] is not a tag"
                self.problem(
                    "mistyped-tag", "warning", line, message, f"write {meant}", column, rule
                )
        own = [label.value for label in labels if label.kind == "tag"]
        in_force: list[str] = []
        for axis in (EVIDENCE, FORCE):
            given = [tag for tag in axis if tag in own]
            if len(given) > 1:
                message = f"[{given[0]}] and [{given[1]}] exclude each other"
                self.problem(
                    "conflicting-tags", "error", span(token)[0], message, "keep one", rule=rule
                )
            in_force += given[-1:] or [tag for tag in axis if tag in inherited]
        return tuple(in_force)

    def govern(self, rule: str, line: int, patterns: tuple[str, ...] | list[str]) -> None:
        usable = []
        for pattern in patterns:
            try:
                globs.alternatives(pattern.removeprefix("!"))
                usable.append(pattern)
            except ValueError as error:
                self.problem(
                    "bad-glob", "error", line, f"`{pattern}`: {error}", "mend the glob", rule=rule
                )
        self.out.globs.extend((rule, line + 1, glob) for glob in globs.compile_all(usable))

    def read_fields(self, draft: _Draft, found: list[fields.Field]) -> None:
        lines = {field.name: field.line for field in found}
        if "otherwise" in lines and "when" not in lines:
            message, remedy = "`Otherwise:` has no `When:`", "say on which ground the rule holds"
            self.problem(
                "otherwise-without-when",
                "warning",
                lines["otherwise"],
                message,
                remedy,
                rule=draft.id,
            )
        for field in found:
            if field.name == "paths":
                self.govern(draft.id, field.line, field.items)
            elif field.name == "commands":
                self.out.commands.extend((draft.id, " ".join(item.split())) for item in field.items)
            elif field.name in fields.NEAR_MISSES:
                remedy = f"write `{fields.NEAR_MISSES[field.name]}:` if the rule is to govern this"
                message = f"`{field.name.capitalize()}:` is not a field"
                self.problem(
                    "mistyped-field", "warning", field.line, message, remedy, rule=draft.id
                )
            elif field.line in self.disputed:
                continue  # A scope of either side loads the rule, but no other field holds yet.
            elif field.name == "replaced by":
                labels = self.document.labels(field.value)
                draft.replaced_by = next(
                    (label.value for label in labels if label.kind == "anchor"), ""
                )
                if not draft.replaced_by:
                    message = "`Replaced by:` names no anchor"
                    self.problem(
                        "malformed-anchor",
                        "error",
                        field.line,
                        message,
                        _ANCHOR_FORM,
                        rule=draft.id,
                    )
            else:
                draft.conditions.append(f"{draft.id} {field.name.capitalize()}: {field.value}")

    def read_body(self, section: Section, draft: _Draft) -> None:
        tokens = section.tokens
        for at, token in prose(tokens):
            opens_item = (
                at > 1
                and tokens[at - 2].type == "list_item_open"
                and token.content.lstrip("*_").startswith("[")
            )
            if not (opens_item or "#" in token.content):
                continue
            labels = self.document.labels(token.content)
            if opens_item:
                self.read_claim(draft, tokens[at - 2], token, labels)
            for label in labels:
                if label.kind == "anchor" or meant_as_anchor(label):
                    self.read_reference(draft, token, label, tokens[at - 1].type == "heading_open")

    def read_claim(self, draft: _Draft, item: Token, token: Token, labels: list[Label]) -> None:
        leading, end = [], 0
        for label in labels:
            if token.content[end : label.start].strip("*_ \t"):
                break
            leading.append(label)
            end = label.end
        tags = self.tags(token, leading, draft.tags, draft.id)
        if not any(label.kind == "tag" for label in leading):
            return
        line = span(item)[0]
        if withheld_when_unattended(tags):
            draft.withheld.append(range(*span(item)))
            draft.withheld_to = max(draft.withheld_to, span(item)[1])
        elif tags == TESTED_AND_REQUIRED and (
            withheld_when_unattended(draft.tags) or line < draft.withheld_to
        ):
            message = "unattended runs lose this tested and required claim with the text around it"
            self.problem(
                "withheld-claim",
                "warning",
                line,
                message,
                "make it a rule of its own",
                rule=draft.id,
            )

    def read_reference(self, draft: _Draft, token: Token, label: Label, in_heading: bool) -> None:
        line, column = self.document.place(token, label)
        severity: Severity = "error"
        if label.kind == "malformed":
            message, remedy = f"[{label.value}] is not an anchor", _ANCHOR_FORM
        elif in_heading:
            severity, message, remedy = (
                "warning",
                "a heading in a list or quote is no rule",
                "move it out",
            )
        elif re.match(r"#{2,6}[^#\s]|#{1,6}\xa0", self.document.lines[line]):
            message, remedy = (
                "this line is no heading, so it starts no rule",
                "put a plain space after the #s",
            )
        else:
            draft.references.append(Reference(draft.id, label.value, line + 1, column + 1))
            return
        self.problem("malformed-anchor", severity, line, message, remedy, column, draft.id)

    def check_orphan(self, section: Section) -> None:
        for token in section.tokens:
            if token.map and re.sub(r"(?s)<!--.*?-->", "", token.content).strip():
                remedy = "put it under a heading with an anchor, or no agent will get it"
                self.problem(
                    "orphan-text", "warning", token.map[0], "this text belongs to no rule", remedy
                )
                return

    def check_blocks(self) -> None:
        for token in hidden.open_blocks(self.document.tokens):
            message = "this block is not closed, and hides the rules after it"
            self.problem("unclosed-block", "error", span(token)[0], message, "close it")
        for token in self.document.tokens:
            if token.type == "too_deep":
                message = "lists or quotes are nested too deep to be read"
                self.problem("nested-too-deep", "error", span(token)[0], message, "flatten them")
                break

    def read_links(self) -> None:
        line = 1
        counted = 0
        for link in links.find(self.text, self.document):
            line += self.text.count("\n", counted, link.start)
            counted = link.start
            column = link.start - self.text.rfind("\n", 0, link.start)
            self.out.links.append((line, column, link.path, link.from_root))

    def finish(self, draft: _Draft) -> None:
        self.out.references.extend(draft.references)
        self.out.rules.append(self.rule(draft, []))
        if draft.withheld and not withheld_when_unattended(draft.tags):
            self.out.unattended.append(self.rule(draft, draft.withheld))

    def lines_of(self, draft: _Draft, gone: set[int]) -> list[str]:
        """A rule's lines, with one notice in place of each conflict that touches the rule."""
        lines = []
        noticed = set()
        for number in (draft.section.start, *draft.lines):
            line = self.document.lines[number]
            conflict = self.disputed.get(number)
            if conflict is None:
                if number != draft.section.start and number not in gone:
                    lines.append(line)
            elif line.strip() and conflict.lines not in noticed:
                noticed.add(conflict.lines)
                place = f"{self.file}:{conflict.lines.start + 1}"
                lines.append(_CONFLICT_NOTICE.format(place=place))
        return lines

    def rule(self, draft: _Draft, without: list[range]) -> Rule:
        gone = {line for claim in without for line in claim}
        text = trimmed(self.lines_of(draft, gone))
        targets = (
            reference.target for reference in draft.references if reference.line - 1 not in gone
        )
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
            parent=draft.parent.id if draft.parent else "",
            children=tuple(draft.children),
            requires=tuple(dict.fromkeys(targets)),
            trail=draft.trail,
            conditions=draft.inherited,
            file_class=self.file_class,
            replaced_by=draft.replaced_by,
            claims_withheld=len(without),
            source=self.source,
        )


def content_hash(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(), digest_size=8).hexdigest()


def _tags_meant(words: str) -> str:
    """The tags that `[tsted]` or `[tested, required]` was meant to be, if any."""
    if not 2 < len(words) < 24:
        return ""
    from difflib import get_close_matches

    near = [
        get_close_matches(word, TAGS, 1, 0.75)
        for word in re.split(r"[\s,/|]+", words.strip().lower())
    ]
    return " ".join(f"[{match[0]}]" for match in near) if all(near) else ""
