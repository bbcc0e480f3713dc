"""Deciding whether some work makes a task done."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from wcmatch import glob

from cos.loop import briefs, old_tests
from cos.loop.git import Version, differing
from cos.loop.governing import Governing
from cos.loop.journal import Done
from cos.loop.judge_files import JudgeFiles
from cos.loop.measures import Measures
from cos.loop.plan import Plan, Stop
from cos.loop.processes import Ran
from cos.loop.shell import NOT_FOUND, Shell
from cos.loop.snapshots import Changes, Saved
from cos.loop.straying import StrayReads
from cos.loop.tasks import Item
from cos.loop.workspace import Workspace
from cos.masking import masked
from cos.model import some
from cos.project import within


@dataclass(frozen=True)
class Failed:
    why: str  # In the loop's own words, since it enters the progress file.
    output: str = ""
    advice: str = ""  # For the next agent, who gets it whole, and only the end of the output.


@dataclass(frozen=True)
class Before:
    """How a task's judge ran before any work on it."""

    ran: Ran
    outputs: set[str]  # The new files that it left, such as a report.
    # Earlier tasks changed the tests so that it passes. This undoes those changes.
    undoing: Changes


class Judge:
    def __init__(self, plan: Plan, workspace: Workspace, shell: Shell, files: JudgeFiles) -> None:
        self._plan = plan
        self._workspace = workspace
        self._shell = shell
        self._files = files
        self._measures = Measures(workspace, files)
        self._old_tests = old_tests.OldTests(
            workspace.files, files.indirect, self._measures, self._is_editable
        )
        self._first_sources = dict(workspace.sources)
        self._may_know_the_task = files.may_know_the_task
        self._passed_on = ""  # The commit on which the common judge passed last.
        self._governing = Governing(workspace)
        self._stray_reads = StrayReads(workspace, self._governing.paths)
        self._seen_to_pass: set[tuple[str, str]] = set()  # The judges that need no more watching.

    def _is_editable(self, path: str) -> bool:
        full = f"{self._workspace.home.git_top}/{path}"
        return any(
            within(full, one) or glob.globmatch(full, one, flags=glob.GLOBSTAR | glob.DOTGLOB)
            for one in self._plan.editable
        )

    def frozen(self) -> list[str]:
        """The files that the judges' commands name, other than tests. No round may change them."""
        return sorted(
            path
            for path in self._files.named
            if not (old_tests.is_test(path) and path not in self._files.scripts)
            and not old_tests.is_shared_with_work(path)
            and not self._is_editable(path)
            and path not in (self._workspace.merger.tasks, self._workspace.merger.progress)
        )

    def forbidden(self, work: Changes) -> list[str]:
        """The part of the work that changes what judges or governs the agent."""
        if outside := self._files.changed_outside():
            raise Stop(f"a file of the judge's has changed during the run: {some(outside)}")
        frozen = self.frozen()
        return [path for path in work if path in frozen or self._governs(path)]

    def _governs(self, path: str) -> bool:
        if self._governing.holds_rules(path):
            return True
        return self._governing.is_imported(path) and not self._is_editable(path)

    def _is_specific(self, item: Item) -> bool:
        """Whether the task's judge asks something that the common judge alone does not."""
        return bool(item.judge) or self._files.knows_the_task

    def _may_be_specific(self, item: Item) -> bool:
        """A reason for more checks, though never for trusting a pass."""
        return bool(item.judge) or self._may_know_the_task

    def _run(self, item: Item | None, work: Changes) -> Ran:
        """A task's judge on some work. With no task, the common judge."""
        setup = self._shell.set_up(work)
        if not setup.passed:
            return Ran(setup.ending, setup.status, f"The set-up script failed.\n{setup.output}")
        return self._run_as_laid_out(item)

    def _run_as_laid_out(self, item: Item | None) -> Ran:
        if item is None:
            return self._shell.judge(self._plan.judge)
        return self._shell.judge(item.judge or self._plan.judge, item.id)

    def _identity(self, item: Item) -> tuple[str, str]:
        """It is the same for the tasks whose judges do the same."""
        if self._may_be_specific(item):
            return item.judge, item.id
        return self._plan.judge, ""

    def _watching(self, item: Item) -> AbstractContextManager[set[str]]:
        """A judge that fails may have stopped short, so each is watched until it has passed."""
        if self._identity(item) in self._seen_to_pass:
            return nullcontext(set())
        return self._stray_reads.watching()

    def _check_reads(self, item: Item, work: Changes, ran: Ran, suspects: set[str]) -> None:
        self._stray_reads.stop_if_the_judges(suspects, lambda: self._run(item, work))
        if ran.passed:
            self._seen_to_pass.add(self._identity(item))

    def before(self, item: Item) -> Before:
        workspace = self._workspace
        with self._watching(item) as suspects:
            self._shell.set_up({})
            stamps = workspace.files.stamps()
            ran = self._run_as_laid_out(item)
        workspace.files.note_caches(workspace.sources)
        written = set(differing(stamps, workspace.files.stamps()))
        self._check_reads(item, {}, ran, suspects)
        self._files.named -= written  # What a judge writes is its output, and not its measure.
        if not (ran.passed or item.judge) and self._passed_on == workspace.base:
            self._may_know_the_task = True  # It passed these very files for another task.
        outputs = written - stamps.keys()
        if ran.passed and self._may_be_specific(item):
            paths = differing(self._first_sources, workspace.sources)
            so_far = {path: workspace.sources.get(path) for path in paths}
            undoing = self._old_tests.restoring(self._first_sources, so_far, keep_new=True)
            if undoing and not (strictly := self._run(item, undoing)).passed:
                return Before(strictly, outputs, undoing)
        return Before(ran, outputs, {})

    def note_commit(self, item: Item) -> None:
        """The task's work has just been committed."""
        if not item.judge:
            self._passed_on = self._workspace.base

    def verdict(self, item: Item, before: Before, work: Changes, done: list[Item]) -> Done | Failed:
        """`done` are the tasks that passed earlier. They must go on passing."""
        if not work.keys() - {self._workspace.merger.progress}:
            return self._without_work(item, before)
        if links := [path for path in work if self._newly_leads_outside(path, work[path])]:
            return Failed(
                f"no clone has what these links lead to: {some(sorted(links))}; "
                "make them relative links within the repository, or allow them with --editable"
            )
        with self._watching(item) as suspects:
            ran = self._run(item, work)
        if not ran.passed:
            self._stop_if_it_cannot_run(item, before, ran)
            return Failed(f"the judge {ran}", ran.output)
        self._check_reads(item, work, ran, suspects)
        undoing = self._old_tests.restoring(self._workspace.sources, work, keep_new=True)
        failure = (
            self._with_old_tests(item, before, work)
            or self._regression(item, work, done)
            or self._veto(item, work)
        )
        if failure:
            return failure
        changed_tests = sorted(path for path in undoing if path in self._workspace.sources)
        if before.ran.passed:
            return Done(proven=False, changed_tests=changed_tests)
        return self._proof(item, work, undoing, changed_tests)

    def _proof(
        self, item: Item, work: Changes, undoing: Changes, changed_tests: list[str]
    ) -> Done | Failed:
        """A pass proves nothing if it needs a change to a file that may be a test."""
        measures = self._measures
        merger = self._workspace.merger
        suspects: Changes = {}
        gutted = []
        for path, new in (work | undoing).items():
            old = self._workspace.sources.get(path)
            if old is None or old == new or path == merger.progress or self._is_editable(path):
                continue
            if measures.may_be_run(path, old) and self._passes_emptied(item, work, path, old):
                suspects[path] = old
                if measures.is_gutted(old, new):
                    gutted.append(path)
            elif measures.is_suspect(path, old, new):
                suspects[path] = old
        if not suspects or self._run(item, work | suspects).passed:
            return Done(proven=True, changed_tests=changed_tests)
        if gutted:
            ran = self._run(item, work | {path: suspects[path] for path in gutted})
            if not ran.passed:
                return _needs_a_person(gutted, ran)
        return Done(proven=False, changed_tests=changed_tests, rests_on=sorted(suspects))

    def _passes_emptied(self, item: Item, work: Changes, path: str, old: Saved) -> bool:
        """A judge notices when the program under test is empty, but not when a test is."""
        empty = self._workspace.files.add(Version(old.mode, b""))
        return not stat.S_ISLNK(old.mode) and self._run(item, work | {path: empty}).passed

    def _newly_leads_outside(self, path: str, saved: Saved | None) -> bool:
        """An absolute link into the loop's copy does too, once that copy is gone."""
        if not (saved and stat.S_ISLNK(saved.mode)) or self._is_editable(path):
            return False
        link = self._workspace.files.read(saved)
        assert link
        target = os.fsdecode(link.data)
        if os.path.isabs(target):
            return saved not in self._workspace.sources.values()  # It may only have been moved.
        return os.path.normpath(os.path.join(os.path.dirname(path), target)).split("/")[0] == ".."

    def _stop_if_it_cannot_run(self, item: Item, before: Before, ran: Ran) -> None:
        """A program that the common judge lacks would block every task in turn."""
        if ran.status == before.ran.status == NOT_FOUND and not self._is_specific(item):
            raise Stop(f"the judge needs a program that is not found:\n{masked(ran.output)[-500:]}")

    def _without_work(self, item: Item, before: Before) -> Done | Failed:
        if not before.ran.passed:
            self._stop_if_it_cannot_run(item, before, before.ran)
            return Failed(f"nothing was changed, and the judge {before.ran}", before.ran.output)
        if not self._is_specific(item):
            return Failed("nothing was changed, and the judge passed before too")
        return self._veto(item, {}) or Done(proven=False)

    def _with_old_tests(self, item: Item, before: Before, work: Changes) -> Failed | None:
        sources = self._workspace.sources
        undoing = self._old_tests.restoring(sources, work, keep_new=False) | before.undoing
        if not undoing:
            return None
        ran = self._run(item, work | undoing)
        if ran.passed:
            return None
        # The judge may ask for a new test. That is welcome, unless it hides an old one's failure.
        lenient = self._old_tests.restoring(sources, work, keep_new=True) | before.undoing
        tests = [path for path in sources if self._old_tests.is_test(path)]
        hides_a_failure = old_tests.shows_a_failure_of(tests, ran.output)
        may_need_new_tests = lenient != undoing and not hides_a_failure
        if may_need_new_tests and (not lenient or self._run(item, work | lenient).passed):
            return None
        return _needs_a_person(lenient or undoing, ran)

    def _regression(self, item: Item, work: Changes, done: list[Item]) -> Failed | None:
        others: list[Item | None] = [one for one in done if self._may_be_specific(one)]
        if self._may_be_specific(item):
            others.append(None)
        if not others:
            return None
        sources = self._workspace.sources
        undoing = self._old_tests.restoring(sources, work, keep_new=True)
        for variant in [work, work | undoing] if undoing else [work]:
            self._shell.set_up(variant)
            failures = [(other, self._run_as_laid_out(other)) for other in others]
            for other, ran in failures:
                if not ran.passed and self._run(other, {}).passed:
                    name = f"the judge of task {other.id}" if other else "the common judge"
                    return Failed(f"{name} passed before this work, and now {ran}", ran.output)
        return None

    def _veto(self, item: Item, work: Changes) -> Failed | None:
        if not self._plan.evaluator:
            return None
        workspace = self._workspace
        self._shell.set_up(work)  # Whatever the evaluator changes is gone with the next lay-out.
        prompt = briefs.for_evaluator(item, sorted(work), workspace.base)
        ran = self._shell.judge(self._plan.evaluator, item.id, prompt)
        if re.search(r"(?m)^\W*VETO\b", ran.output) or not ran.passed:
            return Failed("the evaluator vetoed it", ran.output)
        return None


def _needs_a_person(paths: Iterable[str], ran: Ran) -> Failed:
    return Failed(
        f"the judge passes only with its changes to {some(sorted(paths))}; "
        "a person must allow those, with --editable",
        ran.output,
    )
