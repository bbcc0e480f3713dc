"""`Require: run`: when the session last edited in a check's scope, and what it has run since."""

from __future__ import annotations

import os

from cos.checks.scopes import Scopes
from cos.corpus.demands import Check, RequireRun
from cos.events import Results, Shell
from cos.gate.outcome import Deny
from cos.hook.context import Context
from cos.hook.effects import Remember
from cos.hook.features.checks import turn
from cos.project import NEW_FILE, ignored_by_git
from cos.record import Record
from cos.store import agents
from cos.store import checks as queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from cos.hook.features import Effects
    from cos.shell.runner import Command

_MOST_RUNS = 20
_MOST_PATHS = 30
# These only start the command that follows them.
_LAUNCHERS = (
    *(f"{tool} run" for tool in ("uv", "poetry", "pdm", "pipenv", "hatch", "pixi")),
    *(f"{tool} exec" for tool in ("bundle", "pnpm", "npm", "yarn")),
    "npx",
    "bunx",
    "python -m",
)
_DOING_NOTHING = ("--help", "--version", "--dry-run", "--collect-only", "--list")


class Run(Record):
    written: str  # The command as the check has it.
    at: float
    call: str
    transcript: str
    offset: int
    # "running", "succeeded", "failed", "returned" with a status that only the host's record has, or
    # "hidden" by what `hidden_by` names.
    outcome: str
    hidden_by: str = ""


class Runs(Record):
    # For each rule, the paths in its scope that were edited last, each with the time.
    edited: dict[str, dict[str, float]] = {}  # noqa: RUF012
    runs: tuple[list[Any], ...] = ()  # The fields of each.
    judged_to: float = 0  # The edits until then were judged at the end of a turn.

    def having_edited(self, scopes: Scopes, paths: Iterable[str], at: float) -> Runs:
        edited = dict(self.edited)
        for path in paths:
            for check in _reached(scopes, path):
                times = edited.get(check.rule, {})
                times = times | {path: max(at, times.get(path, 0))}
                edited[check.rule] = dict(sorted(times.items(), key=_time)[-_MOST_PATHS:])
        return self.but(edited=edited)


def _time(edit: tuple[str, float]) -> float:
    return edit[1]


def names_a_file(path: str) -> bool:
    return path.isprintable() and not path.endswith("/")


def first_words(command: Command) -> list[str]:
    """`git -C x commit` is a `git commit`."""
    program, *arguments = command.words
    if program == "git":
        from cos.shell.programs import git_words

        _, arguments = git_words(arguments)
    return [program, *arguments]


def _without_launchers(words: list[str]) -> list[str]:
    while words and "=" in words[0]:
        words = words[1:]  # A variable, in the command as a rule gives it.
    if not words:
        return words
    program = os.path.basename(words[0])
    words = ["python" if program.startswith("python") else program, *words[1:]]
    for launcher in map(str.split, _LAUNCHERS):
        if words[: len(launcher)] == launcher and len(words) > len(launcher):
            return _without_launchers(words[len(launcher) :])
    return words


def _is_a_run_of(demand: RequireRun, command: Command) -> bool:
    """By its first words, as with `Commands:`."""
    wanted = _without_launchers([word.strip("\"'") for word in demand.written.split()])
    words = _without_launchers(" ".join(command.words).split())
    does_nothing = any(word in _DOING_NOTHING for word in words[len(wanted) :])
    return words[: len(wanted)] == wanted and not does_nothing


def _reached(scopes: Scopes, path: str) -> list[Check]:
    if path.startswith(".git/"):
        return []
    if names_a_file(path):
        found = scopes.reaching(path)
    else:
        # A command that writes in a folder may write any file below it.
        folder = path[: path.rfind("/") + 1].removeprefix("./")
        found = list(scopes.reaching(folder + NEW_FILE))
        for check in scopes.checks:
            if any(
                start.startswith(folder) or folder.startswith(start) for start, *_ in check.globs
            ):
                found.append(check)
    return [check for check in found if check.commands or isinstance(check.demand, RequireRun)]


def note_call(context: Context) -> Effects:
    """The call goes through."""
    if isinstance(context.verdict, Deny):
        return
    scopes = turn.in_force(context, keys=[queries.OF_SESSIONS])
    if not scopes.checks:
        return
    memory = context.recall(Runs).having_edited(scopes, context.paths, context.now)
    if isinstance(context.event.what, Shell):
        runs = [list(run.fields().values()) for run in _runs_in(context, scopes)]
        memory = memory.but(runs=(*memory.runs, *runs)[-_MOST_RUNS:])
    yield Remember(memory)


def _runs_in(context: Context, scopes: Scopes) -> list[Run]:
    assert context.script
    demands = {check.demand for check in scopes.checks if isinstance(check.demand, RequireRun)}
    found = []
    for position, command in enumerate(context.script.commands):
        for demand in demands:
            if _is_a_run_of(demand, command) and context.project.relative(command.cwd):
                found.append(_run(context, demand, position))
    return found


