"""Long work in the real clients: compaction, state, thresholds and the context bar."""

import json
import re

import pytest

from tests.clients.support import add_big_rules, holds_big_rules, not_in, only
from tests.rigs.claude import Claude
from tests.rigs.pi import Pi, call


@only(Claude)
@pytest.mark.parametrize(("tokens", "is_denied"), [(9_000, True), (51_000, False)])
def test_rules_return_if_the_context_has_shrunk_over_a_pause(rig, tokens, is_denied):
    """Only its makers can have the client clear old results, so the model reports the outcome."""

    def before(_):
        yield from rig.anchor("net:retry --target 'It retries' --path a.out")
        yield rig.write("a.out")
        yield rig.say("Done.").at(50_000)

    def after(_):
        text = yield rig.write("b.out").at(tokens)
        assert text.count("three times") == 1 + is_denied
        assert (rig.project / "b.out").exists() != is_denied
        yield rig.write("c.out").at(tokens + 500)
        yield rig.say("Done.").at(tokens + 600)

    rig.install().play(before)
    rig.run()
    (transcript,) = rig.project.home.glob(".claude/projects/*/*.jsonl")
    transcript.write_text(re.sub(r'(?<="timestamp":")\d{4}', "2020", transcript.read_text()))
    rig.play(after)
    rig.resume("Go on.")
    assert (rig.project / "c.out").exists()


def test_after_three_compactions_the_course_is_in_the_request(rig):
    restored = []

    def cycle(number):
        # Only the command's output holds "TOOL-42".
        yield rig.say(f"I decided on plan {number}.") + rig.shell("echo TOOL-$((6 * 7))")
        yield rig.write(f"cycle-{number}.txt")
        text = yield from rig.compact()
        text = yield from rig.fetch(text)
        restored.append(text)

    def first(_):
        yield from rig.anchor("big:all --target 'The ledger balances'")
        yield rig.shell("cos state --note 'Mind the rounding'")
        yield from cycle(1)

    def second(_):
        yield from cycle(2)
        yield from cycle(3)
        yield rig.write("last.txt")

    instructions = ["First instruction: use cents.", "Latest instruction: add a test."]
    add_big_rules(rig)
    rig.install().play(first)
    rig.run(instructions[0])
    rig.play(second)
    rig.resume(instructions[1])

    text = restored[2]
    assert holds_big_rules(rig, text)
    assert "The ledger balances" in text
    assert "Mind the rounding" in text
    assert "TOOL-42" not in text
    assert text.count("What was said before") == 1
    history = text.partition("What was said before")[2]
    for words in [*instructions, "plan 1", "plan 3", "cycle-1.txt, cycle-2.txt, cycle-3.txt"]:
        assert words in history
    assert (rig.project / "last.txt").exists()

    session = rig.session()
    assert session["compactions"] == 3
    assert session["verified"]
    entries = rig.project.json("transcript", session["session"][:13])["entries"]
    assert [entry["text"] for entry in entries if entry["kind"] == "user"] == instructions
    assert [entry["kind"] for entry in entries].count("compaction") == 3


@not_in({Pi: "Pi has no subagents."})
def test_a_subagents_changes_count_but_not_its_words(rig):
    def parent(_):
        yield from rig.anchor("--none")
        yield from rig.delegate()

    def child(_):
        yield rig.write("child.txt")
        yield rig.say("Words of the child.")

    rig.install().play(parent, child)
    rig.run()
    found = rig.project.json("transcript", rig.session()["session"])
    assert found["changed"] == ["child.txt"]
    assert "of the child" not in json.dumps(found)


