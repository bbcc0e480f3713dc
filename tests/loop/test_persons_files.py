"""The loop never loses, moves or commits a person's files."""

from pathlib import Path

import pytest

from tests.agent import Agent
from tests.loop.support import (
    ONE_ROUND,
    WORK,
    all_objects,
    arguments,
    at_home,
    fresh_clone,
    history,
    loop,
    persons_state,
    run_advised_merge,
    task_list,
)

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.mark.parametrize("passes", [True, False])
def test_what_was_ignored_at_the_start_is_never_committed_or_removed(repo, passes):
    secrets = {".env": "KEY=hunter-private", "data/dev.db": "rows-private"}
    repo.write({".gitignore": ".env\ndata/\n", **secrets}).commit()
    agent = f"echo node_modules > .gitignore; echo new-private > data/new; {WORK}"
    judge = "grep -q hunter .env" if passes else "false"

    report = loop(repo, agent, *ONE_ROUND, judge=judge, status=int(not passes))

    assert {name: repo.read(name) for name in secrets} == secrets
    assert "private" not in all_objects(repo)
    assert report["excluded"] == ([".env", "data/"] if passes else [])
    assert repo.git("status", "--porcelain") == ""


def test_work_that_would_expose_an_ignored_file_waits_and_its_merge_covers_later_files(repo):
    repo.write({".gitignore": "*.key\n", "a.key": "private"}).commit()
    report = loop(repo, f"echo '!a.key' > .gitignore; {WORK}")
    assert report["no_longer_ignored"] == ["a.key"]
    assert "a.key: " in repo.run(["sh", "-c", report["merge"]]).stderr

    (repo / "a.key").rename(repo / "b.key")
    run_advised_merge(repo, report)

    assert repo.git("status", "--porcelain") == ""


def test_a_copy_of_an_ignored_file_is_not_committed_either(repo):
    repo.write({".gitignore": ".env\n", ".env": "KEY=hunter-private\n"}).commit()
    agent = f"cp .env .env.example; cp .env .env.test; echo CI=1 >> .env.test; {WORK}"
    report = loop(repo, agent, status=1)
    assert ".env.example is a copy of a file" in report["blocked"][0]["why"]
    assert ".env.test holds part of a file" in report["blocked"][0]["why"]
    assert "private" not in all_objects(repo)


@pytest.mark.parametrize("ending", [WORK, "date > x", "cos loop --stop; date > x"])
def test_what_a_person_saves_during_a_round_stays_as_saved_and_uncommitted(repo, ending):
    repo.write({"doc.md": "old\n"}).commit()
    saving = f"echo private > {repo / 'doc.md'}; echo private > {repo / 'notes.txt'}"

    loop(repo, f"{saving}; {ending}", "--attempts", "2", status=None)

    assert repo.git("status", "--porcelain") == " M doc.md\n?? notes.txt\n"
    assert repo.read("doc.md") == "private\n"
    assert "private" not in all_objects(repo)


def test_the_agent_sees_staged_files_and_the_advised_merge_works(repo):
    repo.write({"tasks.md": task_list("a", "b")}).commit()
    repo.write({f"mine/{number}": f"staged {number}" for number in range(1049)}).git("add", "-A")
    repo.write({"mine/1": "edited", "untracked": "private"})
    before = persons_state(repo)
    status = repo.git("status", "--porcelain")
    agent = f"grep -q edited mine/1 && test -f mine/1048 && test -f untracked && {{ {WORK}; }}"

    loop(repo, agent, "--max-iterations", "1", status=1)
    report = loop(repo, agent)

    assert persons_state(repo) == before
    assert at_home(repo, "order").split() == ["a", "b"]
    changed = repo.git("diff", "--name-only", f"HEAD..{report['branch']}")
    assert changed.split() == ["a.done", "b.done", "progress.md", "tasks.md"]
    run_advised_merge(repo, report)
    assert repo.git("status", "--porcelain") == status
    assert (repo / "b.done").exists()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_that_both_have_changed_is_committed_without_the_persons_lines(repo, line_end):
    text = LINES.replace("\n", line_end)
    repo.write({"both.txt": text}).commit()
    repo.write({"both.txt": text.replace("line 1", "staged-private", 1)}).git("add", "both.txt")
    mine = text.replace("line 1", "staged-private", 1).replace("line 5", "unstaged-private")
    repo.write({"both.txt": mine})

    report = loop(repo, f"sed -i 's/line 18/agent/' both.txt; {WORK}")

    assert "private" not in history(repo)
    run_advised_merge(repo, report)
    assert (repo / "both.txt").read_bytes() == mine.replace("line 18", "agent").encode()
    assert repo.git("diff", "--cached", "--numstat") == "1\t1\tboth.txt\n"
    assert repo.git("diff", "--numstat") == "1\t1\tboth.txt\n"


