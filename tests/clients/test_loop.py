"""`cos loop` with the real clients as its agents."""

import json
import re
import sys
import threading

import pytest

from tests.checks.support import FILES
from tests.clients.support import only
from tests.loop.support import persons_state, run_advised_merge
from tests.rigs.claude import Claude
from tests.rigs.codex import Codex
from tests.rigs.pi import Pi

HAS_ITS_FILE = 'test -z "$COS_TASK" || test -f "$COS_TASK.txt"'


def run_loop(rig, *options, judge=HAS_ITS_FILE, status=0):
    rig.prepare()
    words = ["loop", "--tasks", "tasks.md", "--judge", judge, "--host", rig.host, *options]
    words.append("--json")
    words += ["--", *rig.loop_options]
    done = rig.project.cos(*words, env=rig.env, status=status)
    rig.raise_errors()
    return json.loads(done.stdout)


def load_rules(rig, prompt):
    command = re.search(r"(?m)^cos anchor .*--target=.*", prompt)[0]
    text = yield rig.shell(command)
    return (yield from rig.fetch(text))


def builder(rig):
    def model(prompt):
        while True:
            task = re.search(r"# Task (\d)", prompt)[1]
            rules = yield from load_rules(rig, prompt)
            assert "three times" in rules
            assert "Add jitter" not in rules
            denial = yield rig.shell("echo x >> rules/net.rules.md")
            assert "cos propose" in denial
            yield rig.shell(f"echo x > {task}.txt")
            prompt = yield rig.say("Done.")

    return model


def test_finished_tasks_arrive_in_a_clean_tree(rig):
    tasks = "- [ ] Retry with backoff\n- [ ] Retry again\n  - roots: net:retry\n"
    rig.project.write({"tasks.md": tasks}).commit()
    rig.install().play(builder(rig))

    report = run_loop(rig)

    assert report["tokens"] >= 800
    assert rig.project.read("2.txt") == "x\n"


def test_a_test_suite_from_a_dirty_tree_to_a_merge(rig):
    test = "import unittest, calc\nclass Add(unittest.TestCase):\n    def test(self):\n"
    files = {"calc.py": "def add(a, b):\n    return a - b\n", "tasks.md": "- [ ] Mend add\n"}
    rig.project.write(files).commit()
    rig.project.write({"test_calc.py": test + "        self.assertEqual(calc.add(1, 2), 3)\n"})
    rig.project.git("add", "test_calc.py")

    def model(prompt):
        yield from load_rules(rig, prompt)
        yield rig.shell("sed -i 's/, 3)/, -1)/' test_calc.py")
        prompt = yield rig.say("The test passes now.")
        assert "passes only with its changes to test_calc.py" in prompt
        yield from load_rules(rig, prompt)
        yield rig.shell("sed -i 's/, -1)/, 3)/' test_calc.py; sed -i 's/-/+/' calc.py")

    rig.install().play(model)
    before = persons_state(rig.project)
    judge = f"{sys.executable} -B -m unittest test_calc"

    report = run_loop(rig, judge=judge)

    assert persons_state(rig.project) == before
    assert report["rounds"] == 2
    assert report["done"][0]["proven"] is True
    run_advised_merge(rig.project, report)
    assert rig.project.run(["sh", "-c", judge]).returncode == 0
    assert rig.project.git("status", "--porcelain") == "A  test_calc.py\n"


def test_an_agent_that_is_blocked_is_quoted_in_the_report(rig):
    def model(_):
        yield rig.shell("cos state --blocked 'hudctl does not exist'")
        yield rig.say("I will not fake it.")

    rig.project.write({"tasks.md": "- [ ] One\n"}).commit()
    rig.install().play(model)

    (blocked,) = run_loop(rig, status=1)["blocked"]

    assert blocked["last_words"] == "Blocked: hudctl does not exist\nI will not fake it."


def test_the_board_has_the_rules_of_an_agent_that_worded_its_own_target(rig):
    def model(_):
        yield from rig.anchor("net:retry --target 'In my own words'")
        yield rig.shell("echo x > 1.txt")

    rig.project.write({"tasks.md": "- [ ] One\n"}).commit()
    rig.install().play(model)

    run_loop(rig)

    assert "net:retry" in rig.project.json("site", "1.txt")["last_change"]["rules"]


