"""The one reader: from the names of agent files to their scopes, their texts and their imports."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from cos.corpus.agent_files import formats, imports
from cos.corpus.agent_files.formats import Format, LeftOut, Match
from cos.corpus.agent_files.scope import Scope
from cos.corpus.agent_files.texts import PERSONAL, SUFFIXES, Skipped, is_personal, without_map
from cos.files import Unreadable, read_text
from cos.project import Project, ignored_by_git
from cos.record import Record


class Text(Record):
    """What one file says. Its origin is where it lies, behind any link."""

    origin: str
    raw: str

    @property
    def is_prose(self) -> bool:
        _, suffix = os.path.splitext(self.origin)
        is_agent_file = formats.recognise(self.origin) is not None
        return is_agent_file or suffix.lower() in (*SUFFIXES, ".txt", "")

    @property
    def markdown(self) -> str:
        if self.is_prose:
            return without_map(self.raw)
        return imports.fenced(self.raw)


class Import(Record):
    importer: str  # An origin.
    written: str
    origin: str


class Found(Record):
    """An agent file, under the name by which a tool finds it."""

    name: str
    match: Match
    scope: Scope  # Its imports share it.
    origin: str
    imports: tuple[Import, ...]  # Also those of what it imports, the nearest first.

    @property
    def kind(self) -> str:
        return self.match.format.kind

    @property
    def origins(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.origin, *(one.origin for one in self.imports)]))


class Reader:
    """Each file is read once. `read` fills the public attributes."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._ignored: dict[str, bool] = {}
        self.texts: dict[str, Text] = {}  # By origin.
        self.skipped: dict[str, Skipped] = {}  # By name.
        self.faults: dict[str, Unreadable] = {}  # Of the skipped files, those to be mended.
        self.incomplete: set[str] = set()  # Origins with an import that may exist, but is not read.
        # By the name of an agent file: its imports that could not be read, but may be one day.
        self.unread_imports: dict[str, set[str]] = {}
        self._imports: dict[tuple[str, str], list[tuple[str, str | Skipped]]] = {}

    def read(self, names: Iterable[str]) -> list[Found]:
        """The agent files among these, the shallowest first. Links come after all the others."""
        found = []
        for name in sorted(set(names), key=self._order):
            match = formats.recognise(name)
            if match and (one := self._agent_file(name, match)):
                found.append(one)
        return found

    def _order(self, name: str) -> tuple[bool, int, str]:
        return os.path.islink(self._project.path(name)), name.count("/"), name

    def _skip(self, name: str, why: str) -> None:
        self.skipped.setdefault(name, Skipped(name, why))

    def _fault(self, error: Unreadable) -> None:
        self._skip(error.name, f"line {error.line}: {error.cause}; {error.remedy}")
        self.faults.setdefault(error.name, error)

    def _text(self, name: str) -> Text | None:
        """If the file may not be read, the reason is noted."""
        path = self._project.path(name)
        origin = self._project.relative(path)
        if origin is None:
            self._skip(name, "it leads outside the project, so cos does not read it")
        elif not (os.path.isfile(path) and (name + origin).isprintable()):
            self._skip(name, "it leads to no file")
        elif is_personal(path):
            self._skip(name, PERSONAL)
        elif origin in self.texts:
            return self.texts[origin]
        else:
            try:
                self.texts[origin] = Text(origin, read_text(path, name))
            except Unreadable as error:
                self._fault(error)
            return self.texts.get(origin)
        return None

    def _agent_file(self, name: str, match: Match) -> Found | None:
        text = self._text(name)
        if text is None:
            return None
        try:
            scope = match.scope(text.markdown)
        except LeftOut as reason:
            self._skip(name, str(reason))
            return None
        except ValueError as error:
            cause = f"its scope cannot be read: {error}"
            self._fault(Unreadable(name, cause, "mend its front matter"))
            return None
        imported = self._all_imports(name, text, match.format)
        return Found(name, match, scope, text.origin, tuple(imported))

    def _all_imports(self, agent_file: str, text: Text, form: Format) -> list[Import]:
        """Level by level, since a file counts as deep as the shortest way to it."""
        found = []
        reached = {text.origin}
        level = [(agent_file, text)]
        for _ in range(form.deepest_import):
            onward = []
            for name, importer in level:
                for written, imported in self._imported_by(agent_file, name, importer, form):
                    found.append(Import(importer.origin, written, imported.origin))
                    if imported.origin not in reached:
                        reached.add(imported.origin)
                        onward.append((imported.origin, imported))
            level = onward
        for name, importer in level:
            for _, target in self._targets(name, importer, form):
                if isinstance(target, str) and target not in reached:
                    hops = form.deepest_import
                    self._skip(target, f"it is over {hops} imports deep, where no host loads it")
        return found

    def _imported_by(
        self, agent_file: str, name: str, importer: Text, form: Format
    ) -> list[tuple[str, Text]]:
        found = []
        for written, target in self._targets(name, importer, form):
            if isinstance(target, Skipped):
                self._skip(target.source, target.why)
                if target.source.startswith("~"):  # The host may well find it in the home folder.
                    self.incomplete.add(importer.origin)
                elif not target.source.startswith(("/", "..")):
                    self.unread_imports.setdefault(agent_file, set()).add(target.source)
            elif self._is_ignored(target) and not self._is_ignored(agent_file):
                # It is one person's, and may hold secrets that no other host was meant to get.
                self._skip(target, "git ignores it, so it is left to the host that imports it")
                self.incomplete.add(importer.origin)
                self.unread_imports.setdefault(agent_file, set()).add(target)
            elif text := self._text(target):
                found.append((written, text))
            else:
                self.incomplete.add(importer.origin)
                self.unread_imports.setdefault(agent_file, set()).add(target)
        return found

    def _is_ignored(self, name: str) -> bool:
        if name not in self._ignored:
            self._ignored[name] = bool(ignored_by_git(self._project, [name]))
        return self._ignored[name]

    def _targets(self, name: str, importer: Text, form: Format) -> list[tuple[str, str | Skipped]]:
        """Each import in one text as it is written, with the file that it means."""
        if not (form.imports and importer.is_prose):
            return []
        if (name, form.imports) not in self._imports:
            self._imports[name, form.imports] = self._find_targets(name, importer, form.imports)
        return self._imports[name, form.imports]

    def _find_targets(
        self, name: str, importer: Text, syntax: str
    ) -> list[tuple[str, str | Skipped]]:
        def resolved(matches: Iterable[re.Match[str]]) -> list[tuple[str, str | Skipped]]:
            found = []
            for match in matches:
                if target := imports.resolve(self._project, name, importer.origin, match[1]):
                    found.append((match[0], target))
            return found

        # Most texts name no file in this way, even in their code, and so need no parsing.
        if not resolved(re.finditer(syntax, importer.markdown)):
            return []
        return resolved(imports.find(importer.markdown, syntax))
