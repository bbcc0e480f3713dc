"""Housekeeping when a session starts, hears from the user, and stops."""

from __future__ import annotations

import os

from cos import project
from cos.continuity import blocked
from cos.events import End, Prompt
from cos.gate.outcome import Deny, Notify, Tell
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember, Store, Update
from cos.model import some
from cos.record import Record
from cos.store import agents, kept_rules
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects


def on_start(context: Context) -> Effects:
    has_rules = context.index.has_rules()
    if has_rules and context.agent.task is None:
        from cos.store import search

        # Now, so that the first prompt's shortlist need not wait for it.
        yield Afterwards(search.prepare, (context.index,))
    if unread := context.index.unread_files():
        fault = f"cannot read {some(unread)}; `cos check` says why"
        if not has_rules:
            fault = f"the gate is off: {fault}"
            yield Tell(f"cos: {fault}")
        yield Notify(fault)
    elif not has_rules and (main := _main_checkout_with_rules(context)):
        yield Notify(f"the gate is off: {main} has rules, and this worktree has none; commit them")


def _main_checkout_with_rules(context: Context) -> str:
    here = context.project
    top = os.path.dirname(here.git_common)
    if not here.git_top or top == here.git_top:
        return ""
    main = project.find(os.path.join(top, os.path.relpath(here.root, here.git_top)))
    if (
        main.state == here.state
        and Index(main, audience=context.index.audience, keep=False).has_rules()
    ):
        return main.root
    return ""


def refuse_a_stale_call(context: Context) -> Effects:
    """The gate counts rules as held once any agent that shares it has had them."""
    from cos.gate import messages
    from cos.hook.translation import governed_commands

    if context.settings.gate_mode == "enforce" and (context.paths or governed_commands(context)):
        yield Deny("loading", f"cos: {messages.LOADING} {messages.sent_after_the_call('')}")


def on_prompt(context: Context) -> Effects:
    prompt = context.event.what
    assert isinstance(prompt, Prompt)
    if prompt.human:
        yield Afterwards(blocked.clear, (context.project, context.who.session))


def accept_rule_changes(context: Context) -> Effects:
    """A person is there again, so what `rule_changes` has held back takes effect."""
    prompt = context.event.what
    assert isinstance(prompt, Prompt)
    if not (prompt.human and context.agent.attended) or context.agent.works_alone:
        return
    if changed := kept_rules.changed(context.project):
        yield Afterwards(kept_rules.accept, (context.project,))
        yield Notify(
            f"{some(changed)} changed while an unattended agent was at work. "
            "That change holds from now on; `git diff` shows it."
        )


class GaveUp(Record):
    """A subagent has said that it is blocked."""


def note_giving_up(context: Context) -> Effects:
    if context.who.is_subagent and not blocked.reason(context.project, context.who.session):
        yield Remember(GaveUp())


def on_stop(context: Context) -> Effects:
    if context.reply.denial:
        return  # It is sent back.
    is_end = isinstance(context.event.what, End)
    if is_end:
        yield Store(agents.end_subagents, (context.who.session,))
    if GaveUp.__name__ in context.agent.memory:
        # Its parent hears why, and is blocked only if it says so itself.
        yield Afterwards(blocked.clear, (context.project, context.who.session))
    has_ended = is_end or context.who.is_subagent
    if has_ended:
        yield Update({"ended": True})
    if has_ended or not context.agent.gate.pending:  # A client that is killed sends no end.
        from cos.store import deliveries

        # If it is resumed, the pages that it still lacks are planned again.
        yield Store(deliveries.drop, (context.who,))
