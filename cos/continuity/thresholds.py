"""How full the context is: three thresholds, and a bar that shows them."""

from __future__ import annotations

from cos.events import Usage
from cos.model import Settings

LEVELS = ("notice", "warning", "force")
_CAP = 0.9  # Of the window: beyond it the hosts compact by themselves.
_WIDTH = 30
_LEADS = (
    "Your context is filling up.",
    "Your context is nearly full: finish the step that you are on, and start nothing large.",
    "Your context is full.",
)
_BY_STATE = (
    'Bring the state and a note to yourself up to date: `cos state --next "..." --note "..."`. '
    "Both return after compaction."
)
_BY_TOOL = (
    "At a good stopping point, call self_compact.",
    "Then call self_compact.",
    "No other tool runs until you call self_compact.",
)


def amount(text: str, window: int) -> int:
    """Tokens, from `70%`, `225k`, `1m` or a plain number. Raises ValueError."""
    text = text.strip().lower().replace(" ", "")
    factor = {"%": window / 100, "k": 1_000, "m": 1_000_000}.get(text[-1:])
    return int(float(text[:-1]) * factor) if factor else int(text)


def marks(settings: Settings, window: int) -> list[int]:
    """A later threshold that the user has lowered pulls the earlier ones down with it."""
    given = [
        min(amount(getattr(settings, f"context_{level}"), window), int(_CAP * window))
        for level in LEVELS
    ]
    return [min(given[at:]) for at in range(len(given))]


def level(settings: Settings, usage: Usage) -> int:
    """0 below every threshold, up to 3."""
    return sum(usage.tokens >= mark for mark in marks(settings, usage.window))


def prompt(settings: Settings, reached: int, self_compacts: bool) -> str:
    own: str = getattr(settings, f"context_{LEVELS[reached - 1]}_prompt")
    advice = (
        f"{_BY_TOOL[reached - 1]} {settings.context_compaction_prompt}"
        if self_compacts
        else _BY_STATE
    )
    return own or f"{_LEADS[reached - 1]} {advice}"


def bar(settings: Settings, usage: Usage, cycles: int) -> str:
    """Cached tokens are dark, uncached ones grey and free ones light; N, W and F mark the thresholds."""
    cached, used = (
        min(_WIDTH, round(_WIDTH * number / usage.window))
        for number in (usage.cached, usage.tokens)
    )
    cells = list(("█" * min(cached, used)).ljust(used, "▒").ljust(_WIDTH, "·"))
    for letter, mark in zip("NWF", marks(settings, usage.window), strict=True):
        cells[_WIDTH * mark // usage.window] = letter
    parts = (usage.cached, max(0, usage.tokens - usage.cached), max(0, usage.window - usage.tokens))
    figures = " ".join(
        f"{number / 1000:.0f}k {name}"
        for number, name in zip(parts, ("cached", "uncached", "free"), strict=True)
    )
    return f"[{''.join(cells)}] {usage.tokens / usage.window:.0%} · {figures} · cycle {cycles + 1}"
