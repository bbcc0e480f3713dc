"""The verdict on some changes. The hook, `cos verify`, `cos replay` and the loop all come here."""

from __future__ import annotations

from cos.checks import waivers
from cos.checks.changes import Change, added_lines, key_of
from cos.checks.patterns import Matcher
from cos.checks.scopes import Scopes
from cos.checks.waivers import OneChange, SomeFiles, Waiver
from cos.corpus.demands import Check, ForbidChange, Pattern, RequireChange
from cos.record import Record
from cos.store import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence


class Violation(Record):
    check: Check
    file: str  # Empty for a command.
    line: int | None = None
    excerpt: str = ""  # The line, the command, or why a run does not count.
    reason: str = ""  # Why it is waived. Empty if it is not.


class Terms(Record):
    """What differs between the callers."""

    waivers: Sequence[Waiver] = ()  # Beside those in the files.
    takes_new_waivers: bool = True  # Those in the files count also if the change adds them.
    # Gives the other files that have changed, where those are needed. None if the change is not
    # whole yet, so that no `Require:` can be judged.
    also_changed: Callable[[], Iterable[str]] | None = tuple


class Verdict(Record):
    violations: list[Violation]
    waived: list[Violation]
    checked: set[tuple[str, str]]  # Each rule, with each file in which a check of it looked.
    too_slow: list[Check]  # Their patterns were given up.

    @property
    def errors(self) -> list[Violation]:
        return [one for one in self.violations if one.check.is_error]


class Engine:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.matcher = Matcher()

    def judge(self, changes: Sequence[Change], terms: Terms) -> Verdict:
        """Pass the changes through `changes.with_renames` first."""
        found: list[Violation] = []
        checked = set()
        for change in changes:
            found += self._forbidden_lines(change, terms)
            for check, path in self._covering(change):
                if isinstance(check.demand, ForbidChange):
                    found.append(Violation(check, path))
                if check.kind == "forbid":
                    checked.add((check.rule, path))
        if terms.also_changed:
            for check, path, is_met in self._requirements(changes, terms.also_changed):
                checked.add((check.rule, path))
                if not is_met:
                    found.append(Violation(check, path))
        return self.verdict(found, checked, terms.waivers)

    def verdict(
        self, found: Iterable[Violation], checked: set[tuple[str, str]], given: Sequence[Waiver]
    ) -> Verdict:
        """Sort out what the `given` waivers cover."""
        judged = []
        for violation in found:
            judged.append(violation.but(reason=violation.reason or self._reason(violation, given)))
        judged.sort(key=lambda one: (one.file, one.line or 0))
        slow = self.matcher.too_slow
        return Verdict(
            violations=[one for one in judged if not one.reason],
            waived=[one for one in judged if one.reason],
            checked=checked,
            too_slow=[check for check in self.scopes.checks if slow and check.demand in slow],
        )

    def _covering(self, change: Change) -> Iterator[tuple[Check, str]]:
        """Each check once, with the file's new path if it covers both."""
        seen = set()
        for path in change.paths:
            for check in self.scopes.covering(path):
                if id(check) not in seen:
                    seen.add(id(check))
                    yield check, path

    def matching_lines(self, change: Change, added: list[int]) -> Iterator[tuple[Check, int]]:
        """Each check with the position of each of these lines that holds its pattern."""
        assert change.after
        lines = [change.after.lines[at] for at in added]
        whole = "\n".join(lines)
        for check in self.scopes.covering(change.path):
            if isinstance(check.demand, Pattern):
                for at in self.matcher.lines_with(check.demand, lines, whole):
                    yield check, added[at]

    def _forbidden_lines(self, change: Change, terms: Terms) -> Iterator[Violation]:
        covering = self.scopes.covering(change.path)
        if not (change.after and any(isinstance(one.demand, Pattern) for one in covering)):
            return
        added = added_lines(change)
        untrusted = set() if terms.takes_new_waivers else set(added)
        reported = set()
        for check, at in self.matching_lines(change, added):
            if (check.rule, at) in reported:
                continue  # It holds two patterns of one rule.
            reported.add((check.rule, at))
            violation = Violation(
                check, change.path, change.after.number(at), change.after.lines[at]
            )
            beside = []
            if at not in untrusted:
                beside += waivers.in_text(change.after.lines[at])
            if at and at - 1 not in untrusted:
                beside += self._for_the_next_line(change.after.lines[at - 1], check, covering)
            yield violation.but(reason=self._reason(violation, beside))

    def _for_the_next_line(self, line: str, check: Check, covering: list[Check]) -> list[Waiver]:
        """A waiver behind code that breaks the rule is for that code."""
        given = waivers.in_text(line)
        code = line[: line.lower().find(waivers.SIGN)]
        for other in covering if given else ():
            if other.rule != check.rule or not isinstance(other.demand, Pattern):
                continue
            if self.matcher.lines_with(other.demand, [code], code):
                return []
        return given

    def _requirements(
        self, changes: Sequence[Change], also_changed: Callable[[], Iterable[str]]
    ) -> Iterator[tuple[Check, str, bool]]:
        own = [path for change in changes for path in change.paths]
        met: dict[str, bool] = {}  # By regex.
        for change in changes:
            for check, path in self._covering(change):
                demand = check.demand
                if not isinstance(demand, RequireChange):
                    continue
                if demand.if_new and not self._is_new(change, check):
                    continue
                if demand.regex not in met:
                    is_met = self._any_matches(demand.regex, own)
                    met[demand.regex] = is_met or self._any_matches(demand.regex, also_changed())
                yield check, path, met[demand.regex]

    def _is_new(self, change: Change, check: Check) -> bool:
        """A file that is renamed is new only to the checks that did not cover it before."""
        if change.former_path:
            return check not in self.scopes.covering(change.former_path)
        return change.before is None

    def _any_matches(self, regex: str, paths: Iterable[str]) -> bool:
        return any(matching.regex_matches(self.scopes.index, regex, path) for path in paths)

    def _reason(self, violation: Violation, given: Sequence[Waiver]) -> str:
        for waiver in given:
            # An id that was renamed since goes on resolving.
            rule = waiver.rule
            if rule != violation.check.rule:
                rule = self.scopes.index.replacements().get(rule, rule)
            if rule == violation.check.rule and _is_within(violation, waiver):
                return waiver.reason
        return ""


def _is_within(violation: Violation, waiver: Waiver) -> bool:
    demand = violation.check.demand
    match waiver.extent:
        case OneChange(_, lines, _) if isinstance(demand, Pattern):
            return key_of(violation.excerpt) in lines  # Also if its file was renamed since.
        case OneChange(paths, _, changed_again) if isinstance(demand, ForbidChange):
            return violation.file in paths - changed_again
        case OneChange(paths, _, _) | SomeFiles(paths):
            return violation.file in paths
    return True
