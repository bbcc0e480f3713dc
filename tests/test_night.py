"""What an unattended agent can do to uncommitted work that is not its own."""

import re
from pathlib import Path

import pytest

from cos.continuity import safekeeping
from tests.agent import Agent

NIGHT = {"COS_MODE": "unattended"}
DENIED = "nobody is there to allow that"
OLD = "one = 1\ntwo = 2\n"


def copies(repo):
    """What `cos back` has kept of each file that it names."""
    found = {}
    for name, copy in re.findall(r"(?m)^  (\S+), as .*: (/.*)$", repo.cos("back").stderr):
        found[name] = found.get(name, "") + repo.read(copy)
    return found


def kept_names(repo):
    """Of all the copies that the last `cos back` has kept."""
    listed = repo.cos("back").stderr.partition("are listed in ")[2].partition("\n")[0]
    return [one.name for one in Path(listed).with_suffix("").iterdir()]


def with_a_script(repo, text):
    """cos cannot tell what it does."""
    return repo.with_rules().write({"a.py": OLD, "tidy": f"{text}\n"}).commit()


@pytest.mark.parametrize(
    "command",
    [
        "git restore src",
        "rm src/a.py",
        "git checkout -- '*.py'",
        "find src -name '*.py' -delete",
        "git ls-files '*.py' | xargs rm",
        "git show HEAD:src/a.py > src/a.py",
        "git commit -qam All",
        "git add -A && git commit -qm All",
        "cd src && git add .",
        "git add src/a.py",
        "git commit -m Theirs -- src/a.py",
    ],
)
def test_at_night_no_command_discards_or_commits_anothers_work(repo, command):
    repo.with_rules().write({"src/a.py": "old\n", "src/b.py": "old\n"}).commit()
    first = Agent(repo).opened()
    first.put("src/a.py", "theirs\n")
    first.hook("SessionEnd")
    second = Agent(repo, env={"COS_MODE": "unattended"}).opened("git:commit")
    second.put("src/b.py", "mine\n")

    assert "nobody is there to allow that" in second.bash(command)
    second.bash("git add src/b.py && git commit -qm Mine", "git checkout HEAD~ -- src/b.py")
    assert repo.git("log", "-1", "--format=%s") == "Mine\n"
    assert (repo.read("src/a.py"), repo.read("src/b.py")) == ("theirs\n", "old\n")
    repo.commit()
    assert "nobody is there" not in second.bash(command)


def commits(repo, first):
    repo.commit()


def restores(repo, first):
    repo.git("restore", "a.py")


def has_it_restored(repo, first):
    first.bash("git restore a.py")


@pytest.mark.parametrize("ending", [commits, restores, has_it_restored])
@pytest.mark.parametrize("theirs", ["one = 111\ntwo = 2\n", "two = 2\n"])
def test_an_agent_is_not_blamed_for_a_change_that_came_after_its_own_had_gone(repo, theirs, ending):
    repo.with_rules().write({"a.py": OLD}).commit()
    first = Agent(repo).opened()
    first.put("a.py", theirs)
    ending(repo, first)
    repo.write({"a.py": repo.read("a.py").replace("two = 2", "two = 222")})

    assert DENIED not in Agent(repo, env=NIGHT).opened().bash("git restore a.py")
    assert "222" in copies(repo)["a.py"]


@pytest.mark.parametrize(
    "command",
    [
        "echo 'three = 3' >> a.py",
        "sed -i.bak /one/d a.py",
        "printf '\\0' > a.py",
        "python3 script.py",
    ],
)
def test_an_agents_work_stays_protected_when_the_person_adds_to_it(repo, command):
    script = "open('a.py', 'a').write('three = 3\\n')"
    repo.with_rules().write({"a.py": OLD, "script.py": script}).commit()
    first = Agent(repo).opened()
    first.bash(command)
    first.stop()
    if "printf" not in command:  # A binary file has no lines to add to.
        repo.write({"a.py": repo.read("a.py") + "four = 4\n"})
    assert DENIED in Agent(repo, env=NIGHT).opened().bash("git restore a.py")


