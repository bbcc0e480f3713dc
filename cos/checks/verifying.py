"""`cos verify`: the checks on a diff."""

from __future__ import annotations

from cos.checks import diffs, in_commits, merges, waivers
from cos.checks.changes import with_renames
from cos.checks.diffs import Diff
from cos.checks.engine import Engine, Terms, Verdict
from cos.checks.scopes import Scopes
from cos.checks.waivers import SomeFiles, Waiver
from cos.model import CosError
from cos.project import Project, git
from cos.record import Record
from cos.store import activity, agents
from cos.store import checks as queries
from cos.store.index import Index
from cos.store.ledger import Ledger


class WorkingTree(Record):
    """With its untracked files."""

    since: str = ""  # A commit or a branch. Empty for HEAD.


class Staged(Record):
    index_file: str = ""


Subject = WorkingTree | Staged


class Verified(Record):
    verdict: Verdict
    base: str  # The commit that it was compared with, or the empty tree.
    paths: list[str]  # All that changed.
    named_in_waivers: set[str]  # The rules.


def verify(index: Index, subject: Subject, message: str = "", session: str = "") -> Verified:
    """`message` is that of the commit that is being made, and `session` is the caller's."""
    project = index.project
    if not project.git_top:
        raise CosError(f"{project.root} is in no git repository", "`cos verify` compares commits")
    given = waivers.in_text(message)
    given += _declared(project, session)
    base = diffs.head_or_nothing(project)
    if isinstance(subject, WorkingTree) and subject.since:
        base = _fork_point(project, subject.since)

    scopes = Scopes(index, queries.every(index))
    diff = _diff(project, subject, base)
    changes = with_renames(diff.changes(scopes.covering))
    if isinstance(subject, WorkingTree) and subject.since:
        given += in_commits.since(scopes, base, changes)
    for merged in merges.under_way(project) if changes else ():
        theirs = with_renames(_diff(project, subject, merged).changes(scopes.covering))
        changes = diffs.new_to_both(changes, theirs)
    verdict = Engine(scopes).judge(changes, Terms(given, also_changed=diff.blobs.keys))
    # An agent's waiver for some files is none for a change to the rule itself.
    named = {waiver.rule for waiver in given if not isinstance(waiver.extent, SomeFiles)}
    return Verified(verdict, base, list(diff.blobs), named)


def _declared(project: Project, session: str) -> list[Waiver]:
    """For others, an agent's waiver covers only the files for which that agent needed it."""
    found = []
    for one in waivers.of_this_commit(project, waivers.declared(project)):
        waiver = Waiver(one.rule, one.reason)
        ledger = Ledger.existing(project) if one.session not in ("", session) else None
        if ledger and agents.of_session(ledger, one.session):
            files = activity.waived_files(ledger, one.session, one.rule, one.at)
            waiver = waiver.but(extent=SomeFiles(frozenset(files)))
        found.append(waiver)
    return found


def _diff(project: Project, subject: Subject, base: str) -> Diff:
    if isinstance(subject, Staged):
        return diffs.staged(project, base, subject.index_file)
    return diffs.working_tree(project, base)


def _fork_point(project: Project, name: str) -> str:
    """What the other branch has gained since is no part of this change."""
    commit = diffs.commit_of(project, name)
    if not commit:
        raise CosError(f"git knows no commit {name}", "fetch it; in CI, set `fetch-depth: 0`")
    base = git(project.root, "merge-base", commit, "HEAD", check=False).strip()
    if not base:
        raise CosError(
            f"{name} and HEAD have no commit in common here",
            "fetch more of the history; in CI, set `fetch-depth: 0`",
        )
    return base
