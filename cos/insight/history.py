"""The ledger, read from a snapshot into sessions."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from sys import intern
from typing import NamedTuple

from cos.insight.selection import Selection as Selection
from cos.model import TaggedItem
from cos.store import items
from cos.store.facts import OUTCOMES, USES
from cos.store.index import Index
from cos.store.snapshot import Scope, Snapshot

# The loads that an anchor or an edit has called for. cos sends the other kinds by itself.
DECLARED = ("anchor", "add", "late")
_SIGNS_OF_USE = (*USES, "broken")
_OF_A_RULE = (*USES, *OUTCOMES)  # The facts whose subject is a rule.


class Entry(NamedTuple):
    """One rule of a load."""

    rule: str
    via: str
    source: str
    bytes: str

    @staticmethod
    def parse(line: str) -> Entry:
        return Entry(*line.split(" "))


class Load(NamedTuple):
    """Its rules stay joined in two strings: a million of them must not become objects."""

    at: float
    agent: str
    kind: str
    intent: str
    target: str
    mode: str
    roots: list[str]
    routed: int
    proof: str
    bytes: int
    ids: str  # With spaces between them.
    lines: str  # One for each entry.

    def entries(self) -> list[Entry]:
        return [Entry.parse(line) for line in self.lines.splitlines()]

    def entry(self, rule: str) -> Entry | None:
        lines = f"\n{self.lines}\n"
        before = lines.find(f"\n{rule} ")
        if before < 0:
            return None
        start = before + 1
        return Entry.parse(lines[start : lines.index("\n", start)])


class Fact(NamedTuple):
    at: float
    agent: str
    kind: str
    subject: str
    detail: str


@dataclass
class Session:
    """Both lists are oldest first."""

    consumer: str
    session: str
    name: str = ""
    started: float = math.inf  # As far as a hook has noted it.
    window: int = 0  # In tokens; 0 where the host did not say.
    loads: list[Load] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    items_on_trial: tuple[TaggedItem, ...] = ()  # The `[try]` list items that it was given.

    @property
    def at(self) -> float:
        return min((first.at for first in self.loads[:1] + self.facts[:1]), default=self.started)

    @cached_property
    def used(self) -> set[str]:
        """A check that fired shows that its rule was needed. One that only looked does not."""
        return {fact.subject for fact in self.facts if fact.kind in _SIGNS_OF_USE}

    def has(self, rule: str) -> bool:
        if any(fact.subject == rule and fact.kind in _OF_A_RULE for fact in self.facts):
            return True
        return any(load.entry(rule) for load in self.loads)


def tally(loads: Iterable[Load]) -> Counter[Entry]:
    """How often each rule came in each way."""
    lines: Counter[str] = Counter()
    for load in loads:
        lines.update(load.lines.splitlines())
    # Most lines repeat, so they are counted first and parsed once.
    return Counter({Entry.parse(line): number for line, number in lines.items()})


def sessions(index: Index, selection: Selection) -> list[Session]:
    """Oldest first."""
    snapshot, scope = selection.resolve(index.project)
    if snapshot is None:
        return []
    found = _read(snapshot, scope)
    if on_trial := items.on_trial(index):
        _note_items(found, snapshot.sessions_that_got(on_trial))
    snapshot.close()
    renamed = index.replacements()
    for session in found:
        session.loads.sort()
        if renamed:
            _follow_renames(session, renamed)
    return sorted(found, key=lambda session: session.at)


def _read(snapshot: Snapshot, scope: Scope) -> list[Session]:
    """Texts that repeat from row to row are interned, so that each is kept only once."""
    found: dict[tuple[str, str], Session] = {}

    def session_of(consumer: str, name: str) -> Session:
        session = found.get((consumer, name))
        if session is None:
            session = Session(consumer, name)
            found[consumer, name] = session
        return session

    for consumer, name, *head, roots, routed, proof, size, ids, lines in snapshot.loads(scope):
        fields = (*head, json.loads(roots), routed, proof, size, intern(ids), intern(lines))
        load = Load._make(fields)
        if proof == "pending":
            load = _as_far_as_it_came(load, snapshot.held(consumer, name, load.agent))
        session_of(consumer, name).loads.append(load)
    for consumer, name, at, agent, kind, subject, detail in snapshot.facts(scope):
        fact = Fact(at, intern(agent), intern(kind), intern(subject), intern(detail))
        session_of(consumer, name).facts.append(fact)
    short_names = snapshot.short_names()
    for consumer, name, started, window, is_in_scope in snapshot.main_agents(scope):
        # A session that the gate has watched is listed, even if it has loaded and done nothing.
        if is_in_scope or (consumer, name) in found:
            session = session_of(consumer, name)
            session.name = short_names.get(name, "")
            session.started = started
            session.window = window
    return list(found.values())


def _as_far_as_it_came(load: Load, held: Collection[str]) -> Load:
    """A delivery that was never finished counts only with the rules that have arrived."""
    arrived = [entry for entry in load.entries() if entry.rule in held]
    return load._replace(
        bytes=sum(int(entry.bytes) for entry in arrived),
        ids=" ".join(entry.rule for entry in arrived),
        lines="\n".join(map(" ".join, arrived)),
    )


def _note_items(found: list[Session], given: list[tuple[str, str, TaggedItem]]) -> None:
    by_name = {(session.consumer, session.session): session for session in found}
    for consumer, name, item in given:
        if session := by_name.get((consumer, name)):
            session.items_on_trial += (item,)


def _follow_renames(session: Session, renamed: dict[str, str]) -> None:
    """A rule keeps its history under its new id."""

    def current(text: str) -> str:
        return re.sub(r"\S+", lambda word: renamed.get(word[0], word[0]), text)

    for position, fact in enumerate(session.facts):
        if fact.kind in _OF_A_RULE and fact.subject in renamed:
            session.facts[position] = fact._replace(subject=renamed[fact.subject])
    for position, load in enumerate(session.loads):
        if renamed.keys().isdisjoint([*load.ids.split(), *load.roots]):
            continue
        session.loads[position] = load._replace(
            roots=list(map(current, load.roots)),
            ids=current(load.ids),
            lines=current(load.lines),
        )
