"""Options that several commands share. The direct commands name them only in annotations."""

from typing import Annotated

from typer import Argument, Option

from cos import project
from cos.model import CosError
from cos.store import lookup
from cos.store.index import Index


def rule_ids(incomplete: str) -> list[str]:
    try:
        return lookup.ids_to_complete(Index(project.find()), incomplete.lower())
    except CosError:
        return []


_ROOT = "A rule's id, `namespace:*`, or a rule file's name."

AsJson = Annotated[bool, Option("--json", help="Print one JSON value.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the result, but write and record nothing.")]
Paths = Annotated[
    list[str] | None, Option("--path", metavar="PATH", help="A file that the work will touch.")
]
Session = Annotated[
    str, Option("--session", metavar="ID", help="The session's id or name; by default the host's.")
]
OneSession = Annotated[
    str, Option(metavar="ID", help="Only this session: its name, or the start of its id.")
]
Topics = Annotated[
    list[str] | None,
    Option(metavar="WORDS", help="The task's concepts, as a rule's heading would name them."),
]
Unattended = Annotated[bool, Option("--unattended", help="Withhold `[try]` and `[useful]` rules.")]
RuleId = Annotated[str, Argument(metavar="ID", help="A rule's id.", autocompletion=rule_ids)]
Roots = Annotated[list[str] | None, Argument(metavar="ROOT", help=_ROOT, autocompletion=rule_ids)]
