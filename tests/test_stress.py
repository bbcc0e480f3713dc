"""Hard conditions. COS_STRESS_SECONDS makes the crowd of agents work for longer."""

import json
import os
import random
import resource
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlite_utils import Database

from cos import hosts
from cos.store import migrations
from tests.agent import Agent, big_corpus
from tests.conftest import need_program
from tests.support import Scratch
from tests.test_transcript import mangled


def test_sixteen_agents_while_rules_are_edited_and_branches_switched(tmp_path):
    repo = Scratch(tmp_path.resolve() / "mon projet é")
    repo.git("init", "-q", "-b", "main")
    repo.with_rules().write(
        {"rules/big.md": big_corpus(12), ".gitignore": "live.md\n"}
    ).commit().git("checkout", "-qb", "other")
    repo.edit("rules/big.md", "END-OF-3.", "END-OF-3. On the other branch.")
    repo.write({"rules/more.md": "# More [#more:a]\n"}).commit()
    deadline, published = time.monotonic() + float(os.environ.get("COS_STRESS_SECONDS", 6)), [0]

    def publish(version):
        repo.write({"next": f"# Live [#live:a]\nversion={version:06}\n"})
        os.replace(repo / "next", repo / "rules/live.md")
        published[0] = version

    def meddle():
        while time.monotonic() < deadline:
            publish(published[0] + 1)
            repo.git("checkout", "-q", ("main", "other")[published[0] % 2])
            time.sleep(2)

    def work(number):
        agent, edits, rng = Agent(repo), 0, random.Random(number)
        agent.start()
        while not edits or time.monotonic() < deadline:
            at_least, agent.seen = published[0], ""
            if rng.random() < 0.3:
                agent.prompt()
                agent.follow(agent.start("compact"))
            text = agent.bash(f"cos anchor live:a big:all net:retry --target T{edits}")
            for _ in range(20):
                agent.follow(text)
                if not (text := agent.denial(f"{number}.py")):
                    break
                text = text if "--page" in text else agent.bash("cos anchor live:a big:all")
            assert not text, "locked out"
            edits += 1
            versions = [int(part[:6]) for part in agent.seen.split("version=")[1:]]
            assert all(version >= at_least for version in versions), (
                "an outdated rule was delivered"
            )
        assert [notice for notice in agent.notices if "gate is off" in notice] == []
        return edits

    publish(0)
    with ThreadPoolExecutor(17) as pool:
        meddler, edits = pool.submit(meddle), sum(pool.map(work, range(16)))
        meddler.result()
    assert repo.sql("SELECT count(*) FROM facts WHERE kind = 'edit'") == [(edits,)]
    assert repo.sql("PRAGMA integrity_check") == [("ok",)]


# Runs cos, and sends it SIGKILL just before its nth rename, sync or SQL statement that writes.
KILLER = """
import os, signal, sqlite3, sys
left = int(sys.argv.pop(1))
def step(*_):
    global left
    left -= 1
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)
def before(function):
    return lambda *arguments: step() or function(*arguments)
def connect(*arguments, connect=sqlite3.connect, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(lambda sql: sql.startswith(("COMMIT", "DELETE", "UPDATE", "PRAGMA user_version =")) and step())
    return db
os.replace, os.fsync, os.unlink, sqlite3.connect = before(os.replace), before(os.fsync), before(os.unlink), connect
from cos.__main__ import main
main()
"""


@pytest.mark.parametrize(
    "words",
    ["adopt", "rename log:structured log:pairs", "freeze", "install claude-code", "state --goal New", "anchor net:calls",
     "claim src/**", "prune --before 1s"],
)  # fmt: skip
def test_killed_in_the_middle_of_any_write_a_second_run_finishes_it(tmp_path, words):
    def prepared(name):
        project = Scratch(tmp_path / str(name) / "app").with_rules()
        project.write(
            {
                "AGENTS.md": "# One\nText.\n",
                "a/AGENTS.md": "Two.\n",
                ".claude/settings.local.json": '{"env": {}}',
            }
        )
        if words.startswith("prune"):
            project.cos("anchor", "net:calls")
            project.sql("UPDATE loads SET at = 1")
        return project

    def outcome(project):
        project.cos(*words.split())
        files = {name: data for name, data in project.tree().items() if not name.endswith(".tmp")}
        return (
            files,
            project.json("list"),
            project.ledger.exists() and project.sql("PRAGMA integrity_check"),
        )

    expected, step = outcome(prepared("whole")), 0
    while (
        (project := prepared(step := step + 1))
        .run([sys.executable, "-c", KILLER, str(step), *words.split()])
        .returncode
    ):
        assert outcome(project) == expected, step
    assert step > 2


