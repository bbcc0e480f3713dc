"""Carrying a source's changes into its rule file, section by section. A person's edit always wins."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

from cos.authoring.adopt.convert import Piece, joined
from cos.authoring.adopt.manifest import Adopted, Written, digest
from cos.corpus.outline import outline


@dataclass(frozen=True)
class Merged:
    text: str
    sections: list[Written]


def merge(text: str, former: Adopted, front: str, new: list[Piece]) -> Merged:
    own_front, lead, current = _split(text)
    base = {written.id: written for written in former.sections}
    new_ids = {piece.id for piece in new}
    after: dict[str, list[Piece]] = defaultdict(list)  # What a person added stays behind its neighbour.
    retired, neighbour = [], ""
    for piece in current.values():
        if piece.id in new_ids:
            neighbour = piece.id
        elif piece.id in base and _untouched(piece, base[piece.id]):
            title = " ".join((base[piece.id].heading or "Introduction").split()).partition("[#")[0]
            retired.append(Piece(piece.id, f"# {title} [#{piece.id}]", f"Replaced by: [#{neighbour or new[0].id}]"))
        else:
            (retired if piece.body.startswith("Replaced by:") else after[neighbour]).append(piece)
    parts, sections = list(after[""]), []
    for piece in new:
        written = piece.written()
        if piece.id not in base:
            parts.append(current.get(piece.id, piece))
        elif piece.id in current:  # Else a person has moved or deleted it.
            piece, written = _three_way(base[piece.id], current[piece.id], piece)
            parts.append(piece)
        parts += after[piece.id]
        sections.append(written)
    front = front if digest(own_front) == former.header else own_front
    return Merged(joined(front + lead, parts + retired), sections)


def _untouched(piece: Piece, base: Written) -> bool:
    return (digest(piece.head), digest(piece.body)) == (base.head, base.body)


def _three_way(base: Written, current: Piece, new: Piece) -> tuple[Piece, Written]:
    written, theirs = new.written(), digest(current.body)
    head = new.head if digest(current.head) == base.head else current.head
    if theirs == base.body:
        return replace(new, head=head), written
    settled = written.body in (base.body, theirs) or base.disputed not in ("", theirs)
    return replace(current, head=head), written if settled else written.but(body=base.body, disputed=theirs)


def _split(text: str) -> tuple[str, str, dict[str, Piece]]:
    """A rule file's front matter, what stands before its first rule, and its rules."""
    parsed = outline(text)
    lines = parsed.document.lines
    anchored = [section for section in parsed.sections if section.anchor]
    starts = [*(section.start for section in anchored), len(lines)]
    found: dict[str, Piece] = {}
    for section, end in zip(anchored, starts[1:], strict=True):
        key = section.anchor if section.anchor not in found else f"{section.anchor} {section.start}"
        found[key] = Piece(key, "\n".join(lines[section.start : section.body]), "\n".join(lines[section.body : end]))
    lead = "\n".join(lines[: starts[0]]).strip("\n")
    return text[: parsed.block.end], f"{lead}\n\n" if lead else "", found
