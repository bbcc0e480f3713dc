"""Where the real clients differ: what they alter, whose hooks they run, and how they are set up."""

import json
import shutil
from contextlib import ExitStack

import pytest

from cos.gate import messages
from tests.clients.support import add_big_rules, holds_big_rules, only, written
from tests.rigs import chat, gemini
from tests.rigs.base import Turn
from tests.rigs.claude import Claude
from tests.rigs.codex import Codex
from tests.rigs.copilot import Copilot
from tests.rigs.gemini import Gemini
from tests.rigs.opencode import OpenCode
from tests.rigs.pi import Pi
from tests.rigs.terminal import Terminal
from tests.support import COS, REPOSITORY

SIX = (Claude, Codex, Pi, Gemini, OpenCode, Copilot)
# Gemini CLI escapes the brackets, and Copilot CLI masks the password.
TOUCHY = "Use <b> & 'é' \"語\" $& in {}, never password=abcdefgh1234 or Bearer abcdefgh12345678."


def test_rule_text_is_unaltered_in_the_request_behind_each_edit(rig):
    places = ("always", "anchored", "read", "denied")
    rules = {
        "rules/always.md": f"---\nalways: true\n---\n# A [#t:always]\n{TOUCHY.format('always')}\n",
        "rules/t.md": f"# A [#t:anchored]\n{TOUCHY.format('anchored')}\n",
        "read/a.txt": "a\n",
    }
    for place in places[2:]:
        rules["rules/t.md"] += f"# B [#t:{place}]\nPaths: `{place}/**`\n\n{TOUCHY.format(place)}\n"

    def model(_):
        text = yield rig.shell("cos anchor t:anchored") + rig.read("read/a.txt")
        for place in places:
            while place not in written(rig):
                assert len(rig.seen()) < 10
                behind_the_edit = text
                text = yield rig.write(f"{place}/{place}.out")
            assert TOUCHY.format(place) in behind_the_edit

    rig.project.write(rules).commit()
    rig.install().play(model)
    rig.run()
    assert written(rig) == sorted(places)
    assert rig.session()["verified"]


@only(*SIX)
@pytest.mark.parametrize("fault", ["missing", "broken"])
def test_a_missing_or_broken_cos_locks_nobody_out_and_the_model_is_told(rig, fault, tmp_path):
    own = tmp_path / "bin/cos"
    own.parent.mkdir()
    shutil.copy(COS, own)
    scope = "user" if rig.host in ("pi", "gemini") else "project"
    rig.project.run([own, "install", rig.host, "--scope", scope], rig.env, check=True)
    if fault == "missing":
        own.unlink()
    else:
        own.write_text("#!/bin/sh\necho 'ImportError: no module named cos' >&2\nexit 2\n")

    def model(text):
        assert "the gate is off" in text
        yield rig.write("tool.out") + rig.shell("touch shell.out")

    rig.play(model)
    rig.run()
    assert written(rig) == ["shell", "tool"]


@only(Gemini, OpenCode, Copilot)
@pytest.mark.parametrize("scope", ["project", "team", "user"])
def test_each_scope_raises_the_gate_once_and_uninstall_leaves_nothing(rig, scope):
    rig.project.cos("install", rig.host, "--scope", scope, env=rig.env)
    assert bool(rig.project.git("status", "--porcelain")) == (scope == "team")
    rig.run()
    assert rig.seen()[-1].count("CONTEXT_GATE required") == 1
    findings = rig.project.json("doctor", env=rig.env)["findings"]
    assert [one["result"] for one in findings if one["subject"] == rig.host] == ["yes"] * 4

    rig.project.cos("uninstall", rig.host, "--scope", scope, env=rig.env)
    assert rig.project.git("status", "--porcelain") == ""
    rig.run()
    assert "CONTEXT_GATE" not in rig.seen()[-1]


@only(Gemini, Copilot)
def test_doctor_sees_an_untrusted_folder(rig):
    rig.project.cos("install", rig.host, env=rig.env)
    assert "trust the folder" in rig.project.cos("doctor", env=rig.env, status=1).stdout


@only(Gemini, OpenCode, Copilot)
def test_a_project_that_has_not_asked_for_cos_hears_nothing_and_leaves_no_notes(rig):
    rig.project.git("rm", "-rq", "rules")
    rig.project.commit().cos("install", rig.host, "--scope", "user", cwd=rig.project.home)
    rig.play(lambda _: (yield rig.write("free.out")))
    rig.run()
    assert written(rig) == ["free"]
    assert "COS_" not in rig.seen()[-1]
    assert not (rig.project.home / ".local/state/cos/notes").exists()


