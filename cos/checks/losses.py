"""The checks that one set of rules has, and another lacks."""

from __future__ import annotations

from cos.corpus.demands import Check, Demand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def lost(former: Iterable[Check], present: Iterable[Check]) -> list[Check]:
    """Those that were removed, narrowed or weakened. One that only moved to another rule is not."""
    by_demand: dict[Demand, list[Check]] = {}
    for check in present:
        by_demand.setdefault(check.demand, []).append(check)
    found = []
    for check in former:
        if not any(_does_the_job_of(one, check) for one in by_demand.get(check.demand, ())):
            found.append(check)
    return found


def is_as_strong(new: Check, old: Check) -> bool:
    """In all but its globs."""
    if (old.is_error and not new.is_error) or (old.covers_files and not new.covers_files):
        return False
    return new.demand == old.demand and set(old.commands) <= set(new.commands)


def _does_the_job_of(new: Check, old: Check) -> bool:
    has_all_files = not new.globs or (bool(old.globs) and set(old.globs) <= set(new.globs))
    return has_all_files and is_as_strong(new, old)
