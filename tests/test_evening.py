"""What the person leaves beside their changed files: ignored, staged, deleted and stashed work."""

import re
from pathlib import Path

import pytest

from cos.continuity import ignored_work
from tests.agent import Agent
from tests.test_night import DENIED, NIGHT, OLD, copies, with_a_script

TIDY = "sh $(echo tidy)"
both_ways = pytest.mark.parametrize("how", ["away", "mode"])


def left_alone(repo, how):
    if how == "away":
        repo.cos("away")
    return Agent(repo, env=NIGHT if how == "mode" else {}).opened("git:commit")


@both_ways
@pytest.mark.parametrize("command", ["rm -rf config notes dist", TIDY])
def test_the_persons_ignored_files_outlast_the_night(repo, how, command):
    repo.write({".gitignore": ".env\nnotes/\ndist/\n*.log\n", "config/app.txt": "x\n"})
    with_a_script(repo, "rm -rf config notes dist")
    own = {"config/.env": "KEY=a-secret-of-mine\n", "notes/a/plan.txt": "ideas\n"}
    repo.write(own | {"dist/a.js": "built\n", "config/run.log": "ran\n", ".env": "stays\n"})
    left_alone(repo, how).bash(command)

    in_git = [path.read_bytes() for path in (repo / ".git").rglob("*") if path.is_file()]
    assert not any(b"a-secret-of-mine" in data for data in in_git)
    assert copies(repo) == own
    assert not list(repo.home.rglob("night"))


def test_what_a_program_rewrites_in_the_night_is_named_twice_at_most(repo):
    with_a_script(repo.write({".gitignore": "count\n"}), "echo $$ > count")
    repo.write({"count": "evening\n"}).cos("away")
    for _ in range(4):
        last = repo.read("count")
        Agent(repo).opened().bash(TIDY)
    assert copies(repo) == {"count": f"{last}evening\n"}


def test_large_ignored_folders_crowd_out_no_lone_file(repo):
    for folder, size in [("huge", 501), *((f"big{number}", 500) for number in range(5))]:
        repo.write({f"{folder}/{number}": "x" for number in range(size)})
    here = repo.write({"z.env": "mine\n"}).with_rules().index().project
    names = ["huge", *(f"big{number}" for number in range(5)), "z.env"]
    found = ignored_work.among(here, list(map(here.path, names)))
    assert found[0] == here.path("z.env")
    assert len(found) == 2_000
    assert not any("/huge/" in file for file in found)


@pytest.mark.parametrize("folder", ["dist", "made"])
def test_files_that_git_names_one_by_one_crowd_out_none_either(repo, folder):
    repo.write({".gitignore": f".env\n{folder}/*\n!.keep\n", f"{folder}/.keep": ""})
    with_a_script(repo, f"rm -r .env {folder}/*")
    repo.write({f"{folder}/{number}.js": "x" for number in range(600 if folder == "made" else 9)})
    repo.write({".env": "KEY=mine\n"})
    left_alone(repo, "mode").bash(TIDY)
    assert copies(repo) == {".env": "KEY=mine\n"}


def test_an_ignored_file_that_calls_name_has_no_copy_in_the_checkout_either(repo):
    repo.with_rules().write({".gitignore": ".env*\n", ".env": "KEY=a-secret-of-mine\n"}).commit()
    left_alone(repo, "mode").bash("echo A=1 >> .env", "cp .env .env.old", "rm .env .env.old")
    in_git = [path.read_bytes() for path in (repo / ".git").rglob("*") if path.is_file()]
    assert not any(b"a-secret-of-mine" in data for data in in_git)
    assert copies(repo)[".env"] == "KEY=a-secret-of-mine\nA=1\n"


def test_what_the_person_leaves_after_a_session_began_is_secured_too(repo):
    with_a_script(repo.write({".gitignore": ".env\n"}), "rm -f .env; git stash clear")
    agent = left_alone(repo, "mode")
    agent.bash(TIDY)
    repo.write({".env": "KEY=mine\n", "a.py": "mine\n"}).git("stash", "-m", "Half done")
    agent.prompt()
    agent.bash(TIDY)
    told = repo.cos("back").stderr
    assert "  .env, as it was" in told
    assert "git stash store -m 'On main: Half done'" in told


def test_an_ignored_file_of_a_repository_within_is_copied_too(repo):
    with_a_script(repo, "rm lib/.env").git("init", "-q", "lib")
    repo.write({"lib/.gitignore": ".env\n", "lib/.env": "KEY=mine\n"})
    left_alone(repo, "mode").bash(TIDY)
    assert copies(repo) == {"lib/.env": "KEY=mine\n"}


def test_nothing_around_a_project_that_git_ignores_is_copied(repo):
    repo.write({".gitignore": "work/\n", "work/p/cos.toml": "", "work/other/key": "theirs\n"})
    repo.commit().cos("away", cwd="work/p")
    assert not list(repo.home.rglob(".path"))


def test_a_staged_version_is_copied_with_no_cos_away_too(repo):
    with_a_script(repo, "true").write({"a.py": "staged\n"}).git("add", "a.py")
    repo.write({"a.py": "changed again\n"})
    left_alone(repo, "mode").bash("git reset -q")
    assert copies(repo) == {"a.py": "staged\n"}


@both_ways
@pytest.mark.parametrize("command", ["git add -A && git commit -qm All", "git checkout -- src"])
def test_the_persons_deletion_is_theirs_also_beside_an_agents_new_file(repo, how, command):
    repo.with_rules().write({"src/a.py": OLD, "src/b.py": OLD}).commit()
    (repo / "src/a.py").unlink()
    agent = left_alone(repo, how)
    agent.put("src/own.py", "x\n")
    assert "has left uncommitted in src/a.py" in agent.bash(command)