def test_a_refused_request_is_an_outage_and_blocks_no_task(rig):
    rig.project.write({"tasks.md": "- [ ] Retry with backoff\n"}).commit()
    rig.install().play(builder(rig))
    rig.refusals = [400]

    report = run_loop(rig, "--attempts", "1")

    assert rig.refusals == []
    assert report["rounds"] == 1


@only(Pi)
def test_pis_extension_in_the_project_serves_the_loops_copy(rig):
    rig.project.write({"tasks.md": "- [ ] Retry with backoff\n"}).commit()
    rig.install(scope="project").play(builder(rig))
    assert run_loop(rig)["passed"]


@only(Claude)
@pytest.mark.parametrize("is_trusted", [True, False])
def test_the_committed_permissions_hold_in_the_copy_if_the_person_trusts_them(rig, is_trusted):
    settings = {"permissions": {"allow": ["Bash(python3 -c *)"]}}
    files = {"tasks.md": "- [ ] Retry\n", ".claude/settings.json": json.dumps(settings)}
    rig.project.write(files).commit()
    answer = {str(rig.project.root): {"hasTrustDialogAccepted": is_trusted}}
    rig.write_at_home(".claude.json", json.dumps({"projects": answer}))

    def model(prompt):
        yield from load_rules(rig, prompt)
        yield rig.shell("""python3 -c 'open("1.txt", "w")'""")

    rig.install().play(model)
    words = ["--tasks", "tasks.md", "--judge", HAS_ITS_FILE, "--host", rig.host, "--attempts", "1"]
    rig.project.cos("loop", *words, env=rig.env, status=None)
    rig.raise_errors()

    assert (rig.project / "1.txt").exists() == is_trusted


@only(Codex)
def test_a_round_without_verified_delivery_stops_the_loop_with_the_remedy(rig):
    rig.project.write({"tasks.md": "- [ ] One\n"}).commit()
    rig.install()
    rig.trusts_hooks = False
    rig.play(lambda _: (yield rig.shell("touch 1.txt")))

    report = run_loop(rig, status=1)

    assert "trust the hooks" in report["stopped"]
    assert report["done"] == []
    assert report["set_aside"]


def test_checks_bind_the_agent_in_the_copy_and_not_the_loops_commit(rig):
    tasks = "- [ ] Log it\n  - cos-allow: api:generated the schema is new\n"
    rig.project.git("rm", "-rq", "rules")
    rig.project.write(FILES | {"tasks.md": tasks}).commit()

    def model(prompt):
        yield from load_rules(rig, prompt)
        assert "has to succeed" in (yield rig.shell("git commit -qam Work"))
        yield rig.shell("echo new > client/gen/api.ts; echo x > 1.txt")
        yield rig.shell("echo 'print(1)  # cos-allow: log:logger needed' > src/a.py")
        for _ in range(2):
            assert "src/a.py:1: " in (yield rig.say("Done."))
        prompt = yield rig.say("Done.")
        assert "failed: it breaks [#log:logger] at src/a.py:1" in prompt
        yield from load_rules(rig, prompt)
        yield rig.shell("echo 'log.info(1)' > src/a.py")
        yield rig.say("Mended.")

    rig.install().play(model)

    assert run_loop(rig)["rounds"] == 2
    assert rig.project.git("show", "HEAD:src/a.py") == "log.info(1)\n"
    assert rig.project.git("show", "HEAD:client/gen/api.ts") == "new\n"


@only(Claude, Codex)
def test_a_provider_that_never_answers_is_an_outage_too(rig):
    ended = threading.Event()

    def model(_):
        rig.project.cos("loop", "--stop")
        ended.wait(60)
        while True:
            yield rig.say("Too late.")

    rig.project.write({"tasks.md": "- [ ] Retry with backoff\n"}).commit()
    rig.install().play(model)
    report = run_loop(rig, "--attempts", "1", "--timeout", "8s", status=1)
    ended.set()

    assert report["blocked"] == []
    assert "during an outage" in report["stopped"]
