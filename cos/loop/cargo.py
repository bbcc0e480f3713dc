"""Giving cargo a build folder that the loop shares with nobody.

cargo takes a build for fresh if it is newer than the sources, whichever checkout it came from. So
in a shared folder, the judge would run what the person has built from their own files.
"""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from cos.files import read_text
from cos.loop.copying import ABSOLUTE_PATH, expanded
from cos.loop.judge_files import JudgeFiles
from cos.loop.workspace import Workspace
from cos.model import CosError
from cos.project import within

# Each setting under `[build]`, with the variables that override it, the strongest first.
_VARIABLES = {
    "target-dir": ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"),
    "build-dir": ("CARGO_BUILD_BUILD_DIR",),
}
_NAMED_FOLDER = re.compile(
    rf"""(?:CARGO_\w*(?:TARGET|BUILD)_DIR|(?:target|build)-dir)[ :?="']+({ABSOLUTE_PATH})"""
)


def keep_builds_apart(workspace: Workspace, judges: JudgeFiles, env: dict[str, str]) -> None:
    """Wherever a shared folder is named, one of the loop's own takes its place."""
    project = workspace.project
    own = os.path.join(project.cache, "cargo")  # In the copy, where a sandbox lets agents write.
    shared = set()
    for setting, variables in _VARIABLES.items():
        values = [os.path.join(workspace.root, env[name]) for name in variables if env.get(name)]
        folders = _outside(workspace, values[:1] or list(_configured(workspace, setting, env)))
        if folders:
            env[variables[0]] = own
            shared.update(folders)
    for text in [*judges.commands, *judges.scripts.values()]:
        named = _NAMED_FOLDER.findall(workspace.moves.in_text(text))
        shared.update(_outside(workspace, list(map(expanded, named))))
    for folder in shared:
        project.prepare(project.cache)
        workspace.moves.add(folder, own)
    _refuse_scripts_that_name(own, workspace, judges)


def _outside(workspace: Workspace, folders: list[str]) -> set[str]:
    plain = map(os.path.normpath, folders)
    return {folder for folder in plain if not within(folder, workspace.folder)}


def _configured(workspace: Workspace, setting: str, env: dict[str, str]) -> Iterator[str]:
    """The folders that the files which cargo may read give for a setting."""
    in_the_copy = [workspace.path(path) for path in [*workspace.sources, *workspace.extras]]
    folders = {os.path.dirname(path) for path in in_the_copy if "/.cargo/config" in path}
    folders.update(str(parent / ".cargo") for parent in Path(workspace.top).parents)
    folders.add(env.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))
    for folder in folders:
        for name in ("config", "config.toml"):
            if value := _build_settings(os.path.join(folder, name)).get(setting):
                value = value.replace("{cargo-cache-home}", folder)
                value = value.replace("{workspace-root}", workspace.top)
                yield os.path.join(os.path.dirname(folder), value)


def _build_settings(path: str) -> dict[str, str]:
    if not os.path.isfile(path):
        return {}
    try:
        return dict(tomllib.loads(read_text(path)).get("build", {}))
    except tomllib.TOMLDecodeError as error:
        raise CosError(
            f"{path}: {error}", "mend it, so that the loop can tell where cargo builds"
        ) from None


def _refuse_scripts_that_name(own: str, workspace: Workspace, judges: JudgeFiles) -> None:
    for place, line in judges.script_lines():
        if own in workspace.moves.in_text(line):
            raise CosError(
                f"{place}: this names a build folder that your own checkout shares",
                "write `${CARGO_TARGET_DIR:-target}` in its place",
            )
