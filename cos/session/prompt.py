"""A prompt arrives. If a person typed it after seeing the target, it approves."""

from __future__ import annotations

from cos.events import Prompt
from cos.preflight import gate
from cos.session.visit import Visit


def on_prompt(visit: Visit, prompt: Prompt) -> None:
    anchored_in = visit.agent.marks.anchored_in
    if not prompt.human:
        return
    visit.change(attended=visit.host.attended(visit.event))
    visit.mark(rounds=0)
    task = visit.task
    if task is None:
        return
    target = task.target[:500] or "none was stated"
    if gate.is_approved(visit.gate):
        if task.target:
            visit.tell(f"cos target: {target}")
    elif not (anchored_in and visit.host.joined_turn(visit.event, anchored_in)):
        visit.change(gate=gate.replied(visit.gate))
        visit.tell(
            f"cos: this reply approves your target ({target}). If it objects or asks for something else, "
            f"change nothing: run `{visit.cos} anchor` again with the new target."
        )
