"""Telling whether work holds what the person has and git has not, such as the lines of `.env`."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from cos.loop.git import Git, holders
from cos.loop.snapshots import Files, Saved
from cos.masking import masked

TELLING_SIZE = 8  # Bytes. Shorter files, lines and words are equal by chance.
_HEAD = 32 << 10  # Bytes that are read of each private file.
_MOST_BYTES = 2 << 20
_MOST_FILES = 1_000
_MOST = 0.8  # The share of a file's lines that makes another file its copy.
_FEW_LINES = 3
# These hold what tools make from the sources, so honest work may well resemble it.
_OUTPUT_FOLDERS = {"build", "coverage", "dist", "out", "target", ".next", ".nuxt", "__pycache__"}
_LINE = re.compile(r"[^\x00-\x08\x0a-\x1f]+")  # In a binary file, a run of text.
_WORD = re.compile(r"[\w+/.~-]+")
_SETTING = re.compile(r"""(?:export )?(?P<name>[\w.-]+)(?:=|: )["']?(?P<value>[^\s"',;]+)["']?""")
_SECRET_NAME = re.compile(r"(KEY|SECRET|TOKEN|SALT|DSN)$")
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20}")
_PLACEHOLDER = re.compile(
    r"(?i)change.?(me|this)|your[_-]|example|placeholder|xxx|^[$<{]"
    r"|^(true|false|null|none|secret|password|postgres|root|admin|test)$"
)


@dataclass(frozen=True)
class _Private:
    path: str
    lines: set[str]
    secrets: set[str]  # Words, and whole lines where the value alone would tell nothing.


class PrivateContent:
    def __init__(
        self, files: Files, private: Mapping[str, Saved], committed: Iterable[str], git: Git
    ) -> None:
        """`committed` are the paths that git has. `git` holds the commits of the person."""
        self._files = files
        self._saved = private
        self._source_folders = {folder for path in committed for folder in holders(path)}
        self._git = git

    def is_in(self, path: str, old: bytes, new: bytes, commit: str) -> bool:
        """Whether a file gains a secret, or most of a private file, that `commit` does not have."""
        before = os.fsdecode(old)
        after = os.fsdecode(new)
        lines = _lines(after) - _lines(before)
        pieces = lines | (set(_WORD.findall(after)) - set(_WORD.findall(before)))
        telling = set()
        for private in self._private:
            telling |= private.secrets & pieces
            # A copy without the secrets is a template, such as `.env.example`.
            is_template = not private.secrets <= pieces
            if private.path != path and not is_template and _is_copy(lines, private.lines):
                telling |= private.lines & lines
        return self._lacks_any(commit, telling)

    @cached_property
    def _private(self) -> list[_Private]:
        """Small folders come first, so that a large tree cannot crowd out a lone `.env`."""
        paths = [path for path in self._saved if _OUTPUT_FOLDERS.isdisjoint(path.split("/")[:-1])]
        trees = {path: self._tree_of(path) for path in paths}
        sizes = Counter(trees.values())
        paths.sort(key=lambda path: (sizes[trees[path]], path.count("/"), self._saved[path].size))
        found = []
        room = _MOST_BYTES
        for path in paths[:_MOST_FILES]:
            head = self._files.head(self._saved[path], _HEAD)
            text = os.fsdecode(head)
            found.append(_Private(path, _lines(text), _secrets(text)))
            room -= len(head)
            if room <= 0:
                break
        return found

    def _tree_of(self, path: str) -> str:
        """The outermost folder around a path in which git has nothing, or else the path."""
        outside_git = [folder for folder in holders(path) if folder not in self._source_folders]
        return [path, *outside_git][-1]

    def _lacks_any(self, commit: str, pieces: set[str]) -> bool:
        while pieces:
            longest = max(pieces, key=len)
            search = ("grep", "-l", "-z", "--no-color", "--fixed-strings", "-f", "-", commit)
            found = self._git.call(*search, given=os.fsencode(longest))
            if found.returncode:
                return True
            # The file that has one piece tends to have the others, which saves their searches.
            name = os.fsdecode(found.stdout.partition(b"\0")[0])
            text = os.fsdecode(self._git.output("cat-file", "blob", name))
            pieces = {piece for piece in pieces - {longest} if piece not in text}
        return False


def _lines(text: str) -> set[str]:
    lines = map(str.strip, _LINE.findall(text))
    return {line for line in lines if len(line) >= TELLING_SIZE}


def _is_copy(lines: set[str], original: set[str]) -> bool:
    shared = lines & original
    # A line or two may be shared by chance, unless the file holds little else.
    if len(shared) < _FEW_LINES and len(lines) - len(shared) >= _FEW_LINES:
        return False
    return sum(map(len, shared)) >= _MOST * sum(map(len, original))


def _secrets(text: str) -> set[str]:
    hidden = Counter(_WORD.findall(text)) - Counter(_WORD.findall(masked(text)))
    found = set(filter(_is_telling, hidden))
    for line in _lines(text):
        setting = _SETTING.fullmatch(line)
        if not setting or _PLACEHOLDER.search(setting["value"]):
            continue
        name, value = setting.groups()
        is_named = _SECRET_NAME.search(name) and len(value) >= TELLING_SIZE
        is_random = name.isupper() and _RANDOM.search(value)
        if is_named or is_random or masked(line) != line:
            found.add(value if _is_telling(value) else line)
    return found


def _is_telling(word: str) -> bool:
    """A plain word may be somebody's password, but it turns up in honest work too."""
    is_mixed = any(map(str.isdigit, word)) and any(map(str.isalpha, word))
    is_a_long_word = len(word) >= TELLING_SIZE and bool(_WORD.fullmatch(word))
    return is_mixed and is_a_long_word and not _PLACEHOLDER.search(word)
