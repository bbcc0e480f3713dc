"""git ignores the files that hold cos's hooks, so a clean-up in the night would turn cos off."""

from __future__ import annotations

import os

from cos import hosts
from cos.continuity import evening, safekeeping
from cos.hook import blame
from cos.hook.context import Context, recalled
from cos.hook.effects import Afterwards, Remember
from cos.hook.features.audit import may_write_unseen
from cos.hook.features.recording import objection
from cos.model import some
from cos.project import Project, ignored_by_git, within
from cos.record import Record
from cos.shell.options import has_letter
from cos.store import agents, audiences
from cos.store.ledger import HOOK_PATIENCE, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects
    from cos.shell.script import Command
    from cos.store.agents import Who

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "source", ".")
_LANGUAGES = ("python", "node", "ruby", "perl")
# As in `run(["git", "clean", "-fdx"])` or `system("git clean -fdx")`.
_CLEANING_CALL = (
    r"[\w.]*(?:run|call|output|system|execSync)\("
    r"""\[?["']git["', ]+clean((?:["', ]+[\w./-]+)+)["']\]?[,)]"""
)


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
        script = _script_run_by(command)
        folders = _cleaned_by(script, command.cwd) if script else []
        if files := _ignored_below(context.project, folders):
            why = (
                f"{os.path.basename(script)} runs `git clean` on ignored files. That would remove "
                f"the hooks in {some(files)}, and nobody is there to allow that. "
                "Remove what has to go by its name, and run the script's other steps yourself."
            )
            yield from objection(context, "unattended", files[0], why)
            return


def _script_run_by(command: Command) -> str:
    """Empty if the command only reads the file, as `shellcheck` and `sh -n` do."""
    script = blame.script_of(command)
    program, *arguments = command.words
    is_interpreted = program in _SHELLS and not has_letter(arguments[:1], "n")
    if program.startswith(_LANGUAGES):
        is_interpreted = not has_letter(arguments[:1], "cm")
    return script if is_interpreted or program == os.path.basename(script) else ""


def _cleaned_by(script: str, cwd: str) -> list[str]:
    """The folders whose ignored files a script removes."""
    lines = list(filter(None, map(_sure_step, blame.lines_of(script))))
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


def _sure_step(line: str) -> str:
    """The shell command that a script's line runs. An indented line may never run."""
    if line.startswith(("cd ", "git ")):
        return line
    if "clean" not in line or "cwd" in line:
        return ""
    import re

    for statement in line.split("; ") if line[0].isalpha() else ():
        if call := re.match(_CLEANING_CALL, statement):
            return " ".join(["git clean", *re.findall(r"[\w./-]+", call[1])])
    return ""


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
    yield Afterwards(_put_back, (context.project, context.recall(HookFiles)))


def put_back_at_once(project: Project, who: Who) -> None:
    """The clean-up has taken the index too, and a client does not wait until that is rebuilt."""
    ledger = Ledger.existing(project, HOOK_PATIENCE)
    agent = agents.find(ledger, who) if ledger else None
    if agent:
        _put_back(project, recalled(agent, HookFiles))


def _put_back(project: Project, noted: HookFiles) -> None:
    installed = audiences.installed_for_the_project(project)  # Not what a person has uninstalled.
    for name, files in noted.by_host.items():
        for file in files if name in installed else ():
            if not os.path.lexists(file) and (copy := safekeeping.private_copy_of(project, file)):
                safekeeping.put_back(copy, file)
                evening.note_lost_hooks(project, name)
