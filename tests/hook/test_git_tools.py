"""git through the tools of an MCP server meets all that it would meet in the shell."""

import pytest

from cos.events import Shell
from cos.hosts import tools
from tests.agent import Agent
from tests.checks.support import at_work

COMMANDS = [
    ("git_commit", {"repo_path": "/a b", "message": "Hi"}, "cd '/a b' && git commit -m Hi"),
    ("mcp__git__commit", {"message": "$(x); y"}, "git commit -m '$(x); y'"),
    (
        "git_git_commit",
        {"message": "Hi", "noVerify": True, "amend": False, "filesToStage": ["a"]},
        "git add -- a && git commit -m Hi --no-verify",
    ),
    ("git_add", {"files": ["a", "-b"]}, "git add -- a -b"),
    ("git_add", {"path": "."}, "cd . && git add ."),
    ("git_add_or_commit", {"action": "commit", "message": "Hi"}, "git commit -m Hi"),
    ("git_push", {"branch": "b", "remote": "r", "force": True}, "git push --force r b"),
    ("git_reset", {"mode": "hard", "target": "main"}, "git reset --hard main"),
    ("git_clean", {"force": True, "ignored": True}, "git clean --force -x"),
    ("git_checkout", {"target": "b", "createBranch": True}, "git checkout -b b"),
    ("git_stash", {"mode": "drop", "stashRef": "stash@{1}"}, "git stash drop 'stash@{1}'"),
    ("git_stash_drop", {"index": 1}, "git stash drop 1"),
    ("git_stash_pop", {"index": True}, "git stash pop --index"),
    ("git_stash", {"name": "wip"}, "git stash push"),
    ("git_stash", {"operation": "list"}, "git stash list"),
    ("git_reset", {"mode": "--hard"}, "git reset --hard"),
    ("git_reset_hard", {}, "git reset --hard"),
    ("git_restore", {"repo_path": "r", "path": "."}, "cd r && git restore -- ."),
    ("push_files", {"owner": "o", "branch": "b", "files": [{"path": "a"}]}, "git push"),
    ("git_stash_list", {}, "git stash list"),
    ("git_tag_create", {"name": "v1"}, "git tag v1"),
    ("git_cherry_pick", {"mode": "abort"}, "git cherry-pick --abort"),
    ("git_commit", {"message": 3, "files": [None, {}], "path": 1}, "git commit"),
    ("mcp__hub__create_pull_request", {"owner": "o", "title": "T"}, "gh pr create --title T"),
]


@pytest.mark.parametrize(("tool", "arguments", "command"), COMMANDS)
def test_a_tool_stands_for_its_command(tool, arguments, command):
    assert tools.judge(tool, arguments) == Shell(command, {})


@pytest.mark.parametrize(
    "tool",
    ["git_commit_history", "git_tag_info", "mcp__db__commit", "get_pull_request", "push_files"],
)
def test_a_tool_that_only_sounds_like_one_is_none(tool):
    assert not isinstance(tools.judge(tool, {"message": "Hi"}), Shell)


def use(agent, tool, **arguments):
    return agent.use(f"mcp__git__git_{tool}", repo_path=str(agent.project.root), **arguments)


def test_a_commit_waits_for_the_rules(repo):
    agent = Agent(repo.with_rules().commit())
    agent.start()
    assert use(agent, "stash", mode="list") == ""
    assert use(agent, "commit", message="Work") == agent.bash("git commit -m Work").strip() != ""


def test_a_commit_waits_for_the_tests(repo):
    agent = at_work(repo)
    agent.replace("src/old.py", "x = 1", "x = 2")
    assert "It has not run yet" in use(agent, "commit", message="Work")
    agent.bash("sh test.sh")
    assert use(agent, "commit", message="Work") == ""


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("add", {"files": ["."]}), ("reset", {"mode": "hard"}), ("stash", {})],
)
def test_at_night_the_persons_work_is_guarded(repo, tool, arguments):
    repo.with_rules().write({"a.py": "old\n"}).commit().write({"a.py": "mine\n"})
    agent = Agent(repo, env={"COS_MODE": "unattended"}).opened("git:commit")
    agent.put("own.py", "x\n")
    assert "has left uncommitted in a.py" in use(agent, tool, **arguments)
    assert use(agent, "add", files=["own.py"]) == ""