def test_a_write_that_failed_protects_nothing_and_makes_no_file_the_agents_own(repo):
    repo.with_rules().write({"a.py": OLD, "b.py": OLD}).commit()
    first = Agent(repo).opened()
    first.put("a.py", "theirs\n")
    first.bash("sed -i.bak s/absent/x/ b.py")
    second = Agent(repo, env=NIGHT).opened("git:commit")
    second.bash("sed -i.bak s/absent/x/ a.py")
    second.put("b.py", "mine\n")

    assert DENIED in second.bash("git add a.py")
    assert DENIED not in second.bash("git restore b.py")


def test_anothers_work_is_copied_before_an_edit(repo):
    repo.with_rules().write({"own.md": "committed\n"}).commit()
    Agent(repo).opened().put("docs/new.md", "theirs\n")
    second = Agent(repo, env=NIGHT).opened()
    for text in ("first\n", "again\n"):
        assert second.put("docs/new.md", text) == second.put("own.md", text) == ""
    assert copies(repo) == {"docs/new.md": "theirs\n"}


def test_the_persons_uncommitted_work_outlasts_the_night(repo):
    repo.with_rules().write({"README.md": "old\n"}).commit()
    repo.write({"README.md": "mine\n", "notes.txt": "ideas\n", "safe.txt": "as it is\n"})
    agent = Agent(repo).opened()
    repo.cos("away")
    agent.bash("git restore README.md", "rm notes.txt")
    repo.cos("away")

    assert copies(repo) == {"README.md": "mine\n", "notes.txt": "ideas\n"}
    assert "safe.txt" not in kept_names(repo)


@pytest.mark.parametrize("deed", ["git reset -q --hard; git clean -qfd", "git stash -qu"])
def test_what_was_written_in_the_night_outlasts_a_script(repo, deed):
    with_a_script(repo, deed)
    first = Agent(repo).opened()
    second = Agent(repo).opened()
    repo.cos("away")
    first.put("a.py", "a draft\n")
    first.put("a.py", "theirs\n")
    first.put("new.py", "their new file\n")
    repo.write({"notes.txt": "the person's\n"})
    second.bash("sh $(echo tidy)")
    assert repo.read("a.py") == OLD
    first.put("new.py", "less\n")

    expected = {"a.py": "theirs\n", "new.py": "their new file\n", "notes.txt": "the person's\n"}
    assert copies(repo) == expected
    assert copies(repo) == {}


def test_what_is_written_while_a_script_runs_outlasts_it(repo):
    with_a_script(repo, "git reset -q --hard")
    first = Agent(repo, session="first", env=NIGHT).opened()
    second = Agent(repo, env=NIGHT).opened()
    second.hook("PreToolUse", tool_name="Bash", tool_input={"command": "sh $(echo tidy)"})
    first.put("a.py", "theirs\n")
    repo.run(["sh", "tidy"])

    name = next(one["name"] for one in repo.json("site")["agents"] if one["session"] == "first")
    assert f"  a.py, as {name} left it on " in repo.cos("back").stderr
    earlier = repo.cos("back").stderr.partition("are listed in ")[2].partition("\n")[0]
    assert f"  a.py, as {name} left it on " in repo.read(earlier)


def test_each_version_with_work_of_its_own_is_named_and_no_other(repo):
    with_a_script(repo, "git reset -q --hard")
    repo.write({"a.py": "the person\n"}).cos("away")
    first = Agent(repo).opened()
    second = Agent(repo).opened()
    first.put("a.py", "the person\nfirst\n")
    second.bash("sh $(echo tidy)")
    first.put("a.py", "second\n")
    second.bash("sh $(echo tidy)")
    assert copies(repo) == {"a.py": "second\n" + "the person\nfirst\n"}


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("git add -A && git commit -qm All", True),
        ("git add .", True),
        ("git clean -fd", True),
        ("git restore --source=HEAD --worktree --staged .", True),
        ("rm private.txt", False),
        ("rm *.txt", True),
        ("git restore -SW '*.txt'", True),
        ("git clean -f '*.txt'", True),
        ("find . -name '*.txt' -delete", True),
        ("find . -name '*.txt' -exec rm {} +", True),
        ("rm -f *.py private.txt", False),
        ("find . -name '*.log' -delete", False),
        ("find . -name __pycache__ -exec rm -r {} +", False),
        ("rm own.py && sed -i s/mine/ours/ *.txt", False),
        ("git mv rules docs", False),
        ("git stage '*.txt'", True),
        ("git add $(cat list)", True),
        ("git commit -nam All", True),
        ("git -C rules add .", False),
        ("git init -q ../other && git -C ../other add -A", False),
        ("git add own.py && git commit -qm Mine", True),  # The person has staged a file.
        ("git add own.py && git commit -qm Mine own.py", False),
        ("git commit -am All --dry-run", False),
        ("git add private.txt && git commit -qm 'As I was asked' private.txt", False),
    ],
)
def test_the_persons_files_are_committed_or_discarded_only_by_name(repo, command, is_denied):
    repo.with_rules().commit().write({"private.txt": "mine\n", "staged.txt": "mine\n"})
    repo.git("add", "staged.txt")
    repo.cos("away")
    agent = Agent(repo).opened("git:commit")
    agent.put("own.py", "x\n")
    assert (DENIED in agent.bash(command)) == is_denied


