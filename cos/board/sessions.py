"""The board's row for each agent. Those that need the person come first."""

from __future__ import annotations

import os
import shlex
import time
from typing import Any, Literal, assert_never

from cos import hosts
from cos import project as projects
from cos.claims import leases
from cos.continuity import blocked
from cos.events import End, Event
from cos.gate.course import is_a_place
from cos.hosts import log
from cos.hosts.dialogs import Answered, Dialog
from cos.insight import status
from cos.masking import masked
from cos.project import Project
from cos.store import agents, names, presence
from cos.store.agents import Agent
from cos.store.index import Index
from cos.store.ledger import Ledger
from cos.store.presence import Presence

Row = dict[str, Any]
State = Literal["blocked", "waiting", "working", "idle"]

ORDER: tuple[State, ...] = ("blocked", "waiting", "working", "idle")
_SILENCE = 30 * 60  # No event tells of a client that was killed, or of a turn that was interrupted.
_TAIL = 256_000  # Bytes of a transcript in which its last message is looked for.
_LONGEST = 2_000  # Characters of that message.


def rows(index: Index, ledger: Ledger) -> list[Row]:
    """Each subagent follows its session."""
    listed = status.live_agents(ledger)
    listed += _in_need(ledger, but={agent.who.session for agent in listed})
    families: dict[str, list[Agent]] = {}
    for agent in listed:
        families.setdefault(agent.who.session, []).append(agent)
    found = []
    for agent, row in zip(listed, status.describe(index, ledger, listed), strict=True):
        found.append(_row(index, ledger, agent, row, families[agent.who.session]))
    return sorted(found, key=lambda row: (ORDER.index(row["state"]), row["started"]))


def _in_need(ledger: Ledger, but: set[str]) -> list[Agent]:
    """Those that wait for the person, though they have ended or have long been silent."""
    found = []
    checkouts: dict[str, Project] = {}
    for session, root, gate in presence.lately_seen(ledger, time.time() - presence.LATELY):
        if session in but or not os.path.isdir(root):
            continue
        if root not in checkouts:
            checkouts[root] = projects.find(root)
        project = checkouts[root]
        is_blocked = blocked.reason(project, session) or _claim_in_the_way(project, ledger, session)
        family = agents.of_session(ledger, session)
        if is_blocked or gate in ("waiting", "overflow") or _open_dialog(family):
            found += [one for one in family if not one.who.is_subagent]
    return found


def _row(index: Index, ledger: Ledger, agent: Agent, known: Row, family: list[Agent]) -> Row:
    """`known` is what `cos status` says. State, start, files and violations are the session's."""
    session = agent.who.session
    main = next((one for one in family if not one.who.is_subagent), agent)
    memory = presence.of(main)
    state, why = _state(index.project, ledger, main, memory, family, known["blocked"])
    tokens = _context_size(agent) or (memory.tokens if agent is main else 0)
    return known | {
        "host": agent.who.consumer,
        "state": state,
        "why": why,
        "gate": known["state"],
        "started": main.started,
        "ended": bool(agent.ended),
        "last_message": _last_message(agent, memory if agent is main else Presence()),
        "changed": list(filter(is_a_place, presence.edited(ledger, session))),
        "changed_rules": known["changed"],
        "context_share": _share(tokens, agent.window or index.settings.context_window),
        "violations": _violations(ledger, session),
        "subagents": len(family) - 1,
        "resume": _resume(main, memory),
    }


def _state(
    project: Project,
    ledger: Ledger,
    main: Agent,
    memory: Presence,
    family: list[Agent],
    own_word: str | None,
) -> tuple[State, str]:
    """With why it is so."""
    if own_word:
        return "blocked", own_word
    if main.state == "overflow":
        return "blocked", "The rules of its task do not fit its context."
    if dialog := _open_dialog(agents.of_session(ledger, main.who.session)):
        return "waiting", _in_words(dialog)
    if main.gate.awaits_reply:
        return "waiting", "It needs your reply to its target."
    if claimed := _claim_in_the_way(project, ledger, main.who.session):
        return "blocked", claimed
    is_alone = len(family) == 1
    if is_alone and not memory.is_at_work:
        return "idle", ""
    if is_alone and hosts.named(main.who.consumer).was_interrupted(main.who.agent, main.transcript):
        return "idle", "Its turn was interrupted."
    if time.time() - max(map(_last_sign_of_life, family)) > _SILENCE:
        return "idle", "It has fallen silent in the middle of a turn."
    return "working", ""


