"""The shell text that a task stands for, as in `npm run NAME`, `make NAME` and `tox -e NAME`.

A task's name proves little: one called `lint` may well fix what it finds. The reader of each kind
of file is loaded only when a command names a task in it.
"""

from __future__ import annotations

import os

from cos.shell import vocabulary as known
from cos.shell.effects import Call, Task
from cos.shell.options import given, operands, table, values

# Tasks that begin so write only what they build, so their text is not looked up.
_FREE = table("""
    test tests t e2e build all compile install clean distclean start dev serve run watch preview
    bench coverage cov dist package doc docs typecheck ls list view
""")
# With these, a task is not the one in the working folder's usual file.
_OTHER_FILES = """
    -w --workspace -ws --workspaces -r --recursive -F --filter -f --file --justfile --taskfile
"""
_RUN_WORDS = ("run", "run-script", "task", "r")
# The words after the task's name are its arguments. Other runners take them for further tasks.
_RUN_ONE = table("npm pnpm yarn bun deno composer poe mise pdm hatch pixi rye pipenv")


def named_by(call: Call) -> list[Task]:
    """The tasks that a call names and the project defines."""
    runner = os.path.basename(call.program)
    found = []
    for name in _names(runner, call.arguments):
        text = text_of(runner, name, call.cwd)
        if text:
            found.append(Task(text))
    return found


def _names(runner: str, arguments: list[str]) -> list[str]:
    if runner == "tox":
        return ",".join(values(arguments, "-e")).split(",")
    if runner == "nox":
        return operands(arguments, "-p --python -k -t")
    if given(arguments, _OTHER_FILES) or "workspace" in arguments:
        return []
    names = []
    for word in operands(arguments, known.VALUED_OPTIONS):
        if word not in _RUN_WORDS and "=" not in word:
            names.append(word)
    if runner in _RUN_ONE:
        return names[:1]
    return names


def text_of(runner: str, name: str, cwd: str) -> str:
    """Empty if there is no such task. The runner itself reports a file that it cannot read."""
    parts = known.parts(name)
    if not parts or parts[0] in _FREE:
        return ""
    if runner in ("make", "gmake", "just"):
        from cos.shell.tasks import recipes

        return recipes.text_of(runner, name, cwd)
    if runner in ("nox", "invoke", "inv"):
        from cos.shell.tasks import functions

        return functions.text_of(runner, name, cwd)
    if runner == "tox":
        from cos.shell.tasks import tox

        return tox.text_of(name, cwd)
    from cos.shell.tasks import tables

    return tables.text_of(runner, name, cwd)
