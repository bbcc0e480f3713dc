"""The graph as a tree, Mermaid, DOT or JSON. Titles stay text in each."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import networkx as nx

from cos.authoring.lineage import edges_of, rules_of
from cos.delivery.render import listing_json

_DEEPEST = 30


def reached(graph: nx.DiGraph[str], roots: list[str]) -> nx.DiGraph[str]:
    inside = {node for layer in nx.bfs_layers(graph, roots) for node in layer}
    graph.remove_nodes_from([node for node in graph if node not in inside])
    return graph


def tree(graph: nx.DiGraph[str], roots: list[str]) -> Iterator[str]:
    """Each rule is opened once. With no roots, each is opened under its own parent."""
    tops = roots or [node for node, rule in rules_of(graph).items() if not rule.parent]
    stack, shown = [(top, 0, "child") for top in reversed(tops)], set()
    while stack:
        node, depth, kind = stack.pop()
        rule, indent = (
            graph.nodes[node]["rule"],
            "  " * min(depth, _DEEPEST) + ("" if kind == "child" else "-> "),
        )
        if node in shown or (kind != "child" and not roots):
            yield f"{indent}{node}{' (above)' * bool(roots)}"
            continue
        shown.add(node)
        yield f"{indent}{node}  {rule.title}{''.join(f' [{tag}]' for tag in rule.tags)}"
        stack += [(to, depth + 1, edge["kind"]) for to, edge in reversed(list(graph[node].items()))]


def mermaid(graph: nx.DiGraph[str]) -> Iterator[str]:
    number = {node: at for at, node in enumerate(graph)}
    yield "flowchart LR"
    for node, rule in rules_of(graph).items():
        title = "".join(
            char if char.isalnum() or char in " .,-" else f"#{ord(char)};" for char in rule.title
        )
        yield f'  n{number[node]}["{title}<br>{node}"]'
    for source, target, kind in edges_of(graph):
        yield f"  n{number[source]} {'-->' if kind == 'child' else '-.->'} n{number[target]}"


def dot(graph: nx.DiGraph[str]) -> Iterator[str]:
    yield "digraph rules {\n  rankdir=LR; node [shape=box];"
    for node, rule in rules_of(graph).items():
        yield f'  "{node}" [label={json.dumps(rule.title + chr(10) + node, ensure_ascii=False)}];'
    for source, target, kind in edges_of(graph):
        yield f'  "{source}" -> "{target}"{"" if kind == "child" else " [style=dashed]"};'
    yield "}"


def as_json(graph: nx.DiGraph[str]) -> dict[str, Any]:
    return {
        "nodes": [listing_json(rule) for _, rule in rules_of(graph).items()],
        "edges": [
            {"from": source, "to": target, "kind": kind} for source, target, kind in edges_of(graph)
        ],
    }