def test_state_and_thresholds_reach_the_model_once(rig):
    def model(text):
        assert "Ship the importer" in text
        rig.project.edit("context/current.md", "importer", "exporter")
        for _ in range(3):
            # A client logs the size of its context a moment late, and gives no sign of it.
            text = yield rig.shell("sleep 0.3").at(120_000)
        assert text.count("Ship the exporter") == 1
        assert text.count("Write it down.") == 1

    rig.project.write({"cos.toml": '[context]\nnotice = "100k"\nnotice_prompt = "Write it down."'})
    rig.project.cos("state", "--goal", "Ship the importer")
    rig.install().play(model)
    rig.run()
    assert len(rig.seen()) == 4


@only(Pi)
def test_at_the_force_threshold_only_self_compact_runs(rig):
    def model(_):
        yield from rig.anchor("net:retry")
        yield rig.shell("true").at(350_000)
        text = yield call("read", path="rules/log.rules.md").at(350_000)
        assert "No other tool runs" in text
        assert "imperative" not in text
        text = yield from rig.compact()
        assert "three times" in text
        assert "No other tool runs" not in text
        yield rig.write("after.txt")

    rig.install().play(model)
    rig.run()
    assert (rig.project / "after.txt").exists()


@only(Pi)
def test_pis_own_compaction_restores_the_rules_too(rig):
    def model(_):
        yield from rig.anchor("big:all")
        # Pi keeps the latest messages. These push the rules out of them.
        yield rig.shell("seq 9000", "seq 9000", "seq 9000")
        text = yield from rig.fill_the_context()
        assert holds_big_rules(rig, text)
        yield rig.write("after.txt")

    add_big_rules(rig)
    rig.install().play(model)
    rig.run()
    assert (rig.project / "after.txt").exists()


@only(Pi)
def test_a_project_extension_needs_trust_and_doctor_says_so(rig):
    rig.install(scope="project").run()
    assert "CONTEXT_GATE" not in rig.seen()[-1]
    assert "/trust" in rig.project.cos("doctor", env=rig.env, status=1).stdout

    rig.write_at_home(".pi/agent/trust.json", json.dumps({str(rig.project.root): True}))
    rig.install(scope="user").run()
    assert rig.seen()[-1].count("CONTEXT_GATE") == 1  # Though both copies are loaded now.
    rig.project.cos("doctor", env=rig.env, status=0)

    assert rig.project.json("uninstall", "pi")["changed"]
    assert rig.project.git("status", "--porcelain") == ""


@only(Pi)
def test_pi_shows_the_bar_and_has_commands(rig):
    def model(_):
        text = yield rig.say("Hello there.").at(100_000)
        assert "call self_compact now" in text
        yield from rig.compact()

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Hi")
        terminal.wait("50k cached 50k uncached 300k free")
        terminal.type("/cos ")
        terminal.wait("notice 240,000")
        terminal.type("/cos-compact ")
        terminal.wait("cycle 2")


@only(Claude)
def test_the_status_line_shows_the_gate_and_the_bar(rig):
    def model(_):
        yield from rig.anchor("--none --target 'It is done' --path src/")
        yield rig.say("Shall I?").at(105_000)

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.type("Hi")
        terminal.wait("cos waiting [▒▒▒▒▒▒▒▒··")


@only(Claude)
@pytest.mark.parametrize(
    ("env", "settings", "point"),
    [
        ({}, {}, 367_000),
        ({"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, {}, 167_000),
        ({"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "250k"}, {}, 217_000),
        ({}, {"autoCompactWindow": 100_000}, 67_000),
        ({"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}, {"autoCompactWindow": 300_000}, 140_000),
    ],
)
def test_the_last_threshold_comes_just_before_claude_code_compacts(rig, env, settings, point):
    def model(_):
        yield rig.shell("true").at(30_000)  # The client allows for a large first request.
        # The transcript lags, so a size may show only with the next result.
        yield rig.shell("true").at(point - 2_000)
        text = yield rig.shell("true").at(point - 2_000)
        assert "Your context is full" in text
        assert not rig.seen("summary")
        yield rig.shell("true").at(point + 2_000)
        assert rig.seen("summary")

    rig.env |= env
    rig.set_user_settings(**settings)
    rig.install().play(model)
    rig.run()
