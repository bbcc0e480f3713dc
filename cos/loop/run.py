"""The loop: choose a workspace, take one task after another, and stop by itself."""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from filelock import BaseFileLock

from cos.continuity import state
from cos.files import read_text, write_text
from cos.insight.status import live_agents
from cos.loop import judges, workspace
from cos.loop.bench import Bench, is_loops_own
from cos.loop.journal import Attempt, Journal, Verdict, loops_folder, try_lock
from cos.loop.plan import Plan, Stop
from cos.loop.processes import Processes, end_all
from cos.loop.rounds import Failed, Limited, Passed, Round
from cos.loop.tasks import Item, TaskList
from cos.loop.workspace import Workspace
from cos.model import CosError, count, some
from cos.preflight import roots
from cos.project import CONFIG, Project, git
from cos.store.index import Index
from cos.store.ledger import Ledger

_AFTER_DEATH = 0.5  # Seconds in which the guard ends a killed loop's agent.
_FIRST_WAIT, _LONGEST_WAIT = 5, 900


def ask_to_stop(project: Project) -> bool:
    """Returns whether a loop is running."""
    locks = [
        try_lock(path)
        for path in glob.glob(os.path.join(glob.escape(loops_folder(project)), "*.lock"))
    ]
    if all(locks):
        return False
    write_text(os.path.join(loops_folder(project), "stop"), f"{time.time()}\n")
    return True


@dataclass
class Tally:
    started: float = field(default_factory=time.time)
    rounds: int = 0
    idle: int = 0
    tokens: int = 0
    asides: list[str] = field(default_factory=list)
    stopped: str = ""


