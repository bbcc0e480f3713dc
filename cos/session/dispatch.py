"""Finding an event's project, and handing the event to its handler."""

from __future__ import annotations

import os

from cos import project
from cos.continuity.state import CURRENT
from cos.events import Edit, End, Event, Inquiry, OtherTool, Prompt, Reply, Results, Shell, Start, Stop
from cos.hosts.base import Host
from cos.preflight import gate
from cos.project import CONFIG, Project
from cos.session import sharing
from cos.session.visit import Visit
from cos.store import agents
from cos.store.index import Index
from cos.store.ledger import HOOK_PATIENCE, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cos.hosts.shell import Script


def handle(host: Host, event: Event) -> Reply:
    script = None
    if isinstance(event.what, Shell):
        from cos.hosts.shell import Script

        script = Script(event.what.command, os.path.abspath(event.cwd))
    index = _index(host, event, script)
    if index is None:
        return Reply()
    ledger = Ledger(index.project, HOOK_PATIENCE)
    outcomes = _errands(host, event, index, ledger)
    while True:
        visit = Visit(host, event, index, ledger)
        visit.tell("\n".join(outcomes)[:3000])
        _decide(visit, script)
        if visit.commit():
            return visit.reply()


def _errands(host: Host, event: Event, index: Index, ledger: Ledger) -> list[str]:
    results = event.what.results if isinstance(event.what, Results) else ()
    asked = [result.output for result in results if result.command and "COS_ERRAND" in result.output]
    if not asked:
        return []
    from cos.commands.errands import take_up

    return take_up(index, ledger, agents.Who(host.name, event.session, event.agent), "\n".join(asked))


def _decide(visit: Visit, script: Script | None) -> None:
    pending = gate.pending_of(visit.gate)
    if pending and pending.pushed and not isinstance(visit.event.what, Start):
        from cos.session import proof, sending

        if cut := proof.witness(visit):
            sending.shrink(visit, cut)
    if visit.agent.away != visit.agent.marks.away and visit.event.heard and not isinstance(visit.event.what, Start):
        from cos.session import unattended

        unattended.announce(visit)
    match what := visit.event.what:
        case Edit() | Shell() | OtherTool():
            from cos.session import guard

            guard.before_tool(visit, _written(visit.event, script), script)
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
        return [os.path.abspath(os.path.join(event.cwd, os.path.expanduser(path))) for path in event.what.paths]
    return script.writes if script else []


def _index(host: Host, event: Event, script: Script | None) -> Index | None:
    """The edited file's project if it uses cos; else the one that knows this session; else where the agent is."""
    thorough = isinstance(event.what, Start | Prompt)
    folders = dict.fromkeys(os.path.dirname(path) for path in _written(event, script)[:20])
    for found in _projects(*folders, *_signalled(event)):
        if (index := _in_use(found, thorough)) is not None:
            return index
    here, *others = _projects(event.cwd, host.home())
    if others and not _knows(here, event) and _knows(others[0], event):
        here = others[0]
    return _in_use(here, thorough)


def _signalled(event: Event) -> list[str]:
    """The folder in which `cos anchor` ran."""
    if not isinstance(event.what, Results):
        return []
    asked = [result for result in event.what.results if "anchor" in result.command]
    if not asked:
        return []
    from cos.session.orders import calls

    return [call.cwd for result in asked for call in calls(result.command, event.cwd)][:1]


def _projects(*folders: str) -> Iterator[Project]:
    yield from {(found := project.find(folder)).root: found for folder in folders}.values()


def _knows(here: Project, event: Event) -> bool:
    ledger = Ledger.existing(here, HOOK_PATIENCE)
    return bool(ledger and agents.select(ledger, "session = ? AND root = ?", event.session, here.root))


def _in_use(here: Project, thorough: bool) -> Index | None:
    """None for a folder that has neither rules nor state: there cos says nothing and writes nothing."""
    has_state = os.path.exists(here.ledger) or os.path.exists(here.path(CURRENT))
    # A personal corpus holds in every repository, but does not make a project of every folder.
    signs = (here.path(CONFIG), here.path("rules"), project.user_config() if here.git_top else "")
    if not (has_state or any(map(os.path.lexists, signs))):
        return None
    index = Index(here, thorough=thorough)
    return index if has_state or index.has_rules() or index.problems("code = 'unreadable-file'") else None
