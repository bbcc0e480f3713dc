"""What the history says to change. A suggestion has to stand out from chance, however many were looked for."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from math import exp, lgamma, log
from typing import Any

from cos.delivery.closure import reach
from cos.insight.history import DECLARED, Entry, Session, tally
from cos.model import Rule, tokens
from cos.routing.ranking import Catalogue
from cos.store.facts import USES

LEAST_SESSIONS = 10
PROMOTION_TARGETS = 5
_LEAST_RIDES, _RARELY = 10, 0.1
_LEAST_TOGETHER, _OFTEN, _MOST_ROOTS = 5, 0.4, 8
_FALSE_ALARMS = (
    0.2  # The number of wrong suggestions of a kind that chance alone may be expected to give.
)
_SAMPLE = 60


def _at_most(hits: int, trials: int, chance: float) -> float:
    """The binomial distribution function."""
    chance = min(max(chance, 1e-9), 1 - 1e-9)
    ways = (lgamma(trials + 1) - lgamma(k + 1) - lgamma(trials - k + 1) for k in range(hits + 1))
    return sum(
        exp(way + k * log(chance) + (trials - k) * log(1 - chance)) for k, way in enumerate(ways)
    )


def passengers(
    rules: Catalogue, sessions: list[Session], entries: Counter[Entry]
) -> list[dict[str, Any]]:
    """Dependencies whose target is used far less than other dependencies are.

    Only sessions that left some trace of use count: in the others, silence says nothing.
    """
    telling = [
        one for one in sessions if any(fact.kind in ("cited", "governed") for fact in one.facts)
    ]
    required = set(rules.index.column("SELECT id FROM rules WHERE instr(tags, 'required')"))
    uses: Counter[tuple[str, str]] = Counter()
    for session in telling:
        for load in (load for load in session.loads if load.kind in DECLARED):
            uses.update(
                (entry.source, rule)
                for rule in session.used
                if (entry := load.entry(rule)) and entry.via == "requires"
            )
    rides: Counter[tuple[str, str]] = Counter()
    counted = set(map(id, telling))
    silent = (
        load
        for one in sessions
        for load in one.loads
        if id(one) not in counted or load.kind not in DECLARED
    )
    for entry, number in (entries - tally(silent)).items():
        if entry.via == "requires":
            rides[entry.source, entry.rule] += number
    for edge in [edge for edge in rides if edge[1] in required]:
        del (
            rides[edge],
            uses[edge],
        )  # Their silence is normal, and must not lower the bar for the others.
    frequent = [edge for edge, number in rides.items() if number >= _LEAST_RIDES]
    all_rides, all_uses = rides.total(), uses.total()
    found: list[dict[str, Any]] = []
    for edge in frequent:
        others = all_rides - rides[edge]
        # With few other dependencies to compare with, expect a rule that matters to show in a third of its loads.
        usual = (all_uses - uses[edge] + 10) / (others + 30)
        rare = uses[edge] <= min(_RARELY, usual / 3) * rides[edge]
        if rare and _at_most(uses[edge], rides[edge], usual) < _FALSE_ALARMS / len(frequent):
            found += _passenger(rules, telling, *edge, rides[edge], uses[edge])
    return sorted(found, key=lambda one: -one["tokens_saved"])


def _passenger(
    rules: Catalogue, sessions: list[Session], source: str, target: str, rides: int, uses: int
) -> Iterator[dict[str, Any]]:
    """Cut the edge in recent sessions, to see what would really have stayed away."""
    rule = rules[source]
    if rule is None or target not in rule.requires:
        return
    cut = rule.but(requires=tuple(one for one in rule.requires if one != target))
    line, savings, missed = f"{target} requires {source} ", [], 0
    for session in (
        one for one in reversed(sessions) if any(line in load.lines for load in one.loads)
    ):
        seeds = [
            entry.rule for load in session.loads for entry in load.entries() if not entry.source
        ]
        seeds += [root for load in session.loads for root in load.roots]
        kept = reach(lambda one: cut if one == source else rules[one], seeds)
        dropped = [
            found for one in reach(rules.__getitem__, [target], kept) if (found := rules[one])
        ]
        if any("required" in one.tags for one in dropped):
            return  # An obeyed prohibition leaves no trace.
        missed += any(one.id in session.used for one in dropped)
        savings.append(sum(one.size for one in dropped))
        if len(savings) == _SAMPLE:
            break
    if sum(savings) and missed <= _RARELY * len(savings):
        (place,) = rules.index.rows(
            "SELECT file, min(line) FROM mentions WHERE source = ? AND target = ?", source, target
        )
        saved = tokens(sum(savings) * rides // len(savings))
        yield {
            "from": source,
            "to": target,
            "rides": rides,
            "uses": uses,
            "tokens_saved": saved,
            "file": place[0],
            "line": place[1],
        }


def _tasks(sessions: list[Session]) -> Iterator[dict[str, str]]:
    """Each task's chosen roots in the order in which they came, with the kind of their load."""
    for session in sessions:
        tasks: dict[str, dict[str, str]] = defaultdict(dict)
        for load in session.loads:
            for root in load.roots if load.kind in DECLARED and not load.routed else ():
                tasks[load.target].setdefault(root, load.kind)
        yield from (task for task in tasks.values() if 0 < len(task) <= _MOST_ROOTS)


