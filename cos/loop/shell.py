"""Running the loop's commands in its copy."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cos.loop.judge_files import TASK_VARIABLE
from cos.loop.plan import Plan, Stop
from cos.loop.processes import MARK, Command, Processes, Ran
from cos.loop.snapshots import Changes
from cos.loop.workspace import Workspace
from cos.masking import masked

NOT_FOUND = 127  # The shell's exit status for a missing program.


@dataclass(frozen=True)
class Call:
    text: str
    task: str = ""  # Its id. A task's text reaches a command only as input.
    given: str = ""
    env: dict[str, str] = field(default_factory=dict)


class Shell:
    def __init__(
        self, plan: Plan, workspace: Workspace, env: dict[str, str], deadline: float
    ) -> None:
        self._plan = plan
        self._workspace = workspace
        self._env = env
        self._deadline = deadline
        self._count = 0
        self.processes = Processes(os.path.basename(workspace.folder))

    def new_mark(self) -> str:
        """A name for one command, which all that it starts carries in its environment."""
        self._count += 1
        return f"{self.processes.token}-{self._count}-"

    def run(self, call: Call, mark: str = "", listen: Callable[[bytes], None] | None = None) -> Ran:
        """Run a command, then end all that it started."""
        mark = mark or self.new_mark()
        try:
            return self.processes.run(self._command(call, mark), listen)
        finally:
            self.processes.clear(mark)

    def judge(self, text: str, task: str = "", given: str = "") -> Ran:
        """Run a command that must read the loop's files, even if it names the person's."""
        ran = self.run(Call(self._workspace.moves.in_text(text), task, given))
        self.check_time()
        return ran

    def set_up(self, work: Changes) -> Ran:
        """Lay the work out afresh, and run the set-up. A server that it starts stays."""
        self.processes.clear()
        self._workspace.lay_out(work)
        if not self._plan.setup:
            return Ran("exited", 0, "")
        text = self._workspace.moves.in_text(self._plan.setup)
        ran = self.processes.run(self._command(Call(text), self.new_mark()))
        self.check_time()
        if not work:
            if not ran.passed:
                raise Stop(f"the set-up script {ran}:\n{masked(ran.output)[-2000:]}")
            self._workspace.keep_extras()  # The next set-up need not install it all again.
        return ran

    def check_time(self) -> None:
        """A command that the end of the run cut short says nothing of a task."""
        if time.time() >= self._deadline:
            raise Stop("the time limit is reached")

    def _command(self, call: Call, mark: str) -> Command:
        env = self._env | call.env | {MARK: mark}
        if call.task:
            env[TASK_VARIABLE] = call.task
        left = max(self._deadline - time.time(), 0.1)
        seconds = min(self._plan.limits.command_seconds, left)
        data = call.given.encode(errors="replace")
        return Command(["/bin/sh", "-c", call.text], self._workspace.root, env, seconds, data)
