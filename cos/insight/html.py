"""The report as one page that needs no network. `page/model.js` reads the data made here."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from cos.corpus import names
from cos.insight import pages
from cos.insight.history import Session
from cos.insight.page_sessions import Sessions
from cos.insight.report import Row, rules_named_by
from cos.insight.selection import Selection
from cos.model import NO_HOST, Rule
from cos.store import inventory, items
from cos.store.facts import OUTCOMES
from cos.store.index import Index

# Each uses only those before it while it is being loaded.
_SCRIPTS = (
    "model.js",
    "elements.js",
    "boxes.js",
    "layout.js",
    "style.js",
    "graph.js",
    "search.js",
    "tables.js",
    "details.js",
    "navigation.js",
)
_COUNTS = ("loads", "as_root", "uses", "cited", "governed", "asked", "tokens", *OUTCOMES)


@dataclass(frozen=True)
class Request:
    selection: Selection
    rule: str  # The page opens at this one.
    share: bool  # It holds no text, intent, target, session id or personal rule.


class _Positions(dict[str, int]):
    """The page refers to a rule by its position, which takes less room than its id."""

    def __init__(self, rules: list[Rule], replacements: dict[str, str]) -> None:
        super().__init__({rule.id: position for position, rule in enumerate(rules)})
        self.update({old: self[new] for old, new in replacements.items() if new in self})
        self._size = len(rules)
        self.gone: dict[str, int] = {}  # Those that only the history knows. They come last.

    def of(self, ids: Iterable[str]) -> list[int]:
        """Rules that are not in the corpus are left out."""
        return [self[rule_id] for rule_id in ids if rule_id in self]

    def in_the_history(self, rule_id: str) -> int:
        if rule_id in self:
            return self[rule_id]
        return self.gone.setdefault(rule_id, self._size + len(self.gone))


def is_page(start: str) -> bool:
    return pages.has_the_title(start, "Rules of ")


def page(index: Index, sessions: list[Session], report: Row, request: Request) -> str:
    """`report` is that of all the `sessions`, and of all rules."""
    share = request.share
    rules = _shown_rules(index, share)
    positions = _Positions(rules, index.replacements())
    first_rules: dict[str, Rule] = {}
    for rule in rules:
        first_rules.setdefault(rule.file, rule)
    counts = {row["id"]: [row[name] for name in _COUNTS] for row in report["rules"]}
    for rule_id in counts:
        positions.in_the_history(rule_id)
    never = "not loaded in these sessions" if request.selection.words() else "never loaded"
    data = {
        "files": [_file(rule) for rule in first_rules.values()],
        "rules": _rules(index, rules, list(first_rules), positions, counts, share),
        "renamed": {} if share else index.replacements(),
        "always": positions.of(_always(index)),
        **Sessions(positions.in_the_history, share).data(sessions, report["sessions"]),
        "gone_rules": [[None if share else one, counts.get(one)] for one in positions.gone],
        "gone": "This rule is personal, or was deleted." if share else "This rule was deleted.",
        "suggestions": _suggestions(report, positions, share),
        "never": never,
        "opening": _opening(request, positions, len(sessions)),
    }
    return pages.render(
        "report.html",
        "report.css",
        name=os.path.basename(index.project.root),
        subtitle=_subtitle(request),
        tiles=_tiles(len(rules), positions, report, never),
        next_step=_next_step(rules, sessions, request.selection),
        report=report,
        data=pages.data(data),
        scripts=pages.library("cytoscape") + pages.library("dagre") + pages.scripts(*_SCRIPTS),
    )


def _subtitle(request: Request) -> str:
    parts = ["rules"]
    selection = request.selection
    if words := selection.words(names_the_session=not request.share):
        parts.append(f"only {words}")
    if request.share:
        parts.append("without texts and intents; titles, ids, globs and file names remain")
    return " · ".join(parts)


def _opening(request: Request, positions: _Positions, sessions: int) -> str:
    if request.rule and (request.rule in positions or not request.share):
        return urlencode({"rule": request.rule})
    if request.selection.session and sessions == 1:
        return urlencode({"session": 1})
    return ""


def _next_step(rules: list[Rule], sessions: list[Session], selection: Selection) -> str:
    if not rules:
        return "This project has no rules yet. Write an AGENTS.md, or run `cos init`."
    if sessions:
        return ""
    if selection.words():
        return "No session fits these filters. Widen them, or leave them out."
    return (
        "No session has been recorded yet. Run `cos install`, let an agent do some work, and "
        "write this page again. `cos replay` shows today what the rules would cost."
    )


def _always(index: Index) -> list[str]:
    """As `cos anchor` gives them. No agent gets the agent files of all tools."""
    if index.has_agent_files:
        return Index(index.project, audience=NO_HOST, keep=False).always()
    return index.always()


def _shown_rules(index: Index, share: bool) -> list[Rule]:
    by_id: dict[str, Rule] = {}
    for rule in inventory.current_rules(index, text=not share):
        if share and rule.source == "personal":
            continue
        by_id.setdefault(rule.id, rule)  # Of two with one id, the first counts.
    return list(by_id.values())


def _file(first_rule: Rule) -> list[str]:
    """Its path, the group that it is drawn in, and its name, which starts with the group's."""
    path = first_rule.file
    if first_rule.source == "agent-file":
        # Most of them have one and the same name, and only their folders tell them apart.
        return [path, path.partition("/")[0], path]
    return [path, names.axes(path).domain, names.stem(path).removesuffix(".rules")]


def _rules(
    index: Index,
    rules: list[Rule],
    files: list[str],
    positions: _Positions,
    counts: dict[str, list[int]],
    share: bool,
) -> list[Any]:
    """Lists and not objects, so that the field names are not repeated for every rule."""
    file_positions = {path: position for position, path in enumerate(files)}
    scopes = inventory.scopes(index)
    tagged = items.by_rule(index)
    return [
        [
            rule.id,
            rule.title,
            file_positions[rule.file],
            rule.line,
            rule.tags,
            positions.get(rule.parent, -1),
            positions.of(rule.children),
            positions.of(rule.requires),
            rule.size,
            rule.text,
            [[item.tags, "" if share else item.words] for item in tagged.get(rule.id, [])],
            scopes.get(rule.id),
            counts.get(rule.id),
        ]
        for rule in rules
    ]


def _suggestions(report: Row, positions: _Positions, share: bool) -> list[Row]:
    rows = []
    for kind in ("passengers", "missing_edges", "promotions", "mostly_waived"):
        for suggestion in report[kind]:
            if share and suggestion.get("item"):
                suggestion = suggestion | {"item": f"It is on line {suggestion['line']}."}
            if all(rule_id in positions for rule_id in rules_named_by(suggestion)):
                rows.append({"kind": kind, **suggestion})
    return rows


def _tiles(rules: int, positions: _Positions, report: Row, never: str) -> dict[str, int]:
    """The figures at the top of the page."""
    used = [row["id"] for row in report["rules"] if row["uses"]]
    return {
        "rules": rules,
        never: len(positions.of(report["unused"])),
        "used": len(positions.of(used)),
        "sessions": len(report["sessions"]),
        "verified": sum(session["verified"] for session in report["sessions"]),
        "extra requests": sum(session["extra_requests"] for session in report["sessions"]),
        "waits": sum(session["waits"] for session in report["sessions"]),
        "tokens on rules": sum(row["tokens"] for row in report["rules"]),
    }
