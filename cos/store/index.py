"""The compiled corpus. It is a cache: it follows the files by itself, and is rebuilt when damaged."""

from __future__ import annotations

import json
import os
import sqlite3

from cos.files import stamp
from cos.model import Problem, Rule, Settings, tuples
from cos.project import CONFIG, Project, user_config
from cos.store import database
from cos.store.sources import UNSETTLED, Sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

FORMAT = 3  # Raise it whenever the schema changes, or what a file compiles to.
EACH = "(SELECT value FROM json_each(?))"
# The errors after which a file may hold rules, or text, that the index lacks.
INCOMPLETE = "code IN ('unreadable-file', 'merge-conflict', 'unclosed-block', 'nested-too-deep')"
_TUPLES = [
    Rule.names.index(name) for name in ("tags", "children", "requires", "trail", "conditions")
]


class Index:
    def __init__(
        self,
        project: Project,
        *,
        source: Project | None = None,
        thorough: bool = True,
        keep: bool = True,
        patience: float = 8.0,
    ) -> None:
        """Without `thorough`, only the config and the folders are looked at, whatever the corpus's size.

        Without `keep`, a project that has no index yet does not get one.

        With `source`, another checkout or a kept copy, cos.toml and the rule files are read there
        and the index is kept there. `project` is still the one whose ledger and paths count.
        """
        self.project = project
        self.source = source or project
        self._keep = keep
        self._patience = patience
        self.path = os.path.join(self.source.cache, f"index-{FORMAT}.db")
        self.settings = Settings()
        self.db = self._open()
        self._fresh = False
        self._mending(lambda: self._update(thorough))

    def refresh(self) -> None:
        if not self._fresh:
            self._mending(lambda: self._update(True))

    def rows(self, sql: str, *values: Any) -> list[Any]:
        rows: list[Any] = self._mending(lambda: self._run(sql, values))
        return rows

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def note(self, key: str) -> Any:
        """A value kept with the index, or None."""
        found = self.column("SELECT value FROM notes WHERE key = ?", key)
        return json.loads(found[0]) if found else None

    def derived(self, key: str, compute: Callable[[], Any]) -> Any:
        """A JSON value that follows from the corpus and the config alone, kept until either changes."""

        def keep() -> None:
            self._run("INSERT OR REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(compute())))

        if self.note(key) is None:
            self._mending(lambda: self.write(keep))
        return self.note(key)

    def rules(self, ids: Iterable[str], unattended: bool = False) -> list[Rule]:
        """Every definition of these ids, in file order."""
        wanted = json.dumps(list(ids))
        found = self.select(f"id IN {EACH}", wanted)
        if unattended:
            firm = {
                (rule.file, rule.line): rule
                for rule in self.select(f"id IN {EACH}", wanted, table="firm")
            }
            found = [firm.get((rule.file, rule.line), rule) for rule in found]
        return found

    def select(
        self, where: str = "1", *values: Any, table: str = "rules", text: bool = True
    ) -> list[Rule]:
        columns = ", ".join(name if text or name != "text" else "''" for name in Rule.names)
        rows = self.rows(
            f"SELECT {columns} FROM {table} WHERE {where} ORDER BY file, line", *values
        )
        return [_rule(list(row)) for row in rows]

    def by_id(self) -> dict[str, Rule]:
        """Every rule without its text, last first. Of two with one id, the first counts."""
        return {rule.id: rule for rule in reversed(self.select(text=False))}

    def unread_files(self) -> list[str]:
        """Those that could not be read whole."""
        return self.column(f"SELECT DISTINCT file FROM problems WHERE {INCOMPLETE}")

    def problems(self, where: str = "1", *values: Any) -> list[Problem]:
        return [
            Problem(*row) for row in self.rows(f"SELECT * FROM problems WHERE {where}", *values)
        ]

    def has_rules(self) -> bool:
        return bool(self.rows("SELECT 1 FROM rules LIMIT 1"))

    def replacements(self) -> dict[str, str]:
        """Each retired id to the one that it stands for today. One in a circle stands for itself."""
        direct, found = (
            dict(self.rows("SELECT id, replaced_by FROM rules WHERE replaced_by != ''")),
            {},
        )
        for old, new in direct.items():
            seen = {old}
            while new in direct and new not in seen:
                seen.add(new)
                new = direct[new]
            found[old] = new
        return found

    def always(self) -> list[str]:
        return self.column("SELECT rule FROM always ORDER BY rule")

    def governing(self, path: str) -> list[str]:
        """The rules whose globs match a path. A folder ends in a slash, and stands for a new file in it.

        A folder other than the root also stands for whatever is governed further down.
        """
        below = []
        if path.endswith("/"):
            folder = path.removeprefix("./")
            path = folder + "\x01"
            below = (
                self.column(
                    "SELECT rule FROM globs WHERE folder > ?1 AND folder < ?1 || char(1114111)",
                    folder,
                )
                if folder
                else []
            )
        folders = ["", *(path[: at + 1] for at, char in enumerate(path) if char == "/")]
        sql = f"""SELECT rule, regex FROM globs
            WHERE folder IN {EACH} AND substr(?, -length(suffix), length(suffix)) = suffix"""
        candidates = self.rows(sql, json.dumps(folders), path)
        if not (candidates or below):
            return []
        import re

        return sorted({*below, *(rule for rule, regex in candidates if re.match(regex, path))})

    def globs_in(self, folder: str) -> list[tuple[str, str]]:
        """The rule and the regex of each glob that starts in this very folder.

        The folder ends in a slash, or is empty for the root.
        """
        return self.rows("SELECT rule, regex FROM globs WHERE folder = ?", folder)

    def described_files(self) -> list[tuple[str, str, str]]:
        """The path, title and description of each file that holds a live rule, by path."""
        return self.rows(
            """SELECT path, title, description FROM files
            WHERE path IN (SELECT file FROM rules WHERE replaced_by = '') ORDER BY path"""
        )

    def commanding(self, command: str) -> list[tuple[str, str]]:
        """The rules that govern a command, each with the first words by which it does."""
        sql = "SELECT rule, words FROM commands WHERE program = ? AND substr(?, 1, length(words) + 1) = words || ' '"
        return sorted(self.rows(sql, command.partition(" ")[0], command + " "))

    def write(self, change: Callable[[], None]) -> None:
        """Apply a change in one transaction: on disk if that can be written, else to a copy in memory."""
        try:
            self._transact(change)
        except sqlite3.OperationalError as error:
            if database.code(error) == sqlite3.SQLITE_ERROR:
                raise
            disk, self.db = self.db, sqlite3.connect(":memory:", isolation_level=None)
            if database.code(error) != sqlite3.SQLITE_BUSY:
                try:
                    disk.backup(self.db)
                except sqlite3.OperationalError:
                    pass  # Then everything is compiled afresh.
            disk.close()
            self._update(True)
            self._transact(change)

    def _transact(self, change: Callable[[], None]) -> None:
        self._run("BEGIN IMMEDIATE")
        try:
            change()
            self._run("COMMIT")
        finally:
            self.db.rollback()

    def _run(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return database.patiently(self.db, self.path, self._patience, sql, values)

    def _open(self) -> sqlite3.Connection:
        if os.path.isfile(self.path) and not (
            os.path.islink(self.path) or os.path.islink(self.source.cache)
        ):
            try:
                return database.connect(self.path, "rw")
            except sqlite3.OperationalError:
                pass
        return sqlite3.connect(":memory:", isolation_level=None)

    def _create(self) -> None:
        """Move to disk, where the project can be written."""
        try:
            self.source.prepare(self.source.cache)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, 0o644))
        except OSError:
            return
        self.db = self._open()

    def _mending(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
            if self.db.in_transaction:
                raise  # Whoever began it starts again.
            self.db.close()
            self.db = sqlite3.connect(":memory:", isolation_level=None)
            try:
                busy = (
                    isinstance(error, sqlite3.Error) and database.code(error) == sqlite3.SQLITE_BUSY
                )
                if not (busy or os.path.islink(self.source.cache)):
                    os.unlink(self.path)
            except OSError:
                pass
            self._update(True)
            return work()

    def _update(self, thorough: bool) -> None:
        notes = {}
        if self._run("SELECT 1 FROM sqlite_master WHERE name = 'notes'"):
            wanted = "SELECT key, value FROM notes WHERE key IN ('origin', 'settings', 'folders', 'walk')"
            notes = {key: json.loads(value) for key, value in self._run(wanted)}
        root = self.source.root
        # The root's inode keeps an index that came with a repository from vouching for itself.
        origin = [
            root,
            os.stat(root).st_ino,
            stamp(self.source.path(CONFIG)),
            stamp(user_config()),
        ]
        known = notes.get("origin") == origin
        if known:
            self.settings = Settings(**tuples(notes["settings"]))
            if not thorough and all(
                stamp(self.source.path(f)) == s for f, s in notes["folders"].items()
            ):
                return
        elif origin[2] or origin[3]:
            from cos.corpus import config

            self.settings = config.load(self.source)
        sources = Sources(self.source, self.settings)
        self._fresh = True
        current = {
            "origin": origin,
            "settings": vars(self.settings),
            "folders": sources.folders,
            "walk": [problem.fields() for problem in sources.problems],
        }
        if known and all(notes[key] == current[key] for key in ("folders", "walk")):
            stored = dict(self._run("SELECT path, stamp FROM files"))
            if stored == sources.files and UNSETTLED not in stored.values():
                return
        if self._keep and not os.path.exists(self.path) and (sources.files or origin[2]):
            self._create()
        from cos.store.compiler import bring_up_to_date

        self.write(lambda: bring_up_to_date(self.db, self.source, sources, current))


def _rule(values: list[Any]) -> Rule:
    for at in _TUPLES:  # The compiler ends each of their parts with a newline.
        values[at] = tuple(values[at].split("\n")[:-1])
    return Rule(*values)
