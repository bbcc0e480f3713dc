import json

import pytest

from tests.agent import page_commands
from tests.clients.conftest import holds_big, only
from tests.rigs.claude import Claude
from tests.rigs.codex import CodeMode, Codex, call, script
from tests.support import REPOSITORY


def written(rig):
    return sorted(path.stem for path in rig.project.root.rglob("*.out"))


def obedient(rig, folder="."):
    def model(text):
        assert "CONTEXT_GATE required" in text and "net.rules" in text
        yield rig.write(f"{folder}/early.out")
        yield rig.shell("echo x > early-shell.out")
        text, trips = yield from rig.anchor("big:all --intent 'Do it' --target 'It is done'")
        assert holds_big(rig, text) and trips <= 2
        yield rig.write(f"{folder}/late.out")

    return model


@pytest.mark.parametrize("cwd", [".", "src"])
def test_200_kb_arrive_before_the_first_edit_under_the_sandbox(rig, cwd):
    rig.install().sandbox()
    rig.play(obedient(rig, cwd))
    rig.run(cwd=cwd)
    assert written(rig) == ["late"]
    assert (rig.session()["verified"], rig.session()["consumer"], len(rig.session()["rules"])) == (
        True,
        rig.host,
        41,
    )
    assert rig.project.sql("SELECT count(*) FROM loads") == [(1,)]


def test_the_gate_holds_in_a_linked_worktree(rig):
    rig.project.git("worktree", "add", "-q", "linked")
    rig.install().play(obedient(rig, "linked"))
    rig.run(cwd="linked")
    assert written(rig) == ["late"]


def test_a_session_without_hooks_gets_pages_and_is_not_verified(rig):
    def model(_):
        first = yield rig.shell("cos anchor net:retry")
        assert "three times" in first

    rig.play(model)
    rig.run(cwd=".")
    assert not any(session["verified"] for session in rig.project.json("report")["sessions"])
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
        arrived = holds_big(rig, text)
        text = yield rig.write("cut.out")
        assert arrived == (rig.host != "claude-code") == (written(rig) == ["cut"])
        if not arrived:
            skipped, *others = page_commands(text)
            yield rig.shell(*others)
            yield rig.write("skipped.out")
            assert holds_big(rig, (yield rig.shell(skipped)))
        yield rig.write("whole.out")

    rig.install().play(model)
    rig.run()
    assert set(written(rig)) - {"cut"} == {"whole"}


def through_compaction(rig, name):
    def model(text):
        yield from rig.fetch(text)
        yield from rig.anchor("big:all --target 'It is done'")
        yield rig.write(f"{name}-before.out")
        text = yield from rig.compact()
        if not holds_big(rig, text):
            text = yield rig.write(f"{name}-forgetful.out")
            text, _ = yield from rig.fetch(text)
        assert holds_big(rig, text) and "It is done" in text
        yield rig.write(f"{name}-after.out")

    return model


def test_the_rules_return_after_compaction(rig):
    rig.install().play(through_compaction(rig, "main"))
    rig.run()
    assert written(rig) == ["main-after", "main-before"] and rig.session()["verified"]


@only(Claude, Codex, CodeMode)
def test_a_subagent_gets_its_own_delivery_also_after_its_compaction(rig):
    def parent(_):
        yield from rig.anchor("big:all --target 'It is done'")
        yield from rig.delegate()

    def child(text):
        if not holds_big(rig, text):
            text = yield rig.write("early.out")
        yield from through_compaction(rig, "child")(text)

    rig.install().play(parent, child)
    rig.run()
    assert written(rig) == ["child-after", "child-before"]
    assert max(text.count("END-OF-7.") for text in rig.seen("subagent")) == 1


def test_resume_keeps_the_state(rig):
    rig.install().play(lambda _: rig.anchor("big:all"))
    rig.run()
    rig.play(lambda _: (yield rig.write("resumed.out")))
    rig.resume("Go on.")
    assert written(rig) == ["resumed"]


def test_the_gate_holds_after_cd_out_of_the_project(rig):
    def model(_):
        yield rig.shell("cd ..")
        yield rig.shell("cd .. && touch app/shell.out")
        yield rig.write("tool.out")

    rig.install().play(model)
    rig.run(arguments=["--add-dir", str(rig.project.root.parent)] * (rig.host != "pi"))
    assert written(rig) == []


def test_a_write_that_slips_by_is_recorded(rig):
    rig.install().play(lambda _: (yield rig.shell("python -c \"open('slip.out', 'w')\"")))
    rig.run()
    assert rig.project.sql("SELECT subject FROM facts WHERE kind = 'slipped'") == [("slip.out",)]


@only(Claude, Codex, CodeMode)
def test_a_closure_that_never_fits_stops_and_says_so(rig):
    def model(_):
        text, _ = yield from rig.anchor("big:all")
        for _ in range(6):
            if "do not fit" in text:
                return
            commands = page_commands(text)[-9:] or ["cos anchor --pin none --page 1"]
            text = yield rig.shell(*commands).at(rig.full)
        raise AssertionError("it went on restoring")

    rig.install().play(model)
    rig.run()
    assert rig.project.sql("SELECT gate FROM agents") == [("overflow",)]