def test_work_that_needs_the_persons_uncommitted_lines_is_kept_outside_git(repo):
    repo.write({"draft.py": "private\n"})

    report = loop(repo, f"echo agent >> draft.py; {WORK}", status=1)

    (blocked,) = report["blocked"]
    assert "draft.py is changed where you have uncommitted changes" in blocked["why"]
    assert Path(blocked["set_aside"][1], "draft.py").read_text() == "private\nagent\n"
    assert "private" not in all_objects(repo)


@pytest.mark.parametrize(
    "tidying",
    [
        "git reset -q --hard; git clean -qfdx",
        "git checkout -qb mine; git add -A; git commit -qm All",
        "git stash -qu",
    ],
)
def test_an_agent_that_tidies_up_takes_nothing_of_the_persons(repo, tidying):
    repo.write({"doc.md": LINES}).commit().write({"doc.md": "private", "notes": "private"})
    before = persons_state(repo)

    report = loop(repo, f"{tidying}; {WORK}", judge="sh judge.sh && grep -q private notes")

    assert persons_state(repo) == before
    assert "private" not in history(repo)
    assert fresh_clone(repo, report["branch"]).read("doc.md") == LINES


def test_a_persons_commit_during_a_round_stays_and_the_merge_keeps_both(repo):
    committing = f"(cd {repo.root}; echo x > mine; git add mine; git commit -qm Mine)"

    report = loop(repo, f"{committing}; {WORK}")

    assert repo.git("log", "--format=%s") == "Mine\nWork\n"
    repo.write({"staged": "x"}).git("add", "staged")
    run_advised_merge(repo, report)
    assert repo.git("status", "--porcelain") == "A  staged\n"
    assert {"mine", "a.done"} <= set(repo.git("ls-tree", "--name-only", "HEAD").split())


def test_a_merge_that_would_overwrite_a_file_changes_nothing_and_never_advises_git(repo):
    repo.write({".gitignore": "*.db\n", "data/readme": "x", "doc.md": "old\n"}).commit()
    agent = f"rm -r data; ln -s . data; echo new > doc.md; {WORK}"
    report = loop(repo, agent, "--worktree")
    repo.write({"a.done": "mine", "data/dev.db": "mine", "doc.md": "mine\n"})
    before = persons_state(repo)
    merging = ("loop", "--tasks", "tasks.md", "--merge")

    refusal = repo.cos(*merging, status=1).stderr

    assert "a.done, data/dev.db: " in refusal
    assert "move it away" in refusal
    assert persons_state(repo) == before
    repo.git("clean", "-qfx", "a.done", "data")
    assert f"git merge {report['branch']}" in repo.cos(*merging, status=1).stderr


def test_arriving_work_never_overwrites_an_ignored_file(repo):
    saving = f"echo a.done >> {repo / '.git/info/private'}; echo mine > {repo / 'a.done'}"
    repo.git("config", "extensions.worktreeConfig", "true")
    repo.git("config", "--worktree", "core.excludesFile", ".git/info/private")
    loop(repo, f"{WORK}; {saving}", status=None)
    assert repo.read("a.done") == "mine\n"


