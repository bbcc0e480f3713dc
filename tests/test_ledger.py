import sqlite3
import subprocess
from contextlib import closing

from cos.store import ledger, migrations
from tests.agent import Agent
from tests.support import COS, REPOSITORY


def test_a_report_says_who_loaded_what(project):
    project.with_rules()
    project.cos("anchor", "net:give-up", "--consumer", "ci", "--session", "s1", "--intent", "Retry")
    project.cos("anchor", "net:give-up", "git:commit")
    project.cos("anchor", "net:calls", "--dry-run")

    report = project.json("report")

    sessions = {
        (one["consumer"], one["session"], one["intent"], len(one["rules"]), one["verified"])
        for one in report["sessions"]
    }
    assert sessions == {("ci", "s1", "Retry", 1, False), ("manual", "manual", "", 2, False)}
    loads = {rule["id"]: rule["loads"] for rule in report["rules"]}
    assert loads == {"net:give-up": 2, "git:commit": 1}
    assert "net:calls" in report["unused"]
    assert "net:give-up" not in report["unused"]
    assert project.sql("SELECT count(*) FROM texts") == [(2,)]
    assert "s1" in project.cos("report").stdout


def test_32_anchors_at_once_in_a_new_project_are_all_recorded(repo):
    repo.with_rules()
    calls = []
    for number in range(32):
        command = [COS, "anchor", "net:retry", "--session", f"s{number}"]
        calls.append(subprocess.Popen(command, cwd=repo.root, env=repo.env, stdout=subprocess.PIPE))
    for call in calls:
        assert b"three times" in call.communicate()[0]
        assert call.returncode == 0
    assert len(repo.json("report")["sessions"]) == 32


def test_the_version_is_the_number_of_migrations(project):
    project.with_rules().cos("anchor", "net:retry")
    assert project.sql("PRAGMA user_version") == [(ledger.VERSION,)]
    assert sum(name.startswith("m0") for name in vars(migrations)) == ledger.VERSION


def with_a_ledger_of_format_4(repo):
    dump = (REPOSITORY / "tests/cases/ledger-4.sql").read_text()
    repo.with_rules().ledger.parent.mkdir()
    with closing(sqlite3.connect(repo.ledger)) as db:
        db.executescript(dump.replace("{root}", str(repo.root)).replace("{home}", str(repo.home)))
    return repo


def test_a_ledger_of_format_4_keeps_its_history(repo):
    tables = ("loads", "load_rules", "texts", "facts", "claims", "slots")
    with_a_ledger_of_format_4(repo)
    before = [repo.sql(f"SELECT * FROM {table}") for table in tables]

    report = repo.json("report")

    assert repo.sql("PRAGMA user_version") == [(ledger.VERSION,)]
    assert all(before)
    assert [repo.sql(f"SELECT * FROM {table}") for table in tables] == before
    assert {one["session"] for one in report["sessions"]} >= {"open", "waiting", "loading"}


def test_the_sessions_that_ran_under_format_4_go_on(repo):
    with_a_ledger_of_format_4(repo)
    assert Agent(repo, "open").denial("src/jobs/a.py") == ""
    assert "CONTEXT_GATE required" in Agent(repo, "raised").denial()

    waiting = Agent(repo, "waiting", attended=True)
    assert "user's reply" in waiting.denial()
    waiting.prompt()
    assert waiting.denial() == ""

    loading = Agent(repo, "loading")
    loading.follow(loading.denial())
    assert "three times" in loading.seen
    assert loading.denial() == ""
    assert loading.report()["verified"]


def test_a_ledger_from_a_newer_release_is_refused_and_untouched(project):
    project.with_rules().cos("anchor", "net:retry")
    project.sql("PRAGMA user_version = 999")
    before = project.ledger.read_bytes()
    assert "newer cos" in project.cos("report", status=1).stderr
    assert "nothing was recorded" in project.cos("anchor", "net:retry").stderr
    assert project.ledger.read_bytes() == before


def test_worktrees_share_one_ledger(repo):
    repo.with_rules().commit().git("worktree", "add", "-q", "../other")
    repo.cos("anchor", "net:retry", "--session", "elsewhere", cwd="../other")
    assert repo.json("report")["sessions"][0]["session"] == "elsewhere"
