"""Real runs for the manual.

`make docs` writes their output into the pages, and `make lint` fails when it is stale.
"""

import json
import re
import shlex
import tempfile
from itertools import groupby
from pathlib import Path

import cog
import typer

from cos.cli import app
from cos.corpus import config
from tests.support import Scratch

_scratch = tempfile.TemporaryDirectory()
# What differs from run to run, with what the manual shows in its place.
_CHANGING = {
    r"(?<=loops/)\S+": "…",
    r"(?<=cos/loop/)\w+": "…",
    r"(?m)(?<=^  )[0-9a-f]{7}(?= )": "a1b2c3d",
    r"(?<=COS_DELIVERY )\w+": "5f2c81d09a3e",
    r"0 min \d+ s": "0 min 1 s",
}


def project(name, files):
    return Scratch(Path(_scratch.name, name).resolve()).write(files)


def show(where, name):
    cog.outl(f"```markdown\n<!-- {name} -->\n{where.read(name).strip()}\n```")


def run(where, *commands):
    cog.outl("```console")
    for command in commands:
        assert shlex.split(command)[0] == "cos", command
        done = where.run(["sh", "-c", f"{command} 2>&1"])
        assert done.returncode < 2, done.stdout  # An example may show a fault, but no misuse.
        output = done.stdout.replace(f"{where.root}/", "").replace(str(where.home), "~")
        cog.outl(f"$ {command}")
        cog.outl(_aligned(_constant(output)).rstrip())
    cog.outl("```")


def _aligned(output):
    """In a pipe, cos parts the cells of a table with tabs."""
    lines = []
    for is_table, group in groupby(output.split("\n"), key=lambda line: "\t" in line):
        if not is_table:
            lines += group
            continue
        rows = [line.split("\t") for line in group]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(lines)


def edit(agent, path, old, new):
    """What an agent hears when it makes an edit in a session."""
    heard = agent.replace(path, old, new) or "The edit goes through."
    cog.outl(f"```text\n{_constant(heard)}\n```")


def _constant(text):
    for pattern, constant in _CHANGING.items():
        text = re.sub(pattern, constant, text)
    return text


def commands():
    """A table for each group of commands."""
    group = typer.main.get_command(app.build())
    for title, functions in app.GROUPS.items():
        cog.outl(f"\n### {title}\n\n| Command | Job | Options |\n|---|---|---|")
        for function in functions:
            cog.outl(_command_row(group.commands[function.__name__.rstrip("_")]))


def _command_row(command):
    usage = ["cos", command.name]
    options = []
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            usage.append(_argument(parameter))
        elif not parameter.hidden:
            options.append(f"`{parameter.opts[0]}`")
    first_paragraph = command.help.partition("\n\n")[0]
    job = " ".join(first_paragraph.split())
    return f"| `{' '.join(usage)}` | {job} | {' '.join(options)} |"


def _argument(parameter):
    name = (parameter.metavar or parameter.name.upper()).removesuffix("...")
    if not parameter.required:
        name = f"[{name}]"
    if parameter.nargs != 1:
        name += "..."
    return name


def settings(meanings):
    """The table of cos.toml's keys. It fails if a key lacks a meaning, or a meaning its key."""
    defaults = config.defaults()
    assert defaults.keys() == meanings.keys(), defaults.keys() ^ meanings.keys()
    cog.outl("| Key | Default | Meaning |\n|---|---|---|")
    for key, value in defaults.items():
        default = f"`{json.dumps(value)}`"
        if len(default) > 41:  # Too long for a cell.
            default = "built in"
        cog.outl(f"| `{key}` | {default} | {meanings[key]} |")
