"""Which files changed while an agent's calls ran, and whether there is evidence against it."""

from __future__ import annotations

import os
import re
from zlib import crc32

from cos.events import Shell, UnknownTool
from cos.files import CLOCK_TICK, last_change
from cos.hook.context import Context
from cos.record import Record
from cos.shell import readers
from cos.shell.writes import Sweep
from cos.store import calls, facts, matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from cos.shell.script import Command

_MOST_NAMES = 2_000
_LARGEST_SCRIPT = 100_000  # Bytes that are searched for names.
_WORD = r"[\w.@+-]+"
# A command that tests or checks names the files that it reads, and a person may be saving those.
_CHECKING = ("test", "spec", "check", "lint", "jest", "mocha", "mypy", "tsc")
_SHOWING = ("cat", "diff", "echo", "grep", "head", "printf", "rg", "tail", "test", "wc")


class Change(Record):
    path: str
    at: float
    is_the_agents: bool
    is_past_the_gate: bool  # The gate would have denied such an edit.


def _fingerprint(word: str) -> str:
    """A command can hold credentials, so its words are not stored."""
    return f"{crc32(word.encode(errors='replace')):x}"


def names(context: Context) -> list[str]:
    """The fingerprints of the files that a call might write."""
    found = list(map(_fingerprint, words(context)))
    for write in context.writes:
        if isinstance(write, Sweep) and (folder := context.project.relative(write.path)):
            found += [_fingerprint(f"{folder}/*{ending}") for ending in write.endings or [""]]
    return found


def words(context: Context) -> list[str]:
    """Those in a call's text, or in a script that it runs, that may name a file that it writes."""
    what = context.event.what
    if isinstance(what, UnknownTool):
        return _words(what.arguments)
    assert isinstance(what, Shell)
    assert context.script
    text = what.command
    only_read = []
    for command in context.script.commands:
        if _is_checking(command):
            only_read += command.words
        elif command.words[0] in readers.PROGRAMS:
            # Through a pipe it may hand a name on to a program that writes.
            only_read += command.words if command.alone else ()
        elif script := script_of(command):
            only_read.append(script)
            text += "\n".join(["", *filter(_may_write, lines_of(script))])
    read = {os.path.basename(word.partition("::")[0]) for word in only_read}
    return [word for word in _words(text) if word not in read]


def lines_of(script: str) -> list[str]:
    with open(script, "rb") as file:
        return file.read(_LARGEST_SCRIPT).decode(errors="replace").split("\n")


def _may_write(line: str) -> bool:
    """In a script, neither a comment does, nor a command that only shows a file."""
    if line.lstrip().startswith(("#", "//")):
        return False
    only_shows = line.lstrip().partition(" ")[0] in _SHOWING
    return not only_shows or any(sign in line for sign in ">|;&=(`")


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(_WORD, text)))[:_MOST_NAMES]


def _is_checking(command: Command) -> bool:
    for words in (command.words, *command.launched):
        lead = [word for word in words[:3] if word.replace("-", "").replace(":", "").isalnum()]
        if any(sign in word for word in lead for sign in _CHECKING):
            return True
    return False


def script_of(command: Command) -> str:
    """The file that a command runs, as in `python make.py` or `./make.sh`."""
    words = [word for word in command.words[1:4] if not word.startswith("-")]
    if "/" in command.program and not os.path.isabs(command.program):
        words.insert(0, command.program)
    for word in words:
        path = os.path.join(command.cwd, word)
        if word.isprintable() and os.path.isfile(path) and os.access(path, os.R_OK):
            return path
    return ""


def _clues(path: str, exists: bool) -> set[str]:
    """The names by which a call could have meant a file."""
    parts = path.split("/")
    # A file that is gone may have gone with its folder.
    clues = {parts[-1]} if exists else set(parts)
    ending = os.path.splitext(path)[1]
    for depth in range(len(parts)):
        folder = "/".join(parts[:depth]) or "."
        clues.update((f"{folder}/*", f"{folder}/*{ending}"))
    return set(map(_fingerprint, clues))


