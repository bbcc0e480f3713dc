"""What the report makes of checks."""

import pytest

from tests.checks.support import at_work


def break_and_waive(agent):
    """`todo:none` is broken and mended, `log:logger` twice waived, `api:generated` obeyed."""
    agent.put("src/a.py", "# TODO\n")
    assert agent.put("client/gen/api.ts", "by hand\n")
    agent.replace("src/a.py", "# TODO", "x = 2")
    agent.stop()
    for name in ("b", "c"):
        agent.prompt()
        agent.put(f"src/{name}.py", "print('hunter2')  # cos-allow: log:logger a banner\n")
        agent.stop()


@pytest.fixture
def checked(repo):
    break_and_waive(at_work(repo))
    return repo


def figures(report, rule):
    (row,) = [row for row in report["rules"] if row["id"] == rule]
    return row["checked"], row["broken"], row["mended"], row["waived"]


def test_each_rule_has_its_outcomes_in_every_format(checked):
    report = checked.json("report")
    assert figures(report, "log:logger") == (3, 2, 0, 2)
    assert figures(report, "todo:none") == (4, 1, 1, 0)
    assert figures(report, "api:generated") == (1, 1, 1, 0)
    assert report["sessions"][0]["violations"] == 4
    assert '"log:logger",3,2,0,2' in checked.cos("report", "--view", "checks", "--csv").stdout
    assert "Checks, the most broken first" in checked.cos("report").stdout
    session = report["sessions"][0]["session"]
    assert "waived" in checked.cos("report", "--session", session).stdout


def test_a_mended_try_rule_is_offered_and_a_waived_one_is_flagged(checked):
    report = checked.json("report")
    assert [row["id"] for row in report["promotions"]] == ["todo:none"]
    assert [row["id"] for row in report["mostly_waived"]] == ["log:logger"]
    checked.cos("review", "--promote", "todo:none")
    checked.write({"src/d.py": "# TODO\n"})
    assert checked.json("verify", status=1)["violations"][0]["severity"] == "error"


def test_a_violation_is_a_use_and_no_fault_of_the_preflight(checked):
    report = checked.json("report")
    assert "todo:none" in report["sessions"][0]["used"]
    assert report["consumers"][0]["denied"] == 0


def test_outcomes_follow_a_rename_and_an_export_without_lines_or_reasons(checked):
    checked.cos("rename", "log:logger", "log:own")
    before = checked.json("report")["checks"]
    assert before[0]["id"] == "log:own"
    exported = checked.cos("export").stdout
    assert "hunter2" not in exported
    assert "banner" not in exported
    checked.cos("prune", "--before", "0s")
    assert checked.json("report")["checks"] == []
    checked.write({"history.jsonl": exported}).cos("import", "history.jsonl")
    assert checked.json("report")["checks"] == before
