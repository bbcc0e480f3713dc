"""Sections that say nearly the same as another."""

from __future__ import annotations

from collections.abc import Iterator

from cos.authoring.check.duplicates import similar_pairs
from cos.authoring.curate.suggestion import Suggestion
from cos.authoring.move.readers import AgentFiles
from cos.authoring.replay.pricing import Replay
from cos.corpus.agent_files.namespaces import precedence
from cos.model import Rule, count, size_of

_MOST = 4


def suggestions(files: AgentFiles, replay: Replay, every_rule: list[Rule]) -> list[Suggestion]:
    """`every_rule` has those of all tools' files."""
    owned = [rule for rule in every_rule if rule.file_class == "rules"]
    # Of two, the one that loads more widely is the original.
    owned.sort(key=lambda rule: (rule.id not in replay.always, precedence(rule.file)))
    found = []
    for_other_tools: dict[tuple[str, str], list[Rule]] = {}
    for copy, original in similar_pairs(owned):
        ours = _tools(files, copy)
        theirs = _tools(files, original)
        if ours and theirs and ours.isdisjoint(theirs):
            for_other_tools.setdefault((copy.file, original.file), []).append(copy)
        elif copy.file != original.file or replay.loads_of(copy.id):
            found.append(_repeated(replay, copy, original))
    found += _for_other_tools(for_other_tools)
    found.sort(key=lambda suggestion: -suggestion.saving)
    return found[:_MOST]


def _tools(files: AgentFiles, rule: Rule) -> set[str]:
    """Empty for a rule in a rule folder."""
    return {one.match.format.tool for one in files.bringers([rule.file])}


def _repeated(replay: Replay, copy: Rule, original: Rule) -> Suggestion:
    twice = [load for load in replay.loads_of(copy.id) if original.id in load.rules]
    why = (
        f"It says nearly the same as {original.id} ({original.file}:{original.line}), "
        f"and both load in {count(len(twice), 'commit')}."
    )
    edit = (
        "Replace only the lines that the other has word for word, with: "
        f'See "{original.title}" in {original.file} [#{original.id}].'
    )
    is_covered = bool(twice) and len(twice) == len(replay.loads_of(copy.id))
    if not (is_covered or original.id in replay.always):
        edit = (
            "They load for different tasks, so ask the user whether they must stay equal. "
            "If so, keep one in a rule file, with a `Paths:` line for both places."
        )
    theirs = set(original.text.split("\n"))
    shared = sum(size_of(line) for line in copy.text.split("\n") if line in theirs)
    return Suggestion("copy", copy, why, shared * len(twice) // len(replay.loads), edit=edit)


def _for_other_tools(copies: dict[tuple[str, str], list[Rule]]) -> Iterator[Suggestion]:
    """No agent loads both, so there is nothing to save. But the two will drift apart."""
    for (file, original), rules in copies.items():
        why = f"{file} repeats {count(len(rules), 'section')} of {original}, for another tool."
        edit = (
            f"Make each move in {file} too. If its tool can read {original}, "
            "keep only the lines that differ, and import or link that file."
        )
        yield Suggestion("copy", rules[0], why, 0, edit=edit)
