"""Sessions with nothing to choose, whose rules come at the start and with the files they read."""

import pytest

from cos.delivery import plan
from cos.insight.report import build
from cos.insight.selection import Selection
from cos.model import Task
from cos.routing.learning import learned
from cos.store import facts, intents, loads
from cos.store.agents import Who
from cos.store.ledger import Ledger
from tests.agent import Agent
from tests.insight.conftest import TOKEN
from tests.support import Scratch

RULES = """\
# Jobs [#jobs:retry]
Paths: `jobs/**`

Retry, as [#jobs:wait] says.

# Waiting [#jobs:wait] [try]
Wait a second.

# Pages [#web:pages]
Paths: `web/**`

Escape all text.
"""
FILES = {
    "rules/style.md": "---\nalways: true\n---\n# Style [#all:style]\nBe brief.\n",
    "rules/paths.md": RULES,
    "jobs/mail.py": "",
    "web/index.html": "",
}
INTENT = "Mend the zebra mail with [masked]"


@pytest.fixture(scope="module")
def unasked(tmp_path_factory):
    """An agent that has read two files and edited one. Tests share it, and only read."""
    repo = Scratch(tmp_path_factory.mktemp("unasked").resolve() / "app").write(FILES)
    agent = Agent(repo, session="plain")
    agent.start()
    agent.prompt(f"Mend the zebra\nmail with {TOKEN}")
    agent.bash("cat jobs/mail.py", "cat web/index.html")
    assert agent.put("jobs/mail.py", "x = 1\n") == ""
    repo.write({"jobs/mail.py": "mended = True\n"})
    agent.stop("Done, briefly [#all:style].")
    return agent


def record(ledger, index, session, kind, task, proof="verified", roots=()):
    who = Who("codex", session, session)
    load = plan.load(index, loads.new_key(), who, kind, task, {})
    if kind == "prompt":
        load = load.but(rules=())
    loads.record(ledger, load.but(named=roots), proof)
    return who


def report_of(project):
    return build(project.index(), Selection())


def test_such_a_session_has_its_intent_proof_and_use_and_costs_nothing(unasked):
    report = unasked.project.json("report", "--session", "plain")
    (session,) = report["sessions"]
    assert [load["kind"] for load in session["loads"]] == ["start", "prompt", "ahead", "ahead"]
    assert session["intent"] == INTENT
    assert session["verified"]
    assert session["used"] == ["all:style", "jobs:retry"]
    assert (session["denials"], session["extra_requests"], session["waits"]) == (0, 0, 0)
    assert report["consumers"][0]["anchored_first"] == 1


@pytest.mark.parametrize("command", ["report", "report --session plain", "status", "site"])
def test_the_prompt_is_shown_for_want_of_a_target(unasked, command):
    assert INTENT in unasked.project.cos(*command.split()).stdout


def test_the_last_change_names_the_prompt(unasked):
    assert f"Intent: {INTENT}" in unasked.project.cos("site", "jobs/mail.py").stdout


def test_the_prompt_leaves_the_machine_only_when_asked_for(unasked):
    cos = unasked.project.cos
    assert "zebra" not in cos("export", "--targets", "--texts").stdout
    assert "zebra" not in cos("report", "--html", "-", "--share").stdout
    assert INTENT in cos("export", "--intents").stdout


@pytest.mark.parametrize(
    ("proofs", "is_verified"),
    [
        ({"start": "verified"}, True),
        ({"start": "verified", "prompt": "verified", "ahead": "pending"}, True),
        ({"prompt": "unverified", "ahead": "verified"}, True),
        ({"start": "pending", "prompt": "verified"}, False),
        ({"start": "unverified", "prompt": "verified", "ahead": "verified"}, False),
        ({"prompt": "verified", "ahead": "pending"}, False),
        ({"start": "verified", "prompt": "verified", "ahead": "unverified"}, False),
    ],
)
def test_only_the_loads_with_rules_decide_whether_it_is_verified(project, proofs, is_verified):
    index = project.write(FILES).index()
    with Ledger(index.project) as ledger:
        for kind, proof in proofs.items():
            record(ledger, index, "s", kind, Task(), proof)
    assert report_of(project)["sessions"][0]["verified"] == is_verified