def missing_edges(rules: Catalogue, sessions: list[Session]) -> list[dict[str, Any]]:
    """Roots that come with another far more often than they come otherwise, though neither leads to the other."""
    tasks = list(_tasks(sessions))
    chosen = Counter(root for task in tasks for root in task)
    ordered = Counter(pair for task in tasks for pair in combinations(task, 2))
    late = Counter(
        pair for task in tasks for pair in combinations(task, 2) if task[pair[1]] == "late"
    )
    pairs = Counter(
        {frozenset(pair): number + ordered[pair[1], pair[0]] for pair, number in ordered.items()}
    )
    always = reach(rules.__getitem__, rules.index.always())

    def stands_out(source: str, target: str, together: int) -> bool:
        otherwise = (chosen[target] - together + 0.5) / (len(tasks) - chosen[source] + 5)
        chance = _at_most(chosen[source] - together, chosen[source], 1 - otherwise)
        often = together >= max(_OFTEN, 2 * otherwise) * chosen[source]
        return often and chance < _FALSE_ALARMS / (len(chosen) ** 2) and target not in always

    found: list[dict[str, Any]] = []
    for pair, together in pairs.most_common():
        if together < _LEAST_TOGETHER:
            break
        one, other = sorted(pair)
        ways = [way for way in ((one, other), (other, one)) if stands_out(*way, together)]
        if not ways or _connected(rules, one, other) or _explained(found, tasks, pair, together):
            continue
        source, target = max(
            ways, key=lambda way: (ordered[way] >= 0.75 * together, -chosen[way[0]])
        )
        if rule := rules[source]:
            counts = {"together": together, "of": chosen[source], "late": late[source, target]}
            found.append(
                {"from": source, "to": target, **counts, "file": rule.file, "line": rule.line}
            )
    return found


def _connected(rules: Catalogue, one: str, other: str) -> bool:
    """Or gone: then there is nothing to suggest either."""
    below = [reach(rules.__getitem__, [root]) for root in (one, other)]
    return not all(below) or other in below[0] or one in below[1]


def _explained(
    found: list[dict[str, Any]], tasks: list[dict[str, str]], pair: frozenset[str], together: int
) -> bool:
    """Two rules that meet only because each goes with a third need no edge of their own."""
    neighbours = [
        {
            edge[end]
            for edge in found
            for end in ("from", "to")
            if root in (edge["from"], edge["to"])
        }
        for root in pair
    ]
    thirds = neighbours[0] & neighbours[1] - pair
    return any(
        sum(third in task and pair <= task.keys() for task in tasks) >= 0.7 * together
        for third in thirds
    )


def promotions(tried: list[Rule], sessions: list[Session]) -> list[dict[str, Any]]:
    targets: dict[str, set[str]] = defaultdict(set)
    for fact in (fact for session in sessions for fact in session.facts):
        if fact.kind in USES and fact.detail:
            targets[fact.subject].add(fact.detail)
    return [
        {"id": rule.id, "targets": len(targets[rule.id]), "file": rule.file, "line": rule.line}
        for rule in tried
        if len(targets[rule.id]) >= PROMOTION_TARGETS
    ]
