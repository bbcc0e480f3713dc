"""Holding a task's work against the rules' `Forbid:` and `Require:` lines."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from cos import caller
from cos.checks import changes, waivers, wording
from cos.checks.engine import Engine, Terms, Verdict
from cos.checks.scopes import Scopes
from cos.checks.waivers import Waiver
from cos.corpus.demands import RequireRun
from cos.loop.git import Blob, Git, Version
from cos.loop.journal import Done, Waived
from cos.loop.judging import Failed
from cos.loop.plan import Stop
from cos.loop.snapshots import Changes
from cos.loop.tasks import Item
from cos.loop.workspace import Workspace
from cos.masking import masked
from cos.model import EVERY_FILE, CosError, some
from cos.project import Project
from cos.store import checks as queries
from cos.store.index import Index

# Each file before and after, by its path from the top of the checkout.
Versions = Mapping[str, tuple[Version | None, Version | None]]

_ROOM = 28_000  # Bytes of the next round's prompt.
_FOR_MARKS = "for the loop's marks in the task list and the progress file"


def refuse_bad_checks(home: Project) -> None:
    """Work that breaks such a check would pass, and nobody is there to see a warning."""
    index = Index(home)
    index.notice([EVERY_FILE])
    for fault in index.problems_with_checks():
        raise CosError(
            f"{fault.file}:{fault.line}: {fault.code}: {fault.message}",
            f"{fault.remedy}, since the loop cannot hold any work to this check",
        )


class Checks:
    """The person's checks and waivers as they stood at the start. No agent can change those."""

    def __init__(self, workspace: Workspace) -> None:
        home = workspace.home
        self._workspace = workspace
        self._index = Index(home)
        self._index.notice([EVERY_FILE])
        self._scopes = Scopes(self._index, queries.every(self._index))
        self._engine = Engine(self._scopes)
        of_the_person = [one for one in waivers.declared(home) if not one.session]
        self._unspent = waivers.until_the_next_commit(home, of_the_person)

    @property
    def can_fail(self) -> bool:
        return any(check.is_error for check in self._scopes.checks)

    def gaps(self, judge: str) -> list[str]:
        """What the rules ask for, and this run will not check."""
        lines = []
        commands = set()
        for check in self._scopes.checks:
            if isinstance(check.demand, RequireRun) and check.demand.written not in judge:
                commands.add(f"`{check.demand.written}`")
        if commands:
            lines.append(
                f"The rules require {some(sorted(commands))}, but the loop runs only the judge."
            )
        return lines

    def of_work(self, item: Item, work: Changes) -> Verdict:
        """The sources hold the person's changes and the earlier tasks, so all of those are old."""
        workspace = self._workspace
        versions = {}
        if self._scopes.checks:
            for path, saved in work.items():
                before = workspace.files.read(workspace.sources.get(path))
                versions[path] = before, workspace.files.read(saved)
        given = self.waivers_for(item)
        verdict = self._judge(versions, given, changed=work)
        waived = {one.rule for one in given}
        if unchecked := [
            one for one in verdict.too_slow if one.is_error and one.rule not in waived
        ]:
            raise Stop(wording.too_slow(unchecked))
        return verdict

    def failure(self, verdict: Verdict) -> Failed:
        """Only the next agent sees the lines. They may hold the very secret that a rule forbids."""
        errors = [one.but(excerpt=masked(one.excerpt)) for one in verdict.errors]
        project = self._workspace.project
        way_out = wording.nobody_can_waive(caller.launcher(project, project.root))
        lead = "These changes break a project rule."
        advice = wording.for_an_agent(lead, errors, f"Mend that. {way_out}", _ROOM)
        return Failed(f"it breaks {wording.summary(errors)}", advice=advice)

    def with_remarks(self, done: Done, verdict: Verdict) -> Done:
        """With what the person should know of a task that no check has stopped."""
        warnings = [f"it goes against {wording.summary([one])}" for one in verdict.violations]
        if verdict.too_slow:
            warnings.append(wording.too_slow(verdict.too_slow))
        reasons = {one.check.rule: masked(one.reason) for one in verdict.waived}
        waived = [Waived(rule=rule, reason=reason) for rule, reason in reasons.items()]
        return done.model_copy(update={"warnings": warnings, "waived": waived})

    def waivers_for(self, item: Item) -> list[Waiver]:
        """No agent can write to the task list, so a waiver in a task's text is a person's."""
        return [*waivers.in_text(item.text), *self._unspent]

    def note_commit(self, done: Done) -> None:
        """`cos waive` is for one change, so the first task that needs it uses it up."""
        spent = {(one.rule, one.reason) for one in done.waived}
        self._unspent = [
            one for one in self._unspent if (one.rule, masked(one.reason)) not in spent
        ]

    def waivers_for_marks(
        self, git: Git, base: str, commit: Mapping[str, Blob | None]
    ) -> list[Waiver]:
        """`cos verify`, in a commit hook or in CI, cannot tell the loop's marks from the work."""
        if not self.can_fail:
            return []
        merger = self._workspace.merger
        blobs = git.blobs(base)
        versions = {}
        for path in commit.keys() & {merger.tasks, merger.progress}:
            versions[path] = git.read(blobs.get(path)), git.read(commit[path])
        broken = {one.check.rule for one in self._judge(versions, [], changed=commit).errors}
        return [Waiver(rule, _FOR_MARKS) for rule in sorted(broken)]

    def lend(self, given: Iterable[Waiver]) -> None:
        """Let the hooks in the copy know of these waivers, until the copy's next commit."""
        for waiver in given:
            waivers.declare(self._workspace.project, waiver.rule, waiver.reason, session="")

    def _judge(self, versions: Versions, given: list[Waiver], changed: Iterable[str]) -> Verdict:
        found = []
        for path, (before, after) in versions.items():
            if name := self._name(path):
                found.append(changes.Change(name, _seen(name, before), _seen(name, after)))
        names = list(filter(None, map(self._name, changed)))
        terms = Terms(given, takes_new_waivers=False, also_changed=lambda: names)
        return self._engine.judge(changes.with_renames(found), terms)

    def _name(self, path: str) -> str:
        """As the rules name it. Empty for a file outside the project."""
        name = os.path.relpath(self._workspace.path(path), self._workspace.root)
        if name.startswith("../"):
            return ""
        return name


def _seen(name: str, version: Version | None) -> changes.Version | None:
    """A file as a check sees it."""
    if version is None:
        return None
    if version.is_link:
        return changes.of_bytes(name, changes.of_a_link(version.data))
    return changes.of_bytes(name, version.data)
