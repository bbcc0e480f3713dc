"""Learning what an agent asked of cos: from the output's first line, else from the command."""

from __future__ import annotations

import os

from cos import arguments, project
from cos.events import Result
from cos.model import CosError, Order
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from cos.session.visit import Visit
    from cos.shell.script import Script

_RUNNERS = ("uv", "uvx", "poetry", "pipx", "pdm")


class Call(Record):
    """One cos command within a shell command."""

    name: str
    words: list[str]  # After the name.
    cwd: str
    alone: bool
    end: int  # Where the name ends in the shell command's bytes; 0 if that is not known.

    def anchor_arguments(self) -> tuple[list[Any], dict[str, Any]] | None:
        """None unless it is a `cos anchor` that is meant to count."""
        from cos.commands.anchor import anchor

        parsed = arguments.read(anchor, self.words) if self.name == "anchor" else None
        return None if parsed is None or parsed[1].get("dry_run") else parsed


def calls(command: str, cwd: str) -> list[Call]:
    from cos.shell.script import Script

    return calls_in(Script(command, os.path.abspath(cwd)))


def calls_in(script: Script) -> list[Call]:
    found = []
    for command in script.commands:
        words, cwd = command.words, command.cwd
        launches = words[0] in _RUNNERS or words[0].startswith("python")
        if words[0] == "cos" or (launches and "cos" in words[1:3]):
            at = words.index("cos") + 1
            while words[at : at + 1] == ["-C"] and at + 1 < len(words):
                cwd, at = os.path.join(cwd, words[at + 1]), at + 2
            if at < len(words):
                end = command.ends[at] if command.ends else 0
                found.append(
                    Call(
                        words[at],
                        words[at + 1 :],
                        cwd,
                        command.alone and len(script.commands) < 3,
                        end,
                    )
                )
    return found


def new_orders(visit: Visit, result: Result, anchors: list[Call]) -> Iterator[tuple[str, Order]]:
    """Each with the key of its load."""
    from cos.commands.anchor import order_from
    from cos.delivery import gate, plan
    from cos.store import loads

    headers = plan.signals(result.output) if result.command else []
    signalled = [
        (key, fields) for key, fields in headers if fields.get("session") == visit.who.session
    ]
    for key, fields in signalled:
        if not loads.is_taken(visit.ledger, key):
            yield key, plan.order_of(fields)
    never_ran = result.call and result.call in visit.agent.marks.denied
    for call in () if signalled or never_ran else anchors:
        arguments, options = call.anchor_arguments() or ([], {"pin": "none"})
        continues = options.get("pin") or (options.get("page") and gate.pending_of(visit.gate))
        if continues or options.get("consumer", visit.who.consumer) != visit.who.consumer:
            continue
        if project.find(call.cwd).root != visit.project.root:
            continue
        try:
            order = order_from(visit.index, call.cwd, *arguments, **options)
        except CosError:
            continue  # The command has told the agent why.
        yield (
            loads.unclaimed(visit.ledger, visit.who.session, order.task.roots) or loads.new_key(),
            order,
        )
