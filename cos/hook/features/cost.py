"""What cos costs a session beside its rules: requests to the model, and replies by the user.

A step is one response of the model with its calls. It is an extra request if cos denied one of
them, or if they all were `cos anchor`, which also fetches pages.
"""

from __future__ import annotations

import os

from cos import caller
from cos.events import Prompt, Results
from cos.hook.context import Context
from cos.hook.effects import Remember, Store
from cos.record import Record
from cos.store import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cos.hook.features import Effects

# Around a `cos anchor` these do no work of their own, unless they show a file.
_TRIMMINGS = ("cd", "echo", "true", "cat", "head", "tail")


class Cost(Record):
    was_denied: bool = False  # The running step has been counted.
    has_waited: bool = False  # The wait for the user's next message has been counted.
    # Where a host reports each call alone: when each anchor returned, and the transcript's size.
    anchors: tuple[tuple[float, int], ...] = ()


def denial(context: Context) -> Effects:
    if not context.host.batches:
        step = context.host.step_at(context.event, context.host.position(context.event))
        yield Store(facts.add_extra_request, (context.who, step.id, "denial"))
        return
    cost = context.recall(Cost)
    if not cost.was_denied:
        yield Store(facts.add_extra_request, (context.who, "", "denial"))
        yield Remember(cost.but(was_denied=True))


def anchor_returns(context: Context) -> Effects:
    results = context.event.what
    assert isinstance(results, Results)
    cost = context.recall(Cost)
    if cost.was_denied or not _all_anchor(context, [one.command for one in results.results]):
        return
    if context.host.batches:
        yield Store(facts.add_extra_request, (context.who, "", "anchor"))
        return
    # The model may still be writing the step's other calls, so it is judged when the turn is over.
    anchor = (context.now, context.host.position(context.event))
    yield Remember(cost.but(anchors=(*cost.anchors, anchor)))


def step_ends(context: Context) -> Effects:
    yield Remember(context.recall(Cost).but(was_denied=False))


def judge_anchors(context: Context) -> Effects:
    cost = context.recall(Cost)
    for at, offset in cost.anchors:
        step = context.host.step_at(context.event, offset)
        if _all_anchor(context, step.commands):
            yield Store(facts.add_extra_request, (context.who, step.id, "anchor", at))
    yield Remember(cost.but(anchors=()))


def wait_begins(context: Context) -> Effects:
    """A program may wake the agent meanwhile. The user still has to reply only once."""
    cost = context.recall(Cost)
    if not cost.has_waited and caller.waits_for_replies(context.index, context.agent):
        yield Store(facts.add, (context.who, "wait"))
        yield Remember(cost.but(has_waited=True))


def wait_ends(context: Context) -> Effects:
    prompt = context.event.what
    assert isinstance(prompt, Prompt)
    if prompt.human:
        yield Remember(context.recall(Cost).but(has_waited=False))


def _all_anchor(context: Context, commands: Sequence[str]) -> bool:
    """There is one command for each call of a step. It is empty for a tool other than the shell."""
    return bool(commands) and all(
        _does_nothing_but_anchor(context, command) for command in commands
    )


def _does_nothing_but_anchor(context: Context, command: str) -> bool:
    if "anchor" not in command:
        return False
    from cos.hook.anchoring import is_for_this_project
    from cos.shell.cos_calls import cos_calls
    from cos.shell.reads import shown_files
    from cos.shell.script import Script

    cwd = os.path.abspath(context.event.cwd)
    script = Script(command, cwd)
    anchors = [call for call in cos_calls(script) if call.name == "anchor"]
    work = [one for one in script.commands if one.words[0] not in _TRIMMINGS]
    if len(work) > len(anchors) or shown_files(command, cwd):
        return False
    return any(is_for_this_project(context, call) for call in anchors)
