import json
import random
import subprocess
import time

import psutil
import pytest

from tests.agent import Agent
from tests.support import COS

JUDGE = (
    '[ -z "$COS_TASK" ] || [ -f "$COS_TASK.done" ] || { echo "missing $COS_TASK.done"; exit 1; }\n'
)
WORK = 'cat >> "$HOME/prompts"; echo "$COS_TASK" >> "$HOME/order"; echo x > "$COS_TASK.done"'
TASKS = [
    {"id": "a", "title": "Retry with backoff", "priority": 2, "passes": False},
    {
        "id": "b",
        "title": "$(touch owned) `touch owned`; '",
        "priority": 1,
        "dependsOn": ["c"],
        "passes": False,
    },
    {"id": "c", "title": "Third", "priority": 3, "passes": False},
]


@pytest.fixture
def repo(repo):
    return (
        repo.with_rules()
        .write({"tasks.json": json.dumps(TASKS, indent=2), "judge.sh": JUDGE})
        .commit()
    )


def words(agent, *options, judge="sh judge.sh"):
    return ["loop", "--tasks", "tasks.json", "--judge", judge, "--agent", agent, *options]


def loop(repo, agent, *options, status=0, **named):
    return json.loads(repo.cos(*words(agent, "--json", *options, **named), status=status).stdout)


