"""A Markdown checklist. A task waits for the boxes that are nested in it or numbered below it."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from operator import itemgetter

from cos.corpus.grammar import span
from cos.corpus.outline import outline
from cos.loop.tasks import Edit, Item

# Kiro writes a star after the box of an optional task.
_BOX = re.compile(
    r"""[\s>]* (?P<bullet>(?:[-*+]|\d+[.)]|\#+)\s*)?
    (?: (?:[-*+>]|\w{1,4}[.)]|\d+(?:\.\d+)+\.?) \s+ )*  # As in `- 2. [ ]` and `a. [ ]`.
    \[ (?P<mark>\s*[^\]\s\d]?\s*) \] (?![(\[:]) (?:\\?\*(?=\s))?
    \s* (?P<title>.*?) (?:\ \(blocked:\ (?P<blocked>.*)\))? \s*""",
    re.VERBOSE,
)
_OPEN_BOX = re.compile(r"(?<![\w\]])\\?\[\s+\\?\](?![(\[])|\|\s*\[[-~/]?\]|☐")
_CODE_OR_COMMENT = re.compile(r"(`+).+?\1|<!--.*?-->")
_FIELD = re.compile(
    r"(?im)^\s*(?:[-*+]\s+)?(id|judge|priority|after|depends on|roots)\s*:\s*`?(.*?)`?\s*$"
)
_NUMBER = re.compile(r"[*_]*(\d+(?:\.\d+)*)[.):]?[*_]*\s")
_WITH_EMPHASIS = re.compile(r"[^\s,;]*(?:\*|\b_|_\b)[^\s,;]*")
_LABEL = re.compile(r"\*\*.+\*\*|.+:")  # A line that serves as a heading.
_LABEL_LEVEL = 7  # Below those of all real headings.
_OPEN_MARKS = ("", "-", "~", "/")  # Editors use the last three for started and queued tasks.
_DONE_MARKS = ("x", "✓", "✔", "✅")


@dataclass
class _Box:
    line: int
    end: int  # The line after its list item.
    group: str
    found: re.Match[str]
    own_lines: list[int] = field(default_factory=list)
    parts: list[_Box] = field(default_factory=list)  # The boxes for which it waits.
    fields: dict[str, str] = field(default_factory=dict)
    id: str = ""


class Checklist:
    remedy = "start the line with `- [ ]` and the task; or put the box in backticks, if it is none"

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._offsets = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._tokens = outline(text).document.tokens
        self._hidden = self._lines_of_code_and_comments(text)
        self._item_ends = dict(span(one) for one in self._tokens if one.type == "list_item_open")
        self._items_around: dict[int, list[int]] = {}  # For each line, where they start.
        for start, end in self._item_ends.items():
            for line in range(start + 1, end):
                self._items_around.setdefault(line, []).append(start)
        self._sections = self._find_sections()
        self._boxes = self._find_boxes()
        self._nest_by_indentation()
        self._nest_by_number()
        for position, box in enumerate(self._boxes, 1):
            prose = [self._lines[line] for line in box.own_lines if line not in self._hidden]
            box.fields = {name.lower(): value for name, value in _FIELD.findall("\n".join(prose))}
            box.id = box.fields.get("id") or str(position)
        self.items = [self._item(box) for box in self._boxes]
        self.unread = self._lines_with_other_boxes()

    def _lines_of_code_and_comments(self, text: str) -> set[int]:
        hidden: set[int] = set()
        for token in self._tokens:
            if token.type == "fence":
                start, end = span(token)
                # One that is never closed would hide the rest of the list.
                if end > start + 1 and token.markup in self._lines[end - 1]:
                    hidden.update(range(start, end))
        for comment in re.finditer(r"(?ms)^\s*?<!--.*?-->", text):
            first = bisect_right(self._offsets, comment.start()) - 1
            last = bisect_right(self._offsets, comment.end() - 1)
            hidden.update(range(first, last))
        return hidden

    def _find_boxes(self) -> list[_Box]:
        """Also those that Markdown takes for no list item, so that no box is passed over."""
        headings = [span(token)[0] for token in self._tokens if token.type == "heading_open"]
        boxes = []
        for number, line in enumerate(self._lines):
            found = _BOX.fullmatch(line)
            if not found or number in self._hidden:
                continue
            mark = found["mark"].strip().lower()
            is_plainly_a_box = found["mark"] and mark in ("", "x")
            if found["title"] and (found["bullet"] or is_plainly_a_box):
                group = str(bisect_right(headings, number))
                boxes.append(_Box(number, self._item_ends.get(number, number + 1), group, found))
        return boxes

    def _lines_with_other_boxes(self) -> list[int]:
        known = self._hidden | {box.line for box in self._boxes}
        for token in self._tokens:
            if token.type == "code_block":
                known.update(range(*span(token)))
        for start, end in self._item_ends.items():
            item = "\n".join(self._lines[start:end]).strip()
            if (found := _BOX.fullmatch(item)) and not found["title"]:
                known.add(start)  # An editor leaves such an empty item after the last task.
        return [
            number + 1
            for number, line in enumerate(self._lines)
            if number not in known and _OPEN_BOX.search(_CODE_OR_COMMENT.sub("", line))
        ]

    def _nest_by_indentation(self) -> None:
        starts = {box.line: box for box in self._boxes}
        around: list[_Box] = []
        for line in range(len(self._lines)):
            while around and around[-1].end <= line:
                around.pop()
            if line in starts:
                for outer in around:
                    outer.parts.append(starts[line])
                around.append(starts[line])
            elif around:
                around[-1].own_lines.append(line)

    def _nest_by_number(self) -> None:
        """Task `3.` waits for `3.1` and `3.2`, also where they are not indented."""
        latest: dict[str, _Box] = {}
        for box in self._boxes:
            if numbered := _NUMBER.match(box.found["title"]):
                latest[numbered[1]] = box
                if parent := latest.get(numbered[1].rpartition(".")[0]):
                    parent.parts.append(box)

    def _find_sections(self) -> list[tuple[int, str]]:
        """The line at which each starts, with its title after those of the sections around it."""
        sections = [(-1, "")]
        titles: dict[int, str] = {}  # By level.
        for token, inline in pairwise(self._tokens):
            if token.type == "heading_open":
                level = int(token.tag.removeprefix("h"))
            elif (
                token.type == "paragraph_open"
                and not token.level
                and _LABEL.fullmatch(inline.content)
            ):
                level = _LABEL_LEVEL
            else:
                continue
            titles = {outer: title for outer, title in titles.items() if outer < level}
            titles[level] = _without_mark(inline.content)
            sections.append((span(token)[0], "\n".join(titles.values())))
        return sections

    def _place(self, line: int) -> str:
        """Its headings, and the list items in which it is nested."""
        _, titles = self._sections[bisect_right(self._sections, line, key=itemgetter(0)) - 1]
        around = self._items_around.get(line, [])
        return "\n".join([titles, *(_without_mark(self._lines[start]) for start in around)])

    def _item(self, box: _Box) -> Item:
        title = box.found["title"]
        body = "\n".join(self._lines[line] for line in box.own_lines).rstrip()
        mark = box.found["mark"].strip().lower()
        blocked = box.found["blocked"] or ""
        if not blocked and mark not in (*_OPEN_MARKS, *_DONE_MARKS):
            blocked = f"its box holds `{mark}`; empty the box to have it run"
        named = (*_listed(box, "after"), *_listed(box, "depends on"))
        return Item(
            id=box.id,
            title=title,
            text=f"{title}\n{body}".strip(),
            line=box.line + 1,
            group=box.group,
            place=self._place(box.line),
            done=mark in _DONE_MARKS,
            blocked=blocked,
            priority=box.fields.get("priority", ""),
            after=(*named, *(part.id for part in box.parts)),
            judge=box.fields.get("judge", ""),
            roots=_listed(box, "roots"),
        )

    def as_done(self, position: int) -> Edit:
        box = self._boxes[position]
        start, end = box.found.span("mark")
        return self._offsets[box.line] + start, self._offsets[box.line] + end, "x"

    def as_blocked(self, position: int, why: str) -> Edit:
        box = self._boxes[position]
        end_of_title = self._offsets[box.line] + box.found.end("title")
        return end_of_title, end_of_title, f" (blocked: {as_markdown(why)})"


def as_markdown(text: str) -> str:
    """Names such as `__init__.py` become code. A formatter would take them for emphasis."""
    return _WITH_EMPHASIS.sub(r"`\g<0>`", text)


def _without_mark(line: str) -> str:
    """Nor with a list's number, which changes as items come and go."""
    if found := _BOX.fullmatch(line):
        return found["title"]
    return line.lstrip(" \t>-*+.)0123456789").strip()


def _listed(box: _Box, name: str) -> tuple[str, ...]:
    words = [word.strip(" `") for word in box.fields.get(name, "").split(",")]
    return tuple(word for word in words if word)
