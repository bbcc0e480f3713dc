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
_SUBMODULE = "160"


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
        self._commit = commit
        self.project = Project(folder, "", "")
        # The files that are not copied yet, each with the checkout that has its blob, and that.
        self.waiting: dict[str, tuple[str, str]] = {}
        self._links: set[str] = set()
        self._list(source.root, commit, prefix="")

    def _list(self, checkout: str, commit: str, prefix: str) -> None:
        # A shallow submodule may lack its former commit. Its rules then count as new.
        listing = git(checkout, "ls-tree", "-r", "-z", commit, check=not prefix)
        for entry in filter(None, listing.split("\0")):
            details, _, name = entry.partition("\t")
            mode, _, blob = details.split()
            if ".." in name.split("/"):
                continue
            if mode.startswith((_PLAIN_FILE, _LINK)):
                self.waiting[prefix + name] = (checkout, blob)
            if mode.startswith(_LINK):
                self._links.add(prefix + name)
            if mode.startswith(_SUBMODULE) and os.path.exists(Path(checkout, name, ".git")):
                self._list(os.path.join(checkout, name), blob, f"{prefix}{name}/")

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
        by_checkout: dict[str, dict[str, str]] = {}
        for name in names:
            checkout, blob = self.waiting.pop(name)
            by_checkout.setdefault(checkout, {})[name] = blob
        contents = {}
        for checkout, blobs in by_checkout.items():
            contents.update(self._read(checkout, blobs))
        return contents

    def _read(self, checkout: str, blobs: dict[str, str]) -> dict[str, bytes]:
        # For each blob git prints a line with its size, then its bytes and a newline.
        asked = "\n".join(blobs.values())
        printed = git(checkout, "cat-file", "--batch=%(objectsize)", stdin=asked)
        stream = io.BytesIO(os.fsencode(printed))
        contents = {}
        for name in blobs:
            size = stream.readline().strip()
            if not size.isdigit():
                lack = f"git lacks {name} as of {self._commit[:7]}"
                raise CosError(lack, "fetch that commit whole")
            contents[name] = stream.read(int(size))
            stream.readline()
        return contents
