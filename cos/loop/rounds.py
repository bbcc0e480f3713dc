"""One round: set up, check the baseline, let a fresh agent work, and judge."""

from __future__ import annotations

import os
import re
import time
from dataclasses import dataclass

from cos import hosts
from cos.claims import leases
from cos.commands import caller
from cos.loop import briefs
from cos.loop.bench import Bench
from cos.loop.plan import Stop
from cos.loop.processes import MARK, Ran
from cos.loop.tasks import Item
from cos.model import some
from cos.setup import doctor
from cos.setup.places import HostName
from cos.store import agents
from cos.store.ledger import Ledger

_LIMIT = (
    r"(?i)usage limit|(hit|reached) your \w* ?limit|(hour|week)\w* limit reached|rate_limit_(error|exceeded)"
    r"|(API Error|last status): 429|(exceeded your current|insufficient)[ _]quota"
)
_NOT_FOUND = 127


@dataclass(frozen=True)
class Passed:
    paths: list[str]


@dataclass(frozen=True)
class Failed:
    why: str
    output: str = ""
    idle: bool = False  # Nothing was changed either.


@dataclass(frozen=True)
class Limited:
    """The model's provider says to come back later."""

    until: float  # 0 if it does not say when.


def _limited(ran: Ran, prompt: str) -> Limited | None:
    said = "\n".join(line for line in ran.output[-2000:].split("\n") if line.strip() not in prompt)
    if ran.ending == "exited" and re.search(_LIMIT, said[-600:]):
        return Limited(float(when[1]) if (when := re.search(r"\|(\d{10})\b", said)) else 0)
    return None


