"""One task in hand in one workspace: what is the agent's work, what is frozen, and how it ends up in git."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cos.authoring import candidates
from cos.authoring.adopt.anchors import slug
from cos.continuity import state
from cos.files import Unreadable, read_text, stamp, write_text
from cos.loop import judges
from cos.loop.journal import Attempt, Journal, Verdict
from cos.loop.plan import Plan, Stop
from cos.loop.processes import MARK, Processes
from cos.loop.tasks import Item, TaskList
from cos.loop.workspace import MOVER, Workspace
from cos.masking import masked
from cos.model import CosError
from cos.project import CONFIG, Project, within
from cos.store.index import Index
from cos.store.ledger import Ledger

# People steer through these while the loop runs, so they are neither dirt nor work.
STEERING = (state.CURRENT, state.DECISIONS, state.MAP, candidates.FOLDER)


class Bench:
    def __init__(
        self,
        home: Project,
        plan: Plan,
        journal: Journal,
        space: Workspace,
        processes: Processes,
        attempt: Attempt,
        deadline: float,
    ) -> None:
        self.home, self.plan, self.journal, self.space = home, plan, journal, space
        self.processes, self.attempt, self.deadline = processes, attempt, deadline
        self._started = time.time()
        self._kept = journal.replaced
        self._governing = (CONFIG, *(set(Index(home).settings.rules) - {"."}))
        self._save()
        self.restore_list()

    def _save(self) -> None:
        with self.journal.change() as entries:
            entries.attempts[self.space.root] = self.attempt

    def _path(self, name: str) -> str:
        return os.path.join(self.space.root, name)

    def _write_list(self, text: str) -> None:
        try:
            write_text(self._path(self.plan.tasks), text)
        except Unreadable:
            judges.restore({self.plan.tasks: (text, 0o100644)}, self.space.root, self._kept)

    def work(self) -> list[str]:
        """The paths changed for this task, in commits or not."""
        changed = dict.fromkeys(
            [*self.space.dirt(), *self.space.committed_since(self.attempt.base)]
        )
        foreign = {*self.journal.litter(self.space.root), *self._others_edits()}
        return [
            path for path in changed if path not in foreign and not is_loops_own(self.plan, path)
        ]

    def _others_edits(self) -> list[str]:
        """Another agent may have started in this tree since the task began."""
        ledger = Ledger.existing(self.home)
        sql = """SELECT subject FROM facts JOIN agents USING (consumer, session, agent)
            WHERE facts.rowid > (SELECT max(rowid) FROM facts) - 20000 AND at > ? AND root = ?
            AND kind IN ('edit', 'early-edit', 'slipped') AND json_extract(marks, '$.round') = ''"""
        return ledger.column(sql, self._started, self.space.root) if ledger else []

    def stamps(self) -> dict[str, int]:
        return {path: stamp(self._path(path)) for path in self.work()}

    def changed_tracked(self) -> set[str]:
        return {path for path, flags in self.space.dirt().items() if flags != "??"}

    @contextmanager
    def littering(self, tracked_too: bool) -> Iterator[None]:
        """What appears meanwhile is no work of the agent's, until the agent changes it."""
        before, litter = self.space.dirt(), self.journal.litter(self.space.root)
        yield
        new = [
            path
            for path, flags in self.space.dirt().items()
            if path not in before and (tracked_too or flags == "??")
        ]
        self.journal.set_litter(self.space.root, [*litter, *new])

    def thaw_outputs(self) -> None:
        """What the first baseline has written, such as a report, is the judge's output and not its measure."""
        for name in judges.differing(self.attempt.frozen, self.space.root):
            del self.attempt.frozen[name]
        self._save()

    def _is_disturbed(self) -> bool:
        theirs = (
            move and not move.startswith(MOVER) for move in self.space.moves()[self.attempt.moves :]
        )
        return self.space.root == self.home.root and any(theirs)

    def mend(self) -> list[str]:
        """Undo what no agent may do. Returns the files of the judges and the rules that it changed."""
        if self._is_disturbed():
            raise Stop(
                "somebody else used git in this tree, so the unjudged work is left in it; try --worktree"
            )
        self.space.return_to(self.attempt.branch)
        self.restore_list()
        tampered = judges.restore(self.attempt.frozen, self.space.root, self._kept)
        return tampered + [
            path for path in self.work() if any(within(path, one) for one in self._governing)
        ]

    def restore_list(self) -> None:
        path = self._path(self.plan.tasks)
        if os.path.isfile(path):  # The other version is kept, for it may be a person's.
            os.makedirs(self._kept, exist_ok=True)
            with open(path, "rb") as file:
                if (
                    file.read().decode("utf-8-sig", "replace").splitlines()
                    != self.attempt.tasks.splitlines()
                ):
                    shutil.copy(
                        path,
                        os.path.join(self._kept, f"{os.urandom(2).hex()}-{os.path.basename(path)}"),
                    )
        self._write_list(self.attempt.tasks)

    def judge_texts(self) -> list[str]:
        return [self.plan.judge, *(text for text, _ in self.attempt.frozen.values())]

    def progress(self) -> str:
        path = self._path(self.plan.progress)
        try:
            return read_text(path, limit=None)
        except Unreadable:
            return ""

    def log(self, item: Item, outcome: str, output: str = "") -> None:
        """Output is indented, so that it stays text."""
        shown = "".join(
            f"    {line}\n"
            for line in masked(output[-4000:]).replace("\0", "").strip().splitlines()[-40:]
        )
        entry = (
            f"\n## {time.strftime('%Y-%m-%d %H:%M')} task {item.id}: {outcome}\n"
            + f"\n{shown}" * bool(shown)
        )
        os.makedirs(os.path.dirname(self._path(self.plan.progress)), exist_ok=True)
        with open(self._path(self.plan.progress), "a", encoding="utf-8") as file:
            file.write(entry)

    def passed(self, item: Item, paths: list[str]) -> Verdict:
        """Once the journal says so, a loop that resumes finishes this commit and judges nothing again."""
        if self.attempt.phase == "working":
            self.attempt.phase, self.attempt.paths = "committing", paths
            self._save()
            self.log(item, "passed")
        try:
            return self._close(item, paths, item.title[:72], "")
        except CosError:
            self.attempt.phase = "working"
            self._save()
            self._write_list(self.attempt.tasks)
            raise

    def blocked(self, item: Item, why: str) -> Verdict:
        aside = self.set_aside(item)
        why = why + f"; its changes are on the branch {aside}" * bool(aside)
        self.log(item, f"blocked: {why}")
        return self._close(item, [], f"Mark task {item.id} as blocked", why)

    def _close(self, item: Item, paths: list[str], subject: str, blocked: str) -> Verdict:
        tasks = TaskList(self.plan.tasks, self.attempt.tasks)
        self._write_list(
            tasks.marked(set(), {item.key: blocked}) if blocked else tasks.marked({item.key}, {})
        )
        message = f"{subject}\n\nTask {item.id} of {os.path.basename(self.plan.tasks)}: {blocked or 'passed its judge'}."
        try:
            commit = self.space.commit(
                [*paths, self.plan.tasks, self.plan.progress], message.replace("\0", ""), self._git
            )
        except CosError:
            if not blocked:
                raise
            self.space.unstage(
                [self.plan.tasks, self.plan.progress]
            )  # The mark stands in the file all the same.
            commit = self.space.head
        with self.journal.change() as entries:
            verdict = entries.verdicts[item.key] = Verdict(
                at=time.time(), commit=commit, blocked=blocked
            )
            del entries.attempts[self.space.root]
        return verdict

    def _git(self, words: list[str], given: bytes) -> None:
        env = os.environ | {MARK: f"{self.processes.token}-commit"}
        ran = self.processes.run(
            words, self.space.root, env, self.plan.limits.command_seconds, given
        )
        self.processes.clear()
        if ran.ending != "exited":
            self.space.unlock_git(time.time())
        if not ran.passed:
            raise CosError(f"git commit {ran}: {ran.output.strip()}")

    def set_aside(self, item: Item) -> str:
        for path, flags in self.space.dirt().items():
            if (
                flags == "??"
                and os.path.lexists(self._path(f"{path}/.git"))
                and path in self.work()
            ):
                judges.take_out(
                    self._path(path), self._kept
                )  # A branch cannot hold another repository.
        self.space.return_to(self.attempt.branch)
        judges.restore(self.attempt.frozen, self.space.root, self._kept)
        aside = self.space.set_aside(self.work(), self.attempt.base, slug(item.id, "task"))
        self.restore_list()
        self.space.unstage([self.plan.tasks])
        return aside

    def abandon(self, item: Item) -> str:
        """The run ends with this task unfinished. It stays open, and the tree is as it was."""
        aside = ""
        if not self._is_disturbed():
            aside = self.set_aside(item)
        elif self.space.branch == self.attempt.branch:
            self.restore_list()
            judges.restore(self.attempt.frozen, self.space.root, self._kept)
        with self.journal.change() as entries:
            del entries.attempts[self.space.root]
        return aside


def is_loops_own(plan: Plan, path: str) -> bool:
    return path in (plan.tasks, plan.progress) or any(within(path, one) for one in STEERING)
