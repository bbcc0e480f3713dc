"""What a command says of itself, by its options, its verbs and its name.

No list of programs can be complete, but their authors share a vocabulary.
"""

from __future__ import annotations

import os

from cos.shell import vocabulary as known
from cos.shell.options import given, has_letter, operands, values

_MOST_VERBS = 3  # As in `dotnet ef migrations add`, after the program's name.


class Wording:
    def __init__(self, program: str, arguments: list[str]) -> None:
        self.name = os.path.basename(program)
        self.arguments = arguments
        self.line = " ".join([self.name, *arguments])
        self.operands = self._operands(arguments)
        self.options: set[str] = set()  # Without their dashes.
        for word in arguments:
            name, _, value = word.partition("=")
            if word.startswith("-") and value not in ("false", "none", "no", "0"):
                self.options.add(name.lstrip("-"))

    def _operands(self, arguments: list[str]) -> list[str]:
        found = operands(arguments, known.VALUED_OPTIONS)
        if self.name in known.NODE_MANAGERS and found[:1] == ["workspace"]:
            return found[2:]
        return found

    def is_known_to_write(self) -> bool:
        return self.line.startswith(known.WRITING_CALLS) or self.name in known.GENERATORS

    def is_dry(self) -> bool:
        if self.name in known.TASK_RUNNERS and given(self.arguments, "-n -q --just-print"):
            # To make, `-q` is a question. To the others it means quiet.
            return "-q" not in self.arguments or self.name == "make"
        if any(option.startswith("check-") for option in self.options):
            return True
        if values(self.arguments, "-o", "--output") in (["none"], ["show"]):
            return True
        dry = self.options & known.DRY_OPTIONS
        # With a value, these choose what is written, as in `add x --version 2`.
        if values(self.arguments, "--version", "--test") and dry <= {"version", "test"}:
            return not (self.is_known_to_write() or self.verb() in known.WRITING)
        if dry == {"diff"} and self.options & {"w", "write", "fix"} and self.name != "ruff":
            return False
        return bool(dry) or "-h" in self.arguments[-1:]

    def is_global(self) -> bool:
        if self.name not in (*known.NODE_MANAGERS, "dotnet", "composer", "deno"):
            return False
        return bool(self.options & {"g", "global"}) or self.operands[:1] == ["global"]

    def sets_the_version(self) -> bool:
        """As `hatch version minor` does. Given no new one, such a command shows the version."""
        if "version" not in self.operands[:2]:
            return False
        if self.options & known.VERSION_STEPS:
            return True
        following = self.operands[self.operands.index("version") + 1 :]
        for word in following[:1]:
            if word in known.VERSION_STEPS or word.removeprefix("v")[:1].isdigit():
                return True
        # A version that the shell fills in is a new one too.
        return not "".join(following).isprintable()

    def has_rewriting_option(self) -> bool:
        if self.options & known.REWRITING_OPTIONS:
            return True
        if self.name == "ktlint" and "format" in self.options:
            return True
        if self.name in known.IN_PLACE_OPTIONS:
            letters = known.IN_PLACE_OPTIONS[self.name]
            clusters = [word for word in self.arguments if len(word) <= 4 and "=" not in word]
            return has_letter(clusters, letters)
        return False

    def has_creating_option(self) -> bool:
        if self.options & known.CREATING_OPTIONS:
            return True
        if "u" in self.options and self._updates_with_u():
            return True
        if any(option.startswith("generate-") for option in self.options):
            return True
        for word in self.arguments:
            name = word.partition("=")[0].lstrip("-")
            if word.startswith("-") and name in self.options:
                # The verb can be the value, as in `--inline-snapshot=fix`.
                parts = set(known.parts(word.replace("=", "-")))
                if parts & known.KEPT_RESULTS and parts & known.RENEWING and "no" not in parts:
                    return True
        return False

    def _updates_with_u(self) -> bool:
        return self.name in known.UPDATE_WITH_U or "outdated" in self.operands

    def is_formatter(self) -> bool:
        is_named_so = self.name.endswith(("fmt", "format", "formatter"))
        if not (is_named_so or self.name in known.FORMATTERS) or self.name == "numfmt":
            return False
        # These letters ask only for a report, and without operands most read their input.
        if given(self.arguments, "- -c -d -n -mode --mode"):
            return False
        return bool(self.operands) or self.name in ("pint", "rector", "treefmt")

    def verb(self) -> str:
        """The word that says what the command does; empty if none is known."""
        if self.name in known.TASK_RUNNERS:
            return self._verb_of_tasks()
        words = self._leading_words()
        if self.name in known.NODE_MANAGERS and words[:2] == ["run", "ci"]:
            return "test"
        verbs = [_verb_in_program(self.name), *map(verb_in, words)]
        for at, verb in enumerate(verbs):
            if not verb:
                continue
            following = "".join(words[at : at + 1])
            if _is_undone(verb, following):
                return following
            if verb == "ci" and self.name not in known.NODE_MANAGERS:
                return "test"
            return verb
        return ""

    def _verb_of_tasks(self) -> str:
        for task in self.operands:
            verb = verb_in(task)
            ends_a_build = verb in ("install", "ci", "up", "release")
            if "=" not in task and verb in known.WRITING and not ends_a_build:
                return verb
        return "build"

    def _leading_words(self) -> list[str]:
        """The operands that may be verbs. What follows `--` is for another program."""
        own = self.arguments
        if "--" in own:
            own = own[: own.index("--")]
        words = [word for word in self._operands(own) if not self.is_file(word)]
        return words[:_MOST_VERBS]

    def changes_no_files(self) -> bool:
        """Whether the verb is about a database, a cache or the like, as in `database update`."""
        parts = []
        for word in self._leading_words():
            parts += known.parts(word)
        verb = self.verb()
        if self.name in known.MIGRATORS and verb in ("migrate", "up", "rollback"):
            # They apply migrations, unless a second verb has them write a new one.
            return known.AUTHORING.isdisjoint(parts)
        if verb == "install" and self.name not in known.MANIFESTS:
            # As in `workload install`. But .NET notes a local tool in the project.
            return "install" in self.operands[1:2] and self.operands[0] != "tool"
        if verb not in known.MANAGING or verb not in parts:
            return False
        return not known.NOT_FILES.isdisjoint(parts[: parts.index(verb)])

    def is_file(self, word: str) -> bool:
        """A verb can share its name with a folder, as `test` does, but has no slash or ending."""
        if word.count(".") > 1 and "/" not in word and self.name == "mix":
            return False  # As in `mix phx.gen.html`.
        is_task = word.startswith(("deps.", "ecto.", "phx."))
        return not is_task and not word.replace(":", "").replace("-", "").isidentifier()


