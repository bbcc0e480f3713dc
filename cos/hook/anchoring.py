"""Learning what an agent asked of `cos anchor`: from the output's first line, or the command."""

from __future__ import annotations

import os

from cos import project
from cos.delivery import signal
from cos.events import Result
from cos.gate import messages
from cos.gate.events import Fetch
from cos.hook.context import Context
from cos.model import AnchorCall, CosError
from cos.record import Record
from cos.routing import anchor_call
from cos.routing.anchor_call import AnchorOptions
from cos.shell.cos_calls import CosCall, cos_calls
from cos.shell.script import Script
from cos.store import loads


class DeniedCalls(Record):
    """The latest calls that held a `cos anchor` and never ran. A host reports their results too."""

    ids: tuple[str, ...] = ()


class _Command(Record):
    """One `cos anchor` within a shell command."""

    call: CosCall
    roots: list[str]
    options: AnchorOptions


def anchor_calls(script: Script) -> list[CosCall]:
    """The calls of `cos anchor` that are meant to count."""
    calls = [call for call in cos_calls(script) if call.name == "anchor"]
    return [call for call in calls if not {"--dry-run", "--help"}.intersection(call.words)]


def is_about_to_anchor(context: Context) -> bool:
    assert context.script
    return any(is_for_this_project(context, call) for call in anchor_calls(context.script))


def is_for_this_project(context: Context, call: CosCall) -> bool:
    return project.find(call.cwd).state == context.project.state


def found_in(
    context: Context, results: list[Result]
) -> tuple[tuple[tuple[str, AnchorCall], ...], tuple[Fetch, ...]]:
    """The new loads that some results announce, and the pages that their commands asked for."""
    context.index.refresh()
    anchors = []
    fetches = []
    for result in results:
        commands = _commands(result.command, context.event.cwd)
        own = [command for command in commands if is_for_this_project(context, command.call)]
        # A command that does not show its `cos anchor` is taken for the project that answers it.
        if own or (context.event.heard and not commands):
            anchors += _new_loads(context, result, own)
        for command in own:
            if not command.options.json_:
                options = command.options
                fetches.append(Fetch(options.pin, options.page, result.output, command.call.alone))
    return tuple(anchors), tuple(fetches)


def _commands(text: str, cwd: str) -> list[_Command]:
    found = []
    for call in anchor_calls(Script(text, os.path.abspath(cwd))):
        if parsed := anchor_call.read(call.words):
            found.append(_Command(call, *parsed))
    return found


def _new_loads(
    context: Context, result: Result, commands: list[_Command]
) -> list[tuple[str, AnchorCall]]:
    if announced := signal.read(result.output, context.who.session):
        # An old first page may be shown again.
        return [(key, call) for key, call in announced if not loads.is_taken(context.ledger, key)]
    if messages.CREATION_IS_CLOSED in result.output:
        return []  # The command has refused, and has said so.
    if result.call and result.call in context.recall(DeniedCalls).ids:
        return []
    # The output was filtered, or the command never ran, so its words have to say what was asked.
    found = []
    for command in commands:
        if _starts_a_load(context, command) and (call := _resolved(context, command)):
            key = loads.untaken_key(context.ledger, context.who.session, call.task.roots)
            found.append((key or loads.new_key(), call))
    return found


def _starts_a_load(context: Context, command: _Command) -> bool:
    options = command.options
    if options.pin or (options.page and context.agent.gate.pending):
        return False  # It fetches a page of a load that has begun.
    return options.consumer in ("", context.who.consumer)


def _resolved(context: Context, command: _Command) -> AnchorCall | None:
    options = command.options
    if context.agent.unattended:
        options = options.but(unattended=True)
    try:
        call, _ = anchor_call.resolve(context.index, command.call.cwd, command.roots, options)
    except CosError:
        return None  # The command has told the agent why.
    return call
