"""Tasks that are entries in a table, as the scripts in package.json and pyproject.toml are."""

from __future__ import annotations

from cos.shell.tasks.files import as_script, entry, first_text, parsed

_PACKAGE_SCRIPTS = {"package.json": "scripts"}
_TASKFILES = ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")
# For each runner: its files, and the keys of the table in each. Other runners use package.json.
_TABLES = {
    "composer": {"composer.json": "scripts"},
    "deno": {"deno.json": "tasks", **_PACKAGE_SCRIPTS},
    "hatch": {"hatch.toml": "envs", "pyproject.toml": "tool hatch envs"},
    "mise": {"mise.toml": "tasks", ".mise.toml": "tasks"},
    "pdm": {"pyproject.toml": "tool pdm scripts"},
    "pipenv": {"Pipfile": "scripts"},
    "pixi": {"pixi.toml": "tasks", "pyproject.toml": "tool pixi tasks"},
    "poe": {"pyproject.toml": "tool poe tasks"},
    "rye": {"pyproject.toml": "tool rye scripts"},
    "task": {**dict.fromkeys(_TASKFILES, "tasks"), "pyproject.toml": "tool taskipy tasks"},
}
# The keys under which runners keep a task's commands, and the other tasks that it runs.
_STEP_KEYS = (
    *("deps", "depends", "depends-on", "sequence", "composite", "chain", "ref", "task"),
    *("cmd", "cmds", "command", "run", "shell"),
)


def text_of(runner: str, name: str, cwd: str) -> str:
    for file, keys in _TABLES.get(runner, _PACKAGE_SCRIPTS).items():
        text = first_text(cwd, file)
        # Most calls name a program and no task. They need not wait for a parser to load.
        if name.rpartition(":")[2] not in text or keys.split()[-1] not in text:
            continue
        tasks = entry(parsed(file, text), *keys.split())
        if runner == "hatch":
            environment, _, script = name.rpartition(":")
            lines = _lines(script, entry(tasks, environment or "default", "scripts"), set())
        else:
            lines = _lines(name, tasks, set())
        if lines:
            return as_script(lines)
    return ""


def _lines(name: str, tasks: object, met: set[str]) -> list[str]:
    """The commands of a task, with those of the tasks that it names."""
    met.add(name)
    lines = []
    for step in _steps(entry(tasks, name)):
        other = step.removeprefix("@")  # Composer marks the name of another script so.
        if other not in met and entry(tasks, other):
            lines += _lines(other, tasks, met)
        else:
            lines.append(other)
    return lines


def _steps(definition: object) -> list[str]:
    """A task is a command, a list of steps, or a table that holds them."""
    steps = []
    match definition:
        case str():
            steps.append(definition)
        case list():
            for step in definition:
                steps += _steps(step)
        case dict():
            for key in _STEP_KEYS:
                steps += _steps_under(key, definition.get(key))
    return steps


def _steps_under(key: str, value: object) -> list[str]:
    if key == "cmd" and isinstance(value, list):
        return [" ".join(_steps(value))]  # The words of one command.
    return _steps(value)
