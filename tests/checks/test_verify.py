"""`cos verify`, and how checks are written."""

import shutil

import pytest

from tests.checks.support import FILES, RULES, violations


@pytest.fixture
def app(repo):
    return repo.write(FILES).commit()


def test_each_kind_of_violation_is_found_with_its_place(app):
    assert app.cos("verify").stdout == ""
    app.write(
        {
            "src/new é.py": "x = 1\n  print(x)\n# TODO\n",
            "src/log/own.py": "print(1)\n",
            "client/gen/api.ts": "by hand\n",
            "docs/second.mdx": "Second.\n",
            "scratch/src/a.py": "TODO\n",
        }
    )
    found = app.json("verify", status=1)["violations"]
    assert [[*one.values()][:5] for one in found] == [
        ["api:generated", "client/gen/api.ts", None, "forbid", "error"],
        ["docs:nav", "docs/second.mdx", None, "require", "error"],
        ["log:logger", "src/new é.py", 2, "forbid", "error"],
        ["todo:none", "src/new é.py", 3, "forbid", "warning"],
    ]
    assert "Call `log.info`" in app.cos("verify", status=1).stdout
    annotations = app.cos("verify", "--github", status=1).stdout.splitlines()
    assert annotations[2].startswith("::error file=src/new é.py,line=2,col=1,title=Use the")
    assert len(annotations) == 4


def test_a_warning_alone_passes(app):
    app.write({"notes.txt": "TODO\n"})
    assert len(app.json("verify", status=0)["violations"]) == 1


@pytest.mark.parametrize(
    "files",
    [
        {"src/old.py": "x = 1\nimport log\nif x:\n\tprint('old')  \n"},
        {"src/old.py": "\ufeffimport log\r\nprint('old')\r\nx = 1\r\n"},
        {"src/old.py": None, "src/sub dir/nëw.py": "import log\nprint('old')\nx = 2\n"},
        {"src/data.py": b"\0\nprint(1)\n"},
        {"client/gen/api.ts": "made by a tool\r\n"},
        {"docs/first.mdx": None, "docs/moved.mdx": "First.\n"},
        {"docs/first.mdx": "Changed.\n"},
        {"docs/second.mdx": "Second.\n", "docs/docs.json": "[2]\n"},
        {"AGENTS.md": RULES + "\nNo TODO here.\n", "api/CLAUDE.md": "TODO\n"},
    ],
    ids=["moved", "crlf", "renamed", "binary", "ends", "page", "old-page", "registered", "rules"],
)
@pytest.mark.parametrize("option", [(), ("--staged",)], ids=["tree", "staged"])
def test_what_adds_no_violation_passes(app, files, option):
    for name, content in files.items():
        if content is None:
            (app / name).unlink()
        else:
            app.write({name: content})
    if option:
        app.git("add", "-A")
    assert violations(app, *option) == []


def test_a_second_copy_of_an_old_line_is_new(app):
    app.write({"src/old.py": "y = 2\nprint('old')\nimport log\nprint('old')\nx = 1\n"})
    assert violations(app) == ["log:logger src/old.py:2"]


def test_to_remove_or_rename_a_file_is_to_change_it(app):
    (app / "client/gen/api.ts").rename(app / "client/api.ts")
    assert violations(app) == ["api:generated client/gen/api.ts:None"]


def test_staged_and_since_see_their_own_diffs(app):
    app.git("checkout", "-qb", "work")
    app.write({"src/a.py": "print(1)\n"}).commit()
    app.git("checkout", "-q", "main")
    app.write({"src/theirs.py": "print(2)\n", "client/gen/api.ts": "new\n"}).commit()
    app.git("checkout", "-q", "work")
    app.write({"src/b.py": "print(3)\n"}).git("add", "-A")
    app.write({"src/b.py": "x = 1\n"})
    assert violations(app) == []
    assert violations(app, "--staged") == ["log:logger src/b.py:1"]
    assert violations(app, "--since", "main") == ["log:logger src/a.py:1"]
    assert "fetch-depth" in app.cos("verify", "--since", "nope", status=1).stderr

    app.git("reset", "-q", "--hard")
    app.git("merge", "-q", "--no-commit", "main")
    assert violations(app, "--staged") == []


