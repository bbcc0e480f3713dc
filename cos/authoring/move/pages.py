"""A Markdown file as parts that can be taken out, put in and given an anchor."""

from __future__ import annotations

from dataclasses import dataclass, replace

from cos.corpus import fields
from cos.corpus.agent_files.texts import without_map
from cos.corpus.outline import Section, outline

_DEEPEST = 6  # Markdown has no heading below this level.


@dataclass(eq=False)
class Part:
    """A heading and the lines up to the next. Level 0 is the front matter and what follows it."""

    section: Section  # As it was read.
    level: int
    head: list[str]
    body: list[str]
    heading: str  # Its text, without the marks of its level.

    @property
    def fields(self) -> list[fields.Field]:
        return fields.read(self.body, 0, len(self.body))

    @property
    def has_tags(self) -> bool:
        return any(label.kind == "tag" for label in self.section.labels)

    def set_heading(self, level: int, heading: str) -> None:
        if (level, heading) != (self.level, self.heading):
            self.level = level
            self.heading = " ".join(heading.split("\n")).strip()
            self.head = [f"{'#' * level} {self.heading}"]

    def pin(self, rule_id: str) -> None:
        """Write the id into the heading, where it no longer depends on the rule's place."""
        written = self.section.anchor
        if written == rule_id:
            return
        # An anchor that another file owns has not been this rule's id.
        heading = self.section.title if written else self.heading
        self.set_heading(self.level, f"{heading} [#{rule_id}]")

    def take_text(self) -> Part:
        """A part with this one's text and anchor. Only the bare heading stays here."""
        taken = replace(self)
        self.body = []
        if self.level == 0:
            # The text above the first heading needs a heading in its new place.
            taken.set_heading(1, "Introduction")
            taken.body.insert(0, "")
            return taken
        self.body.append("")
        for label in self.section.labels:
            if label.kind == "anchor":
                written = taken.heading[label.start : label.end]
                self.set_heading(self.level, self.heading.replace(written, ""))
        return taken

    def add_field(self, name: str, items: tuple[str, ...]) -> None:
        if self.body and self.body[0].strip() and not self.fields:
            self.body.insert(0, "")  # Or the text would be read as more of the field.
        self.body.insert(0, f"{name}: {in_backticks(items)}")

    def add_paragraph(self, text: str) -> None:
        self.end_with_a_blank_line()
        self.body += [text, ""]

    def end_with_a_blank_line(self) -> None:
        lines = self.head + self.body
        if lines and lines[-1].strip():
            self.body.append("")


class Page:
    def __init__(self, text: str) -> None:
        lines = []
        if text:
            lines = text.removesuffix("\n").split("\n")
        parsed = outline(without_map(text))
        start, *headed = parsed.sections
        front = len(text[: parsed.block.end].splitlines())
        self.parts = [Part(start, 0, lines[:front], lines[front : start.end], "")]
        for section in headed:
            assert section.heading
            head = lines[section.start : section.body]
            body = lines[section.body : section.end]
            self.parts.append(Part(section, section.level, head, body, section.heading.content))

    @property
    def text(self) -> str:
        return text_of(self.parts)

    def position_at(self, line: int) -> int:
        """Of the part that held this line, from 1, when the page was read."""
        return sum(part.section.start < line for part in self.parts[1:])

    def holder_of_a_pointer(self, position: int) -> Part:
        """The part above, so that the line stays in its place. But not one that may be withheld."""
        above = self.parts[position - 1]
        if above.fields or above.has_tags:
            return self.parent_of(position)
        return above

    def parent_of(self, position: int) -> Part:
        level = self.parts[position].level
        for part in reversed(self.parts[:position]):
            if part.level < level:
                return part
        return self.parts[0]

    def take(self, position: int) -> list[Part]:
        """Remove a part and those below it."""
        first = self.parts[position]
        end = position + 1
        while end < len(self.parts) and self.parts[end].level > first.level:
            end += 1
        parts = self.parts[position:end]
        del self.parts[position:end]
        return parts

    def append(self, parts: list[Part]) -> None:
        levels = [part.level for part in parts]
        depth = max(levels) - levels[0]
        shift = min(self._level_for_a_new_rule(), _DEEPEST - depth) - levels[0]
        for part in parts:
            part.set_heading(part.level + shift, part.heading)
        self.parts[-1].end_with_a_blank_line()
        self.parts += parts
        self.trim()

    def trim(self) -> None:
        body = self.parts[-1].body
        while body and not body[-1].strip():
            body.pop()

    def _level_for_a_new_rule(self) -> int:
        """One at which it has no parent, or only the file's title."""
        headed = self.parts[1:]
        if not headed:
            return 1
        first, *others = headed
        is_title = first.level == 1 and all(part.level > 1 for part in others)
        # With any of these, the heading is a rule in its own right, and would pass on its scope.
        is_plain = not (first.section.anchor or first.fields or first.has_tags)
        if is_title and is_plain:
            return 2
        return min(part.level for part in headed)


def text_of(parts: list[Part]) -> str:
    lines = []
    for part in parts:
        lines += part.head + part.body
    return "".join(f"{line}\n" for line in lines)


def in_backticks(items: tuple[str, ...]) -> str:
    return ", ".join(f"`{item}`" for item in items)
