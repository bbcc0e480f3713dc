"""Carrying a source's changes into its rule file, section by section. A person's edit always wins."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from cos.authoring.adopt.convert import Piece, joined
from cos.authoring.adopt.manifest import Written, digest
from cos.corpus.outline import outline

_REMOVED = "Removed from its source"


@dataclass(frozen=True)
class Merged:
    text: str  # Without front matter.
    sections: list[Written]
    removed: list[str]


def merge(
    text: str, former: list[Written], new: list[Piece], elsewhere: Mapping[str, str]
) -> Merged:
    """`elsewhere` has the texts of the former rules that now stand in other files."""
    lead, current = _split(text)
    base, parts, sections = {written.id: written for written in former}, {}, []
    for piece in new:
        written = piece.written()
        if piece.id in base and piece.id in current:
            parts[piece.id], written = _three_way(base[piece.id], current[piece.id], piece)
        elif piece.id in base and piece.id in elsewhere:
            written = _settled(base[piece.id], digest(elsewhere[piece.id]), written)
        elif piece.id not in base:  # Else a person has deleted it.
            parts[piece.id] = current.get(piece.id, piece)
        sections.append(written)
    # A section that left the source keeps its anchor, without text, so that references hold and it can return.
    gone = [
        one
        for one in current.values()
        if one.id in base and one.id not in parts and _untouched(one, base[one.id])
    ]
    stubs = [Piece(piece.id, f"# {_REMOVED} [#{piece.id}]", "") for piece in gone]
    sections += [base[stub.id].but(head=stub.written().head, body=digest("")) for stub in stubs]
    own = {key: piece for key, piece in current.items() if piece not in gone}
    kept_order = [key for key in own if key in base and key in parts] == [
        k for k in base if k in own and k in parts
    ]
    order = _woven(list(parts), list(own)) if kept_order else _woven(list(own), list(parts))
    removed = [piece.id for piece in gone if _REMOVED not in piece.head]
    return Merged(
        joined(lead, [parts.get(key) or own[key] for key in order] + stubs), sections, removed
    )


def _woven(leading: list[str], other: list[str]) -> list[str]:
    """One side's order, with what only the other has behind its neighbour there."""
    known, after, neighbour = set(leading), defaultdict(list), ""
    for key in other:
        if key in known:
            neighbour = key
        else:
            after[neighbour].append(key)
    return [*after[""], *(one for key in leading for one in (key, *after[key]))]


def _untouched(piece: Piece, base: Written) -> bool:
    return (piece.written().head, digest(piece.body)) == (base.head, base.body)


def _three_way(base: Written, current: Piece, new: Piece) -> tuple[Piece, Written]:
    head = new.head if current.written().head == base.head else current.head
    if digest(current.body) == base.body:
        return replace(new, head=head), new.written()
    return replace(current, head=head), _settled(base, digest(current.body), new.written())


def _settled(base: Written, theirs: str, written: Written) -> Written:
    """A change in the source that could not be applied stays disputed until a person edits that rule."""
    settled = written.body in (base.body, theirs) or base.disputed not in ("", theirs)
    return written if settled else written.but(body=base.body, disputed=theirs)


def pieces_of(text: str) -> list[Piece]:
    return list(_split(text)[1].values())


def _split(text: str) -> tuple[str, dict[str, Piece]]:
    """What stands between a rule file's front matter and its first rule, and its rules."""
    parsed = outline(text)
    lines = parsed.document.lines
    anchored = [section for section in parsed.sections if section.anchor]
    starts = [*(section.start for section in anchored), len(lines)]
    found: dict[str, Piece] = {}
    for section, end in zip(anchored, starts[1:], strict=True):
        key = section.anchor if section.anchor not in found else f"{section.anchor} {section.start}"
        found[key] = Piece(
            key,
            "\n".join(lines[section.start : section.body]),
            "\n".join(lines[section.body : end]),
        )
    lead = "\n".join(lines[: starts[0]]).strip("\n")
    return f"{lead}\n\n" if lead else "", found