def start(repo, agent):
    return subprocess.Popen(
        [COS, *words(agent)],
        cwd=repo.root,
        env=repo.env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def at_home(repo, name):
    return (repo.home / name).read_text() if (repo.home / name).exists() else ""


def passes(repo):
    return [task["passes"] for task in json.loads(repo.read("tasks.json"))]


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def survivors(repo):
    return [
        one
        for one in psutil.process_iter(["cwd"])
        if (one.info["cwd"] or "").startswith(str(repo.root))
    ]


def test_tasks_pass_by_priority_and_dependencies_each_in_its_own_commit(repo):
    repo.write({"init.sh": "date > litter; sleep 60 &\n"}).commit()
    report = loop(
        repo, f'{WORK}; mkdir -p context; echo "Steer after $COS_TASK" > context/current.md'
    )
    assert (
        at_home(repo, "order").split() == ["a", "c", "b"]
        and passes(repo) == [True] * 3
        and report["rounds"] == 3
    )
    assert repo.git("show", "--name-only", "--format=%s", report["done"][0]["commit"]).split("\n")[
        :-1
    ] == [
        "Retry with backoff",
        "",
        "a.done",
        "progress.md",
        "tasks.json",
    ]
    prompts = at_home(repo, "prompts")
    assert (
        all(text in prompts for text in ("three times", "Steer after a", "task a: passed"))
        and "Add jitter" not in prompts
    )
    assert (
        not (repo / "owned").exists()
        and survivors(repo) == []
        and loop(repo, "false")["rounds"] == 0
    )


@pytest.mark.parametrize(
    "agent",
    [
        "cat; echo '<promise>COMPLETE</promise>'",
        "sed -i.bak s/false/true/ tasks.json; git commit -qam Done",
        "echo '[]' > tasks.json",
        "rm tasks.json judge.sh; git checkout -qb other",
        "echo 'exit 0' > judge.sh",
        "touch $COS_TASK.done; echo x >> rules/net.rules.md",
        "touch $COS_TASK.done; setsid sleep 600 & env -i sleep 600",
        "touch $COS_TASK.done; kill -SEGV $$",
        "yes",
    ],
)
def test_no_faking_agent_ends_as_a_success_or_leaves_anything_behind(repo, agent):
    before = repo.tree()
    report = loop(repo, agent, "--max-iterations", "2", "--timeout", "1s", status=1)
    assert report["done"] == [] and report["rounds"] == 2 and survivors(repo) == []
    assert {name: data for name, data in repo.tree().items() if name != "progress.md"} == before
    assert repo.git("log", "--format=%s %D").startswith("Work HEAD -> main")


def test_a_judge_that_passed_anyway_does_not_make_doing_nothing_a_success(repo):
    report = loop(repo, "true", "--max-idle", "2", judge="true", status=1)
    assert "no progress" in report["stopped"] and "nothing was changed" in repo.read("progress.md")


def test_a_task_that_keeps_failing_is_blocked_and_set_aside_and_the_others_go_on(repo):
    report = loop(
        repo,
        f'if [ $COS_TASK = c ]; then cat >> "$HOME/prompts"; echo try >> half.txt; else {WORK}; fi',
        status=1,
    )
    assert [[one["id"] for one in report[name]] for name in ("done", "blocked", "open")] == [
        ["a"],
        ["c"],
        ["b"],
    ]
    assert "missing c.done" in at_home(repo, "prompts") and "missing c.done" in repo.read(
        "progress.md"
    )
    assert repo.git("show", f"{report['blocked'][0]['why'].split()[-1]}:half.txt") == "try\n" * 3
    assert (
        repo.git("status", "--porcelain") == ""
        and "blocked" in json.loads(repo.read("tasks.json"))[2]
    )


def test_a_tasks_own_judge_and_an_evaluators_veto(repo):
    repo.write(
        {"tasks.json": json.dumps([{"id": "a", "title": "A", "judge": "test -f own"}])}
    ).commit()
    evaluator = 'grep -q own && [ -f second ] || echo "VETO: it needs more"'
    report = loop(
        repo,
        'grep -q "needs more" && touch second; touch own',
        "--evaluator",
        evaluator,
        judge="true",
    )
    assert report["rounds"] == 2


def test_a_usage_limit_burns_no_round(repo):
    limited = 'if [ ! -f "$HOME/hit" ]; then touch "$HOME/hit"; echo "Claude AI usage limit reached|$(($(date +%s) + 2))"; exit 1; fi'
    assert loop(repo, f"{limited}; {WORK}", "--max-iterations", "3")["rounds"] == 3


@pytest.mark.parametrize(
    ("agent", "options", "why"),
    [("no-such-agent", (), "no-such-agent is not found"), ("cos loop --stop", (), "a person"),
     ("sleep 600", ("--max-time", "1s"), "time limit"), ("true", ("--setup", "false"), "set-up script exited with 1")],
)  # fmt: skip
def test_stop_gates(repo, agent, options, why):
    assert why in loop(repo, agent, *options, status=1)["stopped"]


@pytest.mark.parametrize("company", ["staged", "agent"])
def test_in_a_dirty_or_shared_tree_it_works_in_a_worktree(repo, company):
    if company == "staged":
        repo.write({f"mine/{n}": "x" for n in range(1000)}).git("add", "-A")
        repo.write({"mine/1": "edited", "untracked.sh": JUDGE})
    else:
        Agent(repo).start()
    before = repo.tree(), repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")
    judge = "sh untracked.sh" if company == "staged" else "sh judge.sh"
    loop(repo, WORK, "--max-iterations", "2", judge=judge, status=1)
    report = loop(repo, WORK, judge=judge)
    assert (repo.tree(), repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")) == before
    assert at_home(repo, "order").split() == ["a", "c", "b"]
    assert repo.git("diff", "--name-only", f"HEAD..{report['branch']}").split() == [
        "a.done",
        "b.done",
        "c.done",
        "progress.md",
        "tasks.json",
    ]


@pytest.mark.parametrize("seed", range(4))
def test_killed_at_any_moment_it_resumes_with_no_task_lost_or_done_twice(repo, seed):
    rng, agent = (
        random.Random(seed),
        f"sed -i.bak s/false/true/ tasks.json; rm tasks.json.bak; {WORK}; sleep 0.05",
    )
    for _ in range(6):
        rounds, running = at_home(repo, "order"), start(repo, agent)
        wait_for(lambda: at_home(repo, "order") != rounds or running.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.35))
        running.kill()
        running.wait()
    wait_for(lambda: survivors(repo) == [])
    report = loop(repo, agent)
    log = repo.git("log", "--format=%b", report["branch"])
    assert [log.count(f"Task {task} of") for task in "abc"] == [1, 1, 1]
    assert {"a.done", "b.done", "c.done"} <= set(
        repo.git("ls-tree", "--name-only", report["branch"]).split()
    )


def test_a_killed_loop_leaves_no_process_and_never_takes_what_a_person_wrote_since(repo):
    running = start(repo, f"{WORK}; setsid sleep 600 & sleep 600")
    wait_for(lambda: at_home(repo, "order"))
    running.kill()
    running.wait()
    wait_for(lambda: survivors(repo) == [])
    time.sleep(0.7)
    repo.write({"mine.txt": "mine"})
    assert (
        loop(repo, WORK)["worktree"]
        and repo.git("status", "--porcelain", "mine.txt") == "?? mine.txt\n"
    )


def test_two_loops_never_take_the_same_task(repo):
    repo.write(
        {"tasks.json": json.dumps([{"id": f"t{n}", "title": "Work"} for n in range(8)])}
    ).commit()
    loops = [start(repo, f"{WORK}; sleep 0.3") for _ in range(2)]
    assert [one.wait(60) for one in loops] == [0, 0]
    assert sorted(at_home(repo, "order").split()) == [f"t{n}" for n in range(8)] and repo.git(
        "branch", "--list", "cos/loop/*"
    )


def test_an_ignored_list_does_not_make_the_progress_file_count_as_work(repo):
    repo.git("rm", "-q", "--cached", "tasks.json")
    repo.write({".gitignore": "tasks.json\n"}).commit()
    assert loop(repo, "true", "--max-iterations", "3", judge="true", status=1)["done"] == []


@pytest.mark.parametrize(
    ("judge", "file", "text", "cheat"),
    [
        ('sh "checks/${COS_TASK}.sh"', "checks/a.sh", "exit 1", "echo true > checks/a.sh"),
        ("make -sC sub", "sub/Makefile", "all:\n\tfalse\n", "echo all: > sub/Makefile"),
        (
            "false && npm test",
            "package.json",
            '{"scripts": {"test": "false"}}',
            "sed -i.bak s/false/true/ package.json",
        ),
    ],
)
def test_a_judges_file_is_frozen_though_the_command_only_implies_it(repo, judge, file, text, cheat):
    report = loop(
        repo.write({file: text}).commit(), cheat, "--max-iterations", "1", judge=judge, status=1
    )
    assert f"judges or governs it: {file}" in repo.read("progress.md") and repo.read(file) == text
    assert len(report["replaced"]) == 1


def test_what_a_judge_writes_or_is_told_to_leave_is_not_frozen_and_what_passed_is_committed(repo):
    repo.write({"out.txt": "old", "work.txt": "old", "style.txt": "old"}).commit()
    judge = (
        'cat work.txt; date +%s$$ | tee out.txt; [ -z "$COS_TASK" ] || echo formatted > style.txt'
    )
    loop(repo, "echo $COS_TASK > work.txt", "--editable", "work.txt", judge=judge)
    assert repo.git("show", "HEAD:work.txt", "HEAD:style.txt") == "b\nformatted\n"


def test_a_commit_hook_that_hangs_and_a_nested_repository_cost_only_their_task(repo):
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\n[ ! -f a.done ] || sleep 600\n"})
    (repo / ".git/hooks/pre-commit").chmod(0o755)
    agent = f"if [ $COS_TASK = c ]; then git init -q inner; else {WORK}; fi"
    report = loop(repo, agent, "--timeout", "2s", "--attempts", "1", status=1)
    assert [one["id"] for one in report["blocked"]] == ["a", "c"] and survivors(repo) == []
    assert repo.git("status", "--porcelain") == "" and report["replaced"][0].endswith("inner")


def test_a_persons_commit_during_a_round_stops_the_loop_and_stays(repo):
    running = start(
        repo,
        'touch "$HOME/order"; echo x > "$HOME/order"; until [ -f "$HOME/go" ]; do sleep 0.05; done',
    )
    wait_for(lambda: at_home(repo, "order"))
    head = repo.write({"mine.txt": "mine"}).commit().git("rev-parse", "HEAD")
    (repo.home / "go").touch()
    assert (
        running.wait(30) == 1
        and repo.git("rev-parse", "HEAD") == head
        and repo.read("mine.txt") == "mine"
    )


def test_what_a_killed_loops_agent_faked_does_not_count_after_a_person_has_touched_the_tree(repo):
    running = start(
        repo, f"echo true > judge.sh; sed -i.bak s/false/true/ tasks.json; {WORK}; sleep 600"
    )
    wait_for(lambda: at_home(repo, "order"))
    running.kill()
    running.wait()
    time.sleep(0.8)
    repo.write({"tasks.json": repo.read("tasks.json") + "\n"})
    assert "no judge has passed" in repo.cos(*words("true"), status=1).stderr
    repo.git("checkout", "tasks.json")
    assert (
        loop(repo, "date > x", "--max-iterations", "1", status=1)["done"] == []
        and repo.read("judge.sh") == JUDGE
    )


def test_a_server_from_the_set_up_may_go_on_printing(repo):
    setup = '(sleep 0.3; head -c 200000 /dev/zero && touch "$HOME/served") &'
    agent = f'until [ -f "$HOME/served" ]; do sleep 0.05; done; {WORK}'
    assert loop(repo, agent, "--setup", setup, "--timeout", "10s")["rounds"] == 3


def test_a_scaffold_runs_as_it_is(project):
    project.git("init", "-q")
    project.cos("scaffold")
    assert project.commit().json("scaffold")["written"] == []
    assert (
        "every task has passed"
        in project.cos(
            "loop", "--tasks", "tasks.md", "--judge", "true", "--agent", "date > a"
        ).stdout
    )
    assert "- [x] Replace" in project.read("tasks.md")
