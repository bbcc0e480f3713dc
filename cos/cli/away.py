"""Commands by which a person leaves the running agents to themselves, and returns."""

import os
import time
from collections import Counter
from collections.abc import Iterator

from cos import caller, project
from cos.board import night, wording
from cos.cli.options import AsJson, OneSession
from cos.continuity import blocked, lost_work, safekeeping
from cos.files import write_raw
from cos.gate.course import is_a_place
from cos.model import CosError, count, some
from cos.store import agents, kept_rules, names, presence
from cos.store.ledger import Ledger
from cos.terminal import CONTROLS, print_json, say

_MOST_LOSSES = 20


def away(session: OneSession = "", json_: AsJson = False) -> None:
    """Make the running sessions, and later headless ones, unattended until `cos back`."""
    here = project.find()
    sessions = _set_away(here, True, session)
    if not session:
        here.prepare(here.state)
        write_raw(here.away_mark, "")
        for checkout in night.checkouts(here, Ledger.existing(here)):
            if too_large := safekeeping.keep(checkout, safekeeping.at_risk(checkout)):
                say(f"Too large to keep a copy of: {some(too_large)}".translate(CONTROLS))
    # An agent may run this too, and must not get its own changes to the rules accepted so.
    if _is_a_person():
        _accept_rules(here)
    _report(sessions, "unattended", json_)
    if not (session or json_):
        say("So is each headless session that starts before `cos back`.")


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
    if not session:
        for line in _lost_work(here):
            say(line.translate(CONTROLS))
    if not json_:
        _tell_of_the_night(here, sessions)
        _tell_of_the_loop(here, left_at)
        say("`cos site` shows who needs you, their questions, and what the loop has done.")


def _lost_work(here: project.Project) -> Iterator[str]:
    morning = lost_work.settle(here)
    ledger = Ledger.existing(here)
    for loss in morning.losses[:_MOST_LOSSES]:
        authors = [names.of(ledger, author) for author in loss.authors] if ledger else []
        whose = f", with work of {some(authors)}," if authors else ""
        line = f"{loss.file}{whose} was uncommitted, and has changed or gone since."
        if loss.other_copies:
            line += f" It has {count(loss.other_copies + 1, 'version')} side by side."
        yield f"{line} As it was: {loss.copy}"
    if rest := morning.losses[_MOST_LOSSES:]:
        yield f"The same holds for {count(len(rest), 'more file')}. See {morning.folder}"
    if morning.reworked:
        files = some(morning.reworked)
        yield f"These have only grown or been reformatted: {files}. See {morning.folder}"


def _tell_of_the_night(here: project.Project, sessions: list[str]) -> None:
    """Also of the sessions that have ended, and so have left the board."""
    ledger = Ledger.existing(here)
    if ledger is None:
        return
    for session in sessions:
        for agent in agents.of_session(ledger, session):
            if agent.who.is_subagent:
                continue
            files = some(filter(is_a_place, presence.edited(ledger, session)), 4) or "no file"
            said = wording.ending(presence.of(agent).last_message) or "nothing"
            line = f"  {names.of(ledger, session)} has worked on {files}, and said last: {said}"
            say(line.translate(CONTROLS))
            if agent.ended and presence.of(agent).is_at_work:
                say("    It was ended in the middle of a turn.")
            if why := blocked.reason(project.find(agent.root), session):
                say(f"    It is blocked: {why}".translate(CONTROLS))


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