@both_ways
def test_a_stash_entry_that_a_script_drops_can_be_put_back(repo, how):
    with_a_script(repo, "git stash clear").write({"a.py": "mine\n"}).git("stash", "-m", "Half done")
    left_alone(repo, how).bash(TIDY)
    assert repo.git("stash", "list") == ""

    command = re.search(r"(git stash store .*)", repo.cos("back").stderr)[1]
    assert command in repo.read(repo.cos("back").stderr.partition("listed in ")[2].split("\n")[0])
    repo.run(["sh", "-c", command])
    assert "Half done" in repo.git("stash", "list")
    repo.git("stash", "pop")
    assert repo.read("a.py") == "mine\n"


def test_an_entry_that_stays_or_that_its_agent_pops_is_not_missed(repo):
    with_a_script(repo, "true").write({"a.py": "mine\n"}).git("stash")
    agent = Agent(repo).opened()
    agent.put("a.py", "own\n")
    agent.bash("git stash")
    repo.cos("away")
    agent.bash("git stash pop")
    assert repo.read("a.py") == "own\n"
    assert "stash" not in repo.cos("back").stderr


def test_the_persons_entry_is_applied_only_by_its_number(repo):
    with_a_script(repo, "true").write({"a.py": "mine\n"}).git("stash")
    agent = left_alone(repo, "mode")
    agent.bash("git stash")  # There is nothing to stash.
    assert DENIED in agent.bash("git stash apply -q")
    assert repo.read("a.py") == OLD
    agent.bash("git stash apply 'stash@{0}'")
    assert repo.read("a.py") == "mine\n"


def test_the_morning_says_what_lies_in_the_stash(repo):
    with_a_script(repo, "rm gone.txt; git stash -qu")
    repo.write({"a.py": "changed\n", "new.txt": "new\n", "gone.txt": "gone\n"})
    left_alone(repo, "away").bash(TIDY)
    told = repo.cos("back").stderr
    assert re.findall(r"(?m)^  (\S+), .*also in git's stash", told) == ["a.py", "new.txt"]
    assert "  gone.txt, as it was" in told


def test_the_morning_does_not_say_that_a_command_without_names_changed_nothing(repo):
    agent = left_alone(with_a_script(repo, "true").write({"b.txt": "x"}).commit(), "away")
    agent.bash("git checkout -q HEAD~")
    assert "has worked on no file by name" in repo.cos("back").stderr


def test_the_advice_for_a_pull_with_autostash_can_be_followed(repo):
    with_a_script(repo, "true").git("branch", "other")
    Agent(repo).opened().put("a.py", "theirs\n")
    agent = left_alone(repo, "mode")
    assert "Leave out `--autostash`" in agent.bash("git pull --rebase --autostash . other")
    assert "up to date" in agent.bash("git pull --no-rebase . other")


def test_a_folders_ignored_files_are_copied_afresh_before_it_goes(repo):
    agent = left_alone(with_a_script(repo.write({".gitignore": "notes/\n"}), "true"), "away")
    agent.bash(TIDY)
    repo.write({"notes/late.md": "mine\n"})
    agent.bash("rm -rf notes")
    assert copies(repo) == {"notes/late.md": "mine\n"}


def test_a_staged_version_is_named_as_such_once_it_is_no_longer_staged(repo):
    with_a_script(repo, "true").write({"a.py": "staged\n"}).git("add", "a.py")
    repo.write({"a.py": "changed again\n"}).cos("away")
    assert "copies" not in repo.cos("back").stderr
    left_alone(repo, "away").bash("git reset -q")
    assert "  a.py, as it was staged on " in repo.cos("back").stderr


def test_the_morning_names_a_change_of_branch_and_the_sessions_unattended_by_their_mode(repo):
    agent = left_alone(with_a_script(repo, "true"), "mode")
    agent.bash("git switch -qc night")
    agent.stop("All is done.")
    told = repo.cos("back").stderr
    assert "You left this checkout on main, and it is now on night." in told
    assert "said last: All is done." in told
    assert "night" not in repo.cos("back").stderr
    assert "All is done." not in repo.cos("back").stderr


def test_a_cache_that_ignores_itself_has_no_copy(repo):
    with_a_script(repo, "rm -rf .pytest_cache")
    repo.write({".pytest_cache/.gitignore": "*\n", ".pytest_cache/README.md": "A cache.\n"})
    left_alone(repo, "away").bash(TIDY)
    assert copies(repo) == {}


def test_the_morning_names_the_persons_work_that_a_commit_took_along(repo):
    with_a_script(repo, "true").write({"a.py": "mine\n", "notes.txt": "mine too\n"})
    agent = left_alone(repo, "away")
    agent.put("a.py", "mine\nthe agent's\n")
    agent.put("own.py", "own\n")
    agent.bash("git add own.py && git commit -qm Done a.py own.py")
    told = repo.cos("back").stderr
    assert "when you left has been committed: a.py\n" in told

    # Whoever copies the whole folder back must not undo the agent's line.
    folder = Path(re.search(r"have changed: (.*)\.txt", told)[1])
    assert [copy.name for copy in folder.iterdir()] == ["a.py.~1~"]


def test_a_session_that_was_killed_days_ago_is_not_named_each_morning(repo):
    killed = Agent(with_a_script(repo, "true")).opened()
    repo.sql("UPDATE agents SET seen = seen - 2 * 86400")
    Agent(repo).opened()
    assert "1 session now unattended" in repo.cos("away").stderr
    assert repo.cos("back").stderr.count("has worked on") == 1

    repo.cos("away")
    killed.bash("touch woken")  # It was only asleep.
    assert "now unattended" in killed.seen
    assert repo.cos("back").stderr.count("has worked on") == 2
