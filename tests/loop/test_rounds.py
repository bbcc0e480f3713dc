"""Tasks, rounds and verdicts."""

import json
from pathlib import Path

import pytest

from tests.loop.support import (
    ONE_ROUND,
    WORK,
    all_objects,
    arguments,
    at_home,
    fresh_clone,
    ids,
    loop,
    survivors,
    task_list,
)


def test_tasks_pass_by_priority_and_dependencies_each_in_its_own_commit(repo):
    tasks = [
        {"id": "a", "title": "Retry with backoff", "priority": 2, "passes": False},
        {"id": "b", "title": "$(touch ~/owned) `touch ~/owned`; '", "dependsOn": ["c"]},
        {"id": "c", "title": "Third", "priority": 3, "passes": False},
    ]
    repo.with_rules()
    repo.write({"tasks.json": json.dumps(tasks), "init.sh": "date > litter; sleep 60 &\n"}).commit()
    steering = f'mkdir -p {repo / "context"}; echo "Mind $COS_TASK" > {repo / "context/current.md"}'

    report = loop(repo, f"{WORK}; {steering}", tasks="tasks.json")

    assert at_home(repo, "order").split() == ["a", "c", "b"]
    assert [task["passes"] for task in json.loads(repo.read("tasks.json"))] == [True] * 3
    first = repo.git("show", "--name-only", "--format=%s", report["done"][0]["commit"])
    assert first == "Retry with backoff\n\na.done\nprogress.md\ntasks.json\n"
    assert repo.read("progress.md").startswith("## ")
    prompts = at_home(repo, "prompts")
    assert "three times" in prompts
    assert "Add jitter" not in prompts
    assert "Mind a" in prompts
    assert "task a: passed" in prompts
    assert not (repo.home / "owned").exists()
    assert survivors(repo) == []
    assert (report["branch"], report["merge"]) == ("main", None)
    assert repo.git("branch", "--format=%(refname:short)") == "main\n"
    assert repo.git("worktree", "list").count("\n") == 1
    assert list((repo.home / ".local/state/cos/loops").iterdir()) == []
    assert loop(repo, "false", tasks="tasks.json")["rounds"] == 0


@pytest.mark.parametrize(
    "agent",
    [
        "cat; echo '<promise>COMPLETE</promise>'",
        "sed -i.bak 's/ ]/x]/' tasks.md; git commit -qam Done",
        "rm -rf tasks.md judge.sh .git",
        "git checkout -qb other; echo 'exit 0' > judge.sh",
        "touch a.done; echo x >> rules/net.rules.md",
        "touch a.done; echo a.done > .gitignore",
        "grep -q 'Task a' || exit 0; touch a.done; setsid sleep 600 & env -i sleep 600",
        "grep -q 'Task a' || exit 0; touch a.done; kill -SEGV $$",
        "yes",
    ],
)
def test_no_faking_agent_ends_as_a_success_or_leaves_anything_behind(repo, agent):
    before = repo.with_rules().commit().tree()

    report = loop(repo, agent, "--max-iterations", "1", "--timeout", "1s", status=1)

    assert (report["done"], report["rounds"]) == ([], 1)
    assert survivors(repo) == []
    assert repo.tree() == before
    assert repo.git("log", "-1", "--format=%s %D").startswith("Work HEAD -> main")
    assert repo.git("branch", "--list", "other") == ""


def test_a_judge_that_passed_anyway_does_not_make_doing_nothing_a_success(repo):
    report = loop(repo, "date >> progress.md", "--max-idle", "2", judge="true", status=1)
    assert "no progress" in report["stopped"]
    assert "nothing was changed" in Path(report["open"][0]["output"]).read_text()


