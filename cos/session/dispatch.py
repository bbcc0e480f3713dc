"""Handing an event to its handler, in each project that it concerns."""

from __future__ import annotations

import os

from cos.delivery import gate
from cos.events import (
    Edit,
    End,
    Event,
    Inquiry,
    OtherTool,
    Prompt,
    Reply,
    Results,
    Shell,
    Start,
    Stop,
)
from cos.hosts.base import Host
from cos.session import projects, sharing
from cos.session.visit import Visit
from cos.store import agents
from cos.store.index import Index
from cos.store.ledger import HOOK_PATIENCE, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.shell.script import Script


def handle(host: Host, event: Event) -> Reply:
    script = None
    if isinstance(event.what, Shell):
        from cos.shell.script import Script

        script = Script(event.what.command, os.path.abspath(event.cwd))
    shares = projects.shares(host, event, _written(event, script))
    reply = Reply()
    for index, written in shares:
        if not reply.denial:
            reply = _visit(host, event, index, written, script, reply)
    for index, echo in projects.bystanders(
        host, event, [index.project.state for index, _ in shares]
    ):
        reply = reply.but(notice=_visit(host, echo, index, [], None, reply).notice)
    return reply


def _visit(
    host: Host, event: Event, index: Index, written: list[str], script: Script | None, before: Reply
) -> Reply:
    ledger = Ledger(index.project, HOOK_PATIENCE)
    outcomes = _errands(host, event, index, ledger)
    while True:
        visit = Visit(host, event, index, ledger)
        visit.tell(before.context)
        visit.tell("\n".join(outcomes)[:3000])
        _decide(visit, written, script)
        if visit.commit():
            reply = visit.reply()
            return reply.but(notice=f"{before.notice}\n{reply.notice}".strip())


def _errands(host: Host, event: Event, index: Index, ledger: Ledger) -> list[str]:
    results = event.what.results if isinstance(event.what, Results) else ()
    asked = [
        result.output for result in results if result.command and "COS_ERRAND" in result.output
    ]
    if not asked:
        return []
    from cos.sandbox.relay import take_up

    return take_up(
        index, ledger, agents.Who(host.name, event.session, event.agent), "\n".join(asked)
    )


def _decide(visit: Visit, written: list[str], script: Script | None) -> None:
    pending = gate.pending_of(visit.gate)
    if pending and pending.pushed and not isinstance(visit.event.what, Start):
        from cos.session import proof, sending

        if cut := proof.witness(visit):
            sending.shrink(visit, cut)
    # The rules that return with the user can come with the result of a command that only reads.
    later = isinstance(visit.event.what, Start) or (script and not written and not visit.agent.away)
    if visit.agent.away != visit.agent.marks.away and visit.event.heard and not later:
        from cos.session import unattended

        unattended.announce(visit)
    match what := visit.event.what:
        case Edit() | Shell() | OtherTool():
            from cos.session import guard

            guard.before_tool(visit, written, script)
        case Results():
            from cos.session import results

            results.after_tools(visit, what)
        case Start():
            from cos.session import start

            start.on_start(visit, what)
        case Prompt():
            from cos.session import prompt

            prompt.on_prompt(visit, what)
        case Stop() | End():
            from cos.session import stop

            stop.on_stop(visit, what)
        case Inquiry():
            from cos.session import course

            course.on_inquiry(visit, what)
    sharing.keep_claims(visit)
    if visit.host.self_compacts:
        from cos.session import course

        visit.status = course.status_line(visit)


def _written(event: Event, script: Script | None) -> list[str]:
    if isinstance(event.what, Edit):
        return [
            os.path.abspath(os.path.join(event.cwd, os.path.expanduser(path)))
            for path in event.what.paths
        ]
    return script.writes if script else []
