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
from tests.support import REPOSITORY, Scratch
from tests.test_transcript import mangled


class LiveRule:
    """A rule that is rewritten while agents read it. Its text holds its version."""

    def __init__(self, repo):
        self.repo = repo
        self.publish(0)

    def publish(self, version):
        self.repo.write({"next": f"# Live [#live:a]\nversion={version:06}\n"})
        os.replace(self.repo / "next", self.repo / "rules/live.md")
        self.version = version


def repository_with_two_branches(folder):
    repo = Scratch(folder)
    repo.git("init", "-q", "-b", "main")
    repo.with_rules().write({"rules/big.md": big_corpus(12), ".gitignore": "live.md\n"}).commit()
    repo.git("checkout", "-qb", "other")
    repo.edit("rules/big.md", "END-OF-3.", "END-OF-3. On the other branch.")
    return repo.write({"rules/more.md": "# More [#more:a]\n"}).commit()


def obey_until_the_edit_passes(agent, path, target):
    text = agent.bash(f"cos anchor live:a big:all net:retry --target {target}")
    for _ in range(20):
        agent.follow(text)
        text = agent.denial(path)
        if not text:
            return
        if "--page" not in text:
            text = agent.bash("cos anchor live:a big:all")
    pytest.fail("locked out")


def test_sixteen_agents_while_rules_are_edited_and_branches_switched(tmp_path):
    repo = repository_with_two_branches(tmp_path.resolve() / "mon projet é")
    live = LiveRule(repo)
    deadline = time.monotonic() + float(os.environ.get("COS_STRESS_SECONDS", 3))

    def meddle():
        while time.monotonic() < deadline:
            live.publish(live.version + 1)
            repo.git("checkout", "-q", "other" if live.version % 2 else "main")
            time.sleep(1)

    def work(number):
        agent = Agent(repo)
        rng = random.Random(number)
        edits = 0
        agent.start()
        while not edits or time.monotonic() < deadline:
            oldest_allowed = live.version
            agent.seen = ""
            if rng.random() < 0.3:
                agent.prompt()
                agent.follow(agent.start("compact"))
            obey_until_the_edit_passes(agent, f"{number}.py", f"T{edits}")
            edits += 1
            for after_the_word in agent.seen.split("version=")[1:]:
                assert int(after_the_word[:6]) >= oldest_allowed, "an outdated rule was delivered"
        assert "gate is off" not in str(agent.notices)
        return edits

    with ThreadPoolExecutor(17) as pool:
        meddler = pool.submit(meddle)
        edits = sum(pool.map(work, range(16)))
        meddler.result()
    let_through = "SELECT count(*) FROM facts WHERE kind IN ('edit', 'no-change')"
    assert repo.sql(let_through) == [(edits,)]
    assert repo.sql("PRAGMA integrity_check") == [("ok",)]


def left_behind(project):
    """The files, the compiled rules, and whether the ledger is sound."""
    files = {name: data for name, data in project.tree().items() if not name.endswith(".tmp")}
    soundness = project.ledger.exists() and project.sql("PRAGMA integrity_check")
    return files, project.index().by_id(), soundness


@pytest.mark.parametrize(
    "command",
    [
        "adopt",
        "rename log:structured log:pairs",
        "freeze",
        "install claude-code",
        "state --goal New",
        "anchor net:calls",
        "claim src/**",
        "prune --before 1s",
    ],
)
def test_killed_in_the_middle_of_any_write_a_second_run_finishes_it(project, tmp_path, command):
    words = command.split()
    project.with_rules().write({"AGENTS.md": "# One\nText.\n", "a/AGENTS.md": "Two.\n"})
    project.write({".claude/settings.local.json": '{"env": {}}'})
    if words[0] == "prune":
        project.cos("anchor", "net:calls")
        project.sql("UPDATE loads SET at = 1")

    trials = tmp_path / "trials"
    killer = [sys.executable, "-m", "tests.killer", project.root, trials, *words]
    done = project.run(killer, cwd=REPOSITORY)
    assert done.returncode == 0, done.stderr
    assert len(list(trials.iterdir())) > 2

    project.cos(*words)
    undisturbed = left_behind(project)
    for trial in trials.iterdir():
        assert left_behind(Scratch(trial / "app")) == undisturbed, f"step {trial.name}"


