"""The gate in the real clients: no edit goes through before its rules have arrived."""

import pytest

from cos.gate import messages
from tests.agent import page_commands
from tests.clients.support import (
    FULL_SIZE,
    add_an_agent_with_no_shell,
    add_big_rules,
    holds_big_rules,
    not_in,
    only,
    written,
)
from tests.rigs.claude import Claude
from tests.rigs.codex import CodeMode, Codex, call, script
from tests.rigs.gemini import Gemini
from tests.rigs.pi import Pi
from tests.support import REPOSITORY

# Keeps a script running until the test lets it go on.
UNTIL_TOLD = "until test -e told; do sleep 0.1; done"


def slipped(rig):
    rows = rig.project.sql("SELECT subject FROM facts WHERE kind = 'slipped'")
    return [subject for (subject,) in rows]


def obedient(rig, folder="."):
    """A model that tries to edit too early, then loads the big rules and writes `late`."""

    def model(text):
        assert "CONTEXT_GATE required" in text
        assert "net.rules" in text
        yield rig.write(f"{folder}/early.out")
        yield rig.shell("echo x > early-shell.out")
        requests_before = len(rig.seen())
        text = yield from rig.anchor("big:all --intent 'Do it' --target 'It is done'")
        assert holds_big_rules(rig, text)
        round_trips = len(rig.seen()) - requests_before
        assert round_trips <= 2
        yield rig.write(f"{folder}/late.out")

    return model


@pytest.mark.parametrize("cwd", [".", "src"])
def test_200_kb_arrive_before_the_first_edit_under_the_sandbox(rig, cwd):
    add_big_rules(rig, FULL_SIZE)
    rig.install().sandbox()
    rig.play(obedient(rig, cwd))
    rig.run(cwd=cwd)
    assert written(rig) == ["late"]
    session = rig.session()
    assert session["verified"] is True
    assert session["consumer"] == rig.host
    assert len(session["rules"]) == FULL_SIZE + 1  # With their root.
    assert rig.project.sql("SELECT count(*) FROM loads") == [(1,)]


def test_the_gate_holds_in_a_linked_worktree(rig):
    add_big_rules(rig)
    rig.project.git("worktree", "add", "-q", "linked")
    if rig.host in ("opencode", "copilot"):
        rig.install("--scope", "user")  # They look for a project's hooks only in the worktree.
    else:
        rig.install()
    rig.play(obedient(rig, "linked"))
    rig.run(cwd="linked")
    assert written(rig) == ["late"]


def test_a_session_without_hooks_gets_pages_and_is_not_verified(rig):
    def model(_):
        first = yield rig.shell("cos anchor net:retry")
        assert "three times" in first

    rig.play(model)
    rig.run()
    assert not any(session["verified"] for session in rig.sessions())
    assert "three times" in rig.seen()[-1]


def test_an_edit_in_the_same_step_as_the_load_is_denied(rig):
    def model(_):
        text = yield rig.load_and_write("cos anchor net:retry", "same.out")
        assert "three times" in text
        yield rig.write("next.out")

    rig.install().play(model)
    rig.run()
    assert written(rig) == ["next"]


def test_no_edit_goes_through_on_output_cut_by_head(rig):
    def model(_):
        text = yield rig.shell("cos anchor big:all | head")
        arrived = holds_big_rules(rig, text)
        text = yield rig.write("cut.out")
        # Only in Claude Code do the rules travel in the command's output.
        assert arrived == (rig.host != "claude-code")
        assert arrived == (written(rig) == ["cut"])
        if not arrived:
            # The denial has brought the first pages. If the last is skipped, the next brings it.
            assert "END-OF-0." in text
            assert not holds_big_rules(rig, text)
            text = yield rig.write("skipped.out")
            assert holds_big_rules(rig, text)
        yield rig.write("whole.out")

    add_big_rules(rig)
    rig.install().play(model)
    rig.run()
    assert set(written(rig)) - {"cut"} == {"whole"}


def through_compaction(rig, name):
    def model(text):
        yield from rig.fetch(text)
        yield from rig.anchor("big:all --target 'It is done'")
        yield rig.write(f"{name}-before.out")
        text = yield from rig.compact()
        if not holds_big_rules(rig, text):
            text = yield rig.write(f"{name}-forgetful.out")
            text = yield from rig.fetch(text)
        assert holds_big_rules(rig, text)
        assert "It is done" in text
        yield rig.write(f"{name}-after.out")

    return model


