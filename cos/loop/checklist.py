"""A Markdown checklist. A task waits for the boxes nested in it, and may have `name: value` items of its own."""

from __future__ import annotations

import re
from itertools import accumulate

from cos.corpus.grammar import span
from cos.corpus.outline import outline
from cos.loop.tasks import Edit, Item

_BOX = re.compile(r"[\s>]*(?:[-*+]|\d+[.)])\s+\[([ xX]?)\]\s+(.*?)(?: \(blocked: (.*)\))?\s*")
_FIELD = re.compile(
    r"(?im)^\s*(?:[-*+]\s+)?(id|judge|priority|after|depends on|roots)\s*:\s*`?(.*?)`?\s*$"
)


class Checklist:
    def __init__(self, text: str) -> None:
        lines = text.split("\n")
        self._offsets = [0, *accumulate(len(line) + 1 for line in lines)]
        tokens = outline(text).document.tokens
        code = {line for token in tokens if token.type == "fence" for line in range(*span(token))}
        spans = [span(token) for token in tokens if token.type == "list_item_open"]
        self._boxes = [
            (start, end, box) for start, end in spans if (box := _BOX.fullmatch(lines[start]))
        ]
        nested = [
            [one for one in self._boxes[at + 1 : at + 1 + end - start] if one[0] < end]
            for at, (start, end, _) in enumerate(self._boxes)
        ]
        bodies, fields = {}, {}
        for (start, end, _), inner in zip(self._boxes, nested, strict=True):
            theirs = {line for first, last, _ in inner for line in range(first, last)}
            own = [line for line in range(start + 1, end) if line not in theirs]
            bodies[start] = "\n".join(lines[line] for line in own).rstrip()
            prose = "\n".join(lines[line] for line in own if line not in code)
            fields[start] = {name.lower(): value for name, value in _FIELD.findall(prose)}
        ids = {
            start: fields[start].get("id") or str(at)
            for at, (start, _, _) in enumerate(self._boxes, 1)
        }
        self.items = [
            Item(
                id=ids[start],
                title=box[2],
                text=f"{box[2]}\n{bodies[start]}".strip(),
                line=start + 1,
                done=box[1].lower() == "x",
                blocked=box[3] or "",
                priority=fields[start].get("priority", ""),
                after=(
                    *_listed(fields[start], "after", "depends on"),
                    *(ids[first] for first, _, _ in inner),
                ),
                judge=fields[start].get("judge", ""),
                roots=_listed(fields[start], "roots"),
            )
            for (start, _, box), inner in zip(self._boxes, nested, strict=True)
        ]

    def as_done(self, position: int) -> list[Edit]:
        line, _, box = self._boxes[position]
        return [(self._offsets[line] + box.start(1), self._offsets[line] + box.end(1), "x")]

    def as_blocked(self, position: int, why: str) -> list[Edit]:
        line, _, box = self._boxes[position]
        return [
            (
                self._offsets[line] + box.end(2),
                self._offsets[line] + box.end(2),
                f" (blocked: {why})",
            )
        ]


def _listed(fields: dict[str, str], *names: str) -> tuple[str, ...]:
    return tuple(
        bare
        for name in names
        for one in fields.get(name, "").split(",")
        if (bare := one.strip(" `"))
    )
