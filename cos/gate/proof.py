"""Which pages stand in what the model was sent. Proof is by content: printing proves nothing."""

from __future__ import annotations

from cos.model import Page

# A page's first and last lines start with these words.
HEADER = "COS_DELIVERY"
FOOTER = "COS_END"
SMALLEST_PAGE = 1_000  # Bytes.


def has_arrived(page: Page, text: str) -> bool:
    """Whether every rule and note of a page stands, whole, in the text."""
    return all(page.text[chunk.start : chunk.end] in text for chunk in page.chunks)


def first_words(delivery_id: str, number: int) -> str:
    return f"{HEADER} {delivery_id} page {number} of"


def last_words(number: int) -> str:
    return f"{FOOTER} page {number} of"


def has_begun(delivery_id: str, number: int, text: str) -> bool:
    return first_words(delivery_id, number) in text


def was_cut(delivery_id: str, number: int, text: str) -> bool:
    """Whether a host has shortened a page: at its end, in its middle, or to a preview."""
    is_there = has_begun(delivery_id, number, text) or "<persisted-output>" in text
    is_whole = last_words(number) in text and " truncated" not in text
    return is_there and not is_whole