class Round:
    def __init__(self, bench: Bench, item: Item, number: int, is_first: bool) -> None:
        self.bench, self.item, self.plan, self.is_first = bench, item, bench.plan, is_first
        self.token, self.tokens = f"{bench.processes.token}-{number}-{os.urandom(2).hex()}", 0

    def run(self, last: Failed | None) -> Passed | Failed | Limited:
        try:
            return self._run(last)
        finally:
            self.bench.processes.clear()

    def _command(self, command: str, role: str, for_task: bool = True, given: str = "") -> Ran:
        outer = {"COS_TASK", "COS_STARTED_IN", *caller.agent_marks()}
        env = {name: value for name, value in os.environ.items() if name not in outer}
        env |= {"COS_MODE": "unattended", MARK: f"{self.token}-{role}"} | (
            {"COS_TASK": self.item.id} if for_task else {}
        )
        seconds = min(self.plan.limits.command_seconds, max(self.bench.deadline - time.time(), 0.1))
        ran = self.bench.processes.run(
            ["/bin/sh", "-c", command],
            self.bench.space.root,
            env,
            seconds,
            given.encode(errors="replace"),
        )
        if role != "setup":  # A server that the set-up starts lives for the whole round.
            self.bench.processes.clear(env[MARK], keep=bool(self.plan.setup))
        return ran

    def _run(self, last: Failed | None) -> Passed | Failed | Limited:
        bench, plan = self.bench, self.plan
        with bench.littering(tracked_too=True):
            if (
                plan.setup
                and not (ran := self._command(plan.setup, "setup", for_task=False)).passed
            ):
                raise Stop(f"the set-up script {ran}:\n{ran.output[-2000:]}")
            baseline = self._command(plan.judge, "baseline", for_task=False)
        if self.is_first:
            bench.thaw_outputs()
        findings = (
            [f"The last round on this task failed: {last.why}\n{last.output[-6000:]}"]
            if last
            else []
        )
        findings += (
            []
            if baseline.passed
            else [f"The baseline check {baseline}.\n{baseline.output[-3000:]}".strip()]
        )
        before, prompt = bench.stamps(), self._prompt(findings)
        agent = self._command(plan.agent, "agent", given=prompt)
        sessions = self._sessions()
        tampered = bench.mend()
        idle = bench.stamps() == before
        if (idle or agent.status) and (limited := _limited(agent, prompt)):
            return limited
        if agent.status == _NOT_FOUND:
            raise Stop(f"the agent's command was not found:\n{agent.output[-500:]}")
        if plan.host:
            self._demand_proof(sessions, agent)
        if tampered:
            return Failed(f"it changed what judges or governs it: {some(tampered)}")
        if not agent.passed:
            return Failed(f"the agent {agent}", agent.output, idle)
        paths = bench.work()
        with bench.littering(
            tracked_too=False
        ):  # What a formatter among the judges changes is part of the work.
            verdict = self._judge(baseline, paths)
        if verdict is None and (tampered := bench.mend()):
            verdict = Failed(f"the judged code changed what judges or governs it: {some(tampered)}")
        if isinstance(verdict, Failed):
            return Failed(verdict.why, verdict.output, idle)
        return verdict or Passed(bench.work())

    def _prompt(self, findings: list[str]) -> str:
        project = self.bench.space.project
        if self.plan.host:
            rules = briefs.rules_for_a_host(self.item, caller.launcher(project, project.root))
        else:
            rules = briefs.rules_inline(project, self.item, self.token)
        judge = self.item.judge or self.plan.judge
        return briefs.for_builder(
            self.bench.home, self.item, judge, rules, self.bench.progress()[-3000:], findings
        )

    def _judge(self, baseline: Ran, paths: list[str]) -> Failed | Limited | None:
        ran = self._command(self.item.judge or self.plan.judge, "judge")
        if ran.status == baseline.status == _NOT_FOUND:
            raise Stop(f"the judge needs a program that is not found:\n{ran.output[-500:]}")
        if not ran.passed:
            return Failed(f"the judge {ran}", ran.output)
        if (
            self.item.judge
            and baseline.passed
            and not (ran := self._command(self.plan.judge, "judge", False)).passed
        ):
            return Failed(f"the task's judge passed, but the baseline check now {ran}", ran.output)
        knows_the_task = self.item.judge or any(
            "COS_TASK" in text for text in self.bench.judge_texts()
        )
        if not paths and baseline.passed and not knows_the_task:
            return Failed("nothing was changed, and the judge passed before too")
        return self._evaluate(paths) if self.plan.evaluator else None

    def _evaluate(self, paths: list[str]) -> Failed | Limited | None:
        bench, prompt = self.bench, briefs.for_evaluator(self.item, paths, self.bench.attempt.base)
        before, tracked = bench.stamps(), bench.changed_tracked()
        ran = self._command(self.plan.evaluator, "evaluator", given=prompt)
        vetoed = re.search(r"(?m)^\W*VETO\b", ran.output)
        if (
            not vetoed
            and (ran.status or len(ran.output) < 200)
            and (limited := _limited(ran, prompt))
        ):
            return limited
        if vetoed or not ran.passed:
            return Failed("the evaluator vetoed it", ran.output)
        is_intact = before.items() <= bench.stamps().items() and bench.changed_tracked() <= tracked
        return None if is_intact else Failed("the evaluator changed the work")

    def _sessions(self) -> list[str]:
        """Those that this round's agent started. Their claims end with it, however it ended."""
        ledger = Ledger.existing(self.bench.home)
        if ledger is None:
            return []
        found = agents.select(ledger, "json_extract(marks, '$.round') = ?", f"{self.token}-agent")
        self.tokens = sum(hosts.named(one.who.consumer).spent(one.transcript) for one in found)
        with ledger:
            for one in found:
                agents.save(ledger, one.but(ended=True))
                leases.free(ledger, one.who.session)
        return [one.who.session for one in found]

    def _demand_proof(self, sessions: list[str], agent: Ran) -> None:
        sql = "SELECT 1 FROM loads WHERE session = ? AND kind = 'anchor' AND proof = 'verified'"
        if any(Ledger(self.bench.home).rows(sql, session) for session in sessions):
            return
        if sessions:
            lines = [
                "the round had no verified delivery: the hooks fired, but the agent loaded no rules."
            ]
        else:
            findings = doctor.examine_host(self.bench.space.project, HostName(self.plan.host))
            fixes = [f"{one.check}: {one.detail}; {one.fix}" for one in findings if one.fix] or [
                "all is in order"
            ]
            lines = [
                "the round had no verified delivery: no cos hook fired. `cos doctor` says:",
                *fixes,
            ]
        raise Stop("\n  ".join([*lines, f"The agent {agent}: {agent.output[-500:].strip()}"]))
