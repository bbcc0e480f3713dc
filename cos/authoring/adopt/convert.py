"""A source's text as a header and a list of anchored pieces, with no line lost."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Callable, Container
from dataclasses import dataclass, replace

from cos.authoring.adopt.anchors import Anchors
from cos.authoring.adopt.manifest import Written, digest
from cos.authoring.adopt.source import Source
from cos.corpus import fields
from cos.corpus.grammar import EVIDENCE, FORCE, Label
from cos.corpus.outline import Outline, Section, outline
from cos.corpus.parse import meant_as_anchor, prose

_NOT_A_FIELD = "<!-- The next lines are text, not fields. -->"


@dataclass(frozen=True)
class Piece:
    id: str
    head: str
    body: str
    heading: str | None = None  # As the source has it.
    place: str = ""  # A hash of the titles that lead to it.
    outer: str = ""

    def written(self) -> Written:
        head = re.sub(r"\[#[^\]]*\]", "", self.head)  # So that `cos rename` is no edit.
        return Written(self.id, self.heading, self.place, digest(head), digest(self.body))


def pieces(
    source: Source, anchors: Anchors, former: list[Written], defined: Container[str]
) -> list[Piece]:
    """`defined` holds the ids that a reference may name; any other is escaped, and so stays text."""
    parsed = outline(source.text)
    own = {written.id for written in former}
    kept = _kept_anchors(parsed, anchors.taken, own)
    lines = _escaped(parsed, kept, defined)
    drafts = []
    around: list[Section] = []
    for at, section in enumerate(parsed.sections):
        body = "\n".join(_guarded(lines[section.body : section.end]))
        if section.heading is None:
            if body := f"{parsed.block.lead.strip()}\n{body}".strip("\n").rstrip():
                level = parsed.sections[1].level if len(parsed.sections) > 1 else 1
                drafts.append(Piece("", f"{'#' * level} {_title(source)}", f"\n{body}\n"))
            continue
        around = [outer for outer in around if outer.level < section.level]
        head = "\n".join(lines[section.start : section.body])
        place = digest("\n".join(outer.title for outer in (*around, section)))
        outer_title = around[-1].title if around else ""
        drafts.append(
            Piece(kept.get(at, ""), head, body, section.heading.content, place, outer_title)
        )
        around.append(section)
    return _anchored(drafts, anchors, former)


def _title(source: Source) -> str:
    return " ".join(
        re.sub(r"[-_./\[\]#`]+", " ", source.stem.removesuffix(".rules")).split()
    ).capitalize()


def _kept_anchors(parsed: Outline, taken: set[str], own: set[str]) -> dict[int, str]:
    kept = {}
    for at, section in enumerate(parsed.sections):
        if section.anchor and (section.anchor not in taken or section.anchor in own):
            kept[at] = section.anchor
            own.discard(section.anchor)
            taken.add(section.anchor)
    return kept


def _escaped(parsed: Outline, kept: dict[int, str], defined: Container[str]) -> list[str]:
    document, places = parsed.document, []
    for at, section in enumerate(parsed.sections):
        if section.heading:
            anchor = next(
                (mark for mark in section.labels if mark.kind == "anchor" and at in kept), None
            )
            strays = [
                m for m in section.labels if m.kind in ("anchor", "malformed") and m is not anchor
            ]
            places += [
                document.place(section.heading, mark) for mark in strays + _clashing(section.labels)
            ]
        for _, token in prose(section.tokens):
            if "#" in token.content or token.content.startswith("["):
                marks = document.labels(token.content)
                strays = [
                    m
                    for m in marks
                    if meant_as_anchor(m) or (m.kind == "anchor" and m.value not in defined)
                ]
                places += [document.place(token, mark) for mark in strays + _clashing(marks)]
    lines = list(document.lines)
    for line, column in sorted(set(places), reverse=True):
        lines[line] = f"{lines[line][:column]}\\{lines[line][column:]}"
    return lines


def _clashing(marks: list[Label]) -> list[Label]:
    tags = [mark for mark in marks if mark.kind == "tag"]
    return (
        tags
        if any({mark.value for mark in tags} >= set(axis) for axis in (EVIDENCE, FORCE))
        else []
    )


def _guarded(body: list[str]) -> list[str]:
    """Prose that starts with `Commands:` must not begin to govern commands."""
    found = fields.read(body, 0, len(body))
    if any(field.name not in ("when", "otherwise") and not _deliberate(field) for field in found):
        return ["", _NOT_A_FIELD, *body]
    return body


def _deliberate(field: fields.Field) -> bool:
    if field.name == "replaced by":
        return field.value.startswith("[#")
    return (
        field.line == 0
        and field.name not in fields.NEAR_MISSES
        and re.fullmatch(r"(`[^`]+`[\s,]*)+", field.value) is not None
    )


def _anchored(drafts: list[Piece], anchors: Anchors, former: list[Written]) -> list[Piece]:
    ids = {at: draft.id for at, draft in enumerate(drafts) if draft.id}
    likenesses: list[Callable[[Written], object]] = [
        lambda one: (one.place, one.body),
        lambda one: one.place,
        lambda one: (one.heading, one.body),
        lambda one: one.body if one.body != digest("") else one,
        lambda one: one.heading,
    ]
    current = [draft.written() for draft in drafts]
    for likeness in likenesses if former else ():
        used = set(ids.values())
        free: dict[object, deque[str]] = defaultdict(deque)
        for written in former:
            if written.id not in used:
                free[likeness(written)].append(written.id)
        for at, written in enumerate(current):
            if at not in ids and free[likeness(written)]:
                ids[at] = free[likeness(written)].popleft()
    ids |= _by_position(ids, len(drafts), [written.id for written in former])
    done = []
    for at, draft in enumerate(drafts):
        rule_id = ids.get(at) or anchors.new(
            "intro" if draft.heading is None else draft.heading, draft.outer
        )
        done.append(
            draft if draft.id else replace(draft, id=rule_id, head=with_anchor(draft.head, rule_id))
        )
    return done


def _by_position(ids: dict[int, str], total: int, former: list[str]) -> dict[int, str]:
    """Where title and text have both changed: as many sections as before stand between the same neighbours."""
    new: dict[str, list[int]] = defaultdict(list)
    old: dict[str, list[str]] = defaultdict(list)
    neighbour, used = "", set(ids.values())
    for at in range(total):
        new[neighbour := ids.get(at, neighbour)] += [at] * (at not in ids)
    neighbour = ""
    for one in former:
        old[neighbour := one if one in used else neighbour] += [one] * (one not in used)
    return {
        at: one
        for key in new
        if len(new[key]) == len(old[key])
        for at, one in zip(new[key], old[key], strict=True)
    }


def with_anchor(head: str, rule_id: str) -> str:
    *above, last = head.split("\n")
    if above:  # Setext: the last line is the underline.
        return "\n".join([*above[:-1], f"{above[-1].rstrip()} [#{rule_id}]", last])
    closed = re.fullmatch(r"(\s*#+(?:\s.*?)?)(\s+#+)?\s*", last)
    assert closed
    return f"{closed[1].rstrip()} [#{rule_id}]{closed[2] or ''}"


def joined(front: str, parts: list[Piece]) -> str:
    """A blank line stands between pieces, so that none can run into the next one's heading."""
    return front + "\n\n".join(f"{piece.head}\n{piece.body}".rstrip("\n") for piece in parts) + "\n"
