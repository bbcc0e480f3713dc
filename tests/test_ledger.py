import subprocess

from cos.store import ledger, migrations
from tests.support import COS


def test_a_report_says_who_loaded_what(project):
    project.with_rules().cos(
        "anchor", "net:give-up", "--consumer", "ci", "--session", "s1", "--intent", "Retry"
    )
    project.cos("anchor", "net:give-up", "git:commit")
    project.cos("anchor", "net:calls", "--dry-run")
    report = project.json("report")
    assert {
        (s["consumer"], s["session"], s["intent"], len(s["rules"]), s["verified"])
        for s in report["sessions"]
    } == {
        ("ci", "s1", "Retry", 1, False),
        ("manual", "manual", "", 2, False),
    }
    assert {rule["id"]: rule["loads"] for rule in report["rules"]} == {
        "net:give-up": 2,
        "git:commit": 1,
    }
    assert "net:calls" in report["unused"] and "net:give-up" not in report["unused"]
    assert project.sql("SELECT count(*) FROM texts") == [(2,)]
    assert "s1" in project.cos("report").stdout


def test_32_anchors_at_once_in_a_new_project_are_all_recorded(repo):
    repo.with_rules()
    calls = [
        subprocess.Popen(
            [COS, "anchor", "net:retry", "--session", f"s{n}"],
            cwd=repo.root,
            env=repo.env,
            stdout=subprocess.PIPE,
        )
        for n in range(32)
    ]
    assert all(b"three times" in call.communicate()[0] and call.returncode == 0 for call in calls)
    assert len(repo.json("report")["sessions"]) == 32


def test_the_version_is_the_number_of_migrations(project):
    project.with_rules().cos("anchor", "net:retry")
    assert project.sql("PRAGMA user_version") == [(ledger.VERSION,)]
    assert sum(name.startswith("m0") for name in vars(migrations)) == ledger.VERSION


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
