import csv
import json
import time

import pytest

from tests.agent import Agent, big_corpus
from tests.insight.conftest import TOKEN


def test_the_three_kinds_of_evidence_are_reported_apart(worked):
    used = {}
    for row in worked.json("report")["rules"]:
        if row["uses"]:
            used[row["id"]] = (row["cited"], row["governed"], row["asked"], row["uses"])
    assert used == {
        "net:give-up": (1, 0, 0, 1),
        "log:structured": (1, 0, 0, 1),
        "net:retry": (0, 1, 0, 1),
        "net:jitter": (0, 0, 1, 1),
    }
    assert "not proof of obedience" in worked.cos("report").stdout


def test_a_consumer_is_counted_in_sessions(worked):
    (consumer,) = worked.json("report")["consumers"]
    assert consumer == {
        "consumer": "claude-code",
        "sessions": 1,
        "editing": 1,
        "anchored_first": 0,
        "denied": 1,
        "past_gate": 0,
    }


def test_one_session_shows_its_proof_and_why_each_rule_came(worked):
    printed = worked.cos("report", "--session", "fir").stdout
    assert "Delivery verified; 0 late loads" in printed
    assert "Cost: 1 denial, 1 extra request, 0 waits" in printed
    assert "log:structured\trequires\tnet:retry\tcited" in printed


def test_filters(copy):
    copy.cos("anchor", "git:commit", "--session", "second")

    def sessions(*options):
        return [session["session"] for session in copy.json("report", *options)["sessions"]]

    assert sessions("--since", "1h") == ["first", "second"]
    assert sessions("--until", "2020-01-01") == []
    assert sessions("--consumer", "manual") == ["second"]
    assert sessions("--rule", "git:commit") == ["second"]


@pytest.mark.parametrize(
    ("option", "status"), [("--session", 1), ("--consumer", 1), ("--rule", 1), ("--since", 2)]
)
def test_a_mistyped_filter_is_refused(worked, option, status):
    assert "no:such" in worked.cos("report", option, "no:such", status=status).stderr


def test_a_renamed_rule_keeps_its_history(copy):
    copy.cos("rename", "net:retry", "net:again")
    (row,) = copy.json("report", "--rule", "net:again")["rules"]
    assert row["loads"] == 1
    assert row["governed"] == 1


def test_csv_cells_stay_text_and_credentials_reach_no_output(worked):
    printed = worked.cos("report", "--csv", "--view", "sessions").stdout
    (row,) = csv.DictReader(printed.splitlines())
    assert row["intent"] == "'=cmd() with [masked]"
    assert TOKEN.encode() not in worked.ledger.read_bytes()


def test_a_change_during_a_command_is_carried_but_is_nobodys_edit(project):
    fact = {
        "type": "fact",
        "format": 1,
        "key": "k",
        "at": time.time(),
        "consumer": "codex",
        "session": "s",
        "agent": "s",
        "kind": "changed-during",
        "subject": "a.py",
        "detail": "",
    }
    project.with_rules().write({"a.py": "", "in.jsonl": json.dumps(fact)})
    project.cos("import", "in.jsonl")
    assert project.json("export") == [fact]
    assert "changed-during\ta.py" in project.cos("report", "--session", "s").stdout

    report = project.json("report")
    assert report["sessions"][0]["past_gate"] == 0
    assert report["consumers"][0]["editing"] == 0
    assert report["consumers"][0]["past_gate"] == 0
    assert project.json("site", "a.py")["last_change"] is None


def test_prune_drops_only_what_is_old(copy):
    copy.sql("UPDATE loads SET at = 1")
    copy.cos("anchor", "net:give-up", "--session", "new")
    announced = copy.json("prune", "--before", "30d", "--dry-run")
    assert copy.json("prune", "--before", "30d") == announced
    assert copy.sql("SELECT rule FROM load_rules") == [("net:give-up",)]
    assert copy.sql("SELECT text FROM texts") == [("Raise the last error.",)]


def test_only_what_arrived_counts_and_every_gated_session_is_listed(repo):
    repo.write({"rules/big.md": big_corpus(20)})
    skipping = Agent(repo, session="skipping")
    skipping.start()
    skipping.bash("cos anchor big:all")
    Agent(repo, session="silent").start()
    report = repo.json("report")
    sessions = {one["session"]: one for one in report["sessions"]}
    assert sessions["silent"]["rules"] == []
    arrived = [rule.id for rule in repo.index().select() if rule.text in skipping.seen]
    assert 1 < len(arrived) < 20
    assert sessions["skipping"]["rules"] == arrived
    assert {one["id"] for one in report["rules"] if one["loads"]} == set(arrived)
