"""The file into which a person admits a new rule."""

from __future__ import annotations

import os

from cos.authoring.editing import copies, own_folders, rule_folder
from cos.corpus.agent_files import formats
from cos.corpus.agent_files.reader import Text
from cos.delivery import on_request
from cos.model import UsageError
from cos.project import within
from cos.store import lookup, manifest
from cos.store.index import Index

_ALWAYS = "---\nalways: true\n---\n"


def file_for(index: Index, typed: str) -> str:
    """The file that the user means: `net` may stand for rules/net.rules.md."""
    if is_agent_file(index, os.path.normpath(typed)):
        return _home_of(index, os.path.normpath(typed))
    if not typed.lower().endswith(".md"):
        typed += ".md"
    endings = (f"/{typed}", f"/{typed[:-3]}.rules.md")
    known = [path for path in lookup.file_paths(index) if f"/{path}".endswith(endings)]
    agent_files = lookup.agent_files(index)
    known = [path for path in known if path not in agent_files] or known
    if typed in known and typed in agent_files:
        return typed
    if len(known) == 1:
        file = known[0]
    elif any(within(typed, folder) for folder in own_folders(index)):
        file = os.path.normpath(typed)
    else:
        file = os.path.normpath(os.path.join(rule_folder(index), typed))
    if file in agent_files or _is_in_a_rule_folder(
        index, os.path.realpath(index.project.path(file))
    ):
        return file
    raise UsageError(f"{typed} is not in a rule folder of this project")


def _is_in_a_rule_folder(index: Index, real: str) -> bool:
    folders = map(index.project.path, own_folders(index))
    return any(within(real, os.path.realpath(folder)) for folder in folders)


def is_agent_file(index: Index, file: str) -> bool:
    """Or a file that one imports. It need not exist yet."""
    if file in lookup.agent_files(index):
        return True
    if not index.reads_agent_files or formats.recognise(file) is None:
        return False
    folders = set(own_folders(index)) - {"."}
    return not any(within(file, folder) for folder in folders)


def _home_of(index: Index, name: str) -> str:
    """The file under which its rules stand: it may be a link, or a copy for another tool."""
    origin = index.project.relative(index.project.inside(name)) or name
    skipped = (index.note("agent files") or {}).get("skipped", {})
    if name in skipped:
        raise UsageError(f"{name} is not read: {skipped[name]}", "choose another file")
    if {origin, manifest.REPLACED + origin} & manifest.load(index).keys():
        raise UsageError(f"{name} has been adopted", "choose the rule file that it became")
    if not Text(origin, "").is_prose:
        raise UsageError(f"{name} is not Markdown", "choose the agent file that imports it")
    return copies(index).get(origin, origin)


def start_of(index: Index, file: str) -> str:
    """What a new file starts with. Beside agent files, it must not make every task choose rules."""
    if is_agent_file(index, file) or on_request.exists(index) or not lookup.agent_files(index):
        return ""
    return _ALWAYS
