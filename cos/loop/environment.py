"""Making sure, before the first round, that the judge reads the loop's files, not the person's."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess

from cos import caller
from cos.loop import cargo, pythons, redirect
from cos.loop.copying import ABSOLUTE_PATH, LARGEST_IGNORED, expanded
from cos.loop.git import LOCATIONS
from cos.loop.judge_files import JudgeFiles
from cos.loop.plan import SETUP, Plan, Stop
from cos.loop.workspace import Workspace
from cos.model import CosError
from cos.project import within

NEW_VENV = "[ -d .venv ] || python3 -m venv .venv; .venv/bin/pip install -e ."
_COMMAND_IN_A_VENV = re.compile(rf"{ABSOLUTE_PATH}(?=/bin/)")


def prepare(plan: Plan, workspace: Workspace, judges: JudgeFiles) -> dict[str, str]:
    """The environment for the loop's commands. Raises CosError where none would be right."""
    _refuse_paths_to_home(workspace, judges)
    if not plan.setup:
        _refuse_missing_dependencies(workspace)
    outer = {"COS_TASK", "COS_STARTED_IN", "OLDPWD", "PWD", *LOCATIONS, *caller.agent_marks()}
    env = {name: value for name, value in os.environ.items() if name not in outer}
    has_python = any(path.endswith(".py") for path in workspace.sources)
    if has_python or plan.setup:
        _add_python_stand_ins(plan, workspace, judges, env)
    env = workspace.moves.in_environment(env)
    if has_python:
        _redirect_imports(workspace, env)
    if any(os.path.basename(path) == "Cargo.toml" for path in workspace.sources):
        cargo.keep_builds_apart(workspace, judges, env)
    return env | {"COS_MODE": "unattended"}


def _redirect_imports(workspace: Workspace, env: dict[str, str]) -> None:
    folder = os.path.join(workspace.folder, "redirect")
    os.mkdir(folder)
    shutil.copyfile(redirect.__file__, os.path.join(folder, "sitecustomize.py"))
    env[redirect.FOLDERS] = f"{workspace.home.git_top}\n{workspace.top}"
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, env.get("PYTHONPATH")]))


def refuse_missing_programs(programs: list[str], folder: str, env: dict[str, str]) -> None:
    for program in programs:
        asking = ["/bin/sh", "-c", 'command -v "$1"', "sh", program]
        if subprocess.run(asking, cwd=folder, env=env, capture_output=True).returncode:
            raise Stop(f"{program} is not found")


def _refuse_paths_to_home(workspace: Workspace, judges: JudgeFiles) -> None:
    """The loop can change the paths in a command, but not those in the files that it runs."""
    for place, line in judges.script_lines():
        if workspace.moves.in_text(line) != line:
            raise CosError(
                f"{place}: this names your own checkout, so it would not read the loop's copy",
                "write the path relative to the project",
            )
        for folder in _named_venvs(line):
            python = pythons.behind(os.path.join(folder, "bin", "python"), workspace.root)
            if python and python.imports_from(workspace.home.git_top, workspace.moves):
                raise CosError(
                    f"{place}: {folder} imports the project from your own checkout",
                    f"write .venv there instead, and put this line in {SETUP}: {NEW_VENV}",
                )


def _named_venvs(text: str) -> list[str]:
    folders = map(expanded, _COMMAND_IN_A_VENV.findall(text))
    return [folder for folder in folders if os.path.exists(os.path.join(folder, "pyvenv.cfg"))]


def _refuse_missing_dependencies(workspace: Workspace) -> None:
    for path in workspace.left_out:
        holder = shlex.quote(os.path.relpath(workspace.path(path, ".."), workspace.root))
        if os.path.basename(path) == "node_modules":
            line = f"(cd {holder} && npm install)"
        elif os.path.exists(os.path.join(workspace.home.git_top, path, "pyvenv.cfg")):
            name = shlex.quote(os.path.basename(path))
            line = f"(cd {holder} && {NEW_VENV.replace('.venv', name)})"
        else:
            continue
        raise CosError(
            f"{path} cannot be copied for the judge: the limit is {LARGEST_IGNORED >> 30} GB",
            f"put this line in {SETUP}: {line}",
        )


def _add_python_stand_ins(
    plan: Plan, workspace: Workspace, judges: JudgeFiles, env: dict[str, str]
) -> None:
    home = workspace.home
    texts = [*judges.commands, *judges.scripts.values()]
    named = [os.path.join(folder, "bin") for folder in _named_venvs("\n".join(texts))]
    words = [*judges.programs, *(os.path.join(folder, "python") for folder in named)]
    active = env.get("VIRTUAL_ENV", "")
    if active:
        words.append(os.path.join(active, "bin", "python"))
    search_path = env.get("PATH", os.defpath).split(os.pathsep)
    stand_ins: dict[str, str] = {}
    for program, python in pythons.in_use(words, home.root):
        if not plan.setup and python.holds_a_copy_of(home.root):
            raise CosError(
                f"{python.prefix} holds an installed copy of the project, which no round changes",
                f"put this line in {SETUP}: {_name_in_a_script(python, home.root)} "
                "-m pip install --no-deps -e .",
            )
        if within(python.prefix, home.git_top):
            continue  # It was copied with the checkout.
        is_active = os.path.isdir(active) and os.path.samefile(active, python.prefix)
        # A set-up script would install the loop's copy into the person's own environment.
        is_at_risk = plan.setup and (is_active or python.holds_a_copy_of(home.root))
        if not (is_at_risk or python.imports_from(home.git_top, workspace.moves)):
            continue
        if python.prefix not in stand_ins:
            folder = os.path.join(workspace.folder, f"python-{len(stand_ins)}")
            stand_ins[python.prefix] = pythons.make_stand_in(
                python, folder, home.git_top, workspace.moves
            )
        commands = stand_ins[python.prefix]
        if is_active:
            env["VIRTUAL_ENV"] = os.path.dirname(commands)
        workspace.moves.add(program, os.path.join(commands, os.path.basename(program)))
        if os.path.dirname(program) in named:
            # The command may run its `activate`, or any other of its programs.
            pythons.link_other_commands(os.path.dirname(program), commands)
            workspace.moves.add(os.path.dirname(program), commands)
        if os.path.dirname(program) in search_path and commands not in search_path:
            search_path.insert(search_path.index(os.path.dirname(program)), commands)
    env["PATH"] = os.pathsep.join(search_path)


def _name_in_a_script(python: pythons.Python, root: str) -> str:
    if within(python.executable, root):
        return shlex.quote(os.path.relpath(python.executable, root))
    return os.path.basename(python.executable)  # The loop puts its stand-in first on the PATH.
