"""Writing down what became of a call, and telling the user what they should know of it."""

from __future__ import annotations

from cos.continuity import blocked
from cos.gate.outcome import Advise, Allow, Deny, Notify, Repair, Tell
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember, Store
from cos.hook.translation import governed_commands
from cos.model import some
from cos.record import Record
from cos.store import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

# The denials that features make, and record themselves.
_NOT_THE_GATES = ("claimed", "unattended", "full", "violation")


class Checkouts(Record):
    compared: tuple[str, ...] = ()  # The other checkouts whose rules were held against the first.


def objection(context: Context, reason: str, subject: str, why: str) -> Effects:
    """A feature's denial. Where the gate only advises, it is a word to the agent."""
    if context.settings.gate_mode == "enforce":
        yield Deny(reason, f"cos: {why}")
        yield Store(facts.add, (context.who, "denial", subject, reason))
    else:
        yield Tell(f"cos: {why}")


def call(context: Context) -> Effects:
    match context.verdict:
        case Deny(reason) if reason not in _NOT_THE_GATES:
            subject = (*context.paths, *governed_commands(context), "a commit or push")[0]
            yield Store(facts.add, (context.who, "denial", subject, reason))
        case Advise(reason):
            yield from _edits(context, "early-edit", reason)
        case Repair():
            yield from _edits(context, "edit", "repair")
        case Allow():
            yield from _edits(context, "edit", "")
            yield from _governing_rules(context)


def _edits(context: Context, kind: facts.Kind, detail: str) -> Effects:
    if not context.paths:
        return
    from cos.hook.features import writing

    yield from writing.begin(context, kind, detail)
    # At night a blocked agent may still leave a note, and the person has to find it in the morning.
    is_for_the_morning = context.agent.is_unattended and not context.agent.round
    if not is_for_the_morning:
        yield Afterwards(blocked.clear, (context.project, context.who.session))
    if rule_files := [path for path in context.paths if context.is_rule_file(path)]:
        yield Notify(f"an agent (session {context.who.session}) is changing {some(rule_files)}")


def _governing_rules(context: Context) -> Effects:
    """That a rule governed a call is a sign of its use."""
    commands = governed_commands(context)
    if not (context.paths or commands):
        return
    from cos.delivery.closure import governing
    from cos.store import graph

    held = context.agent.gate.held()
    used: set[str] = set()
    level = set(governing(context.index, context.paths, commands)).intersection(held)
    while level:
        used |= level
        # A rule that is only a title governs through its children.
        level = set(graph.children_of_textless(context.index, level)).intersection(held) - used
    if used:
        task = context.agent.task
        target = task.target if task else ""
        yield Store(facts.add_use, (context.who, "governed", sorted(used), target))


def other_checkout(context: Context) -> Effects:
    """An agent has moved to another worktree, which may lack rules that were never committed."""
    root = context.project.root
    if root == context.agent.root or root in context.recall(Checkouts).compared:
        return
    from cos import project
    from cos.store.index import Index

    yield Remember(Checkouts((*context.recall(Checkouts).compared, root)))
    first = Index(project.find(context.agent.root), audience=context.index.audience, keep=False)
    here = {(rule.id, rule.hash) for rule in context.index.outlines()}
    lacking = sorted({rule.id for rule in first.outlines() if (rule.id, rule.hash) not in here})
    if lacking:
        yield Notify(
            f"session {context.who.session} works in {root}, which lacks these rules as "
            f"{context.agent.root} has them: {some(lacking)}. Commit them, and merge them there."
        )
