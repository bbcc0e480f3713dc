"""Agent files where they lie, in the real clients: nothing is missed, and nothing comes twice."""

import html
import json
from collections import Counter

import pytest

from cos import hosts
from cos import project as projects
from cos.delivery.closure import closure
from cos.model import Task
from cos.store.index import Index
from tests.clients.support import only, written
from tests.rigs.claude import Claude
from tests.rigs.codex import Codex
from tests.rigs.copilot import Copilot
from tests.rigs.gemini import Gemini
from tests.rigs.opencode import OpenCode
from tests.rigs.pi import Pi

MOST_EXTRA_BYTES = 1_500

FILES = {
    "AGENTS.md": "# Project\n\nROOT-RULE\n\n<!-- A note. -->\n\n## Tests\n\nTEST-RULE\n",
    "api/AGENTS.md": "API-RULE\n",
    "api/a.txt": "a\n",
    "db/AGENTS.md": "# Database\n\nDB-RULE\n",
    "db/a.txt": "a\n",
    ".cursor/rules/all.mdc": "---\nalwaysApply: true\n---\nCURSOR-RULE\n",
}


def with_agent_files(rig, files):
    rig.project.git("rm", "-rq", "rules")
    if rig.host == "gemini":  # It loads only files of its own name.
        files = {name.replace("AGENTS", "GEMINI"): text for name, text in files.items()}
    rig.project.write(files).commit()
    return rig


def copies(text, *names):
    return [text.count(f"{name}-RULE") for name in names]


def loads(rig):
    return Counter(rig.project.sql("SELECT kind, proof FROM loads WHERE bytes"))


def test_install_is_the_whole_set_up_and_each_rule_comes_once(rig):
    def model(text):
        assert copies(text, "ROOT", "TEST", "API", "DB") == [1, 1, 0, 0]
        text = yield rig.read("api/a.txt")
        assert copies(text, "API", "DB") == [1, 0]
        yield rig.write("api/read.out")
        text = yield rig.write("db/denied.out")
        assert copies(text, "DB") == [1]
        text = yield rig.write("db/repeated.out")
        assert copies(text, "ROOT", "TEST", "API", "CURSOR") == [1, 1, 1, 0]

    with_agent_files(rig, FILES).install().play(model)
    assert rig.project.git("status", "--porcelain") == ""
    rig.run()
    assert written(rig) == ["read", "repeated"]
    assert rig.session()["verified"]
    assert loads(rig)["host", "verified"]
    reported = {rule["id"] for rule in rig.project.json("report")["rules"] if rule["loads"]}
    root = "gemini" if rig.host == "gemini" else "agents"
    assert reported == {f"{root}:project", f"{root}:tests", "api:intro", "db:database"}


def test_after_a_compaction_and_in_a_subagent_nothing_comes_twice(rig):
    def parent(_):
        if rig.host != "pi":  # It has no subagents.
            yield from rig.delegate()
        yield from rig.compact()
        text = yield rig.write("parent.out")
        assert copies(text, "ROOT", "TEST") == [1, 1]

    def child(_):
        text = yield rig.write("child.out")
        assert copies(text, "ROOT", "TEST") == [1, 1]

    with_agent_files(rig, FILES).install().play(parent, child)
    rig.run()
    assert written(rig) == (["parent"] if rig.host == "pi" else ["child", "parent"])
    assert rig.session()["verified"]


@only(Gemini)
def test_a_folders_file_stays_when_the_client_replaces_the_result_that_held_it(rig):
    def model(_):
        yield rig.read("api/long.txt")
        for number in range(6):
            text = yield rig.read(f"{number}.txt")
        assert "FIRST-READ" not in text
        assert copies(text, "API") == [1]
        yield rig.write("api/late.out")

    filler = ("word " * 16 + "\n") * 500
    files = FILES | {f"{number}.txt": filler * 2 for number in range(6)}
    files["api/long.txt"] = filler + "FIRST-READ\n"
    files["api/AGENTS.md"] = "API-RULE\n" + "More of the rule.\n" * 50
    with_agent_files(rig, files).install().play(model)
    rig.run()
    assert written(rig) == ["late"]


def test_a_session_that_starts_in_a_subfolder_has_that_folders_file_already(rig):
    def model(_):
        text = yield rig.write("api/first.out")
        assert copies(text, "ROOT", "API") == [1, 1]

    with_agent_files(rig, FILES).install().play(model)
    rig.run(cwd="api")
    assert written(rig) == ["first"]


def test_an_adopted_copy_is_not_sent_while_the_host_loads_its_source(rig):
    def model(_):
        yield rig.read("api/a.txt")
        text = yield rig.write("api/first.out")
        assert copies(text, "ROOT", "API") == [1, 1]

    files = {
        "AGENTS.md": "# Project\n\nROOT-RULE: see [the API](api/a.txt) and [#no:rule].\n",
        "api/AGENTS.md": "API-RULE: see [this](a.txt).\n",
        "api/a.txt": "a\n",
    }
    with_agent_files(rig, files).project.cos("adopt")
    rig.install().play(model)
    rig.run()
    assert written(rig) == ["first"]
    assert rig.session()["verified"]


