"""Judging any program by what its command says: its options, its verbs and its name.

No list of programs can be complete, but their authors share a vocabulary. Tests, linters and builds
stay free. Where a command says nothing, `tasks` and `unknown_tools` look further.
"""

from __future__ import annotations

import os

from cos.shell import tasks
from cos.shell import vocabulary as known
from cos.shell.effects import Call, Effect, Effects, Hidden, Runs, below, named
from cos.shell.options import given, has_letter, is_path, operands, values
from cos.shell.writes import Named, Sweep, Unnamed

_MOST_VERBS = 3  # As in `dotnet ef migrations add`, after the program's name.


def effects(call: Call) -> Effects:
    folder = os.path.join(".", *values(call.arguments, *known.FOLDER_OPTIONS)[:1])
    reading = _Reading(call.but(cwd=os.path.join(call.cwd, folder)))
    tool = reading.hosted_tool()
    if tool:
        return [Runs(call.arguments[call.arguments.index(tool) :], folder)]
    return [*below(folder, reading.effects()), Hidden()]


class _Reading:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.name = os.path.basename(call.program)
        self.arguments = call.arguments
        self.operands = operands(call.arguments, known.VALUED_OPTIONS)
        if self.name in known.NODE_MANAGERS and self.operands[:1] == ["workspace"]:
            self.operands = self.operands[2:]
        self.options = set()
        for word in call.arguments:
            name, _, value = word.partition("=")
            if word.startswith("-") and value not in ("false", "none", "no", "0"):
                self.options.add(name.lstrip("-"))

    def hosted_tool(self) -> str:
        """The installed program that `yarn jest` or `dotnet csharpier` runs; empty if none."""
        if not self.operands or self.name not in (*known.NODE_MANAGERS, "dotnet"):
            return ""
        tool = self.operands[0]
        if tool in known.CHECKERS or tool in known.IN_PLACE_OPTIONS or tool in known.FORMATTERS:
            return tool
        return ""

    def effects(self) -> Effects:
        writes = self._writes()
        if self.name not in tasks.RUNNERS or self._is_dry():
            return writes
        if writes and self._verb() not in known.PREPARING:
            return writes
        return tasks.named_by(self.call) or writes

    def _writes(self) -> Effects:
        line = " ".join([self.name, *self.arguments])
        is_writing_call = line.startswith(known.WRITING_CALLS)
        if self._is_dry(is_writing_call):
            return []
        if is_writing_call and not _only_shows_the_version(line):
            return self._outputs() or self._created()
        if self.name in known.ELSEWHERE:
            return self._fetched()
        if line.startswith(known.FREE_CALLS) or self._is_global():
            return []
        if self._only_installs():
            return []
        if self._has_rewriting_option():
            return self._rewritten()
        if self._has_creating_option():
            return [Unnamed(".")]
        if self.name in known.CHECKERS:
            return []
        if self.name in known.IN_PLACE_OPTIONS and self.name != "buf":
            return self._outputs()
        if self._is_formatter():
            return self._rewritten()
        return self._by_verbs()

    def _is_dry(self, is_writing_call: bool = False) -> bool:
        if self.name in known.TASK_RUNNERS and given(self.arguments, "-n -q --just-print"):
            return "-q" not in self.arguments or self.name == "make"
        if any(option.startswith("check-") for option in self.options):
            return True
        if values(self.arguments, "-o", "--output") in (["none"], ["show"]):
            return True
        dry = self.options & known.DRY_OPTIONS
        # With a value, these choose what is written, as in `add x --version 2`.
        if values(self.arguments, "--version", "--test") and dry <= {"version", "test"}:
            return not (is_writing_call or self._verb() in known.CREATING | known.REWRITING)
        if dry == {"diff"} and self.options & {"w", "write", "fix"} and self.name != "ruff":
            return False
        return bool(dry) or "-h" in self.arguments[-1:]

    def _is_global(self) -> bool:
        if self.name not in (*known.NODE_MANAGERS, "dotnet", "composer", "deno"):
            return False
        return bool(self.options & {"g", "global"}) or self.operands[:1] == ["global"]

    def _only_installs(self) -> bool:
        if self.name in known.CHECKERS:
            return False
        from cos.shell import installs

        words = operands(self.arguments, known.VALUED_OPTIONS + installs.VALUED_OPTIONS)
        return installs.only_installs(self.name, words, self.options, self.call.cwd)

    def _has_rewriting_option(self) -> bool:
        if self.options & known.REWRITING_OPTIONS:
            return True
        if self.name == "ktlint" and "format" in self.options:
            return True
        if self.name in known.IN_PLACE_OPTIONS:
            letters = known.IN_PLACE_OPTIONS[self.name]
            clusters = [word for word in self.arguments if len(word) <= 4 and "=" not in word]
            return has_letter(clusters, letters)
        return False

    def _has_creating_option(self) -> bool:
        if self.options & known.CREATING_OPTIONS:
            return True
        if "u" in self.options and self.name in known.UPDATE_WITH_U:
            return True
        for option in self.options:
            parts = set(known.parts(option))
            if parts & known.SNAPSHOT_WORDS and parts & {"update", "write", "regen", "accept"}:
                return True
        return False

    def _is_formatter(self) -> bool:
        is_named_so = self.name.endswith(("fmt", "format", "formatter"))
        if not (is_named_so or self.name in known.FORMATTERS) or self.name == "numfmt":
            return False
        # Without operands most read their input, and these letters ask only for a report.
        reports = given(self.arguments, "- -c -d -n") or given(self.arguments, "-mode --mode")
        return not reports and (bool(self.operands) or self.name in ("pint", "rector", "treefmt"))

    def _by_verbs(self) -> Effects:
        verb = self._verb()
        if verb in known.LOOKING or verb in known.RUNNING:
            return []
        if verb in known.REWRITING:
            # `buf format` prints, and `-l` and `-d` list and show what would change.
            if self.name == "buf" or self.arguments[-1:] in (["-"], ["-l"], ["-d"]):
                return []
            return self._rewritten()
        if verb:
            return self._outputs() or self._created()
        if self.name in ("yarn", "bundle") and not self.arguments:
            return [Unnamed(".")]  # Alone, they install.
        if self.name == "pre-commit" and self.operands[:1] == ["run"]:
            return self._rewritten()  # Most of its hooks are formatters.
        return self._outputs() or self._unknown()

    def _unknown(self) -> Effects:
        is_script = "." in self.name  # It is the project's own, and is run to try it out.
        if is_script or self.name in known.NODE_MANAGERS or not self.operands:
            return []
        from cos.shell import unknown_tools

        return unknown_tools.effects(self.call)

    def _verb(self) -> str:
        """The word that says what the command does; empty if none is known."""
        if self.name in known.TASK_RUNNERS:
            verbs = [_verb_in(task) for task in self.operands if "=" not in task]
            writing = (known.REWRITING | known.CREATING) - {"install", "ci", "up", "release"}
            return next((verb for verb in verbs if verb in writing), "build")
        words = [word for word in self.operands if not self._is_file(word)][:_MOST_VERBS]
        verbs = [_verb_in_program(self.name), *map(_verb_in, words)]
        if self.name in known.NODE_MANAGERS and words[:1] == ["run"] and words[1:2] == ["ci"]:
            return "test"
        for at, verb in enumerate(verbs):
            if not verb:
                continue
            # What `add` and its like are followed by is a package's name.
            following = words[at : at + 1]
            takes_a_name = verb in ("add", "install", "i", "remove", "new", "create", "g")
            if following and following[0] in known.LOOKING and not takes_a_name:
                return following[0]
            if verb == "ci" and self.name not in known.NODE_MANAGERS:
                return "test"
            return verb
        return ""

    def _is_file(self, word: str) -> bool:
        """A verb can share its name with a folder, as `test` does, but has no slash or ending."""
        if word.count(".") > 1 and "/" not in word and self.name == "mix":
            return False  # As in `mix phx.gen.html`.
        is_task = word.startswith(("deps.", "ecto.", "phx."))
        return not is_task and not word.replace(":", "").replace("-", "").isidentifier()

    def _rewritten(self) -> Effects:
        """The files and folders among the operands, or else the whole working folder."""
        endings = known.ENDINGS.get(self.name, ())
        effects: list[Effect] = []
        for word in self._targets():
            for path in _without_braces(word.removesuffix("...") or "."):
                is_folder = os.path.isdir(os.path.join(self.call.cwd, path))
                if is_folder or not os.path.splitext(path)[1]:
                    effects.append(Sweep(path, endings, is_mechanical=True))
                else:
                    effects.append(Named(path))
        return effects or [Sweep(".", endings, is_mechanical=True)]

    def _targets(self) -> list[str]:
        if self.name in known.TASK_RUNNERS:
            return []
        words = operands(self.arguments, known.VALUED_OPTIONS + " -t --transform")
        if self.name in ("yq", "tomlq"):
            return words[-1:]  # The expression before it can look like a path.
        # A verb such as `format` may also be a folder's name.
        if words and not self._is_file(words[0]):
            is_verb = _verb_in(words[0]) in known.REWRITING | {"check", "lint"}
            if is_verb:
                words = words[1:]
        return [word for word in words if is_path(word, self.call.cwd)]

    def _created(self) -> Effects:
        # A project that is made elsewhere, as by `cargo new /tmp/probe`, is no write here.
        places = [word for word in self.operands if os.path.isabs(word)]
        makes_folder = self._verb() in ("new", "init", "create", "") and self.operands
        if places and makes_folder:
            return [Unnamed(places[-1])]
        effects: list[Effect] = [Unnamed(".")]
        changes_packages = self._verb() in ("add", "remove", "rm", "uninstall", "require", "get")
        names_packages = self._verb() in ("install", "i") and len(self.operands) > 1
        if self.name in known.MANIFESTS and (changes_packages or names_packages):
            effects.append(Named(known.MANIFESTS[self.name]))
        return effects

    def _outputs(self) -> Effects:
        """The files that options such as `--output` name. `-o json` names a format instead."""
        paths = []
        for option in self.options:
            if option in known.OUTPUT_OPTIONS or option.endswith("_out"):
                for value in values(self.arguments, f"-{option}", f"--{option}"):
                    is_folder_option = "dir" in option.lower() or "dest" in option
                    if is_folder_option or is_path(value, self.call.cwd):
                        paths.append(value)
        effects: list[Effect] = []
        for path in sorted(paths):
            if os.path.isdir(os.path.join(self.call.cwd, path)):
                effects.append(Unnamed(path))
            else:
                effects += named([path])
        return effects

    def _fetched(self) -> Effects:
        """A client of a remote service writes here only when it copies from there."""
        for at, word in enumerate(self.operands):
            if word in ("cp", "sync", "rsync") and len(self.operands) > at + 2:
                target = self.operands[at + 2]
                if ":" not in target:
                    return [Unnamed(target) if target == "." else Named(target)]
        return []