@only(Copilot)
def test_claude_codes_hooks_stand_aside_and_never_answer_beside_copilots_own(rig):
    def model(text):
        assert text.count("`cos install copilot`") == 1
        assert "three times" in (yield rig.shell("cos anchor --none --path src/jobs/a.py"))
        yield rig.write("tool.out") + rig.shell("touch shell.out")

    rig.project.cos("install", "claude-code")
    rig.play(model)
    rig.run()
    assert written(rig) == ["shell", "tool"]

    rig.install().run()
    assert rig.seen()[-1].count("CONTEXT_GATE required") == 1
    assert "installed for Claude Code" not in rig.seen()[-1]
    assert rig.project.sql("SELECT DISTINCT consumer FROM agents") == [("copilot",)]


@only(Gemini)
def test_hooks_that_gemini_has_copied_from_claude_code_stand_aside(rig):
    rig.project.cos("install", "claude-code")
    rig.prepare()
    rig.execute(["gemini", "hooks", "migrate", "--from-claude"])
    rig.play(lambda _: (yield rig.shell("touch shell.out")))
    rig.run()
    assert rig.seen()[0].count("`cos install gemini`") == 1
    assert written(rig) == ["shell"]


@only(Gemini)
def test_rules_that_only_a_subagent_has_had_do_not_count_for_its_parents_step(rig):
    def parent(_):
        yield from rig.anchor("--none")
        yield next(rig.delegate()) + rig.write("src/jobs/early.out")
        yield rig.write("src/jobs/parent.out")

    def child(_):
        assert "three times" in (yield rig.write("src/jobs/denied.out"))
        yield rig.write("src/jobs/child.out")

    rig.install().play(parent, child)
    rig.run()
    assert written(rig) == ["child", "parent"]


@only(OpenCode, Copilot)
def test_a_patch_is_gated_and_checked(rig):
    def patch(name, line):
        text = f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch"
        if rig.host == "opencode":
            return chat.call("apply_patch", patchText=text)
        return Turn([{"name": "apply_patch", "input": text}])

    def model(_):
        yield patch("early.out", "x")
        yield from rig.anchor("--none")
        assert "`BAD` is forbidden" in (yield patch("bad.out", "BAD"))
        yield patch("late.out", "x")

    rig.project.write({"rules/no.md": "# No [#no:bad]\nForbid: `BAD`\n"}).commit()
    rig.model = "gpt-5"
    rig.env["COPILOT_MODEL"] = "gpt-5.4"
    rig.install().play(model)
    rig.run()
    assert written(rig) == ["late"]


@only(Copilot)
def test_a_subagents_commands_are_its_sessions(rig):
    def child(_):
        yield rig.shell("cos claim 'src/**'")
        assert "three times" in (yield from rig.anchor("net:retry"))
        yield rig.write("src/child.out")

    rig.install().play(lambda _: rig.delegate(), child)
    rig.run()
    assert written(rig) == ["child"]
    assert len(rig.sessions()) == 1


@only(Claude)
def test_the_plugin_installs_by_name_and_rules_arrive_though_nobody_allows_anchor(rig):
    def model(_):
        assert "approval" in (yield rig.shell("cos anchor big:all"))
        while not written(rig):
            assert len(rig.seen()) < 8
            yield rig.write("late.out")
        assert holds_big_rules(rig, rig.seen()[-2])

    add_big_rules(rig)
    rig.execute(["claude", "plugin", "marketplace", "add", str(REPOSITORY)])
    rig.execute(["claude", "plugin", "install", "cos@cos"])
    rig.play(model)
    rig.run(permissions=["--permission-mode", "acceptEdits"])
    assert rig.session()["verified"]


@only(Codex)
def test_clients_that_share_codexs_daemon_each_have_their_own_mode(rig):
    rig.install().prepare()
    here = (["codex"], rig.project.root)
    from_afar = (["codex", "-C", str(rig.project.root)], rig.project.home)
    starts = [("unattended", here), ("", here), ("unattended", from_afar), ("", from_afar)]
    with rig.daemon(), ExitStack() as terminals:
        for mode, (command, folder) in starts:
            rig.play(lambda _: rig.anchor("net:timeouts"))
            terminal = Terminal(command, folder, rig.env | {"COS_MODE": mode}, rig.raise_errors)
            terminals.callback(terminal.close)
            terminal.wait(rig.ready)
            terminal.type("Hi")
            terminal.wait("Done.")
            assert ("Ten seconds" in rig.seen()[-1]) == (not mode)  # That rule is only [useful].
    assert rig.project.sql("SELECT unattended FROM agents ORDER BY started") == [(1,), (0,)] * 2