def test_it_works_before_the_first_commit_and_in_a_subfolder(repo):
    repo.write({"app/cos.toml": "", "app/AGENTS.md": RULES, "app/src/a.py": "print(1)\n"})
    repo.write({"src/outside.py": "print(1)\n"})
    printed = repo.cos("verify", "--github", cwd="app", status=1).stdout
    assert printed.startswith("::error file=app/src/a.py,line=1")
    assert printed.count("\n") == 1


def test_it_stops_a_commit_as_a_git_hook_also_with_an_index_of_its_own(app):
    app.write({".git/hooks/pre-commit": "#!/bin/sh\nexec cos verify --staged\n"})
    (app / ".git/hooks/pre-commit").chmod(0o755)
    app.edit("src/old.py", "x = 1", "print(1)")
    assert "log:logger" in app.run(["git", "commit", "-am", "Work"]).stderr
    app.cos("waive", "log:logger", "it is a script")
    app.git("commit", "-am", "Work")
    app.edit("src/old.py", "import log", "print(2)")
    assert violations(app) == ["log:logger src/old.py:1"]  # The waiver was for one commit.


def test_a_waiver_needs_the_rule_and_a_reason(app):
    lines = [
        "print(1)  # cos-allow: log:logger it is the prompt",
        "x = 1",
        "/* COS-ALLOW: [#Log:Logger] - it is the banner */",
        "print(2)",
        "print(3)",
        "print(4)  # cos-allow: log:logger",
        "print(5)  # cos-allow: todo:none another rule",
    ]
    app.write({"src/a.py": "\n".join(lines)})
    result = app.json("verify", status=1)
    assert [one["line"] for one in result["violations"]] == [5, 6, 7]
    reasons = [(one["line"], one["reason"]) for one in result["waived"]]
    assert reasons == [(1, "it is the prompt"), (4, "it is the banner")]


def test_a_commits_message_waives_for_the_files_of_that_commit(app):
    app.git("checkout", "-qb", "work")
    app.write({"client/gen/api.ts": "new\n", "message": "x\n\ncos-allow: api:generated new schema"})
    app.git("add", "client")
    assert violations(app, "--staged", "--message", "message") == []
    app.git("commit", "-qF", "message")
    app.write({"client/gen/other.ts": "by hand\n"}).commit()
    assert violations(app, "--since", "main") == ["api:generated client/gen/other.ts:None"]


@pytest.mark.parametrize(
    ("old", "new", "removed"),
    [
        ("Forbid: change\n", "", ["api:generated"]),
        ("`client/gen/**`", "`client/gen/*.js`", ["api:generated"]),
        ("[#api:generated]", "[#api:generated] [useful]", ["api:generated"]),
        ("`client/gen/**`", "`client/gen/**`, `lib/**`", []),
        ("[#api:generated]", "[#api:renamed]", []),
    ],
)
def test_the_checks_that_a_diff_removes_are_named(app, old, new, removed):
    app.edit("AGENTS.md", old, new)
    assert [one["rule"] for one in app.json("verify")["removed"]] == removed


def test_a_check_takes_the_nearest_scope_and_a_nested_file_reaches_no_further(repo):
    rules = """\
---
paths: lib/**
---
# Top [#a:top]
Forbid: ONE

## Inner [#a:inner]
Paths: `lib/inner/**`

### Deep [#a:deep]
**Forbid:** `TWO` (write `2`), ``a`b``, `/three/i`
"""
    nested = "# Api\nForbid: `FOUR`\n\n# Sql\nPaths: `*.sql`\nForbid: `FIVE`\n"
    cursor = "---\nglobs: web/**\n---\n# Web\nForbid: `SIX`\nRequire: a review by two people\n"
    repo.write({"rules/a.md": rules, "api/AGENTS.md": nested, ".cursor/rules/web.mdc": cursor})
    text = "ONE\nTWO\n2\na`b\nTHREE\nFOUR\nFIVE\nSIX\n"
    names = ("a.sql", "api/a.sql", "lib/a", "lib/inner/a", "web/a")
    repo.write(dict.fromkeys(names, text))
    assert [one.split()[1] for one in violations(repo)] == [
        *("api/a.sql:6", "api/a.sql:7", "lib/a:1"),
        *("lib/inner/a:1", "lib/inner/a:2", "lib/inner/a:4", "lib/inner/a:5"),
        "web/a:8",
    ]
    assert repo.codes() == []