def _verb_in_program(name: str) -> str:
    """The verb in a name such as `create-next-app`, `bump_version.sh` or `mockgen`."""
    stem = os.path.splitext(name)[0]
    if stem.endswith("gen") and len(stem) > 3:
        return "gen"
    verb = _verb_in(stem)
    # A linter's name does not end the search, since it may have a verb such as `fix`.
    if (verb in known.RUNNING and name == stem) or name == "setup.py":
        return ""
    return verb


def _verb_in(word: str) -> str:
    # Gradle's `:module:task` starts with the module's name.
    parts = known.parts(word.rpartition(":")[2] if word.startswith(":") else word)
    is_generator = parts[:1] == ["make"] and ":" in word  # As in `artisan make:model`.
    if len(parts) > 1 and not is_generator and not word.endswith((":set", ".get")):
        parts = [part for part in parts if part not in known.ONLY_AS_WHOLE_WORDS]
    # `test_update` tests something, whereas `test:update` renews what the tests expect.
    if parts[:1] == ["test"] and ":" not in word:
        return "test"
    for verbs in (known.LOOKING, known.REWRITING, known.CREATING, known.RUNNING):
        for part in parts:
            if part in verbs:
                return part
            if part.endswith("fmt") and verbs is known.REWRITING:
                return "fmt"
    return ""


def _only_shows_the_version(line: str) -> bool:
    return line.startswith("uv version -") and "--bump" not in line


def _without_braces(word: str) -> list[str]:
    """Formatters expand the braces in a quoted pattern themselves."""
    if "{" not in word:
        return [word]
    from cos.shell.words import alternatives

    return alternatives(word)
