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
    if factor:
        return int(float(text[:-1]) * factor)
    return int(text)


def within_reach(usage: Usage) -> Usage:
    """With a window so small that each threshold comes before the client compacts by itself."""
    if not usage.compacts_at:
        return usage
    return usage.but(window=min(usage.window, int(usage.compacts_at / _CAP)))


def marks(settings: Settings, window: int) -> list[int]:
    """A later threshold that the user has lowered pulls the earlier ones down with it."""
    found: list[int] = []
    ceiling = int(_CAP * window)
    for name in reversed(LEVELS):
        ceiling = min(ceiling, amount(getattr(settings, f"context_{name}"), window))
        found.insert(0, ceiling)
    return found


def level(settings: Settings, usage: Usage) -> int:
    """0 below every threshold, up to 3."""
    return sum(usage.tokens >= mark for mark in marks(settings, usage.window))


def prompt(settings: Settings, reached: int, self_compacts: bool) -> str:
    own: str = getattr(settings, f"context_{LEVELS[reached - 1]}_prompt")
    if own:
        return own
    lead = _LEADS[reached - 1]
    if self_compacts:
        return f"{lead} {_BY_TOOL[reached - 1]} {settings.context_compaction_prompt}"
    return f"{lead} {_BY_STATE}"


def bar(settings: Settings, usage: Usage, cycles: int) -> str:
    uncached = max(0, usage.tokens - usage.cached)
    free = max(0, usage.window - usage.tokens)
    figures = (
        f"{usage.cached / 1000:.0f}k cached {uncached / 1000:.0f}k uncached {free / 1000:.0f}k free"
    )
    share = usage.tokens / usage.window
    return f"[{_cells(settings, usage)}] {share:.0%} · {figures} · cycle {cycles + 1}"


def _cells(settings: Settings, usage: Usage) -> str:
    """Cached tokens are dark, uncached ones grey, free ones light. N, W and F are thresholds."""
    used = min(_WIDTH, round(_WIDTH * usage.tokens / usage.window))
    cached = min(used, round(_WIDTH * usage.cached / usage.window))
    cells = list("█" * cached + "▒" * (used - cached) + "·" * (_WIDTH - used))
    for letter, mark in zip("NWF", marks(settings, usage.window), strict=True):
        cells[_WIDTH * mark // usage.window] = letter
    return "".join(cells)
