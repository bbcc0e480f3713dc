"""Commands by which a person leaves the running agents to themselves, and returns."""

import os
import time

from cos import caller, hosts, project
from cos.board import night
from cos.cli import morning
from cos.cli.options import AsJson, OneSession
from cos.continuity import evening, safekeeping
from cos.files import write_raw
from cos.hosts.installing.places import Scope
from cos.model import CosError, count, some
from cos.store import agents, audiences, kept_rules, names, presence
from cos.store.ledger import Ledger
from cos.terminal import CONTROLS, print_json, say


def away(session: OneSession = "", json_: AsJson = False) -> None:
    """Make the running sessions, and later headless ones, unattended until `cos back`."""
    here = project.find()
    sessions = _set_away(here, True, session, time.time())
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
    was_away = os.path.exists(here.away_mark)
    left_at = os.path.getmtime(here.away_mark) if was_away and not session else time.time()
    sessions = _set_away(here, False, session, left_at)
    if was_away and not session:
        os.unlink(here.away_mark)
    _accept_rules(here)
    _report(sessions, "attended again", json_)
    if not session:
        sessions = sorted({*sessions, *morning.unattended_by_their_mode(here)})
    if not json_:
        morning.tell_of_the_sessions(here, sessions)
        morning.tell_of_the_loop(here, left_at)
    _tell_of_missing_hooks(here)
    if not session:
        morning.tell_of_the_checkout(here, was_away)
    if not json_:
        say("`cos site` shows who needs you, their questions, and what the loop has done.")


def _tell_of_missing_hooks(here: project.Project) -> None:
    for name in audiences.installed_for_the_project(here):
        if not hosts.named(name).installer(here).is_installed(Scope.project):
            say(
                f"The hooks for {name} are gone, perhaps by a `git clean`. cos neither sees nor "
                f"guards its sessions until you run `cos install {name}` again."
            )


def _is_a_person() -> bool:
    try:
        caller.refuse_agents("away")
    except CosError:
        return False
    return True


def _set_away(here: project.Project, is_away: bool, session: str, left_at: float) -> list[str]:
    """Returns the sessions to speak of. Those that are long silent are only marked."""
    sessions = []
    ledger = Ledger.existing(here)
    if ledger:
        sessions = agents.set_away(ledger, is_away, names.session_of(here, session))
    if ledger and not session:
        alive = agents.sessions_seen_since(ledger, left_at - presence.SILENCE)
        sessions = sorted(set(sessions).intersection(alive))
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
