"""`cos check`."""

from __future__ import annotations

from cos import project
from cos.authoring.check import problems
from cos.model import count
from cos.store.index import Index
from cos.terminal import print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.commands.options import AsJson


def check(*, json_: AsJson = False) -> int:
    """Find faults in the rules. Exits 1 if any is an error."""
    found = problems(Index(project.find()))
    errors = sum(problem.severity == "error" for problem in found)
    if json_:
        print_json({"problems": [problem.fields() for problem in found]})
    else:
        for problem in found:
            print(problem, flush=True)
        say(f"{count(errors, 'error')}, {count(len(found) - errors, 'warning')}")
    return int(errors > 0)
