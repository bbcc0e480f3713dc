"""A suggestion has to stand out from chance, however many were looked for."""

from __future__ import annotations

from math import exp, lgamma, log

# The number of wrong suggestions of a kind that chance alone may be expected to give.
_FALSE_ALARMS = 0.2


def is_too_few(hits: int, trials: int, rate: float, candidates: int) -> bool:
    """Whether so few hits, where `rate` is usual, would be rare even among so many candidates."""
    return _at_most(hits, trials, rate) < _FALSE_ALARMS / candidates


def _at_most(hits: int, trials: int, rate: float) -> float:
    """The binomial distribution function, in logarithms so that large counts do not overflow."""
    rate = min(max(rate, 1e-9), 1 - 1e-9)
    total = 0.0
    for k in range(hits + 1):
        ways = lgamma(trials + 1) - lgamma(k + 1) - lgamma(trials - k + 1)
        total += exp(ways + k * log(rate) + (trials - k) * log(1 - rate))
    return total
