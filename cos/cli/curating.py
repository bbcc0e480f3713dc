"""Commands that price the rules and make them cheaper."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cos import hosts, project
from cos.cli.options import AsJson, DryRun, RuleId
from cos.corpus import globs
from cos.delivery import roots
from cos.model import NO_HOST, UsageError, count, some
from cos.store.index import Index
from cos.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from cos.authoring.move.plan import Outcome
    from cos.authoring.replay.pricing import Replay
    from cos.authoring.replay.trial import Trial

_COMMITS = 200
_COSTLIEST = 10

Commits = Annotated[
    int, Option(min=1, max=1_000_000, metavar="N", help="How many of the last commits to use.")
]
HostName = Annotated[
    str, Option("--host", metavar="NAME", help="Price the agent files that this host gets.")
]


def _index_for(host: str) -> Index:
    """One agent never gets the files of all tools, so the owner's index would overstate."""
    if not host:
        return Index(project.find(), audience=NO_HOST)
    if host not in hosts.NAMES:
        raise UsageError(f"no host is called {host}", f"name one of {', '.join(hosts.NAMES)}")
    return Index(project.find(), audience=hosts.named(host).audience())


def _name_other_tools(index: Index) -> None:
    """Or the figures would seem to hold for every agent."""
    note = index.note("agent files") or {}
    priced = {*note.get("chosen", ()), *note.get("covered", ())}
    tools = {tool for name, tool in note.get("found", {}).items() if name not in priced}
    if tools and index.audience == NO_HOST:
        say(
            f"This leaves out the files for {some(sorted(tools))}. --host NAME prices a host's own."
        )


def _replayed(index: Index, commits: int) -> "Replay":
    from cos.authoring.replay.history import last_commits
    from cos.authoring.replay.pricing import Replay

    return Replay(index, last_commits(index.project, commits))


def _tried(index: Index, priced: "Replay") -> "Trial | None":
    """None if the project has no checks. They bind every agent, so the owner's index judges."""
    if not index.checks_digest:
        return None
    from cos.authoring.replay import trial
    from cos.store import checks

    with Index(index.project) as owners:
        return trial.run(owners, checks.every(owners), [load.commit for load in priced.loads])


def replay(commits: Commits = _COMMITS, host: HostName = "", json_: AsJson = False) -> None:
    """Hold the present rules against the last commits: what would have loaded, and fired?

    Example: `cos replay --commits 1000 --host codex`
    """
    with _index_for(host) as index:
        priced = _replayed(index, commits)
        tried = _tried(index, priced)
        unread = index.unread_files()
        _name_other_tools(index)
    for file in unread:
        say(f"cos: {file} cannot be read whole, so the figures may be too low; run `cos check`")
    for caveat in tried.caveats() if tried else ():
        say(f"cos: {caveat}")
    costliest = []
    for cost in priced.costs()[:_COSTLIEST]:
        rule = cost.rule
        costliest.append(
            {"rule": rule.id, "file": rule.file, "bytes": rule.size, "commits": cost.commits}
        )
    if json_:
        sizes = {"median": priced.median, "max": priced.largest, "always": priced.always_size}
        found = {"commits": len(priced.loads), "bytes": sizes, "rules": costliest}
        checks = tried.as_json() if tried else {"checks": [], "skipped": []}
        print_json(found | checks)
        return
    if not priced.loads:
        print("There is no git history to replay.")
        print(f"Every task loads {priced.always_size:,} bytes of rules.")
        return
    print(f"What {count(len(priced.loads), 'commit')} would have loaded, in bytes:")
    print(f"  median {priced.median:>9,}")
    print(f"  max    {priced.largest:>9,}")
    if priced.median:
        share = priced.always_size / priced.median
        print(f"  always {priced.always_size:>9,}  ({share:.0%} of the median)")
    if costliest:
        print()
        rows = [list(row.values()) for row in costliest]
        print_table("The rules that cost most", list(costliest[0]), rows)
    if tried:
        print("\n".join(tried.lines()))