def named_by_the_agent(context: Context, paths: list[str], since: float) -> list[str]:
    """Those of the files that one of the agent's calls named, and that changed while it ran."""
    recent = calls.since(context.ledger, context.project.root, since, context.now)
    found = []
    for path in paths:
        at, exists = last_change(context.project.path(path))
        own = [call for call in _during(recent, at) if call.agent == context.who.key]
        if any(call.file_names & _clues(path, exists) for call in own):
            found.append(path)
    return found


def has_named(context: Context, name: str, since: float) -> bool:
    """Whether one of the agent's calls has named a file that is called so."""
    recent = calls.since(context.ledger, context.project.root, since, context.now)
    own = [call for call in recent if call.agent == context.who.key]
    return any(_fingerprint(name) in call.file_names for call in own)


def _during(recent: list[calls.Call], at: float) -> list[calls.Call]:
    return [call for call in recent if call.started - CLOCK_TICK <= at <= call.ended]


def changes(context: Context, since: float, offset: int) -> Iterator[Change]:
    """The changes during the agent's calls that no announced edit and no other agent explains."""
    from cos.claims import leases

    recent = calls.since(context.ledger, context.project.root, since, context.now)
    typed = set(map(_fingerprint, _words(context.host.typed(context.event, offset))))
    # A turn may change ten thousand files, so what holds for all of them is looked up once.
    claims = leases.of_others(context.ledger, context.who.session)
    lacks_a_rule = _lacking_rule_test(context)
    for path, at, exists in _changed_files(context, since - CLOCK_TICK):
        during = _during(recent, at)
        own = [call for call in during if call.agent == context.who.key]
        if not own or facts.explains_change(context.ledger, context.who, path, at):
            continue
        clues = _clues(path, exists)
        suspects = {call.agent for call in during if call.file_names & clues}
        if typed & clues:
            suspects.add(context.who.key)
        if suspects and context.who.key not in suspects:
            continue
        is_past_the_gate = (
            own[-1].gate_was_shut
            or any(leases.covers(context.project, claim, path) for claim in claims)
            or (context.agent.works_alone and context.is_rule_file(path))
            or lacks_a_rule(path)
        )
        yield Change(path, at, suspects == {context.who.key}, is_past_the_gate)


def _lacking_rule_test(context: Context) -> Callable[[str], bool]:
    """A test of whether a file is governed by a rule that the agent should hold and does not."""
    from functools import cache

    from cos.model import withheld_when_unattended

    held = context.agent.gate.held()

    @cache
    def pattern_for(folder: str) -> re.Pattern[str] | None:
        """All such globs that start in this very folder, as one expression."""
        globs = matching.globs_in(context.index, folder)
        binding = set()
        for rule in context.index.rules({rule for rule, _ in globs if rule not in held}):
            is_withheld = context.agent.works_alone and withheld_when_unattended(rule.tags)
            if not (rule.replaced_by or is_withheld):
                binding.add(rule.id)
        regexes = {regex for rule, regex in globs if rule in binding}
        return re.compile("|".join(regexes)) if regexes else None

    def is_governed(path: str) -> bool:
        path = context.project.composed(path)
        folder = ""
        for part in path.split("/"):
            pattern = pattern_for(folder)
            if pattern and pattern.match(path):
                return True
            folder += f"{part}/"
        return False

    return is_governed


def _changed_files(context: Context, since: float) -> Iterator[tuple[str, float, bool]]:
    """Each file that has changed, when it did, and whether it still exists."""
    for path in _candidates(context, since):
        at, exists = last_change(path)
        if at >= since:
            name = os.path.relpath(path, context.project.root)
            if name.isprintable():
                yield name, at, exists


def _candidates(context: Context, since: float) -> Iterator[str]:
    from cos.project import git, uncommitted

    project = context.project
    if not project.git_top:
        yield from _all_files(project.root)
        return
    # A script may have committed what it wrote. The reflog's times are whole seconds.
    then = f"HEAD@{{{int(since) - 1}}}"
    committed = ("diff-tree", "-r", "-z", "--name-only", then, "HEAD", "--", ".")
    names = git(project.root, *committed, check=False).split("\0")
    paths = [os.path.join(project.git_top, name) for name in names if name]
    yield from dict.fromkeys([*uncommitted(project), *paths])


def _all_files(root: str) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        visible = [name for name in folders if not name.startswith(".")]
        folders[:] = [name for name in visible if name not in ("node_modules", "__pycache__")]
        for name in files:
            yield os.path.join(folder, name)
