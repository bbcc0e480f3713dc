"""From what a host reports to what the gate is told."""

from __future__ import annotations

import os

from cos.events import Edit, End, Event, OtherTool, Prompt, Read, Results, Shell, Start, Stop
from cos.gate import events as gate
from cos.hook.context import Context
from cos.model import EVERY_FILE
from cos.shell.writes import Named, RuleFiles, Sweep, Unnamed, Write
from cos.store import matching
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.shell.script import Script

# It stands for the name of a file that a command does not spell out. No glob singles it out.
SOME_FILE = "\x02"
_BETWEEN_WORDS = r"[\s.,;!?`'\"()]+"
_LONGEST_PROMPT = 2_000  # Characters that are searched for commands. The rest is pasted text.


def begins_anew(event: Event) -> bool:
    """Whether a session starts with nothing of what went before under its id."""
    return isinstance(event.what, Start) and event.what.source in ("startup", "clear", "fork")


def writes_of(event: Event, script: Script | None) -> list[Write]:
    if script:
        return script.changes
    writes: list[Write] = []
    if isinstance(event.what, Edit):
        for path in event.what.paths:
            writes.append(Named(os.path.abspath(os.path.join(event.cwd, os.path.expanduser(path)))))
    return writes


def paths_of(index: Index, writes: list[Write]) -> tuple[str, ...]:
    """The writes inside a project, by their paths from its root. A folder ends in a slash."""
    paths = []
    for write in writes:
        name = index.project.relative(write.path)
        if name is None:
            continue
        if isinstance(write, RuleFiles):
            paths += [f"{folder}/" for folder in index.rule_folders]
        elif isinstance(write, Unnamed) and name == ".":
            paths.append(SOME_FILE)
        elif isinstance(write, Unnamed) or os.path.isdir(write.path):
            paths.append(f"{name}/")
        else:
            paths.append(name)
    return tuple(dict.fromkeys(paths))


def edited_paths(index: Index, writes: list[Write], script: Script | None) -> tuple[str, ...]:
    """The paths that the gate judges. A command is free to clear a cache or an output folder."""
    paths = paths_of(index, writes)
    if script and paths:
        from cos.shell import tool_made

        def governing(path: str) -> list[str]:
            return matching.governing(index, path)

        paths = tool_made.edits_among(paths, index.project, index.rule_folders, governing)
    index.notice(paths)
    return paths


def for_gate(context: Context) -> gate.Event:
    match what := context.event.what:
        case Edit():
            return gate.Call(context.paths)
        case Shell():
            return _shell_call(context, what)
        case OtherTool(file) if file:
            return gate.Call(reads=_governed_reads(context))
        case Results():
            return _returned(context, what)
        case Start():
            return _started(context.event, what)
        case Prompt():
            commands = _commands_named_in(context, what.text) if what.human else ()
            return gate.Prompted(what.human, what.is_an_answer, commands)
        case Stop() | End():
            return gate.Stopped(is_the_end=isinstance(what, End))
    return gate.Observed()


def _shell_call(context: Context, shell: Shell) -> gate.Call:
    assert context.script
    paths = context.paths
    if any(_rewrites_anything(context, write) for write in context.writes):
        paths = (EVERY_FILE, *paths)
        context.index.notice([EVERY_FILE])
    return gate.Call(
        paths=paths,
        commands=governed_commands(context),
        is_shell=True,
        anchors=_anchors(context, shell),
        publishes=_publishes(context),
        reads=_governed_reads(context) if _heeds_reads(context) else (),
        follows_an_answer=shell.follows_an_answer,
    )


def _started(event: Event, start: Start) -> gate.Started:
    # A subagent that is woken again still has its context, like a resumed session.
    started = gate.Started("resume", start.has_parts, start.may_lack_a_shell)
    if start.source in ("compact", "rewind"):
        return started.but(how=start.source)
    if begins_anew(event):
        return started.but(how="new")
    return started


