"""What the report's page and the board's have in common: one frame, one look, and no network."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

_FOLDER = Path(__file__).parent / "page"


def render(template: str, style: str, **values: Any) -> str:
    """Every value is escaped, unless it comes from a function here."""
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sheets = Markup("<style>{}\n{}</style>").format(_asset("frame.css"), _asset(style))
    return environment.get_template(template).render(style=sheets, **values)


def has_the_title(start: str, title: str) -> bool:
    """Whether a file that starts like this is a page of cos, and its title starts so."""
    return (
        start.startswith("<!doctype html>")
        and f"<title>{title}" in start
        and "content=\"default-src 'none';" in start
    )


def data(value: object) -> Markup:
    # This escapes `<`, so that no rule's text can end the element.
    text = htmlsafe_json_dumps(value, separators=(",", ":"), ensure_ascii=False)
    return Markup(f'<script id="data" type="application/json">{text}</script>')


def library(name: str) -> Markup:
    """With its licence, which must go with every copy."""
    licence = _asset(f"vendor/{name}.LICENSE")
    return Markup("<script>/*\n{}*/\n{}</script>\n").format(
        licence, _asset(f"vendor/{name}.min.js")
    )


def scripts(*names: str) -> Markup:
    """They share one scope."""
    code = Markup("\n").join(map(_asset, names))
    return Markup('<script>"use strict";\n{}</script>').format(code)


def _asset(name: str) -> Markup:
    """One of the pages' own files, as it is: neither escaped nor read as a template."""
    return Markup((_FOLDER / name).read_text("utf-8"))