def _run(context: Context, demand: RequireRun, position: int) -> Run:
    from cos.hosts import log
    from cos.shell.statuses import Statuses

    event = context.event
    assert isinstance(event.what, Shell)
    assert context.script
    commands = context.script.commands
    at = context.now
    if _is_edited_between(context, position, len(commands)):
        at -= 0.001  # That edit counts as later.
    run = Run(
        demand.written, at, event.call, event.transcript, log.size(event.transcript), "running"
    )
    if hidden_by := Statuses(event.what.command).hidden_by(commands[position]):
        return run.but(outcome="hidden", hidden_by=hidden_by)
    return run


def _is_edited_between(context: Context, first: int, last: int) -> bool:
    """Whether a command between these two writes in the project. A copy of the output does not."""
    assert context.script
    commands = context.script.commands
    for position in range(first + 1, last):
        writes = context.script.changes_of(position)
        is_inside = any(context.project.relative(write.path) for write in writes)
        if is_inside and commands[position].words[0] != "tee":
            return True
    return False


def note_results(context: Context) -> Effects:
    results = context.event.what
    assert isinstance(results, Results)
    outcomes = {True: "succeeded", False: "failed", None: "returned"}
    by_call = {one.call: outcomes[one.has_succeeded] for one in results.results if one.command}
    memory = context.recall(Runs)
    runs = []
    for run in (Run(*fields) for fields in memory.runs):
        if run.outcome == "running":
            run = run.but(outcome=by_call.get(run.call, run.outcome))
        runs.append(list(run.fields().values()))
    yield Remember(memory.but(runs=tuple(runs)))


def _of_the_session(context: Context) -> list[Runs]:
    """A subagent's edit has to be tested too, and its test counts."""
    others = agents.of_session(context.ledger, context.who.session)
    members = [context.agent, *(one for one in others if one.who != context.who)]
    return [context.but(agent=agent).recall(Runs) for agent in members]


def edits(context: Context, check: Check) -> list[tuple[str, float]]:
    """The session's, in the check's scope, the latest last. What git ignores is no edit."""
    found: list[tuple[str, float]] = []
    for memory in _of_the_session(context):
        found += memory.edited.get(check.rule, {}).items()
    if found:
        ignored = ignored_by_git(context.project, [path for path, _ in found if path.isprintable()])
        found = [edit for edit in found if edit[0] not in ignored]
    return sorted(found, key=_time)


def concerns(context: Context, check: Check, command: Command) -> bool:
    """Whether the session has edited in a check's scope, or runs this command there."""
    folder = f"{context.project.relative(command.cwd)}/"
    is_there = any(start and folder.startswith(start) for start, *_ in check.globs)
    if is_there and not isinstance(check.demand, RequireRun):
        return True
    scopes = Scopes(context.index, [check])
    return bool(edits(context, check) or any(_reached(scopes, path) for path in context.paths))


def guards(context: Context, demand: RequireRun, command: Command) -> bool:
    """Whether the command runs only if the required one succeeds, as in `TEST && git commit`."""
    from cos.shell.statuses import Statuses

    assert isinstance(context.event.what, Shell)
    assert context.script
    commands = context.script.commands
    last = next(position for position, one in enumerate(commands) if one is command)
    statuses = Statuses(context.event.what.command)
    for position, earlier in enumerate(commands[:last]):
        if _is_a_run_of(demand, earlier) and statuses.guards(earlier, command):
            return not _is_edited_between(context, position, last)
    return False


def why_unmet(context: Context, check: Check) -> str:
    """Empty if the command has succeeded since the last edit."""
    assert isinstance(check.demand, RequireRun)
    edited = max(map(_time, edits(context, check)), default=0.0)
    if any(_reached(Scopes(context.index, [check]), path) for path in context.paths):
        edited = context.now  # This very call edits.
    runs = [Run(*fields) for memory in _of_the_session(context) for fields in memory.runs]
    if context.script:
        # In this call it cannot have ended yet, but the agent is to hear what is wrong with it.
        runs += _runs_in(context, Scopes(context.index, [check]))
    runs = sorted((run for run in runs if run.written == check.demand.written), key=_start)
    recent = [run for run in runs if run.at >= edited]
    outcomes = [_outcome(context, run) for run in recent]
    if "succeeded" in outcomes:
        return ""
    if not recent:
        return "You have edited since it last ran." if runs else "It has not run yet."
    match outcomes[-1]:
        case "hidden":
            return (
                f"Its exit status was hidden by {recent[-1].hidden_by}, so that run does not count."
            )
        case "failed":
            return "Its last run did not succeed."
        case "returned" if not check.commands:
            return ""  # Nothing could ever show more, and the turn has to end.
    return "cos has not seen it end. Wait for its result, or join the two commands with `&&`."


def _start(run: Run) -> float:
    return run.at


def _outcome(context: Context, run: Run) -> str:
    """The host's record has the last word, where there is one."""
    if run.outcome in ("hidden", "failed") or run.call == context.event.call != "":
        return run.outcome
    has_succeeded = context.host.has_succeeded(run.transcript, run.call, run.offset)
    if has_succeeded is None:
        return run.outcome
    return "succeeded" if has_succeeded else "failed"
