"""The slips that can be seen in one rule file by itself."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from markdown_it.token import Token

from cos.corpus import fields, header, hidden
from cos.corpus.fields import Field
from cos.corpus.grammar import TAGS, Document, Label, is_id, span
from cos.corpus.outline import Section
from cos.model import Problem

if TYPE_CHECKING:
    from cos.model import Severity

ANCHOR_FORM = "write [#namespace:slug], with letters or digits and only - _ . between them"
_UNCLOSED_ANCHOR = r"(?<![\\`])\[#[^\]`]*$"
_TAGS_AFTER_A_NO_BREAK_SPACE = rf"(?i)\s*([-*+]|\d+[.)])\xa0\s*\[({'|'.join(TAGS)})\]"
_HEADING_WITHOUT_SPACE = r"#{2,6}[^#\s]|#{1,6}\xa0"

CHECK_FORMS = (
    "write Forbid: `TEXT`, Forbid: change, Require: change `GLOB` or Require: run `COMMAND`"
)
# Right under a heading, these were surely meant as checks.
_NEARLY_A_CHECK = re.compile(
    r"[\s*]*(Forbid\**:|Forbid(s|den)\**:[* ]+`|Forbids? +`|Requires?\**:?[* ]+(run|change) +`)"
)
_CHECK = re.compile(r"[\s*]*(Forbid\**:[* ]+(`|change$)|Require\**:[* ]+(run|change) +`)")


class Faults:
    """Collects a file's problems. Lines and columns are given from 0, as the parser counts."""

    def __init__(self, file: str, document: Document) -> None:
        self.file = file
        self.document = document
        self.problems: list[Problem] = []

    def error(
        self, code: str, line: int, message: str, remedy: str, column: int = 0, rule: str = ""
    ) -> None:
        self._add("error", code, line, message, remedy, column, rule)

    def warning(
        self, code: str, line: int, message: str, remedy: str, column: int = 0, rule: str = ""
    ) -> None:
        self._add("warning", code, line, message, remedy, column, rule)

    def _add(
        self,
        severity: Severity,
        code: str,
        line: int,
        message: str,
        remedy: str,
        column: int,
        rule: str,
    ) -> None:
        problem = Problem(code, severity, self.file, line + 1, message, remedy, column + 1, rule)
        self.problems.append(problem)

    def check_front_matter(self, text: str, block: header.Block, read: header.Header) -> None:
        for line, is_error, message in read.faults:
            report = self.error if is_error else self.warning
            report("bad-front-matter", block.line + line - 1, message, "mend that line")
        if header.unclosed(text):
            self.error("bad-front-matter", 0, "the front matter never ends", "close it with ---")

    def check_heading(self, section: Section) -> None:
        heading = section.heading
        if heading is None:
            return
        anchors = [label for label in section.labels if label.kind == "anchor"]
        for label in section.labels:
            if label.kind == "tag" and not anchors:
                message = f"[{label.value}] counts only on a heading that has an anchor"
                self.warning("mistyped-tag", section.start, message, "give the heading one")
            if label.kind == "malformed":
                message = f"[{label.value}] is not an anchor"
                remedy = ANCHOR_FORM
            elif label.kind == "words" and is_id(label.value) and not anchors:
                message = f"[{label.value}] lacks its #"
                remedy = f"write [#{label.value}]"
            elif label.kind == "anchor" and label is not anchors[0]:
                message = "a heading takes one anchor"
                remedy = f"move [#{label.value}] into the rule's text"
            else:
                continue
            line, column = self.document.place(heading, label)
            self.error("malformed-anchor", line, message, remedy, column, section.anchor)
        if not section.labels and re.search(_UNCLOSED_ANCHOR, heading.content):
            message = "the anchor has no closing ]"
            self.error("malformed-anchor", section.start, message, ANCHOR_FORM)

    def check_tag_spelling(self, token: Token, labels: list[Label], rule: str) -> None:
        for label in labels:
            if label.kind != "words":
                continue
            meant = _tags_meant(label.value)
            if meant:
                line, column = self.document.place(token, label)
                message = f"[{label.value}] is not a tag"
                self.warning("mistyped-tag", line, message, f"write {meant}", column, rule)

    def check_conditions(self, found: list[fields.Field], rule: str) -> None:
        lines = {field.name: field.line for field in found}
        if "otherwise" in lines and "when" not in lines:
            message = "`Otherwise:` has no `When:`"
            remedy = "say on which ground the rule holds"
            self.warning("otherwise-without-when", lines["otherwise"], message, remedy, rule=rule)

    def accepts_reference(
        self, label: Label, line: int, column: int, in_heading: bool, rule: str
    ) -> bool:
        """Whether a label in a rule's text is a dependency. If it is a slip, that is recorded."""
        report = self.error
        if label.kind == "malformed":
            message = f"[{label.value}] is not an anchor"
            remedy = ANCHOR_FORM
        elif in_heading:
            report = self.warning
            message = "a heading in a list or quote is no rule"
            remedy = "move it out"
        elif re.match(_HEADING_WITHOUT_SPACE, self.document.lines[line]):
            message = "this line is no heading, so it starts no rule"
            remedy = "put a plain space after the #s"
        else:
            return True
        report("malformed-anchor", line, message, remedy, column, rule)
        return False

    def check_orphan(self, section: Section) -> None:
        """For a section that no rule owns. Comments may stand there."""
        for token in section.tokens:
            if token.map and re.sub(r"(?s)<!--.*?-->", "", token.content).strip():
                remedy = "put it under a heading with an anchor, or no agent will get it"
                self.warning("orphan-text", token.map[0], "this text belongs to no rule", remedy)
                return

    def check_stray_checks(self, section: Section, read: list[Field]) -> None:
        """A check that stands anywhere but right under a rule's heading would do nothing."""
        lines = {field.line for field in read}
        is_before_the_text = True
        for token in section.tokens:
            if token.type != "inline" or span(token)[0] < section.body:
                continue
            for number, line in enumerate(token.content.split("\n"), span(token)[0]):
                if number in lines:
                    continue
                if _CHECK.match(line):
                    message = "this check does nothing where it stands"
                    remedy = "put it right under a rule's heading, before the text and in no list"
                    self.warning("stray-check", number, message, remedy)
                elif is_before_the_text and token.level <= 1 and _NEARLY_A_CHECK.match(line):
                    self.warning("mistyped-field", number, "this line is no check", CHECK_FORMS)
                is_before_the_text = False

    def check_blocks(self) -> None:
        for token in hidden.open_blocks(self.document.tokens):
            message = "this block is not closed, and hides the rules after it"
            remedy = "close it"
            if token.type == "html_block":
                remedy = "close it, and leave an empty line before the next heading"
            self.error("unclosed-block", span(token)[0], message, remedy)
        for token in self.document.tokens:
            if token.type == "too_deep":
                message = "lists or quotes are nested too deep to be read"
                self.error("nested-too-deep", span(token)[0], message, "flatten them")
                break
        for token in self.document.tokens:
            if token.type == "inline" and "\xa0" in token.content:
                self._check_item_markers(token)

    def _check_item_markers(self, token: Token) -> None:
        for number, line in enumerate(token.content.split("\n"), span(token)[0]):
            if re.match(_TAGS_AFTER_A_NO_BREAK_SPACE, line):
                message = "a no-break space follows the marker, so this is no tagged list item"
                self.warning("mistyped-tag", number, message, "type a plain space there")


def _tags_meant(words: str) -> str:
    """The tags that `[tsted]` or `[tested, required]` was meant to be, if any."""
    if not 2 < len(words) < 24:
        return ""
    from difflib import get_close_matches

    meant = []
    for word in re.split(r"[\s,/|]+", words.strip().lower()):
        near = get_close_matches(word, TAGS, n=1, cutoff=0.75)
        if not near:
            return ""
        meant.append(f"[{near[0]}]")
    return " ".join(meant)
