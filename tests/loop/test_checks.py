"""A round that breaks a check is not done."""

from tests.checks.support import FILES, RULES
from tests.loop.support import ONE_ROUND, WORK, arguments, at_home, history, ids, loop, task_list
from tests.support import COS

BY_HAND = "echo $COS_TASK >> client/gen/api.ts"


def test_the_next_round_is_told_and_only_the_tasks_own_changes_count(repo):
    repo.write(FILES).commit()
    repo.write({"src/mine.py": "print('mine')\n", "docs/docs.json": "[1]\n"})
    first = "echo 'print(4711)' > src/a.py; echo New > docs/new.mdx"
    second = "echo '# TODO' > src/a.py; rm docs/new.mdx; mv src/old.py src/moved.py"
    report = loop(repo, f"{WORK}; if [ -e src/a.py ]; then {second}; else {first}; fi")
    assert report["rounds"] == 2
    assert report["done"][0]["warnings"] == ["it goes against [#todo:none] at src/a.py:1"]
    told = at_home(repo, "prompts").partition("The last round on this task failed")[2]
    assert "print(4711)" in told
    assert "Call `log.info`, so that each line has its request." in told
    assert "`docs/docs.json` has to change too" in told
    assert "src/a.py:1" in history(repo)
    assert "print(4711)" not in history(repo)


def test_an_agents_waivers_do_not_count(repo):
    repo.write(FILES).commit()
    waivers = [
        "echo 'print(1)  # cos-allow: log:logger needed' > src/a.py",
        f"{COS} waive log:logger needed",
        "git add -A; git commit -qm 'cos-allow: log:logger needed'",
    ]
    report = loop(repo, "; ".join([WORK, *waivers]), *ONE_ROUND, status=1)
    assert "it breaks [#log:logger] at src/a.py:1" in report["blocked"][0]["why"]


def test_a_persons_waiver_holds_for_one_task_and_verify_agrees_with_the_loop(repo):
    tasks = task_list("a", "b", "c") + "  - cos-allow: api:generated the schema is new\n"
    rules = RULES + "\n## No notes [#notes:none]\nPaths: `*.md`\nForbid: change\n"
    repo.write(FILES | {"tasks.md": tasks, "AGENTS.md": rules}).commit()
    repo.git("tag", "start")
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\n{COS} verify --staged\n"})
    (repo / ".git/hooks/pre-commit").chmod(0o755)
    repo.cos("waive", "api:generated", "just once")
    report = loop(repo, f"{WORK}; {BY_HAND}", *ONE_ROUND, status=1)
    assert ids(report["blocked"]) == ["b"]
    reasons = [row["waived"][0]["reason"] for row in report["done"]]
    assert reasons == ["just once", "the schema is new"]
    assert repo.read("client/gen/api.ts") == "made by a tool\na\nc\n"
    assert repo.json("verify", "--since", "start")["violations"] == []


def test_in_a_subfolder_the_checks_start_at_the_projects_root(repo):
    inner = {f"app/{name}": text for name, text in FILES.items()}
    repo.write(inner | {"app/cos.toml": ""}).commit()
    agent = "mkdir ../src; echo 'print(1)' | tee src/a.py > ../src/b.py"
    options = {"cwd": "app", "tasks": "../tasks.md", "judge": "true"}
    report = loop(repo, agent, *ONE_ROUND, status=1, **options)
    assert "it breaks [#log:logger] at src/a.py:1;" in report["blocked"][0]["why"]


def test_a_check_that_cannot_run_keeps_the_loop_from_starting(repo):
    repo.write({"rules/log.md": "# Log [#log:logger]\nForbid: `/print(/`\n\nUse the logger.\n"})
    refusal = repo.cos(*arguments(WORK), status=1).stderr
    assert "rules/log.md:2: bad-check" in refusal
    assert at_home(repo, "order") == ""
