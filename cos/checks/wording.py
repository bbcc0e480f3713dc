"""What is said of a violation: to a person, and to an agent."""

from __future__ import annotations

from cos.checks.engine import Violation
from cos.corpus.demands import Check, ForbidChange, Pattern, RequireChange, RequireRun
from cos.model import size_of, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MOST_LISTED = 12
_LONGEST_EXCERPT = 200
_WITHOUT_COMMENTS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")


def place(violation: Violation) -> str:
    if violation.line:
        return f"{violation.file}:{violation.line}"
    return violation.file or "the command"


def fact(violation: Violation) -> str:
    """It does not quote the line, which may hold the very secret that the rule forbids."""
    match violation.check.demand:
        case ForbidChange():
            return "this file may not be changed"
        case RequireChange(written, _, True):
            return f"this file is new, so `{written}` has to change too"
        case RequireChange(written):
            return f"this file has changed, so `{written}` has to change too"
        case RequireRun(written):
            return f"`{written}` has to succeed after your last edit"
    return f"`{violation.check.demand.written}` is forbidden"


def summary(violations: Sequence[Violation]) -> str:
    return some(dict.fromkeys(f"[#{one.check.rule}] at {place(one)}" for one in violations))


def too_slow(checks: Sequence[Check]) -> str:
    places = some(f"{check.file}:{check.line}" for check in checks)
    return f"a pattern at {places} takes too long, so it was not checked; make it simpler"


def lost(checks: Sequence[Check]) -> str:
    listed = some(f"{check} of [#{check.rule}]" for check in checks)
    return f"this turn has removed or narrowed {listed}. That holds only from your next message."


def for_an_agent(lead: str, violations: Sequence[Violation], closing: str, room: int) -> str:
    """With each broken rule in full, as far as `room` bytes allow, since agents drift."""
    lines = [lead]
    for violation in violations[:_MOST_LISTED]:
        lines.append(f"- {place(violation)}: {fact(violation)} [#{violation.check.rule}]")
        if violation.excerpt:
            lines.append(f"  {violation.excerpt.strip()[:_LONGEST_EXCERPT]}")
    if len(violations) > _MOST_LISTED:
        lines.append(f"- and {len(violations) - _MOST_LISTED:,} more")
    parts = ["\n".join(lines)]
    room -= size_of(parts[0] + closing)
    for check in {one.check.rule: one.check for one in violations[:_MOST_LISTED]}.values():
        heading = f"# {check.title} [#{check.rule}]"
        text = f"{heading}\n{check.text}"
        if size_of(text) > room - 1_500:  # That much stays for the others' headings.
            text = (
                f"{heading}\nRead this rule again in {check.file}. It is too long to repeat here."
            )
        room -= size_of(text)
        parts.append(text)
    return "\n\n".join([*parts, closing])


def can_waive_in_a_comment(violation: Violation) -> bool:
    has_comments = not violation.file.lower().endswith(_WITHOUT_COMMENTS)
    return bool(violation.file) and has_comments and isinstance(violation.check.demand, Pattern)


def how_to_waive(violations: Sequence[Violation], cos: str) -> str:
    first = violations[0]
    rule = first.check.rule
    way = f'run `{cos} waive {rule} "REASON"`'
    if can_waive_in_a_comment(first):
        way = f"put `cos-allow: {rule} REASON` in a comment on that line or the line above"
    return f"Only if the rule does not fit this case, {way}. The user sees each waiver."


def nobody_can_waive(cos: str) -> str:
    return (
        "Nobody is there to waive a rule, and your own waiver does not count. "
        f'If the task cannot be done within it, run `{cos} state --blocked "WHY"`.'
    )
