"""git ignores the files that hold cos's hooks, so a clean-up in the night would turn cos off."""

from __future__ import annotations

import os

from cos import hosts
from cos.continuity import safekeeping
from cos.gate.outcome import Notify
from cos.hook import blame
from cos.hook.context import Context
from cos.hook.effects import Afterwards, Remember
from cos.hook.features.audit import may_write_unseen
from cos.hook.features.recording import objection
from cos.model import some
from cos.project import Project, ignored_by_git, within
from cos.record import Record
from cos.shell.options import has_letter
from cos.store import audiences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects
    from cos.shell.script import Command

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "source", ".")


class HookFiles(Record):
    """Those that were there before the agent's last call that could write unseen."""

    by_host: dict[str, list[str]] = {}  # noqa: RUF012


def _by_host(project: Project) -> dict[str, list[str]]:
    names = audiences.installed_for_the_project(project)
    return {name: hosts.named(name).hook_files(project.root) for name in names}


def refuse_a_clean_up(context: Context) -> Effects:
    """Claude Code drops its hooks within seconds, so afterwards it may be too late."""
    assert context.script
    for command in context.script.commands:
        script = _shell_script_of(command)
        folders = _cleaned_by(script, command.cwd) if script else []
        if files := _ignored_below(context.project, folders):
            why = (
                f"{os.path.basename(script)} runs `git clean` on ignored files. That would remove "
                f"the hooks in {some(files)}, and nobody is there to allow that. "
                "Remove what has to go by its name, and run the script's other steps yourself."
            )
            yield from objection(context, "unattended", files[0], why)
            return


def _shell_script_of(command: Command) -> str:
    """Empty if the command only reads the file, as `shellcheck` and `sh -n` do."""
    script = blame.script_of(command)
    program, *arguments = command.words
    is_interpreted = program in _SHELLS and not has_letter(arguments[:1], "n")
    return script if is_interpreted or program == os.path.basename(script) else ""


def _cleaned_by(script: str, cwd: str) -> list[str]:
    """The folders whose ignored files a shell script removes. An indented line may never run."""
    lines = [line for line in blame.lines_of(script) if line.startswith(("cd ", "git "))]
    if not any(" clean " in line for line in lines):
        return []
    import shlex

    from cos.shell.script import Script

    steps = Script(shlex.join(["sh", "-c", "\n".join(lines), script]), cwd)
    folders = []
    for command in steps.commands:
        words = command.readings()[0]
        if words[:2] == ["git", "clean"] and has_letter(words, "xX"):
            # A step alone, since an earlier one may have shown the same write.
            alone = Script(shlex.join(command.words), command.cwd)
            folders += [write.path for write in alone.changes]
    return folders


def _ignored_below(project: Project, folders: list[str]) -> list[str]:
    if not folders:
        return []
    names = []
    for files in _by_host(project).values():
        for file in files:
            if any(within(file, folder) for folder in folders):
                names.append(os.path.relpath(file, project.root))
    return sorted(ignored_by_git(project, names))


def before_a_call(context: Context) -> Effects:
    if not may_write_unseen(context):
        return
    by_host = _by_host(context.project)
    for files in by_host.values():
        yield Afterwards(_keep, (context.project, files))
    yield Remember(HookFiles(by_host))


def _keep(project: Project, files: list[str]) -> None:
    """A file that git tracks may go with a change of branch, and comes back with one."""
    store = safekeeping.private_folder_of(project)
    safekeeping.keep(store, safekeeping.by_store(project, files)[store])


def after_calls(context: Context) -> Effects:
    project = context.project
    installed = audiences.installed_for_the_project(project)  # Not what a person has uninstalled.
    restored = []
    for name, files in context.recall(HookFiles).by_host.items():
        for file in files if name in installed else ():
            if not os.path.lexists(file) and (copy := safekeeping.private_copy_of(project, file)):
                yield Afterwards(safekeeping.put_back, (copy, file))
                restored.append(os.path.relpath(file, project.root))
    if restored:
        session = context.who.session
        yield Notify(f"{some(restored)} went while session {session} ran, and has been put back")
