"""The work list, and its text for a reader who knows nothing of cos."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from cos.authoring.curate import copies
from cos.authoring.curate.edges import Edges
from cos.authoring.curate.scopes import Candidate, Scopes
from cos.authoring.curate.suggestion import Suggestion
from cos.authoring.move.readers import AgentFiles
from cos.authoring.replay.history import Commit
from cos.authoring.replay.pricing import Cost, Replay
from cos.model import count
from cos.store import inventory
from cos.store.index import Index
from cos.terminal import CONTROLS

_MOST_UNHINTED = 8
_LARGE_SHARE = 0.02  # Of the median.

_OPENING = """\
cos gives a coding agent the sections of these files that its task needs. Work down this list,
and read each section before you decide: the signs are only hints.

- A rule that most tasks need stays, whatever it costs. So does an order that an agent could break
  without knowing that it should look. Skip such an item.
- scope: run the command. It moves the section word for word and leaves a one-line link. The
  section then loads with its --paths or --commands, or else when an agent asks for it. Change
  or add --paths so that they cover every file whose change needs the section: advice on using
  a module is needed where it is used.
- edge: a dependency loads more. Add it only if the rule cannot be followed without the other text.
  One that adds over 1,000 bytes a commit is the user's decision, so only tell them of it.
- Lose no line, and reword none. At the end, `cos check` must report no new error, and `cos replay`
  shows the saving. Tell the user of new warnings and of what you skipped. Do not commit.
"""
_UNHINTED = """\
These also cost much, but show no sign. Read them. If one serves only some files, one command or
a rare kind of task, move it as above. If only a passage does, first give that passage a heading of
its own at the end of the section, and find its id with `cos list FILE`."""
_ANCHORING = """\
With a section in a reference.rules.md, each task starts with `cos anchor`, in which the agent
chooses among such sections. To avoid that, give them --paths or --commands too."""


@dataclass(frozen=True)
class WorkList:
    suggestions: list[Suggestion]
    unhinted: list[Cost]
    commits: int  # 0 without a history.
    median: int
    median_after: int  # An estimate, for all the moves together.


def work_list(index: Index, owners: Index, commits: list[Commit]) -> WorkList:
    """`index` is that of the audience to be priced."""
    # Without a history, the `always` rules still have their price.
    replay = Replay(index, commits or [Commit("", ())])
    files = AgentFiles.of(owners)
    rules = inventory.current_rules(index, text=True)
    suggestions = []
    moves = []
    for suggestion, candidate in Scopes(owners, files, replay, rules).suggestions():
        suggestions.append(suggestion)
        moves.append(candidate)
    suggestions += copies.suggestions(files, replay, inventory.current_rules(owners, text=True))
    suggestions += Edges(index, replay, rules).suggestions()
    suggestions.sort(key=lambda suggestion: -suggestion.saving)
    unhinted = _unhinted(replay, moves)
    return WorkList(suggestions, unhinted, len(commits), replay.median, _median(replay, moves))


def _unhinted(replay: Replay, moves: list[Candidate]) -> list[Cost]:
    listed = {rule.id for move in moves for rule in move.rules}
    least = _LARGE_SHARE * replay.median * len(replay.loads)
    found = []
    for cost in replay.costs():
        if cost.rule.id not in listed and cost.total >= least and cost.rule.size > 1_000:
            found.append(cost)
    return found[:_MOST_UNHINTED]


def _median(replay: Replay, moves: list[Candidate]) -> int:
    sizes = {load.commit.id: load.size for load in replay.loads}
    for move in moves:
        for load in move.loads:
            sizes[load.commit.id] += move.pointer_size
        for load in move.spared:
            sizes[load.commit.id] -= move.size
    return round(statistics.median(sizes.values()))


def lines(work: WorkList) -> Iterator[str]:
    if work.commits:
        yield f"The median of the last {count(work.commits, 'commit')} loads {work.median:,} bytes."
    else:
        yield f"There is no git history. Every task loads {work.median:,} bytes."
    if not (work.suggestions or work.unhinted):
        yield "There is nothing to suggest."
        return
    if work.median_after < work.median:
        yield f"With all the moves below, that would be about {work.median_after:,}."
    yield ""
    yield _OPENING
    for number, suggestion in enumerate(work.suggestions, 1):
        for line in _item(number, suggestion):
            yield line.translate(CONTROLS)
        yield ""
    if any("reference.rules.md" in suggestion.command for suggestion in work.suggestions):
        yield _ANCHORING
        yield ""
    if work.unhinted:
        yield _UNHINTED
    for cost in work.unhinted:
        rule = cost.rule
        price = f"{rule.size:,} bytes in {count(cost.commits, 'commit')}"
        yield f"   {rule.id} ({rule.file}:{rule.line}): {price}"


def _item(number: int, suggestion: Suggestion) -> Iterator[str]:
    rule = suggestion.rule
    heading = f'{number}. {suggestion.kind}: "{rule.title}" ({rule.file}:{rule.line})'
    if suggestion.saving > 0:
        heading += f" saves {suggestion.saving:,} bytes a commit"
    elif suggestion.saving < 0:
        heading += f" adds {-suggestion.saving:,} bytes a commit"
    yield heading
    for line in (suggestion.why, suggestion.command, suggestion.edit):
        if line:
            yield f"   {line}"
