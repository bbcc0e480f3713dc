"""Which projects an event concerns. Nearly always one, but an agent can work in several."""

from __future__ import annotations

import os

from cos import project
from cos.continuity.state import CURRENT
from cos.events import Edit, End, Event, Prompt, Results, Start, Stop
from cos.hosts.base import Host
from cos.project import CONFIG, Project
from cos.store import agents
from cos.store.index import Index
from cos.store.ledger import HOOK_PATIENCE, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def shares(host: Host, event: Event, written: list[str]) -> list[tuple[Index, list[str]]]:
    """Each project with the paths that it judges. A path that lies in none goes to the agent's own project."""
    found: dict[str, tuple[Index, list[str]]] = {}  # By ledger, since worktrees share one gate.
    projects = {
        folder: project.find(folder) for folder in dict.fromkeys(map(os.path.dirname, written))
    }
    indexes = {
        root: _in_use(here, event)
        for root, here in {one.root: one for one in projects.values()}.items()
    }
    stray = []
    for path in written:
        if index := indexes[projects[os.path.dirname(path)].root]:
            found.setdefault(index.project.state, (index, []))[1].append(path)
        else:
            stray.append(path)
    if found and not stray and isinstance(event.what, Edit):
        return list(found.values())
    here = _own(host, event)
    if own := _anchored_in(host, event) or indexes.get(here.root) or _in_use(here, event):
        found.setdefault(own.project.state, (own, []))[1].extend(stray)
    return list(found.values())


def bystanders(host: Host, event: Event, served: list[str]) -> Iterator[tuple[Index, Event]]:
    """The agent's other projects must know of a reply, an end or a lost context. They say nothing to the model."""
    lost = isinstance(event.what, Start) and event.what.source in ("compact", "rewind")
    if not (lost or isinstance(event.what, Prompt | Stop | End)):
        return
    home = project.find(host.home())
    ledger = Ledger.existing(home, HOOK_PATIENCE)
    if ledger and (agent := agents.find(ledger, agents.Who(host.name, event.session, event.agent))):
        for other in (home, *map(project.find, agent.marks.others)):
            if other.state not in served and (index := _in_use(other, event)):
                yield index, event.but(heard=False, what=Start("rewind") if lost else event.what)


def _own(host: Host, event: Event) -> Project:
    """Where the agent is, unless only the project in which it started knows it."""
    here, home = project.find(event.cwd), project.find(host.home())
    return (
        home if home.root != here.root and not _knows(here, event) and _knows(home, event) else here
    )


def _anchored_in(host: Host, event: Event) -> Index | None:
    """The project in which `cos anchor` has just run. The one in which the agent started takes note of it."""
    asked = (
        [one for one in event.what.results if "anchor" in one.command]
        if isinstance(event.what, Results)
        else []
    )
    if not asked:
        return None
    from cos.session.orders import calls

    folder = next((call.cwd for result in asked for call in calls(result.command, event.cwd)), "")
    index, home = (
        _in_use(project.find(folder), event) if folder else None,
        project.find(host.home()),
    )
    if (
        index
        and index.project.state != home.state
        and (ledger := Ledger.existing(home, HOOK_PATIENCE))
    ):
        with ledger:
            agent = agents.find(ledger, agents.Who(host.name, event.session, event.agent))
            if agent and index.project.root not in agent.marks.others:
                agents.save(
                    ledger,
                    agent.but(
                        marks=agent.marks.but(others=(*agent.marks.others, index.project.root))
                    ),
                )
    return index


def _knows(here: Project, event: Event) -> bool:
    ledger = Ledger.existing(here, HOOK_PATIENCE)
    return bool(
        ledger and agents.select(ledger, "session = ? AND root = ?", event.session, here.root)
    )


def _in_use(here: Project, event: Event) -> Index | None:
    """None for a folder that has neither rules nor state: there cos says nothing and writes nothing."""
    has_state = os.path.exists(here.ledger) or os.path.exists(here.path(CURRENT))
    # A personal corpus holds in every repository, but does not make a project of every folder.
    signs = (here.path(CONFIG), here.path("rules"), project.user_config() if here.git_top else "")
    if not (has_state or any(map(os.path.lexists, signs))):
        return None
    index = Index(here, thorough=isinstance(event.what, Start | Prompt), patience=HOOK_PATIENCE)
    return index if has_state or index.has_rules() or index.unread_files() else None