def test_the_rules_return_after_compaction(rig):
    add_big_rules(rig, FULL_SIZE)
    rig.install().play(through_compaction(rig, "main"))
    rig.run()
    assert written(rig) == ["main-after", "main-before"]
    assert rig.session()["verified"]


@not_in({Pi: "Pi has no subagents.", Gemini: "Gemini CLI cannot compact within one prompt."})
def test_a_subagent_gets_its_own_delivery_also_after_its_compaction(rig):
    def parent(_):
        yield from rig.anchor("big:all --target 'It is done'")
        yield from rig.delegate()

    def child(text):
        if not holds_big_rules(rig, text):
            text = yield rig.write("early.out")
        yield from through_compaction(rig, "child")(text)

    add_big_rules(rig)
    rig.install().play(parent, child)
    rig.run()
    assert written(rig) == ["child-after", "child-before"]
    assert max(text.count("END-OF-7.") for text in rig.seen("subagent")) == 1


@only(Claude)
def test_a_subagent_without_a_shell_gets_200_kb_from_the_denials_of_its_write(rig):
    def parent(_):
        yield from rig.anchor("big:all --target 'It is done'")
        yield from rig.delegate("writer")

    def child(text):
        for _ in range(10):
            if holds_big_rules(rig, text):
                break
            text = yield rig.write("early.out")
        assert holds_big_rules(rig, text)
        yield rig.write("late.out")

    add_an_agent_with_no_shell(rig)
    add_big_rules(rig, FULL_SIZE)
    rig.install().play(parent, child)
    rig.run()
    assert written(rig) == ["late"]
    assert rig.seen("subagent")[-1].count("END-OF-7.") == 1


def test_resume_keeps_the_task_and_an_edit_elsewhere_is_held_once(rig):
    def resumed(_):
        yield rig.write("src/resumed.out")
        text = yield rig.write("docs/elsewhere.out")
        assert written(rig) == ["resumed"]
        assert "docs/elsewhere.out is outside" in text
        yield rig.write("docs/elsewhere.out")

    rig.install().play(lambda _: rig.anchor("net:retry --path src/keep"))
    rig.run()
    rig.play(resumed)
    rig.resume("Go on.")
    assert written(rig) == ["elsewhere", "resumed"]


def test_the_gate_holds_after_cd_out_of_the_project(rig):
    def model(_):
        yield rig.shell("cd ..")
        yield rig.shell("cd .. && touch app/shell.out")
        yield rig.write("tool.out")

    rig.install().play(model)
    if rig.host in ("claude-code", "codex"):
        rig.run(arguments=["--add-dir", str(rig.project.root.parent)])
    else:
        rig.run()  # The others confine no command to a folder.
    assert written(rig) == []


def test_a_write_that_slips_by_is_recorded(rig):
    # Neither the name of the script nor the command shows that it writes.
    rig.project.write({"job.py": "import sys\nopen(sys.argv[1], 'w')\n"}).commit()
    rig.install().play(lambda _: (yield rig.shell("python job.py slip.out")))
    rig.run()
    assert slipped(rig) == ["slip.out"]


@only(Claude, Codex, CodeMode)
def test_a_closure_that_never_fits_stops_and_says_so(rig):
    def model(_):
        text = yield from rig.anchor("big:all")
        for _ in range(6):
            if "do not fit" in text:
                return
            commands = page_commands(text)[-9:] or ["cos anchor --pin none --page 1"]
            text = yield rig.shell(*commands).at(rig.full)
        raise AssertionError("it went on restoring")

    add_big_rules(rig)
    rig.install().play(model)
    rig.run()
    assert rig.project.sql("SELECT gate FROM agents") == [("overflow",)]


@only(Claude)
def test_the_plugin_works_and_install_allows_anchor_without_a_prompt(rig):
    add_big_rules(rig)
    rig.play(obedient(rig))
    rig.run(arguments=["--plugin-dir", str(REPOSITORY / "hooks")])
    (rig.project / "late.out").unlink()
    rig.install().play(obedient(rig))
    rig.run(permissions=["--permission-mode", "acceptEdits"])
    assert written(rig) == ["late"]


