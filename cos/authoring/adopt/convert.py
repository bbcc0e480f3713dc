"""A source's text as a header and a list of anchored pieces, with no line lost."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from cos.authoring.adopt import escaping, identity
from cos.authoring.adopt.in_place import InPlace
from cos.authoring.adopt.source import Source
from cos.corpus.agent_files.anchors import INTRO, Anchors
from cos.corpus.outline import Outline, Section, outline
from cos.corpus.parse import parse
from cos.store.manifest import Adopted, Written, digest

# The groups are the heading, and the closing hashes that may follow it.
_HASH_HEADING = re.compile(r"(\s*#+(?:\s.*?)?)(\s+#+)?\s*")
_FURTHER_PATHS = "further paths"  # The place of a section that no source has.


@dataclass(frozen=True)
class Piece:
    """One section of a rule file."""

    id: str
    head: str  # The heading's lines.
    body: str
    heading: str | None = None  # As the source has it.
    place: str = ""  # A hash of the titles that lead to it.
    outer: str = ""  # The title of the section that it stands in.

    def written(self) -> Written:
        head = re.sub(r"\[#[^\]]*\]", "", self.head)  # So that `cos rename` is no edit.
        return Written(self.id, self.heading, self.place, digest(head), digest(self.body))


@dataclass(frozen=True)
class Draft:
    """What a source would become, if no person had touched its rule file."""

    source: Source
    former: Adopted
    pieces: list[Piece]

    @cached_property
    def former_bodies(self) -> dict[str, str]:
        return {section.id: section.body for section in self.former.sections}

    def is_settled(self, piece: Piece) -> bool:
        """Whether an earlier run has written just this text."""
        return self.former_bodies.get(piece.id) == digest(piece.body)


@lru_cache(maxsize=1)
def outline_of(text: str) -> Outline:
    """A source is parsed for its links and then for its sections, often with no change between."""
    return outline(text)


def pieces(
    source: Source,
    anchors: Anchors,
    former: list[Written],
    in_place: InPlace,
    defined: Container[str],
) -> list[Piece]:
    """`defined` has the ids that a reference may name. Any other is escaped, and so stays text."""
    parsed = outline_of(source.text)
    former = [written for written in former if not written.place.startswith(_FURTHER_PATHS)]
    own = {*in_place.ids, *(written.id for written in former)}
    kept = _kept_anchors(parsed, anchors.taken, own)
    lines = escaping.escaped_lines(parsed, kept, defined)
    drafts = []
    around: list[Section] = []  # The sections that are open, outermost first.
    for position, section in enumerate(parsed.sections):
        body = "\n".join(escaping.guarded(lines[section.body : section.end], source.folders))
        if section.heading is None:
            for draft in _introduction(source, parsed, body):
                drafts.append(_with_id(draft, in_place.introduction))
            continue
        while around and around[-1].level >= section.level:
            around.pop()
        outer_title = around[-1].title if around else ""
        around.append(section)
        draft = Piece(
            id=kept.get(position, ""),
            head="\n".join(lines[section.start : section.body]),
            body=body,
            heading=section.heading.content,
            place=digest("\n".join(outer.title for outer in around)),
            outer=outer_title,
        )
        id_in_place = in_place.take(section.title)
        if not draft.id:
            draft = _with_id(draft, id_in_place)
        drafts.append(draft)
    return _anchored(drafts, anchors, former)


def _introduction(source: Source, parsed: Outline, body: str) -> list[Piece]:
    """The text above the first heading, if there is any, under a title made of the file's name."""
    text = f"{parsed.block.lead.strip()}\n{body}".strip("\n").rstrip()
    if not text:
        return []
    level = 1
    if len(parsed.sections) > 1:
        level = parsed.sections[1].level  # So that the first heading does not become its child.
    words = re.sub(r"[-_./\[\]#`]+", " ", source.stem.removesuffix(".rules")).split()
    title = " ".join(words).capitalize()
    return [Piece("", f"{'#' * level} {title}", f"\n{text}\n")]


def _kept_anchors(parsed: Outline, taken: set[str], own: set[str]) -> dict[int, str]:
    """The anchors that the source has itself and no other rule has, by their section's position."""
    kept = {}
    for position, section in enumerate(parsed.sections):
        if section.anchor and (section.anchor not in taken or section.anchor in own):
            kept[position] = section.anchor
            own.discard(section.anchor)
            taken.add(section.anchor)
    return kept


def _anchored(drafts: list[Piece], anchors: Anchors, former: list[Written]) -> list[Piece]:
    ids = identity.recognised([draft.written() for draft in drafts], former)
    done = []
    for position, draft in enumerate(drafts):
        if draft.id:
            done.append(draft)
            continue
        title = INTRO if draft.heading is None else draft.heading
        rule_id = ids.get(position) or anchors.new(title, draft.outer)
        done.append(_with_id(draft, rule_id))
    return done


def _with_id(draft: Piece, rule_id: str) -> Piece:
    if not rule_id:
        return draft
    return replace(draft, id=rule_id, head=_with_anchor(draft.head, rule_id))


def _with_anchor(head: str, rule_id: str) -> str:
    lines = head.split("\n")
    if len(lines) > 1:  # An underlined heading: the anchor goes above the underline.
        lines[-2] = f"{lines[-2].rstrip()} [#{rule_id}]"
        return "\n".join(lines)
    found = _HASH_HEADING.fullmatch(head)
    assert found
    heading, closing = found.groups("")
    return f"{heading.rstrip()} [#{rule_id}]{closing}"


def references_to(parts: list[Piece]) -> list[str]:
    """To the rules at the top, which bring all the others."""
    rules = parse("", joined("", parts)).rules
    return [f"[#{rule.id}]" for rule in rules if not rule.parent]


def further_paths(draft: Draft, anchors: Anchors) -> list[Piece]:
    """Front matter holds one list of globs. Each further list is a rule that brings the others."""
    if not (draft.source.scope and draft.source.scope.also):
        return []
    former_ids = {written.place: written.id for written in draft.former.sections}
    references = " ".join(references_to(draft.pieces))
    found = []
    for number, patterns in enumerate(draft.source.scope.also):
        place = f"{_FURTHER_PATHS} {number}"
        rule_id = former_ids.get(place) or anchors.new(_FURTHER_PATHS)
        paths = ", ".join(f"`{pattern}`" for pattern in patterns)
        body = f"Paths: {paths}\n\nFollow {references} here too.\n"
        found.append(Piece(rule_id, f"# Further paths [#{rule_id}]", body, place=place))
    return found


def joined(front: str, parts: list[Piece]) -> str:
    """A blank line stands between pieces, so that none can run into the next one's heading."""
    texts = [f"{piece.head}\n{piece.body}".rstrip("\n") for piece in parts]
    return front + "\n\n".join(texts) + "\n"
