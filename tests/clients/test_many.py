import json
import re
import threading

from tests.clients.conftest import only
from tests.rigs.claude import PERMISSIONS
from tests.rigs.codex import Codex


def test_a_second_agents_edit_is_denied_and_its_slot_reaches_the_first(rig):
    claimed, noted, second = threading.Event(), threading.Event(), type(rig)(rig.project)

    def owner(_):
        yield from rig.anchor("--none --target 'Own the source'")
        assert "Claimed src/**" in (yield rig.shell("cos claim 'src/**'"))
        claimed.set()
        assert noted.wait(90)
        yield rig.shell("true")
        assert (yield rig.write("src/owner.txt")).count("Please add a rate") == 1

    def other(_):
        yield from second.anchor("--none")
        assert "Own the source" in (yield second.write("src/other.txt"))
        yield second.shell("cos slot src/other.txt 'Please add a rate'")

    rig.install().play(owner)
    first = threading.Thread(target=rig.run)
    first.start()
    try:
        assert claimed.wait(60), rig.errors
        second.play(other)
        second.run()
    finally:
        noted.set()
        first.join()
        second.close()
    rig.raise_errors()
    assert sorted(path.name for path in (rig.project / "src").glob("*.txt")) == ["owner.txt"]
    assert rig.project.json("site")["claims"] == []


def run_loop(rig, *options, status=0):
    rig.prepare()
    extra = ["--", *PERMISSIONS] * (rig.host == "claude-code")
    words = [
        "loop",
        "--tasks",
        "tasks.md",
        "--judge",
        'test -z "$COS_TASK" || test -f "$COS_TASK.txt"',
        "--host",
        rig.host,
    ]
    done = rig.project.cos(*words, "--json", *options, *extra, env=rig.env, status=status)
    rig.raise_errors()
    return json.loads(done.stdout)


def builder(rig):
    def model(text):
        while True:
            task = re.search(r"# Task (\d)", text)[1]
            text, _ = yield from rig.fetch(
                (yield rig.shell(re.search(r"(?m)^cos anchor .*--target=.*", text)[0]))
            )
            assert "three times" in text and "Add jitter" not in text
            assert "cos propose" in (yield rig.shell("echo x >> rules/net.rules.md"))
            yield rig.shell(f"echo x > {task}.txt")
            text = yield rig.say("Done.")

    return model


def test_a_full_loop_in_place_and_in_a_worktree(rig):
    rig.project.write(
        {"tasks.md": "- [ ] Retry with backoff\n- [ ] Retry again\n  - roots: net:retry\n"}
    ).commit()
    rig.install().play(builder(rig))
    first = run_loop(rig, "--max-iterations", "1", status=1)
    assert len(first["done"]) == 1 and first["tokens"] >= 400 and first["worktree"] is None, first
    second = run_loop(rig, "--worktree")
    assert second["passed"] and rig.project.git("show", f"{second['branch']}:2.txt") == "x\n"


@only(Codex)
def test_a_round_without_verified_delivery_stops_the_loop_with_the_remedy(rig):
    rig.project.write({"tasks.md": "- [ ] One\n"}).commit()
    rig.install().trusts_hooks = False
    rig.play(lambda _: (yield rig.write("1.txt")))
    report = run_loop(rig, status=1)
    assert "trust the hooks" in report["stopped"] and report["done"] == [] and report["set_aside"]