def test_rules_that_return_after_a_compaction_take_no_more_of_the_window(project):
    index = project.write(FILES | {"cos.toml": "[context]\nwindow = 10000\n"}).index()
    with Ledger(index.project) as ledger:
        who = record(ledger, index, "s", "start", Task())
    before = report_of(project)["sessions"][0]["window_share"]
    with Ledger(index.project) as ledger:
        facts.add(ledger, who, "compaction")
        record(ledger, index, "s", "start", Task())
    assert before > 0
    assert report_of(project)["sessions"][0]["window_share"] == before


@pytest.mark.parametrize(
    ("edited", "passengers"), [("web:pages", []), ("jobs:retry", ["jobs:wait"])]
)
def test_what_came_with_a_read_is_a_passenger_only_after_edits(project, edited, passengers):
    index = project.write(FILES).index()
    read = Task(paths=("jobs/mail.py", "web/index.html"))
    with Ledger(index.project) as ledger:
        for number in range(30):
            who = record(ledger, index, f"s{number}", "ahead", read)
            facts.add_use(ledger, who, "governed", [edited], "")
    report = report_of(project)
    assert [row["to"] for row in report["passengers"]] == passengers
    assert report["missing_edges"] == []


@pytest.mark.parametrize(("prompts", "edges"), [(1, 1), (2, 0)])
def test_late_loads_for_different_prompts_suggest_no_edge(project, prompts, edges):
    index = project.write(FILES).index()
    with Ledger(index.project) as ledger:
        for number in range(12):
            session = f"s{number}"
            for root in ["jobs:retry", "web:pages"]:
                if root == "jobs:retry" or prompts == 2:
                    record(ledger, index, session, "prompt", Task("Go on."))
                record(ledger, index, session, "late", Task("Go on."), roots=(root,))
        for number in range(40):
            record(ledger, index, f"other{number}", "late", Task(), roots=("all:style",))
    assert len(report_of(project)["missing_edges"]) == edges


def test_a_try_rule_used_in_five_such_sessions_is_offered_for_promotion(project):
    index = project.write(FILES).index()
    with Ledger(index.project) as ledger:
        for number in range(5):
            who = record(ledger, index, f"s{number}", "prompt", Task("Go on."))
            facts.add_use(ledger, who, "cited", ["jobs:wait"], "")
    assert [row["id"] for row in report_of(project)["promotions"]] == ["jobs:wait"]


def test_routing_learns_nothing_from_reads_and_forgets_nothing_over_them(project, monkeypatch):
    monkeypatch.setattr(intents, "_RECENT_LOADS", 3)
    index = project.write(FILES).index()
    task = Task("zebra mail", paths=("web/index.html",))
    ledger = Ledger(index.project)
    with ledger:
        record(ledger, index, "s", "anchor", task, roots=("jobs:retry",))
        for kind in ["start", "prompt", "ahead"]:
            record(ledger, index, "s", kind, task)
    assert learned(ledger, ["zebra", "mail"]) == {"jobs:retry": 1}


@pytest.mark.parametrize("proof", ["verified", "unverified"])
def test_what_the_host_loaded_is_delivered_at_no_cost_and_travels(project, tmp_path, proof):
    index = project.write(FILES).index()
    with Ledger(index.project) as ledger:
        for number in range(30):
            who = record(ledger, index, f"s{number}", "host", Task(paths=("jobs/mail.py",)), proof)
            facts.add_use(ledger, who, "governed", ["jobs:retry"], "")
    project.cos("export", "-o", tmp_path / "history.jsonl")
    other = Scratch(tmp_path / "other").write(FILES)
    other.cos("import", tmp_path / "history.jsonl")

    report = report_of(other)

    session = report["sessions"][0]
    assert "jobs:wait" in session["rules"]
    assert session["verified"] == (proof == "verified")
    assert session["host_tokens"] == session["tokens"] > 0
    assert session["late_loads"] == 0
    assert report["passengers"] == []
