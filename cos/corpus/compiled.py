"""What one rule file compiles to."""

from __future__ import annotations

from cos.corpus.demands import Check
from cos.corpus.globs import Glob
from cos.model import Problem, Rule, TaggedItem
from cos.record import Record


class Reference(Record):
    """One `[#id]` in a rule's text."""

    source: str
    target: str
    line: int
    column: int


class Compiled(Record):
    rules: list[Rule]
    # What unattended runs get in place of the rules that hold withheld tagged items.
    unattended: list[Rule]
    items: list[TaggedItem]
    always: list[str]
    references: list[Reference]
    globs: list[tuple[str, int, Glob]]  # Rule, line, glob.
    commands: list[tuple[str, str]]  # Rule, first words.
    links: list[tuple[int, int, str, bool]]  # Line, column, path, whether it starts at the root.
    checks: list[Check]
    problems: list[Problem]
    description: str


def of_both_sides(ours: Compiled, theirs: Compiled) -> Compiled:
    """Until a merge conflict is resolved, every rule and scope of either side counts."""
    return ours.but(
        rules=_rules_of_both(ours.rules, theirs.rules),
        unattended=_rules_of_both(ours.unattended, theirs.unattended),
        always=list(dict.fromkeys(ours.always + theirs.always)),
        globs=ours.globs + [one for one in theirs.globs if one not in ours.globs],
        commands=list(dict.fromkeys(ours.commands + theirs.commands)),
        checks=ours.checks + [one for one in theirs.checks if one not in ours.checks],
    )


def _rules_of_both(ours: list[Rule], theirs: list[Rule]) -> list[Rule]:
    others = {rule.id: rule for rule in theirs}
    rules = []
    for rule in ours:
        other = others.pop(rule.id, rule)
        # Where one side deleted the disputed lines, only the other side's text has the notice.
        fuller = max(rule, other, key=lambda one: one.size)
        rules.append(fuller.but(children=tuple(dict.fromkeys(rule.children + other.children))))
    return sorted([*rules, *others.values()], key=lambda rule: rule.line)