def _is_undone(verb: str, following: str) -> bool:
    """As in `migrate status`. But what follows `add` and its like is a name, such as `diff`."""
    if verb in ("add", "install", "i", "remove", "g"):
        return False
    if verb in ("new", "create"):
        return following in ("list", "search")
    return following in known.LOOKING


def _verb_in_program(name: str) -> str:
    """The verb in a name such as `create-next-app`, `bump_version.sh` or `mockgen`."""
    stem = os.path.splitext(name)[0]
    if stem.endswith("gen") and len(stem) > 3:
        return "gen"
    verb = verb_in(stem)
    # A linter's name does not end the search, since it may have a verb such as `fix`.
    if (verb in known.RUNNING and name == stem) or name == "setup.py":
        return ""
    if verb or name != stem:
        return verb
    # Names are also run together, as in `fixpack` and `annotaterb`.
    for start in known.STARTS_OF_NAMES:
        if stem.startswith(start):
            return start
    return ""


def verb_in(word: str) -> str:
    if word.startswith(":"):
        word = word.rpartition(":")[2]  # Gradle's `:module:task` starts with the module's name.
    parts = known.parts(word)
    if len(parts) > 1 and not _has_a_plain_verb(word, parts):
        parts = [part for part in parts if part not in known.ONLY_AS_WHOLE_WORDS]
    # `test_update` tests something, whereas `test:update` renews what the tests expect.
    if parts[:1] == ["test"] and ":" not in word:
        return "test"
    for verbs in (known.LOOKING, known.REWRITING, known.CREATING, known.RUNNING):
        for part in parts:
            if part in verbs:
                return part
            if _verb_in_compound(part) in verbs:
                return _verb_in_compound(part)
    return ""


def _verb_in_compound(part: str) -> str:
    """As in `scalafmt`, `scalafix` and `genspider`."""
    if part.startswith(known.NO_COMPOUNDS):
        return ""
    if part.endswith(("fmt", "fix")):
        return part[-3:]
    if part.startswith("gen"):
        return "gen"
    return ""


def _has_a_plain_verb(word: str, parts: list[str]) -> bool:
    """Whether a short word such as `make` or `set` is surely the verb of a longer name."""
    if "make" in parts and ":" in word:
        return True  # As in `artisan make:model`.
    if {"set", "use"}.intersection(parts) and {"version", "versions"}.intersection(parts):
        return True
    return word.endswith((":set", ".get")) or word == "patch-commit"
