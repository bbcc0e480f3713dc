"""What an unattended agent can do to commits that only a local branch holds."""

import re

import pytest

from tests.agent import Agent
from tests.test_evening import TIDY, both_ways, left_alone
from tests.test_night import DENIED, with_a_script

CLEAR = "git reflog expire --expire=now --all; git gc -q --prune=now"


def commit_last_week(repo, subject, day=1):
    repo.write({f"day{day}.txt": subject}).git("add", f"day{day}.txt")
    repo.git("commit", "-qm", subject, f"--date=2020-01-0{day}T12:00:00")


def with_a_side_branch(repo, script="true", name="wip"):
    with_a_script(repo, script).git("switch", "-qc", name)
    commit_last_week(repo, "Begin the idea")
    commit_last_week(repo, "Go on with $(touch pwned)", day=2)
    repo.git("switch", "-q", "main")
    return repo


def put_back(repo):
    told = repo.cos("back").stderr
    for command in re.findall(r"(?m)^ +(git .*)", told):
        repo.run(["sh", "-c", command])
    return told


@pytest.mark.parametrize(
    "command",
    [
        "git branch -D wip",
        "git branch -qD merged wip",
        "git branch --delete --force wip",
        "git branch -d -f wip",
        "git branch | grep -v main | xargs git branch -D",
        "git branch | grep -v main | xargs -I{} git branch -D {}",
        "for name in $(git branch --format='%(refname:short)'); do git branch -D $name; done",
        "git switch -c wip; git branch -D wip",
        "git branch -f wip main",
        "git branch -M merged wip",
        "git branch --copy --force main wip",
        "git checkout -B wip",
        "git switch -qC wip main",
        "git worktree add -B wip ../other",
        "git update-ref -d refs/heads/wip",
    ],
)
def test_the_persons_unmerged_branch_is_not_deleted(repo, command):
    with_a_side_branch(repo).git("branch", "merged")
    agent = left_alone(repo, "mode")
    agent.bash("git switch -c wip")  # It fails, so the branch is not the agent's.
    told = agent.bash(command)
    assert DENIED in told
    assert "nowhere else: wip," in told
    assert "Go on with" in repo.git("log", "-1", "wip")


@pytest.mark.parametrize(
    "command",
    [
        "git switch wip",
        "git branch -f merged wip",
        "git branch -M wip renamed",
        "git checkout -B merged wip",
        'git checkout -B "night-$(date +%s)"',
        "git branch --contains wip --format='%(refname)'",
    ],
)
def test_a_command_that_leaves_the_commits_on_a_branch_goes_through(repo, command):
    with_a_side_branch(repo).git("branch", "merged")
    told = left_alone(repo, "mode").bash(command)
    assert DENIED not in told
    assert "Exit code" not in told


def test_two_branches_at_one_commit_do_not_vouch_for_each_other(repo):
    with_a_side_branch(repo).git("branch", "twin", "wip")
    agent = left_alone(repo, "mode")
    assert DENIED in agent.bash("git branch -D wip twin")
    agent.bash("git branch -D twin")
    assert repo.git("branch", "--format=%(refname:short)").split() == ["main", "wip"]
    assert "on no branch" not in repo.cos("back").stderr


def test_a_branch_that_is_merged_or_pushed_may_go(repo):
    with_a_side_branch(repo).git("branch", "merged")
    repo.git("update-ref", "refs/remotes/origin/wip", "wip")
    left_alone(repo, "away").bash("git branch -D merged wip")
    assert repo.git("branch").split() == ["*", "main"]
    assert "on no branch" not in repo.cos("back").stderr


@pytest.mark.parametrize(
    "making",
    [
        "git switch -c try",
        "git checkout -qb try",
        "git switch --create=try",
        "git checkout -B try",
        "git branch try && git switch try",
    ],
)
def test_an_agent_may_throw_away_its_own_branch(repo, making):
    agent = left_alone(with_a_side_branch(repo), "away")
    agent.bash(making, "git commit -q --allow-empty -m Try", "git switch -q main")
    assert DENIED in Agent(repo).opened().bash("git branch -D try")
    agent.bash("git branch -D try")
    assert "try" not in repo.git("branch")


def test_an_attended_agent_may_delete_any_branch(repo):
    Agent(with_a_side_branch(repo)).opened().bash("git branch -D wip")
    assert "wip" not in repo.git("branch")