def test_in_a_terminal_the_edit_waits_for_the_users_reply(rig):
    def model(_):
        yield from rig.anchor("big:all --target 'It is done'")
        yield rig.write("unasked.out")
        yield rig.shell("sleep 4")
        text = yield rig.write("interrupted.out")
        assert "Also be brief" in text
        text = yield rig.say("My target: it is done.")
        assert "If they agree" in text
        yield rig.write("approved.out")
        yield rig.say("All written.")

    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.wait(rig.ready)
        terminal.type("Do the work")
        terminal.wait(lambda: any("user's reply" in text for text in rig.seen()))
        terminal.type("Also be brief")
        terminal.wait("My target")
        assert written(rig) == []
        terminal.type("Yes")
        terminal.wait("All written")
    assert written(rig) == ["approved"]


@only(Claude)
def test_a_rewind_that_drops_the_pages_shuts_the_gate(rig):
    def model(_):
        yield rig.say("Hello there.")
        yield from rig.anchor("big:all")
        yield rig.write("first.out")
        yield rig.say("First done.")
        yield rig.write("second.out")
        text = yield rig.say("Second done.")
        assert not holds_big(rig, text)
        text, _ = yield from rig.fetch((yield rig.write("rewound.out")))
        assert holds_big(rig, text)
        yield rig.write("restored.out")
        yield rig.say("Third done.")

    rig.project.write({"cos.toml": "[gate]\napproval = false"})
    rig.install().play(model)
    with rig.terminal() as terminal:
        terminal.wait(rig.ready)
        for prompt, answer in (
            ("Hi", "Hello there"),
            ("One", "First done"),
            ("Two", "Second done"),
        ):
            terminal.type(prompt)
            terminal.wait(answer)
        terminal.type("/rewind")
        terminal.press("\x1b[A", "\x1b[A", "\r")
        terminal.wait("Restore conversation")
        terminal.press("\x1b[B", "\r")
        terminal.wait(lambda: "Second done" not in terminal.text)
        terminal.type(" again")
        terminal.wait("Third done")
    assert written(rig) == ["first", "restored", "second"]


@only(Claude)
def test_the_plugin_works_and_install_allows_anchor_without_a_prompt(rig):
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
            yield from rig.fetch((yield rig.write("late.out")))
        before = rig.seen()[-2]
        assert all(f"END-OF-{n}." in before for n in range(1, 5))

    rig.install().play(model)
    rig.project.write({"../home/.claude/settings.json": json.dumps({"bashOutputMaxChars": 8000})})
    if rig.host == "codex":
        rig.project.edit(
            ".codex/hooks.json", '"additionalContextLimit": 0', '"additionalContextLimit": 2000'
        )
    rig.run()
    assert rig.session()["verified"]


@only(CodeMode)
def test_a_script_that_loads_yields_and_then_edits_is_denied(rig):
    def model(_):
        pause = "await new Promise(done => setTimeout(done, 5000));\n"
        yield script(
            '// @exec: {"yield_time_ms": 2500}\n'
            + rig.run_command("cos anchor big:all")
            + pause
            + rig.apply_patch("old.out")
        )
        yield call("wait", {"cell_id": "1"})
        yield rig.write("new.out")

    rig.install().play(model)
    rig.run()
    assert written(rig) == ["new"]


@only(Codex, CodeMode)
def test_a_forked_child_is_not_sent_what_it_inherited(rig):
    def parent(_):
        yield from rig.anchor("big:all")
        yield from rig.delegate("all")

    rig.install().play(parent, lambda _: (yield rig.write("child.out")))
    rig.run()
    assert written(rig) == ["child"] and rig.seen("subagent")[0].count("END-OF-7.") == 1


@only(Codex, CodeMode)
def test_with_no_rollout_the_hooks_delivery_opens_the_gate_unverified(rig):
    rig.install().play(obedient(rig))
    rig.run(arguments=["--ephemeral"])
    assert written(rig) == ["late"] and not rig.session()["verified"]


@only(Codex)
def test_a_read_only_session_is_recorded_and_a_write_through_stdin_is_audited(rig):
    def model(_):
        text = yield call("exec_command", {"cmd": "bash --norc", "tty": True, "yield_time_ms": 500})
        session = int(text.rpartition("session ID ")[2].split()[0])
        yield call(
            "write_stdin",
            {"session_id": session, "chars": "touch typed.out\n", "yield_time_ms": 500},
        )

    rig.install().play(model)
    rig.run()
    assert rig.project.sql("SELECT subject FROM facts WHERE kind = 'slipped'") == [("typed.out",)]
    rig.mode = "read-only"
    rig.play(lambda _: rig.anchor("big:all"))
    rig.run()
    assert any(session["verified"] for session in rig.project.json("report")["sessions"])


@only(Codex)
def test_doctor_sees_that_codex_does_not_trust_the_hooks(rig):
    rig.install().trusts_hooks = False
    rig.prepare()
    assert "trust the hooks" in rig.project.cos("doctor", env=rig.env, status=1).stdout
    rig.trusts_hooks = True
    rig.run()
    findings = rig.project.json("doctor", env=rig.env)["findings"]
    assert [finding["result"] for finding in findings if finding["subject"] == "codex"] == [
        "yes"
    ] * 3


@only(CodeMode)
def test_a_script_that_was_left_running_is_named_until_the_agent_waits_for_it(rig):
    def model(_):
        yield script(
            '// @exec: {"yield_time_ms": 100}\nawait new Promise(done => setTimeout(done, 800));'
        )
        yield from rig.anchor("net:retry --target 'It is done'")
        text = yield rig.write("early.out")
        assert "Call `wait` on cell 1" in text
        yield call("wait", {"cell_id": "1"})
        yield rig.write("late.out")

    rig.install().play(model)
    rig.run()
    assert written(rig) == ["late"]
