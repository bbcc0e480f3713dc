"""The work list, and its text for a reader who knows nothing of cos."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cos.authoring.curate import bans, copies
from cos.authoring.curate.edges import Edges
from cos.authoring.curate.places import Places
from cos.authoring.curate.scopes import Candidate, Scopes, has_its_own_scope
from cos.authoring.curate.suggestion import Suggestion
from cos.authoring.move import passages
from cos.authoring.move.readers import AgentFiles
from cos.authoring.replay.history import Commit
from cos.authoring.replay.pricing import Cost, Replay
from cos.delivery import on_request
from cos.model import Rule, count
from cos.store import inventory
from cos.store.index import Index
from cos.terminal import CONTROLS

_MOST_UNHINTED = 10
_MOST_PASSAGES = 12
_LARGE_SECTION = 1_000  # Bytes.
_LARGE_PASSAGE = 300
_LARGE_SHARE = 0.02  # Of the median.

_OPENING = """\
cos gives a coding agent the sections of these files that its task needs. The aim is that a task
no longer pays for text that it does not need, and still gets all that it does. Work down this
list, and read each section before you decide: the signs are only hints.

- scope: `cos move` moves the text word for word and leaves a one-line link, which every agent
  still sees. It adjusts only heading levels and relative links. Choose how the text comes back:
    --paths GLOB     cos brings it before any such file is edited. Name every place whose change
                     needs it: advice on using a module is needed where it is used.
    --commands WORDS cos brings it before such a command runs. This suits orders about commits,
                     pushes, pull requests, releases and running tools.
    neither          the agent follows the link when it needs it. This suits only what an agent
                     knows to look up: listings, overviews, samples, catalogues of helpers.
  An order that most tasks could break stays, whatever it costs. To move only some paragraphs or
  list items, add --passage 'WORDS' for each, and --title 'SUBJECT'. To change a scope afterwards,
  edit the `Paths:` or `Commands:` line in the new file, and the link's words to match.
- edge: a dependency loads more. Add it only if the rule cannot be followed without the other text.
  One that adds over 1,000 bytes a commit is the user's decision, so only tell them of it.
- check: such a line makes cos deny edits, so it is the user's decision. Only tell them of it.
- Lose no line, and reword none. Run `cos curate` again when you are through, since smaller items
  then come up. At the end, `cos check` must report no new error, and `cos replay` shows the saving.
  Tell the user of new warnings, of what you skipped, and of any test or script that reads a file
  that you changed. Do not commit.
"""
_UNHINTED = """\
These sections cost much too, and often hold the largest saving. As a whole they show no sign, but
a long section tends to mix orders for every task with passages for some files, one command or a
rare task. Read each, and move such passages, those with one subject together:
   cos move ID --passage 'WORDS' [--passage …] --title 'SUBJECT' --into FILE [--paths|--commands …]
A passage is a paragraph, a list item, a table or a sample, and WORDS are any that only it has.
Below each section are the bytes and first words of its larger passages."""
_A_NEW_STEP = (
    "After this move every task starts with `cos anchor`. To spare agents that step, "
    "end the file's name in .projection.md, or give the section --paths."
)
_ANCHORING = """\
With a section in a reference.rules.md, each task starts with `cos anchor`, in which the agent
chooses among such sections. A file named *.projection.md is for what only describes the code. It
is not offered in that way, and the link alone leads to it."""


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
    places = Places(owners.project)
    suggestions = []
    moves = []
    for suggestion, candidate in Scopes(owners, files, places, replay, rules).suggestions():
        suggestions.append(suggestion)
        moves.append(candidate)
    if not on_request.exists(index):
        suggestions = list(map(_with_its_cost, suggestions))
    suggestions += copies.suggestions(files, replay, inventory.current_rules(owners, text=True))
    suggestions += Edges(index, replay, rules).suggestions()
    suggestions.sort(key=lambda suggestion: -suggestion.saving)
    suggestions += bans.suggestions(owners, rules, places, commits)
    unhinted = _unhinted(replay, moves, rules)
    return WorkList(suggestions, unhinted, len(commits), replay.median, _median(replay, moves))


def _with_its_cost(suggestion: Suggestion) -> Suggestion:
    """The first rule that loads on request adds a step to every task."""
    if "reference.rules.md" not in suggestion.command:
        return suggestion
    return replace(suggestion, why=f"{suggestion.why} {_A_NEW_STEP}")


def _unhinted(replay: Replay, moves: list[Candidate], rules: list[Rule]) -> list[Cost]:
    """Their rules have their texts."""
    with_text = {rule.id: rule for rule in rules}
    listed = {rule.id for move in moves for rule in move.rules}
    least = _LARGE_SHARE * replay.median * len(replay.loads)
    found = []
    for cost in replay.costs():
        rule = with_text[cost.rule.id]
        is_settled = rule.id in listed or has_its_own_scope(rule)
        if not is_settled and cost.total >= least and rule.size > _LARGE_SECTION:
            found.append(Cost(rule, cost.commits))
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
    if any(suggestion.kind == "scope" for suggestion in work.suggestions):
        yield _ANCHORING
        yield ""
    if work.unhinted:
        yield _UNHINTED
    for cost in work.unhinted:
        rule = cost.rule
        price = f"{rule.size:,} bytes in {count(cost.commits, 'commit')}"
        yield f"   {rule.id} ({rule.file}:{rule.line}): {price}"
        for passage in _larger_passages(rule):
            yield f"     {passage.size:>6,}  {passage.opening}"


def _larger_passages(rule: Rule) -> list[passages.Passage]:
    """In the order of the text."""
    found = [one for one in passages.find(rule.text.split("\n")) if one.size >= _LARGE_PASSAGE]
    largest = sorted(found, key=lambda one: -one.size)[:_MOST_PASSAGES]
    return [one for one in found if one in largest]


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
