"""The compiled corpus.

It is a cache: it follows the files by itself, and is rebuilt when it is damaged.
"""

from __future__ import annotations

import json
import os

from cos.corpus.agent_files import places
from cos.files import UNSETTLED, stamp
from cos.model import EVERY_FILE, OWNER, Audience, Problem, Rule, Settings, tuples
from cos.project import CONFIG, Project, User, current_user
from cos.store import database
from cos.store.database import sqlite3

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, TypeVar

    from cos.store.watch import Watch

    Item = TypeVar("Item")

FORMAT = 11  # Raise it whenever the schema changes, or what a file compiles to.
EACH = "(SELECT value FROM json_each(?))"  # The items of one parameter, which is a JSON list.
# The errors after which a file may hold rules, or text, that the index lacks.
INCOMPLETE = "code IN ('unreadable-file', 'merge-conflict', 'unclosed-block', 'nested-too-deep')"
_TUPLE_FIELDS = ("tags", "children", "requires", "trail", "conditions")
_TUPLE_COLUMNS = tuple(map(Rule.names.index, _TUPLE_FIELDS))
_COLUMNS = ", ".join(Rule.names)
_COLUMNS_WITHOUT_TEXT = _COLUMNS.replace(" text,", " '',")


class Index:
    def __init__(
        self,
        project: Project,
        *,
        source: Project | None = None,
        user: User | None = None,
        audience: Audience = OWNER,
        thorough: bool = True,
        keep: bool = True,
        quiet: bool = False,
        patience: float = 8.0,
    ) -> None:
        """Open the index, and bring it up to date.

        With `source`, another checkout or a kept copy, cos.toml and the rule files are read there
        and the index is kept there. `project` is still the one whose ledger and paths count.

        Each `audience` gets other agent files, and so has an index of its own. In a project with
        no agent files, the owner's serves them all.

        `user` says whose config applies; by default the environment does. Without `thorough`,
        only the config and the folders are looked at, whatever the corpus's size. Without `keep`,
        a project that has no index yet does not get one. With `quiet`, long work shows no progress.
        """
        self.project = project
        self.source = source or project
        self.user = user or current_user()
        self.settings = Settings()
        self.audience = audience
        self.has_agent_files = False
        self.checks_digest = ""  # It changes with the checks, and is empty if there are none.
        self._is_foreign = False  # The folder `rules` is someone else's.
        self._compiled_for = OWNER
        if os.path.exists(self._path_for(audience)) or not self._may_read_agent_files():
            self._compiled_for = audience
        self.path = self._path_for(self._compiled_for)
        self._keep = keep
        self._quiet = quiet
        self._patience = patience
        self._has_seen_every_file = False
        self.db = self._open()
        try:
            self._follow_the_files(thorough)
        except BaseException:
            self.close()
            raise

    def refresh(self) -> None:
        """Look at every rule file, if opening the index did not."""
        if not self._has_seen_every_file:
            self._follow_the_files(thorough=True)

    def notice(self, paths: Iterable[str]) -> None:
        """Take in the agent files above these paths that have come or changed.

        A folder ends in a slash, and also stands for the agent files below it.
        """
        if not self.reads_agent_files:
            return
        folders: dict[str, None] = {}
        starts = []
        for path in paths:
            folders.update(dict.fromkeys(places.folders_above(path)))
            if path == EVERY_FILE:
                starts.append("")
            elif path.endswith("/") and path != "./" and os.path.isdir(self.source.path(path)):
                starts.append(path)
        if folders and self._mending(lambda: self._look_around(list(folders), starts)):
            self._follow_the_files(thorough=True)

    @property
    def rule_folders(self) -> tuple[str, ...]:
        """Those of the settings, unless they are someone else's."""
        if self._is_foreign:
            return ()
        return self.settings.rules

    def assume_rule_folder(self, folder: str) -> None:
        """Plan with a new, empty rule folder, before cos.toml names it."""
        self.settings = self.settings.but(rules=(folder,))
        self._is_foreign = False

    @property
    def reads_agent_files(self) -> bool:
        is_someone_elses = self._is_foreign and not self._compiled_for.is_invited
        return self.settings.agent_files and self._may_read_agent_files() and not is_someone_elses

    def walk_problems(self) -> list[Problem]:
        """What is wrong in the rule folders themselves, such as a link that leads outside."""
        if self._is_foreign:
            return []
        return [Problem(**fields) for fields in self.note("walk") or ()]

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Index:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def progress(self, items: Sequence[Item], label: str, least: int = 300) -> Iterable[Item]:
        """The items, with a progress bar on the terminal if there are at least `least`."""
        if self._quiet:
            return items
        from cos.terminal import progress

        return progress(items, label, least)

    # SQL, for the named queries in this package.

    def rows(self, sql: str, *values: Any) -> list[Any]:
        rows: list[Any] = self._mending(lambda: self._run(sql, values))
        return rows

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def select(
        self, where: str = "1", *values: Any, table: str = "rules", text: bool = True
    ) -> list[Rule]:
        columns = _COLUMNS if text else _COLUMNS_WITHOUT_TEXT
        query = f"SELECT {columns} FROM {table} WHERE {where} ORDER BY file, line"
        return [_rule(list(row)) for row in self.rows(query, *values)]

    def problems(self, where: str = "1", *values: Any) -> list[Problem]:
        rows = self.rows(f"SELECT * FROM problems WHERE {where}", *values)
        return [Problem(*row) for row in rows]

    # Values that are kept with the index.

    def note(self, key: str) -> Any:
        """A value kept with the index, or None."""
        found = self.column("SELECT value FROM notes WHERE key = ?", key)
        if not found:
            return None
        return json.loads(found[0])

    def derived(self, key: str, compute: Callable[[], Any]) -> Any:
        """A JSON value that follows from the corpus and the config, kept until either changes."""
        value = self.note(key)
        if value is not None:
            return value
        if self.db.in_transaction:
            return json.loads(json.dumps(compute()))  # It serves another derived value.
        text = ""

        def keep() -> None:
            nonlocal text
            text = json.dumps(compute())
            self._run("INSERT OR REPLACE INTO notes VALUES (?, ?)", (key, text))

        self._mending(lambda: self.write(keep))
        # Not read back: another process may have recompiled, and dropped the note already.
        return json.loads(text)

    # Rules and files.

    def rules(self, ids: Iterable[str], unattended: bool = False) -> list[Rule]:
        """Every definition of these ids, in file order."""
        wanted = json.dumps(list(ids))
        found = self.select(f"id IN {EACH}", wanted)
        if not unattended:
            return found
        variants = {}
        for rule in self.select(f"id IN {EACH}", wanted, table="unattended"):
            variants[rule.file, rule.line] = rule
        return [variants.get((rule.file, rule.line), rule) for rule in found]

    def outlines(self) -> list[Rule]:
        """Every rule without its text, in file order."""
        return self.select(text=False)

    def by_id(self) -> dict[str, Rule]:
        """Every rule without its text, last first. Of two with one id, the first counts."""
        return {rule.id: rule for rule in reversed(self.outlines())}

    def has_rules(self) -> bool:
        return bool(self.rows("SELECT 1 FROM rules LIMIT 1"))

    def replacements(self) -> dict[str, str]:
        """What each retired id stands for today. One in a circle stands for itself."""
        direct = dict(self.rows("SELECT id, replaced_by FROM rules WHERE replaced_by != ''"))
        found = {}
        for old, new in direct.items():
            seen = {old}
            while new in direct and new not in seen:
                seen.add(new)
                new = direct[new]
            found[old] = new
        return found

    def described_files(self) -> list[tuple[str, str, str]]:
        """The path, title and description of each file that holds a live rule, by path."""
        return self.rows(
            """SELECT path, title, description FROM files
            WHERE path IN (SELECT file FROM rules WHERE replaced_by = '') ORDER BY path"""
        )

    def unread_files(self) -> list[str]:
        """Those that could not be read whole."""
        return list(dict.fromkeys(problem.file for problem in self.reading_errors()))

    def reading_errors(self) -> list[Problem]:
        return self.walk_problems() + self.problems(INCOMPLETE)

    def problems_with_checks(self) -> list[Problem]:
        return self.problems("code = 'bad-check'")

    def always(self) -> list[str]:
        return self.column("SELECT rule FROM always ORDER BY rule")

    # Keeping the index true and whole.

    def write(self, change: Callable[[], None]) -> None:
        """Apply a change in one transaction: on disk if that can be written, else in memory."""
        try:
            self._transact(change)
        except sqlite3.OperationalError as error:
            if database.code(error) == sqlite3.SQLITE_ERROR:
                raise  # The statement is at fault, not the disk.
            disk = self.db
            self.db = _in_memory()
            if not _is_busy(error):
                try:
                    disk.backup(self.db)
                except sqlite3.OperationalError:
                    pass  # Then everything is compiled afresh.
            disk.close()
            self._update(thorough=True)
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
        # A link that came with a repository must not make cos write elsewhere.
        is_linked = os.path.islink(self.path) or os.path.islink(self.source.cache)
        if os.path.isfile(self.path) and not is_linked:
            try:
                return database.connect(self.path, "rw")
            except sqlite3.OperationalError:
                pass
        return _in_memory()

    def _create(self) -> None:
        """Move to disk, where the project can be written."""
        try:
            self.source.prepare(self.source.cache)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, 0o644))
        except OSError:
            return
        self.db.close()
        self.db = self._open()

    def _mending(self, work: Callable[[], Any]) -> Any:
        """Do some work. If the index proves damaged or stays locked, do it on a new one."""
        try:
            return work()
        except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
            if self.db.in_transaction:
                raise  # Whoever began it starts again.
            self.db.close()
            self.db = _in_memory()
            if not (_is_busy(error) or os.path.islink(self.source.cache)):
                try:
                    os.unlink(self.path)
                except OSError:
                    pass
            self._update(thorough=True)
            return work()

    def _follow_the_files(self, thorough: bool) -> None:
        self._mending(lambda: self._update(thorough))
        if self.has_agent_files and self._compiled_for != self.audience:
            self._part_from_the_owners()
            self._mending(lambda: self._update(thorough=True))

    def _part_from_the_owners(self) -> None:
        """A copy to start from spares the rule folders a second compiling."""
        owners = self.db
        is_kept = self._keep and os.path.isfile(self.path)
        self._compiled_for = self.audience
        self.path = self._path_for(self.audience)
        if is_kept and not os.path.islink(self.source.cache):
            database.copy_unless_there(owners, self.path)
        self.db = self._open()
        if not self._stored_notes():
            owners.backup(self.db)
        owners.close()

    def _update(self, thorough: bool) -> None:
        notes = self._stored_notes()
        root = self.source.root
        own_config = stamp(self.source.path(CONFIG))
        user_config = stamp(self.user.config)
        # The root's inode keeps an index that came with a repository from vouching for itself.
        origin = [root, os.stat(root).st_ino, own_config, user_config, repr(self._compiled_for)]
        is_known = notes.get("origin") == origin
        if is_known:
            self.settings = Settings(**tuples(notes["settings"]))
            self._is_foreign, self.has_agent_files, self.checks_digest = notes["outcome"]
            if not thorough and self._folders_are(notes["folders"]):
                return
        elif own_config or user_config:
            from cos.corpus import config

            self.settings = config.load(self.source, self.user)
        from cos.store.sources import Sources

        sources = Sources(self.source, self.settings)
        self._has_seen_every_file = True
        current = {
            "origin": origin,
            "settings": vars(self.settings),
            "folders": sources.folders,
            "walk": [problem.fields() for problem in sources.problems],
        }
        is_in_use = bool(sources.files or own_config) or self._has_signs_of_agents()
        may_search = is_in_use or bool(self.source.git_top) or self.source != self.project
        has_changes = bool(notes) and self._agent_files_have_changed(may_search)
        if is_known and notes["folders"] == current["folders"] and notes["walk"] == current["walk"]:
            stored = dict(self._run("SELECT path, stamp FROM stamps"))
            if stored == sources.files and UNSETTLED not in stored.values() and not has_changes:
                return
        if self._keep and is_in_use and not os.path.exists(self.path):
            self._create()
        from cos.store import compiler

        job = compiler.Job(
            project=self.source,
            settings=self.settings,
            audience=self._compiled_for,
            sources=sources,
            watch=self._watch(),
            may_search=may_search,
            progress=self.progress,
        )
        self.write(lambda: compiler.bring_up_to_date(self.db, job, current))
        self._is_foreign, self.has_agent_files, self.checks_digest = self._stored_notes()["outcome"]

    def _stored_notes(self) -> dict[str, Any]:
        """What the index was compiled from, and what came of it; nothing if it is new."""
        if not self._run("SELECT 1 FROM sqlite_master WHERE name = 'notes'"):
            return {}
        query = """SELECT * FROM notes
            WHERE key IN ('origin', 'settings', 'folders', 'walk', 'outcome')"""
        return {key: json.loads(value) for key, value in self._run(query)}

    def _watch(self) -> Watch:
        from cos.store.watch import Watch

        return Watch(self._run, self.source)

    def _may_read_agent_files(self) -> bool:
        """Whether a rule folder is cos's own shows only when it is compiled."""
        return self.audience.is_invited or os.path.isdir(self.source.path("rules"))

    def _has_signs_of_agents(self) -> bool:
        """What lies in the home folder is the user's own, and makes no project of it."""
        if not self.audience.is_invited or self.source.root == self.user.home:
            return False
        return bool(self.audience.main_files or places.governing(self.source.root, ""))

    def _agent_files_have_changed(self, may_search: bool) -> bool:
        if not self.reads_agent_files:
            return False
        # A host's agents do not wait for a search. They come upon a new file as they work.
        starts = [""] if may_search and not self.audience.main_files else []
        return self._look_around([""], starts) or self._watch().is_outdated()

    def _look_around(self, folders: list[str], starts: list[str]) -> bool:
        """Whether the agent files of these folders, or those from `starts` down, have changed."""
        watch = self._watch()
        if changed := list(filter(watch.needs_a_search, starts)):
            self.write(lambda: watch.search(*changed))
        if unknown := watch.unknown_in(folders):
            self.write(lambda: watch.add(unknown))
        return watch.is_outdated(None if starts else folders)

    def _path_for(self, audience: Audience) -> str:
        return os.path.join(self.source.cache, _file_name(self.user, audience))

    def _folders_are(self, stamps: dict[str, int]) -> bool:
        return all(stamp(self.source.path(folder)) == old for folder, old in stamps.items())


def _file_name(user: User, audience: Audience) -> str:
    """Each user config has its own index, or a program without it would undo a hook's work."""
    stem = f"index-{FORMAT}-{audience.name}".rstrip("-")
    if not audience.is_invited:
        stem += "-uninvited"
    if not os.path.exists(user.config):
        return f"{stem}.db"
    # A remainder is digest enough, and the hook need not import one.
    digest = int.from_bytes(os.fsencode(f"{user.config}\0{user.home}")) % 4_294_967_291
    return f"{stem}-{digest:08x}.db"


def _in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None)


def _is_busy(error: Exception) -> bool:
    return isinstance(error, sqlite3.Error) and database.code(error) == sqlite3.SQLITE_BUSY


def _rule(values: list[Any]) -> Rule:
    for at in _TUPLE_COLUMNS:  # The compiler ends each of their parts with a newline.
        values[at] = tuple(values[at].split("\n")[:-1])
    return Rule(*values)
