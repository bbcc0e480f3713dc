"""Which checks and waivers hold in a turn, from one message of the user's to the next."""

from __future__ import annotations

import json
import os

from cos.checks import waivers
from cos.checks.scopes import Scopes
from cos.checks.waivers import Waiver
from cos.corpus.demands import Check
from cos.events import Prompt, Results
from cos.gate.outcome import Notify
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember
from cos.project import Project
from cos.record import Record
from cos.store import checks as queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cos.hook.features import Effects

_KEPT_SECONDS = 30 * 86_400


class Turn(Record):
    began: float = 0
    head: str = ""  # The commit that was checked out then, or at `interrupted_since`.
    interrupted_since: float = 0  # When the first of some turns began that never ended.
    digest: str = ""  # Of the checks that there were then. They hold until the turn ends.
    root: str = ""  # Of the checkout that had them. Another one may have others.
    sent_back: int = 0
    waivers: tuple[tuple[str, str], ...] = ()  # The rules and reasons in the agent's commits.
    told: tuple[str, ...] = ()  # What the user has been told in this turn.
    # These two outlast the turn.
    warned: tuple[str, ...] = ()  # The rules of which the agent has been warned.
    broken: tuple[tuple[str, str], ...] = ()  # Each rule and file that is not mended yet.

    @property
    def time_of_head(self) -> float:
        return self.interrupted_since or self.began


def begin(context: Context) -> Effects:
    """At a person's message, or where a session or a subagent starts."""
    what = context.event.what
    turn = context.recall(Turn)
    if parent := context.parent():
        theirs = context.but(agent=parent).recall(Turn)
        turn = turn.but(head=theirs.head, interrupted_since=theirs.interrupted_since)
        yield Remember(turn.but(began=theirs.began, digest=theirs.digest, root=theirs.root))
    elif (isinstance(what, Prompt) and what.human) or not turn.began:
        digest = context.index.checks_digest
        head = waivers.head_of(context.project) if context.project.git_top else ""
        new = Turn(context.now, head, digest=digest, warned=turn.warned, broken=turn.broken)
        new = new.but(root=context.project.root)
        if context.agent.memory.get("OwnChanges", {}).get("files"):
            # The last turn was interrupted. Its changes are still to be judged, committed or not.
            new = new.but(head=turn.head, interrupted_since=turn.time_of_head, waivers=turn.waivers)
        yield Remember(new)
        if digest and not os.path.exists(_copy(context.project, digest)):
            yield Afterwards(_keep, (context.project, digest, queries.as_stored(context.index)))


def _copy(project: Project, digest: str) -> str:
    return os.path.join(project.state, "checks", f"{digest}.json")


def _keep(project: Project, digest: str, checks: list[str]) -> None:
    import time

    from cos.files import write_raw

    path = _copy(project, digest)
    write_raw(path, json.dumps(checks))
    for entry in os.scandir(os.path.dirname(path)):
        try:
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(entry.path)
        except FileNotFoundError:
            continue  # Another hook was quicker.


def lost(context: Context) -> list[Check]:
    """Those that were removed or narrowed in this turn."""
    digest = context.recall(Turn).digest
    path = _copy(context.project, digest)
    if digest in ("", context.index.checks_digest) or not os.path.exists(path):
        return []
    from cos.checks import losses

    with open(path, "rb") as file:
        former = queries.unpacked(json.load(file))
    return losses.lost(former, queries.every(context.index))


def in_force(context: Context, paths: Iterable[str] = (), keys: Iterable[str] = ()) -> Scopes:
    """At least all that concern these paths, or have these keys in the index."""
    return _binding(context, queries.near(context.index, paths, keys))


def all_in_force(context: Context) -> Scopes:
    return _binding(context, queries.every(context.index))


def _binding(context: Context, checks: list[Check]) -> Scopes:
    checks = lost(context) + checks  # First, or one that has become a warning would count as that.
    if context.agent.works_alone:
        checks = [check for check in checks if check.is_error]  # The others' rules are withheld.
    return Scopes(context.index, checks)


def waivers_in_force(context: Context) -> list[Waiver]:
    """A person's holds until the next commit, and the agent's own for this turn."""
    turn = context.recall(Turn)
    declared = waivers.declared(context.project)
    of_persons = [one for one in declared if not one.session]
    found = waivers.until_the_next_commit(context.project, of_persons)
    if not context.agent.works_alone:
        found += [Waiver(one.rule, one.reason) for one in _of_this_turn(context, declared)]
        found += [Waiver(rule, reason) for rule, reason in turn.waivers]
    return found


def _of_this_turn(context: Context, declared: list[waivers.Declared]) -> list[waivers.Declared]:
    began = context.recall(Turn).began
    return [one for one in declared if one.session == context.who.session and one.at >= began]


def announce_waivers(context: Context) -> Effects:
    """The agent has run `cos waive`."""
    assert isinstance(context.event.what, Results)
    lines = []
    for one in _of_this_turn(context, waivers.declared(context.project)):
        lines.append(waiver_notice(context, one.rule, one.reason))
    turn = context.recall(Turn)
    new = [line for line in dict.fromkeys(lines) if line not in turn.told]
    yield Remember(turn.but(told=(*turn.told, *new)))
    yield from map(Notify, new)


def waiver_notice(context: Context, rule: str, reason: str) -> str:
    from cos.masking import masked

    return f"[#{rule}] is waived in session {context.who.session}: {masked(reason)}"
