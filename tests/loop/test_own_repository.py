"""The loop's copy has a repository of its own, which answers as the person's does."""

import pytest

from tests.loop.support import (
    VANDALISM,
    WORK,
    all_objects,
    at_home,
    git_belongings,
    loop,
    start,
    with_git_belongings,
)


def test_nothing_that_an_agent_does_with_git_reaches_the_person_or_the_judge(repo):
    with_git_belongings(repo)
    before = git_belongings(repo)
    judge = "sh judge.sh && git describe --tags | grep v1 && git remote | grep origin"

    loop(repo, "; ".join([*VANDALISM, WORK]), judge=judge, env={"GIT_DIR": str(repo / ".git")})

    assert git_belongings(repo) == before
    assert repo.git("show", "HEAD:a.done") == "x\n"
    repo.git("fsck", "--strict")


def test_a_killed_agents_commits_never_enter_the_persons_repository(repo):
    repo.write({".gitignore": ".env\n", ".env": "private"}).commit().git("branch", "dev")
    before = git_belongings(repo)

    start(repo, "git switch dev; git add -Af; git commit -m All; kill -KILL $PPID").wait()

    assert git_belongings(repo) == before
    assert "private" not in all_objects(repo)


def test_the_settings_that_hold_only_in_the_persons_folder_hold_in_the_copy(repo):
    repo.write({repo.home / "work": "[team]\nname = billing\n"})
    repo.git("config", "--global", "team.name", "none")
    repo.git("config", "--global", "team.size", "3")
    repo.git("config", "--global", f"includeIf.gitdir:{repo.root}/.path", "~/work")

    loop(repo, f"(git config team.name; git config team.size) > ~/seen; {WORK}")

    assert at_home(repo, "seen") == "billing\n3\n"


@pytest.mark.parametrize("folder", [".git/hooks", "../home/hooks"])
def test_the_persons_hook_sees_the_commit_though_an_agent_has_replaced_it(repo, folder):
    hook = (repo / folder / "pre-commit").resolve()
    repo.write({hook: "#!/bin/sh\ngit diff --cached --name-only > ~/hooked\n"})
    hook.chmod(0o755)
    repo.git("config", "core.hooksPath", str(hook.parent))

    loop(repo, f'echo true > "$(git rev-parse --git-path hooks)/pre-commit"; {WORK}')

    assert "a.done" in at_home(repo, "hooked")


def with_submodule(repo):
    repo.git("clone", "-q", ".", "../library")
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "add", "../library", "lib")
    return repo.commit()


def test_a_submodule_that_the_set_up_fetches_stays_for_the_later_commands(repo):
    with_submodule(repo).git("submodule", "deinit", "lib")
    repo.git("submodule", "init")
    loop(repo, WORK, "--setup", "git submodule update", judge="sh lib/judge.sh && git -C lib log")


def test_a_submodule_has_a_repository_of_its_own_too(repo):
    with_submodule(repo).git("-C", "lib", "branch", "mine")

    loop(repo, f"(cd lib; git push origin :mine; git branch -D mine); {WORK}")

    assert "mine" in repo.git("-C", "lib", "branch")


def test_from_a_linked_worktree_the_copy_has_the_hook_settings_and_the_ledger(repo):
    repo.with_rules().commit().cos("install", "claude-code")
    repo.git("worktree", "add", "../linked")
    agent = f"cp .claude/settings.local.json ~/settings; cos slot a.py Remember; {WORK}"

    loop(repo, agent, cwd="../linked")

    assert at_home(repo, "settings") == repo.read(".claude/settings.local.json")
    assert "Remember" in repo.cos("site").stdout
