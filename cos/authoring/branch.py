"""`cos impact --since`: the closures that a branch has changed."""

from __future__ import annotations

import tempfile
from typing import Any

import networkx as nx

from cos.authoring import past
from cos.authoring.graph import graph_of, reachable, rules_of, scopes_of
from cos.model import CosError
from cos.project import Project, git
from cos.store.index import Index


class _Version:
    """The corpus at one commit. Each scope is a node too, which leads to the rules it loads."""

    def __init__(self, index: Index) -> None:
        self.graph = graph_of(index)
        self.rules = rules_of(self.graph)
        for rule_id, scopes in scopes_of(index).items():
            for scope in scopes:
                self.graph.add_edge(f"({scope})", rule_id)

    def closure(self, start: str) -> set[str]:
        if start not in self.graph:
            return set()
        return self.rules.keys() & {start, *nx.descendants(self.graph, start)}

    def tops_above(self, nodes: set[str]) -> set[str]:
        """The scopes and top rules that lead to any of these nodes."""
        tops = set()
        for node in reachable(self.graph.reverse(copy=False), nodes.intersection(self.graph)):
            if node not in self.rules or not self.rules[node].parent:
                tops.add(node)
        return tops


def changed_closures(index: Index, ref: str) -> list[dict[str, Any]]:
    """How the closure of each top rule and scope differs from where this branch left `ref`."""
    with tempfile.TemporaryDirectory() as folder:
        old = _Version(past.index_at(index, _merge_base(index.project, ref), folder))
    new = _Version(index)

    changed = set()
    for rule_id in old.rules.keys() & new.rules.keys():
        if old.rules[rule_id].hash != new.rules[rule_id].hash:
            changed.add(rule_id)
    added_or_removed = old.rules.keys() ^ new.rules.keys()
    rewired = {source for source, _ in set(old.graph.edges) ^ set(new.graph.edges)}
    touched = changed | added_or_removed | rewired

    closures = []
    # Only a closure that holds something touched can differ, so the others need no walk.
    for top in sorted(old.tops_above(touched) | new.tops_above(touched)):
        before = old.closure(top)
        after = new.closure(top)
        if before != after or after & changed:
            closures.append(
                {
                    "root": top,
                    "added": sorted(after - before),
                    "removed": sorted(before - after),
                    "changed": sorted(before & after & changed),
                }
            )
    return closures


def _merge_base(project: Project, ref: str) -> str:
    base = ""
    if not ref.startswith("-"):  # git would take it for an option.
        base = git(project.root, "merge-base", ref, "HEAD", check=False).strip()
    if not base:
        raise CosError(
            f"git knows no {ref} that shares history with HEAD", "name a branch, tag or commit"
        )
    return base
