"""Cutting a load into pages that a host passes on whole. Nothing is dropped: a long rule is continued."""

from __future__ import annotations

from cos.delivery import render
from cos.model import Chunk, Page, Rule, size_of
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

HEADER = "COS_DELIVERY"
FOOTER = "COS_END"
SMALLEST = 1_000
_FRAME = 220  # The header, the footer and the line above the commands.
_LINE = 15  # Pi keeps 2,000 lines of output, so a line weighs at least this.


class Contents(Record):
    opening: str
    rules: Sequence[Rule]
    loaded: Collection[str]  # All ids in the closure, also those that the agent already holds.
    changed: Collection[str]
    notes: Sequence[tuple[str, str]]
    closing: str


class _Block(Record):
    name: str  # Empty if its arrival need not be proven.
    hash: str
    text: str
    proof_from: int = 0


def paginate(
    contents: Contents, pin: str, size: int, command: str, signal: str = ""
) -> tuple[Page, ...]:
    """`command` is a page's command up to its number; it is empty if the hook names the pages itself.

    `signal` ends the first line, for the hook to read.
    """
    if size_of(signal) > size // 5:
        signal = ""
    line = size_of(command) + 6
    listed = max(1, size // 4 // line)
    total = sum(rule.size + 200 for rule in contents.rules) + sum(
        size_of(text) for _, text in contents.notes
    )
    listing = line * min(listed, 3 * total // size + 4) if command else 0
    packer = _Packer(size - _FRAME, listed, listing, size_of(signal))
    packer.add(_Block("", "", contents.opening))
    previous = None
    for rule in contents.rules:
        note = " (changed: this replaces the version that you hold)" * (rule.id in contents.changed)
        block = _rule_block(rule, previous, contents.loaded, note)
        if not packer.fits(block):
            block = _rule_block(rule, None, contents.loaded, note)
        previous = rule if packer.add(block) else None
    for name, text in contents.notes:
        packer.add(_Block(name, "", text))
    packer.add(_Block("", "", contents.closing))
    last = len(packer.pages)
    pages = []
    for number, blocks in enumerate(packer.pages, 1):
        first_line = f"{HEADER} {pin} page {number} of {last} {signal * (number == 1)}".rstrip()
        following = (
            range(number + 1, min(number + listed, last) + 1) if (number - 1) % listed == 0 else ()
        )
        ending = [ask_for(command, following)] if following and command else []
        pages.append(_page(first_line, blocks, [*ending, f"{FOOTER} page {number} of {last}"]))
    return tuple(pages)


def ask_for(command: str, numbers: Sequence[int]) -> str:
    how = (
        "Run each of these as a call of its own, all in one message:"
        if len(numbers) > 1
        else "Run this on its own:"
    )
    return "\n".join([how, *(f"{command} {number}" for number in numbers)])


def _rule_block(rule: Rule, previous: Rule | None, loaded: Collection[str], note: str) -> _Block:
    text = render.rule_text(rule, previous, loaded, note)
    # What stands before the anchor depends on the rule above, so it is no part of the proof.
    return _Block(rule.id, rule.hash, text, text.index(f"[#{rule.id}]"))


def _page(first_line: str, blocks: list[_Block], ending: list[str]) -> Page:
    at, chunks = len(first_line) + 1, []
    for block in blocks:
        if block.name:
            chunks.append(
                Chunk(block.name, block.hash, at + block.proof_from, at + len(block.text.rstrip()))
            )
        at += len(block.text) + 2
    return Page(
        first_line + "\n" + "\n\n".join([*(block.text for block in blocks), *ending]), tuple(chunks)
    )


def _weight(text: str) -> int:
    return max(size_of(text) + 2, _LINE * (text.count("\n") + 2))


class _Packer:
    def __init__(self, room: int, listed: int, listing: int, signal: int) -> None:
        self.pages: list[list[_Block]] = [[]]
        self._room, self._listed, self._listing = room, listed, listing
        self._left = room - listing - signal

    def fits(self, block: _Block) -> bool:
        return _weight(block.text) <= self._left

    def add(self, block: _Block) -> bool:
        """Returns whether the block stayed in one piece."""
        if not block.text:
            return True
        largest = max(self._room - self._listing * (self._listed < 3), 200)
        if _weight(block.text) <= largest:
            self._place(block, largest)
            return True
        again = f"(continued: {block.name})\n" if block.name else ""
        for number, part in enumerate(_parts(block.text, max(largest - _weight(again), 100))):
            self._place(block.but(text=again * bool(number) + part, proof_from=0), largest)
        return False

    def _place(self, block: _Block, largest: int) -> None:
        while not self.fits(block) and self._left < largest:
            self._left = max(
                self._room - self._listing * (len(self.pages) % self._listed == 0), 200
            )
            self.pages.append([])
        self.pages[-1].append(block)
        self._left -= _weight(block.text)


def _parts(text: str, most: int) -> Iterator[str]:
    """Pieces that end at a line's end if they can, else at a space."""
    at = 0
    while at < len(text):
        piece = text[at : at + most]
        while _weight(piece) > most:
            piece = piece[: len(piece) * 9 // 10]
        if at + len(piece) < len(text):
            piece = piece[: piece.rfind("\n") + 1 or piece.rfind(" ") + 1 or None]
        at += len(piece)
        yield piece.removesuffix("\n")