def curate(commits: Commits = _COMMITS, host: HostName = "", json_: AsJson = False) -> None:
    """List what would make the rules cheaper and better connected, the largest saving first.

    It changes nothing. Tell an agent: "run `cos curate` and do it".
    """
    from cos.authoring.curate import worklist
    from cos.authoring.replay.history import last_commits

    with _index_for(host) as index, Index(index.project) as owners:
        work = worklist.work_list(index, owners, last_commits(index.project, commits))
        _name_other_tools(index)
    if json_:
        print_json({"suggestions": [suggestion.as_json() for suggestion in work.suggestions]})
    else:
        print("\n".join(worklist.lines(work)))


def move(
    rule: RuleId,
    into: Annotated[str, Option(metavar="FILE", help="A rule file or an agent file, new or not.")],
    paths: Annotated[
        list[str] | None,
        Option("--paths", metavar="GLOB", help="Load the rule with these files, from the root."),
    ] = None,
    commands: Annotated[
        list[str] | None,
        Option("--commands", metavar="WORDS", help="Load the rule with this shell command."),
    ] = None,
    alone: Annotated[bool, Option("--alone", help="Leave its children where they are.")] = False,
    passages: Annotated[
        list[str] | None,
        Option("--passage", metavar="WORDS", help="Move only the passage with these words."),
    ] = None,
    title: Annotated[
        str, Option(metavar="TEXT", help="The heading of the rule that the passages become.")
    ] = "",
    dry_run: DryRun = False,
    json_: AsJson = False,
) -> None:
    """Move a rule with its children, word for word, to another rule file or agent file.

    Example: `cos move agents:ui-tests --into rules/ui.rules.md --paths 'ui/**'`
    """
    from cos.authoring.editing import editing
    from cos.authoring.move import writing
    from cos.authoring.move.destination import Request
    from cos.authoring.move.plan import Move
    from cos.authoring.move.readers import AgentFiles

    if bool(passages) != bool(title.strip()):
        raise UsageError("--passage and --title go together")
    if "[" in title or not title.isprintable():
        raise UsageError("--title holds a bracket or a control character", "leave that out")
    scope = _globs(paths), _items(commands)
    request = Request(
        rule, os.path.abspath(into), *scope, alone, tuple(passages or ()), title.strip()
    )
    with editing(project.find()) as index:
        if not dry_run and (finished := writing.finish(index)):
            moved, changed = finished
            say(f"Ended the interrupted move of {moved}.")
            if moved == roots.bare(rule):
                _tell_changes(changed, json_)
                return
            index = Index(index.project)
        outcome = Move(index, AgentFiles.of(index), request).outcome()
        if not dry_run:
            writing.write(index, outcome.rule.id, outcome.texts)
        elif not json_:
            _print_diff(index, outcome)
    verb = "Would move" if dry_run else "Moved"
    size = count(outcome.size, "byte")
    say(f"{verb} {outcome.moved} ({size}) to {outcome.into}, where it loads {outcome.loads}.")
    if outcome.pointer:
        say(f"For teammates without cos, {outcome.rule.file} has: {outcome.pointer}")
    for note in outcome.notes:
        say(note)
    if json_ or not dry_run:
        _tell_changes(list(outcome.texts), json_)


def _items(given: list[str] | None) -> tuple[str, ...]:
    """As a field will hold them: in backticks, on one line, with commas between them."""
    items = []
    for text in given or ():
        if "`" in text or not text.isprintable():
            raise UsageError(f"{text!r} holds a backtick or a control character", "leave that out")
        items += globs.split(text)
    return tuple(dict.fromkeys(items))


def _globs(given: list[str] | None) -> tuple[str, ...]:
    patterns = _items(given)
    for pattern in patterns:
        try:
            globs.compile_all([pattern])
        except ValueError as error:
            raise UsageError(f"`{pattern}`: {error}", "mend the glob") from None
    if given and not globs.compile_all(patterns):
        raise UsageError("--paths matches no file", "add a glob that does not start with !")
    return patterns


def _tell_changes(files: list[str], json_: bool) -> None:
    if json_:
        print_json({"changed": files})
    else:
        say(f"Changed {some(files, 10)}.")


def _print_diff(index: Index, outcome: "Outcome") -> None:
    from difflib import unified_diff

    from cos.authoring.editing import text_to_edit

    for file, text in outcome.texts.items():
        before = text_to_edit(index, file).splitlines()
        for line in unified_diff(before, text.splitlines(), file, file, lineterm=""):
            print(line)
