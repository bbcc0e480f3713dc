"""Before an unattended agent's call, cos copies the uncommitted work that it could destroy."""

from __future__ import annotations

from cos.continuity import evening, safekeeping
from cos.hook import worktrees
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember
from cos.hook.features.audit import may_write_unseen
from cos.project import Project
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_LONGEST = 5  # Seconds. What is left then is copied before the next call.
_LONGEST_FOR_THE_EVENING = 2


class Evening(Record):
    at: float = 0  # The time of the agent's first unattended call since the person was there.


def person_returns(context: Context) -> Effects:
    """Whoever has sent a prompt may also have changed their files."""
    yield Remember(Evening())


def before_a_call(context: Context) -> Effects:
    named = [path for path in context.paths if path.isprintable() and not path.endswith("/")]
    is_wide = may_write_unseen(context) or len(named) < len(context.paths)
    if named or is_wide:
        yield Afterwards(_keep, (context.project, named, is_wide))
    for worktree in worktrees.among(context.writes, context.project):
        yield Afterwards(_keep, (worktree, [], True))
        yield Afterwards(evening.keep_ignored, (worktree,))
    if context.recall(Evening).at and any(path.endswith("/") for path in context.paths):
        yield Afterwards(evening.keep_ignored, (context.project,))
    at = context.recall(Evening).at or context.now
    yield Remember(Evening(at))
    yield Afterwards(evening.secure, (context.project, at, _LONGEST_FOR_THE_EVENING))


def _keep(project: Project, named: list[str], is_wide: bool) -> None:
    by_store = safekeeping.by_store(project, list(map(project.path, named)))
    if is_wide:
        by_store[safekeeping.folder_of(project)] += safekeeping.at_risk(project)
    for store, files in by_store.items():
        safekeeping.keep(store, files, _LONGEST)
