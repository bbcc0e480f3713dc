"""The report as one page that needs no network."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cos.corpus import names
from cos.store.index import Index

_FOLDER = Path(__file__).parent / "page"
_SESSIONS = 500
_COUNTS = ("loads", "as_root", "uses", "cited", "governed", "asked", "tokens")


def is_page(start: str) -> bool:
    """Whether a file that starts like this was written by `cos report --html`."""
    marks = ("<title>Rules of ", "content=\"default-src 'none';")
    return start.startswith("<!doctype html>") and all(mark in start for mark in marks)


def page(index: Index, report: dict[str, Any], share: bool) -> str:
    """With `share` it holds names, shape and counts alone: no text, intent, target, session id or personal rule."""
    where = "replaced_by = ''" + " AND file NOT LIKE '../%'" * share
    rules = list({rule.id: rule for rule in index.select(where, text=not share)[::-1]}.values())[
        ::-1
    ]
    number = {rule.id: at for at, rule in enumerate(rules)}
    number |= {old: number[new] for old, new in index.replacements().items() if new in number}
    files = {file: at for at, file in enumerate(dict.fromkeys(rule.file for rule in rules))}
    usage = {row["id"]: [row[name] for name in _COUNTS] for row in report["rules"]}

    def numbers(ids: Any) -> list[int]:
        return [number[one] for one in ids if one in number]

    def session(at: int, one: dict[str, Any]) -> dict[str, Any]:
        shown = {
            name: one[name]
            for name in ("consumer", "at", "verified", "denials", "late_loads", "compactions")
        }
        private = (
            {"session": f"#{at + 1}"}
            if share
            else {name: one[name] for name in ("session", "intent", "target")}
        )
        return shown | private | {name: numbers(one[name]) for name in ("roots", "rules", "used")}

    kinds = ("passengers", "missing_edges", "promotions")
    data = {
        "files": [
            [file, names.axes(file).domain, names.stem(file).removesuffix(".rules")]
            for file in files
        ],
        "rules": [
            [
                r.id,
                r.title,
                files[r.file],
                r.line,
                r.tags,
                number.get(r.parent, -1),
                numbers(r.requires),
                r.size,
                r.text,
                usage.get(r.id),
            ]
            for r in rules
        ],
        "sessions": [
            session(at, one) for at, one in list(enumerate(report["sessions"]))[-_SESSIONS:]
        ][::-1],
        "suggestions": [
            {"kind": kind, **one}
            for kind in kinds
            for one in report[kind]
            if all(one[end] in number for end in ("id", "from", "to") if end in one)
        ],
    }
    sessions = report["sessions"]
    tiles = {
        "rules": len(rules),
        "never loaded": len(numbers(report["unused"])),
        "used": len(numbers(row["id"] for row in report["rules"] if row["uses"])),
        "sessions": len(sessions),
        "verified": sum(one["verified"] for one in sessions),
        "tokens on rules": sum(row["tokens"] for row in report["rules"]),
    }
    assets = {
        path.name: Markup(path.read_text("utf-8")) for path in _FOLDER.iterdir() if path.is_file()
    }
    environment = Environment(
        loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("page.html").render(
        name=os.path.basename(index.project.root),
        data=data,
        tiles=tiles,
        report=report,
        share=share,
        assets=assets,
    )
