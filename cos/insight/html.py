"""The report as one page that needs no network. `page/model.js` reads the data made here."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from cos.corpus import names
from cos.insight.report import Row, rules_named_by
from cos.model import Rule
from cos.store import inventory
from cos.store.facts import OUTCOMES
from cos.store.index import Index

_FOLDER = Path(__file__).parent / "page"
_LIBRARIES = ("cytoscape", "dagre")
# They share one scope, and each uses only those before it.
_SCRIPTS = ("model.js", "boxes.js", "layout.js", "style.js", "graph.js", "panels.js")
_MOST_SESSIONS = 500
_COUNTS = ("loads", "as_root", "uses", "cited", "governed", "asked", "tokens", *OUTCOMES)
_PUBLIC_FIELDS = (
    "consumer",
    "at",
    "verified",
    "denials",
    "extra_requests",
    "waits",
    "late_loads",
    "compactions",
)
_PRIVATE_FIELDS = ("session", "intent", "target")


class _Positions(dict[str, int]):
    """The page refers to a rule by its position, which takes less room than its id."""

    def of(self, ids: Iterable[str]) -> list[int]:
        """Rules that are not on the page are left out."""
        return [self[rule_id] for rule_id in ids if rule_id in self]


def is_page(start: str) -> bool:
    """Whether a file that starts like this was written by `cos report --html`."""
    return (
        start.startswith("<!doctype html>")
        and "<title>Rules of " in start
        and "content=\"default-src 'none';" in start
    )


def page(index: Index, report: Row, share: bool) -> str:
    """With `share` it holds no text, intent, target, session id or personal rule."""
    rules = _shown_rules(index, share)
    positions = _Positions({rule.id: position for position, rule in enumerate(rules)})
    for old, new in index.replacements().items():
        if new in positions:
            positions[old] = positions[new]
    first_rules: dict[str, Rule] = {}
    for rule in rules:
        first_rules.setdefault(rule.file, rule)
    files = list(first_rules)
    data = {
        "files": [_file(rule) for rule in first_rules.values()],
        "rules": _rules(rules, files, positions, report),
        "sessions": _sessions(report["sessions"], positions, share),
        "suggestions": _suggestions(report, positions),
    }
    environment = Environment(
        loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("page.html").render(
        name=os.path.basename(index.project.root),
        tiles=_tiles(len(rules), positions, report),
        report=report,
        share=share,
        style=Markup("<style>{}</style>").format(_asset("page.css")),
        data=_data_script(data),
        scripts=_scripts(),
    )


def _data_script(data: Row) -> Markup:
    # This escapes `<`, so that no rule's text can end the element.
    text = htmlsafe_json_dumps(data, separators=(",", ":"), ensure_ascii=False)
    return Markup(f'<script id="data" type="application/json">{text}</script>')


def _scripts() -> Markup:
    """The libraries with their licences, which must go with every copy, and then our own code."""
    html = Markup()
    for library in _LIBRARIES:
        licence = _asset(f"vendor/{library}.LICENSE")
        code = _asset(f"vendor/{library}.min.js")
        html += Markup("<script>/*\n{}*/\n{}</script>\n").format(licence, code)
    code = Markup("\n").join(map(_asset, _SCRIPTS))
    return html + Markup('<script>"use strict";\n{}</script>').format(code)


def _asset(name: str) -> Markup:
    """One of the page's own files, as it is: neither escaped nor read as a template."""
    return Markup((_FOLDER / name).read_text("utf-8"))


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


def _rules(rules: list[Rule], files: list[str], positions: _Positions, report: Row) -> list[Any]:
    """Lists and not objects, so that the field names are not repeated for every rule."""
    file_positions = {path: position for position, path in enumerate(files)}
    counts = {}
    for row in report["rules"]:
        counts[row["id"]] = [row[name] for name in _COUNTS]
    return [
        [
            rule.id,
            rule.title,
            file_positions[rule.file],
            rule.line,
            rule.tags,
            positions.get(rule.parent, -1),
            positions.of(rule.requires),
            rule.size,
            rule.text,
            counts.get(rule.id),
        ]
        for rule in rules
    ]


def _sessions(sessions: list[Row], positions: _Positions, share: bool) -> list[Row]:
    """The latest ones, newest first."""
    numbered = list(enumerate(sessions, 1))
    rows = []
    for number, session in reversed(numbered[-_MOST_SESSIONS:]):
        row = {name: session[name] for name in _PUBLIC_FIELDS}
        if share:
            row["session"] = f"#{number}"
        else:
            row |= {name: session[name] for name in _PRIVATE_FIELDS}
        for name in ("roots", "rules", "used"):
            row[name] = positions.of(session[name])
        rows.append(row)
    return rows


def _suggestions(report: Row, positions: _Positions) -> list[Row]:
    rows = []
    for kind in ("passengers", "missing_edges", "promotions", "mostly_waived"):
        for suggestion in report[kind]:
            if all(rule_id in positions for rule_id in rules_named_by(suggestion)):
                rows.append({"kind": kind, **suggestion})
    return rows


def _tiles(rules: int, positions: _Positions, report: Row) -> dict[str, int]:
    """The figures at the top of the page."""
    used = [row["id"] for row in report["rules"] if row["uses"]]
    return {
        "rules": rules,
        "never loaded": len(positions.of(report["unused"])),
        "used": len(positions.of(used)),
        "sessions": len(report["sessions"]),
        "verified": sum(session["verified"] for session in report["sessions"]),
        "extra requests": sum(session["extra_requests"] for session in report["sessions"]),
        "waits": sum(session["waits"] for session in report["sessions"]),
        "tokens on rules": sum(row["tokens"] for row in report["rules"]),
    }
