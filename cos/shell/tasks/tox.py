"""The commands of one of tox's environments."""

from __future__ import annotations

import re

from cos.shell.tasks.files import as_script, entry, first_text, parsed

_TOML_FILES = {"pyproject.toml": ("tool", "tox"), "tox.toml": ()}


def text_of(name: str, cwd: str) -> str:
    ini = first_text(cwd, "tox.ini", "setup.cfg")
    lines = _from_ini(name, ini) or _from_toml(name, cwd)
    return as_script([_without_substitutions(line) for line in lines])


def _from_ini(name: str, text: str) -> list[str]:
    """The environment's own commands, or else those that all environments share."""
    shared: list[str] = []
    for section in re.split(r"(?m)^\[", text.replace("\\\n", " ")):
        title, _, body = section.partition("]")
        commands = re.search(r"(?m)^commands *=(.*(?:\n(?:[ \t#].*)?$)*)", body)
        if commands is None:
            continue
        if title == "testenv":
            shared = commands[1].split("\n")
        elif title.startswith("testenv:") and name in _environments(title.partition(":")[2]):
            return _lines_for(name, commands[1].split("\n"))
    return _lines_for(name, shared)


def _environments(title: str) -> list[str]:
    from cos.shell.words import alternatives

    if "{" not in title:
        return [title.strip()]
    return alternatives(title.replace(" ", ""))


def _lines_for(name: str, lines: list[str]) -> list[str]:
    """A line such as `lint,style: black .` holds only for environments with such a factor."""
    factors = set(name.split("-"))
    found = []
    for line in map(str.strip, lines):
        conditional = re.match(r"([\w,!{}.-]+): +(.*)", line)
        if conditional is None:
            found.append(line)
        elif factors.intersection(re.findall(r"!?\w+", conditional[1])):
            found.append(conditional[2])
    # A leading dash tells tox to ignore the command's failure.
    return [line.lstrip("-! ") for line in found if not line.startswith("#")]


def _from_toml(name: str, cwd: str) -> list[str]:
    for file, keys in _TOML_FILES.items():
        text = first_text(cwd, file)
        if "commands" not in text:
            continue
        settings = entry(parsed(file, text), *keys)
        ini = entry(settings, "legacy_tox_ini")
        if isinstance(ini, str):
            return _from_ini(name, ini)
        commands = entry(settings, "env", name, "commands")
        if isinstance(commands, list):
            return [_joined(words) for words in commands if isinstance(words, list)]
    return []


def _joined(words: list[object]) -> str:
    return " ".join(word for word in words if isinstance(word, str))


def _without_substitutions(line: str) -> str:
    line = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", line)
    line = re.sub(r"\{(toxinidir|tox_root)\}", ".", line)
    line = re.sub(r"\{env_?python\}", "python", line)
    # The others, such as `{envtmpdir}`, lead into tox's own folder.
    return re.sub(r"\{\w+\}", ".tox", line)
