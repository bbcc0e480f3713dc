"""Programs that start another one, such as `uv run`, `npx` and `docker compose exec`."""

from __future__ import annotations

import os

from cos.shell.effects import Call, Effects, Evaluates, Hidden, Runs, Task, named
from cos.shell.options import after_options, operands, table, values
from cos.shell.writes import Unnamed

# The words that come before the other program.
_LAUNCHERS = {
    **dict.fromkeys(table("npx bunx pnpx uvx cross-env dotenv xvfb-run watch xcrun"), ("",)),
    **dict.fromkeys(table("poetry pdm pipenv pipx rye hatch pixi"), ("run",)),
    **dict.fromkeys(table("conda mamba micromamba"), ("run",)),
    **dict.fromkeys(table("bundle composer mise asdf rbenv pyenv opam"), ("exec",)),
    "uv": ("run", "tool run"),
    "npm": ("exec", "x"),
    "pnpm": ("exec", "dlx"),
    "yarn": ("exec", "dlx"),
    "go": ("tool",),
}
_WITH_TASKS = table("pdm pipenv rye hatch pixi")
_FOLDER_OPTIONS = ("-C", "--directory", "--dir", "--cwd", "--prefix")
_VALUED = """
    -C --directory --dir --cwd --prefix --project --with --with-requirements --from --python -p
    --package --group --extra --env-file --filter -F -w --workspace -n --name -e --spec
"""
_CONTAINER_VALUES = """
    -e --env --env-file -v --volume --mount -w --workdir -u --user -p --publish --name --network
    --entrypoint --platform -f --file --profile --project-name
"""


def effects(name: str, call: Call) -> Effects | None:
    """None if the call starts no other program."""
    if name in ("docker", "podman", "docker-compose"):
        return _container(name, call)
    if name == "parallel":
        return _parallel(call)
    options, words = after_options(call.arguments, _VALUED)
    if name == "go" and words[:1] == ["run"]:
        return _go_run(words[1:])
    for launcher in _LAUNCHERS.get(name, ()):
        verbs = launcher.split()
        if words[: len(verbs)] != verbs:
            continue
        more_options, launched = after_options(words[len(verbs) :], _VALUED)
        options += more_options
        if "-" in options:
            launched = ["python", "-", *launched]  # `uv run -` reads a script.
        if not launched:
            return [Hidden()]
        if name == "watch" or "-c" in options:
            return [Evaluates(" ".join(launched))]
        if "-m" in options:
            launched = ["python", "-m", *launched]
        folder = os.path.join(".", *values(options, *_FOLDER_OPTIONS))
        program = Runs([_without_version(launched[0]), *launched[1:]], folder)
        return [program, *_own_task(name, program, call.cwd), Hidden()]
    return None


def _own_task(launcher: str, program: Runs, cwd: str) -> Effects:
    """What `pdm run` and its like are given can also be the name of a task."""
    if launcher not in _WITH_TASKS:
        return []
    from cos.shell import tasks

    text = tasks.text_of(launcher, program.words[0], os.path.join(cwd, program.folder))
    return [Task(text, program.folder)]


def _go_run(arguments: list[str]) -> Effects:
    """A package with a host in its path is somebody's tool, and not the project's program."""
    _, words = after_options(arguments)
    if not words:
        return [Hidden()]
    host, *folders = _without_version(words[0]).split("/")
    if not folders or "." not in host.strip("."):
        return [Hidden()]
    if len(folders) > 1 and folders[-1].removeprefix("v").isdigit():
        folders.pop()  # The major version, as in `mockery/v2`.
    return [Runs([folders[-1], *words[1:]]), Hidden()]


def _without_version(package: str) -> str:
    return package[:1] + package[1:].partition("@")[0].partition("==")[0]


def _parallel(call: Call) -> Effects:
    _, words = after_options(call.arguments, "-j -n --jobs")
    text, _, names = " ".join(words).partition(" ::: ")
    if "{}" not in text:
        text += " {}"
    from cos.shell import streams

    files = names.split() or streams.names(call.stdin)
    return [Evaluates(text.replace("{}", file)) for file in files]


def _container(name: str, call: Call) -> Effects:
    """A container reaches the project only through a mount, which compose files mostly have."""
    _, words = after_options(call.arguments, _CONTAINER_VALUES)
    is_compose = name == "docker-compose"
    if words[:1] == ["compose"]:
        is_compose = True
        _, words = after_options(words[1:], _CONTAINER_VALUES)
    match words:
        case ["cp", *rest]:
            return named([path for path in operands(rest)[1:] if ":" not in path])
        case ["save" | "export", *rest]:
            return named(values(rest, "-o", "--output"))
        case ["init", *_]:
            return [Unnamed(".")]
        case ["run" | "exec", *rest]:
            options, inner = after_options(rest, _CONTAINER_VALUES)
            mounts = values(options, "-v", "--volume")
            if is_compose or any(mount.startswith((".", call.cwd)) for mount in mounts):
                return [Runs(inner[1:]), Hidden()]
    return [Hidden()]
