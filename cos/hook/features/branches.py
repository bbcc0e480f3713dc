"""While nobody watches, an agent deletes or replaces an unmerged branch only if it has made it."""

from __future__ import annotations

from cos.continuity import branches
from cos.hook.context import Context
from cos.hook.effects import Remember
from cos.hook.features.recording import objection
from cos.model import some
from cos.project import Project, find, git
from cos.record import Record
from cos.shell.effects import UNKNOWN, is_spelled_out
from cos.shell.options import given, has_letter, operands, short_values, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_MARKERS = ("{}", "%", "@", "_")
_ADVICE = (
    "Leave that branch to the user. `git branch -d` deletes only merged ones, and a branch of your "
    "own can have another name."
)


class Branched(Record):
    own: tuple[str, ...] = ()


def before_a_call(context: Context) -> Effects:
    """Also in an attended session, which may be left alone before it deletes the branch."""
    if context.reply.denial:
        return
    names = []
    for words in _git_commands(context):
        names += _made_by(words) + _replaced(words)
    if not names:
        return
    new = set(names) - set(branches.tips(context.project))
    yield Remember(Branched(tuple(sorted(new.union(context.recall(Branched).own)))))


def protect(context: Context) -> Effects:
    at_risk = []
    for words in _git_commands(context):
        at_risk += _deleted_by_force(words)
        # A computed name is most likely a new one here, unlike in a deletion.
        at_risk += filter(is_spelled_out, _replaced(words))
    if not at_risk:
        return
    others = set(branches.tips(context.project)) - set(context.recall(Branched).own)
    if all(map(is_spelled_out, at_risk)):
        others &= set(at_risk)
    if unmerged := _with_commits_of_their_own(context.project, others):
        why = (
            f"this may delete or replace a branch that you have not made, with commits that are "
            f"nowhere else: {some(unmerged)}, and nobody is there to allow that. {_ADVICE}"
        )
        yield from objection(context, "unattended", "git branch", why)


def _git_commands(context: Context) -> list[list[str]]:
    """The words after `git`, for each command that works in this repository."""
    assert context.script
    found = []
    for command in context.script.commands if context.project.git_top else ():
        program, *words = command.readings()[0]
        if program == "git" and find(command.cwd).git_common == context.project.git_common:
            found.append(words)
    return found


def _made_by(words: list[str]) -> list[str]:
    match words:
        case ["checkout" | "worktree", *rest]:
            return short_values(rest, "b", after="q")
        case ["switch", *rest]:
            return short_values(rest, "c", after="q") + values(rest, "--create")
        case ["branch", name, *_] if not name.startswith("-"):
            return [name]
    return []


def _replaced(words: list[str]) -> list[str]:
    """The branches that a command sets, whether or not they exist."""
    match words:
        case ["checkout" | "worktree", *rest]:
            return short_values(rest, "B", after="qf")
        case ["switch", *rest]:
            return short_values(rest, "C", after="qf") + values(rest, "--force-create")
        case ["update-ref", *rest]:
            references = operands(rest, valued="-m")[:1]
            return [one.removeprefix(branches.HEADS) for one in references]
        case ["branch", *rest] if has_letter(rest, "fMC") or given(rest, "--force"):
            is_renamed = has_letter(rest, "mMcC") or given(rest, "--move --copy")
            return operands(rest)[-1:] if is_renamed else operands(rest)[:1]
    return []


def _deleted_by_force(words: list[str]) -> list[str]:
    if words[:1] != ["branch"]:
        return []
    if has_letter(words, "r") or given(words, "--remotes"):
        return []  # The next fetch brings these back.
    deletes = has_letter(words, "dD") or given(words, "--delete")
    forces = has_letter(words, "fD") or given(words, "--force")
    if not (deletes and forces):
        return []
    # `xargs` adds the names, or puts them in the place of a marker.
    names = [UNKNOWN if name in _MARKERS else name for name in operands(words[1:])]
    return names or [UNKNOWN]


def _with_commits_of_their_own(project: Project, names: set[str]) -> list[str]:
    """Those that hold a commit which no reference would lead to without any of them."""
    listed = git(project.root, "for-each-ref", "--format=%(refname) %(objectname)")
    by_name = {}
    asked = ["^HEAD"]
    for line in filter(None, listed.split("\n")):
        reference, _, tip = line.partition(" ")
        name = reference.removeprefix(branches.HEADS)
        if name in names:
            by_name[name] = tip
            asked.append(tip)
        elif reference != "refs/stash":
            asked.append(f"^{tip}")
    lines = "".join(f"{line}\n" for line in asked)
    alone = set(git(project.root, "rev-list", "--ignore-missing", "--stdin", stdin=lines).split())
    return [name for name, tip in by_name.items() if tip in alone]
