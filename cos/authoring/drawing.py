"""The graph as a tree, Mermaid, DOT or JSON. Titles stay text in each."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import networkx as nx

from cos.authoring.graph import edges_of, rules_of
from cos.delivery.render import listing_json
from cos.model import Rule

_DEEPEST = 30  # Below this level the tree is not indented any further.
_TOP = ""  # A node above all the tops, so that one walk covers them.


def tree(graph: nx.DiGraph[str], roots: list[str]) -> Iterator[str]:
    """Each rule is opened once, where the roots first reach it, or else under its own parent."""
    if roots:
        return _tree_from(graph, roots)
    return _whole_tree(graph)


def _tree_from(graph: nx.DiGraph[str], roots: list[str]) -> Iterator[str]:
    rules = rules_of(graph)
    for parent, node, depth, is_new in _depth_first(graph, roots):
        indent = _indent(depth)
        if parent != _TOP and graph.edges[parent, node]["kind"] != "child":
            indent += "-> "
        if is_new:
            yield indent + _opened(rules[node])
        else:
            yield f"{indent}{node} (above)"


def _whole_tree(graph: nx.DiGraph[str]) -> Iterator[str]:
    rules = rules_of(graph)
    tops = [rule.id for rule in rules.values() if not rule.parent]
    # A dependency becomes a leaf of its own, so that the walk names it and does not follow it.
    nesting: nx.DiGraph[str] = nx.DiGraph()
    for source, target, kind in edges_of(graph):
        nesting.add_edge(source, target if kind == "child" else f"-> {target}")
    for _, node, depth, is_new in _depth_first(nesting, tops):
        if is_new and node in rules:
            yield _indent(depth) + _opened(rules[node])
        else:
            yield _indent(depth) + node


def _depth_first(graph: nx.DiGraph[str], tops: list[str]) -> Iterator[tuple[str, str, int, bool]]:
    """For each edge: where it starts, where it leads, its depth, and whether it is first there."""
    graph.add_node(_TOP)
    graph.add_edges_from((_TOP, top) for top in tops)
    depths = {_TOP: -1}
    for parent, node, step in nx.dfs_labeled_edges(graph, _TOP):
        if node == _TOP or step == "reverse":
            continue
        depth = depths[parent] + 1
        depths.setdefault(node, depth)
        yield parent, node, depth, step == "forward"
    graph.remove_node(_TOP)


def _indent(depth: int) -> str:
    return "  " * min(depth, _DEEPEST)


def _opened(rule: Rule) -> str:
    tags = "".join(f" [{tag}]" for tag in rule.tags)
    return f"{rule.id}  {rule.title}{tags}"


def mermaid(graph: nx.DiGraph[str]) -> Iterator[str]:
    # An id may hold characters that Mermaid does not allow in the name of a node.
    names = {node: f"n{number}" for number, node in enumerate(graph)}
    yield "flowchart LR"
    for node, rule in rules_of(graph).items():
        title = "".join(map(_mermaid_character, rule.title))
        yield f'  {names[node]}["{title}<br>{node}"]'
    for source, target, kind in edges_of(graph):
        if kind == "child":
            yield f"  {names[source]} --> {names[target]}"
        else:
            yield f"  {names[source]} -.-> {names[target]}"


def _mermaid_character(char: str) -> str:
    if char.isalnum() or char in " .,-":
        return char
    return f"#{ord(char)};"


def dot(graph: nx.DiGraph[str]) -> Iterator[str]:
    yield "digraph rules {"
    yield "  rankdir=LR; node [shape=box];"
    for node, rule in rules_of(graph).items():
        # DOT escapes quotes, backslashes and newlines as JSON does.
        label = json.dumps(f"{rule.title}\n{node}", ensure_ascii=False)
        yield f'  "{node}" [label={label}];'
    for source, target, kind in edges_of(graph):
        if kind == "child":
            yield f'  "{source}" -> "{target}";'
        else:
            yield f'  "{source}" -> "{target}" [style=dashed];'
    yield "}"


def as_json(graph: nx.DiGraph[str]) -> dict[str, Any]:
    nodes = [listing_json(rule) for rule in rules_of(graph).values()]
    edges = [{"from": source, "to": to, "kind": kind} for source, to, kind in edges_of(graph)]
    return {"nodes": nodes, "edges": edges}
