"""Cutting a load into pages that a host passes on whole. A long rule is continued, never cut."""

from __future__ import annotations

from cos.delivery import render
from cos.gate import messages, proof
from cos.model import Chunk, Notes, Page, Rule, size_of
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence


_FRAME = 220  # Bytes for the first line, the last line, and the line above the commands.
_LIGHTEST_LINE = 15  # Pi keeps 2,000 lines of output, so a line weighs at least these bytes.
_LEAST_ROOM = 200  # Bytes that a page offers to rules, whatever else it has to carry.
_MOST_DERIVED_IDS = 20
_REPEATED = "(The same text as you have under this heading from another file.)"
_CHANGED = " (changed: this replaces the version that you hold)"


class Contents(Record):
    opening: str
    rules: Sequence[Rule]
    loaded: Collection[str]  # All ids in the closure, also those that the agent already holds.
    changed: Collection[str]
    notes: Notes
    closing: str
    arrived: dict[str, str]  # The id of a rule that the agent holds, by the hash of its text.


class _Block(Record):
    text: str
    name: str = ""  # Empty if its arrival need not be proven.
    hash: str = ""
    is_abridged: bool = False
    proof_from: int = 0


def paginate(
    contents: Contents,
    delivery_id: str,
    size: int,
    command: str,
    signal: str = "",
    after: int = 0,
    fills_pages: bool = False,
) -> tuple[Page, ...]:
    """`command` is a page's command up to its number, or empty if the hook names the pages.

    `signal` ends the first line, for the hook to read. `after` pages of the delivery exist
    already. With `fills_pages`, even a short rule is continued rather than leave room unused.
    """
    if size_of(signal) > size // 5:
        signal = ""  # Then the hook reads the command itself.
    # A page spends at most a quarter of its size on commands. The last that it names names more.
    line_size = size_of(command) + len(" 999\n") + 1
    named_at_once = max(1, size // 4 // line_size)
    listing_size = 0
    if command:
        listing_size = line_size * min(named_at_once, _most_pages(contents, size))
    packer = _Packer(size - _FRAME, named_at_once, listing_size, size_of(signal), fills_pages)
    _pack(contents, packer)

    last = after + len(packer.pages)
    pages = []
    for number, blocks in enumerate(packer.pages, after + 1):
        first_line = f"{proof.first_words(delivery_id, number)} {last}"
        if signal and number == 1:
            first_line += f" {signal}"
        ending = [f"{proof.last_words(number)} {last}"]
        following = range(number + 1, min(number + named_at_once, last) + 1)
        if command and following and (number - 1) % named_at_once == 0:
            ending.insert(0, messages.ask_for(command, following))
        pages.append(_page(first_line, blocks, ending))
    return tuple(pages)


def _most_pages(contents: Contents, size: int) -> int:
    """A generous guess, so that a short delivery keeps no room for commands that it lacks."""
    rules = sum(rule.size + 200 for rule in contents.rules)
    notes = sum(size_of(text) for _, text in contents.notes)
    return 3 * (rules + notes) // size + 4


def _pack(contents: Contents, packer: _Packer) -> None:
    packer.add(_Block(contents.opening))
    nameless = _without_ids(contents.rules)
    previous = None
    for rule in contents.rules:
        has_id = rule.id not in nameless
        has_arrived = contents.arrived.get(rule.hash, rule.id) != rule.id
        # One page may arrive without another, so a rule can lean only on its own.
        is_repeated = has_arrived or packer.has_on_this_page(rule.hash)
        block = _rule_block(rule, previous, contents, has_id, is_repeated)
        if not packer.fits(block):
            # At the top of a page a rule says again where it stands.
            block = _rule_block(rule, None, contents, has_id, has_arrived)
        stayed_whole = packer.add(block)
        previous = rule if stayed_whole else None
    for name, text in contents.notes:
        packer.add(_Block(text, name))
    packer.add(_Block(contents.closing))


def _without_ids(rules: Sequence[Rule]) -> set[str]:
    """In agent files every heading is a rule, and dozens of ids would cost more than they tell."""
    derived = [rule for rule in rules if rule.source == "agent-file"]
    if len(derived) <= _MOST_DERIVED_IDS:
        return set()
    inner = {rule.id for rule in derived if rule.parent}
    return inner.difference(*(rule.requires for rule in rules))


def _rule_block(
    rule: Rule, previous: Rule | None, contents: Contents, has_id: bool, is_repeated: bool
) -> _Block:
    remark = ""
    if rule.id in contents.changed:
        remark = _CHANGED
    # Teams copy a section from one agent file to the next.
    if is_repeated and rule.source == "agent-file" and rule.size > len(_REPEATED):
        rule = rule.but(text=_REPEATED)
    text = render.rule_text(rule, previous, contents.loaded, remark, has_id)
    # What stands before the title depends on the rule above, so it is no part of the proof.
    proof_from = text.index(f"[#{rule.id}]" if has_id else rule.title)
    return _Block(text, rule.id, rule.hash, rule.items_withheld > 0, proof_from)


def _page(first_line: str, blocks: list[_Block], ending: list[str]) -> Page:
    chunks = []
    start = len(first_line) + len("\n")
    for block in blocks:
        if block.name:
            end = start + len(block.text.rstrip())
            proven = start + block.proof_from
            chunks.append(Chunk(block.name, block.hash, proven, end, block.is_abridged))
        start += len(block.text) + len("\n\n")
    parts = [block.text for block in blocks] + ending
    return Page(first_line + "\n" + "\n\n".join(parts), tuple(chunks))


def _weight(text: str) -> int:
    """What a block costs of a page, with the blank line after it."""
    return max(size_of(text) + 2, _LIGHTEST_LINE * (text.count("\n") + 2))


class _Packer:
    """Fills one page after another. Every `named_at_once`th page keeps room for commands."""

    def __init__(
        self, room: int, named_at_once: int, listing_size: int, signal_size: int, fills_pages: bool
    ) -> None:
        self._fills_pages = fills_pages
        self.pages: list[list[_Block]] = [[]]
        self._whole_on_this_page: set[str] = set()
        self._room = room
        self._named_at_once = named_at_once
        self._listing_size = listing_size
        self._left = room - listing_size - signal_size
        # The largest block that is sure to find a page. Where nearly every page lists commands,
        # it has to fit beside them.
        self._largest = max(room, _LEAST_ROOM)
        if named_at_once < 3:
            self._largest = max(room - listing_size, _LEAST_ROOM)

    def has_on_this_page(self, text_hash: str) -> bool:
        """Whether a block with this hash stands whole on the page that is being filled."""
        return text_hash in self._whole_on_this_page

    def fits(self, block: _Block) -> bool:
        return _weight(block.text) <= self._left

    def add(self, block: _Block) -> bool:
        """Returns whether the block stayed in one piece."""
        if not block.text:
            return True
        first_most = self._largest
        if self._fills_pages and self._left >= _LEAST_ROOM:
            first_most = self._left
        if _weight(block.text) <= first_most:
            self._place(block)
            self._whole_on_this_page.add(block.hash)
            return True
        continued = ""
        if block.name:
            continued = f"(continued: {block.name})\n"
        lead = ""
        most = max(self._largest - _weight(continued), 100)
        for part in _parts(block.text, min(first_most, most), most):
            self._place(block.but(text=lead + part, proof_from=0))
            lead = continued
        return False

    def _place(self, block: _Block) -> None:
        while not self.fits(block) and self._left < self._largest:
            self._left = self._room
            if len(self.pages) % self._named_at_once == 0:
                self._left -= self._listing_size
            self._left = max(self._left, _LEAST_ROOM)
            self.pages.append([])
            self._whole_on_this_page.clear()
        self.pages[-1].append(block)
        self._left -= _weight(block.text)


def _parts(text: str, first_most: int, later_most: int) -> Iterator[str]:
    """Pieces that end at a line's end if they can, and else at a space."""
    start = 0
    while start < len(text):
        most = later_most if start else first_most
        piece = text[start : start + most]
        while _weight(piece) > most:
            piece = piece[: len(piece) * 9 // 10]
        if start + len(piece) < len(text):
            end = piece.rfind("\n") + 1 or piece.rfind(" ") + 1 or len(piece)
            piece = piece[:end]
        start += len(piece)
        yield piece.removesuffix("\n")
