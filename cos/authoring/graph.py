"""The corpus as a networkx graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import networkx as nx

from cos.model import Rule
from cos.store import authoring as queries
from cos.store.index import Index


def graph_of(index: Index) -> nx.DiGraph[str]:
    """Each node has its `rule`, and each edge a `kind`: child, requires or replaced-by."""
    rules = index.by_id()
    in_file_order = list(reversed(rules.values()))
    graph: nx.DiGraph[str] = nx.DiGraph()
    # All nodes go in before any edge, because the drawings follow the order of the nodes.
    for rule in in_file_order:
        graph.add_node(rule.id, rule=rule)
    for rule in in_file_order:
        children = set(rule.children)
        for target in rule.leads_to:
            if target not in rules:
                continue  # A dangling reference, which `cos check` reports.
            if rule.replaced_by:
                graph.add_edge(rule.id, target, kind="replaced-by")
            elif target in children:
                graph.add_edge(rule.id, target, kind="child")
            else:
                graph.add_edge(rule.id, target, kind="requires")
    return graph


def rules_of(graph: nx.DiGraph[str]) -> dict[str, Rule]:
    return nx.get_node_attributes(graph, "rule")


def edges_of(graph: nx.DiGraph[str]) -> list[tuple[str, str, str]]:
    return [(source, target, edge["kind"]) for source, target, edge in graph.edges(data=True)]


def reachable(graph: nx.DiGraph[str], starts: Iterable[str]) -> set[str]:
    """The starts, and all that they lead to."""
    return set().union(*nx.bfs_layers(graph, list(starts)))


def trim(graph: nx.DiGraph[str], roots: list[str]) -> None:
    """Remove what the roots do not reach. A subgraph view would not keep the rules in order."""
    graph.remove_nodes_from(set(graph) - reachable(graph, roots))


def scopes_of(index: Index) -> dict[str, set[str]]:
    """By rule, what loads it with no root: `always`, a glob or a command."""
    scopes = defaultdict(set)
    for rule_id, scope in queries.scopes(index):
        scopes[rule_id].add(scope)
    return scopes
