"""From what a host reports to what the gate is told."""

from __future__ import annotations

import os

from cos.events import Edit, End, Event, Prompt, Results, Shell, Start, Stop
from cos.gate import events as gate
from cos.hook.context import Context
from cos.model import EVERY_FILE
from cos.shell.writes import Named, RuleFiles, Sweep, Unnamed, Write
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.shell.script import Script

# It stands for the name of a file that a command does not spell out. No glob singles it out.
SOME_FILE = "\x02"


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
            paths += [f"{folder}/" for folder in index.settings.rules]
        elif isinstance(write, Unnamed) and name == ".":
            paths.append(SOME_FILE)
        elif isinstance(write, Unnamed) or os.path.isdir(write.path):
            paths.append(f"{name}/")
        else:
            paths.append(name)
    return tuple(dict.fromkeys(paths))


def for_gate(context: Context) -> gate.Event:
    match what := context.event.what:
        case Edit():
            return gate.Call(context.paths)
        case Shell():
            paths = context.paths
            if any(_rewrites_anything(context, write) for write in context.writes):
                paths = (EVERY_FILE, *paths)
            commands = governed_commands(context)
            return gate.Call(paths, commands, is_shell=True, anchors=_anchors(context, what))
        case Results():
            return _returned(context, what)
        case Start(source) if source in ("compact", "rewind"):
            return gate.Started(source)
        case Start():
            # A subagent that is woken again still has its context, like a resumed session.
            return gate.Started("new" if begins_anew(context.event) else "resume")
        case Prompt():
            return gate.Prompted(what.human)
        case Stop() | End():
            return gate.Stopped()
    return gate.Observed()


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
    from cos.shell.programs import git_words

    lines = set()
    for command in context.script.commands:
        program, *arguments = command.words
        if program == "git":
            _, arguments = git_words(arguments)  # `git -C x commit` is a `git commit`.
        lines.add(" ".join([program, *arguments[:11]]).encode(errors="replace").decode())
    governed = {words for line in lines for _, words in context.index.commanding(line)}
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
    )
    if not loading:
        return returned
    from cos.hook import anchoring

    anchors, fetches = anchoring.found_in(context, loading)
    printed = "".join(f"{result.output}\n" for result in loading)
    return returned.but(anchors=anchors, fetches=fetches, printed=printed)
