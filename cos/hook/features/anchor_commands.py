"""A shell command that holds `cos anchor` is about to run, or was denied."""

from __future__ import annotations

from cos.events import Shell
from cos.gate.outcome import Deny
from cos.hook.anchoring import DeniedCalls, anchor_calls
from cos.hook.context import Context
from cos.hook.effects import Remember, Rewrite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects


def prepare(context: Context) -> Effects:
    what = context.event.what
    assert isinstance(what, Shell)
    if isinstance(context.verdict, Deny):
        yield Remember(DeniedCalls((*context.recall(DeniedCalls).ids[-9:], context.event.call)))
    elif context.who.is_subagent and not context.host.agent_variable:
        yield from _name_the_subagent(context, what.command)


def _name_the_subagent(context: Context, command: str) -> Effects:
    """In this host a subagent's shell does not know whose it is, so each call is told."""
    assert context.script
    if not context.who.agent.replace("-", "").isalnum():
        return  # Such an id could not stand in a command unquoted.
    calls = anchor_calls(context.script)
    ends = {call.end for call in calls if call.end and "--pin" not in call.words}
    data = command.encode(errors="replace")
    for end in sorted(ends, reverse=True):
        data = data[:end] + f" --agent {context.who.agent}".encode() + data[end:]
    if ends:
        yield Rewrite(data.decode())
