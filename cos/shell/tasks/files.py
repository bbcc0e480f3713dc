"""Reading the files in which a project keeps its tasks."""

from __future__ import annotations

import os

_LARGEST = 500_000  # Characters.


def first_text(cwd: str, *names: str) -> str:
    """The text of the first of the files that is there; empty if none is."""
    for name in names:
        path = os.path.join(cwd, name)
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(_LARGEST)
    return ""


def parsed(name: str, text: str) -> object:
    """What a file in JSON, TOML or YAML holds; None if it is broken."""
    try:
        if name.endswith(".json"):
            import json

            return json.loads(text)
        if name.endswith((".yml", ".yaml")):
            return _parsed_yaml(text)
        import tomllib

        return tomllib.loads(text)
    except ValueError:
        return None


def _parsed_yaml(text: str) -> object:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return None


def entry(content: object, *keys: str) -> object:
    """What lies under the keys in nested tables; None if nothing does."""
    for key in keys:
        if not isinstance(content, dict):
            return None
        content = content.get(key)
    return content


def as_script(lines: list[str]) -> str:
    """Each line runs in a shell of its own, so a `cd` ends with it."""
    return "\n".join(f"( {line}\n)" for line in lines if line.strip())
