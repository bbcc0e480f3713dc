"""Python environments outside the checkout that import the project from the person's files.

An editable install makes `import app` read the person's tree, wherever the judge runs. Such an
environment gets a stand-in: an empty one that finds the same packages, and the loop's copy of
the project. What `init.sh` or an agent installs goes to the stand-in too.
"""

from __future__ import annotations

import functools
import glob
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from cos.loop.copying import Moves
from cos.model import CosError
from cos.project import within

_USUAL = ("python", "python3", "pytest")
_DESCRIBE = """
import json, site, sys, sysconfig
sites = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
scripts = [site.getuserbase() + "/bin"] if site.ENABLE_USER_SITE else []
scripts.append(sysconfig.get_path("scripts"))
print(json.dumps([sys.executable, sys.prefix, sites + site.getsitepackages(), scripts]))
"""
# pip writes the second form where the interpreter's path is long or has a space.
_INTERPRETER = re.compile(
    rb"""\A#!(?:/bin/sh\n'''exec' ["']?)?(/[^\n"']*/(?:python|pypy)[\d.]*)(?=[\s"'])"""
)
_POINTERS = ("*.pth", "*.egg-link", "_*editable*.py")  # The files of editable installs.


@dataclass(frozen=True)
class Python:
    executable: str
    prefix: str
    sites: list[str]  # Its folders of packages.
    scripts: list[str]  # Its folders of commands.

    def _files(self, *patterns: str) -> list[str]:
        found = []
        for site in self.sites:
            for pattern in patterns:
                found += sorted(glob.glob(os.path.join(glob.escape(site), pattern)))
        return found

    def pointers(self) -> dict[str, bytes]:
        """The files through which it imports from other folders, by name."""
        found: dict[str, bytes] = {}
        for path in self._files(*_POINTERS):
            found.setdefault(os.path.basename(path), _with_absolute_paths(path))
        return found

    def links(self, folder: str) -> list[str]:
        """Its packages that are links into a folder."""
        links = [path for path in self._files("*") if os.path.islink(path)]
        return [path for path in links if within(os.path.realpath(path), folder)]

    def imports_from(self, home: str, moves: Moves) -> bool:
        is_pointed_at = any(moves.in_data(data) != data for data in self.pointers().values())
        return is_pointed_at or bool(self.links(home))

    def holds_a_copy_of(self, folder: str) -> bool:
        """Whether the folder was installed with a plain `pip install`, which copies it."""
        for path in self._files("*.dist-info/direct_url.json"):
            with open(path, "rb") as file:
                origin = json.load(file)
            is_editable = origin.get("dir_info", {}).get("editable")
            if origin.get("url") == f"file://{folder}" and not is_editable:
                return True
        return False


def _with_absolute_paths(pointer: str) -> bytes:
    with open(pointer, "rb") as file:
        data = file.read()
    if not pointer.endswith(".pth"):
        return data
    site = os.fsencode(os.path.dirname(pointer))
    lines = []
    for line in data.splitlines():
        if line.strip() and not line.startswith((b"#", b"import ", b"import\t")):
            line = os.path.realpath(os.path.join(site, line.rstrip()))
        lines.append(line)
    return b"\n".join(lines) + b"\n"


@functools.cache
def _described(executable: str, folder: str) -> Python | None:
    # In the project's folder, a version manager picks the project's own Python.
    asked = subprocess.run([executable, "-c", _DESCRIBE], cwd=folder, capture_output=True)
    if asked.returncode:
        return None  # Then no judge runs on it either.
    return Python(*json.loads(asked.stdout.splitlines()[-1]))


def behind(program: str, folder: str) -> Python | None:
    """The Python that a program is, or that runs it."""
    executable = program
    if not re.fullmatch(r"(python|pypy)[\d.]*", os.path.basename(program)):
        executable = _interpreter_of(program)
    if not os.access(executable, os.X_OK):
        return None
    return _described(executable, folder)


def _interpreter_of(script: str) -> str:
    if not (os.path.isfile(script) and os.access(script, os.R_OK)):
        return ""
    with open(script, "rb") as file:
        found = _INTERPRETER.match(file.read(1000))
    return os.fsdecode(found[1]) if found else ""


def in_use(words: Iterable[str], folder: str) -> list[tuple[str, Python]]:
    """The Pythons that commands with these words may run, each with the program that starts it."""
    found = []
    for word in dict.fromkeys([*_USUAL, *words]):
        program = shutil.which(os.path.join(folder, word) if "/" in word else word)
        if program and (python := behind(program, folder)):
            found.append((program, python))
    return found


def make_stand_in(python: Python, folder: str, home: str, moves: Moves) -> str:
    """Returns the stand-in's folder of commands."""
    made = subprocess.run(
        [python.executable, "-m", "venv", "--without-pip", folder], capture_output=True
    )
    if made.returncode:
        raise CosError(
            f"{python.executable} imports this project from your own files, and has no `venv`",
            "install its venv module, so that the judge can be given the loop's files",
        )
    (site,) = glob.glob(os.path.join(glob.escape(folder), "lib", "*", "site-packages"))
    pointers = {name: moves.in_data(data) for name, data in python.pointers().items()}
    # A folder that a `.pth` file names is searched, but its own `.pth` files are not read.
    # This name sorts first, since the other files may import from these folders.
    pointers["!packages.pth"] = os.fsencode("\n".join(python.sites) + "\n")
    for name, data in pointers.items():
        with open(os.path.join(site, name), "wb") as file:
            file.write(data)
    for link in python.links(home):
        copy = moves.in_text(os.path.realpath(link))
        os.symlink(copy, os.path.join(site, os.path.basename(link)))
    commands = os.path.join(folder, "bin")
    for scripts in python.scripts:
        _copy_scripts(scripts, commands)
    return commands


def _copy_scripts(source: str, commands: str) -> None:
    """Each of an environment's commands names its interpreter in its first lines."""
    for script in glob.glob(os.path.join(glob.escape(source), "*")):
        copy = os.path.join(commands, os.path.basename(script))
        interpreter = _interpreter_of(script)
        if not interpreter or os.path.lexists(copy):
            continue
        with open(script, "rb") as file:
            data = file.read()
        stand_in = os.fsencode(os.path.join(commands, "python"))
        with open(copy, "wb") as file:
            file.write(data.replace(os.fsencode(interpreter), stand_in, 1))
        os.chmod(copy, 0o755)


def link_other_commands(source: str, commands: str) -> None:
    """Give a stand-in the commands that are no Python scripts, such as `ruff`."""
    for name in set(os.listdir(source)) - set(os.listdir(commands)):
        os.symlink(os.path.join(source, name), os.path.join(commands, name))
