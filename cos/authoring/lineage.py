"""Questions about the graph: why a rule loads, and what would change without it."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import networkx as nx

from cos.authoring.graph import graph_of, scopes_of
from cos.delivery.closure import closure
from cos.model import Rule, Task
from cos.store.index import Index


def why(index: Index, rule: Rule, task: Task) -> list[dict[str, Any]]:
    """The shortest chain to a rule, from its start. Empty if the rule is not in the closure."""
    # Asking the closure itself keeps the answer true to what an agent is given.
    via = closure(index, task).via
    if rule.id not in via:
        return []
    loaded: nx.DiGraph[str] = nx.DiGraph()
    loaded.add_edges_from((reason.source, rule_id) for rule_id, reason in via.items())
    # What the task itself brings in has an empty source, so every chain starts there.
    chain = nx.shortest_path(loaded, "", rule.id)[1:]
    return [{"id": rule_id, "kind": via[rule_id].kind} for rule_id in chain]


def impact(index: Index, rule: Rule) -> dict[str, Any]:
    """What loads a rule, and what each loader would lose if the rule were deleted."""
    graph = graph_of(index)
    loaders = nx.ancestors(graph, rule.id)
    closures = []
    for roots, lost in _losses(graph, loaders, sorted(nx.descendants(graph, rule.id))):
        dropped = [rule.id, *lost]
        size = sum(graph.nodes[rule_id]["rule"].size for rule_id in dropped)
        closures.append({"roots": roots, "dropped": dropped, "bytes": size})
    scopes = set()
    for rule_id, own in scopes_of(index).items():
        if rule_id == rule.id or rule_id in loaders:
            scopes |= own
    return {
        "id": rule.id,
        "direct": sorted(graph.predecessors(rule.id)),
        "loaded_by": sorted(loaders),
        "scopes": sorted(scopes),
        "closures": closures,
    }


def _losses(
    graph: nx.DiGraph[str], loaders: set[str], below: list[str]
) -> list[tuple[list[str], list[str]]]:
    """Groups of loaders, largest first, each with what it loses of the rules below the deleted one.

    A walk from every loader would take quadratic time. Instead each cycle is condensed to one
    node, and one pass from the bottom up collects what each node still reaches. Such a set is
    an integer with one bit for each rule in `below`.
    """
    bit = {rule_id: 1 << position for position, rule_id in enumerate(below)}
    # The deleted rule is neither a loader nor below itself, so this graph lacks it.
    condensed = nx.condensation(nx.DiGraph(graph.subgraph(loaders.union(below))))
    reached: dict[int, int] = defaultdict(int)
    for node in reversed(list(nx.topological_sort(condensed))):
        for member in condensed.nodes[node]["members"]:
            reached[node] |= bit.get(member, 0)
        for successor in condensed.successors(node):
            reached[node] |= reached[successor]

    groups = defaultdict(list)
    for loader in sorted(loaders):
        node = condensed.graph["mapping"][loader]
        groups[reached[node]].append(loader)
    losses = []
    for kept, roots in groups.items():
        losses.append((roots, [rule_id for rule_id in below if not kept & bit[rule_id]]))
    return sorted(losses, key=lambda loss: len(loss[0]), reverse=True)
