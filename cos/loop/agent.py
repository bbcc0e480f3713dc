"""Letting one fresh agent work, and learning how it ended."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from cos import hosts
from cos.claims import leases
from cos.continuity import blocked
from cos.events import ProviderError, Spoke
from cos.hosts import log
from cos.hosts.base import Host
from cos.loop.plan import CommandAgent, HostAgent, Stop
from cos.loop.processes import Ran, without_escapes
from cos.loop.shell import NOT_FOUND, Call, Shell
from cos.loop.workspace import Workspace
from cos.masking import masked
from cos.project import Project
from cos.setup import doctor
from cos.store import agents, loads
from cos.store.ledger import Ledger

_LAST_WORDS = 1_500  # Characters.


@dataclass(frozen=True)
class Ending:
    ran: Ran
    last_words: str
    is_blocked: bool  # The agent said so, with `cos state --blocked`.
    provider_failed: bool  # The host reported that its last request got no answer.
    sessions: list[str]
    tokens: int


def command_of(agent: HostAgent | CommandAgent, workspace: Workspace) -> str:
    if isinstance(agent, CommandAgent):
        return agent.command
    host = hosts.named(agent.host)
    arguments = host.trusted_in_a_copy(agent.arguments, workspace.home, workspace.top)
    return shlex.join(host.headless(arguments, workspace.home.root))


class _Events:
    """Reads a host's events as they are printed, and keeps only how things stand."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._pieces: list[bytes] = []
        self._is_in_a_message = False
        self.said = ""
        self.error = ""

    def listen(self, data: bytes) -> None:
        self._pieces.append(data)
        if b"\n" not in data:
            return
        *lines, rest = b"".join(self._pieces).split(b"\n")
        self._pieces = [rest]
        for line in lines:
            match self._host.headless_event(log.row_of(line)):
                case Spoke(text, is_a_piece):
                    if is_a_piece and self._is_in_a_message:
                        text = self.said + text
                    self._is_in_a_message = is_a_piece
                    self.said = text or self.said
                    self.error = ""
                case ProviderError(message):
                    self.error = message or "the request failed"


def run(
    agent: HostAgent | CommandAgent, workspace: Workspace, shell: Shell, call: Call, mark: str
) -> Ending:
    project = workspace.project
    blocked.clear_all(project)
    if isinstance(agent, HostAgent):
        events = _Events(hosts.named(agent.host))
        ran = shell.run(call, mark, events.listen)
        error = events.error
        said = without_escapes("\n".join(filter(None, [events.said, error]))) or ran.output
    else:
        ran = shell.run(call, mark)
        error = ""
        said = ran.output
    sessions, tokens = _end_sessions(workspace.home, mark)
    reasons = blocked.reasons(project)
    # Masking comes before cutting, which could take away what shows a text to be a key.
    last_words = masked(said).strip()[-_LAST_WORDS:]
    last_words = "\n".join([*(f"Blocked: {reason}" for reason in reasons), last_words]).strip()
    return Ending(ran, last_words, bool(reasons), bool(error), sessions, tokens)


def _end_sessions(home: Project, mark: str) -> tuple[list[str], int]:
    """The sessions that an agent started, and their tokens. Their claims end with it."""
    ledger = Ledger.existing(home)
    if ledger is None:
        return [], 0
    found = agents.of_round(ledger, mark)
    tokens = sum(hosts.named(one.who.consumer).spent(one.transcript) for one in found)
    with ledger:
        for one in found:
            agents.save(ledger, one.but(ended=True))
            leases.free(ledger, one.who.session)
    return [one.who.session for one in found], tokens


def is_outage(agent: HostAgent | CommandAgent, ending: Ending, is_idle: bool) -> bool:
    """Known by events and deeds alone. An agent may well write about limits and errors."""
    if ending.is_blocked or not is_idle:
        return False
    stop_if_not_found(ending)
    return ending.provider_failed or may_be_an_outage(agent, ending)


def may_be_an_outage(agent: HostAgent | CommandAgent, ending: Ending) -> bool:
    """A command has no events, so a failing exit is all that shows a failed request."""
    has_failed = ending.ran.ending == "exited" and not ending.ran.passed
    return isinstance(agent, CommandAgent) and has_failed


def stop_if_not_found(ending: Ending) -> None:
    if ending.ran.status == NOT_FOUND:
        raise Stop(f"the agent's command was not found:\n{ending.last_words}")


def demand_proof(agent: HostAgent, workspace: Workspace, ending: Ending) -> None:
    """Stop the loop if the rules did not provably reach the agent."""
    ledger = Ledger(workspace.home)
    if any(loads.has_verified_anchor(ledger, session) for session in ending.sessions):
        return
    lead = "the round had no verified delivery:"
    if ending.sessions:
        lines = [f"{lead} the hooks fired, but the agent loaded no rules."]
    else:
        lines = [f"{lead} no cos hook fired. `cos doctor` says:"]
        findings = doctor.examine_host(workspace.home, agent.host)
        fixes = [f"{one.check}: {one.detail}; {one.fix}" for one in findings if one.fix]
        lines += fixes or ["all is in order"]
    lines.append(f"The agent {ending.ran}: {ending.last_words[-500:]}")
    raise Stop("\n  ".join(lines))