@only(Pi)
def test_pi_without_its_tool_for_compacting_is_not_locked_out(rig):
    def model(_):
        yield from rig.anchor("--none")
        yield rig.shell("true").at(350_000)
        yield rig.write("late.out").at(350_000)

    rig.install().play(model)
    rig.run(arguments=["--tools", "read,bash,edit,write"])
    assert written(rig) == ["late"]


@only(Pi)
def test_pis_paths_are_taken_as_pi_takes_them(rig):
    def model(_):
        yield from rig.anchor("--none")
        yield chat.call("write", path="@types/a.out", content="x")
        yield chat.call("write", path=(rig.project / "src/jobs/b.out").as_uri(), content="x")

    rig.project.write({"rules/types.md": "# Types [#t:types]\nPaths: `@types/**`\n"}).commit()
    rig.install().play(model)
    rig.run()
    assert written(rig) == []


@only(Gemini)
@pytest.mark.parametrize("path", ["old.txt", "@docs/old.txt", "%64ocs/old.txt"])
def test_geminis_paths_are_taken_as_gemini_takes_them(rig, path):
    def model(_):
        edit = {"old_string": "old", "new_string": "banned", "instruction": "Do."}
        text = yield gemini.call("replace", file_path=path, **edit)
        assert "docs/old.txt:1" in text
        assert "Write plainly." in text
        yield gemini.call("replace", file_path=path, **edit | {"new_string": "new"})

    rules = "# Docs [#d:d]\nPaths: `docs/**`\nForbid: `banned`\n\nWrite plainly.\n"
    shutil.rmtree(rig.project / "rules", ignore_errors=True)
    rig.project.write({"rules/d.md": rules, "docs/old.txt": "old\n"}).commit()
    rig.install().play(model)
    rig.run()
    assert rig.project.read("docs/old.txt") == "new\n"


@only(Gemini)
def test_neither_a_prompts_secret_nor_an_attached_file_is_stored(rig):
    rig.project.write({"note.txt": "Attached words.\n"}).commit()
    token = "ghp_" + "a1B2" * 9
    rig.install().run(f"Look at @note.txt with {token}")
    assert "Attached words." in rig.seen()[0]
    notes = [one for one in (rig.project.home / ".local/state/cos").rglob("*") if one.is_file()]
    assert notes
    stored = "".join(one.read_text() for one in notes)
    (session,) = rig.project.json("report")["sessions"] or [{}]
    stored += str(session)
    for text in (token, "Attached words."):
        assert text not in stored


@only(Copilot)
def test_pages_fit_copilots_results_where_it_has_no_hooks_of_its_own(rig):
    def model(_):
        text = yield from rig.anchor("big:all")
        assert holds_big_rules(rig, text)

    add_big_rules(rig)
    rig.play(model)
    rig.run()


@only(Copilot)
@pytest.mark.parametrize("has_a_choice", [False, True], ids=["nothing-to-choose", "choice"])
@pytest.mark.parametrize("late", ["sessionStart", "userPromptSubmitted"])
def test_the_hooks_of_the_start_and_the_first_prompt_may_come_in_any_order(rig, late, has_a_choice):
    def model(text):
        assert text.count("Holds for all.") == 1
        assert text.count("Say why.") == 1
        assert text.count(messages.NOTHING_TO_CHOOSE) == (not has_a_choice)
        assert text.count("CONTEXT_GATE required") == has_a_choice
        if has_a_choice:
            yield rig.shell("cos anchor --none --intent Commit --target 'The tree is clean'")
        yield rig.shell("git commit -q --allow-empty -m Done")

    always = "---\nalways: true\n---\n# A [#t:always]\nHolds for all.\n"
    commits = "# C [#t:commit]\nCommands: `git commit`\n\nSay why.\n"
    shutil.rmtree(rig.project / "rules", ignore_errors=True)
    rig.project.write({"rules/always.md": always, "rules/commit.md": commits})
    if has_a_choice:
        rig.project.write({"rules/rare.md": "# Releases [#t:release]\nTag first.\n"})
    rig.project.commit()
    rig.install().play(model)
    hooks = json.loads(rig.project.read(".github/hooks/cos.json"))
    (hook,) = hooks["hooks"][late]
    hook["bash"] = f"sleep 2; {hook['bash']}"
    rig.project.write({".github/hooks/cos.json": json.dumps(hooks)})
    rig.run("Commit what is in the tree.")
    assert rig.session()["denials"] == 0
