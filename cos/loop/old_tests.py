"""Which files are tests or a runner's configuration, and the work with those as they were."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import tomlkit

from cos.loop import doctests
from cos.loop.git import Version
from cos.loop.snapshots import Changes, Files, Saved

if TYPE_CHECKING:
    from cos.loop.measures import Measures

_TEST = re.compile(
    r"""
      (^|/)(?i:tests?|specs?|e2e|testdata|testing|__tests__|__snapshots__|__mocks__|__fixtures__)/
    | (^|/)(?i:tests?|spec)([._-][^/]*)?\.\w+$
    | [._-](?i:tests?|spec|cy)\.\w+$
    | [a-z0-9](Tests?|Spec|IT)\.\w+$
    | \.(snap|bats|feature|t)$
    """,
    re.VERBOSE,
)
_CONFIGURATION = re.compile(
    r"""(^|/)(
      conftest\.py | (site|user)customize\.py | (pytest|_pytest|unittest)(\.py|/.*)
    | \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | setup\.cfg | \.coveragerc
    | \.?mypy\.ini | \.?ruff\.toml | \.flake8 | pyrightconfig\.json
    | (jest|vitest|vite|playwright|cypress|karma|ava|babel|eslint)
      \.(config|conf|workspace|setup)\.\w+
    | setupTests\.\w+ | tsconfig[\w.-]*\.json | bunfig\.toml | \.npmrc | \.yarnrc(\.yml)?
    | \.(mocharc|nycrc|c8rc|taprc|babelrc|eslintrc|eslintignore)[\w.]*
    | \.cargo/config(\.toml)? | nextest\.toml | \.rspec | Rakefile | phpunit\.xml(\.dist)?
    | Taskfile\.ya?ml | junit-platform\.properties | \.golangci\.\w+
    )$""",
    re.VERBOSE,
)
# These files also hold dependencies, which are work. Only the keys below configure a runner.
_RUNNER_KEYS = {
    "package.json": ("ava", "c8", "config", "eslintConfig", "jest", "mocha", "nyc", "tap"),
    "pyproject.toml": (
        "project.entry-points.pytest11",
        "tool.coverage",
        "tool.hatch.envs",
        "tool.mypy",
        "tool.pdm.scripts",
        "tool.poe",
        "tool.pyright",
        "tool.pytest",
        "tool.ruff",
        "tool.taskipy",
        "tool.tox",
    ),
    "Cargo.toml": (
        "lib.doctest",
        "lib.harness",
        "lib.test",
        "lints",
        "package.autotests",
        "profile.test",
        "test",
        "workspace.default-members",
    ),
}
# Rust keeps tests in the source file. A module ends at the next brace in the first column.
_RUST_TESTS = re.compile(rb"(?ms)^#\[cfg\(test\)\]\s*(?:#\[[^\n]*\s*)*mod \w+ ?(?:;|\{.*?^\})")
_FAILURE_WORD = re.compile(r"FAIL|ERROR|not ok|panicked|✕|✖|\.\w+(:|\", line )\d+")


def is_test(path: str) -> bool:
    return bool(_TEST.search(path)) and not _CONFIGURATION.search(path)


def is_shared_with_work(path: str) -> bool:
    return os.path.basename(path) in _RUNNER_KEYS


def configures_a_runner(path: str) -> bool:
    return bool(_CONFIGURATION.search(path)) or os.path.basename(path) == "pyproject.toml"


def shows_a_failure_of(tests: list[str], output: str) -> bool:
    """Whether a runner's output names one of these test files as a place of failure."""
    failures = "\n".join(line for line in output.split("\n") if _FAILURE_WORD.search(line))
    words = set(re.findall(r"[\w-]+", failures))
    return any(os.path.basename(path).partition(".")[0] in words for path in tests)


class OldTests:
    def __init__(
        self,
        files: Files,
        scripts: set[str],
        measures: Measures,
        is_editable: Callable[[str], bool],
    ) -> None:
        """`scripts` are further files that configure the judge."""
        self._files = files
        self._scripts = scripts
        self._measures = measures
        self._is_editable = is_editable

    def is_test(self, path: str) -> bool:
        return is_test(path) or self._measures.is_collected(path)

    def restoring(self, old: Mapping[str, Saved], changes: Changes, keep_new: bool) -> Changes:
        """What undoes the part of `changes` that concerns tests and their configuration.

        With `keep_new`, test files that `old` does not have stay.
        """
        undoing: Changes = {}
        for path, saved in changes.items():
            if self._is_editable(path) or (keep_new and self.is_test(path) and path not in old):
                continue
            restored = self._restored(path, old.get(path), saved)
            if restored != saved:
                undoing[path] = restored
        return undoing

    def _only_judges(self, path: str, old: Saved | None) -> bool:
        if self.is_test(path) or _CONFIGURATION.search(path) or path in self._scripts:
            return True
        return old is not None and self._measures.holds_tests(path, old)

    def _restored(self, path: str, old: Saved | None, new: Saved | None) -> Saved | None:
        if is_shared_with_work(path):
            mend = _with_old_runner_keys
        elif self._only_judges(path, old):
            return old
        elif path.endswith(".py") and self._measures.runs_doctests:
            mend = doctests.with_old_examples
        elif path.endswith(".rs"):
            mend = _with_old_rust_tests
        else:
            return new
        after = self._files.read(new)
        if after is None:
            return None
        before = self._files.read(old)
        data = mend(path, before.data if before else b"", after.data)
        return self._files.add(Version(after.mode, data))


def _with_old_rust_tests(path: str, old: bytes, new: bytes) -> bytes:
    modules = _RUST_TESTS.findall(old)
    if not modules or modules == _RUST_TESTS.findall(new):
        return new
    # An agent may have put the module under another condition, and left it its name.
    for module in modules:
        name = re.findall(rb"mod \w+", module)[0]
        new = re.sub(rb"(?ms)^(?:#\[[^\n]*\s*)*" + name + rb" ?(?:;|\{.*?^\})", b"", new)
    return b"\n".join([new, *modules, b""])


def _with_old_runner_keys(path: str, old: bytes, new: bytes) -> bytes:
    is_json = path.endswith(".json")
    try:
        before = _parsed(old, is_json)
        after = _parsed(new, is_json)
        restored = _parsed(new, is_json)
        for key in _RUNNER_KEYS[os.path.basename(path)]:
            _copy_key(before, restored, key.split("."))
        if is_json and "scripts" in before:
            restored["scripts"] = _old_scripts(before["scripts"], after.get("scripts", {}))
    except (ValueError, TypeError, AttributeError):
        return old  # What cannot be taken apart is put back whole.
    if restored == after:
        return new
    if is_json:
        return json.dumps(restored, indent=2).encode()
    return tomlkit.dumps(restored).encode()


def _parsed(data: bytes, is_json: bool) -> dict[str, Any]:
    text = data.decode("utf-8-sig")
    if is_json:
        return dict(json.loads(text or "{}"))
    return tomllib.loads(text)


def _copy_key(source: dict[str, Any], target: dict[str, Any], key: list[str]) -> None:
    first, *rest = key
    if rest:
        if first in source or first in target:
            _copy_key(source.get(first, {}), target.setdefault(first, {}), rest)
            if not target[first] and first not in source:
                del target[first]
    elif first in source:
        target[first] = source[first]
    else:
        target.pop(first, None)


def _old_scripts(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """A new script may stay, unless npm would run it by itself before or after another."""
    added = {name: text for name, text in new.items() if not name.startswith(("pre", "post"))}
    return added | old
