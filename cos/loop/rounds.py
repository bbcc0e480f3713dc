"""The rounds on one task. In each a fresh agent works, and the judge decides."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass

from cos import caller
from cos.authoring import candidates
from cos.checks.waivers import Waiver
from cos.continuity import questions, state
from cos.loop import agent, briefs, commits, folders, handover
from cos.loop.branch import Branch
from cos.loop.checking import Checks
from cos.loop.journal import Blocked, Done
from cos.loop.judging import Failed, Judge
from cos.loop.merging import Conflict
from cos.loop.plan import HostAgent, Plan, Stop
from cos.loop.shell import Call, Shell
from cos.loop.snapshots import Changes
from cos.loop.tasks import Item
from cos.loop.workspace import Workspace
from cos.masking import masked
from cos.model import some
from cos.project import CURRENT, within


@dataclass(frozen=True)
class Outage:
    """The agent's provider did not answer. That says nothing of the task."""

    did_work: bool  # It failed only after something was changed.


@dataclass(frozen=True)
class Setting:
    """What all the rounds of a run share."""

    plan: Plan
    branch: Branch
    workspace: Workspace
    shell: Shell
    judge: Judge
    checks: Checks
    items: list[Item]


class Rounds:
    """The work of a failed round stays, so that the next can build on it."""

    def __init__(self, setting: Setting, item: Item) -> None:
        self.item = item
        self.work: Changes = {}
        self.was_idle = False  # The latest round changed nothing.
        self.tokens = 0
        self._plan = setting.plan
        self._branch = setting.branch
        self._workspace = setting.workspace
        self._shell = setting.shell
        self._judge = setting.judge
        self._checks = setting.checks
        self._items = setting.items
        self._notes = ""  # For the progress file.
        self._went_back = False  # The latest agent undid commits, so its work is of no use.
        self._findings: list[str] = []  # For the next agent.
        self._catch_up()
        self._before = self._judge.before(item)

    def play(self) -> Done | Blocked | Failed | Outage:
        """One round. Done work is committed."""
        former_work = self.work
        ending, dropped = self._let_an_agent_work()
        self.was_idle = self._real(self.work) == self._real(former_work)
        self._shell.check_time()
        if agent.is_outage(self._plan.agent, ending, self.was_idle):
            return Outage(did_work=False)
        outcome = self._outcome(ending)
        if isinstance(outcome, Failed):
            self._note_failure(outcome, dropped)
        return outcome

    def _let_an_agent_work(self) -> tuple[agent.Ending, list[str]]:
        """Also returns the files that it changed in vain, since git ignores them."""
        workspace = self._workspace
        workspace.borrow(handover.STEERING_FILES)
        self._shell.set_up(self.work)
        self._checks.lend(self._checks.waivers_for(self.item))
        prompt = self._prompt()
        mark = self._shell.new_mark()
        stamps = workspace.files.stamps()
        folders.note_round(workspace, stamps, self.work)
        command = agent.command_of(self._plan.agent, workspace)
        call = Call(command, self.item.id, prompt, workspace.repository.agents_environment())
        try:
            ending = agent.run(self._plan.agent, workspace, self._shell, call, mark)
        finally:
            self._shell.processes.clear()
            self._bring_candidates_home()
            questions.copy(workspace.project, workspace.home)
            dropped = self._collect(stamps)
            self._went_back = workspace.has_lost_commits(self.work)
            if self._went_back:
                self.work = {}
            workspace.lay_out(self.work)
        self.tokens += ending.tokens
        self._branch.journal.keep_output(
            self.item.key, f"the agent {ending.ran}", ending.last_words
        )
        with self._branch.journal.change() as entries:
            entries.last_words[self.item.key] = ending.last_words
            entries.rounds[self.item.key] = mark
        return ending, dropped

    def _collect(self, stamps: dict[str, int]) -> list[str]:
        """Add what has changed since `stamps` to the work. Returns what git ignores of it."""
        workspace = self._workspace
        work, dropped = workspace.work_since(stamps, self.work)
        no_work = [workspace.from_root(name) for name in handover.STEERING]
        no_work.append(workspace.merger.tasks)
        self.work = {
            path: saved
            for path, saved in work.items()
            if path not in self._before.outputs and not any(within(path, one) for one in no_work)
        }
        return dropped

    def _real(self, work: Changes) -> Changes:
        """Notes in the progress file are committed, but they are not what a task asks for."""
        progress = self._workspace.merger.progress
        return {path: saved for path, saved in work.items() if path != progress}

    def _outcome(self, ending: agent.Ending) -> Done | Blocked | Failed | Outage:
        forbidden = self._judge.forbidden(self.work)
        self.work = {path: saved for path, saved in self.work.items() if path not in forbidden}
        if ending.is_blocked:
            return Blocked(why="the agent says that it cannot go on")
        if ending.provider_failed:
            return Outage(did_work=True)
        # A client may wait for its provider without end, and report nothing.
        has_hung = ending.ran.ending == "timed out"
        is_in_doubt = has_hung or agent.may_be_an_outage(self._plan.agent, ending)
        if is_in_doubt and not self._agent_answers():
            return Outage(did_work=not self.was_idle)
        if isinstance(self._plan.agent, HostAgent):
            agent.demand_proof(self._plan.agent, self._workspace, ending)
        if forbidden:
            return Failed(f"it changed what judges or governs it: {some(sorted(forbidden))}")
        if self._went_back:
            return Failed("it went back in git's history, so its changes were dropped")
        if not ending.ran.passed:
            return Failed(f"the agent {ending.ran}", ending.last_words)
        return self._judge_and_commit()

    def _agent_answers(self) -> bool:
        """A client may write its own log, so changed files do not show that it reached a model."""
        workspace = self._workspace
        command = agent.command_of(self._plan.agent, workspace)
        call = Call(command, given=briefs.TRIAL, env=workspace.repository.agents_environment())
        try:
            ending = agent.run(
                self._plan.agent, workspace, self._shell, call, self._shell.new_mark()
            )
        finally:
            workspace.lay_out(self.work)
        self.tokens += ending.tokens
        self._shell.check_time()
        self._branch.journal.keep_output(
            self.item.key, f"asked for no work, the agent {ending.ran}", ending.last_words
        )
        agent.stop_if_not_found(ending)
        return ending.ran.passed and not ending.provider_failed

    def _judge_and_commit(self) -> Done | Blocked | Failed:
        verdict = self._verdict()
        if isinstance(verdict, Failed):
            return verdict
        with self._branch.journal.branch_lock():
            if self._branch.tip() != self._workspace.base:
                if conflict := self._catch_up():
                    return conflict
                verdict = self._verdict()
            if isinstance(verdict, Failed):
                return verdict
            return self._commit(verdict, may_reformat=True)

    def _verdict(self) -> Done | Failed:
        checked = self._checks.of_work(self.item, self.work)
        if checked.errors:
            return self._checks.failure(checked)
        verdicts = self._branch.journal.read().verdicts
        verdicts |= {one.placed_key: one for one in verdicts.values()}
        done = []
        for item in self._items:
            earlier = item.among(verdicts)
            if item.key != self.item.key and earlier and isinstance(earlier.outcome, Done):
                done.append(item)
        verdict = self._judge.verdict(self.item, self._before, self.work, done)
        if isinstance(verdict, Failed):
            return verdict
        return self._checks.with_remarks(verdict, checked)

    def _commit(self, done: Done, may_reformat: bool) -> Done | Blocked | Failed:
        workspace = self._workspace
        self._shell.processes.clear()
        workspace.lay_out(self.work)
        changes, obstacles = workspace.for_git(self.work)
        if obstacles:
            reasons = [f"{path} {why}" for path, why in sorted(obstacles.items())]
            return Blocked(why=f"it passes, but cannot be committed: {some(reasons)}")
        notes = self._notes + commits.progress_note(self.item, commits.summary(done))
        changes = self._branch.with_marks(workspace.base, changes, self.item, done, notes)
        waivers = [Waiver(one.rule, one.reason) for one in done.waived]
        waivers += self._checks.waivers_for_marks(self._branch.git, workspace.base, changes)
        self._checks.lend(waivers)
        message = commits.message(self._branch, self.item, done, waivers)
        stamps = workspace.files.stamps()
        commit = commits.with_hooks(self._branch, workspace, self._shell, message, changes)
        if may_reformat and self._take_over_formatting(stamps):
            verdict = self._verdict()
            if isinstance(verdict, Failed):
                return verdict
            return self._commit(verdict, may_reformat=False)
        if isinstance(commit, Failed):
            return commit
        self._branch.land(commit, self.item, done, notes)
        workspace.accept(commit, self.work)
        self.work = {}
        self._judge.note_commit(self.item)
        self._checks.note_commit(done)
        return done

    def _take_over_formatting(self, stamps: dict[str, int]) -> bool:
        """A commit hook may have changed the files of the work. Returns whether it has."""
        after_hooks, _ = self._workspace.work_since(stamps, self.work)
        formatted = {
            path: after_hooks[path] for path in self._real(self.work) if path in after_hooks
        }
        has_changed = self.work != self.work | formatted
        self.work |= formatted
        return has_changed

    def _catch_up(self) -> Failed | None:
        """Take in what other loops have committed. Work that conflicts with it is set aside."""
        workspace = self._workspace
        tip = self._branch.tip()
        if tip == workspace.base:
            return None
        try:
            self.work = workspace.follow(tip, self.work)
        except Conflict as conflict:
            if not self.work:
                raise Stop(
                    f"your uncommitted changes to {conflict.path} and the branch "
                    f"{self._branch.name} touch the same lines; commit them, and merge it"
                ) from None
            self.set_aside()
            self._catch_up()
            return Failed(f"another loop has changed the same lines of {conflict.path}")
        return None

    def block(self, outcome: Blocked) -> Blocked:
        places = self.set_aside()
        why = outcome.why
        if places and places[0].startswith("cos/"):
            why += f"; its changes are on the branch {places[0]}"
        outcome = Blocked(why=" ".join(why.split()), set_aside=places)
        notes = self._notes + commits.progress_note(self.item, commits.summary(outcome))
        commits.block(self._branch, self._checks, self.item, outcome, notes)
        return outcome

    def set_aside(self) -> list[str]:
        self._shell.processes.clear()
        places = commits.set_aside(self._branch, self._workspace, self.item, self.work)
        self.work = {}
        return places

    def _note_failure(self, failure: Failed, dropped: list[str]) -> None:
        self._notes += commits.progress_note(self.item, f"failed: {failure.why}")
        self._branch.journal.keep_output(
            self.item.key, failure.why, failure.advice + failure.output
        )
        output = failure.advice + masked(failure.output)[-6000:]
        self._findings = [f"The last round on this task failed: {failure.why}\n{output}".strip()]
        if self.work:
            self._findings.append(f"Its changes are still here: {some(sorted(self.work), 20)}")
        dropped = [path for path in dropped if "__pycache__" not in path]
        if dropped:
            self._findings.append(f"Git ignores these, so they were put back: {some(dropped)}")

    def _prompt(self) -> str:
        workspace = self._workspace
        project = workspace.project
        cos = caller.launcher(project, project.root)
        if isinstance(self._plan.agent, HostAgent):
            rules = briefs.rules_for_a_host(self.item, cos)
        else:
            rules = briefs.rules_inline(project, self.item, self._shell.new_mark().rstrip("-"))
        findings = self._findings
        if not (findings or self._before.ran.passed):
            output = masked(self._before.ran.output)[-3000:]
            findings = [f"So far the judge has {self._before.ran}.\n{output}".strip()]
        progress = workspace.files.read(workspace.sources.get(workspace.merger.progress))
        steering = {workspace.merger.tasks, workspace.merger.progress}
        brief = briefs.Brief(
            item=self.item,
            judge=workspace.moves.in_text(self.item.judge or self._plan.judge),
            common_judge=workspace.moves.in_text(self._plan.judge),
            cos=cos,
            rules=rules,
            current_state=state.content(workspace.home, CURRENT),
            progress=progress.data.decode(errors="replace") if progress else "",
            editable=[os.path.relpath(one, workspace.home.root) for one in self._plan.editable],
            uncommitted=sorted(workspace.uncommitted - steering - workspace.absent),
            has_checks=self._checks.can_fail,
            waived=[one.rule for one in self._checks.waivers_for(self.item)],
            findings=findings,
        )
        return str(brief)

    def _bring_candidates_home(self) -> None:
        """`cos review` looks for them in the person's own tree."""
        workspace = self._workspace
        folder = os.path.join(workspace.root, candidates.FOLDER)
        for name in os.listdir(folder) if os.path.isdir(folder) else []:
            path = workspace.from_root(f"{candidates.FOLDER}/{name}")
            target = workspace.home.inside(f"{candidates.FOLDER}/{name}")
            is_new = path not in workspace.sources and path not in workspace.extras
            if is_new and name.endswith(".toml") and not os.path.lexists(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                shutil.copyfile(workspace.path(path), target)
