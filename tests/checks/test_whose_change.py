"""A violation is laid to the one who made it, and a waiver covers no more than it was given for."""

import time

import pytest

from tests.checks.support import FILES, at_work, violations
from tests.support import COS

WAIVED = "Work\n\ncos-allow: log:logger a banner\ncos-allow: api:generated regenerated"
TESTED = {"AGENTS.md": "## Test [#t:t]\nRequire: run `sh test.sh`\n"}


def commit(repo, files, message):
    repo.write(files).git("add", "-A")
    repo.git("commit", "-qm", message)


def with_a_teammates_branch(repo, files=FILES):
    """`theirs` has waived changes, and `main` has moved on too."""
    repo.write(files | {"cos.toml": "", "lint.sh": "test -f client/gen/api.ts\n"}).commit()
    repo.git("checkout", "-qb", "theirs")
    commit(repo, {"client/gen/api.ts": "new\n", "src/banner.py": "print(3)\n"}, WAIVED)
    repo.git("checkout", "-q", "main")
    commit(repo, {"mine.txt": ""}, "Mine")


def test_a_waiver_behind_a_violation_does_not_cover_the_next_line(repo):
    waived = "print(1)  # cos-allow: log:logger a banner\n"
    repo.write(FILES | {"src/w.py": waived}).commit()
    repo.write({"src/w.py": f"{waived}print(2)\n# cos-allow: log:logger too\nprint(3)\n"})
    assert violations(repo) == ["log:logger src/w.py:2"]


@pytest.mark.parametrize("command", ["git rm -rq client/gen", "git rm -q client/gen/*.ts"])
def test_files_that_the_agent_picks_for_git_are_its_changes(repo, command):
    agent = at_work(repo)
    assert "may not be changed" in agent.bash(command) + agent.sent_back()


def test_a_draft_that_is_moved_into_the_scope_is_checked_and_an_old_file_is_not(repo):
    agent = at_work(repo, FILES | {"tool.py": "print('old tool')\n"})
    agent.put("try.py", "print(1)\n")
    agent.bash("mv try.py src/x.py", "git mv tool.py src/tool.py")
    reason = agent.sent_back()
    assert "src/x.py:1" in reason
    assert "tool.py" not in reason


@pytest.mark.parametrize("command", ["merge --no-edit", "rebase", "checkout"])
def test_what_comes_from_another_branch_is_not_the_agents(repo, command):
    with_a_teammates_branch(repo)
    agent = at_work(repo, {})
    agent.bash(f"git {command} theirs && sh lint.sh src/banner.py")
    assert (repo / "src/banner.py").exists()
    assert agent.sent_back() == ""


def test_a_new_branch_does_not_make_the_agents_commit_someone_elses(repo):
    agent = at_work(repo)
    agent.bash("echo 'print(1)' > src/n.py; git add -A; sh test.sh && git commit -qm x")
    time.sleep(1)  # The reflog counts whole seconds.
    agent.bash("git checkout -qb other")
    agent.prompt()  # The user interrupts, so the turn has no end.
    assert "src/n.py:1" in agent.sent_back()


def test_a_clean_merge_passes_its_hook(repo):
    with_a_teammates_branch(repo)
    repo.write({".git/hooks/pre-merge-commit": f"#!/bin/sh\nexec {COS} verify --staged\n"})
    (repo / ".git/hooks/pre-merge-commit").chmod(0o755)
    assert repo.run(["git", "merge", "--no-edit", "theirs"]).returncode == 0


def test_an_option_matches_only_itself(repo):
    agent = at_work(repo, {"AGENTS.md": "## Push\nCommands: `git push`\nForbid: `--force`, `-f`\n"})
    for allowed in ("--force-with-lease", "origin bug-fix"):
        assert "breaks a project rule" not in agent.bash(f"git push {allowed}")
    for forbidden in ("--force", "-uf origin x"):
        assert "breaks a project rule" in agent.bash(f"git push {forbidden}")


@pytest.mark.parametrize("command", ["git checkout -q theirs", "mkdir scratch; echo > scratch/n"])
def test_no_run_is_due_without_an_edit_that_counts(repo, command):
    with_a_teammates_branch(repo, FILES | TESTED)
    agent = at_work(repo, {})
    agent.bash(command)
    assert agent.sent_back() == ""
    agent.put("a.py", "")
    assert "has to succeed" in agent.sent_back()


def test_a_page_that_replaces_a_stub_is_new(repo):
    repo.write(FILES | {"docs/stub.mdx": "---\ntitle: Stub\n---\n"}).commit()
    (repo / "docs/stub.mdx").unlink()
    lines = "".join(f"Line {number}\n" for number in range(50))
    repo.write({"docs/billing.mdx": f"---\ntitle: Billing\n---\n{lines}"})
    assert violations(repo) == ["docs:nav docs/billing.mdx:None"]


def test_a_commits_waiver_covers_that_commit_and_follows_a_rename(repo):
    with_a_teammates_branch(repo)
    repo.git("checkout", "-q", "theirs")
    repo.git("mv", "src/banner.py", "src/logo.py")
    assert violations(repo.commit(), "--since", "main") == []
    commit(repo, {"src/logo.py": "print(3)\nprint(4)\n", "client/gen/api.ts": "mine\n"}, "More")
    assert violations(repo, "--since", "main") == [
        "api:generated client/gen/api.ts:None",
        "log:logger src/logo.py:2",
    ]


def test_an_agents_waiver_does_not_cover_the_persons_files(repo):
    agent = at_work(repo)
    agent.bash("cos waive log:logger 'one banner'")
    assert agent.put("src/banner.py", "print(1)\n") == ""
    repo.write({"src/mine.py": "print(2)\n"})
    assert violations(repo) == ["log:logger src/mine.py:1"]


@pytest.mark.parametrize("file", ["AGENTS.md", "rules/a.md"])
@pytest.mark.parametrize("text", ["Use it.\n\nForbid: `print(`\n", "- Require: run `make`\n"])
def test_a_check_in_the_wrong_place_is_named(repo, file, text):
    repo.write({file: f"# Log [#a:log]\n{text}\n```\nForbid: `a sample`\n```\n"})
    assert repo.codes() == ["stray-check"]


def test_to_put_a_file_back_requires_no_other_change(repo):
    rule = "# Log it\nPaths: `src/**`\nRequire: change `CHANGES.md`\n"
    agent = at_work(repo, {"AGENTS.md": rule, "src/a.py": "old\n", "CHANGES.md": ""})
    repo.write({"src/a.py": "uncommitted\n"})
    agent.bash("git checkout -- src/a.py")
    assert repo.read("src/a.py") == "old\n"
    assert agent.sent_back() == ""