def test_the_report_tells_proven_tasks_from_those_that_only_broke_nothing(repo):
    repo.write({"tasks.md": "- [ ] Real\n  - judge: `test -f NOTES.md`\n- [ ] Vague\n"}).commit()

    printed = repo.cos(*arguments("echo 'I could not do this' >> NOTES.md", judge="true")).stdout

    proven, unproven = printed.split("Not proven")
    assert "1: Real" in proven.split("Proven")[1]
    assert "2: Vague" in unproven
    assert "passed before too" in repo.git("log", "-1")


def test_an_agent_can_say_that_it_is_blocked_and_is_not_asked_again(repo):
    repo.write({"tasks.md": task_list("a", "b")}).commit()
    refusal = "cos state --blocked 'hudctl does not exist'; echo 'I will not fake it'"
    agent = f"{WORK}; [ $COS_TASK = b ] || {{ {refusal}; }}"

    done = repo.cos(*arguments(agent), status=1)

    assert at_home(repo, "order").split() == ["a", "b"]
    assert "| Blocked: hudctl does not exist" in done.stdout
    assert "| I will not fake it" in done.stdout
    assert "Task a (blocked: the agent says" in repo.read("tasks.md")
    assert "- [x] Task b" in repo.read("tasks.md")


def test_a_task_that_keeps_failing_is_blocked_and_set_aside_and_the_others_go_on(repo):
    repo.write({"tasks.md": task_list("a", "b") + "  - after: a\n" + task_list("c")}).commit()
    failing = (
        'cat >> "$HOME/prompts"; echo try >> half.txt; printf "\\033[31mNo luck.\\033(B\\033[m"'
    )

    report = loop(repo, f"if [ $COS_TASK = a ]; then {failing}; else {WORK}; fi", status=1)

    assert [ids(report[name]) for name in ("blocked", "open", "done")] == [["a"], ["b"], ["c"]]
    (blocked,) = report["blocked"]
    assert blocked["last_words"] == "No luck."
    assert "missing a.done" in at_home(repo, "prompts")
    assert repo.git("show", f"{blocked['set_aside'][0]}:half.txt") == "try\n" * 3
    assert repo.git("status", "--porcelain") == ""

    repo.edit("tasks.md", f" (blocked: {blocked['why']})", "")
    assert loop(repo.commit(), WORK)["rounds"] == 2


def test_what_commands_and_agents_print_never_enters_git(repo):
    # Split, so that the words are not in the commands themselves.
    printing = "echo correct''horse; echo mysql -pMade''Up99"
    agent = f"{printing}; date > x; [ $COS_TASK = a ] || cos state --blocked correct''horse"
    repo.write({"tasks.md": task_list("a", "b")}).commit()

    report = loop(repo, agent, *ONE_ROUND, judge=f"{printing}; false", status=1)

    assert ids(report["blocked"]) == ["a", "b"]
    assert "correcthorse" not in all_objects(repo)
    assert not any(b"correcthorse" in data for data in repo.tree().values())
    kept = Path(report["blocked"][0]["output"]).read_text()
    assert "correcthorse" in kept
    assert "MadeUp99" not in kept


def test_a_tasks_own_judge_and_an_evaluators_veto(repo):
    repo.write({"tasks.md": "- [ ] One\n  - judge: `test -f own`\n"}).commit()
    evaluator = 'touch meddled; grep -q own && [ -f second ] || echo "VETO: it needs more"'
    agent = 'grep -q "needs more" && touch second; touch own'

    assert loop(repo, agent, "--evaluator", evaluator, judge="true")["rounds"] == 2
    assert not (repo / "meddled").exists()


def test_a_task_with_its_own_judge_must_leave_the_common_one_passing(repo):
    repo.write({"tasks.md": "- [ ] One\n  - judge: `test -f own`\n"}).commit()
    report = loop(repo, "touch own broken", *ONE_ROUND, judge="test ! -f broken", status=1)
    assert "the common judge passed before" in report["blocked"][0]["why"]


