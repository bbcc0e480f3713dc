"""Where the branches and tags stood in the evening, and which of their commits none holds now.

git keeps such a commit for a while, but a deleted branch takes its reflog along, and with that the
only record of the commit's id.
"""

from __future__ import annotations

import os

from cos.continuity import safekeeping, spare_commits
from cos.project import Project, git
from cos.record import Record

HEADS = "refs/heads/"
_OF_THE_LOOP = "cos/"  # The loop deletes these itself, once it has copied their commits.
_NO_BRANCH = "detached"
_NOTE = "branches-"
_KEEPERS = ("--exclude=refs/stash", "--all")


class Abandoned(Record):
    """The commits at the end of a branch, which no branch or tag leads to any more."""

    branch: str
    tip: str
    subjects: tuple[str, ...]  # The latest comes first. Empty if git has cleared them away.
    free_name: str  # For a branch that brings them back.


def tips(project: Project) -> dict[str, str]:
    """The commit of each branch, by the branch's name."""
    listed = git(project.root, "for-each-ref", "--format=%(refname) %(objectname)", HEADS)
    found = {}
    for line in filter(None, listed.split("\n")):
        name, _, tip = line.removeprefix(HEADS).partition(" ")
        found[name] = tip
    return found


def _tags(project: Project) -> dict[str, str]:
    """The name of a tag for each commit that has one."""
    # An annotated tag is an object of its own, and `*` stands for the one that it points to.
    form = "--format=%(refname:lstrip=2) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"
    found = {}
    for line in filter(None, git(project.root, "for-each-ref", form, "refs/tags/").split("\n")):
        name, *_, kind, tip = line.rstrip(" ").split(" ")
        if kind == "commit":
            found[tip] = name
    return found


def note(project: Project, evening: float) -> None:
    by_tip = {}
    if head := git(project.root, "rev-parse", "-q", "--verify", "HEAD", check=False).strip():
        by_tip[head] = _NO_BRANCH
    for name, tip in tips(project).items():
        by_tip[tip] = name
    by_tip = {tip: name for tip, name in by_tip.items() if not name.startswith(_OF_THE_LOOP)}
    tags = _tags(project)
    lines = [f"{tip} {name}" for tip, name in (tags | by_tip).items()]
    path = os.path.join(safekeeping.folder_of(project), f"{_NOTE}{evening}")
    safekeeping.write_note(project, path, "\n".join(lines))
    # One after the other, so that many old tags leave room for the branches.
    spare_commits.keep(project, list(by_tip))
    spare_commits.keep(project, list(tags))


def abandoned(project: Project) -> list[Abandoned]:
    noted, since = _noted(project)
    if not noted:
        return []
    cleared = spare_commits.bring_back(project, list(noted))
    loose = _log(project, [tip for tip in noted if tip not in cleared], "%H %P")
    parents = {parent for line in loose for parent in line.split()[1:]}
    ends = {line.split()[0] for line in loose} - parents
    rewritten = _authored_in_new_commits(project, since, ends) if ends else set()
    taken = set(tips(project))
    found = []
    for tip, branch in noted.items():
        subjects = _subjects(project, tip, rewritten) if tip in ends else ()
        if subjects or (tip in cleared and branch not in taken):
            free_name = f"{branch}-{tip[:8]}" if branch in taken else branch
            taken.add(free_name)
            found.append(Abandoned(branch, tip, subjects, free_name))
    return found


def _noted(project: Project) -> tuple[dict[str, str], float]:
    """The name of each tip of all evenings since the last morning, and the first one's time."""
    by_evening = safekeeping.notes(project, _NOTE)
    found = {}
    for text in by_evening.values():
        for line in filter(None, text.split("\n")):
            tip, _, branch = line.partition(" ")
            found[tip] = branch
    return found, min(map(float, by_evening), default=0)


def _log(project: Project, starts: list[str], form: str) -> list[str]:
    """A line for each commit that these lead to, and that no reference does."""
    if not starts:
        return []
    options = ("-z", f"--format={form}", "--ignore-missing", "--no-show-signature", "--stdin")
    asked = "".join(f"{start}\n" for start in starts)
    listed = git(project.root, "log", *options, "--not", *_KEEPERS, stdin=asked)
    return list(filter(None, listed.split("\0")))


def _authored_in_new_commits(project: Project, since: float, ends: set[str]) -> set[str]:
    """An amended or rebased commit lives on in a new one with the same author and time."""
    options = ("--format=%at %ae", "--no-show-signature", f"--since=@{int(since)} +0000")
    return set(git(project.root, "log", *options, *_KEEPERS, "--not", *ends).split("\n"))


def _subjects(project: Project, tip: str, rewritten: set[str]) -> tuple[str, ...]:
    found = []
    for line in _log(project, [tip], "%at %ae%n%s"):
        authorship, _, subject = line.partition("\n")
        if authorship not in rewritten:
            found.append(subject)
    return tuple(found)
