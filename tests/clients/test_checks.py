"""Checks in the real clients."""

from tests.checks.support import FILES, RULES
from tests.clients.support import not_in, only
from tests.rigs.codex import Codex
from tests.rigs.gemini import Gemini
from tests.rigs.pi import Pi

COMMIT = "git commit -q --allow-empty -m Work"


def with_checks(rig, files=FILES):
    rig.project.git("rm", "-rq", "rules")
    rig.project.write(files).commit()
    if rig.host == "codex":
        rig.sandbox_mode = "danger-full-access"  # Its sandbox keeps `.git` read-only.
    return rig.install()


def commits(rig):
    return int(rig.project.git("rev-list", "--count", "HEAD"))


def test_a_violating_edit_is_denied_and_its_repair_passes(rig):
    long_rule = "Call `log.info`" + ", always" * 2_500 + ". THE-END"

    def model(_):
        yield rig.read("src/old.py")
        text = yield rig.replace("src/old.py", "x = 1", "print(x)")
        assert "src/old.py:3: " in text
        assert text.count(long_rule) == 2  # The host has loaded it once.
        text = yield rig.write("src/new.py", "y = 2\nlogging.getLogger(y)\n")
        assert "src/new.py:2: " in text
        yield rig.replace("src/old.py", "x = 1", "log.info(x)")

    rules = RULES.replace("Call `log.info`", long_rule)
    with_checks(rig, FILES | {"AGENTS.md": rules}).play(model)
    rig.run()
    assert rig.project.read("src/old.py") == "import log\nprint('old')\nlog.info(x)\n"
    assert not (rig.project / "src/new.py").exists()


def test_a_shell_write_is_caught_at_the_end_of_the_turn(rig):
    def model(_):
        yield rig.shell("echo 'print(1)' > src/a.py")
        text = yield rig.say("Done.")
        assert "src/a.py:1: " in text
        yield rig.shell("echo 'log.info(1)' > src/a.py")
        yield rig.say("Mended.")
        raise AssertionError("it was sent back again")

    with_checks(rig).play(model)
    rig.run()
    assert rig.project.read("src/a.py") == "log.info(1)\n"
    assert rig.project.sql("SELECT subject FROM facts WHERE kind = 'mended'") == [("log:logger",)]


def test_an_agent_that_will_not_mend_is_sent_back_twice(rig):
    def model(_):
        yield rig.shell("echo 'print(1)' > src/a.py")

    with_checks(rig).play(model)
    rig.run()
    assert len(rig.seen()) == 4


def test_a_commit_waits_for_a_test_run_that_succeeded(rig):
    def model(_):
        before = commits(rig)
        yield rig.write("broken")
        for attempt in ("true", "sh test.sh", "sh test.sh | tail"):
            yield rig.shell(attempt)
            text = yield rig.shell(COMMIT)
            assert commits(rig) == before
        assert "did not succeed" in text
        assert "hidden by a pipe" in text
        yield rig.shell("rm broken")
        yield rig.shell("sh test.sh")
        yield rig.shell(COMMIT)
        assert commits(rig) == before + 1

    with_checks(rig).play(model)
    rig.run()
    assert len(rig.seen()) == 11


@not_in({Pi: "Pi has no subagents.", Gemini: "Gemini CLI has no event for a subagent's end."})
def test_a_subagent_is_sent_back_too(rig):
    def child(_):
        yield rig.shell("echo 'print(1)' > src/a.py")
        text = yield rig.say("Done.")
        assert "src/a.py:1: " in text
        yield rig.shell("rm src/a.py")

    with_checks(rig).play(lambda _: rig.delegate(), child)
    rig.run()
    assert len(rig.seen("subagent")) == 4
    assert not (rig.project / "src/a.py").exists()


@only(Codex)
def test_a_waiver_gets_out_of_the_sandbox(rig):
    def model(_):
        yield rig.shell("cos waive api:generated 'the generator is broken'")
        yield rig.write("client/gen/new.ts")

    with_checks(rig).play(model)
    rig.sandbox_mode = "workspace-write"
    rig.run()
    assert (rig.project / "client/gen/new.ts").exists()