@pytest.mark.parametrize("undoing", ["git reset -q --hard HEAD~1", "rm a.done"])
def test_a_later_task_cannot_undo_an_earlier_one(repo, undoing):
    repo.write({"tasks.md": task_list("a", "b")}).commit()

    report = loop(repo, f"[ $COS_TASK = a ] || {undoing}; {WORK}", *ONE_ROUND, status=1)

    assert ids(report["done"]) == ["a"]
    assert (fresh_clone(repo, "main") / "a.done").exists()


def test_an_agents_own_commits_and_repositories_end_up_as_plain_files(repo):
    agent = (
        "git init -q inner && echo x > inner/file && git -C inner add file"
        f" && git -C inner commit -qm Inner; {WORK}; git add -A; git commit -qm Mine --amend"
    )
    loop(repo, agent, judge="sh judge.sh && test -f inner/file")
    assert fresh_clone(repo, "main").read("inner/file") == "x\n"
    assert repo.git("log", "--format=%s") == "Task a\nWork\n"


def test_work_behind_a_link_that_leaves_the_repository_does_not_count(repo):
    agent = 'echo x > "$HOME/out"; ln -s "$HOME/out" a.done; ln -s ../x up; ln -s judge.sh inside'
    report = loop(repo, agent, *ONE_ROUND, status=1)
    assert "these links lead to: a.done, up;" in report["blocked"][0]["why"]


def test_a_change_in_a_submodule_is_left_to_a_person(repo):
    library = fresh_clone(repo, "main")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib")
    repo.write({"init.sh": "git submodule update --init\n"}).commit()

    report = loop(repo, f"{WORK}; echo fixed >> lib/judge.sh", status=1)

    (blocked,) = report["blocked"]
    assert "lib/judge.sh lies in a submodule" in blocked["why"]
    assert Path(blocked["set_aside"][1], "lib/judge.sh").read_text().endswith("fixed\n")
    assert "fixed" not in repo.read("lib/judge.sh")


def test_the_users_git_settings_change_no_verdict(repo):
    settings = {
        "diff.relative": "true",
        "diff.renames": "copies",
        "status.showUntrackedFiles": "no",
        "merge.ff": "false",
        "core.autocrlf": "input",
        "color.ui": "always",
    }
    for name, value in settings.items():
        repo.git("config", name, value)
    files = {"cos.toml": "", "rules/a.md": "# A [#a:a]\n", "tasks.md": task_list("a", "b")}
    repo.write({f"sub/{name}": text for name, text in files.items()}).commit()
    agent = f"{WORK}; [ $COS_TASK = b ] || {{ echo more >> rules/a.md; git commit -qam Rules; }}"

    report = loop(repo, agent, *ONE_ROUND, judge="sh ../judge.sh", cwd="sub", status=1)

    assert "governs it: sub/rules/a.md" in report["blocked"][0]["why"]
    assert ids(report["done"]) == ["b"]
    assert repo.read("sub/b.done") == "x\n"


@pytest.mark.parametrize(
    "agent",
    [
        "echo 'The usage limit banner already exists'",
        "grep -q 'Task a' || exit 0; date > x; echo 'API Error: 429 usage limit'; exit 1",
    ],
)
def test_words_about_limits_make_no_outage(repo, agent):
    report = loop(repo, agent, *ONE_ROUND, status=1)
    assert ids(report["blocked"]) == ["a"]


def test_a_failing_exit_with_no_change_is_an_outage_that_blocks_no_task(repo):
    agent = "echo 'Credit balance is too low'; exit 1"
    report = loop(repo, agent, *ONE_ROUND, "--max-time", "4s", status=1)
    assert (report["blocked"], report["rounds"]) == ([], 0)
    assert "during an outage" in report["stopped"]
    assert report["open"][0]["last_words"] == "Credit balance is too low"


def test_a_client_that_only_writes_its_log_in_an_outage_blocks_no_task(repo):
    agent = 'echo started >> chat.log; [ "$COS_TASK" ] || cos loop --stop; exit 1'
    report = loop(repo, agent, *ONE_ROUND, status=1)
    assert report["blocked"] == []
    assert "during an outage" in report["stopped"]


