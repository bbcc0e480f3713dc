"""What a reviewer should know of a diff: the checks that it takes away, or that could not run."""

from __future__ import annotations

import os

from cos.checks.coverage import Coverage
from cos.checks.scopes import is_rule_text
from cos.checks.verifying import Verified
from cos.corpus.demands import Check
from cos.model import Problem, some
from cos.project import CONFIG, submodules
from cos.record import Record
from cos.store import checks
from cos.store.index import Index


class Lapses(Record):
    removed: list[Check]  # Or narrowed, be it only on paper.
    failures: list[Problem]  # Checks that could not run, so that nothing can be said to pass.
    grave: list[Problem]
    harmless: list[Problem]


def find(index: Index, verified: Verified) -> Lapses:
    present = checks.every(index)
    coverage = Coverage(index, present, verified.base)
    removed = _removed(index, present, verified)
    left_behind = coverage.left_behind(verified.paths)
    grave = []
    harmless = []
    for check in removed + left_behind:
        subject = f"a check of [#{check.rule}]"
        message = f"this change removes or narrows {subject}"
        if check in left_behind:
            message = f"this change moves files out of the `Paths:` of {subject}"
        if check.rule in verified.named_in_waivers:
            harmless.append(_note(check, f"{message}, with a waiver", str(check)))
        elif check not in left_behind and coverage.still_holds(check):
            message = f"this change gives {subject} other paths, which cover the same files"
            harmless.append(_note(check, message, str(check)))
        else:
            remedy = f"if that is meant, {_how_to_waive(check)}"
            if check in left_behind:
                remedy = (
                    f"give `Paths:` the new names; or, to drop the check, {_how_to_waive(check)}"
                )
            grave.append(_note(check, f"{message}: {check}", remedy))
    for check, files in coverage.partly_left(verified.paths).items():
        if check not in left_behind:
            message = f"this change moves {some(files)} out of the reach of [#{check.rule}]"
            harmless.append(_note(check, message, "if it is to hold there, widen its `Paths:`"))
    # Where this change has only pushed a check out of its place, that has been said.
    said = {check.file for check in removed}
    grave += [one for one in _idle_checks(index) if one.file not in said]
    failures = []
    for check in verified.verdict.too_slow:
        message = "this pattern takes too long, so it was not checked"
        problem = Problem("slow-check", "warning", check.file, check.line, message, "simplify it")
        if check.is_error and check.rule not in verified.named_in_waivers:
            failures.append(problem.but(severity="error"))
        else:
            harmless.append(problem)
    for fault in index.problems_with_checks():
        failures.append(fault.but(message=f"not checked: {fault.message}"))
    return Lapses(removed, failures, grave, harmless)


def _how_to_waive(check: Check) -> str:
    return f"put `cos-allow: {check.rule} REASON` in the message of a commit for it alone"


def _note(check: Check, message: str, remedy: str) -> Problem:
    return Problem("removed-check", "warning", check.file, 0, message, remedy)


def _removed(index: Index, present: list[Check], verified: Verified) -> list[Check]:
    settings = (CONFIG, *submodules(index.project))

    def may_hold_checks(path: str) -> bool:
        is_gone = not os.path.exists(index.project.path(path))
        is_markdown = path.lower().endswith((".md", ".mdc"))
        return path in settings or (is_gone and is_markdown) or is_rule_text(index, path)

    if not any(map(may_hold_checks, verified.paths)):
        return []
    import tempfile

    from cos.authoring import past
    from cos.checks import losses

    with tempfile.TemporaryDirectory() as folder:
        former = past.index_at(index, verified.base, folder)
        return losses.lost(checks.every(former), present)


def _idle_checks(index: Index) -> list[Problem]:
    """Lines that were meant as checks, and are misplaced or mistyped."""
    found = index.problems("code = 'stray-check' OR message LIKE '% is no check'")
    return [one for one in found if one.code not in index.settings.check_ignore]
