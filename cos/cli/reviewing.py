"""`cos review`, step by step."""

import os
import shlex
import subprocess
from typing import Any

from typer import confirm, prompt

from cos.authoring import candidates, review
from cos.authoring.editing import editing
from cos.authoring.similar import similar
from cos.delivery import on_request
from cos.insight import history, report
from cos.model import CosError, Rule, count
from cos.project import Project
from cos.store.index import Index
from cos.terminal import CONTROLS, print_table, say


def accept(here: Project, name: str, into: str, anchor: str, conflicts: str, when: str) -> str:
    admission = review.Admission(into, anchor, conflicts, when)
    with editing(here) as index:
        had_a_choice = on_request.exists(index)
        rule = review.accept(index, candidates.resolve(here, name), admission)
    added = f"Added [#{rule.id}] [try] at {rule.file}:{rule.line}."
    if not had_a_choice and on_request.exists(Index(here)):
        added += (
            " It loads only on request, so agents must now run `cos anchor` before they edit."
            " A `Paths:` line under its heading spares them that."
        )
    return added


def reject(here: Project, name: str) -> str:
    with editing(here):
        name = candidates.resolve(here, name)
        candidates.shelve(here, name, "rejected")
    return f"Rejected {name}."


def promote(here: Project, rule_id: str) -> str:
    with editing(here) as index:
        return f"[#{review.promote(index, rule_id).id}] is now [tested]."


def waiting(here: Project) -> dict[str, Any]:
    """The candidates, and the `[try]` rules that have been used enough to be promoted."""
    index = Index(here)
    readable = []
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
        ready = [(rule["id"], rule["targets"], rule["mended"]) for rule in found["promotions"]]
        print_table("Ready for --promote", ("id", "targets", "mended"), ready)


def converse(here: Project) -> None:
    found = waiting(here)
    for candidate in found["candidates"]:
        _settle(here, candidate["name"])
    for rule in found["promotions"]:
        evidence = f"used for {count(rule['targets'], 'target')}"
        if rule["mended"]:
            evidence = f"broken and then mended {count(rule['mended'], 'time')}"
        if confirm(f"[#{rule['id']}] was {evidence}. Mark it [tested]?", default=False):
            say(promote(here, rule["id"]))
    say("Nothing more to review.")


def _settle(here: Project, name: str) -> None:
    """Ask about one candidate, until it is accepted, rejected or skipped."""
    while True:
        try:
            candidate = candidates.load(here, name)
            alike = similar(Index(here), candidate.text)
            _describe(candidate, alike)
            match prompt("(a)ccept, (e)dit, (r)eject or (s)kip", default="s").lower()[:1]:
                case "a":
                    _ask_and_accept(here, name, candidate, alike)
                case "r":
                    say(reject(here, name))
                case "e":
                    _edit(candidates.path_of(here, name))
                    continue
            return
        except CosError as error:
            say(f"cos: {error}")
            if not confirm("Try again?", default=True):
                return


def _describe(candidate: candidates.Candidate, alike: list[Rule]) -> None:
    lines = [""]
    for key, value in candidate.model_dump().items():
        if value:
            lines += f"{key.capitalize()}: {value}".split("\n")
    for rule in alike:
        lines.append(f"Similar: [#{rule.id}] {rule.title}")
    for line in lines:
        say(line.translate(CONTROLS))  # An agent's text must not steer the terminal.


def _ask_and_accept(
    here: Project, name: str, candidate: candidates.Candidate, alike: list[Rule]
) -> None:
    likely_file = alike[0].file if alike else None
    into = prompt("Into which rule file", default=likely_file)
    conflicts = prompt("The id of a rule that says otherwise, if any", default=candidate.conflicts)
    when = ""
    if conflicts:
        when = prompt("That rule still holds when")
    say(accept(here, name, into, "", conflicts, when))


def _edit(path: str) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        subprocess.run([*shlex.split(editor), path], check=False)
    except (OSError, ValueError) as error:  # No such program, or a quote that is never closed.
        raise CosError(
            f"cannot start the editor `{editor}`: {error}", f"set VISUAL or EDITOR, or edit {path}"
        ) from None
