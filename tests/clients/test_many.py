"""Two real clients in one project."""

import shlex
import threading

from cos import hosts
from tests.agent import Agent


def test_a_second_agents_edit_is_denied_and_its_slot_reaches_the_first(rig):
    claimed = threading.Event()
    noted = threading.Event()
    second = type(rig)(rig.project)

    def owner(_):
        yield from rig.anchor("--none --target 'Own the source'")
        text = yield rig.shell("cos claim 'src/**'")
        assert "Claimed src/**" in text
        claimed.set()
        assert noted.wait(90)
        yield rig.shell("true")
        text = yield rig.write("src/owner.txt")
        assert text.count("Please add a rate") == 1

    def other(_):
        yield from second.anchor("--none")
        text = yield second.write("src/other.txt")
        assert "Own the source" in text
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


def test_a_blocked_agent_is_on_the_board_and_its_command_resumes_it(rig):
    def model(_):
        text = yield from rig.anchor("--none --target 'Mail goes out'")
        assert "Invent no feature" in text
        text = yield rig.shell("cos anchor --none --target 'A new product'")
        assert "Yours stays: Mail goes out" in text
        yield rig.shell("cos state --blocked 'No key'")
        yield rig.say("I need the key.")

    rig.env["COS_MODE"] = "unattended"
    rig.install().play(model)
    rig.run("Send the mail.")
    (row,) = rig.project.json("site")["agents"]
    assert (row["host"], row["state"], row["why"]) == (rig.host, "blocked", "No key")
    assert (row["target"], row["last_message"]) == ("Mail goes out", "I need the key.")

    _, folder, _, program, *arguments = shlex.split(row["resume"])
    assert (folder, program) == (str(rig.project.root), rig.program)
    rig.run("Here is the key.", arguments=arguments)
    assert "Send the mail." in rig.seen()[-1]
    assert rig.project.json("site")["blocked"] == []


def test_an_agent_hears_who_else_works_on_its_file(rig):
    def model(text):
        assert "other agents work here" in text
        yield from rig.anchor("--none --target Mine")
        text = yield rig.write("shared.out")
        assert "also works on shared.out. Its target: Theirs" in text

    Agent(rig.project).opened("--none --target Theirs --path shared.out")
    rig.install().play(model)
    rig.run()
    assert (rig.project / "shared.out").exists()


def test_only_what_was_really_written_is_the_agents_work(rig):
    def model(_):
        yield from rig.anchor("--none --target Mine")
        yield rig.replace("old.txt", "what is not there", "new")
        yield rig.write("written.out")
        yield rig.shell("sed -i s/absent/new/ old.txt; echo x > printed.out")
        (row,) = rig.project.json("site")["agents"]
        assert sorted(row["changed"]) == ["printed.out", "written.out"]
        # Each result was matched with its call, with no need to wait for the end of the turn.
        assert rig.project.sql("SELECT count(*) FROM marks") == [(2,)]

    rig.project.write({"old.txt": "old\n"}).commit()
    rig.install().play(model)
    rig.run()
    edits = rig.project.sql("SELECT subject FROM facts WHERE kind = 'edit' ORDER BY at")
    assert edits == [("written.out",), ("printed.out",)]


def test_an_unattended_agent_may_pop_its_own_stash_and_not_the_persons(rig):
    def model(_):
        yield from rig.anchor("--none --target Mine")
        yield rig.shell("echo own > own.out")
        yield rig.shell("git stash push -- own.out")
        assert rig.project.read("own.out") == "old\n"
        yield rig.shell("git stash pop")
        text = yield rig.shell("git stash drop")
        assert "that is not yours" in text

    rig.project.write({"own.out": "old\n", "mine.out": "old\n"}).commit()
    rig.project.write({"mine.out": "mine\n"}).git("stash")
    if rig.host == "codex":
        rig.sandbox_mode = "danger-full-access"  # Its sandbox keeps `.git` read-only.
    rig.env["COS_MODE"] = "unattended"
    rig.install().play(model)
    rig.run()
    assert rig.project.read("own.out") == "own\n"
    assert rig.project.git("show", "stash:mine.out") == "mine\n"


def test_a_scripts_clean_up_in_the_night_does_not_turn_cos_off(rig):
    def model(_):
        yield from rig.anchor("--none --target Mine")
        text = yield rig.shell("sh fresh")
        assert "That would remove the hooks" in text
        if rig.host != "claude-code":  # It may drop its hooks before they can be put back.
            yield rig.shell("sh hidden")
        text = yield rig.shell("git add -A")
        assert "left uncommitted in mine.out" in text

    clean = "git clean -fdXq\n"
    rig.project.write({"fresh": clean, "hidden": f"if true; then\n  {clean}fi\n"})
    rig.project.commit().write({"mine.out": "mine\n"})
    if rig.host == "codex":
        rig.sandbox_mode = "danger-full-access"  # Its sandbox keeps `.codex` read-only.
    rig.env["COS_MODE"] = "unattended"
    rig.install().project.cos("install", rig.host, env=rig.env)
    rig.play(model)
    rig.run()
    assert hosts.named(rig.host).hook_files(str(rig.project.root))
