"""Serving an event: decide with no lock held, then write in one short transaction."""

from __future__ import annotations

import os
import time

from cos import caller
from cos.events import Edit, Event, Printed, Prompt, Reply, Results, Shell, Start
from cos.gate import outcome as gate
from cos.gate.step import step
from cos.hook import effects, features, projects, translation
from cos.hook.context import Context
from cos.hook.facts import HookFacts
from cos.hosts.base import Host
from cos.model import size_of
from cos.record import Record
from cos.store import agents
from cos.store.agents import Agent, Who
from cos.store.ledger import HOOK_PATIENCE, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cos.shell.script import Script

_NOTHING = Reply()
_HEARTBEAT = 30.0  # Seconds between writes that say nothing but "still here".


class _Decision(Record):
    context: Context
    stores: tuple[effects.Store, ...] = ()
    actions: tuple[effects.Afterwards, ...] = ()


def handle(host: Host, event: Event, reply: Reply = _NOTHING) -> Reply:
    """`reply` has what was said of the events before this one."""
    script = None
    if isinstance(event.what, Shell):
        from cos.shell.script import Script

        script = Script(event.what.command, os.path.abspath(event.cwd))
    for share in projects.concerned(host, event, translation.writes_of(event, script)):
        if not reply.denial:
            reply = _serve(host, share, script, reply)
    return reply


def _serve(host: Host, share: projects.Share, script: Script | None, reply: Reply) -> Reply:
    """Add one project's answer to the reply."""
    event = share.event
    ledger = Ledger(share.index.project, HOOK_PATIENCE)
    who = Who(host.name, event.session, event.agent)
    reply = _told(reply, _relayed(share, ledger, who))
    while True:
        stored = agents.find(ledger, who)
        agent = _as_of_now(host, share, ledger, who, stored)
        context = Context(
            host=host,
            event=event,
            index=share.index,
            ledger=ledger,
            now=time.time(),
            script=script,
            writes=share.writes,
            paths=translation.edited_paths(share.index, share.writes, script),
            agent=agent,
            former=agent.gate,
            reply=reply,
        )
        decision = _decide(context)
        if _commit(decision, stored):
            break
    for later in decision.actions:
        later.action(*later.arguments)
    return decision.context.reply


def _relayed(share: projects.Share, ledger: Ledger, who: Who) -> str:
    """Do what the agent's commands could not, in their sandbox. Returns what to tell it."""
    what = share.event.what
    if not (isinstance(what, Results) and share.event.heard):
        return ""
    outputs = [one.output for one in what.results if one.command and "COS_RELAY" in one.output]
    if not outputs:
        return ""
    from cos.sandbox import relay

    return "\n".join(relay.take_up(share.index, ledger, who, "\n".join(outputs)))[:3000]


def _as_of_now(
    host: Host, share: projects.Share, ledger: Ledger, who: Who, stored: Agent | None
) -> Agent:
    """The agent's row, with what the event itself says of it."""
    event = share.event
    agent = stored
    if agent is None or translation.begins_anew(event):
        now = time.time()
        mark = os.environ.get("COS_ROUND", "")
        agent = Agent(who, share.index.project.root, event.transcript, now, now, round=mark)
        if stored:
            agent = agent.but(version=stored.version)
        if who.is_subagent and (parent := agents.find(ledger, who.but(agent=who.session))):
            agent = agent.but(root=parent.root, away=parent.away, window=parent.window)
            agent = agent.but(unattended=parent.unattended)
    is_a_new_client = stored is None or event.what == Start("resume")
    if not who.is_subagent and (is_a_new_client or translation.begins_anew(event)):
        mode = host.variable_of_the_session(event, caller.MODE)
        agent = agent.but(unattended=caller.means_unattended(mode))
    # `cos anchor` needs to know it too, and only a hook can ask the host.
    if stored is None or isinstance(event.what, Start | Prompt):
        agent = agent.but(attended=host.attended(event))
    # Whoever starts a client in a terminal is there, whatever they have said.
    is_headless = not (agent.attended or who.is_subagent or agent.round)
    if is_a_new_client and is_headless and os.path.exists(share.index.project.away_mark):
        agent = agent.but(away=True)
    return agent.but(
        ended=False,
        unattended=caller.is_unattended(agent),
        window=event.window or agent.window,
        transcript=event.transcript or agent.transcript,
    )


