"""The page says what the commands say, on a ledger that real hook events have made."""

import pytest

from tests.agent import Agent
from tests.board.support import CHECKED, put
from tests.pages import cells, tiles
from tests.support import Scratch

pytestmark = pytest.mark.browser

ALWAYS = "---\nalways: true\n---\n# Honest [#all:honest]\n- [tested] [required] Say what is so.\n"
REASONS = {
    "root": "chosen as a root",
    "always": "holds for every task",
    "path": "governs a path or a command",
    "child": "child of {}",
    "requires": "required by {}",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Scratch(tmp_path_factory.mktemp("figures").resolve() / "app").with_rules()
    repo.git("init", "-q", "-b", "main")
    repo.write({"rules/all.md": ALWAYS, "rules/py.md": CHECKED})
    repo.write({"rules/old.md": "# Old [#old:rule]\nSoon gone.\n"}).commit()
    agent = Agent(repo, session="long")
    agent.start()
    agent.prompt()
    agent.anchor("net:retry old:rule --intent 'Retry mail' --target 'Mail is retried'")
    assert agent.put("src/a.py", "print(1)\n")
    put(agent, "src/a.py")
    put(agent, "src/jobs/mail.py")
    agent.follow(agent.start("compact"))
    helper = Agent(repo, session="long", agent="helper")
    helper.follow(helper.start("subagent"))
    helper.stop()
    agent.stop("As [#net:give-up] says.")
    agent.prompt()
    agent.anchor("net:timeouts --intent 'Set timeouts' --target 'Calls time out'").stop()
    Agent(repo, session="short").opened("log:structured --intent Log").stop("See log:structured.")
    Agent(repo, session="silent").start()
    repo.cos("anchor", "net:fail-fast", "--consumer", "script")
    (repo / "rules/old.md").unlink()
    return repo


def ids_in(page, heading):
    """The ids of the rules in the section with that heading, once it is shown whole."""
    section = page.locator("aside section:visible", has=page.locator(f"h3:has-text('{heading}')"))
    while section.locator(".more").is_visible():
        section.locator(".more").click()
    return section.locator(".item").evaluate_all("items => items.map(item => item.title)")


def test_the_overview(project, visit):
    report = project.json("report")
    current = {rule["id"] for rule in project.json("list")}
    rules = [row for row in report["rules"] if row["id"] in current]
    sessions = report["sessions"]
    page = visit()
    assert tiles(page) == {
        "rules": len(current),
        "never loaded": len(report["unused"]),
        "used": sum(row["uses"] > 0 for row in rules),
        "sessions": 4,
        "verified": sum(one["verified"] for one in sessions),
        "extra requests": sum(one["extra_requests"] for one in sessions),
        "waits": 0,
        "tokens on rules": sum(one["tokens"] for one in report["rules"]),
    }
    idle = {row["id"]: row["tokens"] for row in rules if row["loads"] and not row["uses"]}
    shown = ids_in(page, "Cost most")
    assert len(shown) > 1
    assert sorted(shown) == sorted(idle)
    assert [idle[rule] for rule in shown] == sorted(idle.values(), reverse=True)
    assert ids_in(page, "Broken most") == [row["id"] for row in report["checks"] if row["broken"]]
    consumers = [list(map(str, row.values())) for row in report["consumers"]]
    assert cells(page, "#consumers tr")[1:] == consumers


def test_the_table_of_rules_sorts_and_filters(project, visit):
    def table():
        ids = page.eval_on_selector_all("#view-rules .item", "all => all.map(one => one.title)")
        figures = [list(map(int, row[1:])) for row in cells(page, "#view-rules tbody tr")]
        return dict(zip(ids, figures, strict=True))

    report = project.json("report")
    sizes = {rule["id"]: rule["bytes"] for rule in project.json("list")}
    expected = {rule: [0, 0, 0, 0, 0, sizes[rule]] for rule in report["unused"]}
    for row in report["rules"]:
        figures = [row[name] for name in ("tokens", "loads", "uses", "broken", "waived")]
        expected[row["id"]] = [*figures, sizes.get(row["id"], 0)]
    page = visit()
    page.click("#to-rules")
    assert table() == expected
    assert "old:rule" in expected

    for is_descending in (True, False):
        page.click("#view-rules .sort:text('loads')")
        loads = [figures[1] for figures in table().values()]
        assert loads == sorted(loads, reverse=is_descending)
    page.select_option("#view-rules select", "[required]")
    assert set(table()) == {rule["id"] for rule in project.json("list", "--tag", "required")}
    assert "all:honest" in table()
    page.fill("#view-rules input", "honest")
    assert list(table()) == ["all:honest"]


def test_each_rule_has_the_closure_that_anchor_gives(project, visit):
    report = project.json("report")
    rows = {row["id"]: row for row in report["rules"]}
    page = visit()
    for rule in project.json("list"):
        page.evaluate("id => go({rule: id})", rule["id"])
        closure = project.json("anchor", rule["id"], "--dry-run")
        assert sorted(ids_in(page, "Closure")) == sorted(one["id"] for one in closure["rules"])
        text = page.text_content("#detail")
        assert f", {closure['bytes']:,} bytes" in text
        if row := rows.get(rule["id"]):
            assert f", {row['as_root']} as a root, for {row['tokens']} token" in text
            uses = "Cited {cited} · governed an edit {governed} · asked for {asked}"
            assert uses.format(**row) in text
        got_it = [one for one in report["sessions"] if rule["id"] in one["rules"]]
        assert page.locator("section:has(h3:text('Sessions')) .item").count() == len(got_it)
        if rule["parent"]:
            assert rule["parent"] in ids_in(page, "What loads it")
    page.evaluate("go({rule: 'py:print'})")
    assert "paths src/**" in page.text_content("#detail")


def test_each_session_task_by_task(project, visit):
    sessions = project.json("report")["sessions"]
    page = visit()
    page.click("#to-sessions")
    for row, listed in zip(cells(page, "#view-sessions tbody tr"), sessions[::-1], strict=True):
        verified = "yes" if listed["verified"] else "no"
        figures = (len(listed["rules"]), listed["tokens"], verified, listed["denials"])
        assert row[1:] == list(map(str, (*figures, listed["violations"])))

    for number, listed in enumerate(sessions, 1):
        (session,) = project.json("report", "--session", listed["session"])["sessions"]
        page.evaluate("number => go({session: number})", number)
        expected = []
        for rule in (rule for load in session["loads"] for rule in load["rules"]):
            used = " · used" if rule["id"] in session["used"] else ""
            expected.append(f"{rule['id']} · {REASONS[rule['via']].format(rule['from'])}{used}")
        assert page.locator(".task .item small").all_text_contents() == expected
        assert page.locator(".task i.used").count() == sum(" · used" in one for one in expected)

    page.evaluate("go({session: 1})")
    tasks = page.locator(".task strong").all_text_contents()
    assert tasks == ["Before the first task", "Retry mail", "Set timeouts"]
    text = page.text_content("#detail")
    for words in ("old:rule (deleted)", "Loaded late", "Restored", "subagent 1", "1 compaction"):
        assert words in text


def test_a_filter_is_named_and_makes_no_figure_false(project, visit):
    whole = tiles(visit())
    page = visit("--rule", "net:retry")
    assert tiles(page) == whole
    assert page.inner_text("#detail p").startswith("net:retry")

    page = visit("--consumer", "script")
    assert "only consumer script" in page.inner_text("h1")
    unused = project.json("report", "--consumer", "script")["unused"]
    assert tiles(page)["not loaded in these sessions"] == len(unused)
    assert "never loaded" not in page.inner_text("body")


def test_a_shared_page_names_no_deleted_rule_and_no_session(project, visit):
    assert tiles(visit("--share", "--session", "long"))["sessions"] == 1
    for private in ("old:rule", "Retry mail", "Say what is so", "src/a.py", "session long"):
        assert private not in project.read("page.html")
