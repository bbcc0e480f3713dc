"""The files that govern a round's agent, and which it may therefore not change."""

from __future__ import annotations

import os

from cos.corpus.agent_files import places
from cos.loop.workspace import Workspace
from cos.project import CONFIG, within
from cos.store import authoring as queries
from cos.store.index import Index


class Governing:
    """All paths start at the top of the checkout."""

    def __init__(self, workspace: Workspace) -> None:
        index = Index(workspace.home)
        self._root = workspace.from_root(".")
        self._reads_agent_files = index.settings.agent_files
        rule_folders = set(index.rule_folders) - {"."}
        self._rules = [workspace.from_root(name) for name in (CONFIG, *rule_folders)]
        self._agent_files: set[str] = set()
        self._imports: set[str] = set()
        for file in queries.agent_files(index):
            self._agent_files.update(map(workspace.from_root, (file.name, file.origins[0])))
            self._imports.update(map(workspace.from_root, file.origins[1:]))
        # An agent file may import the loop's own notes.
        self._imports -= {workspace.merger.tasks, workspace.merger.progress}

    @property
    def paths(self) -> list[str]:
        """The files and folders that are there at the start."""
        return [*self._rules, *self._agent_files, *self._imports]

    def holds_rules(self, path: str) -> bool:
        """Also if the file is new."""
        if path in self._agent_files or any(within(path, one) for one in self._rules):
            return True
        name = os.path.relpath(path, self._root)
        return self._reads_agent_files and not name.startswith("../") and places.holds_rules(name)

    def is_imported(self, path: str) -> bool:
        """Such a file, a README perhaps, has a life of its own."""
        return path in self._imports
