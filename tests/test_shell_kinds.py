"""Which kind of write the shell reader sees in a command."""

import json
from pathlib import Path

import pytest

from cos.shell.script import Script
from cos.shell.writes import Named, RuleFiles, Sweep, Unnamed

LINES = (Path(__file__).parent / "cases/shell.jsonl").read_text().splitlines()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    (folder / "src/db").mkdir(parents=True)
    for name in ("src/app.py", "src/db/m.py", "logo.png"):
        (folder / name).touch()
    return folder


def changes(command, root):
    found = []
    for change in Script(command, str(root)).changes:
        if Path(change.path).is_relative_to(root):
            found.append(change.but(path=str(Path(change.path).relative_to(root))))
    return found


@pytest.mark.parametrize(
    "case", list(map(json.loads, LINES)), ids=lambda case: case["command"][:50]
)
def test_writes_are_told_from_reads(case, root, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    found = changes(case["command"], root)
    assert bool(found) == case["writes"]
    assert set(case.get("paths", [])) <= {change.path for change in found}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git stash", [Sweep(".", is_mechanical=True)]),
        ("git stash push -- src", [Sweep("src", is_mechanical=True)]),
        ("git stash pop", [Unnamed(".")]),
        ("uv version --bump patch", [Unnamed(".")]),
        ("find . -exec sed -i s/a/b/ {} +", [Sweep(".")]),
        ("git grep -l x | xargs sed -i s/a/b/", [Sweep(".")]),
        ("ruff format .", [Sweep(".", (".py", ".pyi", ".ipynb"), is_mechanical=True)]),
        ("npm install", [Unnamed(".")]),
        ("git pull", [Unnamed(".")]),
        ("cos -C src rename a:b a:c", [RuleFiles("src")]),
        ("cos export -o a.jsonl", [Named("a.jsonl")]),
        ("cos adopt --dry-run; cos report --html -; cos claim src; cos state --next x", []),
        ("sed -i s/a/b/ **/m.py", [Named("src/db/m.py")]),
        ("python -c 'import shutil; shutil.rmtree(\"src\")'", [Named("src")]),
    ],
)
def test_the_kind_of_write(command, expected, root):
    assert changes(command, root) == expected


def test_a_long_chain_is_read_to_its_end(root):
    assert changes("true && " * 1000 + "rm a", root) == [Named("a")]


def test_what_is_too_large_or_too_deep_may_write_anything(root):
    assert changes("true; " * 30_000, root) == [Sweep(".")]
    assert changes("echo " + "$(echo " * 2000 + ")" * 2000, root) == [Sweep(".")]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("frob logo.png", [Named("logo.png")]),
        ("frobify src/app.py", [Named("src/app.py")]),
        ("frob -l 3 src/app.py out.txt", [Named("out.txt")]),
        ("optifrob src 2>&1 | tail", [Sweep("src")]),
        ("frob --no-backup src/app.py | tail", [Named("src/app.py")]),
        ("frob src/app.py /tmp/out.txt", []),
        ("frob logo.png | grep x; x=$(frob logo.png)", []),
        ("frob --json logo.png; frobinfo logo.png; frob heads logo.png", []),
        ("frob src; frob missing.png; frob src/app.py", []),
        ("./frob logo.png; python frob.py logo.png; python -m db logo.png", []),
    ],
)
def test_an_unknown_program_changes_its_files_unless_it_seems_to_report(command, expected, root):
    assert changes(command, root) == expected


MAKEFILE = """\
TOOL := gofmt
lint: tools ## Check the style.
\t@cd src && $(TOOL) \\
\t  -w .
qa: lint audit
audit:
\trm -rf reports; go vet ./... > reports/vet.txt
"""
SCRIPTS = {"lint": "gofmt -w src", "qa": "npm run lint", "style": "gofmt -l .", "odd": 1}
SCRIPTS |= {"each": "pnpm each"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_task_is_judged_by_what_it_stands_for(tmp_path, newline):
    (tmp_path / "app/src").mkdir(parents=True)
    (tmp_path / "app/Makefile").write_text(MAKEFILE, newline=newline)
    (tmp_path / "app/package.json").write_text("\ufeff" + json.dumps({"scripts": SCRIPTS}))
    formatted = Sweep("app/src", (".go",), is_mechanical=True)
    for command in ("make -C app lint", "cd app; make qa", "cd app; yarn qa"):
        assert changes(command, tmp_path) == [formatted], command
    for command in ("make audit", "make -n lint", "npm run style", "npm run odd", "npm run gone"):
        assert changes(f"cd app; {command}", tmp_path) == [], command
    assert changes("cd app; pnpm each; pnpm --filter web lint", tmp_path) == []
    assert len(Script("npm run qa", str(tmp_path / "app")).commands) == 1
