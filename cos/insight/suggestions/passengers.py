"""Passengers: dependencies whose target is used far less than other dependencies are.

A ride is one delivery of a rule that came because another rule requires it. What came with a
read rides only if the agent went on to an edit that needed it.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from cos.delivery.closure import reach
from cos.insight.history import DECLARED, Entry, Load, Session, tally
from cos.insight.suggestions import chance
from cos.model import Rule, tokens
from cos.routing.ranking import Catalogue
from cos.store import inventory

Edge = tuple[str, str]  # A rule, and one that it requires.

_LEAST_RIDES = 10
_RARELY = 0.1  # As a share of the rides.
_SAMPLE = 60  # Recent sessions in which a cut is tried out.


def find(
    rules: Catalogue, sessions: list[Session], entries: Counter[Entry]
) -> list[dict[str, Any]]:
    """The greatest saving first. `entries` is the tally of all the sessions' loads."""
    with_evidence, ignored, followed_up = _split(sessions)
    # Subtracting the few loads that do not count is quicker than a second tally of the others.
    rides = _rides(entries - tally(ignored) + tally(followed_up))
    uses = _uses(with_evidence)

    # The silence of a required rule is normal, and must not lower the bar for the others.
    required = inventory.required_ids(rules.index)
    for source, target in list(rides):
        if target in required:
            del rides[source, target]
            del uses[source, target]

    found: list[dict[str, Any]] = []
    for edge in _rarely_used(rides, uses):
        savings = _savings_of_cut(rules, with_evidence, edge)
        if not any(savings):
            continue
        source, target = edge
        file, lines = inventory.mentions(rules.index, source, target)
        places = ", ".join(f"{file}:{line}" for line in lines)
        found.append(
            {
                "from": source,
                "to": target,
                "rides": rides[edge],
                "uses": uses[edge],
                "tokens_saved": tokens(sum(savings) * rides[edge] // len(savings)),
                "file": file,
                "line": lines[0],
                "edit": f"At {places}, write [see also](#{target}) in place of [#{target}].",
            }
        )
    return sorted(found, key=lambda passenger: -passenger["tokens_saved"])


def _split(sessions: list[Session]) -> tuple[list[Session], list[Load], list[Load]]:
    """The sessions that count, the loads that do not, and the parts of those that do after all.

    Only sessions that left some trace of use count: in the others, silence says nothing.
    """
    with_evidence = []
    ignored: list[Load] = []
    followed_up: list[Load] = []
    for session in sessions:
        if any(fact.kind in ("cited", "governed") for fact in session.facts):
            with_evidence.append(session)
            ignored += [load for load in session.loads if load.kind not in DECLARED]
            followed_up += _followed_up(session)
        else:
            ignored += session.loads
    return with_evidence, ignored, followed_up


def _followed_up(session: Session) -> list[Load]:
    """The loads that came ahead of need, each cut down to what a later call did need."""
    ahead = [load for load in session.loads if load.kind == "ahead"]
    if not ahead:
        return []
    needed = {fact.subject for fact in session.facts if fact.kind == "governed"}
    found = []
    for load in ahead:
        entries = load.entries()
        sources = {entry.rule: entry.source for entry in entries}
        kept = [entry for entry in entries if _origin(entry.rule, sources) in needed]
        found.append(load._replace(lines="\n".join(map(" ".join, kept))))
    return found


def _origin(rule: str, sources: dict[str, str]) -> str:
    """The rule at the start of the chain that brought this one."""
    for _ in sources:  # No chain is longer, and an imported one might be a loop.
        if not sources.get(rule):
            break
        rule = sources[rule]
    return rule


def _loads_that_count(session: Session) -> list[Load]:
    return [load for load in session.loads if load.kind in DECLARED] + _followed_up(session)


def _rides(entries: Counter[Entry]) -> Counter[Edge]:
    rides: Counter[Edge] = Counter()
    for entry, number in entries.items():
        if entry.via == "requires":
            rides[entry.source, entry.rule] += number
    return rides


def _uses(sessions: list[Session]) -> Counter[Edge]:
    """The rides in whose session the rule was used."""
    uses: Counter[Edge] = Counter()
    for session in sessions:
        for load in _loads_that_count(session):
            for rule in session.used:
                entry = load.entry(rule)
                if entry and entry.via == "requires":
                    uses[entry.source, rule] += 1
    return uses


def _rarely_used(rides: Counter[Edge], uses: Counter[Edge]) -> list[Edge]:
    frequent = [edge for edge in rides if rides[edge] >= _LEAST_RIDES]
    all_rides = rides.total()
    all_uses = uses.total()
    found = []
    for edge in frequent:
        # With few other dependencies to compare with, expect a rule that matters to show in a
        # third of its rides: 10 uses in 30 are added to theirs.
        usual = (all_uses - uses[edge] + 10) / (all_rides - rides[edge] + 30)
        is_rare = uses[edge] <= min(_RARELY, usual / 3) * rides[edge]
        if is_rare and chance.is_too_few(uses[edge], rides[edge], usual, len(frequent)):
            found.append(edge)
    return found


def _savings_of_cut(rules: Catalogue, sessions: list[Session], edge: Edge) -> list[int]:
    """The bytes that recent sessions would have saved without an edge; none if it has to stay."""
    source, target = edge
    rule = rules[source]
    if rule is None or target not in rule.requires:
        return []  # It has been cut already.
    cut = rule.but(requires=tuple(other for other in rule.requires if other != target))
    ride = f"{target} requires {source} "  # The start of a line in `Load.lines`.
    savings = []
    missed = 0
    for session in reversed(sessions):
        if not any(ride in load.lines for load in _loads_that_count(session)):
            continue
        dropped = _dropped(rules, session, cut, target)
        if any("required" in gone.tags for gone in dropped):
            return []  # An obeyed prohibition leaves no trace.
        if any(gone.id in session.used for gone in dropped):
            missed += 1
        savings.append(sum(gone.size for gone in dropped))
        if len(savings) == _SAMPLE:
            break
    if missed > _RARELY * len(savings):
        return []  # The target is idle, but what it brings along is not.
    return savings


def _dropped(rules: Catalogue, session: Session, cut: Rule, target: str) -> list[Rule]:
    """What would have stayed away with `cut` in its original's place. Other routes may remain."""

    def after_cut(rule_id: str) -> Rule | None:
        if rule_id == cut.id:
            return cut
        return rules[rule_id]

    roots = []
    for load in session.loads:
        roots += [entry.rule for entry in load.entries() if not entry.source]
        roots += load.roots
    kept = reach(after_cut, roots)
    dropped = reach(rules.__getitem__, [target], kept)
    return list(filter(None, map(rules.__getitem__, dropped)))
