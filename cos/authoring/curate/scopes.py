"""The sections that load more often than they seem to be needed, each with its move."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from cos.authoring.curate import hints
from cos.authoring.curate.hints import AboutCommands, AboutPaths, Hint, Listing, Reference
from cos.authoring.curate.places import Places, glob_for
from cos.authoring.curate.suggestion import Suggestion
from cos.authoring.move import destination, pointer
from cos.authoring.move.destination import Request
from cos.authoring.move.plan import Move
from cos.authoring.move.readers import AgentFiles
from cos.authoring.replay.pricing import Load, Replay
from cos.corpus import fields
from cos.corpus.agent_files.anchors import INTRO, slug
from cos.model import CosError, Rule, count, size_of
from cos.store import authoring as queries
from cos.store.index import Index

_MOST = 20
_POINTER_BYTES = 90  # About what the line takes that a move leaves behind.
_LEAST_SHARE = 0.005  # Of the median. A smaller saving is not worth a reviewer's time.
_MOST_STILL_LOADING = 0.7  # A scope that most commits meet is none.


@dataclass(frozen=True)
class Candidate:
    rules: list[Rule]  # The first, and those below it that go with it.
    hint: Hint
    size: int
    loads: list[Load]
    spared: list[Load]  # Those that would not have it any more.

    @property
    def pointer_size(self) -> int:
        if self.rules[0].source == "agent-file":
            return _POINTER_BYTES
        return 0

    @property
    def saved(self) -> int:
        """Over all the commits."""
        return self.size * len(self.spared) - self.pointer_size * len(self.loads)


class Scopes:
    def __init__(
        self, owners: Index, files: AgentFiles, places: Places, replay: Replay, rules: list[Rule]
    ) -> None:
        """`rules` are the replay's, with their texts. A move is tried on the owner's index."""
        self._index = owners
        self._files = files
        self._replay = replay
        self._rules = {rule.id: rule for rule in rules}
        self._titles: dict[str, str] = {}  # By file, the id of its first heading.
        for rule in rules:
            if not rule.id.endswith(f":{INTRO}"):
                self._titles.setdefault(rule.file, rule.id)
        self._places = places
        self._required = {target for _, _, target, _, _ in queries.dependencies(owners)}

    def suggestions(self) -> Iterator[tuple[Suggestion, Candidate]]:
        candidates: list[Candidate] = []
        loaded = {cost.rule.file for cost in self._replay.costs()}
        for rule in self._rules.values():
            if not rule.parent and rule.file in loaded and rule.source != "personal":
                candidates += self._at_or_below(rule)
        candidates.sort(key=lambda candidate: -candidate.saved)
        found = 0
        for candidate in candidates:
            if found < _MOST and (request := self._request(candidate)):
                found += 1
                yield self._suggestion(candidate, request), candidate

    def _at_or_below(self, rule: Rule) -> Iterator[Candidate]:
        if rule.id in self._required:
            return  # A dependency would go on loading it, wherever it lay.
        if has_its_own_scope(rule):
            return
        family = self._family(rule)
        whole = self._candidate(family, self._hint_for_all(family))
        if whole:
            yield whole
            return
        if rule.children and (alone := self._candidate([rule], self._hint(rule))):
            yield alone
        for child in self._children(rule):
            yield from self._at_or_below(child)

    def _children(self, rule: Rule) -> list[Rule]:
        # With a duplicate anchor, an id can stand for a rule elsewhere.
        children = [self._rules[child] for child in rule.children if child in self._rules]
        return [child for child in children if child.file == rule.file and child.line > rule.line]

    def _family(self, rule: Rule) -> list[Rule]:
        family = [rule]
        for child in self._children(rule):
            family += self._family(child)
        return family

    def _folder(self, rule: Rule) -> str:
        return self._files.folder_of(rule.file)

    def _hint(self, rule: Rule) -> Hint | None:
        return hints.Section(
            rule.title, _own_words(rule), self._folder(rule), self._places
        ).by_text()

    def _hint_for_all(self, family: list[Rule]) -> Hint | None:
        first = family[0]
        # A file's title names the project or the folder, and not a part of it.
        is_a_title = self._titles.get(first.file) == first.id
        if is_a_title and first.children:
            return None
        text = "\n\n".join(map(_own_words, family))
        section = hints.Section(first.title, text, self._folder(first), self._places)
        if not is_a_title and (hint := section.by_title()):
            return hint
        found = [self._hint(rule) for rule in family if _own_words(rule)]
        if len(found) == 1:
            return found[0]
        if found and all(isinstance(one, Listing | Reference) for one in found):
            return Reference(f"each of its {len(found)} sections is a listing or a reference")
        return None

    def _candidate(self, rules: list[Rule], hint: Hint | None) -> Candidate | None:
        if hint is None:
            return None
        loads = self._replay.loads_of(rules[0].id)
        spared = loads
        if isinstance(hint, AboutPaths):
            spared = [load for load in loads if not _touches(load, hint.places)]
        size = sum(size_of(_own_words(rule)) for rule in rules)
        candidate = Candidate(rules, hint, size, loads, spared)
        least = _LEAST_SHARE * self._replay.median * len(self._replay.loads)
        if candidate.saved <= least or len(spared) < (1 - _MOST_STILL_LOADING) * len(loads):
            return None
        return candidate

    def _request(self, candidate: Candidate) -> Request | None:
        """The first that `cos move` would carry out."""
        rule = candidate.rules[0]
        is_alone = bool(rule.children) and len(candidate.rules) == 1
        for into, paths, commands in self._destinations(rule, candidate.hint):
            request = Request(rule.id, into, paths, commands, is_alone)
            try:
                Move(self._index, self._files, request)
            except CosError:
                continue
            return request
        return None

    def _destinations(
        self, rule: Rule, hint: Hint
    ) -> Iterator[tuple[str, tuple[str, ...], tuple[str, ...]]]:
        """Each a file, with the paths and the commands to ask for."""
        start = destination.folder_for_rules(self._index) + "/"
        own = _short_name(self._folder(rule))
        match hint:
            case AboutPaths(places):
                # A folder's own agent file is where teammates would look for it.
                beside = places[0] + os.path.basename(rule.file)
                if len(places) == 1 and beside in self._files.texts:
                    yield beside, (), ()
                name = _short_name(places[0])
                yield f"{start}{name}rules.md", tuple(map(glob_for, places)), ()
                yield f"{start}{name}scoped.rules.md", tuple(map(glob_for, places)), ()
            case AboutCommands(commands):
                yield f"{start}commands.rules.md", (), commands
            case Listing():
                # As a projection, it does not make every task anchor.
                yield f"{start}{own}files.projection.md", (), ()
            case Reference():
                yield f"{start}{own}reference.rules.md", (), ()

    def _suggestion(self, candidate: Candidate, request: Request) -> Suggestion:
        # The command is run where `cos curate` was.
        into = os.path.relpath(self._index.project.path(request.into))
        words = ["cos", "move", request.rule, "--into", into]
        for pattern in request.paths:
            words += ["--paths", pattern]
        for command in request.commands:
            words += ["--commands", command]
        if request.alone:
            words.append("--alone")
        commits = len(self._replay.loads)
        why = f"{candidate.size:,} bytes in {len(candidate.loads)} of {count(commits, 'commit')}"
        why += f"; {candidate.hint.why}"
        if isinstance(candidate.hint, AboutPaths):
            staying = count(len(candidate.loads) - len(candidate.spared), "commit")
            why += f"; with these paths it would load in {staying}"
        if request.commands:
            why += "; a session's first such command may be held once, to bring the text"
        if orders := sum(hints.orders_in(rule.text) for rule in candidate.rules):
            why += f'; it has {count(orders, "word")} such as "must" or "never"'
        saving = candidate.saved // commits
        return Suggestion("scope", candidate.rules[0], f"{why}.", saving, shlex.join(words))


def has_its_own_scope(rule: Rule) -> bool:
    """Then someone has decided when it loads."""
    lines = rule.text.split("\n")
    found = fields.read(lines, 0, len(lines))
    return any(field.name in ("paths", "commands") and field.is_plainly_meant for field in found)


def _own_words(rule: Rule) -> str:
    """Without the pointers of earlier moves, which stay where they are."""
    lines = [line for line in rule.text.split("\n") if not pointer.LINE.fullmatch(line)]
    return "\n".join(lines).strip()


def _touches(load: Load, places: tuple[str, ...]) -> bool:
    return any(path.startswith(places) for path in load.commit.paths)


def _short_name(place: str) -> str:
    """The first axis of a rule file's name, with its dot. The root has none."""
    if not place:
        return ""
    name = place.rstrip("/").removesuffix("/src").rpartition("/")[2]
    return slug(name, "folder") + "."
