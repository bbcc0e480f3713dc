"""While nobody watches, no agent throws away what another has changed and not committed."""

from __future__ import annotations

from cos.hook.context import Context
from cos.hook.features.checks.runs import first_words
from cos.hook.features.recording import objection
from cos.model import some
from cos.project import within
from cos.shell.writes import Named, Sweep
from cos.store import names, presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_DISCARDING = ("checkout", "clean", "reset", "restore", "stash", "switch")
_LATELY = 4 * 86_400  # Seconds. A claim ends with its session, but that session's work stays.


def refuse(context: Context) -> Effects:
    assert context.script
    commands = [first_words(command)[:2] for command in context.script.commands]
    if not any(["git", verb] in commands for verb in _DISCARDING):
        return
    places = [write.path for write in context.writes if isinstance(write, Named | Sweep)]
    project = context.project
    for session, root, _ in presence.lately_seen(context.ledger, context.now - _LATELY):
        if session == context.who.session or root != project.root:
            continue
        at_stake = []
        for path in presence.edited(context.ledger, session, context.now - _LATELY):
            is_a_file = path.isprintable() and not path.endswith("/")
            if is_a_file and any(within(project.path(path), place) for place in places):
                at_stake.append(path)
        if uncommitted := _uncommitted(context, at_stake):
            why = (
                f"this would discard what agent {names.of(context.ledger, session)} has changed "
                f"in {some(uncommitted)}, and nobody is there to allow that. "
                "Name other files, or undo your own lines with an edit."
            )
            yield from objection(context, "unattended", uncommitted[0], why)
            return


def _uncommitted(context: Context, paths: list[str]) -> list[str]:
    if not (paths and context.project.git_top):
        return []
    from cos.checks import diffs

    base = diffs.head_or_nothing(context.project)
    changed = diffs.working_tree(context.project, base).blobs
    return [path for path in paths if path in changed]
