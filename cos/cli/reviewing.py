"""`cos review`, step by step."""

import os
import shlex
import subprocess
from typing import Any

from typer import confirm, prompt

from cos.authoring import candidates, promotion, review
from cos.authoring.editing import editing
from cos.authoring.similar import similar
from cos.delivery import on_request, roots
from cos.insight import history, report
from cos.model import CosError, Rule, TaggedItem, count
from cos.project import Project
from cos.store import items
from cos.store.index import Index
from cos.terminal import CONTROLS, print_table, say


def accept(here: Project, name: str, into: str, anchor: str, conflicts: str, when: str) -> str:
    admission = review.Admission(into, anchor, conflicts, when)
    with editing(here) as index:
        had_a_choice = on_request.exists(index)
        name = candidates.resolve(here, name)
        gap = _gap_at_night(index, conflicts or candidates.load(here, name).conflicts)
        new = review.accept(index, name, admission)
    if isinstance(new, TaggedItem):
        return (
            f"Added a [try] item to [#{new.rule}] at {new.file}:{new.line}. It loads only with "
            f"that rule; `cos impact {new.rule}` says when that is."
        )
    added = f"Added [#{new.id}] [try] at {new.file}:{new.line}. {gap}".strip()
    if not had_a_choice and on_request.exists(Index(here)):
        added += (
            " It loads only on request, so agents must now run `cos anchor` before they edit."
            " A `Paths:` line under its heading spares them that."
        )
    return added


def _gap_at_night(index: Index, conflicts: str) -> str:
    return conflicts and review.gap_at_night(index, roots.one_rule(index, conflicts))


def reject(here: Project, name: str) -> str:
    with editing(here):
        name = candidates.resolve(here, name)
        candidates.shelve(here, name, "rejected")
    return f"Rejected {name}."


def promote(here: Project, rule_id: str, line: int) -> str:
    with editing(here) as index:
        promoted = promotion.promote(index, rule_id, line)
    if isinstance(promoted, TaggedItem):
        return f"The item of [#{promoted.rule}] at {promoted.file}:{promoted.line} is now [tested]."
    return f"[#{promoted.id}] is now [tested]."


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
        columns = ("id", "targets", "mended", "line", "item")
        ready = []
        for rule in found["promotions"]:
            ready.append([rule[column] for column in columns[:-1]] + [rule["item"] or ""])
        print_table("Ready for --promote", columns, ready)


def converse(here: Project) -> None:
    found = waiting(here)
    for candidate in found["candidates"]:
        _settle(here, candidate["name"])
    for rule in found["promotions"]:
        evidence = f"used for {count(rule['targets'], 'target')}"
        if rule["mended"]:
            evidence = f"broken and then mended {count(rule['mended'], 'time')}"
        subject = f"[#{rule['id']}]"
        if rule["item"]:
            subject = f'The item "{rule["item"].translate(CONTROLS)}" of {subject}'
        if confirm(f"{subject} was {evidence}. Mark it [tested]?", default=False):
            # Accepting a candidate may have moved the line.
            say(promote(here, rule["id"], _line_now(here, rule)))
    say("Nothing more to review.")


def _line_now(here: Project, ready: dict[str, Any]) -> int:
    for item in items.on_trial(Index(here)):
        if (item.rule, item.words) == (ready["id"], ready["item"]):
            return item.line
    return 0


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
        gap = _gap_at_night(Index(here), conflicts)
        if gap and not confirm(f"{gap} Go on?", default=True):
            return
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