def _decide(context: Context) -> _Decision:
    """Nothing is written here, so it can be done again if another hook was quicker."""
    decision = _Decision(context)
    for feature in features.listening(features.BEFORE_THE_GATE, context):
        if not decision.context.reply.denial:
            decision = _with_effects(decision, feature(decision.context))
    if not decision.context.reply.denial:
        decision = _through_the_gate(decision)
    elif _is_a_violating_edit(decision.context):
        decision = _with_the_gates_denial(decision)
    for feature in features.listening(features.AFTER_THE_GATE, decision.context):
        decision = _with_effects(decision, feature(decision.context))
    return decision


def _through_the_gate(decision: _Decision) -> _Decision:
    context = decision.context
    facts = HookFacts(context)
    state, verdict, gate_effects = step(context.agent.gate, translation.for_gate(context), facts)
    context = context.but(agent=context.agent.but(gate=state), verdict=verdict)
    wanted = [facts.in_hook_terms(effect) for effect in gate_effects]
    if isinstance(verdict, gate.Deny):
        wanted.append(verdict)
    return _with_effects(decision.but(context=context), wanted)


def _is_a_violating_edit(context: Context) -> bool:
    verdict = context.verdict
    is_a_violation = isinstance(verdict, gate.Deny) and verdict.reason == "violation"
    return is_a_violation and isinstance(context.event.what, Edit)


def _with_the_gates_denial(decision: _Decision) -> _Decision:
    """If the gate would deny the mended edit, the agent hears that now, and saves a step."""
    first = decision.context
    gated = _through_the_gate(decision)
    second = gated.context
    if not isinstance(second.verdict, gate.Deny):
        return decision  # The gate has counted the edit as made, which it is not.
    both = f"{first.reply.denial}\n\n{second.reply.denial}"
    channel = first.host.channel
    if isinstance(channel, Printed) and size_of(both) > channel.denial_size:
        return decision
    reply = second.reply.but(denial=both)
    return gated.but(context=second.but(reply=reply, verdict=first.verdict))


def _with_effects(decision: _Decision, wanted: Iterable[effects.FeatureEffect]) -> _Decision:
    for effect in wanted:
        if isinstance(effect, effects.Store):
            decision = decision.but(stores=(*decision.stores, effect))
        elif isinstance(effect, effects.Afterwards):
            decision = decision.but(actions=(*decision.actions, effect))
        else:
            decision = decision.but(context=_changed(decision.context, effect))
    return decision


def _changed(context: Context, effect: effects.FeatureEffect) -> Context:
    reply = context.reply
    agent = context.agent
    match effect:
        case gate.Tell(text) if context.event.heard:
            return context.but(reply=_told(reply, text))
        case gate.Notify(text):
            return context.but(reply=reply.but(notice=f"{reply.notice}\ncos: {text}".strip()))
        case gate.Deny(_, text):
            return context.but(reply=reply.but(denial=text), verdict=effect)
        case effects.Rewrite(command):
            return context.but(reply=reply.but(command=command))
        case effects.ShowStatus(line):
            return context.but(reply=reply.but(status=line))
        case effects.Remember(memory):
            remembered = agent.memory | {type(memory).__name__: memory.fields()}
            return context.but(agent=agent.but(memory=remembered))
        case effects.Update(columns):
            return context.but(agent=agent.but(**columns))
    return context


def _told(reply: Reply, text: str) -> Reply:
    if reply.context and text:
        return reply.but(context=f"{reply.context}\n\n{text}")
    return reply.but(context=reply.context or text)


def _commit(decision: _Decision, stored: Agent | None) -> bool:
    """False if another hook has changed this agent meanwhile, so that the decision is stale."""
    context = decision.context
    agent = context.agent
    needs_saving = agent != stored or context.now - agent.seen >= _HEARTBEAT
    if not (needs_saving or decision.stores):
        return True
    with context.ledger:
        if agents.version(context.ledger, agent.who) != agent.version:
            return False
        for store in decision.stores:
            store.query(context.ledger, *store.arguments)
        if needs_saving:
            agents.save(context.ledger, agent.but(seen=context.now))
    return True
