"""Which rules govern a path or a command."""

from __future__ import annotations

import json

from cos.corpus.agent_files import places
from cos.model import EVERY_FILE
from cos.project import NEW_FILE, folded
from cos.store.index import EACH, Index


def governing(index: Index, path: str) -> list[str]:
    """The rules whose globs match a path, as the project's file system compares names.

    A folder ends in a slash, and stands for a new file in it. A folder other than the root
    also stands for whatever is governed further down.
    """
    if path == EVERY_FILE:
        return [rule for (rule,) in index.rows("SELECT DISTINCT rule FROM globs ORDER BY rule")]
    found = set()
    if path.endswith("/"):
        folder = path.removeprefix("./")
        path = folder + NEW_FILE
        if folder:
            found.update(_governing_below(index, folder))
    # Folded names find the candidates on every file system. The regex has the last word.
    key = folded(path)
    folders = places.folders_above(key)
    query = f"""SELECT rule, folder, suffix, regex, alternative FROM globs
        WHERE folded_folder IN {EACH}
        AND substr(?, -length(folded_suffix), length(folded_suffix)) = folded_suffix"""
    for rule, *glob in index.rows(query, json.dumps(folders), key):
        if rule not in found and glob_matches(index, path, *glob):
            found.add(rule)
    return sorted(found)


def glob_matches(index: Index, path: str, folder: str, suffix: str, regex: str, glob: str) -> bool:
    """Most globs are as plain as `src/**/*.py`, and compiling their regexes would cost most."""
    is_plain = glob in (f"{folder}**", f"{folder}**/*{suffix}") and not regex.startswith("(?!")
    if is_plain and path.startswith(folder) and path.endswith(suffix):
        return True
    return regex_matches(index, regex, path)


def regex_matches(index: Index, regex: str, path: str) -> bool:
    """As the project's file system compares names."""
    import re

    return re.match(_as_compared(index, regex), index.project.composed(path)) is not None


def globs_in(index: Index, folder: str) -> list[tuple[str, str]]:
    """The rule and the regex of each glob that starts in this very folder.

    The folder ends in a slash, or is empty for the root. The regexes are for paths that have
    been through `project.composed`.
    """
    comparable = index.project.comparable
    query = "SELECT rule, folder, regex FROM globs WHERE folded_folder = ?"
    found = []
    for rule, start, regex in index.rows(query, folded(folder)):
        if comparable(start) == comparable(folder):
            found.append((rule, _as_compared(index, regex)))
    return found


def commanding(index: Index, command: str) -> list[tuple[str, str]]:
    """The rules that govern a command, each with the first words by which it does."""
    query = """SELECT rule, words FROM commands
        WHERE program = ? AND substr(?, 1, length(words) + 1) = words || ' '"""
    program = command.partition(" ")[0]
    return sorted(index.rows(query, program, command + " "))


def _governing_below(index: Index, folder: str) -> list[str]:
    comparable = index.project.comparable
    query = """SELECT rule, folder FROM globs
        WHERE folded_folder > ?1 AND folded_folder < ?1 || char(1114111)"""
    rows = index.rows(query, folded(folder))
    return [rule for rule, start in rows if comparable(start).startswith(comparable(folder))]


def _as_compared(index: Index, regex: str) -> str:
    regex = index.project.composed(regex)
    if index.project.folds_case:
        return f"(?i:{regex})"
    return regex
