"""A project's rule outranks a personal one with the same id."""

from __future__ import annotations

from collections.abc import Collection

from cos.corpus.compiled import Compiled
from cos.model import Problem, Rule

OUTRANKED = "outranked-rule"


def without(compiled: Compiled, outranked: Collection[str]) -> Compiled:
    """A personal file without its outranked rules, so that nothing of them can take effect.

    Their children stay. Each moves up to the nearest rule that is left, and takes over the
    scopes through which it was loaded.
    """
    by_id = {rule.id: rule for rule in compiled.rules}

    def heirs(rule_id: str) -> list[str]:
        """The rule itself if it stays, else its nearest descendants that do."""
        found = []
        seen = set()  # Where a file repeats an id, a rule can be its own descendant.
        pending = [rule_id]
        while pending:
            one = pending.pop()
            if one not in outranked:
                found.append(one)
            elif one not in seen:
                seen.add(one)
                pending += reversed(by_id[one].children)
        return found

    parents: dict[str, str] = {}
    for rule in compiled.rules:  # A parent comes before its children.
        parent = rule.parent
        if parent in outranked:
            parent = parents[parent]
        parents[rule.id] = parent

    def remaining(rules: list[Rule]) -> list[Rule]:
        kept = []
        for rule in rules:
            if rule.id in outranked:
                continue
            children = []
            for child in rule.children:
                children += heirs(child)
            # The project's rule is loaded where the personal one would have been.
            replaced = [child for child in rule.children if child in outranked]
            requires = tuple(dict.fromkeys([*rule.requires, *replaced]))
            kept.append(
                rule.but(parent=parents[rule.id], children=tuple(children), requires=requires)
            )
        return kept

    always = []
    for rule_id in compiled.always:
        always += heirs(rule_id)
    globs = []
    for rule_id, line, glob in compiled.globs:
        for heir in heirs(rule_id):
            globs.append((heir, line, glob))
    commands = []
    for rule_id, words in compiled.commands:
        for heir in heirs(rule_id):
            commands.append((heir, words))
    problems = [problem for problem in compiled.problems if problem.rule not in outranked]
    for rule in compiled.rules:
        if rule.id in outranked:
            problems.append(_warning(rule))
    return compiled.but(
        rules=remaining(compiled.rules),
        unattended=remaining(compiled.unattended),
        always=always,
        checks=[check for check in compiled.checks if check.rule not in outranked],
        references=[one for one in compiled.references if one.source not in outranked],
        globs=globs,
        commands=commands,
        problems=problems,
    )


def _warning(rule: Rule) -> Problem:
    message = f"the project has its own [#{rule.id}], so this personal rule is not delivered"
    remedy = "give it another id if both are to hold"
    return Problem(OUTRANKED, "warning", rule.file, rule.line, message, remedy, rule=rule.id)
