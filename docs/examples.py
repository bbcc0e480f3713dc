"""Real runs for the manual. `make docs` writes their output into the pages, and `make lint` fails when it is stale."""

import json
import shlex
import tempfile
from pathlib import Path

import cog
import typer

from cos.cli import app
from cos.model import Settings
from tests.support import REPOSITORY, Scratch

_scratch = tempfile.TemporaryDirectory()


def project(name, files):
    return Scratch(Path(_scratch.name, name).resolve()).write(files)


def own_rules():
    return project(
        "own",
        {f"rules/{path.name}": path.read_text() for path in (REPOSITORY / "rules").glob("*.md")},
    )


def run(where, *commands):
    cog.outl("```console")
    for command in commands:
        done = where.run(["sh", "-c", f"{command} 2>&1"])
        assert shlex.split(command)[0] == "cos" and done.returncode < 2, done.stdout
        cog.outl(
            f"$ {command}\n{done.stdout.replace(str(where.root) + '/', '').expandtabs(4).rstrip()}"
        )
    cog.outl("```")


def commands():
    group = typer.main.get_command(app.build())
    for title, members in app.GROUPS.items():
        cog.outl(f"\n### {title}\n\n| Command | Job | Options |\n|---|---|---|")
        for command in (group.commands[member.__name__.rstrip("_")] for member in members):
            arguments = [
                _argument(one) for one in command.params if one.param_type_name == "argument"
            ]
            options = [
                one.opts[0]
                for one in command.params
                if one.param_type_name == "option" and not one.hidden
            ]
            job = " ".join(command.help.partition("\n\n")[0].split())
            cog.outl(
                f"| `{' '.join(['cos', command.name, *arguments])}` | {job} | {' '.join(f'`{o}`' for o in options)} |"
            )


def _argument(one):
    name = (one.metavar or one.name.upper()).removesuffix("...")
    return (name if one.required else f"[{name}]") + "..." * (one.nargs != 1)


def settings(meanings):
    defaults = {
        name.replace("_", ".", 1): value
        for name, value in Settings().fields().items()
        if name != "personal"
    }
    assert defaults.keys() == meanings.keys(), defaults.keys() ^ meanings.keys()
    cog.outl("| Key | Default | Meaning |\n|---|---|---|")
    for key, value in defaults.items():
        shown = json.dumps(value)
        cog.outl(
            f"| `{key}` | {f'`{shown}`' if len(shown) < 40 else 'built in'} | {meanings[key]} |"
        )