@pytest.mark.parametrize(
    "field",
    [
        "Forbid: `/(/`, `GOOD`",
        "Forbid: `/x*/`, `GOOD`",
        "Forbid: `/[[:alpha:]]/`, `GOOD`",
        "Require: change `{a`\nForbid: `GOOD`",
        "Require: run `make` if new\nForbid: `GOOD`",
    ],
)
@pytest.mark.parametrize("file", ["AGENTS.md", "rules/a.md"])
def test_a_bad_check_is_an_error_of_its_line_and_stops_nothing_else(repo, field, file):
    repo.write({file: f"# A [#a:a]\n{field}\n", "a.txt": "GOOD\n"})
    (problem,) = repo.json("check", status=1)["problems"]
    assert (problem["code"], problem["file"], problem["line"]) == ("bad-check", file, 2)
    assert repo.ids("a:a") == ["a:a"]
    assert violations(repo) == ["a:a a.txt:1"]
    assert "not checked" in repo.cos("verify", status=1).stderr


def test_a_pattern_that_backtracks_for_ever_is_given_up(repo):
    repo.write({"AGENTS.md": "# A\nForbid: `/(a+)+$/`, `/b/`\n"})
    repo.write({f"{number}.txt": "a" * 60 + "b\n" for number in range(3)})
    result = repo.json("verify", status=1)
    assert len(result["violations"]) == 3
    assert [one["line"] for one in result["too_slow"]] == [2]


@pytest.mark.parametrize("field", ["Forbid: `/print(/`", "Forbid: `/(a+)+$/`"])
def test_nothing_passes_a_check_that_could_not_run(repo, field):
    repo.write({"AGENTS.md": f"# A\n{field}\n"}).commit().write({"a.txt": "a" * 60 + "b\n"})
    assert "1 check could not run" in repo.cos("verify", status=1).stderr


@pytest.mark.parametrize("text", ["Use the log.\nForbid: `print(`", "\nForbids: `print(`"])
def test_a_check_that_does_nothing_is_named(repo, text):
    repo.write({"AGENTS.md": f"# A\n{text}\n"}).commit()
    assert "AGENTS.md:3: this" in repo.cos("verify").stderr
    repo.cos("verify", "--strict", status=1)


def test_a_file_that_can_hold_no_comment_is_waived_otherwise(repo):
    repo.write({"AGENTS.md": "# A\nForbid: `latest`\n"}).commit().write({"a.json": '"latest"'})
    assert "`cos waive agents:a REASON`" in repo.cos("verify", status=1).stdout


def test_a_notebook_is_judged_by_its_cells(repo):
    cell = '{"source": ["x = 1\\n", "print(x)"], "outputs": [{"text": "TODO"}]}'
    repo.write({"AGENTS.md": "# A\nForbid: `/^print/`\n# B\nForbid: `TODO`\n"})
    repo.write({"a.ipynb": f'{{"cells": [{cell}]}}'})
    assert violations(repo) == ["agents:a a.ipynb:None"]


def test_without_a_repository_or_without_checks_it_says_so(repo):
    repo.write({"AGENTS.md": "# A\n"})
    assert "nothing was checked" in repo.cos("verify").stderr
    assert "no check" in repo.cos("waive", "agents:a", "why", status=1).stderr
    shutil.rmtree(repo / ".git")
    assert "no git repository" in repo.cos("verify", status=1).stderr


