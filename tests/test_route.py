import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cos
from bench import corpus
from cos.delivery.closure import closure_ids
from cos.model import Task
from cos.routing import choice
from cos.store import vectors
from tests.agent import Agent
from tests.conftest import need

MORE = """\
# Invoices [#pay:invoices]
Round money to cents at the last step.

# 再試行 [#jp:retry]
データベースへの接続は三回まで再試行する。

# Handlers [#api:handlers]
Call `parseRequestBody` once.
"""


@pytest.fixture
def project(project):
    return project.with_rules().write(
        {"rules/more.md": MORE, "rules/pay.drift.md": "# Money [#old:money]\nRound money.\n"}
    )


def roots(project, intent):
    return [root.id for root in cos.open(project.root).route(intent).roots]


@pytest.mark.parametrize(
    ("intent", "expected"),
    [
        ("the invoice total is rounded wrongly", "pay:invoices"),
        ("データベース接続のエラーを直す", "jp:retry"),
        ("parse the request body", "api:handlers"),
        ("do it as [#git:commit] says", "git:commit"),
        ("rename a variable in src/jobs/mail.py", "net:retry"),
    ],
)
def test_the_best_root_comes_first(project, intent, expected):
    found = roots(project, intent)
    assert found[0] == expected
    assert "old:money" not in found


@pytest.mark.parametrize(
    "intent", ["bake sourdough bread", "please do it", "", "paint three garden fences green"]
)
def test_nothing_fits_and_nothing_is_padded(project, intent):
    assert roots(project, intent) == []


def test_the_command_prints_roots_or_says_that_none_fits(project):
    first, *_, last = project.cos("route", "round the invoice").stdout.splitlines()
    assert first.split()[1] == "pay:invoices"
    assert last.endswith(" of 28,000 bytes")
    assert "No rule fits" in project.cos("route", "").stdout


@pytest.mark.parametrize("budget", [3000, 28000])
def test_roots_are_independent_and_their_closure_fits(project, budget):
    corpus.write(project.root / "more", corpus.build(400, seed=2), "cos")
    project.write({"cos.toml": 'rules = ["more/rules"]'})
    found = project.json("route", "rotate the webhook secret", "--budget", budget)
    ids = [root["id"] for root in found["roots"]]
    assert len(ids) > 1
    assert sum(root["bytes"] for root in found["roots"]) == found["bytes"]
    assert found["bytes"] <= budget
    index = project.index()
    for root in ids:
        assert set(closure_ids(index, Task(roots=(root,)))) & set(ids) == {root}
    assert project.ids(*ids) == found["rules"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text()
    | st.lists(
        st.sampled_from(['"', "NEAR(", "*", "a:b", "-", "OR", "retry", "\0", "^", "/", "a.b"])
    ).map("".join)
)
def test_any_text_is_a_safe_query(project, text):
    assert all(root.why for root in choice.route(project.index(), Task(text), 28_000, None))


def test_aliases_give_a_projects_own_words(project):
    assert roots(project, "fix the faktura") == []
    project.write({"cos.toml": '[route.aliases]\ninvoice = ["faktura", "bill"]'})
    assert roots(project, "fix the faktura")[0] == "pay:invoices"


def test_routing_learns_from_choices_but_not_from_itself(project):
    routed = project.json("anchor", "--intent", "round money in the quarterly widget figures")
    assert routed["roots"][0] == "pay:invoices"
    assert project.sql("SELECT routed FROM loads") == [(1,)]
    assert roots(project, "quarterly widget figures") == []
    project.cos("anchor", "git:commit", "--intent", "publish the quarterly widget figures")
    (root, *_) = project.json("route", "update the quarterly widgets")["roots"]
    assert root["id"] == "git:commit"
    assert root["why"] == "chosen for a similar intent"


def test_search_follows_edits(project):
    assert roots(project, "money")
    assert not roots(project, "currency")
    project.edit("rules/more.md", "money", "currency")
    assert roots(project, "currency")
    assert not roots(project, "money")


def test_the_prompt_hook_offers_roots_only_while_the_gate_is_raised(project):
    agent = Agent(project)
    agent.start()
    assert "- pay:invoices" in agent.prompt("The invoice is rounded wrongly.")
    assert agent.prompt("Hello \ud83d") == ""
    assert agent.anchor("--intent 'round the invoice'").denial() == ""
    assert "to cents" in agent.seen
    assert "pay:invoices" not in agent.prompt("The invoice is rounded wrongly.")


@pytest.mark.model
def test_embeddings_find_what_keywords_miss_and_only_changes_are_embedded(project):
    need(vectors.is_available(), "the extra `semantic`")
    env = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("HF_", "SSL_", "REQUESTS_"))
    }
    intent = "billing amounts are off by a penny"
    assert roots(project, intent) == []
    assert not (project.home / ".cache").exists()
    env.pop("HF_HOME", None)
    assert project.json("index", env=env)["embedded"] == 11
    assert roots(project, intent)[0] == "pay:invoices"
    assert roots(project, "bake sourdough bread") == []
    project.edit("rules/more.md", "once", "once only")
    assert project.json("index")["embedded"] == 1
    project.write({"rules/new.md": "# Photos [#img:size]\nShrink pictures before upload.\n"})
    assert roots(project, "the avatar image is too large")[0] == "img:size"
    project.write({"rules/many.md": "".join(f"# R [#many:r{number}]\n" for number in range(101))})
    (warning,) = cos.open(project.root).route(intent).warnings
    assert "embeddings are out of date" in warning


def test_a_repository_cannot_name_a_model_outside_it(project):
    project.write({"cos.toml": '[route]\nmodel = "../home"'})
    assert "outside the project" in project.cos("index", status=1).stderr