def _commands_named_in(context: Context, prompt: str) -> tuple[str, ...]:
    """People say "commit", and mean `git commit`."""
    import re

    from cos.store import graph

    governed = graph.governed_commands(context.index)
    if not governed:
        return ()
    said = f" {' '.join(re.split(_BETWEEN_WORDS, prompt[:_LONGEST_PROMPT].lower()))} "
    return tuple(words for words in governed if f" {words.removeprefix('git ')} " in said)


def _publishes(context: Context) -> bool:
    from cos.shell.publishing import publishes

    assert context.script
    for command in context.script.commands:
        if publishes(command.words) and context.project.relative(command.cwd):
            return True
    return False


def _rewrites_anything(context: Context, write: Write) -> bool:
    """As `git grep -l x | xargs sed -i` does. `git stash` or `ruff format .` would not be worth
    all the rules of a project, since no rule could change what they write."""
    if not isinstance(write, Sweep) or write.is_mechanical:
        return False
    return context.project.relative(write.path) == "."


def governed_commands(context: Context) -> tuple[str, ...]:
    """The first words by which rules govern the commands in the script."""
    if context.script is None:
        return ()
    lines = set()
    for command in context.script.commands:
        for words in command.readings():
            lines.add(" ".join(words[:12]).encode(errors="replace").decode())
    governed = {words for line in lines for _, words in matching.commanding(context.index, line)}
    return tuple(sorted(governed))


def _anchors(context: Context, shell: Shell) -> bool:
    if "anchor" not in shell.command:
        return False
    from cos.hook import anchoring

    return anchoring.is_about_to_anchor(context)


def _returned(context: Context, results: Results) -> gate.Returned:
    loading = []
    for result in results.results:
        if result.command and ("anchor" in result.command or "COS_DELIVERY" in result.output):
            loading.append(result)
    returned = gate.Returned(
        outputs=tuple(result.output for result in results.results),
        did_other_work=len(loading) < len(results.results),
        has_an_answer=any(result.is_the_users_answer for result in results.results),
    )
    if loading or _heeds_reads(context):
        returned = returned.but(reads=_governed_reads(context))
    if not loading:
        return returned
    from cos.hook import anchoring

    anchors, fetches = anchoring.found_in(context, loading)
    printed = "".join(f"{result.output}\n" for result in loading)
    return returned.but(anchors=anchors, fetches=fetches, printed=printed)


def _heeds_reads(context: Context) -> bool:
    """Once the set is frozen a read brings nothing from cos, but the host may still load files."""
    host_may_load = context.host.loads_with_reads and context.index.has_agent_files
    return host_may_load or not context.agent.gate.is_frozen


def reads_of(context: Context) -> list[Read]:
    """The project's files that the event's calls show by name."""
    cwd = os.path.abspath(context.event.cwd)
    found = []
    for file, command in dict.fromkeys(_shown(context, cwd)):
        name = context.project.relative(os.path.join(cwd, os.path.expanduser(file)))
        if name and name.isprintable():
            found.append(Read(name, command))
    return found


def _shown(context: Context, cwd: str) -> list[tuple[str, str]]:
    """Each file with the command that shows it, or with none."""
    what = context.event.what
    if isinstance(what, OtherTool):
        return [(what.file, "")]
    if isinstance(what, Shell):
        from cos.shell import reads

        assert context.script
        return [(file, what.command) for file in reads.shown_by(context.script)]
    assert isinstance(what, Results)
    shown = []
    for result in what.results:
        if result.file:
            shown.append((result.file, ""))
        elif result.command:
            from cos.shell import reads

            shown += [(file, result.command) for file in reads.shown_files(result.command, cwd)]
    return shown


def _governed_reads(context: Context) -> tuple[str, ...]:
    names = list(dict.fromkeys(read.path for read in reads_of(context)))
    context.index.notice(names)
    return tuple(name for name in names if matching.governing(context.index, name))
