"""Noticing that an agent file has come, gone or changed, without searching the whole project.

The table `watched` has each file on which the agent files' rules depend, with its stamp and the
folder for which it matters. A file that is newly found gets a row that is out of date, and the
compiler does the rest. The table `tree` has the stamps of the folders at the last search.
"""

from __future__ import annotations

import json
import os
import time

from cos.corpus.agent_files import places
from cos.files import UNSETTLED, stamp, stamp_since
from cos.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, Literal

    Run = Callable[[str, Sequence[Any]], list[Any]]
    # A name that a tool may read; one in a folder that is not searched, such as an ignored one;
    # the file behind a link; and an import, a lock file or a settings file.
    Role = Literal["agent-file", "passed-over", "linked", "companion"]

_IN_FOLDERS = "folder IN (SELECT value FROM json_each(?))"
_BELOW = "{0} >= ?1 AND {0} < ?1 || char(1114111)"


class Watch:
    def __init__(self, run: Run, project: Project) -> None:
        self._run = run
        self._project = project

    def is_outdated(self, folders: list[str] | None = None) -> bool:
        """Whether a file has changed that matters for these folders, or for any."""
        if folders is None:
            rows = self._run("SELECT DISTINCT name, stamp FROM watched", ())
        else:
            query = f"SELECT DISTINCT name, stamp FROM watched WHERE {_IN_FOLDERS}"
            rows = self._run(query, (json.dumps(folders),))
        return self._any_differs(rows)

    def _any_differs(self, stamps: list[tuple[str, int]]) -> bool:
        root = os.path.join(self._project.root, "")
        return any(stamp(root + name) != old for name, old in stamps)

    def unknown_in(self, folders: list[str]) -> list[tuple[str, str]]:
        """The agent files of these folders that have no row yet, each after its folder."""
        present = []
        for folder in folders:
            present += [(folder, name) for name in places.governing(self._project.root, folder)]
        if not present:
            return []
        query = f"""SELECT folder, name FROM watched
            WHERE {_IN_FOLDERS} AND role IN ('agent-file', 'passed-over')"""
        known = set(self._run(query, (json.dumps(folders),)))
        return [row for row in present if row not in known and row[1].isprintable()]

    def add(self, found: list[tuple[str, str]]) -> None:
        from cos.corpus.agent_files import tree

        for folder in {folder for folder, _ in found}:
            is_searched = tree.is_searched(self._project, folder)
            names = [name for its_folder, name in found if its_folder == folder]
            self._expect(folder, names, "agent-file" if is_searched else "passed-over")

    def _expect(self, folder: str, names: Iterable[str], role: Role) -> None:
        for name in names:
            self._run("DELETE FROM watched WHERE folder = ? AND name = ?", (folder, name))
            self._run("INSERT INTO watched VALUES (?, ?, ?, ?)", (folder, name, role, UNSETTLED))

    def needs_a_search(self, start: str) -> bool:
        """Whether a folder from `start` down has gained or lost an entry since the last search."""
        rows = self._run(f"SELECT name, stamp FROM tree WHERE {_BELOW.format('name')}", (start,))
        return not rows or self._any_differs(rows)

    def search(self, *starts: str) -> None:
        for start in starts:
            self._search(start)

    def _search(self, start: str) -> None:
        from cos.corpus.agent_files import tree

        began = time.time_ns()
        query = f"SELECT folder, name FROM watched WHERE {_BELOW.format('folder')} AND role = ?2"
        gone = set(self._run(query, (start, "agent-file")))
        # The start has a row even if it is passed over, so that it is not asked about again.
        stamped = [start]
        for folder, entries in tree.walk(self._project, start):
            stamped.append(folder)
            if ".gitignore" in entries:
                stamped.append(f"{folder}.gitignore")
            for name in places.among(self._project.root, folder, entries):
                if (folder, name) in gone:
                    gone.remove((folder, name))
                elif name.isprintable():
                    self._expect(folder, [name], "agent-file")
        for folder, name in gone:
            self._expect(folder, [name], "passed-over")
        self._run(f"DELETE FROM tree WHERE {_BELOW.format('name')}", (start,))
        stamps = {name: stamp_since(self._project.path(name), began) for name in stamped}
        self._run("INSERT INTO tree SELECT key, value FROM json_each(?)", (json.dumps(stamps),))

    def with_role(self, *roles: Role) -> list[tuple[str, str]]:
        """The folder and the name of each such file."""
        query = "SELECT folder, name FROM watched WHERE role IN (SELECT value FROM json_each(?))"
        return self._run(query, (json.dumps(roles),))

    def keep_only(self, *roles: Role) -> None:
        rows = [(*row, role) for role in roles for row in self.with_role(role)]
        self.replace(rows, time.time_ns())

    def replace(self, rows: Iterable[tuple[str, str, Role]], began: int) -> None:
        """These files were read, from the time `began` on."""
        self._run("DELETE FROM watched", ())
        for folder, name, role in dict.fromkeys(rows):
            path = self._project.path(name)
            if role == "companion" or os.path.lexists(path):
                values = folder, name, role, stamp_since(path, began)
                self._run("INSERT INTO watched VALUES (?, ?, ?, ?)", values)