def test_on_a_full_disk_nothing_is_lost_and_rules_still_come(repo):
    need_program("bwrap")
    agent = Agent(repo.with_rules()).opened()
    edit = {
        "hook_event_name": "PreToolUse",
        "session_id": "new",
        "tool_name": "Write",
        "tool_input": {"file_path": "a"},
    }
    script = f"""cp -r {repo.root} /mnt/app; cd /mnt/app; echo '# N [#n:n]' > rules/n.md; cat /dev/zero > /mnt/filler
        cos anchor net:retry n:n; echo "anchor: $?"; echo '{json.dumps(edit)}' | cos hook claude-code; echo "hook: $?"
        cos rename net:retry net:again; echo "rename: $?"; cmp rules/net.rules.md {repo.root}/rules/net.rules.md && echo intact
        rm /mnt/filler; cos report --json"""
    done = repo.run(
        [
            "bwrap",
            "--dev-bind",
            "/",
            "/",
            "--size",
            "2000000",
            "--tmpfs",
            "/mnt",
            "sh",
            "-c",
            script,
        ]
    )
    assert all(
        text in done.stdout
        for text in (
            "three times",
            "anchor: 0",
            "gate is off",
            "hook: 0",
            "rename: 1",
            "intact",
            agent.session,
        )
    )
    assert "nothing was recorded" in done.stderr and "Traceback" not in done.stderr


def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(project):
    def capped():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))

    project.write(
        {"rules/huge.md": "", "rules/glob.md": "# G [#a:g]\nPaths: `" + "{a,b}" * 40 + "`\n"}
    )
    os.truncate(project / "rules/huge.md", 8 << 30)
    os.mkfifo(project / "rules/pipe.md")
    printed = project.cos("check", status=1, preexec_fn=capped).stdout
    assert all(
        text in printed
        for text in ("limit of 5 MB", "over 1000 alternatives", "not a regular file")
    )
    project.write(
        {f"rules/{n}.md": "".join(f"# R [#f{n}:r{m}]\n" for m in range(100_000)) for n in range(5)}
    )
    assert "limit of 200,000" in project.cos("list", status=1, preexec_fn=capped).stderr


@pytest.mark.parametrize(
    "stop_before", [name for name in vars(migrations) if name.startswith("m0")][1:]
)
def test_a_ledger_of_each_earlier_format_opens_whole(project, stop_before):
    project.with_rules().ledger.parent.mkdir()
    db = Database(sqlite3.connect(project.ledger))
    migrations.migrations.apply(db, stop_before=stop_before)
    db.close()
    project.sql(
        "INSERT INTO loads VALUES (1, 'k', 9, 'ci', 'old', 'old', 'anchor', 'Why', '', 'attended', '[]', 0, 'none', 4)"
    )
    project.sql("INSERT INTO load_rules VALUES (1, 0, 'net:retry', 'h', 'root', '', 4)")
    (session,) = project.json("report")["sessions"]
    assert (session["intent"], session["rules"]) == ("Why", ["net:retry"]) and Agent(
        project
    ).opened().denial() == ""


CALL = {
    "tool_name": "Bash",
    "tool_input": {"command": "cos anchor net:retry > a"},
    "tool_use_id": "c",
    "tool_response": "COS_DELIVERY k {",
}
PAYLOADS = [
    {"hook_event_name": "SessionStart", "source": "compact"},
    {"hook_event_name": "UserPromptSubmit", "prompt": "Retry", "source": "rpc"},
    {"hook_event_name": "PreToolUse", **CALL},
    {
        "hook_event_name": "PreToolUse",
        "tool_name": "Write",
        "tool_input": {"file_path": "src/jobs/a"},
    },
    {"hook_event_name": "PostToolBatch", "tool_calls": [CALL]},
    {"hook_event_name": "PostToolUse", **CALL},
    {"hook_event_name": "Stop", "last_assistant_message": "net:retry", "agent_id": "a"},
]


@settings(suppress_health_check=list(HealthCheck), max_examples=40)
@given(st.data())
def test_any_payload_gets_exit_0_valid_json_and_leaves_the_gate_working(repo, data):
    payload = data.draw(st.sampled_from(PAYLOADS)) | {
        "session_id": "s",
        "cwd": str(repo.with_rules().root),
        "transcript_path": "x",
    }
    payload = {key: mangled(data, value) for key, value in payload.items()}
    json.loads(
        repo.cos("hook", data.draw(st.sampled_from(hosts.NAMES)), stdin=json.dumps(payload)).stdout
        or "{}"
    )
    agent = Agent(repo, "s")
    agent.start()
    assert agent.denial()
