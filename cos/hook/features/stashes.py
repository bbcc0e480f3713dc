"""git's stash is shared by all. While nobody watches, an agent takes only its own entries."""

from __future__ import annotations

from cos.continuity import evening
from cos.events import Results
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember
from cos.hook.features.recording import objection
from cos.record import Record
from cos.shell.options import given, operands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_EXPIRE = "expire"  # Stands for `git reflog`.
_REMOVING = ("branch", "clear", "drop", "pop", _EXPIRE)
_NOT_OWN = (
    "this may take an entry of git's stash that is not yours, and nobody is there to allow that."
)


class Stashed(Record):
    """Entries stand as the ids of their commits."""

    own: tuple[str, ...] = ()
    call: str = ""  # One that is running, and may add an entry.
    before_the_call: tuple[str, ...] = ()


def before_a_call(context: Context) -> Effects:
    """Also in an attended session, which may be left alone before it pops."""
    if context.reply.denial:
        return
    verbs = {verb for verb, _ in _stash_commands(context)}
    if not verbs.isdisjoint(_REMOVING):
        yield Afterwards(evening.forget_entries, (context.project, context.recall(Stashed).own))
    if "push" in verbs:
        entries = _entries(context)
        own = tuple(entry for entry in context.recall(Stashed).own if entry in entries)
        yield Remember(Stashed(own, context.event.call, entries))


def after_calls(context: Context) -> Effects:
    results = context.event.what
    assert isinstance(results, Results)
    memory = context.recall(Stashed)
    if any(result.call == memory.call for result in results.results):
        new = [entry for entry in _entries(context) if entry not in memory.before_the_call]
        yield Remember(Stashed((*memory.own, *new)))


def protect(context: Context) -> Effects:
    commands = _stash_commands(context)
    # An entry that is applied by its number may be the agent's task.
    applies_the_latest = ("apply", []) in commands
    if not (applies_the_latest or any(verb in _REMOVING for verb, _ in commands)):
        return
    own = context.recall(Stashed).own
    are_own = [entry in own for entry in _entries(context)]
    if all(are_own):
        return
    if (_EXPIRE, []) in commands:
        advice = "The stash is a reflog. Leave out `git reflog`: a plain `git gc` spares it."
    elif any(verb == "push" for verb, _ in commands):
        # A push that fails, or finds nothing to stash, leaves the pop to take an older entry.
        advice = "Stash in one call, and take it back in a later one."
    elif _removes_anothers(commands, are_own) or (applies_the_latest and not are_own[0]):
        advice = "`git stash list` shows the entries. Use only one that you have made."
    else:
        return
    yield from objection(context, "unattended", "git stash", f"{_NOT_OWN} {advice}")


def _removes_anothers(commands: list[tuple[str, list[str]]], are_own: list[bool]) -> bool:
    left = list(are_own)
    for verb, words in commands:
        if verb == "clear":
            return True
        if verb in _REMOVING:
            number = _entry_number(words[1:] if verb == "branch" else words)
            if number is None or (number < len(left) and not left.pop(number)):
                return True
    return False


def _entries(context: Context) -> tuple[str, ...]:
    """The latest comes first."""
    return tuple(evening.stash_entries(context.project))


def _stash_commands(context: Context) -> list[tuple[str, list[str]]]:
    """The verb and operands of each `git stash`."""
    assert context.script
    found = []
    for command in context.script.commands if context.project.git_top else ():
        match command.readings()[0]:
            case ["git", "stash", verb, *rest] if verb != "save" and not verb.startswith("-"):
                found.append((verb, operands(rest)))
            case ["git", "stash", *_]:
                found.append(("push", []))
            case ["git", "reflog", "expire" | "delete", *rest] if _empties_the_list(rest):
                found.append((_EXPIRE, []))
    return found


def _empties_the_list(words: list[str]) -> bool:
    """The stash's list is a reflog. git spares its entries unless it is given a time."""
    if given(words, "-n --dry-run"):
        return False
    if any("stash" in word for word in operands(words)):
        return True
    return given(words, "--all") and given(words, "--expire --expire-unreachable")


def _entry_number(words: list[str]) -> int | None:
    """None if the command does not show which entry it means."""
    if not words:
        return 0
    digits = words[0].removeprefix("stash@{").removesuffix("}")
    return int(digits) if digits.isdecimal() else None