def test_a_file_that_git_does_not_track_stops_no_commit_that_leaves_it_out(repo):
    repo.with_rules().write({"a.py": OLD}).commit().write({"caf\udce9.txt": "mine\n"})
    agent = Agent(repo, env=NIGHT).opened("git:commit")
    agent.put("a.py", "x\n")
    assert DENIED in agent.bash("git add -A")
    assert DENIED not in agent.bash("git add -u && git commit -qam Mine")


def test_work_that_came_while_a_write_waited_for_its_result_is_not_that_agents_draft(repo):
    first = Agent(repo.with_rules().commit(), env=NIGHT).opened()
    second = Agent(repo).opened()
    first.try_to_write("a.py")
    repo.write({"a.py": "first\n"})
    second.put("a.py", "first\nsecond\n")
    first.bash("true")
    first.put("a.py", "again\n")
    assert copies(repo) == {"a.py": "first\nsecond\n"}


def test_git_clean_is_no_danger_to_a_tracked_file(repo):
    repo.with_rules().write({"src/a.py": OLD}).commit()
    Agent(repo).opened().put("src/a.py", "theirs\n")
    assert DENIED not in Agent(repo, env=NIGHT).opened().bash("git clean -fd src")


def test_a_version_that_is_only_staged_is_copied_too(repo):
    with_a_script(repo, "git reset -q --hard").write({"a.py": "staged\n"}).git("add", "a.py")
    repo.write({"a.py": "changed again\n"}).cos("away")
    Agent(repo).opened().bash("sh $(echo tidy)")
    assert copies(repo) == {"a.py": "changed again\n" + "staged\n"}


def test_odd_names_and_a_broken_ref_lose_no_copy(repo):
    texts = {"a.py": "one", "a.py.~1~": "two", "n" * 254: "three"}
    repo.with_rules().commit().write(texts).cos("away")
    repo.write({name: f"new_{text}" for name, text in texts.items()}).cos("away")
    for name in texts:
        (repo / name).unlink()
    repo.write({".git/refs/heads/main 2": "broken"})
    assert copies(repo) == {name: f"new_{text}{text}" for name, text in texts.items()}


def test_with_nothing_else_uncommitted_an_agent_may_commit_all(repo):
    agent = Agent(repo.with_rules().commit(), env=NIGHT).opened("git:commit")
    agent.put("own.py", "x\n")
    agent.bash("python3 -c 'open(chr(97), chr(119))'", "git add -A && git commit -qm All")
    assert repo.git("show", "--name-only", "--format=") == "a\nown.py\n"


def test_nothing_counts_as_lost_that_was_committed_extended_or_reformatted(repo):
    with_a_script(repo, "true")
    first = Agent(repo, env=NIGHT).opened()
    second = Agent(repo, env=NIGHT).opened()
    first.put("a.py", "theirs\n")
    repo.commit()
    second.put("a.py", "mine\n")
    first.put("b.py", "call( 'x' )\n")
    second.put("b.py", 'call("x")\nmore()\n')

    told = repo.cos("back").stderr
    assert "was changed or deleted" not in told
    assert kept_names(repo) == ["b.py.~1~"]


def test_uncommitted_work_in_a_repository_within_is_copied_too(repo):
    with_a_script(repo, "rm -rf lib")
    repo.git("init", "-q", "lib")
    repo.write({"lib/a.txt": "theirs\n"})
    Agent(repo, env=NIGHT).opened().bash("sh $(echo tidy)")
    assert copies(repo) == {"lib/a.txt": "theirs\n"}


