"""On how many past commits the checks of each rule would have fired."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from cos.authoring.replay import verdicts
from cos.authoring.replay.history import Commit
from cos.checks import wording
from cos.checks.engine import Verdict, Violation
from cos.checks.scopes import Scopes
from cos.corpus.demands import Check, RequireRun
from cos.model import count
from cos.store.index import Index
from cos.terminal import CONTROLS

_MOST_EXAMPLES = 3
_SHORT_ID = 10


@dataclass(frozen=True)
class Example:
    commit: str
    violation: Violation

    def __str__(self) -> str:
        return f"{self.commit[:_SHORT_ID]} {wording.place(self.violation)}"


@dataclass
class Tally:
    """Of one rule. The numbers are commits."""

    rule: str
    covered: int = 0
    fired: int = 0
    waived: int = 0
    examples: list[Example] = field(default_factory=list)  # One for each of the newest commits.

    def as_json(self) -> dict[str, object]:
        examples = []
        for example in self.examples:
            violation = example.violation
            examples.append(
                {"commit": example.commit, "file": violation.file, "line": violation.line}
            )
        return vars(self) | {"examples": examples}

    def __str__(self) -> str:
        if not self.covered:
            return "covers none of these commits"
        text = (
            f"would have fired on {self.fired:,} of the {count(self.covered, 'commit')} it covers"
        )
        if self.waived:
            text += f", and was waived in {self.waived:,}"
        return text


class Trial:
    def __init__(self, checks: list[Check]) -> None:
        self.tallies: dict[str, Tally] = {}
        self.skipped: list[Check] = []
        self.too_slow: list[Check] = []
        self.unread = 0  # Commits.
        for check in checks:
            if _needs_a_session(check):
                self.skipped.append(check)
            else:
                self.tallies.setdefault(check.rule, Tally(check.rule))

    def add(self, commit: Commit, verdict: Verdict) -> None:
        for rule in {rule for rule, _ in verdict.checked}:
            self.tallies[rule].covered += 1
        for rule in {violation.check.rule for violation in verdict.waived}:
            self.tallies[rule].waived += 1
        firsts: dict[str, Violation] = {}
        for violation in verdict.violations:
            firsts.setdefault(violation.check.rule, violation)
        for rule, violation in firsts.items():
            tally = self.tallies[rule]
            tally.fired += 1
            if len(tally.examples) < _MOST_EXAMPLES:
                tally.examples.append(Example(commit.id, violation))
        for check in verdict.too_slow:
            if check not in self.too_slow:
                self.too_slow.append(check)

    def caveats(self) -> Iterator[str]:
        """Why the figures may be too low."""
        if self.too_slow:
            yield f"in some commits, {wording.too_slow(self.too_slow)}"
        if self.unread:
            commits = count(self.unread, "commit")
            yield f"this clone lacks files of {commits}, which no check has judged; fetch them"

    def as_json(self) -> dict[str, object]:
        return {
            "checks": [tally.as_json() for tally in self.tallies.values()],
            "skipped": [{"rule": check.rule, "check": str(check)} for check in self.skipped],
        }

    def lines(self) -> list[str]:
        lines = []
        if self.tallies:
            lines += ["", "The checks:"]
        for tally in sorted(self.tallies.values(), key=lambda tally: -tally.fired):
            lines.append(f"  {tally.rule} {tally}")
            for example in tally.examples:
                lines.append(f"    {example}: {wording.fact(example.violation)}")
        if self.skipped:
            lines += ["", "These need a session, and were skipped:"]
        for check in self.skipped:
            lines.append(f"  {check.rule} {check}")
        return [line.translate(CONTROLS) for line in lines]


def _needs_a_session(check: Check) -> bool:
    """A commit does not show which commands were run."""
    return not check.covers_files or isinstance(check.demand, RequireRun)


def run(index: Index, checks: list[Check], commits: list[Commit]) -> Trial:
    trial = Trial(checks)
    judged = [check for check in checks if not _needs_a_session(check)]
    for commit, verdict in verdicts.of_each(Scopes(index, judged), commits):
        if verdict is None:
            trial.unread += 1
        else:
            trial.add(commit, verdict)
    return trial
