"""Carrying a source's changes into its rule file, section by section. A person's edit always wins.

Each section has up to three versions: `base` is what adopt last wrote, `current` what the rule
file holds now, and `new` what the source says now.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from cos.authoring.adopt.convert import Piece, joined
from cos.corpus.outline import outline
from cos.store.manifest import Written, digest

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
    base = {written.id: written for written in former}
    merged: dict[str, Piece] = {}  # The source's sections that stand in this file.
    sections = []
    for piece in new:
        written = piece.written()
        if piece.id not in base:
            merged[piece.id] = current.get(piece.id, piece)
        elif piece.id in current:
            merged[piece.id], written = _three_way(base[piece.id], current[piece.id], piece)
        elif piece.id in elsewhere:
            written = _settled(base[piece.id], digest(elsewhere[piece.id]), written)
        # A section that a person has deleted is recorded too, so that it does not come back.
        sections.append(written)

    staying = {}
    stubs = []
    removed = []
    for rule_id, piece in current.items():
        has_left_source = rule_id in base and rule_id not in merged
        if not (has_left_source and _is_untouched(piece, base[rule_id])):
            staying[rule_id] = piece
            continue
        # The anchor stays, without text, so that references hold and the section can return.
        stub = Piece(rule_id, f"# {_REMOVED} [#{rule_id}]", "")
        stubs.append(stub)
        sections.append(base[rule_id].but(head=stub.written().head, body=digest("")))
        if _REMOVED not in piece.head:
            removed.append(rule_id)

    pieces = staying | merged
    ordered = [pieces[rule_id] for rule_id in _order(list(base), list(staying), list(merged))]
    return Merged(joined(lead, ordered + stubs), sections, removed)


def _order(base: list[str], current: list[str], new: list[str]) -> list[str]:
    """The source's order of the ids, unless a person has moved sections."""
    shared = set(base).intersection(current, new)
    order_before = [rule_id for rule_id in base if rule_id in shared]
    order_now = [rule_id for rule_id in current if rule_id in shared]
    if order_now == order_before:
        return _woven(new, current)
    return _woven(current, new)


def _woven(leading: list[str], other: list[str]) -> list[str]:
    """One side's order. What only the other side has follows the section that it follows there."""
    known = set(leading)
    after = defaultdict(list)
    neighbour = ""  # The start of the file.
    for rule_id in other:
        if rule_id in known:
            neighbour = rule_id
        else:
            after[neighbour].append(rule_id)
    order = after[""]
    for rule_id in leading:
        order += [rule_id, *after[rule_id]]
    return order


def _is_untouched(piece: Piece, base: Written) -> bool:
    written = piece.written()
    return written.head == base.head and written.body == base.body


def _three_way(base: Written, current: Piece, new: Piece) -> tuple[Piece, Written]:
    """The heading and the body each follow the source, unless a person has edited that part."""
    head = current.head
    if current.written().head == base.head:
        head = new.head
    if digest(current.body) == base.body:
        return replace(new, head=head), new.written()
    return replace(current, head=head), _settled(base, digest(current.body), new.written())


def _settled(base: Written, current_body: str, new: Written) -> Written:
    """A change in the source that cannot be applied is disputed until a person edits the rule."""
    nothing_to_apply = new.body in (base.body, current_body)
    edited_since_dispute = base.disputed not in ("", current_body)
    if nothing_to_apply or edited_since_dispute:
        return new
    return new.but(body=base.body, disputed=current_body)


def pieces_of(text: str) -> list[Piece]:
    _, pieces = _split(text)
    return list(pieces.values())


def _split(text: str) -> tuple[str, dict[str, Piece]]:
    """What stands between a rule file's front matter and its first rule, and its rules."""
    parsed = outline(text)
    lines = parsed.document.lines
    anchored = [section for section in parsed.sections if section.anchor]
    starts = [section.start for section in anchored] + [len(lines)]
    found: dict[str, Piece] = {}
    for section, end in zip(anchored, starts[1:], strict=True):
        key = section.anchor
        if key in found:  # A duplicate anchor is a fault, but its text must not be lost.
            key = f"{section.anchor} {section.start}"
        head = "\n".join(lines[section.start : section.body])
        body = "\n".join(lines[section.body : end])
        found[key] = Piece(key, head, body)
    lead = "\n".join(lines[: starts[0]]).strip("\n")
    if lead:
        lead += "\n\n"
    return lead, found
