"""The corpus as it was at a commit, written into a scratch folder."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from pathlib import Path

from cos.corpus.agent_files import places
from cos.model import EVERY_FILE, CosError
from cos.project import CONFIG, Project, git, within
from cos.store import host_files
from cos.store.index import Index

_PLAIN_FILE = "100"  # How git's mode starts for what is neither a link nor a submodule.
_LINK = "120"


def index_at(index: Index, commit: str, folder: str) -> Index:
    copy = _Copy(index.project, commit, os.path.realpath(folder))
    wanted = [CONFIG, *index.settings.rules]
    # A nested cos.toml sets another project apart, and a link may stand for a tool's folder.
    for name in copy.waiting:
        if places.holds_rules(name) or name.endswith(f"/{CONFIG}") or copy.is_a_tools_link(name):
            wanted.append(name)
    copy.take([*wanted, *host_files.watched(index, "companion")])
    while True:
        old = Index(copy.project, user=index.user, keep=False)
        old.notice([EVERY_FILE])
        # What an agent file imports shows only when it is read.
        if not copy.take([*old.settings.rules, *host_files.watched(old, "companion")]):
            return old
        old.close()


class _Copy:
    """`git archive` cannot do this: it leaves out what .gitattributes keeps out of releases."""

    def __init__(self, source: Project, commit: str, folder: str) -> None:
        self._root = source.root
        self._commit = commit
        self.project = Project(folder, "", "")
        self.waiting: dict[str, str] = {}  # The files that are not copied yet, with their blobs.
        self._links = set()
        for entry in filter(None, git(source.root, "ls-tree", "-r", "-z", commit).split("\0")):
            details, _, name = entry.partition("\t")
            mode, _, blob = details.split()
            if mode.startswith((_PLAIN_FILE, _LINK)) and ".." not in name.split("/"):
                self.waiting[name] = blob
            if mode.startswith(_LINK):
                self._links.add(name)

    def is_a_tools_link(self, name: str) -> bool:
        return name in self._links and places.is_on_the_way(name)

    def take(self, wanted: Iterable[str]) -> bool:
        """Copy these files and folders, and where their links lead. Returns whether any is new."""
        chosen = set(wanted)
        folders = tuple(f"{name}/".removeprefix("./") for name in chosen)
        names = [name for name in self.waiting if name in chosen or name.startswith(folders)]
        if not names:
            return False
        targets = []
        for name, content in self._contents(names).items():
            path = Path(self.project.inside(name))
            path.parent.mkdir(parents=True, exist_ok=True)
            if name not in self._links:
                path.write_bytes(content)
                continue
            target = os.path.normpath(path.parent / os.fsdecode(content))
            if within(target, self.project.root):
                path.symlink_to(target)
                targets.append(os.path.relpath(target, self.project.root))
        self.take(targets)
        return True

    def _contents(self, names: list[str]) -> dict[str, bytes]:
        blobs = "\n".join(map(self.waiting.pop, names))
        # For each blob git prints a line with its size, then its bytes and a newline.
        printed = git(self._root, "cat-file", "--batch=%(objectsize)", stdin=blobs)
        stream = io.BytesIO(os.fsencode(printed))
        contents = {}
        for name in names:
            size = stream.readline().strip()
            if not size.isdigit():
                lack = f"git lacks {name} as of {self._commit[:7]}"
                raise CosError(lack, "fetch that commit whole")
            contents[name] = stream.read(int(size))
            stream.readline()
        return contents