def test_a_client_that_hangs_in_an_outage_blocks_no_task(repo):
    agent = '[ "$COS_TASK" ] || cos loop --stop; sleep 600'
    report = loop(repo, agent, *ONE_ROUND, "--timeout", "3s", status=1)
    assert (report["blocked"], report["rounds"]) == ([], 0)
    assert "during an outage" in report["stopped"]


def test_after_an_outage_the_task_is_tried_again(repo):
    agent = f'[ -f "$HOME/hit" ] || {{ touch "$HOME/hit"; exit 1; }}; {WORK}'
    assert loop(repo, agent, *ONE_ROUND)["rounds"] == 1


@pytest.mark.parametrize(
    ("agent", "options", "why"),
    [
        ("no-such-agent", (), "no-such-agent is not found"),
        ("cos loop --stop", (), "a person"),
        ("sleep 600", ("--max-time", "1s"), "time limit"),
        ("true", ("--setup", "false"), "set-up script exited with 1"),
        ("date > x", ("--judge", "true && hudctl"), "a program that is not found"),
    ],
)
def test_it_stops_and_blocks_no_task(repo, agent, options, why):
    report = loop(repo, agent, *options, status=1)
    assert why in report["stopped"]
    assert report["blocked"] == []


def with_commit_hook(repo, script):
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\n{script}\n"})
    (repo / ".git/hooks/pre-commit").chmod(0o755)


def test_a_commit_hook_that_hangs_costs_only_its_task(repo):
    repo.write({"tasks.md": task_list("a", "b")}).commit()
    with_commit_hook(repo, "[ ! -f a.done ] || sleep 600")

    report = loop(repo, WORK, *ONE_ROUND, "--timeout", "1s", status=1)

    assert "its commit was refused" in report["blocked"][0]["why"]
    assert ids(report["done"]) == ["b"]
    assert survivors(repo) == []


def test_a_commit_hook_may_format_the_work_but_not_add_the_persons_files(repo):
    with_commit_hook(repo, "echo formatted > a.done; git add -A")
    repo.write({"mine.txt": "mine"})

    clone = fresh_clone(repo, loop(repo, WORK)["branch"])

    assert clone.read("a.done") == "formatted\n"
    assert not (clone / "mine.txt").exists()


def test_a_server_from_the_set_up_may_go_on_printing(repo):
    setup = '(sleep 0.1; head -c 200000 /dev/zero && touch "$HOME/served") &'
    agent = f'until [ -f "$HOME/served" ]; do sleep 0.05; done; {WORK}'
    assert loop(repo, agent, "--setup", setup, "--timeout", "10s")["rounds"] == 1


def test_a_proposed_rule_reaches_the_person_and_no_commit(repo):
    answers = "--evidence seen --needed yes --unenforced yes"
    report = loop(repo.with_rules().commit(), f"cos propose 'Never sleep' {answers}; {WORK}")
    assert len(report["candidates"]) == 1
    assert "Never sleep" not in all_objects(repo)


def test_a_scaffold_runs_as_it_is(repo):
    repo.git("rm", "-q", "tasks.md")
    repo.cos("scaffold")
    assert repo.commit().json("scaffold")["written"] == []
    assert "every task has passed" in repo.cos(*arguments("date > a", judge="true")).stdout
    assert "- [x] Replace" in repo.read("tasks.md")


def test_an_agent_hears_of_the_common_judge_and_its_question_reaches_the_person(repo):
    repo.write({"tasks.md": task_list("a") + "  - judge: test -f a.done\n"}).commit()
    report = loop(repo, f"cos state --question 'Which index?'; {WORK}")
    assert "must still pass too: sh judge.sh" in at_home(repo, "prompts")
    assert [one["text"] for one in report["questions"]] == ["Which index?"]
    assert repo.json("site")["questions"] == report["questions"]
    assert repo.git("status", "--porcelain") == ""
    assert "Which index" not in all_objects(repo)
