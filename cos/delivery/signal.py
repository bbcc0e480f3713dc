"""How `cos anchor` tells the hook what it was asked.

A sandbox may stop the command from writing, so it never changes the gate. It prints its arguments
on its first line. The hook runs outside the sandbox, reads that line, and moves the gate.
"""

from __future__ import annotations

import json

from cos.gate.proof import HEADER
from cos.model import AnchorCall, Task, tuples


def write(call: AnchorCall, session: str) -> str:
    fields = call.task.fields() | call.fields() | {"session": session}
    del fields["task"]
    given = {name: value for name, value in fields.items() if value}
    return json.dumps(given, ensure_ascii=False)


def read(output: str, session: str) -> list[tuple[str, AnchorCall]]:
    """Each load that a session's commands announce in an output: its key, and the call."""
    if HEADER not in output:
        return []
    found = []
    for line in output.split("\n"):
        if not (line.startswith(f"{HEADER} ") and "{" in line):
            continue
        try:
            fields = tuples(json.loads(line[line.index("{") :]))
        except ValueError:
            continue  # The line was cut.
        if fields.pop("session", None) != session:
            continue
        task = Task(**{name: fields.pop(name) for name in Task.names if name in fields})
        found.append((line.split()[1], AnchorCall(task, **fields)))
    return found