class Loop:
    def __init__(self, home: Project, plan: Plan, say: Callable[[str], None]) -> None:
        self.home, self.plan, self.say, self.tally = home, plan, say, Tally()
        self.deadline = self.tally.started + plan.limits.seconds
        here = workspace.in_place(home)
        self.journal = Journal(home, home.path(plan.tasks))
        self.tasks, self.frozen = self._freeze(here)
        index = Index(home)
        roots.resolve(index, [root for item in self.tasks.items for root in item.roots])
        if plan.host and not index.has_rules():
            raise CosError(
                "--host needs rules, or no delivery can be verified",
                "run `cos adopt` or `cos init`",
            )
        self._needs = [
            CONFIG,
            *index.settings.rules,
            ".pi/extensions/cos.ts",
            *judges.named_files([plan.agent], home.root),
        ]
        self.space = self._choose(here)
        self._start = git(home.root, "rev-parse", "HEAD").strip()

    def _freeze(self, here: Workspace | None) -> tuple[TaskList, judges.Frozen]:
        """While an attempt stands, the files may hold an agent's edits, so the journal's copies count.

        That ends, file by file, once a person has touched it since the loop died.
        """
        name, home, attempts = self.plan.tasks, self.home.root, self.journal.read().attempts
        root = next((root for root in attempts if root == home or os.path.isabs(name)), None)

        def is_agents(path: str) -> bool:
            return root is not None and (
                root != home or here is None or self._is_as_left(home, [path])
            )

        tasks = TaskList(
            name,
            attempts[root].tasks
            if root and is_agents(name)
            else read_text(self.home.path(name), name),
        )
        if root:
            still_open = {
                item.key for item in TaskList(name, attempts[root].tasks).items if not item.done
            }
            judged = {attempts[root].key} if attempts[root].phase == "committing" else set()
            if claimed := [
                item for item in tasks.items if item.done and item.key in still_open - judged
            ]:
                raise CosError(
                    f"{name}:{claimed[0].line}: no judge has passed this task; a killed run's agent may have marked it",
                    "take the mark away; or take the task off the list, if you know that it is done",
                )
        kept = (
            {path: one for path, one in attempts[root].frozen.items() if is_agents(path)}
            if root
            else {}
        )
        frozen = judges.for_plan(self.plan, tasks.items, home) | kept
        editable = {
            path for path in frozen if os.path.realpath(self.home.path(path)) in self.plan.editable
        }
        return tasks, {
            path: one
            for path, one in frozen.items()
            if not (path in editable or is_loops_own(self.plan, path))
        }

    def _is_as_left(self, root: str, paths: list[str]) -> bool:
        """Whether nobody has touched these since the loop that worked there died."""
        full = [os.path.join(root, path) for path in paths]
        return all(
            os.lstat(one).st_ctime <= self.journal.last_beat(root) + _AFTER_DEATH
            for one in full
            if os.path.lexists(one)
        )

    def _is_free(self, space: Workspace) -> bool:
        """Whether nobody else has work in this tree, or is at work in it."""
        litter, ledger = self.journal.litter(space.root), Ledger.existing(self.home)
        theirs = [
            p
            for p, flags in space.dirt().items()
            if flags[0] not in " ?" or not (p in litter or is_loops_own(self.plan, p))
        ]
        return not (
            theirs or (ledger and any(agent.root == space.root for agent in live_agents(ledger)))
        )

    def _choose(self, here: Workspace | None) -> Workspace:
        attempt = self.journal.read().attempts.get(self.home.root)
        if here and attempt:
            marks = [here.git("rev-parse", "--git-path", "logs/HEAD")] * (
                attempt.phase == "working"
            )
            if self._is_as_left(here.root, [*here.dirt(), *marks]):
                return here
            self.say(
                "The tree has changed since the last run died, so its unfinished work is left there."
            )
            judges.restore(self.frozen, here.root, self.journal.replaced)
            if attempt.phase == "working":
                write_text(self.home.path(self.plan.tasks), self.tasks.text)
            with self.journal.change() as entries:
                del entries.attempts[here.root]
        base = (
            attempt.base
            if attempt and not here
            else git(self.home.root, "rev-parse", "HEAD").strip()
        )
        begun = workspace.worktree(self.home, self.journal, base, only_begun=True)
        if begun is None and here and not self.plan.worktree and self._is_free(here):
            return here
        if here:
            here.lock.release()
        return self._furnished(begun or workspace.worktree(self.home, self.journal, base))

    def _furnished(self, space: Workspace | None) -> Workspace:
        assert space
        before, litter = space.dirt(), self.journal.litter(space.root)
        space.borrow(self.home, [*self._needs, self.plan.progress])
        judges.restore(
            {n: one for n, one in self.frozen.items() if not os.path.isabs(n)},
            space.root,
            self.journal.replaced,
        )
        self.journal.set_litter(space.root, [*litter, *(space.dirt().keys() - before.keys())])
        self.say(
            f"Working in {space.root}, on the branch {space.branch.removeprefix('refs/heads/')}."
        )
        return space

    def verdicts(self) -> dict[str, Verdict]:
        """Those that the list may not show. An older one that the list contradicts was reopened by a person."""

        def stands(verdict: Verdict) -> bool:
            if verdict.at > self.tally.started:
                return True
            merged = (
                git(self.home.root, "merge-base", verdict.commit, self._start, check=False).strip()
                == verdict.commit
            )
            return not merged and bool(
                git(self.home.root, "branch", "--contains", verdict.commit, check=False)
            )

        open_keys = {item.key for item in self.tasks.items if not item.done}
        return {
            key: one
            for key, one in self.journal.read().verdicts.items()
            if key in open_keys and stands(one)
        }

    def run(self) -> None:
        os.environ["GIT_REFLOG_ACTION"] = workspace.MOVER
        self.processes = Processes(lambda: self.journal.beat(self.space.root))
        try:
            for command in self.plan.commands:
                if missing := judges.missing_program(command, self.space.root):
                    raise Stop(f"{missing} is not found")
            if self.frozen:
                self.say(
                    f"Frozen for this run: {some(self.frozen, 10)}. --editable FILE leaves one to the agent."
                )
            self._resume()
            while taken := self._take():
                item, lock = taken
                self._work_on(item, self._begin(item))
                lock.release()
        except Stop as stop:
            self.tally.stopped = str(stop)
        except CosError as error:
            self.tally.stopped = error.message
        except KeyboardInterrupt:
            self.tally.stopped = "a person asked it to stop"
        finally:
            self.processes.close()

    def _resume(self) -> None:
        attempt = self.journal.read().attempts.get(self.space.root)
        if attempt is None:
            return
        end_all(attempt.token, (), 0)
        self.space.unlock_git(self.journal.last_beat(self.space.root) + 5)
        item = next(
            item
            for item in TaskList(self.plan.tasks, attempt.tasks).items
            if item.key == attempt.key
        )
        bench = self._bench(attempt)
        if attempt.phase == "committing":
            bench.passed(item, attempt.paths)
        elif aside := bench.abandon(item):
            self.tally.asides.append(aside)

    def _bench(self, attempt: Attempt) -> Bench:
        self.journal.beat(self.space.root)
        return Bench(
            self.home, self.plan, self.journal, self.space, self.processes, attempt, self.deadline
        )

    def _take(self) -> tuple[Item, BaseFileLock] | None:
        """The most urgent task that is ready. While other loops hold all such, wait for them."""
        while True:
            verdicts = self.verdicts()
            here = {
                key
                for key, one in verdicts.items()
                if not one.blocked and self.space.has(one.commit)
            }
            done = {item.id for item in self.tasks.items if item.done or item.key in here}
            waiting = [
                item
                for item in self.tasks.items
                if not (item.done or item.blocked or item.key in verdicts)
            ]
            is_held = False
            for item in sorted(waiting, key=lambda item: item.urgency):
                if (lock := self.journal.take(item.key)) is None:
                    is_held = True
                elif done.issuperset(item.after) and not self._is_settled(item):
                    return item, lock
                else:
                    lock.release()
            if not is_held and verdicts == self.verdicts():
                return None
            self._wait(0.3)

    def _is_settled(self, item: Item) -> bool:
        attempts = self.journal.read().attempts.values()
        return item.key in self.verdicts() or any(
            (one.key, one.phase) == (item.key, "committing") for one in attempts
        )

    def _begin(self, item: Item) -> Bench:
        self._check_gates()
        if self.space.root == self.home.root and not self._is_free(self.space):
            self.space.lock.release()
            self.space = self._furnished(
                workspace.worktree(self.home, self.journal, self.space.head)
            )
        shared = os.path.isabs(self.plan.tasks)
        verdicts = {
            key: one for key, one in self.verdicts().items() if shared or self.space.has(one.commit)
        }
        blocked = {key: one.blocked for key, one in verdicts.items() if one.blocked}
        text = self.tasks.marked(verdicts.keys() - blocked.keys(), blocked)
        where = {
            "base": self.space.head,
            "branch": self.space.branch,
            "token": self.processes.token,
        }
        return self._bench(
            Attempt(
                phase="working",
                key=item.key,
                tasks=text,
                frozen=self.frozen,
                paths=[],
                moves=len(self.space.moves()),
                **where,
            )
        )

    def _work_on(self, item: Item, bench: Bench) -> None:
        try:
            last = None
            for _ in range(self.plan.limits.attempts):
                if (last := self._round(item, bench, last)) is None:
                    return
                bench.log(item, f"failed: {last.why}", last.output)
                self.say(f"  failed: {last.why}")
            assert last
            bench.blocked(
                item, f"{count(self.plan.limits.attempts, 'round')} failed; in the last, {last.why}"
            )
        except (Stop, KeyboardInterrupt, CosError):
            self.processes.clear()
            if bench.attempt.phase == "working" and (aside := bench.abandon(item)):
                self.tally.asides.append(aside)
            raise

    def _round(self, item: Item, bench: Bench, last: Failed | None) -> Failed | None:
        """None once the task has passed and is committed."""
        pause = _FIRST_WAIT
        while True:
            self._check_gates()
            self.say(f"Round {self.tally.rounds + 1}, task {item.id}: {item.title[:100]}")
            self.space.borrow(self.home, [state.CURRENT], overwrite=True)
            one = Round(
                bench,
                item,
                self.tally.rounds + 1,
                is_first=not self.tally.rounds and pause == _FIRST_WAIT,
            )
            self.tally.rounds += 1
            try:
                outcome = one.run(last)
            finally:
                self.tally.tokens += one.tokens
                self.frozen = bench.attempt.frozen
            if not isinstance(outcome, Limited):
                break
            self.tally.rounds -= 1
            seconds = (
                max(outcome.until - time.time(), 1) if outcome.until > self.tally.started else pause
            )
            self.say(f"  a usage limit: waiting {seconds:,.0f} s")
            self._wait(seconds)
            pause = min(3 * pause, _LONGEST_WAIT)
        self.tally.idle = self.tally.idle + 1 if isinstance(outcome, Failed) and outcome.idle else 0
        if not isinstance(outcome, Passed):
            return outcome
        try:
            self.say(f"  passed: {bench.passed(item, outcome.paths).commit[:7]}")
        except CosError as error:
            return Failed("its commit was refused", error.message)
        return None

    def _check_gates(self) -> None:
        limits = self.plan.limits
        self._wait(0)
        if self.tally.rounds >= limits.rounds:
            raise Stop(f"the limit of {count(limits.rounds, 'round')} is reached")
        if self.tally.idle >= limits.idle_rounds:
            raise Stop(f"{count(self.tally.idle, 'round')} in a row made no progress")

    def _wait(self, seconds: float) -> None:
        until, flag = time.time() + seconds, os.path.join(loops_folder(self.home), "stop")
        while True:
            self.journal.beat(self.space.root)
            if os.path.exists(flag) and os.path.getmtime(flag) > self.tally.started:
                raise Stop("a person asked it to stop")
            if time.time() >= self.deadline:
                raise Stop("the time limit is reached")
            if time.time() >= until:
                return
            time.sleep(min(0.2, seconds))