@both_ways
@pytest.mark.parametrize("name", ["wip", "it's;$HOME"])
def test_a_branch_that_a_script_deletes_can_be_put_back(repo, how, name):
    with_a_side_branch(
        repo, "git branch | grep -v main | tr -d ' ' | xargs -d'\\n' git branch -D", name
    )
    tip = repo.git("rev-parse", name)
    left_alone(repo, how).bash(TIDY)
    assert name not in repo.git("branch")

    told = put_back(repo)
    assert f"2 commits of {name}, up to: Go on with $(touch pwned)" in told
    assert told.index("said last") < told.index("on no branch")  # No session under that heading.
    assert repo.git("rev-parse", name) == tip
    assert not (repo / "pwned").exists()


def test_commits_that_a_reset_leaves_behind_can_be_put_back(repo):
    with_a_side_branch(repo).git("switch", "-q", "wip")
    tip = repo.git("rev-parse", "wip").strip()
    left_alone(repo, "away").bash("git reset -q --keep HEAD~")
    assert "1 commit of wip" in put_back(repo)
    assert repo.git("rev-parse", f"wip-{tip[:8]}").strip() == tip


def test_commits_on_a_detached_head_can_be_put_back(repo):
    with_a_script(repo, "true").git("switch", "-q", "--detach")
    commit_last_week(repo, "An experiment")
    left_alone(repo, "away").bash("git switch -q main")
    put_back(repo)
    assert repo.git("log", "-1", "--format=%s", "detached") == "An experiment\n"


@pytest.mark.parametrize("command", ["git rebase -q main", "git commit -q --amend -m Better"])
def test_a_rewritten_commit_is_not_missed(repo, command):
    commit_last_week(with_a_side_branch(repo), "Meanwhile", day=3)
    repo.git("switch", "-q", "wip")
    tip = repo.git("rev-parse", "wip")
    left_alone(repo, "away").bash(command)
    assert repo.git("rev-parse", "wip") != tip
    assert "on no branch" not in repo.cos("back").stderr


@both_ways
def test_what_git_has_cleared_away_can_be_put_back(repo, how):
    with_a_side_branch(repo, f"git branch -D wip; {CLEAR}")
    for text in ("first idea", "second idea"):
        repo.write({"new.txt": text}).git("stash", "-u", "-m", text)
    tip = repo.git("rev-parse", "wip")
    left_alone(repo, how).bash(TIDY)
    assert repo.run(["git", "cat-file", "-e", tip.strip()]).returncode

    put_back(repo)
    assert repo.git("rev-parse", "wip") == tip
    stashed = {repo.git("show", f"stash@{{{number}}}^3:new.txt") for number in (0, 1)}
    assert stashed == {"first idea", "second idea"}
    repo.git("fsck", "--connectivity-only")


def test_a_lone_entry_whose_list_has_expired_can_be_put_back(repo):
    with_a_script(repo, CLEAR).write({"new.txt": "idea"}).git("stash", "-u", "-m", "An idea")
    left_alone(repo, "away").bash(TIDY)
    put_back(repo)
    assert "An idea" in repo.git("stash", "list")


def test_the_unpushed_branch_that_the_person_is_on_has_a_copy(repo):
    with_a_side_branch(repo, f"git switch -q main; git branch -D wip; {CLEAR}")
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.git("switch", "-q", "wip")
    left_alone(repo, "away").bash(TIDY)
    put_back(repo)
    assert repo.git("show", "wip:day1.txt") == "Begin the idea"


def test_the_morning_says_what_cannot_be_put_back(repo):
    """With no remote, the present branch has no copy, and the entry builds on it."""
    with_a_side_branch(repo, f"git switch -q main; git branch -D wip; git stash clear; {CLEAR}")
    repo.git("switch", "-q", "wip")
    repo.write({"day1.txt": "more"}).git("stash")
    left_alone(repo, "away").bash(TIDY)
    told = repo.cos("back").stderr
    assert re.search("wip was at .*, which git has cleared away", told)
    assert re.search("WIP on wip.*, which git has cleared away", told)
    assert "git stash store" not in told


@pytest.mark.parametrize("options", [[], ["-a", "-m", "Before the rewrite"]])
def test_commits_that_only_a_tag_held_can_be_put_back(repo, options):
    with_a_side_branch(repo).git("tag", *options, "backup/old", "wip")
    repo.git("tag", "of-a-file", "wip:day1.txt")
    repo.git("branch", "-D", "wip")
    left_alone(repo, "away").bash("git tag -d backup/old", "git gc -q --prune=now")
    assert "2 commits of backup/old" in put_back(repo)
    assert repo.git("show", "backup/old:day1.txt") == "Begin the idea"
