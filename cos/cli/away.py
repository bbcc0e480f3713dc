"""Commands by which a person leaves the running agents to themselves, and returns."""

from cos import caller, project
from cos.cli.options import AsJson, OneSession
from cos.model import CosError, count, some
from cos.store import agents, kept_rules, names
from cos.store.ledger import Ledger
from cos.terminal import CONTROLS, print_json, say


def away(session: OneSession = "", json_: AsJson = False) -> None:
    """Make the running sessions unattended until `cos back`."""
    here = project.find()
    sessions = _set_away(here, True, session)
    # An agent may run this too, and must not get its own changes to the rules accepted so.
    if _is_a_person():
        _accept_rules(here)
    _report(sessions, "unattended", json_)


def back(session: OneSession = "", json_: AsJson = False) -> None:
    """Return after `cos away`. For a person: it refuses an agent's session."""
    caller.refuse_agents("back")
    here = project.find()
    sessions = _set_away(here, False, session)
    _accept_rules(here)
    _report(sessions, "attended again", json_)
    if not json_:
        say("`cos site` shows who is blocked, and the questions that agents have left.")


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