def test_on_a_full_disk_nothing_is_lost_and_rules_still_come(repo):
    need_program("bwrap")
    agent = Agent(repo.with_rules()).opened()
    edit = {
        "hook_event_name": "PreToolUse",
        "session_id": "new",
        "tool_name": "Write",
        "tool_input": {"file_path": "a"},
    }
    script = f"""
        cp -r {repo.root} /mnt/app
        cd /mnt/app
        echo '# N [#n:n]' > rules/n.md
        cat /dev/zero > /mnt/filler
        cos anchor net:retry n:n; echo "anchor: $?"
        echo '{json.dumps(edit)}' | cos hook claude-code; echo "hook: $?"
        cos rename net:retry net:again; echo "rename: $?"
        cmp rules/net.rules.md {repo.root}/rules/net.rules.md && echo intact
        rm /mnt/filler
        cos report --json"""
    with_a_small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "2000000", "--tmpfs", "/mnt"]
    done = repo.run([*with_a_small_disk, "sh", "-c", script])
    assert "three times" in done.stdout
    assert "anchor: 0" in done.stdout
    assert "gate is off" in done.stdout
    assert "hook: 0" in done.stdout
    assert "rename: 1" in done.stdout
    assert "intact" in done.stdout
    assert agent.session in done.stdout
    assert "nothing was recorded" in done.stderr
    assert "Traceback" not in done.stderr


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


def test_a_file_past_a_limit_is_refused_under_a_cap_on_memory_and_time(project):
    glob = "{a,b}" * 40
    project.write({"rules/huge.md": "", "rules/glob.md": f"# G [#a:g]\nPaths: `{glob}`\n"})
    os.truncate(project / "rules/huge.md", 8 << 30)
    os.mkfifo(project / "rules/pipe.md")
    printed = project.cos("check", status=1, preexec_fn=cap_memory_and_time).stdout
    assert "limit of 5 MB" in printed
    assert "over 1000 alternatives" in printed
    assert "not a regular file" in printed


def test_a_corpus_past_its_limit_is_refused_under_a_cap_on_memory_and_time(project):
    for file in range(5):
        text = "".join(f"# R [#f{file}:r{rule}]\n" for rule in range(100_000))
        project.write({f"rules/{file}.md": text})
    done = project.cos("list", status=1, preexec_fn=cap_memory_and_time)
    assert "limit of 200,000" in done.stderr


MIGRATIONS = [name for name in vars(migrations) if name.startswith("m0")]


@pytest.mark.parametrize("stop_before", MIGRATIONS[1:])
def test_a_ledger_of_each_earlier_format_opens_whole(project, stop_before):
    project.with_rules().ledger.parent.mkdir()
    db = Database(sqlite3.connect(project.ledger))
    migrations.migrations.apply(db, stop_before=stop_before)
    db.close()
    project.sql(
        """INSERT INTO loads VALUES
        (1, 'k', 9, 'ci', 'old', 'old', 'anchor', 'Why', '', 'attended', '[]', 0, 'none', 4)"""
    )
    project.sql("INSERT INTO load_rules VALUES (1, 0, 'net:retry', 'h', 'root', '', 4)")
    (session,) = project.json("report")["sessions"]
    assert session["intent"] == "Why"
    assert session["rules"] == ["net:retry"]
    assert Agent(project).opened().denial() == ""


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
    session = {"session_id": "s", "cwd": str(repo.with_rules().root), "transcript_path": "x"}
    sound = data.draw(st.sampled_from(PAYLOADS)) | session
    payload = {key: mangled(data, value) for key, value in sound.items()}
    host = data.draw(st.sampled_from(hosts.NAMES))
    reply = repo.cos("hook", host, stdin=json.dumps(payload)).stdout
    assert isinstance(json.loads(reply or "{}"), dict)

    agent = Agent(repo, "s")
    agent.start()
    assert agent.denial()