@pytest.mark.parametrize("kind", ["untracked", "edited"])
def test_a_list_with_uncommitted_tasks_gets_its_marks_from_the_merge(repo, kind):
    if kind == "untracked":
        repo.git("rm", "-q", "tasks.md")
        repo.commit()
    mine = task_list("private", "a")
    repo.write({"tasks.md": mine, "progress.md": "# My notes\n"})

    loop(repo, WORK)
    report = loop(repo, WORK)

    assert report["rounds"] == 0
    assert repo.read("tasks.md") == mine
    assert "My notes" not in history(repo)
    run_advised_merge(repo, report)
    assert repo.read("tasks.md") == mine.replace("[ ]", "[x]")
    assert repo.read("progress.md").startswith("# My notes\n\n## ")
    assert loop(repo, WORK)["merge"] is None


def test_a_list_that_git_ignores_is_marked_where_it_lies(repo):
    repo.git("rm", "-q", "--cached", "tasks.md")
    repo.write({".gitignore": "tasks.md\nprogress.md\n"}).commit()
    assert loop(repo, WORK)["merge"] is None
    assert "[x] Task a" in repo.read("tasks.md")
    assert "task a: passed" in repo.read("progress.md")


def test_nothing_arrives_in_a_tree_in_which_an_agent_is_at_work(repo):
    Agent(repo.with_rules().commit()).start()
    before = persons_state(repo)
    assert "cos loop --tasks tasks.md --merge" in repo.cos(*arguments(WORK)).stdout
    assert persons_state(repo) == before


def test_odd_names_links_and_modes_arrive_as_the_agent_left_them(repo):
    repo.write({"folder/old": "x", "file": "x", "keep/é a.txt": "x", "mine": "x"}).commit()
    repo.write({"mine": "edited"})
    agent = (
        "rm -r folder file; echo x > folder; mkdir file; echo x > 'file/:(odd) *.txt';"
        f"ln -s folder link; chmod +x keep/*; {WORK}"
    )
    loop(repo, agent)

    repo.cos("loop", "--tasks", "tasks.md", "--merge")

    assert repo.git("status", "--porcelain") == " M mine\n"
    assert repo.read("link") == repo.read("file/:(odd) *.txt") == "x\n"
    assert repo.git("ls-files", "--stage", "keep").startswith("100755")


def test_no_agent_writes_through_a_link_into_the_persons_checkout(repo):
    repo.write({"real/value": "1\n"}).commit().write({"data": {"symlink": str(repo / "real")}})
    loop(repo, "echo 2 > data/value", judge="grep 2 real/value")
    assert repo.read("real/value") == "1\n"


def test_the_advised_merge_works_after_further_commits_and_keeps_what_is_staged(repo):
    report = loop(repo, WORK, "--worktree")
    repo.git("config", "merge.autoStash", "true")
    repo.write({"doc.md": "committed\n"}).commit().write({"doc.md": "staged\n"}).git("add", "-A")
    run_advised_merge(repo, report)
    assert repo.git("status", "--porcelain") == "M  doc.md\n"
    assert repo.read("a.done") == "x\n"


@pytest.mark.parametrize("undo", ["reset -q --hard HEAD~", "commit -q --amend --allow-empty -m B"])
def test_a_commit_that_the_person_takes_back_stays_away(repo, undo):
    repo.write({"key": "private"}).commit()
    person = f"(cd {repo.root}; git rm -q key; git {undo})"

    run_advised_merge(repo, loop(repo, f"{person}; {WORK}"))

    assert "private" not in history(repo)
    assert repo.read("a.done") == "x\n"
    assert repo.git("log", "-1", "--format=%s") == "Task a\n"


def test_a_sparse_checkout_and_committed_line_ends_stay_as_they_are(repo):
    repo.write({"in/windows": "a\r\nb\r\n", "out/file": "1\n"}).commit()
    repo.git("sparse-checkout", "set", "in")
    repo.git("config", "core.autocrlf", "true")

    loop(repo, f'git status --short > "$HOME/status"; sed -i s/a/c/ in/windows; {WORK}')

    assert "out/file" not in at_home(repo, "status") + at_home(repo, "prompts")
    assert repo.git("show", "--numstat", "--format=", "--", "in", "out") == "1\t1\tin/windows\n"
