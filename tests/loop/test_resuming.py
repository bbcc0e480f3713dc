"""Loops that are killed, moved, or run side by side."""

import json
from pathlib import Path

from cos.store.manifest import digest
from tests.loop.support import (
    WORK,
    arguments,
    at_home,
    ids,
    loop,
    run_advised_merge,
    start,
    survivors,
    task_list,
    wait_for,
)


def test_a_killed_loop_leaves_no_process_and_the_next_keeps_its_work(repo):
    running = start(repo, f"echo half > half.txt; {WORK}; setsid sleep 600 & sleep 600")
    wait_for(lambda: at_home(repo, "order"))
    running.kill()
    running.wait()
    wait_for(lambda: survivors(repo) == [])

    report = loop(repo, WORK)

    assert Path(report["set_aside"][0], "half.txt").read_text() == "half\n"
    assert not (repo / "half.txt").exists()
    assert repo.git("worktree", "list").count("\n") == 1


def test_an_interrupted_loop_sets_its_work_aside_and_reports(repo):
    running = start(repo, f"echo half > half.txt; {WORK}; sleep 600")
    wait_for(lambda: at_home(repo, "order"))
    running.terminate()
    assert running.wait(30) == 1
    aside = repo.git("branch", "--format=%(refname)", "--list", "cos/aside/*").strip()
    assert repo.git("show", f"{aside}:half.txt") == "half\n"


def test_it_resumes_after_the_repository_and_the_branch_are_renamed_and_a_task_is_added(repo):
    repo.write({"tasks.md": "- [ ] First\n- [ ] Second\n"}).commit()
    agent = 'grep -m1 -A2 "# Task" | tail -1 | tee -a "$HOME/order" > "$(date +%N)"'
    loop(repo, agent, "--worktree", "--max-iterations", "1", judge="true", status=1)
    repo.root = repo.root.rename(repo.root.with_name("renamed"))
    repo.git("branch", "-m", "trunk")
    repo.write({"tasks.md": "- [ ] Added\n- [ ] First\n- [ ] Second\n"}).commit()

    loop(repo, agent, judge="true")

    assert at_home(repo, "order").split() == ["First", "Added", "Second"]
    assert repo.read("tasks.md") == "- [x] Added\n- [x] First\n- [x] Second\n"


def test_a_merge_on_another_branch_names_the_one_that_holds_the_work(repo):
    report = loop(repo, WORK, "--worktree")
    repo.git("switch", "-qc", "other")
    assert report["branch"] in repo.cos("loop", "--tasks", "tasks.md", "--merge").stderr


def test_two_loops_never_take_the_same_task_and_merge_cleanly(repo):
    names = [f"t{number}" for number in range(4)]
    repo.write({"tasks.md": task_list(*names)}).commit().write({"mine": "x"})
    # Each waits for the other, so that they do work side by side.
    agent = f'{WORK}; until [ "$(wc -l < "$HOME/order")" -gt 1 ]; do sleep 0.05; done'

    loops = [start(repo, agent) for _ in range(2)]

    assert [one.wait(120) for one in loops] == [0, 0]
    assert sorted(at_home(repo, "order").split()) == names
    run_advised_merge(repo, loop(repo, "false"))
    assert "[ ]" not in repo.read("tasks.md")
    assert repo.read("progress.md").count("passed") == len(names)


def test_work_that_conflicts_with_another_loops_is_done_again(repo):
    repo.write({"tasks.md": task_list("a", "b"), "log": ""}).commit()
    waiting = 'until [ "$(wc -l < "$HOME/order")" -gt 1 ]; do sleep 0.05; done'

    loops = [start(repo, f"{WORK}; echo $COS_TASK >> log; {waiting}") for _ in range(2)]

    assert [one.wait(120) for one in loops] == [0, 0]
    assert sorted(repo.read("log").split()) == ["a", "b"]


def test_a_journal_that_counts_tasks_with_the_same_text_resumes_after_a_reordering(repo):
    api, ui = "# API\n- [ ] Test\n", "# UI\n- [ ] Test\n"
    repo.write({"tasks.md": api + ui}).commit()
    loop(repo, WORK, "--worktree", "--max-iterations", "1", status=1)
    (path,) = (repo / ".git/cos/loops").glob("*/journal.json")
    journal = json.loads(path.read_text())
    (verdict,) = journal["verdicts"].values()
    del verdict["placed_key"]
    path.write_text(json.dumps(journal | {"verdicts": {digest("1\nTest"): verdict}}))
    repo.write({"tasks.md": ui + api}).commit()

    assert loop(repo, "date > x", judge="true")["rounds"] == 1
    assert repo.read("tasks.md").count("[x]") == 2


def write_former_journal(repo, verdicts, attempts):
    """As cos 0.1.0 wrote it. Returns the name that its branches had."""
    name = digest(str(repo / "tasks.md"))[:6]
    journal = {"verdicts": verdicts, "attempts": attempts, "litter": {}}
    repo.write({f".git/cos/loops/{name}/journal.json": json.dumps(journal)})
    return name


def test_the_unmerged_work_of_the_first_release_is_taken_over(repo):
    repo.write({"tasks.md": task_list("a", "b")}).commit().git("switch", "-qc", "former")
    repo.edit("tasks.md", "[ ] Task a", "[x] Task a")
    commit = repo.write({"a.done": ""}).commit().git("rev-parse", "HEAD").strip()
    verdicts = {digest("a\nTask a\n  - id: a"): {"at": 1, "commit": commit, "blocked": ""}}
    repo.git("switch", "-q", "main")
    repo.git("branch", "-m", "former", f"cos/loop/{write_former_journal(repo, verdicts, {})}-1")

    assert ids(loop(repo, WORK)["done"]) == ["a", "b"]
    assert at_home(repo, "order") == "b\n"
    assert (repo / "a.done").exists()


def test_a_tick_that_a_killed_agent_of_the_first_release_left_is_refused(repo):
    attempt = {"phase": "working", "key": "any", "tasks": repo.read("tasks.md")}
    write_former_journal(repo, {}, {str(repo.root): attempt})
    repo.edit("tasks.md", "[ ]", "[x]")
    assert "tasks.md:1: no judge has passed" in repo.cos(*arguments(WORK), status=1).stderr
