"""What a round's agent and its evaluator are told."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass

from cos.continuity import state
from cos.delivery import plan, render
from cos.loop.tasks import Item
from cos.model import NO_HOST, some
from cos.project import CURRENT, Project
from cos.routing.anchor_call import AnchorOptions, resolve
from cos.store import loads
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger

_HOW_IT_WORKS = """\
You work alone on this one task, in a copy of the project. Nobody will answer a question.
When you end, the judge decides whether the task is done. The judge is this command: {judge}

- If you are not allowed to run it, do the work and end. Should it fail, the next round is told why.
- It must also pass with the old tests and their configuration. You may add tests.
- Only files that git would commit count. Whatever you write to ignored files is thrown away.
- Leave the task list, the rules and the scripts that judge you as they are.
- Do not commit, stash or push. The loop commits your work.
- If you cannot do the task, or an old test must change for it, do not fake it.
  Run `{cos} state --blocked "WHY"`, and end. A person will read it."""
TRIAL = "This only tests whether you can be reached. Change nothing, answer OK, and end.\n"


@dataclass(frozen=True)
class Brief:
    item: Item
    judge: str
    common_judge: str
    cos: str  # How the agent's shell calls cos.
    rules: str
    current_state: str
    progress: str
    editable: list[str]
    uncommitted: list[str]
    has_checks: bool
    waived: list[str]  # The rules that a person has waived for this task.
    findings: list[str]

    def __str__(self) -> str:
        how = _HOW_IT_WORKS.format(judge=self.judge, cos=self.cos)
        if self.common_judge != self.judge:
            how += f"\n- This command, if it passes now, must still pass too: {self.common_judge}"
        if self.has_checks:
            how += (
                "\n- Your changes must keep to the rules' `Forbid:` and `Require:` lines. "
                "A waiver that you write does not count."
            )
        if self.waived:
            how += f"\n- For this task, a person has waived the checks of {some(self.waived, 20)}."
        if self.editable:
            how += f"\n- As an exception to all of this, you may change {some(self.editable, 20)}."
        if self.uncommitted:
            how += (
                f"\n- A person has uncommitted changes in {some(self.uncommitted, 20)}. "
                "Build on them, but change those lines only if the task cannot be done otherwise."
            )
        sections = {
            f"Task {self.item.id}": self.item.text,
            "How this round works": how,
            "Rules": self.rules,
            "Current state": self._state(),
            "Recent progress": _without_title_and_comments(self.progress)[-3000:],
            "Before you start": "\n\n".join(self.findings),
        }
        parts = [f"# {title}\n\n{text}" for title, text in sections.items() if text]
        return "\n\n".join(parts) + "\n"

    def _state(self) -> str:
        if not self.current_state:
            return ""
        return state.announced(CURRENT, self.current_state)


def _without_title_and_comments(text: str) -> str:
    return re.sub(r"(?s)\A# [^\n]*|<!--.*?-->", "", text).strip()


def target_of(task: str, title: str) -> str:
    return f"Task {task} passes its judge: {title[:300]}"


def _target(item: Item) -> str:
    return target_of(item.id, item.title)


def rules_for_a_host(item: Item, cos: str) -> str:
    """A host's agent loads them itself, through the gate, so that their arrival is proven."""
    words = [*item.roots, f"--intent={item.title[:1000]}", f"--target={_target(item)}"]
    return (
        "Load your rules first, with this command. To narrow the choice, add "
        '--topics "WORDS" with up to 12 words for the concepts of the task, '
        "and --path FILE for each file that you mean to change.\n"
        f"{cos} anchor {shlex.join(words)}"
    )


def rules_inline(project: Project, item: Item, session: str) -> str:
    index = Index(project, audience=NO_HOST)
    if not index.has_rules():
        return "This project has no rules."
    options = AnchorOptions(intent=item.title, target=_target(item), unattended=True)
    call, _ = resolve(index, project.root, list(item.roots), options)
    who = Who("loop", session, session)
    load = plan.asked_for(plan.load(index, loads.new_key(), who, "anchor", call.task, {}), call)
    with Ledger(project) as ledger:
        loads.record(ledger, load, "none")
    return render.whole(call.task, load.closure)


def for_evaluator(item: Item, paths: list[str], base: str) -> str:
    listing = "\n".join(paths[:500])
    return (
        "Another agent says that it has done this task, and the judge agrees. "
        "Check it, and change nothing.\n"
        "To reject the work, exit with a status other than 0, "
        "or print a line that starts with the word VETO and says why.\n\n"
        f"# Task {item.id}\n\n{item.text}\n\n"
        f"# Files changed since {base}\n\n{listing}\n"
    )
