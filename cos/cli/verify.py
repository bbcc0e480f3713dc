"""`cos verify`."""

from __future__ import annotations

import os

from cos import caller, project
from cos.authoring import lapses
from cos.checks import verifying, wording
from cos.checks.engine import Verdict, Violation
from cos.cli.annotations import annotation
from cos.corpus.demands import Check
from cos.files import read_text
from cos.model import Problem, UsageError, count
from cos.store.index import Index
from cos.terminal import CONTROLS, print_json, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from typer import Option

    from cos.cli.options import AsJson
    from cos.model import Json

_LONGEST_RULE = 1_000  # Characters of a rule's text that are shown with a violation.
# Below this line git shows the diff, which is no part of the message.
_SCISSORS = "------------------------ >8 ------------------------"


def verify(
    *,
    since: Annotated[
        str, Option(metavar="REF", help="Check all that has changed since this branch left REF.")
    ] = "",
    staged: Annotated[bool, Option("--staged", help="Check what is staged.")] = False,
    message: Annotated[
        str, Option(metavar="FILE", help="The commit's message, for the waivers in it.")
    ] = "",
    strict: Annotated[
        bool, Option("--strict", help="Also fail if a check is removed or idle.")
    ] = False,
    github: Annotated[bool, Option("--github", help="Print GitHub Actions annotations.")] = False,
    json_: AsJson = False,
) -> int:
    """Hold a diff against the rules' `Forbid:` and `Require:` lines. Exits 1 on an error.

    By default the diff is the working tree, with its untracked files, against HEAD.
    """
    if since and staged:
        raise UsageError("--since and --staged exclude each other", "give one of them")
    index = Index(project.find())
    subject: verifying.Subject = verifying.WorkingTree(since)
    if staged:
        subject = verifying.Staged(_index_file(index.project))
    words = read_text(message).partition(_SCISSORS)[0] if message else ""
    who, _ = caller.identify(index.project)
    verified = verifying.verify(index, subject, words, who.session)
    verdict = verified.verdict
    found = lapses.find(index, verified)
    unread = index.reading_errors()  # Checks may be missing, so nothing can be said to pass.
    grave = [one.but(severity="error") if strict else one for one in found.grave]
    notes = [*unread, *found.failures, *_waivers(verdict), *found.harmless, *grave]
    if json_:
        print_json(_as_json(verdict, found.removed) | {"unread": index.unread_files()})
    elif github:
        for problem in (*map(_as_a_problem, verdict.violations), *notes):
            print(annotation(index.project, problem))
    else:
        _print_violations(verdict.violations, reads_messages=bool(since or message))
    for note in notes if not github else ():
        say(_clean(f"{note.file}:{max(note.line, 1)}: {note.message}; {note.remedy}"))
    if not json_:
        has_checks = bool(index.checks_digest or unread or found.failures)
        say(_summary(verdict, len(verified.paths), has_checks))
    if found.failures and not json_:
        say(f"{count(len(found.failures), 'check')} could not run, so this change has not passed.")
    if unread and not json_:
        say("Some rules could not be read, so their checks did not run.")
    if grave and not json_:
        say("A check is removed, misplaced or mistyped. With --strict that is an error.")
    return int(bool(verdict.errors or unread or found.failures or (strict and grave)))


def _index_file(home: project.Project) -> str:
    """git names it from the top of the repository, where it runs its hooks."""
    name = os.environ.get("GIT_INDEX_FILE")
    return os.path.join(home.git_top, name) if name else ""


def _waivers(verdict: Verdict) -> list[Problem]:
    notes = []
    for one in verdict.waived:
        message = f"[#{one.check.rule}] is waived"
        notes.append(Problem("waived", "warning", one.file, one.line or 0, message, one.reason))
    return notes


def _as_a_problem(violation: Violation) -> Problem:
    check = violation.check
    return Problem(
        code=f"{check.title} [#{check.rule}]",
        severity="error" if check.is_error else "warning",
        file=violation.file,
        line=violation.line or 0,
        message=wording.fact(violation),
        remedy=f"{check.file}:{check.line} says:\n{check.text[:_LONGEST_RULE]}",
    )


def _clean(line: str) -> str:
    return line.translate(CONTROLS)


def _print_violations(violations: list[Violation], reads_messages: bool) -> None:
    by_rule: dict[str, list[Violation]] = {}
    for violation in violations:
        by_rule.setdefault(violation.check.rule, []).append(violation)
    for rule, found in by_rule.items():
        for one in found:
            lead = f"{wording.place(one)}: {one.check.severity}"
            print(_clean(f"{lead}: {wording.fact(one)} [#{rule}]"))
        check = found[0].check
        print(_clean(f"  | {check.title} ({check.file}:{check.line})"))
        for line in check.text[:_LONGEST_RULE].split("\n"):
            print(_clean(f"  | {line}").rstrip())
        way = f"`cos-allow: {rule} REASON` in the commit's message"
        if wording.can_waive_in_a_comment(found[0]):
            way = f"`cos-allow: {rule} REASON` in a comment on that line"
        elif not reads_messages:
            way = f"`cos waive {rule} REASON`, and for CI also with {way}"
        print(f"  help: mend it, or waive it with {way}")


def _summary(verdict: Verdict, files: int, has_checks: bool) -> str:
    if not has_checks:
        return "No rule has a check, so nothing was checked. `cos check` finds mistyped ones."
    errors = count(len(verdict.errors), "error")
    warnings = count(len(verdict.violations) - len(verdict.errors), "warning")
    return f"{errors}, {warnings}, {len(verdict.waived)} waived; {count(files, 'changed file')}"


def _as_json(verdict: Verdict, removed: list[Check]) -> Json:
    def row(one: Violation) -> Json:
        return {"rule": one.check.rule, "file": one.file, "line": one.line}

    def of_a_check(check: Check) -> Json:
        return {"rule": check.rule, "file": check.file, "line": check.line, "check": str(check)}

    violations = []
    for one in verdict.violations:
        details = {"kind": one.check.kind, "severity": one.check.severity}
        violations.append(row(one) | details | {"message": wording.fact(one)})
    return {
        "violations": violations,
        "waived": [row(one) | {"reason": one.reason} for one in verdict.waived],
        "removed": list(map(of_a_check, removed)),
        "too_slow": list(map(of_a_check, verdict.too_slow)),
    }
