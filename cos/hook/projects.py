"""Which projects an event concerns. Nearly always one, but an agent can work in several."""

from __future__ import annotations

import os

from cos import caller, project
from cos.events import Edit, Event, Prompt, Results, Shell, Start
from cos.hook import translation, visited
from cos.hosts.base import Host
from cos.project import CONFIG, CURRENT, Project
from cos.record import Record
from cos.shell.writes import Named, Write
from cos.store import agents, audiences
from cos.store.index import Index
from cos.store.ledger import HOOK_PATIENCE, Ledger


class Share(Record):
    """One project's part in an event."""

    index: Index
    event: Event
    writes: list[Write]


def concerned(host: Host, event: Event, writes: list[Write]) -> list[Share]:
    home = project.find(host.home())  # Where the session began.
    if isinstance(event.what, Results) and _has_lost_its_cache(home):
        from cos.hook.features import hook_files

        hook_files.put_back_at_once(home, agents.Who(host.name, event.session, event.agent))
    shares = _written_in(host, event, writes, home)
    for share in shares:
        if share.index.project.state != home.state:
            visited.add(host.name, event.session, share.index.project.root)
    if isinstance(event.what, Edit | Shell):
        return shares
    return shares + _further(host, event, home, shares)


def _has_lost_its_cache(here: Project) -> bool:
    return not os.path.isdir(here.cache) and os.path.exists(here.ledger)


def speaking(host: Host, event: Event) -> Index | None:
    """The rules of the one project whose answer to a start reaches the model."""
    shares = concerned(host, event, [])
    return shares[0].index if shares else None


def _written_in(host: Host, event: Event, writes: list[Write], home: Project) -> list[Share]:
    """Each project that the call writes in, and the agent's own, which judges all other paths."""
    shares: dict[str, Share] = {}  # By ledger, since a repository's worktrees share one gate.
    projects: dict[str, Project] = {}  # By folder. A command may name hundreds of files in one.
    indexes: dict[str, Index | None] = {}  # By root.

    def index_of(here: Project) -> Index | None:
        if here.root not in indexes:
            indexes[here.root] = _in_use(host, event, here, writes)
        return indexes[here.root]

    def writes_in(index: Index) -> list[Write]:
        return shares.setdefault(index.project.state, Share(index, event, [])).writes

    elsewhere = []
    for write in writes:
        folder = os.path.dirname(write.path) if isinstance(write, Named) else write.path
        if folder not in projects:
            projects[folder] = project.find(folder)
        if index := index_of(projects[folder]):
            writes_in(index).append(write)
        else:
            elsewhere.append(write)
    if isinstance(event.what, Edit) and shares and not elsewhere:
        return list(shares.values())
    anchored_in = _anchored_in(event)
    own = (anchored_in and index_of(anchored_in)) or index_of(_own(event, home))
    if own:
        writes_in(own).extend(elsewhere)
    return list(shares.values())


def _further(host: Host, event: Event, home: Project, served: list[Share]) -> list[Share]:
    """The agent's other projects must hear of replies, results, ends and lost contexts too."""
    roots = visited.roots(host.name, event.session)
    if not roots:
        return []
    states = {share.index.project.state for share in served}
    further: list[Share] = []
    for other in (home, *map(project.find, roots)):
        if other.state in states or not _has_met(other, event.session):
            continue
        states.add(other.state)
        if index := _in_use(host, event, other, []):
            # Only one project speaks to the model. The others' rules return with their next edit.
            is_first = not (served or further)
            further.append(Share(index, event if is_first else _overheard(event), []))
    return further


def _overheard(event: Event) -> Event:
    if isinstance(event.what, Start):
        source = event.what.source
        # The same loss, without the history or the `always` rules.
        event = event.but(what=Start("rewind" if source == "compact" else source))
    return event.but(heard=False)


def _own(event: Event, home: Project) -> Project:
    """Where the agent is, unless it has only stepped out of the project in which it began."""
    here = project.find(event.cwd)
    if here.state == home.state or _began_in(here, event.session):
        return here
    if _began_in(home, event.session):
        return home
    return here


def _anchored_in(event: Event) -> Project | None:
    """The project in which `cos anchor` has just run."""
    if not isinstance(event.what, Results):
        return None
    for result in event.what.results:
        if "anchor" in result.command:
            from cos.shell.cos_calls import cos_calls
            from cos.shell.script import Script

            for call in cos_calls(Script(result.command, os.path.abspath(event.cwd))):
                return project.find(call.cwd)
    return None


def _began_in(here: Project, session: str) -> bool:
    ledger = Ledger.existing(here, HOOK_PATIENCE)
    return bool(ledger and agents.knows(ledger, session, here.root))


def _has_met(here: Project, session: str) -> bool:
    ledger = Ledger.existing(here, HOOK_PATIENCE)
    return bool(ledger and agents.of_session(ledger, session))


def _in_use(host: Host, event: Event, here: Project, writes: list[Write]) -> Index | None:
    """None for a folder that has neither rules nor state: there cos says and writes nothing."""
    has_state = os.path.exists(here.ledger) or os.path.exists(here.path(CURRENT))
    signs = [here.path(CONFIG), here.path("rules")]
    if here.git_top:
        # A personal corpus holds in every repository, but does not make a project of any folder.
        signs.append(project.user_config())
    audience = audiences.of_hooks(host, here)
    if not (audience.is_invited or has_state or any(map(os.path.lexists, signs))):
        return None
    # Looking at every rule file is too slow for each tool call.
    thorough = isinstance(event.what, Start | Prompt)
    index = caller.rules_in_force(here, audience, None, thorough, HOOK_PATIENCE)
    if not index.has_rules():
        index.notice(translation.paths_of(index, writes))  # Its first agent file may be new.
    if index.has_rules() or index.checks_digest or index.unread_files():
        return index
    if ledger := Ledger.existing(here, HOOK_PATIENCE):
        agent = agents.find(ledger, agents.Who(host.name, event.session, event.session))
        return caller.rules_in_force(here, audience, agent, thorough, HOOK_PATIENCE)
    return index if has_state else None