@pytest.mark.parametrize(
    "line",
    [
        "Forbid: import pendulum",
        'Forbid: "as unknown"',
        'Forbid: "pendulum"',
        "Forbid: `\\bpendulum\\b`",
        "Forbid: `pendulum|arrow`",
        "Forbids: `pendulum`",
        "**Forbidden:** `pendulum`",
        "Forbid `pendulum`",
        "Requires: run `make test`",
        "Require: `package.json`",
    ],
)
def test_a_mistyped_check_in_an_agent_file_is_named(repo, line):
    prose = "# Setup\nRequires: `python3`\n\n- Forbid: long functions\n"
    repo.write({"AGENTS.md": f"# Dates\n{line}\n\nUse datetime.\n\n{prose}"})
    found = repo.json("check")["problems"]
    assert [(one["code"], one["line"]) for one in found] == [("mistyped-field", 2)]


def test_strict_fails_a_change_that_takes_a_check_away(app):
    app.cos("verify", "--strict")
    app.edit(
        "AGENTS.md", "Paths: `client/gen/**`", "A new first sentence.\n\nPaths: `client/gen/**`"
    )
    assert "removed, misplaced" in app.cos("verify").stderr
    assert "::error" in app.cos("verify", "--strict", "--github", status=1).stdout
    app.git("commit", "-qam", "cos-allow: api:generated It is written by hand now")
    assert "with a waiver" in app.cos("verify", "--strict", "--since", "HEAD~").stderr


def test_an_empty_commit_waives_only_what_came_before_it(app):
    app.git("switch", "-qc", "work")
    app.write({"src/a.py": "print(1)\n"}).commit()
    app.git("commit", "--allow-empty", "-qm", "cos-allow: log:logger It is a script")
    app.write({"src/b.py": "print(2)\n"}).commit()
    assert violations(app, "--since", "main") == ["log:logger src/b.py:1"]


def test_strict_follows_a_folder_to_its_new_name(app):
    app.git("mv", "src", "lib")
    assert "moves files out of" in app.cos("verify", "--strict", status=1).stderr
    app.edit("AGENTS.md", "`src/**/*.py`, `!src/log/**`", "`lib/**/*.py`")
    assert "cover the same files" in app.cos("verify", "--strict").stderr
    app.commit().edit("AGENTS.md", "`lib/**/*.py`", "`lib/**/*.py`, `!lib/old.py`")
    app.cos("verify", "--strict", status=1)


def test_a_file_that_moves_out_of_a_checks_reach_is_named(repo):
    files = {"src/a.py": "a = 1\n", "src/b.py": "b = 2\n"}
    repo.write({"AGENTS.md": "# A\nPaths: `src/**`\nForbid: `print(`\n", **files}).commit()
    repo.git("mv", "src/a.py", "a.py")
    assert "moves a.py out of the reach" in repo.cos("verify", "--strict").stderr


def test_a_folders_rule_can_require_a_file_further_up(repo):
    rule = "# Changes\nRequire: change `{}`\n"
    repo.write({"src/app/AGENTS.md": rule.format("/CHANGES.md"), "CHANGES.md": ""})
    assert repo.codes() == ["unmatched-glob"]
    repo.write({"src/app/AGENTS.md": rule.format("../../CHANGES.md")}).commit()
    assert repo.codes() == []
    repo.write({"src/app/a.py": "", "src/CHANGES.md": "Another one.\n"})
    assert "`CHANGES.md` has to change too" in repo.cos("verify", status=1).stdout
    repo.write({"CHANGES.md": "News.\n"}).cos("verify")


def test_strict_lets_a_link_to_an_agent_file_go(app):
    app.edit("AGENTS.md", "Require: change `docs/docs.json` if new", "")
    app.write({".agents/AGENTS.md": {"symlink": "../AGENTS.md"}}).commit()
    app.git("rm", "-q", ".agents/AGENTS.md")
    app.cos("verify", "--strict")
