"""`cos review`, step by step."""

import os
import shlex
import subprocess
from typing import Any

from typer import confirm, prompt

from cos.authoring import candidates, review
from cos.authoring.editing import editing
from cos.authoring.similar import similar
from cos.insight import history, report
from cos.model import CosError
from cos.project import Project
from cos.store.index import Index
from cos.terminal import CONTROLS, print_table, say


def accept(here: Project, name: str, into: str, anchor: str, conflicts: str, when: str) -> str:
    with editing(here) as index:
        rule = review.accept(
            index, candidates.resolve(here, name), review.Admission(into, anchor, conflicts, when)
        )
    return f"Added [#{rule.id}] [try] at {rule.file}:{rule.line}."


def reject(here: Project, name: str) -> str:
    with editing(here):
        name = candidates.resolve(here, name)
        candidates.shelve(here, name, "rejected")
    return f"Rejected {name}."


def promote(here: Project, rule_id: str) -> str:
    with editing(here) as index:
        return f"[#{review.promote(index, rule_id).id}] is now [tested]."


def waiting(here: Project) -> dict[str, Any]:
    readable, index = [], Index(here)
    for name in candidates.names(here):
        try:
            readable.append({"name": name, **candidates.load(here, name).model_dump()})
        except CosError as error:
            say(f"cos: {error}")
    return {
        "candidates": readable,
        "promotions": report.promotions(index, history.sessions(index, history.Selection())),
    }


def show(here: Project) -> None:
    found = waiting(here)
    rows = [(one["name"], one["text"], one["evidence"]) for one in found["candidates"]]
    print_table("Candidates", ("name", "text", "evidence"), rows)
    if found["promotions"]:
        print_table(
            "Ready for --promote",
            ("id", "targets"),
            [(one["id"], one["targets"]) for one in found["promotions"]],
        )


def converse(here: Project) -> None:
    found = waiting(here)
    for candidate in found["candidates"]:
        while not _settled(here, candidate["name"]):
            pass
    for one in found["promotions"]:
        if confirm(
            f"[#{one['id']}] was used for {one['targets']} targets. Mark it [tested]?",
            default=False,
        ):
            say(promote(here, one["id"]))
    say("Nothing more to review.")


def _settled(here: Project, name: str) -> bool:
    try:
        candidate = candidates.load(here, name)
        alike = similar(Index(here), candidate.text)
        shown = [
            f"{key.capitalize()}: {value}" for key, value in candidate.model_dump().items() if value
        ]
        shown += [f"Similar: [#{rule.id}] {rule.title}" for rule in alike]
        say("\n" + "\n".join(line.translate(CONTROLS) for line in "\n".join(shown).split("\n")))
        match prompt("(a)ccept, (e)dit, (r)eject or (s)kip", default="s").lower()[:1]:
            case "a":
                into = prompt("Into which rule file", default=alike[0].file if alike else None)
                conflicts = prompt(
                    "The id of a rule that says otherwise, if any", default=candidate.conflicts
                )
                when = prompt("That rule still holds when") if conflicts else ""
                say(accept(here, name, into, "", conflicts, when))
            case "r":
                say(reject(here, name))
            case "e":
                editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
                subprocess.run([*shlex.split(editor), candidates.path_of(here, name)], check=False)
                return False
    except CosError as error:
        say(f"cos: {error}")
        return not confirm("Try again?", default=True)
    return True
