"""Commands that set up a project and its hosts."""

from typing import Annotated

from typer import Argument

from cos import project
from cos.commands.options import AsJson
from cos.terminal import print_json, say


def init(json_: AsJson = False) -> None:
    """Write cos.toml and a starter corpus, and offer the hooks."""
    from cos.setup.init import initialise

    written = initialise(project.find())
    if json_:
        print_json({"written": written})
    say("\n".join(f"Wrote {name}" for name in written) or "This project has its cos.toml and its rules already.")


def hook(host: Annotated[str, Argument(help="claude-code, codex or pi.")]) -> int:
    """Answer one hook event from standard input. Always exits 0."""
    from cos.hook import run

    return run([host])
