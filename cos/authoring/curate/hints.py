"""Signs that a section is needed less often than it loads. They are hints: the reader decides."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from cos.authoring.curate.places import Places, common_folder
from cos.corpus.agent_files.texts import SUFFIXES
from cos.corpus.grammar import Document, span
from cos.model import count, some


@dataclass(frozen=True)
class AboutPaths:
    places: tuple[str, ...]  # A folder ends in a slash.
    why: str


@dataclass(frozen=True)
class AboutCommands:
    commands: tuple[str, ...]
    why: str


@dataclass(frozen=True)
class Listing:
    why: str


@dataclass(frozen=True)
class Reference:
    why: str


Hint = AboutPaths | AboutCommands | Listing | Reference

_LISTING_TITLE = re.compile(
    r"(?i)\b(structure|layout|map|tree|directories|organi[sz]ation|(key|important) files"
    r"|entry ?points?|related|index|where)\b"
)
_REFERENCE_TITLE = re.compile(
    r"(?i)\b(references?|overview|architecture|stack|tooling|glossary|examples?|cheat ?sheet|faq"
    r"|troubleshooting|debugging|background|history|set-?up|installation|prerequisites|resources"
    r"|links|fixtures|helpers|flow|compatibility|getting started|environment|commands)\b"
)
_RULE_TITLE = re.compile(
    r"(?i)\b(rules?|guidelines|conventions?|polic(y|ies)|contracts?|requirements|pitfalls"
    r"|do not|don['’]t|never|must|always|updat(e|ing))\b"
)
# Such a section tells other tasks to change the place that it names, or to leave it alone.
_DUTY_TITLE = re.compile(
    r"(?i)\b(updat(e|ing)|keep(ing)?|changelog|changesets?|release notes|generated)\b"
)
_COMMANDS_BY_TITLE = (
    (r"pull requests?|prs?", ("gh pr", "git push")),
    (r"commit(s|ting)?", ("git commit",)),
    (r"push(es|ing)?", ("git push",)),
    (r"releas(es?|ing)", ("git tag", "gh release")),
    (r"(working on|fixing|filing|github) issues?", ("gh issue",)),
    (r"github cli", ("gh",)),
    (r"git", ("git",)),
)
_ORDER = re.compile(r"(?i)\b(must|never|always|do not|don['’]t|should|avoid|prefer|ensure)\b")
_BYTES_PER_ORDER = 600  # A text with more orders than this is a rule, whatever its form.
_LISTED = re.compile(
    r"[├└│]"  # A drawn tree.
    r"|^\s*(?:[-*+|]\s*)?[*`\[]*[\w.@-]+(?:/|\.[a-z]{1,4}\b)"  # A line that starts with a path.
    r"|\|\s*`[\w.@-]+/"  # A table's cell that does.
)
_SCRIPT = re.compile(r"(^|/)(scripts|bin)/.|\.sh$")
_SHELLS = ("bash", "sh", "shell", "console", "zsh")
_PROGRAM = re.compile(r"(?m)^(?:\$ )?(?:\w+=\S* +)*([a-z][\w-]*)(?= |$)")
_NO_SUBJECT = (
    "cd",
    "export",
    "echo",
    "source",
    "cat",
    "curl",
    "ls",
    "cp",
    "rm",
    "mkdir",
    "for",
    "if",
)
_MOST_PROGRAMS = 4
_SHORT = 600  # Bytes. In so little text, even one path says what it is about.


def orders_in(text: str) -> int:
    return len(_ORDER.findall(text))


class Section:
    def __init__(self, title: str, text: str, folder: str, places: Places) -> None:
        """`folder` is the one that the section's file governs."""
        self._title = title
        self._text = text
        self._folder = folder
        self._places = places
        self._document = Document(text)
        gives_few_orders = orders_in(text) * _BYTES_PER_ORDER <= len(text)
        # Nobody looks up an order that they do not know of.
        self._may_be_looked_up = gives_few_orders and not _RULE_TITLE.search(title)

    def by_title(self) -> Hint | None:
        """What a heading names is also the subject of the headings below it."""
        if _DUTY_TITLE.search(self._title):
            return None
        named = list(dict.fromkeys(self._places.named_in(self._title, self._folder)))
        if len(named) == 1 and not named[0].endswith("/"):
            # It tells how to use that file, or when to change it. By the edit, that is too late.
            if self._may_be_looked_up:
                return Reference(f"it describes {named[0]}")
            return None
        if named:
            return AboutPaths(tuple(named), f"its heading names {some(named)}")
        if named := self._folders_in_title():
            return AboutPaths(
                tuple(named), f"a word of its heading fits {some(named)} (a weak sign)"
            )
        for pattern, commands in _COMMANDS_BY_TITLE:
            if not self._folder and re.search(rf"(?i)\b({pattern})\b", self._title):
                return AboutCommands(commands, f"its heading is about `{commands[0]}`")
        return None

    def _folders_in_title(self) -> list[str]:
        folders = self._places.folders_in_title(self._title, self._folder)
        if not self._folder:
            return folders
        # Inside a package, "Logging" is more often about using logging/ than about changing it.
        if common_folder(self._named_code(), self._folder)[0].startswith(tuple(folders)):
            return folders
        return []

    def by_text(self) -> Hint | None:
        """The surest sign first."""
        commands = self._commands()
        if commands and orders_in(self._text):
            return None  # Such an order is mostly about the work that comes before the command.
        return self._listing() or commands or self._reference() or self._paths()

    def _listing(self) -> Listing | None:
        lines = [line for line in self._document.lines if line.strip()]
        listed = [line for line in lines if _LISTED.search(line)]
        share = sum(map(len, listed)) / max(1, len(self._text))
        least = 0.7
        if _LISTING_TITLE.search(self._title):
            least = 0.3
        if len(listed) >= 3 and share >= least and self._may_be_looked_up:
            return Listing(f"{len(listed)} of its {len(lines)} lines list files")
        return None

    def _commands(self) -> AboutCommands | Reference | None:
        scripts = ""
        for token in self._document.tokens:
            if token.type == "fence" and token.info.strip() in _SHELLS:
                scripts += token.content
        programs = Counter(name for name in _PROGRAM.findall(scripts) if name not in _NO_SUBJECT)
        if not programs or 2 * len(scripts) < len(self._text):
            return None
        names = tuple(name for name, _ in programs.most_common())
        why = f"it mostly shows how to run {some(names)}"
        # A command would bring a folder's section to the tasks in every other folder too.
        if self._folder or len(names) > _MOST_PROGRAMS:
            return Reference(why)
        return AboutCommands(names, why)

    def _reference(self) -> Reference | None:
        if not self._may_be_looked_up:
            return None
        for pattern in (_REFERENCE_TITLE, _LISTING_TITLE):
            if found := pattern.search(self._title):
                return Reference(f'its heading says "{found[0]}"')
        shown = 0
        for token in self._document.tokens:
            if token.type in ("fence", "table_open"):
                start, end = span(token)
                shown += sum(map(len, self._document.lines[start:end]))
        share = shown / max(1, len(self._text))
        if share >= 0.6:
            return Reference(f"{share:.0%} of it is tables or sample code")
        return None

    def _named_code(self) -> list[str]:
        """A document is mostly named to be read, and a script to be run, so neither counts."""
        found = []
        for place in self._places.named_in(self._text, self._folder):
            if not (place.endswith(SUFFIXES) or _SCRIPT.search(place)):
                found.append(place)
        return found

    def _paths(self) -> AboutPaths | None:
        if _DUTY_TITLE.search(self._title):
            return None
        named = self._named_code()
        folder, number = common_folder(named, self._folder)
        is_plain = len(self._text) <= _SHORT and named == [folder]
        if not folder or (number < 2 and not is_plain):
            return None
        # General rules name a script or an example in passing. Those for one folder open with it.
        opening = self._places.named_in(self._text.partition("\n")[0], self._folder)
        opens_with_it = any(place.startswith(folder) for place in opening)
        if _RULE_TITLE.search(self._title) and not opens_with_it:
            return None
        why = f"of {count(len(named), 'path')} that it names, {number} in {folder} (a weak sign)"
        return AboutPaths((folder,), why)
