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
_TOP = ""  # A node above all the roots, so that one walk covers them.


def tree(graph: nx.DiGraph[str], roots: list[str]) -> Iterator[str]:
    """Each rule is opened once, where the roots first reach it, or else under its own parent."""
    if roots:
        return _tree_from(graph, roots)
    return _whole_tree(graph)


def _tree_from(graph: nx.DiGraph[str], roots: list[str]) -> Iterator[str]:
    rules = rules_of(graph)
    graph.add_edges_from(((_TOP, root) for root in roots), kind="child")
    depths = {_TOP: -1}
    for parent, node, step in nx.dfs_labeled_edges(graph, _TOP):
        if node == _TOP or step == "reverse":
            continue
        indent = _indent(depths[parent] + 1)
        if graph.edges[parent, node]["kind"] != "child":
            indent += "-> "
        if step == "forward":
            depths[node] = depths[parent] + 1
            yield indent + _opened(rules[node])
        else:
            yield f"{indent}{node} (above)"
    graph.remove_node(_TOP)


def _whole_tree(graph: nx.DiGraph[str]) -> Iterator[str]:
    """The headings as they nest in their files. A dependency is named, and not followed."""
    rules = rules_of(graph)
    edges = dict(graph.adjacency())
    opened = set()  # A duplicate anchor can have two parents.

    def section(node: str, depth: int) -> Iterator[str]:
        opened.add(node)
        yield _indent(depth) + _opened(rules[node])
        for target, edge in edges[node].items():
            if edge["kind"] != "child":
                yield f"{_indent(depth + 1)}-> {target}"
            elif target in opened:
                yield _indent(depth + 1) + target
            else:
                yield from section(target, depth + 1)

    for rule in rules.values():
        if rule.id in opened and not rule.parent:
            yield rule.id
        elif not rule.parent:
            yield from section(rule.id, 0)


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
