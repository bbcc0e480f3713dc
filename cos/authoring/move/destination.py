"""The file that a rule goes to, and how the asked scope is written there."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass

from cos.authoring.editing import text_to_edit
from cos.authoring.move.readers import AgentFiles, is_in_a_rule_folder
from cos.corpus import globs, header
from cos.corpus.agent_files import formats, tree
from cos.corpus.agent_files.reader import Found
from cos.corpus.agent_files.scope import ON_REQUEST, Scope
from cos.corpus.agent_files.texts import PERSONAL, is_personal
from cos.model import CosError, UsageError
from cos.project import CONFIG, SPARE_FOLDER
from cos.store.index import Index


@dataclass(frozen=True)
class Request:
    rule: str
    into: str  # Absolute, or from the project's root.
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    alone: bool = False  # Its children stay.
    passages: tuple[str, ...] = ()  # Some words of each. Only they move, and become a new rule.
    title: str = ""  # That rule's.


@dataclass(frozen=True)
class Destination:
    file: str
    text: str  # What it holds, or the front matter with which it starts.
    scope: Scope  # The whole file's.
    folder: str = ""  # The one that an agent file governs.
    new: Found | None = None  # An agent file that does not exist yet.
    config: str = ""  # The cos.toml that has to be written for it.


def find(index: Index, files: AgentFiles, request: Request) -> Destination:
    file = index.project.relative(index.project.path(request.into))
    if file is None or not file.isprintable():
        raise UsageError(f"{request.into} is no file in the project", _where_rules_go(index))
    _refuse_a_file_as_folder(index, file)
    text = text_to_edit(index, file)
    if file in files.adopted:
        raise CosError(f"{file} was adopted, so cos does not read it", _where_rules_go(index))
    if is_in_a_rule_folder(index, file) or _starts_the_rule_folder(index, file):
        text = text or _title(file)
        found = header.read(header.find(text).body)
        scope = Scope(always=found.always, paths=found.paths)
        if _rules_is_taken(index):
            return Destination(file, text, scope, config=f'rules = ["{SPARE_FOLDER}"]\n')
        return Destination(file, text, scope)
    bringers = files.bringers([file])
    if not bringers:
        return _new_agent_file(index, file, request.paths)
    scope = ON_REQUEST
    for one in bringers:
        scope = scope.union(one.scope)
    return Destination(file, text, scope, bringers[0].match.folder)


def _title(file: str) -> str:
    """Markdown linters want one heading at the top, however many rules follow."""
    words = os.path.basename(file).removesuffix(".md").split(".")
    return f"# {' '.join(words).capitalize()}\n"


def paths_for_a_field(destination: Destination, request: Request) -> tuple[str, ...]:
    """The asked globs that the file does not give already. Refuses what could have no effect."""
    file = destination.file
    remedy = "move it into a file of its own in the rule folder"
    if destination.scope.always and (request.paths or request.commands):
        raise CosError(f"every task loads {file}, so a scope has no effect there", remedy)
    if destination.folder and request.commands:
        raise CosError(f"{file} comes with its folder, and never with a command", remedy)
    refuse_globs_outside(destination, request.paths)
    if destination.new and destination.text:
        return ()  # They are in its front matter.
    given = _alternatives(destination.scope.paths)
    if _alternatives(request.paths) == given:
        return ()
    for pattern in request.paths:
        if any(_takes_in(wide, pattern, destination.folder) for wide in given):
            message = f"{file} comes with {destination.scope}, so `{pattern}` has no effect there"
            raise CosError(message, f"leave out --paths, or {remedy}")
    return request.paths


def refuse_globs_outside(destination: Destination, patterns: tuple[str, ...]) -> None:
    for pattern in patterns:
        glob = pattern.removeprefix("!").removeprefix("./")
        if "/" in glob and not f"{glob}/".startswith(destination.folder):
            raise CosError(
                f"nothing in {destination.file} reaches `{pattern}`, outside its folder",
                "write globs from the project's root, or move it into the rule folder",
            )


def _alternatives(patterns: tuple[str, ...]) -> set[str]:
    """Each way to write a folder gives `folder/**`."""
    found = {glob.alternative for glob in globs.compile_all(patterns)}
    return {glob for glob in found if f"{glob}/**" not in found}


def _takes_in(wide: str, pattern: str, folder: str) -> bool:
    if pattern.startswith("!"):
        return False
    narrow = _alternatives((globs.below(folder, pattern),))
    if wide.endswith("**"):
        return all(one.startswith(wide.removesuffix("**")) for one in narrow)
    return narrow == {wide}


def _refuse_a_file_as_folder(index: Index, file: str) -> None:
    folder = os.path.dirname(file)
    while not os.path.lexists(index.project.path(folder)):
        folder = os.path.dirname(folder)
    if not os.path.isdir(index.project.path(folder)):
        raise UsageError(f"{folder} is no folder", "name another file")


def folder_for_rules(index: Index) -> str:
    """Empty if cos.toml names none."""
    if _rules_is_taken(index):
        return SPARE_FOLDER
    return next(iter(index.settings.rules), "")


def _rules_is_taken(index: Index) -> bool:
    """An empty `rules/` has no anchor either, but it is nobody's."""
    if index.rule_folders or not index.settings.rules:
        return False
    return bool(os.listdir(index.project.path(index.settings.rules[0])))


def _starts_the_rule_folder(index: Index, file: str) -> bool:
    if index.rule_folders or formats.recognise(file):
        return False
    if file.startswith("rules/") and _rules_is_taken(index):
        raise CosError("rules/ is someone else's folder", _where_rules_go(index))
    is_read = file.endswith(".md") and "/." not in file
    return is_read and file.startswith(f"{folder_for_rules(index)}/")


def _where_rules_go(index: Index) -> str:
    folder = folder_for_rules(index)
    if not folder:
        return f"name an agent file, or give {CONFIG} a rule folder"
    return f"name an agent file, or a file such as {folder}/NAME.rules.md"


def _new_agent_file(index: Index, file: str, paths: tuple[str, ...]) -> Destination:
    path = index.project.path(file)
    match = formats.recognise(file)
    if match is None:
        raise CosError(f"{file} is neither a rule file nor an agent file", _where_rules_go(index))
    text = ""
    if paths and match.own_name and match.format.kind in formats.FRONT_MATTER:
        text = _front_matter(match, paths)
    why = ""
    try:
        scope = match.scope(text)
    except formats.LeftOut as reason:
        why = str(reason)
    if is_personal(path):
        why = PERSONAL
    elif not index.reads_agent_files:
        why = f"{CONFIG} turns agent files off"
    elif not tree.is_searched(index.project, match.folder):
        why = "its folder is ignored, or is another project"
    elif os.path.exists(path):
        why = (index.note("agent files") or {}).get("skipped", {}).get(file, "no tool reads it")
    if why:
        raise CosError(f"cos would not read {file}: {why}", _where_rules_go(index))
    return Destination(file, text, scope, match.folder, Found(file, match, scope, file, ()))


def _front_matter(match: formats.Match, paths: tuple[str, ...]) -> str:
    # A tool's folder that lies in a subfolder has globs that start there.
    own = [pattern.replace(match.folder, "", 1) for pattern in paths]
    keys = formats.FRONT_MATTER[match.format.kind].format(
        as_list=json.dumps(own, ensure_ascii=False),
        with_commas=",".join(own),
        quoted=json.dumps(",".join(own), ensure_ascii=False),
    )
    return f"---\n{keys}\n---\n"
