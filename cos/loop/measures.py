"""The tests that no usual name gives away, and the files that may or may not be tests."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

from cos.loop import doctests, old_tests
from cos.loop.git import holders
from cos.loop.judge_files import JudgeFiles
from cos.loop.snapshots import Saved
from cos.loop.workspace import Workspace

# No program has these lines: a class of unittest's with a test, or a suite in JavaScript.
_SUITE = re.compile(
    r"""(?m)^class \w+\([\w.]*TestCase\):(?s:.*)def test|^(describe|it|test)\(\s*["'`]"""
)
_TEST_FUNCTION = re.compile(r"(?m)^(async def test|def test|class Test)")
_ASSERTION = re.compile(r"(?m)^.*(?:\bassert|(?<![.\w])expect\().*")
_PROSE = re.compile(r"\.(md|mdx|rst|adoc)$")
_DATA = re.compile(r"\.(jsonl?|ya?ml|xml|csv|tsv|txt|out|html|svg|png|bin)$")
_EXPECTED = re.compile(r"(?i)(^|/)(fixtures?|golden|expected)/|\.(golden|expected|approved)\b")
_EXPECTED_DATA = re.compile(r"(?i)fixture|golden|expected|snapshot|baseline")
_INSPECTING = re.compile(r"(?:\b(?:grep|rg|test -\w)|\[ -\w) [^|;&\n]*")
_COMPARING = re.compile(r"(?m)\b(?:diff|cmp) .*")
# A list in an ini or a TOML file, or after `-o` in a command.
_SETTING = r"\b{}\s*=\s*(\[[^\]]*|.*(?:\n[ \t]+.*)*)"
_RUNNER = re.compile(r"(?m)(?:\b(?:py\.?test|unittest|mocha|jest|vitest|ava|tap)|--test) (.*)")
_MODULE = re.compile(r"(?:-m|\bnode) (?:\S*[./])?([\w-]+)")  # These need no suffix.
_WORD = re.compile(r"[\w.*/-]+")


class Measures:
    """What the judges' commands, scripts and configuration said of them at the start."""

    def __init__(self, workspace: Workspace, files: JudgeFiles) -> None:
        self._workspace = workspace
        configuration = [
            self._text(saved)
            for path, saved in workspace.sources.items()
            if old_tests.configures_a_runner(path) or path in files.named or path in files.indirect
        ]
        text = "\n".join([*files.commands, *files.scripts.values(), *configuration])
        self.runs_doctests = "doctest" in text
        self._file_names = set(map(os.path.basename, _words([_INSPECTING.sub("", text)])))
        self._modules = set(_MODULE.findall(text))
        self._compared = _words(_COMPARING.findall(text))
        given = _words([*_RUNNER.findall(text), *re.findall(_SETTING.format("testpaths"), text)])
        self._folders = {os.path.normpath(word).strip("*/") for word in given}
        patterns = _words(re.findall(_SETTING.format("python_files"), text))
        self._patterns = {word for word in patterns if word.endswith(".py")}

    def is_collected(self, path: str) -> bool:
        """By pytest's `python_files`. With `*.py` it takes the program's files too."""
        return any(fnmatchcase(f"/{path}", f"*/{one}") for one in self._patterns - {"*.py"})

    def holds_tests(self, path: str, old: Saved) -> bool:
        if _PROSE.search(path):
            return False
        before = self._text(old)
        if _SUITE.search(before):
            return True
        is_collected = "*.py" in self._patterns and self._is_in_a_named_folder(path)
        return is_collected and bool(_TEST_FUNCTION.search(before))

    def is_suspect(self, path: str, old: Saved, new: Saved | None) -> bool:
        """Whether a change may weaken a test, though honest work makes such changes too."""
        if _EXPECTED.search(path) or (_DATA.search(path) and self._is_data_of_a_test(path)):
            return True
        before = self._text(old)
        after = self._text(new)
        if self.runs_doctests and doctests.examples(before) - doctests.examples(after):
            return True
        if _PROSE.search(path) or not _assertions(before):
            return False
        return bool(_assertions(before) - _assertions(after)) or self._lies_among_tests(path)

    def may_be_run(self, path: str, old: Saved) -> bool:
        """Whether a judge may run a file, be it as a test or as the program under test."""
        if _PROSE.search(path) or _DATA.search(path) or old_tests.is_shared_with_work(path):
            return False
        name = os.path.basename(path)
        if name in self._file_names or name.partition(".")[0] in self._modules:
            return True
        return self._is_in_a_named_folder(path) and bool(_assertions(self._text(old)))

    def is_gutted(self, old: Saved, new: Saved | None) -> bool:
        """Whether a file has lost all its assertions, and most of its text with them."""
        before = self._text(old)
        after = self._text(new)
        has_shrunk = 2 * len(after) < len(before)
        return has_shrunk and bool(_assertions(before)) and not _assertions(after)

    def _is_in_a_named_folder(self, path: str) -> bool:
        return any(_is_named(folder, self._folders) for folder in holders(path))

    def _lies_among_tests(self, path: str) -> bool:
        """In a folder that the judge names for its tests, as it does not in `--cov src`."""
        folders = tuple(f"{one}/" for one in holders(path) if _is_named(one, self._folders))
        neighbours = [one for one in self._workspace.sources if one.startswith(folders)]
        return any(old_tests.is_test(one) or self.is_collected(one) for one in neighbours)

    def _is_data_of_a_test(self, path: str) -> bool:
        if _EXPECTED_DATA.search(path) or _is_named(path, self._compared):
            return True
        if self._is_in_a_named_folder(path):
            return True
        workspace = self._workspace
        return any(
            os.path.basename(path) in self._text(saved)
            for test, saved in workspace.sources.items()
            if old_tests.is_test(test) or self._is_in_a_named_folder(test)
        )

    def _text(self, saved: Saved | None) -> str:
        version = self._workspace.files.read(saved)
        return version.data.decode(errors="replace") if version else ""


def _words(texts: list[str]) -> set[str]:
    return set(_WORD.findall("\n".join(texts)))


def _is_named(path: str, names: set[str]) -> bool:
    """A script may name it from any folder."""
    return any(f"/{path}".endswith(f"/{name.removeprefix('./')}") for name in names)


def _assertions(text: str) -> set[str]:
    return {line.strip() for line in _ASSERTION.findall(text)}
