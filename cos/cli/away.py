"""Commands by which a person leaves the running agents to themselves, and returns."""

import os
import shlex
import time
from collections import Counter

from cos import caller, hosts, project
from cos.board import night, wording
from cos.cli.options import AsJson, OneSession
from cos.continuity import blocked, evening, lost_work, safekeeping
from cos.files import write_raw
from cos.gate.course import is_a_place
from cos.hosts.installing.places import Scope
from cos.model import CosError, count, some
from cos.store import agents, audiences, kept_rules, names, presence
from cos.store.ledger import Ledger
from cos.terminal import CONTROLS, print_json, say

_MOST_LOSSES = 20
_OTHERS = (
    "Their authors have replaced these, or their words live on in the file or in a copy above:"
)
_DROPPED = "These entries have left git's stash. Until git clears them away, they can be put back:"
_LOSSES = "This uncommitted work was changed or deleted, and cos has kept these copies:"


def away(session: OneSession = "", json_: AsJson = False) -> None:
    """Make the running sessions, and later headless ones, unattended until `cos back`."""
    here = project.find()
    sessions = _set_away(here, True, session)
    if not session:
        here.prepare(here.state)
        write_raw(here.away_mark, "")
        for checkout in night.checkouts(here, Ledger.existing(here)):
            store = safekeeping.folder_of(checkout)
            if too_large := safekeeping.keep(store, safekeeping.at_risk(checkout)):
                say(f"Too large to keep a copy of: {some(too_large)}".translate(CONTROLS))
            evening.secure(checkout, time.time())
    # An agent may run this too, and must not get its own changes to the rules accepted so.
    if _is_a_person():
        _accept_rules(here)
    _report(sessions, "unattended", json_)
    if not (session or json_):
        say("So is each headless session that starts before `cos back`.")
    _tell_of_missing_hooks(here)


def back(session: OneSession = "", json_: AsJson = False) -> None:
    """Return after `cos away`. For a person: it refuses an agent's session."""
    caller.refuse_agents("back")
    here = project.find()
    sessions = _set_away(here, False, session)
    left_at = time.time()
    if not session and os.path.exists(here.away_mark):
        left_at = os.path.getmtime(here.away_mark)
        os.unlink(here.away_mark)
    _accept_rules(here)
    _report(sessions, "attended again", json_)
    _tell_of_missing_hooks(here)
    if not session:
        sessions = sorted({*sessions, *_unattended_by_their_mode(here)})
        if branches := evening.change_of_branch(here):
            say(_printable("You left this checkout on {}, and it is now on {}.".format(*branches)))
        for line in _lost_work(here):
            say(_printable(line))
    if not json_:
        _tell_of_the_night(here, sessions)
        _tell_of_the_loop(here, left_at)
        say("`cos site` shows who needs you, their questions, and what the loop has done.")


def _tell_of_missing_hooks(here: project.Project) -> None:
    for name in audiences.installed_for_the_project(here):
        if not hosts.named(name).installer(here).is_installed(Scope.project):
            say(
                f"The hooks for {name} are gone, perhaps by a `git clean`. cos neither sees nor "
                f"guards its sessions until you run `cos install {name}` again."
            )


def _unattended_by_their_mode(here: project.Project) -> list[str]:
    ledger = Ledger.existing(here)
    since = evening.first(here)
    return agents.unattended_since(ledger, since) if ledger and since else []


def _dropped_entries(morning: lost_work.Morning) -> list[str]:
    lines = []
    for entry, message in morning.dropped.items():
        lines.append(f"  git stash store -m {shlex.quote(message)} {entry}")
    return _under(_DROPPED, lines)


