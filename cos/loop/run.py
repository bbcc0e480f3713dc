"""The loop: take one task after another, and stop by itself."""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from filelock import BaseFileLock

from cos import hosts
from cos.delivery import roots
from cos.files import write_text
from cos.loop import agent, environment, exposure, folders, handover, judge_files, upgrade
from cos.loop.branch import Branch
from cos.loop.checking import Checks, refuse_bad_checks
from cos.loop.journal import Blocked, Done, Verdict, loops_folder, try_lock
from cos.loop.judging import Failed, Judge
from cos.loop.plan import HostAgent, Plan, Stop
from cos.loop.rounds import Outage, Rounds, Setting
from cos.loop.shell import Shell
from cos.loop.tasks import Item
from cos.loop.workspace import Workspace
from cos.model import EVERY_FILE, NO_HOST, CosError, count, some
from cos.project import Project
from cos.store.index import Index
from cos.terminal import CONTROLS

_FIRST_PAUSE = 5  # Seconds after an outage. Each further pause is three times as long.
_LONGEST_PAUSE = 900
_ASKED_TO_STOP = "a person asked it to stop"


def ask_to_stop(project: Project) -> bool:
    """Returns whether a loop is running."""
    paths = glob.glob(os.path.join(glob.escape(loops_folder(project)), "*.lock"))
    if all(try_lock(path) for path in paths):
        return False
    write_text(os.path.join(loops_folder(project), "stop"), f"{time.time()}\n")
    return True


@dataclass
class Tally:
    started: float = field(default_factory=time.time)
    rounds: int = 0
    idle_rounds: int = 0  # In a row.
    tokens: int = 0
    set_aside: list[str] = field(default_factory=list)  # Of the tasks that stay open.
    excluded: list[str] = field(default_factory=list)  # As in `Exposure`.
    exposed: list[str] = field(default_factory=list)
    stopped: str = ""


