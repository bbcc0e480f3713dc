"""While nobody watches, what governs an agent stays as it is."""

from __future__ import annotations

import os

from cos import hosts
from cos.continuity import state
from cos.hook.context import Context
from cos.hook.features.recording import objection
from cos.project import CONFIG, CURRENT, true_spelling, user_config, within
from cos.shell.writes import Named, RuleFiles, Sweep, Unnamed, Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

_FOR_PERSONS = ("back", "review")  # No agent may run these.
# `away` is among them since, from a person, it lets held-back rules apply.
_REWRITING = ("adopt", "away", "freeze", "init", "install", "move", "prune", "rename", "uninstall")
_FIXED_ENDINGS = (".md", ".toml", ".json", ".ts", ".db")  # Those of the fixed files.


def refuse_commands(context: Context) -> Effects:
    from cos.shell.cos_calls import cos_calls

    assert context.script
    for call in cos_calls(context.script):
        if "--help" in call.words or "--dry-run" in call.words:
            continue
        if call.name in _FOR_PERSONS or (context.agent.works_alone and call.name in _REWRITING):
            why = f"`cos {call.name}` is for a person. {_advice(context)}"
            yield from objection(context, "unattended", f"cos {call.name}", why)
            return


def refuse_writes(context: Context) -> Effects:
    if not context.writes:
        return
    fixed = _fixed_paths(context)
    for write in context.writes:
        if _touches(context, write, fixed) and not _undoes_other_files(context, write, fixed):
            name = context.project.relative(write.path) or write.path
            yield from objection(context, "unattended", name, _why(context, write, name))
            return


def _undoes_other_files(context: Context, write: Write, fixed: list[str]) -> bool:
    """`git stash` is no danger to rules and settings that are as HEAD has them."""
    if not (context.script and isinstance(write, Sweep)):
        return False
    from cos.hook import discards

    files = discards.undoing_sweeps(context.script, context.project).get(write)
    return files is not None and not any(_touches(context, Named(file), fixed) for file in files)


def _advice(context: Context) -> str:
    cos = context.cos()
    return (
        f"Offer a change of rule with `{cos} propose`, "
        f"and leave anything else as a `{cos} state --question`."
    )


def _why(context: Context, write: Write, name: str) -> str:
    if isinstance(write, Sweep):
        return (
            f"this may rewrite any file below {name}/, and an unattended run cannot change the "
            "rules or settings there. Name the files or folders that you mean."
        )
    return f"{name} cannot be changed in an unattended run. {_advice(context)}"


def _fixed_paths(context: Context) -> list[str]:
    project = context.project
    rule_folders = set(context.index.rule_folders) - {"."}
    paths = [user_config(), project.state, *context.settings.personal]
    paths += map(project.path, (CONFIG, CURRENT, state.TASKS, ".cos/kept", *rule_folders))
    for host in map(hosts.named, hosts.NAMES):
        for folder in (host.user_folder(), project.path(host.project_folder)):
            paths += [os.path.join(folder, name) for name in host.hook_settings]
    return [true_spelling(path) for path in paths if not within(project.root, path)]


def _touches(context: Context, write: Write, fixed: list[str]) -> bool:
    path = true_spelling(write.path)
    if isinstance(write, RuleFiles) or context.is_rule_file(path):
        return True
    if any(within(path, one) for one in fixed):
        return True
    if context.project.comparable(os.path.basename(path)) == CONFIG:
        # It would make its folder a project of its own, in which these rules do not hold.
        return context.project.relative(path) is not None
    if isinstance(write, Unnamed) or not os.path.exists(path):
        return False  # What such a command does to the rules is held back afterwards.
    if isinstance(write, Sweep) and write.endings and set(write.endings).isdisjoint(_FIXED_ENDINGS):
        return False
    return any(within(one, path) for one in fixed)
