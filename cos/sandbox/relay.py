"""A command that has to write. In a sandbox it cannot, so it asks the hook to."""

from __future__ import annotations

import json
import os

from cos.hosts.log import row_of
from cos.masking import masked
from cos.model import CosError
from cos.store import relayed
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError
from cos.terminal import print_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from cos.model import Json

SIGNAL = "COS_RELAY "
_PATHS = ("path", "cwd")  # Masked, these arguments would name other files.
_LEFT_TO_THE_HOOK = (
    "This shell cannot write here. "
    "The cos hook will do it, and tell you the outcome with this result."
)


def _propose(index: Index, who: Who, **fields: str) -> Json:
    from cos.authoring import candidates

    name = candidates.propose(index.project, candidates.Candidate(**fields, session=who.session))
    return {
        "candidate": name,
        "message": f"Proposed {name}. It loads for nobody until a person runs `cos review`.",
    }


def _waive(index: Index, who: Who, rule: str, reason: str, is_an_agent: bool) -> Json:
    from cos.checks import waiving

    return waiving.waive(index, rule, reason, who.session if is_an_agent else "")


def _perform(name: str, index: Index, who: Who, arguments: Json) -> Json:
    from cos.claims import claiming, slots
    from cos.sandbox import state

    commands: dict[str, Callable[..., Json]] = {
        "propose": _propose,
        "state": state.perform,
        "claim": claiming.claim,
        "release": claiming.release,
        "waive": _waive,
        "slot": slots.leave,
        "slot --close": slots.close,
    }
    return commands[name](index, who, **arguments)


def _without_credentials(arguments: Json) -> Json:
    cleaned = dict(arguments)
    for name, value in arguments.items():
        if isinstance(value, dict):
            cleaned[name] = _without_credentials(value)
        elif isinstance(value, str) and name not in _PATHS:
            cleaned[name] = masked(value)
    return cleaned


def run(
    name: str,
    index: Index,
    caller: tuple[Who, Agent | None],
    as_json: bool,
    arguments: Json,
    **extra: Any,
) -> None:
    """Do a command's work now, or leave it to the hook, and print the outcome."""
    who, agent = caller
    # The signal below is printed, so it stays in the host's log.
    arguments = _without_credentials(arguments)
    try:
        outcome = _perform(name, index, who, arguments)
    except (OSError, LedgerError):
        if agent is None:
            raise  # No hook is there to do it.
        key = os.urandom(8).hex()
        signal = {"key": key, "session": who.session, "name": name, "arguments": arguments}
        outcome = {"message": _LEFT_TO_THE_HOOK, "signal": SIGNAL + json.dumps(signal)}
    if as_json:
        print_json(outcome | extra)
        return
    if "signal" in outcome:
        print(outcome["signal"])
    print(outcome["message"])


def take_up(index: Index, ledger: Ledger, who: Who, output: str) -> list[str]:
    """In a hook: do, once, what an output asks for. Returns what to tell the agent."""
    told = []
    for signal in map(_signal_in, output.split("\n")):
        if signal.get("session") != who.session or not relayed.take(ledger, signal["key"]):
            continue
        try:
            outcome = _perform(signal["name"], index, who, signal["arguments"])
            told.append(f"cos: {outcome['message']}")
        except CosError as error:
            told.append(f"cos: `cos {signal['name']}` was refused: {error}")
    return told


def _signal_in(line: str) -> Json:
    if line.startswith("{"):  # The command was given --json.
        line = str(row_of(line.encode(errors="replace")).get("signal"))
    if not line.startswith(SIGNAL):
        return {}
    return row_of(line.removeprefix(SIGNAL).encode(errors="replace"))
