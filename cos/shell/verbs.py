"""What any program writes, judged by its wording. Tests, linters and builds stay free.

Where a command says nothing, `tasks` and `unknown_tools` look further.
"""

from __future__ import annotations

import os

from cos.shell import vocabulary as known
from cos.shell.effects import Call, Effect, Effects, Hidden, Runs, below, named
from cos.shell.options import is_path, operands, values
from cos.shell.wording import Wording, verb_in
from cos.shell.writes import Named, Sweep, Unnamed


def effects(call: Call) -> Effects:
    folder = os.path.join(".", *values(call.arguments, *known.FOLDER_OPTIONS)[:1])
    said = Wording(call.program, call.arguments)
    tool = _hosted_tool(said)
    if tool:
        return [Runs(call.arguments[call.arguments.index(tool) :], folder)]
    if said.is_dry():
        return [Hidden()]
    call = call.but(cwd=os.path.join(call.cwd, folder))
    found = _writes(said, call)
    if said.name in known.KEEPERS_OF_TASKS and (not found or said.verb() in known.PREPARING):
        from cos.shell import tasks

        found = tasks.named_by(call) or found
    return [*below(folder, found), Hidden()]


def _hosted_tool(said: Wording) -> str:
    """The installed program that `yarn jest` or `dotnet csharpier` runs; empty if none."""
    if not said.operands or said.name not in (*known.NODE_MANAGERS, "dotnet"):
        return ""
    tool = said.operands[0]
    if tool in known.CHECKERS or tool in known.IN_PLACE_OPTIONS or tool in known.FORMATTERS:
        return tool
    return ""


def _writes(said: Wording, call: Call) -> Effects:
    """The surest signs come first: a known call, then options, the name, and last the verbs."""
    if said.is_known_to_write():
        return _outputs(said, call.cwd) or _created(said)
    if said.line.startswith("uv pip compile "):
        return _outputs(said, call.cwd)
    if said.name in known.ELSEWHERE:
        return _fetched(said)
    if said.line.startswith(known.FREE_CALLS) or said.is_global():
        return []
    if said.has_rewriting_option():
        return _rewritten(said, call.cwd)
    if said.has_creating_option():
        return [Unnamed(".")]
    if said.name in ("tsc", "vue-tsc"):
        return _outputs(said, call.cwd)  # It also writes declarations, which are often kept.
    if said.name in known.CHECKERS:
        return []
    if said.name in known.IN_PLACE_OPTIONS and said.name != "buf":
        return _outputs(said, call.cwd)
    if said.is_formatter():
        return _rewritten(said, call.cwd)
    if said.sets_the_version():
        return [Unnamed(".")]
    return _by_verb(said, call)


def _by_verb(said: Wording, call: Call) -> Effects:
    verb = said.verb()
    if verb in known.LOOKING or verb in known.RUNNING:
        return []
    if verb in known.REWRITING:
        # `buf format` prints, and `-l` and `-d` list and show what would change.
        if said.name == "buf" or said.arguments[-1:] in (["-"], ["-l"], ["-d"]):
            return []
        return _rewritten(said, call.cwd)
    installs_alone = said.name in ("yarn", "bundle") and not said.arguments
    if verb or installs_alone:
        if said.changes_no_files() or _only_installs(said, call.cwd):
            return []
        return _outputs(said, call.cwd) or _created(said)
    if said.name == "pre-commit" and said.operands[:1] == ["run"]:
        return _rewritten(said, call.cwd)  # Most of its hooks are formatters.
    return _outputs(said, call.cwd) or _unknown(said, call)


def _only_installs(said: Wording, cwd: str) -> bool:
    from cos.shell import installs

    words = operands(said.arguments, known.VALUED_OPTIONS + installs.VALUED_OPTIONS)
    return installs.only_installs(said.name, words, said.options, cwd)


def _unknown(said: Wording, call: Call) -> Effects:
    is_script = "." in said.name  # It is the project's own, and is run to try it out.
    if is_script or said.name in known.NODE_MANAGERS or not said.operands:
        return []
    from cos.shell import unknown_tools

    return unknown_tools.effects(call, said.options)


def _rewritten(said: Wording, cwd: str) -> Effects:
    """The files and folders among the operands, or else the whole working folder."""
    endings = known.ENDINGS.get(said.name, ())
    found: list[Effect] = []
    for word in _targets(said, cwd):
        # To Go, `./...` is a folder with all below it.
        for path in _without_braces(word.removesuffix("...") or "."):
            is_folder = os.path.isdir(os.path.join(cwd, path))
            if is_folder or not os.path.splitext(path)[1]:
                found.append(Sweep(path, endings, is_mechanical=True))
            else:
                found.append(Named(path))
    return found or [Sweep(".", endings, is_mechanical=True)]


def _targets(said: Wording, cwd: str) -> list[str]:
    if said.name in known.TASK_RUNNERS:
        return []
    words = operands(said.arguments, known.VALUED_OPTIONS + " -t --transform")
    if said.name in ("yq", "tomlq"):
        return words[-1:]  # The expression before it can look like a path.
    # A verb such as `format` may also be a folder's name.
    if words and not said.is_file(words[0]):
        is_verb = verb_in(words[0]) in known.REWRITING | {"check", "lint"}
        if is_verb:
            words = words[1:]
    return [word for word in words if is_path(word, cwd)]


def _without_braces(word: str) -> list[str]:
    """Formatters expand the braces in a quoted pattern themselves."""
    if "{" not in word:
        return [word]
    from cos.shell.words import alternatives

    return alternatives(word)


def _created(said: Wording) -> Effects:
    verb = said.verb()
    # A project that is made elsewhere, as by `cargo new /tmp/probe`, is no write here.
    places = list(filter(os.path.isabs, said.operands))
    if places and verb in ("new", "init", "create", "download", ""):
        return [Unnamed(places[-1])]
    found: list[Effect] = [Unnamed(".")]
    changes_packages = verb in ("add", "remove", "rm", "uninstall", "require", "get")
    names_packages = verb in ("install", "i") and len(said.operands) > 1
    if said.name in known.MANIFESTS and (changes_packages or names_packages):
        found.append(Named(known.MANIFESTS[said.name]))
    return found


def _outputs(said: Wording, cwd: str) -> Effects:
    """The files that options such as `--output` name. `-o json` names a format instead."""
    paths = []
    for option in said.options:
        if option in known.OUTPUT_OPTIONS or option.endswith("_out"):
            for value in values(said.arguments, f"-{option}", f"--{option}"):
                is_folder_option = "dir" in option.lower() or "dest" in option
                if is_folder_option or is_path(value, cwd):
                    paths.append(value)
    found: list[Effect] = []
    for path in sorted(paths):
        if os.path.isdir(os.path.join(cwd, path)):
            found.append(Unnamed(path))
        else:
            found += named([path])
    return found


def _fetched(said: Wording) -> Effects:
    """A client of a remote service writes here only when it copies from there."""
    for at, word in enumerate(said.operands):
        if word not in ("cp", "sync", "rsync") or len(said.operands) <= at + 2:
            continue
        target = said.operands[at + 2]
        if target == ".":
            return [Unnamed(target)]
        if ":" not in target:
            return [Named(target)]
    return []