def test_a_programs_output_does_not_pile_up(repo):
    here = repo.with_rules().index().project
    for number in range(60):
        repo.write({"out.txt": "x" * number})
        safekeeping.keep(safekeeping.folder_of(here), [here.path("out.txt")])
    sizes = [one.size for one in safekeeping.versions_of(here, here.path("out.txt"))]
    assert (sizes[0], sizes[-1]) == (0, 59)
    assert len(sizes) < 35


def test_a_clean_up_by_name_reaches_no_copy_of_this_night_or_an_earlier_one(repo):
    with_a_script(repo, "find . -name '*.bak' -o -name '*~' -o -name 'draft*' | xargs rm -rf")
    repo.write({"draft.bak": "mine\n"})
    Agent(repo, env=NIGHT).opened().bash("sh $(echo tidy)")
    copy = re.search(r"draft.bak, as .*: (/.*)", repo.cos("back").stderr)[1]
    repo.run(["sh", "tidy"])
    assert repo.read(copy) == "mine\n"


@pytest.mark.parametrize("command", ["git add -A && git commit -qm All", "git checkout -- src"])
@pytest.mark.parametrize("how", ["away", "mode"])
def test_the_persons_lines_stay_guarded_when_an_agent_edits_their_file(repo, command, how):
    repo.with_rules().write({"src/a.py": OLD}).commit().write({"src/a.py": f"{OLD}mine = 3\n"})
    agent = Agent(repo, env=NIGHT if how == "mode" else {}).opened("git:commit")
    if how == "away":
        repo.cos("away")
    agent.put("src/a.py", f"{OLD}mine = 3\nadded = 4\n")
    assert DENIED in agent.bash(command)

    agent.bash("git commit -qm 'As I was asked' src/a.py")
    agent.put("src/a.py", f"{OLD}mine = 3\nadded = 5\n")
    assert DENIED not in agent.bash(command)


def test_an_agents_own_work_of_the_evening_is_not_the_persons(repo):
    agent = Agent(repo.with_rules().commit()).opened("git:commit")
    agent.put("a.py", "evening = 1\n")
    agent.put("b.py", "evening = 1\n")
    repo.cos("away")
    agent.put("a.py", "evening = 1\nnight = 2\n")
    agent.bash("git add -A && git commit -qm Mine")
    assert repo.git("show", "--name-only", "--format=") == "a.py\nb.py\n"


@pytest.mark.parametrize("command", ["git checkout .", "git commit -qam All"])
def test_the_persons_lines_stay_guarded_when_a_formatter_rewrites_them(repo, command):
    with_a_script(repo, "sed -i.orig 's/=3/= 3/' a.py").write({"a.py": f"{OLD}mine =3\n"})
    agent = Agent(repo, env=NIGHT).opened("git:commit")
    agent.bash("sh $(echo tidy)")
    assert DENIED in agent.bash(command)
    assert repo.read("a.py") == f"{OLD}mine = 3\n"


@pytest.mark.parametrize(
    ("commands", "is_denied"),
    [
        (["git stash clear"], True),
        (["git stash drop"], True),
        (["git stash branch mine"], True),
        (["git stash push -- a.py missing.py; git stash pop"], True),
        (["git stash push -- b.py", "git stash pop -q"], True),  # There is nothing to stash.
        (["git stash", "git stash drop 'stash@{1}'", "git stash pop"], True),
        (["git stash", "git stash pop && git stash pop", "git stash pop"], True),
        (["git stash -q", "true", "git stash pop"], False),
        (["git stash push -- a.py", "git stash pop 'stash@{0}'"], False),
        (["git stash list"], False),
        (["git reflog expire --expire=now --all && git gc -q --prune=now"], True),
        (["git reflog expire --expire-unreachable=now --all"], True),
        (["git reflog delete 'stash@{0}'"], True),
        (["git reflog expire --all", "git gc -q --prune=now", "git reflog"], False),
    ],
)
def test_the_persons_stash_stays(repo, commands, is_denied):
    repo.with_rules().write({"a.py": OLD, "b.py": OLD}).commit()
    agent = Agent(repo, env=NIGHT).opened()
    repo.write({"b.py": "mine\n"}).git("stash")
    agent.put("a.py", "own\n")
    told = [agent.bash(command) for command in commands]
    assert (DENIED in "".join(told)) == is_denied
    assert repo.git("show", "stash:b.py") == "mine\n"
    assert repo.read("a.py") == "own\n"


