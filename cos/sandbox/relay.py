"""What an agent's command has to write. In a sandbox it cannot, so it asks the hook, which runs outside."""

from __future__ import annotations

import json
import os
import time

from cos.masking import masked
from cos.model import CosError
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError
from cos.terminal import print_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from cos.model import Json

SIGNAL = "COS_ERRAND "
_PATHS = ("path", "cwd")  # Masked, these arguments would name other files.


def _propose(index: Index, who: Who, **fields: str) -> Json:
    from cos.authoring import candidates

    name = candidates.propose(index.project, candidates.Candidate(**fields, session=who.session))
    return {
        "candidate": name,
        "message": f"Proposed {name}. It loads for nobody until a person runs `cos review`.",
    }


def _perform(name: str, index: Index, who: Who, arguments: Json) -> Json:
    from cos.claims import claiming, slots
    from cos.sandbox import state

    errands: dict[str, Callable[..., Json]] = {
        "propose": _propose,
        "state": state.perform,
        "claim": claiming.claim,
        "release": claiming.release,
        "slot": slots.leave,
        "slot --close": slots.close,
    }
    return errands[name](index, who, **arguments)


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
    """Do an errand now, or leave it to the hook, and print the outcome."""
    who, state = caller
    # The signal below is printed, so it stays in the host's log.
    arguments = _without_credentials(arguments)
    try:
        outcome = _perform(name, index, who, arguments)
    except (OSError, LedgerError):
        if state is None:
            raise
        signal = {
            "key": os.urandom(8).hex(),
            "session": who.session,
            "name": name,
            "arguments": arguments,
        }
        message = (
            "This shell cannot write here. "
            "The cos hook will do it, and tell you the outcome with this result."
        )
        outcome = {"message": message, "signal": SIGNAL + json.dumps(signal)}
    if as_json:
        print_json(outcome | extra)
    else:
        print("\n".join(filter(None, (outcome.get("signal"), outcome["message"]))))


def take_up(index: Index, ledger: Ledger, who: Who, output: str) -> list[str]:
    """In a hook: do each errand that an output asks for, once. Returns what to tell the agent."""
    from cos.hosts.log import row_of

    told = []
    for line in output.split("\n"):
        line = (
            row_of(line.encode(errors="replace")).get("signal", "")
            if line.startswith("{")
            else line
        )
        signal = (
            row_of(line[len(SIGNAL) :].encode(errors="replace")) if line.startswith(SIGNAL) else {}
        )
        if signal.get("session") != who.session:
            continue
        with ledger:
            sql = "INSERT OR IGNORE INTO errands VALUES (?, ?)"
            is_new = ledger.change(sql, signal["key"], time.time())
        if not is_new:
            continue
        try:
            told.append(_perform(signal["name"], index, who, signal["arguments"])["message"])
        except CosError as error:
            told.append(f"`cos {signal['name']}` was refused: {error}")
    return [f"cos: {text}" for text in told]
