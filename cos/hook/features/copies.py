"""Before an unattended agent's call, cos copies the uncommitted work that it could destroy."""

from __future__ import annotations

from cos.continuity import evening, safekeeping
from cos.hook.context import Context
from cos.hook.effects import Afterwards
from cos.hook.features.audit import may_write_unseen
from cos.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_LONGEST = 5  # Seconds. What is left then is copied before the next call.


def before_a_call(context: Context) -> Effects:
    named = [path for path in context.paths if path.isprintable() and not path.endswith("/")]
    is_wide = may_write_unseen(context) or len(named) < len(context.paths)
    if named or is_wide:
        yield Afterwards(_keep, (context.project, named, is_wide))
    yield Afterwards(evening.take_down, (context.project, context.left_at))


def _keep(project: Project, named: list[str], is_wide: bool) -> None:
    files = list(map(project.path, named))
    if is_wide:
        files += safekeeping.at_risk(project)
    safekeeping.keep(safekeeping.folder_of(project), files, _LONGEST)