class Loop:
    def __init__(self, home: Project, plan: Plan, say: Callable[[str], None]) -> None:
        self.home = home
        self.plan = plan
        self.tally = Tally()
        self.branch = Branch(home, plan.tasks)
        self.tasks = self.branch.read_list()
        self.tasks.refuse_unread()
        self._say = say
        self._deadline = self.tally.started + plan.limits.seconds
        self._hands_over = not plan.keeps_apart and not handover.dirt(self.branch)
        refuse_bad_checks(home)
        audience = NO_HOST
        if isinstance(plan.agent, HostAgent):
            audience = hosts.named(plan.agent.host).audience()
        index = Index(home, audience=audience)
        index.notice([EVERY_FILE])
        roots.resolve(index, [root for item in self.tasks.items for root in item.roots])
        if isinstance(plan.agent, HostAgent) and not index.has_rules():
            raise CosError(
                "--host needs rules, or no delivery can be verified",
                "write an AGENTS.md, or run `cos init`",
            )

    def run(self) -> None:
        """Raises CosError only before the first round. Later the tally says why it stopped."""
        branch = self.branch
        for note in branch.notes_on_other_work():
            self._say(note)
        self.tally.set_aside += folders.clear_killed(branch)
        try:
            with folders.new_folder(branch) as folder:
                with branch.journal.branch_lock():
                    upgrade.take_over(branch, self.tasks)
                    upgrade.place_verdicts(branch)
                    branch.leave_out_dropped_commits()
                    head = branch.git.resolve("HEAD")
                    branch.move_to(branch.joined(head, branch.tip()))
                    branch.note_shared(head)
                    workspace = Workspace(self.home, folder, branch.merger)
                self._work_in(workspace)
        except KeyboardInterrupt:
            self.tally.stopped = _ASKED_TO_STOP
        finally:
            with branch.journal.branch_lock():
                if branch.is_merged() and not branch.journal.read().workspaces:
                    branch.remove()

    def _work_in(self, workspace: Workspace) -> None:
        plan = self.plan
        files = judge_files.JudgeFiles(plan, self.tasks.items, workspace)
        env = environment.prepare(plan, workspace, files)
        self._say(f"Working in a copy of your files: {workspace.root}")
        if workspace.left_out:
            self._say(f"Too large or not readable, so not copied: {some(workspace.left_out, 10)}")
        shell = Shell(plan, workspace, env, self._deadline)
        judge = Judge(plan, workspace, shell, files)
        if frozen := judge.frozen():
            self._say(f"No agent may change {some(frozen, 10)}, unless --editable names it.")
        checks = Checks(workspace)
        for gap in checks.gaps(plan.judge):
            self._say(gap.translate(CONTROLS))
        setting = Setting(plan, self.branch, workspace, shell, judge, checks, self.tasks.items)
        try:
            self._check_programs(workspace, env)
            while taken := self._take():
                item, lock = taken
                self._check_limits()
                self._work_on(Rounds(setting, item))
                folders.note_end_of_task(workspace)
                lock.release()
                self._hand_over(workspace)
        except Stop as stop:
            self.tally.stopped = str(stop)
        except CosError as error:
            self.tally.stopped = error.message
        finally:
            shell.processes.close()
            self._hand_over(workspace)

    def _check_programs(self, workspace: Workspace, env: dict[str, str]) -> None:
        plan = self.plan
        commands = [agent.command_of(plan.agent, workspace), plan.evaluator]
        # The set-up may be what installs the judge.
        commands.append(workspace.moves.in_text(plan.setup or plan.judge))
        programs = judge_files.first_programs(commands, workspace.root)
        environment.refuse_missing_programs(programs, workspace.root, env)

    def _hand_over(self, workspace: Workspace) -> None:
        """The person may merge by hand at any time, so their ignored files come first."""
        with self.branch.journal.branch_lock():
            found = exposure.keep_ignored(self.branch)
            self.tally.excluded += found.excluded
            self.tally.exposed = found.exposed
            if self._hands_over and not found.exposed:
                handover.fast_forward(self.branch, workspace.ignore_rules.ignored_at_start)

    def _take(self) -> tuple[Item, BaseFileLock] | None:
        """The most urgent task that is ready. While other loops hold tasks, wait for them."""
        while True:
            verdicts = self.branch.verdicts()
            done = {item.id for item in self.tasks.items if _is_done(item, verdicts)}
            waiting = [item for item in self.tasks.items if _is_open(item, verdicts)]
            is_any_held = False
            for item in sorted(waiting, key=lambda item: item.urgency):
                lock = self.branch.journal.take(item.key)
                if lock is None:
                    is_any_held = True
                elif done.issuperset(item.after) and _is_open(item, self.branch.verdicts()):
                    return item, lock
                else:
                    lock.release()
            if not is_any_held and verdicts == self.branch.verdicts():
                return None
            self._wait(0.3)

    def _work_on(self, rounds: Rounds) -> None:
        try:
            outcome = self._rounds_until_settled(rounds)
            if isinstance(outcome, Blocked):
                outcome = rounds.block(outcome)
                self._say(f"  blocked: {outcome.why}")
            else:
                self._say("  passed")
        except (Stop, CosError, KeyboardInterrupt):
            self.tally.set_aside += rounds.set_aside()
            raise
        finally:
            self.tally.tokens += rounds.tokens

    def _rounds_until_settled(self, rounds: Rounds) -> Done | Blocked:
        attempts = self.plan.limits.attempts
        failures = 0
        while True:
            outcome = self._round(rounds)
            if isinstance(outcome, Done | Blocked):
                self.tally.idle_rounds = 0
                return outcome
            self._say(f"  failed: {outcome.why}")
            self.tally.idle_rounds = self.tally.idle_rounds + 1 if rounds.was_idle else 0
            failures += 1
            if failures == attempts:
                return Blocked(why=f"{count(attempts, 'round')} failed; in the last, {outcome.why}")

    def _round(self, rounds: Rounds) -> Done | Blocked | Failed:
        """A round that meets an outage is played again, and does not count against the task."""
        pause = _FIRST_PAUSE
        while True:
            self._check_limits()
            item = rounds.item
            self.tally.rounds += 1
            self._say(
                f"Round {self.tally.rounds}, task {item.id}: {item.title[:100].translate(CONTROLS)}"
            )
            outcome = rounds.play()
            if not isinstance(outcome, Outage):
                return outcome
            if not outcome.did_work:
                self.tally.rounds -= 1
            words = self.branch.journal.read().last_words[item.key]
            last_line = words.rpartition("\n")[2][:200].translate(CONTROLS)
            self._say(f"  an outage, so waiting {pause} s: {last_line}")
            try:
                self._wait(pause)
            except Stop as stop:
                raise Stop(f"{stop}, during an outage") from None
            pause = min(3 * pause, _LONGEST_PAUSE)

    def _check_limits(self) -> None:
        limits = self.plan.limits
        self._wait(0)
        if self.tally.rounds >= limits.rounds:
            raise Stop(f"the limit of {count(limits.rounds, 'round')} is reached")
        if self.tally.idle_rounds >= limits.idle_rounds:
            raise Stop(f"{count(self.tally.idle_rounds, 'round')} in a row made no progress")

    def _wait(self, seconds: float) -> None:
        until = time.time() + seconds
        flag = os.path.join(loops_folder(self.home), "stop")
        while True:
            if os.path.exists(flag) and os.path.getmtime(flag) > self.tally.started:
                raise Stop(_ASKED_TO_STOP)
            if time.time() >= self._deadline:
                raise Stop("the time limit is reached")
            if time.time() >= until:
                return
            time.sleep(min(0.2, seconds))


def _is_done(item: Item, verdicts: dict[str, Verdict]) -> bool:
    verdict = item.among(verdicts)
    return item.done or (verdict is not None and isinstance(verdict.outcome, Done))


def _is_open(item: Item, verdicts: dict[str, Verdict]) -> bool:
    return not (item.done or item.blocked) and item.among(verdicts) is None