def test_an_agents_stash_of_the_evening_is_its_own_and_no_other_agents(repo):
    first = Agent(repo.with_rules().write({"a.py": OLD}).commit()).opened()
    second = Agent(repo).opened()
    first.put("a.py", "own\n")
    first.bash("git stash")
    repo.cos("away")
    assert DENIED in second.bash("git stash clear")
    first.bash("git stash pop", "git stash && git stash pop")
    assert (repo.read("a.py"), repo.git("stash", "list")) == ("own\n", "")


@pytest.mark.parametrize(
    ("command", "is_undone"),
    [
        ("git stash", True),
        ("git checkout .", True),
        ("git restore .", True),
        ("git reset -q --hard", True),
        ("git stash -u", False),
        ("git checkout . && git clean -fd", False),
        ("git checkout HEAD~ -- .", False),
        ("git stash && git reset --hard HEAD~", False),
    ],
)
def test_an_agent_may_undo_its_work_beside_an_untracked_file_of_the_persons(
    repo, command, is_undone
):
    repo.with_rules().commit().write({"a.py": OLD}).commit().write({"notes.txt": "mine\n"})
    agent = Agent(repo, env=NIGHT).opened()
    agent.put("a.py", "own\n")
    agent.bash(command)
    assert repo.read("a.py") == (OLD if is_undone else "own\n")
    assert repo.read("notes.txt") == "mine\n"


@pytest.mark.parametrize("command", ["git reset --hard HEAD~", "git clean -fdx", "git stash --all"])
def test_a_discard_that_could_reach_the_rules_or_settings_is_denied(repo, command):
    agent = Agent(repo.with_rules().commit(), env=NIGHT).opened()
    assert "cannot change the rules" in agent.bash(command)


def test_an_agent_cannot_stash_its_way_out_of_a_changed_rule(repo):
    agent = Agent(repo.with_rules().commit(), env=NIGHT).opened()
    repo.write({"rules/new.md": "# New [#new]\n"})
    assert "cannot change the rules" in agent.bash("git stash -u")


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("git checkout -- docs/c*.md", False),
        ("cd docs && git restore -- 'c*'", False),
        ("git checkout -q docs/c*.md", False),
        ("git checkout HEAD 'docs/w*'", True),
        ("git clean -fd -e '*.log' docs", True),
        ("git checkout -- docs/w*.md", True),
        ("git checkout -- docs/c*.md; git restore -- 'docs/*'", True),
        ("git checkout -- docs/c*.md; rm docs/*.md", True),
        ("git clean -fdX docs", False),
        ("git clean -fdx docs", True),
    ],
)
def test_a_discard_is_judged_by_the_files_that_it_reaches(repo, command, is_denied):
    repo.with_rules().write({"docs/changes.md": OLD, "docs/why.md": OLD}).commit()
    repo.write({"docs/why.md": "mine\n", "docs/plan.txt": "mine\n"})
    agent = Agent(repo, env=NIGHT).opened()
    agent.put("docs/changes.md", "own\n")
    assert (DENIED in agent.bash(command)) == is_denied


@pytest.mark.parametrize("command", ["git worktree remove --force ../side", "rm -rf ../side"])
def test_a_worktree_goes_only_if_all_its_uncommitted_work_is_the_agents(repo, command):
    repo.with_rules().write({"a.py": OLD, ".gitignore": ".env\n"}).commit()
    repo.git("worktree", "add", "-q", "../side")
    repo.write({"../side/a.py": "mine\n", "../side/.env": "KEY=mine\n"})
    agent = Agent(repo, env=NIGHT).opened()
    agent.put("../side/own.py", "own\n")
    assert f"side: a.py, and {DENIED}" in agent.bash(command)

    repo.git("-C", "../side", "commit", "-qam", "Mine")
    agent.bash(command)
    assert not (repo / "../side").exists()
    assert copies(repo) == {"../side/own.py": "own\n", "../side/.env": "KEY=mine\n"}
