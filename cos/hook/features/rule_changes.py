"""An unattended agent's change to the rules or to `cos.toml` never takes effect.

One that its command shows is denied. One that it makes unseen is undone if the command named the
file. Otherwise it may be a person's, so the file stays, and agents keep the former rules until a
person is there again.
"""

from __future__ import annotations

import os
import time

from cos.events import Results
from cos.gate.outcome import Notify, Tell
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember, Store
from cos.hook.features.audit import Unaudited, may_write_unseen
from cos.model import some
from cos.project import CONFIG, find, git
from cos.record import Record
from cos.store import facts, host_files, kept_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects


class Watched(Record):
    calls: tuple[str, ...] = ()  # Those that are running.
    reported: tuple[str, ...] = ()  # The changed files of which the user has been told.


def before_call(context: Context) -> Effects:
    if not may_write_unseen(context):
        return
    memory = context.recall(Watched)
    call = context.event.call
    yield Remember(memory.but(calls=(*memory.calls, call)))
    yield Afterwards(kept_rules.begin_watch, (context.project, _places(context), call))


def _places(context: Context) -> kept_rules.Places:
    index = context.index
    if not index.reads_agent_files:
        return kept_rules.Places(index.rule_folders)
    project = context.project
    companions = []
    for name in host_files.watched(index, "companion"):
        if not os.path.isabs(name) and project.relative(project.path(name)):
            companions.append(name)
    governed = dict.fromkeys(["", *host_files.watched_folders(index)])
    return kept_rules.Places(index.rule_folders, tuple(governed), tuple(companions))


def after_calls(context: Context) -> Effects:
    memory = context.recall(Watched)
    ended = list(memory.calls)
    if isinstance(context.event.what, Results):
        returned = {result.call for result in context.event.what.results}
        ended = [call for call in ended if call in returned]
    if not ended:
        return
    changed = kept_rules.changed(context.project)
    own = _named_by_the_agent(context, changed + _new_projects(context))
    if own:
        yield from _undo(context, own)
    others = tuple(name for name in changed if name not in own)
    if others and others != memory.reported:
        yield Afterwards(kept_rules.add_committed, (context.project, context.agent.started))
        yield Notify(
            f"{some(others)} changed while a command of the unattended session "
            f"{context.who.session} ran. Agents keep the former rules until your next message "
            "or `cos back`."
        )
        yield Tell(
            f"cos: {some(others)} changed, but the former rules hold until a person is back. "
            "Leave that as it is, mention it in your report, and go on."
        )
    running = tuple(call for call in memory.calls if call not in ended)
    yield Remember(Watched(running, others))
    yield Afterwards(kept_rules.end_watch, (context.project, ended))


def _new_projects(context: Context) -> list[str]:
    """A `cos.toml` takes its folder away from this project's rules. Each by that file's path."""
    from cos.hook import blame

    project = context.project
    if not (project.git_top and blame.has_named(context, CONFIG, context.recall(Unaudited).since)):
        return []
    found = []
    for name in git(project.root, "ls-files", "-z", "--others", "--exclude-standard").split("\0"):
        if name.endswith(f"/{CONFIG}"):
            inner = find(os.path.dirname(project.path(name)))
            if not os.path.exists(inner.ledger):
                found.append(name)
    return found


def _named_by_the_agent(context: Context, changed: list[str]) -> list[str]:
    if not changed:
        return []
    from cos.hook import blame

    return blame.named_by_the_agent(context, changed, context.recall(Unaudited).since)


def _undo(context: Context, names: list[str]) -> Effects:
    project = context.project
    aside = os.path.join(project.state, "undone", time.strftime("%Y%m%d-%H%M%S"))
    yield Afterwards(kept_rules.put_back, (project, names, aside))
    for name in names:
        yield Store(facts.add, (context.who, "slipped", name, "undone"))
    yield Notify(
        f"the unattended session {context.who.session} changed {some(names)}. "
        f"That was undone, and its version is in {aside}"
    )
    yield Tell(
        f"cos: {some(names)} cannot be changed in an unattended run, so your change was undone. "
        f"Offer a change of rule with `{context.cos()} propose`."
    )
