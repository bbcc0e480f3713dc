"""Paths on a file system that folds names. Only the file system's answers are simulated."""

import os
import sys
import unicodedata

import pytest

from cos import hosts
from cos.claims import claiming, leases
from cos.hook.dispatch import handle
from cos.model import CosError
from cos.project import find, true_spelling
from cos.store import matching
from cos.store.agents import Who
from cos.store.ledger import Ledger

NFC = "caf\u00e9"
NFD = "cafe\u0301"


def fold_names(monkeypatch, fold):
    """Make the operating system find each name by any spelling that `fold` takes for the same."""
    listdir = os.listdir

    def stored(path):
        found = "/"
        for name in os.path.abspath(path).split("/")[1:]:
            try:
                spellings = {fold(one): one for one in listdir(found)}
            except OSError:
                spellings = {}
            found = os.path.join(found, spellings.get(fold(name), name))
        return found

    def folding(call):
        def wrapper(path, *arguments, **options):
            if isinstance(path, str) and os.path.isabs(path):
                path = stored(path)
            return call(path, *arguments, **options)

        return wrapper

    for name in ("stat", "lstat", "listdir", "scandir", "readlink"):
        monkeypatch.setattr(os, name, folding(getattr(os, name)))


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.setattr("cos.project._case_folding", {})
    rules = f"""\
# Database [#p:db]
Paths: `src/db/**`, `!src/db/gen/**`
# Menu [#p:menu]
Paths: `{NFC}/*.md`
# Tea [#p:tea]
Paths: `new/the\u0301.SQL`
"""
    return project.write({"rules/a.md": rules, "src/db/m.py": "", f"{NFC}/a.md": ""})


@pytest.fixture
def folding(project, monkeypatch):
    fold_names(monkeypatch, lambda name: unicodedata.normalize("NFD", name).casefold())
    return project


def governors(project, name):
    index = project.index()
    return matching.governing(index, index.project.relative(str(project / name)))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("SRC/DB/M.py", "src/db/m.py"),
        ("../APP/src/db/m.py", "src/db/m.py"),
        (f"{NFD}/A.md", f"{NFC}/a.md"),
        ("Rules/New/File.md", "rules/New/File.md"),
        ("../App", "."),
        ("../HOME", None),
    ],
)
def test_what_exists_is_named_as_on_disk(folding, typed, name):
    assert find(str(folding.root)).relative(str(folding / typed)) == name


def test_a_project_is_the_same_by_any_spelling(folding):
    folding.git("init", "-q")
    assert find(str(folding / "../APP/Src")) == find(str(folding.root))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("src/DB/m.py", ["p:db"]),
        ("src/DB/new.py", ["p:db"]),
        ("src/db/GEN/new.py", []),
        (f"{NFD}/NEW.MD", ["p:menu"]),
        ("NEW/TH\u00c9.sql", ["p:tea"]),
    ],
)
def test_path_rules_hold_for_every_spelling(folding, typed, expected):
    assert governors(folding, typed) == expected


def test_folders_hold_for_every_spelling(folding):
    index = folding.index()
    assert matching.governing(index, "SRC/") == ["p:db"]
    assert [rule for rule, _ in matching.globs_in(index, "src/DB/")] == ["p:db"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Rules/A.md", "rules/a.md"),
        ("COS.toml", "cos.toml"),
        (f"Context/{NFD}.md", f"context/{NFC}.md"),
    ],
)
def test_spellings_of_one_file_compare_equal_whether_or_not_it_exists(folding, one, other):
    assert true_spelling(str(folding / one)) == true_spelling(str(folding / other))


def test_a_volume_may_fold_the_unicode_form_alone(project, monkeypatch):
    project.index()  # Libraries must not be loaded under another platform's name.
    monkeypatch.setattr(sys, "platform", "darwin")
    fold_names(monkeypatch, lambda name: unicodedata.normalize("NFD", name))
    assert governors(project, f"{NFD}/new.md") == ["p:menu"]
    assert governors(project, "new/th\u00e9.SQL") == ["p:tea"]
    assert governors(project, "src/DB/m.py") == []


@pytest.mark.skipif(sys.platform == "darwin", reason="its file systems fold names")
def test_spellings_stay_apart_where_the_file_system_keeps_them_apart(project):
    project.write({"SRC/DB/m.py": "", "RULES/a.md": ""})
    assert governors(project, "SRC/DB/m.py") == []
    assert governors(project, f"{NFD}/a.md") == []
    assert matching.governing(project.index(), "SRC/") == []
    assert matching.globs_in(project.index(), "src/DB/") == []
    assert true_spelling(str(project / "COS.toml")) == str(project / "COS.toml")


@pytest.mark.parametrize(
    "path", ["COS.toml", "Rules/a.md", "RULES/new.md", ".Claude/settings.json"]
)
def test_no_spelling_gets_an_unattended_agent_at_the_rules(folding, monkeypatch, path):
    monkeypatch.setenv("COS_MODE", "unattended")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folding.root))
    host = hosts.named("claude-code")
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(folding.root)}
    payload |= {"tool_name": "Write", "tool_input": {"file_path": path}}
    assert "unattended run" in handle(host, host.read(payload)).denial


def claim(project, session, pattern):
    who = Who("claude-code", session, session)
    return claiming.claim(project.index(), who, [pattern], str(project.root), 0)


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("SRC/DB/**", "src/db/m.py"),
        ("src/New/*.py", "src/new/A.PY"),
        ("new/\u00c9t\u00e9/**", "NEW/e\u0301TE\u0301/a.md"),
    ],
)
def test_a_claim_holds_for_every_spelling(folding, pattern, path):
    index = folding.index()
    claim(folding, "one", pattern)
    assert leases.owner(index.project, Ledger(index.project), path).session == "one"
    with pytest.raises(CosError, match="is not free"):
        claim(folding, "two", path)
    released = claiming.release(index, Who("claude-code", "one", "one"), [pattern.upper()])
    assert released["released"] == [pattern]


@pytest.mark.skipif(sys.platform == "darwin", reason="its file systems fold names")
def test_claims_stay_apart_where_spellings_do(project):
    claim(project, "one", "SRC/**")
    here = project.index().project
    assert leases.owner(here, Ledger(here), "src/db/m.py") is None
    assert claim(project, "two", "src/**")["claimed"] == ["src/**"]