def _dialog(agent: Agent) -> Dialog | Answered | None:
    if agent.ended:
        return None
    return hosts.named(agent.who.consumer).dialog(agent.who.agent, agent.transcript)


def _open_dialog(family: list[Agent]) -> Dialog | None:
    return next((one for one in map(_dialog, family) if isinstance(one, Dialog)), None)


def _in_words(dialog: Dialog) -> str:
    match dialog.kind:
        case "permission" if dialog.tool:
            return f"Its client asks for your permission to use {dialog.tool}."
        case "permission":
            return "Its client asks for your permission."
        case "question":
            return "Its client has a question for you."
        case "plan":
            return "Its client asks you to approve a plan."
        case _:
            assert_never(dialog.kind)


def _claim_in_the_way(project: Project, ledger: Ledger, session: str) -> str:
    """In words. Empty if there is none."""
    path = presence.stopped_by_a_claim(ledger, session)
    claim = leases.owner(project, ledger, path, session) if path else None
    # After a denied `git stash` or `ruff format .`, the agent need only name its own files.
    if not (claim and is_a_place(path)):
        return ""
    claimed = claim.pattern if path.endswith("/") else path
    return f"{names.of(ledger, claim.session)} has claimed {claimed}"


def _last_sign_of_life(agent: Agent) -> float:
    """Polling a long command fires no hook, but the transcript grows."""
    signs = [agent.seen]
    if os.path.isfile(agent.transcript):
        signs.append(os.path.getmtime(agent.transcript))
    if isinstance(dialog := _dialog(agent), Answered):
        signs.append(dialog.at)
    return max(signs)


def _last_message(agent: Agent, memory: Presence) -> str:
    """A transcript lags at the end of a turn, but only it has what was said during one."""
    if memory.last_message and not memory.is_at_work:
        return memory.last_message
    if not agent.who.is_subagent:
        host = hosts.named(agent.who.consumer)
        for _, line in log.backward(agent.transcript, most=_TAIL):
            if said := host.said(line).strip():
                return masked(said)[-_LONGEST:]
    return memory.last_message


def _context_size(agent: Agent) -> int:
    """0 where the transcript does not say. A subagent may share its parent's."""
    if agent.who.is_subagent:
        return 0
    who = agent.who
    event = Event("", who.session, who.agent, agent.root, agent.transcript, "", "", 0, End(), False)
    start = max(0, log.size(agent.transcript) - _TAIL)
    return hosts.named(who.consumer).usage(event, start).tokens


def _share(tokens: int, window: int) -> float | None:
    return round(tokens / window, 4) if tokens else None


def _violations(ledger: Ledger, session: str) -> list[Row]:
    """Each rule and file once, with what became of it last."""
    latest: dict[tuple[str, str], str] = {}
    for kind, rule, file in presence.outcomes(ledger, session):
        latest[rule, file] = kind
    denied = presence.denied_by_checks(ledger, session)
    changed = presence.edited(ledger, session) if denied else []
    for (rule, file), kind in latest.items():
        if kind == "broken" and rule in denied and file not in changed:
            latest[rule, file] = "stopped"
    return [{"rule": rule, "file": file, "outcome": kind} for (rule, file), kind in latest.items()]


def _resume(agent: Agent, memory: Presence) -> str | None:
    """None for a round of the loop, whose copy of the project does not last."""
    if agent.round:
        return None
    host = hosts.named(agent.who.consumer)
    folder = shlex.quote(memory.folder or agent.root)
    return f"cd {folder} && {host.program} {host.resuming}{shlex.quote(agent.who.session)}"
