"""Picking options and operands out of a command's arguments."""

from __future__ import annotations

import os

_MOST_LEADING = 12  # Words before a subcommand.


def table(text: str) -> frozenset[str]:
    """The words of a text. Long lists of names read better so than quoted one by one."""
    return frozenset(text.split())


def operands(arguments: list[str], valued: str = "") -> list[str]:
    """The arguments that are neither options nor the values of the options in `valued`."""
    takes_value = valued.split()
    found: list[str] = []
    remaining = iter(arguments)
    for word in remaining:
        if word == "--":
            found += remaining
        elif word in takes_value:
            next(remaining, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def after_options(arguments: list[str], valued: str = "") -> tuple[list[str], list[str]]:
    """The leading options, and everything from the first operand on."""
    takes_value = valued.split()
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        if arguments[at] in takes_value:
            at += 1
        at += 1
    return arguments[:at], arguments[at:]


def possible_starts(arguments: list[str]) -> list[int]:
    """Where the first operand may stand, if it is not known which options take a value."""
    starts = [0]
    may_be_a_value = False
    for at, word in enumerate(arguments[:_MOST_LEADING], 1):
        is_an_option = word.startswith("-")
        if not (is_an_option or may_be_a_value):
            break
        may_be_a_value = is_an_option and "=" not in word
        starts.append(at)
    return starts


def values(arguments: list[str], *options: str) -> list[str]:
    """What is given as `--option VALUE` or `--option=VALUE`, except the standard stream `-`."""
    found = []
    for at, word in enumerate(arguments):
        name, equals, value = word.partition("=")
        if word in options:
            found += arguments[at + 1 : at + 2]
        elif equals and name in options:
            found.append(value)
    return [value for value in found if value != "-"]


def short_values(arguments: list[str], letter: str, after: str = "") -> list[str]:
    """The values of a short option, also in `-oFILE` or, behind letters `after`, `-so FILE`."""
    found = []
    for at, word in enumerate(arguments):
        rest = word[1:].lstrip(after)
        if not (word.startswith("-") and rest.startswith(letter)):
            continue
        if rest == letter:
            found += arguments[at + 1 : at + 2]
        else:
            found.append(rest[1:])
    return found


def given(arguments: list[str], options: str) -> bool:
    """Whether one of the options is there, with or without `=VALUE`."""
    wanted = options.split()
    return any(word.partition("=")[0] in wanted for word in arguments)


def has_letter(arguments: list[str], letters: str, after: str = "") -> bool:
    """Whether a cluster of short options, such as `-xzf`, holds one of the letters.

    If `after` is given, only those letters may come first: the others take a value.
    """
    for word in arguments:
        if not word.startswith("-") or word.startswith("--"):
            continue
        cluster = word[1:]
        if after:
            cluster = cluster.lstrip(after)[:1]
        if set(cluster) & set(letters):
            return True
    return False


def is_path(word: str, cwd: str) -> bool:
    """Whether a word names a file or folder, rather than a verb, a package or an address."""
    if not word or word.startswith(("-", "@")) or "://" in word:
        return False
    if os.path.lexists(os.path.join(cwd, word)):
        return True
    if " " in word or "=" in word:
        return False
    ending = os.path.splitext(word)[1]
    has_ending = ending[1:2].isalpha() and len(ending) <= 8
    return has_ending or "/" in word or "*" in word or not word.isprintable()