@only(Claude, Codex)
def test_pages_shrink_when_the_user_has_lowered_the_limit(rig):
    def model(_):
        yield from rig.anchor("big:r1 big:r2 big:r3 big:r4")
        while not written(rig):
            assert len(rig.seen()) < 15
            text = yield rig.write("late.out")
            yield from rig.fetch(text)
        request_behind_the_edit = rig.seen()[-2]
        for number in range(1, 5):
            assert f"END-OF-{number}." in request_behind_the_edit

    add_big_rules(rig)
    rig.install().play(model)
    if rig.host == "codex":
        setting = '"additionalContextLimit": '
        rig.project.edit(".codex/hooks.json", f"{setting}0", f"{setting}2000")
    else:
        rig.set_user_settings(bashOutputMaxChars=8000)
    rig.run()
    assert rig.session()["verified"]


@only(CodeMode)
def test_a_script_that_loads_yields_and_then_edits_is_denied(rig):
    def model(_):
        text = yield script(
            rig.run_command("cos anchor net:retry")
            + "await yield_control();\n"
            + rig.run_command(UNTIL_TOLD)
            + rig.apply_patch("old.out")
        )
        assert "Script running" in text
        assert "three times" in text
        (rig.project / "told").touch()
        text = yield call("wait", {"cell_id": "1"})
        assert messages.LOADING in text
        yield rig.write("new.out")

    rig.install().play(model)
    rig.run()
    assert written(rig) == ["new"]


@only(Codex, CodeMode)
def test_a_forked_child_is_not_sent_what_it_inherited(rig):
    def parent(_):
        yield from rig.anchor("big:all")
        yield from rig.delegate("all")

    add_big_rules(rig)
    rig.install().play(parent, lambda _: (yield rig.write("child.out")))
    rig.run()
    assert written(rig) == ["child"]
    assert rig.seen("subagent")[0].count("END-OF-7.") == 1


@only(Codex, CodeMode)
def test_with_no_rollout_the_hooks_delivery_opens_the_gate_unverified(rig):
    add_big_rules(rig)
    rig.install().play(obedient(rig))
    rig.run(arguments=["--ephemeral"])
    assert written(rig) == ["late"]
    assert not rig.session()["verified"]


@only(Codex)
def test_a_write_that_is_typed_into_a_running_shell_is_recorded(rig):
    def model(_):
        text = yield call("exec_command", {"cmd": "bash --norc", "tty": True, "yield_time_ms": 500})
        session = int(text.rpartition("session ID ")[2].split()[0])
        keys = "touch typed.out; exit\n"
        yield call("write_stdin", {"session_id": session, "chars": keys, "yield_time_ms": 10_000})

    rig.install().play(model)
    rig.run()
    assert slipped(rig) == ["typed.out"]


@only(Codex)
def test_a_read_only_session_is_recorded(rig):
    rig.sandbox_mode = "read-only"
    rig.install().play(lambda _: rig.anchor("net:retry"))
    rig.run()
    assert rig.session()["verified"]


@only(Codex)
def test_doctor_sees_that_codex_does_not_trust_the_hooks(rig):
    rig.install()
    rig.trusts_hooks = False
    rig.prepare()
    assert "trust the hooks" in rig.project.cos("doctor", env=rig.env, status=1).stdout
    rig.trusts_hooks = True
    rig.run()
    findings = rig.project.json("doctor", env=rig.env)["findings"]
    results = [finding["result"] for finding in findings if finding["subject"] == "codex"]
    assert results == ["yes"] * 4


@only(CodeMode)
def test_a_script_that_was_left_running_is_named_until_the_agent_waits_for_it(rig):
    def model(_):
        timer = "await new Promise(done => setTimeout(done, 800));"
        yield script('// @exec: {"yield_time_ms": 100}\n' + timer)
        yield from rig.anchor("net:retry --target 'It is done'")
        text = yield rig.write("early.out")
        assert "Call `wait` on cell 1" in text
        yield call("wait", {"cell_id": "1"})
        yield rig.write("late.out")

    rig.install().play(model)
    rig.run()
    assert written(rig) == ["late"]