def _lost_work(here: project.Project) -> list[str]:
    """All that was kept goes into a list beside the copies, which can be read again."""
    morning = lost_work.settle(here)
    if not (morning.kept or morning.dropped):
        earlier = lost_work.last_list(here)
        return [f"The copies from an earlier night are listed in {earlier}"] if earlier else []
    ledger = Ledger.existing(here)
    lines = {}
    for kept in morning.kept:
        when = time.strftime("%a %H:%M", time.localtime(kept.at))
        how = _how_it_was(ledger, kept.author)
        also = ", also in git's stash" if kept.is_stashed else ""
        lines[kept] = f"  {kept.file}, as {how} on {when}{also}: {kept.copy}"
    losses = [line for kept, line in lines.items() if kept.is_a_loss]
    others = [line for kept, line in lines.items() if not kept.is_a_loss]
    dropped = _dropped_entries(morning)
    listed = [*dropped, *_under(_LOSSES, losses), *_under(_OTHERS, others)]
    write_raw(str(morning.list_file), "".join(f"{_printable(line)}\n" for line in listed))
    shown = _under(_LOSSES, losses[:_MOST_LOSSES])
    if len(losses) > _MOST_LOSSES:
        shown.append(f"  and {len(losses) - _MOST_LOSSES:,} more")
    where = f"All copies of uncommitted files that have changed: {morning.list_file}"
    return [*dropped, *shown, where]


def _how_it_was(ledger: Ledger | None, author: str) -> str:
    if author == safekeeping.STAGED:
        return "it was staged"
    return f"{names.of(ledger, author)} left it" if ledger and author else "it was"


def _under(heading: str, lines: list[str]) -> list[str]:
    return [heading, *lines] if lines else []


def _printable(line: str) -> str:
    """A file's name may hold any bytes."""
    return line.translate(CONTROLS).encode(errors="replace").decode()


def _tell_of_the_night(here: project.Project, sessions: list[str]) -> None:
    """Also of the sessions that have ended, and so have left the board."""
    ledger = Ledger.existing(here)
    if ledger is None:
        return
    for session in sessions:
        for agent in agents.of_session(ledger, session):
            if agent.who.is_subagent:
                continue
            files = _worked_on(presence.edited(ledger, session))
            said = wording.ending(presence.of(agent).last_message) or "nothing"
            line = f"  {names.of(ledger, session)} has worked on {files}, and said last: {said}"
            say(line.translate(CONTROLS))
            if agent.ended and presence.of(agent).is_at_work:
                say("    It was ended in the middle of a turn.")
            if why := blocked.reason(project.find(agent.root), session):
                say(f"    It is blocked: {why}".translate(CONTROLS))


def _worked_on(paths: list[str]) -> str:
    if places := list(filter(is_a_place, paths)):
        return some(places, 4)
    return "no file by name" if paths else "no file"


def _tell_of_the_loop(here: project.Project, since: float) -> None:
    results = Counter(task["result"] for task in night.tasks(here) if task["at"] >= since)
    if results:
        figures = ", ".join(f"{number} {result}" for result, number in results.items())
        say(f"  The loop has ended {count(results.total(), 'task')}: {figures}.")


def _is_a_person() -> bool:
    try:
        caller.refuse_agents("away")
    except CosError:
        return False
    return True


def _set_away(here: project.Project, is_away: bool, session: str) -> list[str]:
    sessions = []
    ledger = Ledger.existing(here)
    if ledger:
        sessions = agents.set_away(ledger, is_away, names.session_of(here, session))
    if session and not sessions:
        kind = "running" if is_away else "unattended"
        raise CosError(f"no {kind} session starts with {session}", "`cos status` lists them")
    return sessions


def _accept_rules(here: project.Project) -> None:
    held_back = kept_rules.changed(here)
    if held_back:
        files = some(held_back, 20).translate(CONTROLS)
        say(f"These changed during unattended work and were held back; they now apply: {files}")
    kept_rules.accept(here)


def _report(sessions: list[str], mode: str, as_json: bool) -> None:
    if as_json:
        print_json({"sessions": sessions})
    else:
        say(f"{count(len(sessions), 'session')} now {mode}.")