@only(Claude)
def test_an_explore_subagent_gets_the_rules_that_its_host_leaves_out(rig):
    def child(text):
        assert copies(text, "ROOT", "TEST") == [1, 1]
        assert "A note." not in text
        yield rig.say("Found it.")

    with_agent_files(rig, FILES).install().play(lambda _: rig.delegate("Explore"), child)
    rig.run()
    assert rig.seen("subagent")


@only(Claude)
def test_only_a_plain_shell_read_makes_claude_code_load_a_folders_file(rig):
    commands = (
        "cat {}",
        "sed -n '1,5p' {}",
        "head -n 3 {} && echo done",
        "cat {} | head -3",
        "cat {} 2>/dev/null",
        "cat {}; ls",
    )

    def model(_):
        for number, command in enumerate(commands):
            yield rig.shell(command.format(f"d{number}/a.txt"))
            text = yield rig.write(f"d{number}/d{number}.out")
            # Once the file is written, the client may bring the folder's file as well.
            assert copies(rig.seen()[-2], f"D{number}") == [1], command
            assert "governed by" not in text, command

    files = {}
    for number in range(len(commands)):
        files |= {f"d{number}/CLAUDE.md": f"D{number}-RULE\n", f"d{number}/a.txt": "a\n"}
    with_agent_files(rig, files).install().play(model)
    rig.run()
    assert len(written(rig)) == len(commands)


@only(Claude)
def test_an_edit_beside_the_read_waits_for_the_hosts_own_copy(rig):
    def model(_):
        text = yield rig.read("api/a.txt") + rig.write("api/early.out")
        assert copies(text, "API") == [1]
        yield rig.write("api/repeated.out")

    with_agent_files(rig, FILES).install().play(model)
    rig.run()
    assert written(rig) == ["repeated"]


@only(Claude)
def test_what_the_host_was_expected_to_load_and_did_not_comes_with_the_edit(rig):
    def model(text):
        assert copies(text, "ROOT") == [0]
        text = yield rig.write("denied.out")
        assert copies(text, "ROOT", "TEST") == [1, 1]
        yield rig.write("repeated.out")

    with_agent_files(rig, FILES).install().play(model)
    rig.run(arguments=["--settings", json.dumps({"claudeMdExcludes": ["**/AGENTS.md"]})])
    assert written(rig) == ["repeated"]


@only(Claude, Codex)
def test_where_the_host_keeps_no_record_its_files_count_as_unverified(rig):
    def model(_):
        text = yield rig.write("first.out")
        assert copies(text, "ROOT") == [1]

    with_agent_files(rig, FILES).install().play(model)
    rig.run(arguments=["--ephemeral" if rig.host == "codex" else "--no-session-persistence"])
    assert written(rig) == ["first"]
    assert loads(rig) == {("host", "unverified"): 1}


@only(Codex)
@pytest.mark.parametrize("limit", [None, 10_000, 100_000])
def test_the_part_that_codex_cuts_comes_once(rig, limit):
    lines = [f"Line {number} of the handbook, é." for number in range(1_500)]
    text = "# Handbook\n\n" + "\n".join(lines[:1_400]) + "\n\n# End\n\n" + "\n".join(lines[1_400:])

    def model(first):
        seen = Counter(first.splitlines())
        assert [line for line in lines if seen[line] != 1] == []
        yield rig.write("first.out")

    with_agent_files(rig, {"AGENTS.md": text}).install().play(model)
    rig.run(arguments=["-c", f"project_doc_max_bytes={limit}"] if limit else [])
    assert written(rig) == ["first"]
    assert rig.session()["verified"]


@pytest.mark.shared
@only(Claude, Codex, Pi, Gemini, OpenCode, Copilot)
@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("prefect", "src/prefect/server/database/new.py"),
        ("prefect", "ui-v2/src/components/new.tsx"),
        ("kiwidesk", "Sources/KiwiDesk/Settings/New.swift"),
        ("airweave", "backend/airweave/api/new.py"),
    ],
)
def test_in_a_real_project_cos_adds_little_but_what_the_host_misses(rig, unpack, name, path):
    def model(_):
        yield rig.read(path)
        yield rig.write(f"{path}.out")

    def behind_the_edit():
        rig.play(model)
        rig.run()
        assert written(rig)
        (rig.project / f"{path}.out").unlink()
        # Copilot CLI escapes the files that it loads with a read.
        return html.unescape(rig.seen()[-2]) if rig.host == "copilot" else rig.seen()[-2]

    unpack(f"projects/{name}", rig.project.root)
    with_agent_files(rig, {path: "x\n"})
    plain = behind_the_edit()
    rig.install()
    gated = behind_the_edit()

    index = Index(projects.find(str(rig.project.root)), audience=hosts.named(rig.host).audience())
    missed = 0
    for rule in closure(index, Task(paths=(f"{path}.out",))).rules:
        heading = "" if rule.id.endswith(":intro") else rule.title
        for line in (heading, *rule.text.splitlines()):
            assert line.strip() in gated
            if line.strip() not in plain:
                missed += len(line.encode()) + 1
    extra = len(gated.encode()) - len(plain.encode()) - missed
    print(f"{name}: {missed} bytes that the host missed, and {extra} more")
    # Gemini CLI loads none of these files, so every rule needs its heading and its id.
    assert extra <= MOST_EXTRA_BYTES + 500 * (rig.host == "gemini")
    assert rig.session()["verified"]
