"""Questions about the graph: why a rule loads, and what would change without it."""

from __future__ import annotations

import os
import tarfile
import tempfile
from collections import defaultdict
from typing import Any

import networkx as nx

from cos.delivery.closure import closure
from cos.model import CosError, Rule, Task
from cos.project import CONFIG, Project, git
from cos.store.index import Index


def graph_of(index: Index) -> nx.DiGraph[str]:
    """Each node has its `rule`; each edge a `kind`: child, requires or replaced-by."""
    rules = index.by_id()
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from((rule.id, {"rule": rule}) for rule in reversed(rules.values()))
    graph.add_edges_from(
        (
            rule.id,
            to,
            {
                "kind": "replaced-by"
                if rule.replaced_by
                else "child"
                if to in rule.children
                else "requires"
            },
        )
        for rule in reversed(rules.values())
        for to in rule.leads_to
        if to in rules
    )
    return graph


def rules_of(graph: nx.DiGraph[str]) -> dict[str, Rule]:
    return nx.get_node_attributes(graph, "rule")


def edges_of(graph: nx.DiGraph[str]) -> list[tuple[str, str, str]]:
    return [(source, target, edge["kind"]) for source, target, edge in graph.edges(data=True)]


def why(index: Index, rule: Rule, task: Task) -> list[dict[str, Any]]:
    """The shortest chain to a rule, from its start. Empty if the rule is not in the closure."""
    via, chain, step = closure(index, task).via, [], rule.id
    while step in via:
        chain.append({"id": step, "kind": via[step].kind})
        step = via[step].source
    return chain[::-1]


def impact(index: Index, rule: Rule) -> dict[str, Any]:
    """The deletion test. Loaders that would lose the same rules are listed together."""
    graph = graph_of(index)
    loaders, below = nx.ancestors(graph, rule.id), sorted(nx.descendants(graph, rule.id))
    bits = {one: 1 << at for at, one in enumerate(below)}
    dag = nx.condensation(nx.DiGraph(graph.subgraph(loaders.union(below))))
    kept: dict[int, int] = {}  # What each component still reaches of the rule's own closure.
    for component in reversed(list(nx.topological_sort(dag))):
        kept[component] = sum(bits.get(member, 0) for member in dag.nodes[component]["members"])
        for successor in dag[component]:
            kept[component] |= kept[successor]
    groups = defaultdict(list)
    for loader in sorted(loaders):
        groups[kept[dag.graph["mapping"][loader]]].append(loader)
    closures = []
    for mask, roots in sorted(groups.items(), key=lambda group: -len(group[1])):
        dropped = [rule.id, *(one for one in below if not mask & bits[one])]
        closures.append(
            {
                "roots": roots,
                "dropped": dropped,
                "bytes": sum(graph.nodes[one]["rule"].size for one in dropped),
            }
        )
    scopes = _scopes(index)
    return {
        "id": rule.id,
        "direct": sorted(graph.predecessors(rule.id)),
        "loaded_by": sorted(loaders),
        "scopes": sorted({scope for one in (rule.id, *loaders) for scope in scopes.get(one, ())}),
        "closures": closures,
    }


def _scopes(index: Index) -> dict[str, set[str]]:
    """What loads a rule with no root: `always`, a glob or a command."""
    scopes = defaultdict(set)
    sql = (
        "SELECT rule, 'always' FROM always UNION SELECT rule, pattern FROM globs"
        " UNION SELECT rule, words FROM commands"
    )
    for rule, scope in index.rows(sql):
        scopes[rule].add(scope)
    return scopes


def since(index: Index, ref: str) -> dict[str, Any]:
    """How the closure of each top rule, and of each scope, differs from where this branch left `ref`."""
    with tempfile.TemporaryDirectory() as folder:
        former = _index_at(index, ref, os.path.realpath(folder))
        sides = [_with_scopes(one) for one in (former, index)]
    old, new = sides
    hashes = [{node: rule.hash for node, rule in rules_of(side).items()} for side in sides]
    changed = {
        node for node in hashes[0].keys() & hashes[1].keys() if hashes[0][node] != hashes[1][node]
    }
    touched = (
        changed
        | (hashes[0].keys() ^ hashes[1].keys())
        | {source for source, _ in set(old.edges) ^ set(new.edges)}
    )
    starts = set()
    for side in sides:
        reaching = (
            node
            for layer in nx.bfs_layers(side.reverse(False), list(touched & set(side)))
            for node in layer
        )
        starts |= {
            node
            for node in reaching
            if not (rule := side.nodes[node].get("rule")) or not rule.parent
        }
    closures = []
    for start in sorted(starts):
        before, after = (
            {start, *nx.descendants(s, start)} & h.keys() if start in s else set()
            for s, h in zip(sides, hashes, strict=True)
        )
        if before != after or after & changed:
            differences = {
                "added": after - before,
                "removed": before - after,
                "changed": before & after & changed,
            }
            closures.append(
                {"root": start} | {name: sorted(ids) for name, ids in differences.items()}
            )
    return {"since": ref, "closures": closures}


def _with_scopes(index: Index) -> nx.DiGraph[str]:
    graph = graph_of(index)
    graph.add_edges_from(
        (f"({scope})", rule) for rule, scopes in _scopes(index).items() for scope in scopes
    )
    return graph


def _index_at(index: Index, ref: str, folder: str) -> Index:
    root = index.project.root
    base = "" if ref.startswith("-") else git(root, "merge-base", ref, "HEAD", check=False).strip()
    if not base:
        raise CosError(
            f"git knows no {ref} that shares history with HEAD", "name a branch, tag or commit"
        )
    archive = os.path.join(folder, ".archive")
    if present := git(
        root, "ls-tree", "--name-only", "-z", base, "--", CONFIG, *index.settings.rules
    ).split("\0")[:-1]:
        git(root, "archive", "-o", archive, base, "--", *present)
        with tarfile.open(archive) as tar:
            tar.extractall(folder, [member for member in tar if member.isfile()], filter="data")
    return Index(Project(folder, "", ""), keep=False)
