import random

import pytest

from bench import corpus
from tests.agent import Agent
from tests.checks.support import at_work
from tests.insight.test_checks import break_and_waive
from tests.loop.support import wait_for
from tests.pages import LAPTOP, PHONE
from tests.simulation import simulate

pytestmark = pytest.mark.browser

HOSTILE = "</script><script>document.title='run'</script><!-- <img src=x onerror=alert(1)>"
WHITE = "rgb(255, 255, 255)"

# It walks along each arrow as Cytoscape has drawn it, and gives the labels of the boxes on the way.
BOXES_UNDER_ARROWS = """() => {
  const crossed = new Set();
  const boxes = cy.nodes().not(".open");
  const covers = (box, x, y) =>
    Math.abs(x - box.position("x")) < box.width() / 2 - 2 &&
    Math.abs(y - box.position("y")) < box.height() / 2 - 2;
  for (const edge of cy.edges()) {
    const points = [edge.sourceEndpoint(), ...edge.segmentPoints(), edge.targetEndpoint()];
    points.slice(1).forEach((to, position) => {
      const from = points[position];
      const steps = Math.hypot(to.x - from.x, to.y - from.y) / 20;
      for (let step = 0; step < steps; step++) {
        const x = from.x + ((to.x - from.x) * step) / steps;
        const y = from.y + ((to.y - from.y) * step) / steps;
        for (const box of boxes) if (covers(box, x, y)) crossed.add(box.data("label"));
      }
    });
  }
  return [...crossed];
}"""


def open_the_last_session(page):
    page.click("#to-sessions")
    page.click("#view-sessions tbody .item")
    page.click("#to-graph")


def click_node(page, label):
    script = """label => cy.nodes()
        .filter(node => node.data("label").startsWith(label))[0]
        .renderedPosition()"""
    page.locator("#graph").click(position=page.evaluate(script, label))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_search_click_and_keys_work_and_hostile_text_stays_text(project, visit, scheme):
    project.with_rules().write({"rules/x.md": f"# `{HOSTILE}` [#x:x]\n\nZebra `{HOSTILE}`\n"})
    project.cos("anchor", "net:retry", "--intent", HOSTILE, "--consumer", HOSTILE)
    page = visit(scheme=scheme)
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (background == WHITE) == (scheme == "light")

    click_node(page, "Give up")
    assert "Raise the last error." in page.inner_text("#detail")

    page.keyboard.press("/")
    page.keyboard.type("zebra\n")
    assert HOSTILE in page.inner_text("#detail pre")

    open_the_last_session(page)
    assert page.inner_text(".task strong") == HOSTILE
    assert page.title() != "run"
    assert page.evaluate("cy.nodes().not('.open, .dim').length") == 5

    page.keyboard.press("Escape")
    assert page.is_visible("#overview")


def test_a_shared_page_shows_what_the_gate_cost(project, visit):
    agent = Agent(project.with_rules(), attended=True)
    agent.start()
    agent.write()
    agent.anchor("net:retry --target Large --path src/").stop()
    page = visit("--share")
    assert page.inner_text("dt:text('extra requests') + dd") == "2"
    assert page.inner_text("dt:text('waits') + dd") == "1"
    open_the_last_session(page)
    assert "Cost: 1 denial · 2 extra requests · 1 wait" in page.inner_text("#detail")


def test_domains_open_on_demand(project, visit):
    corpus.write(project.root, corpus.build(1000, seed=1), "cos")
    page = visit()
    assert page.evaluate("cy.nodes().length") == 13
    click_node(page, "core")
    assert page.evaluate("cy.nodes().length") == 16


def tangle(files):
    """Files of three rules in four domains. Each rule requires another, picked at random."""
    rng = random.Random(1)
    texts = {}
    for file in range(files):
        text = ""
        for rule in range(3):
            required = f"f{rng.randrange(files)}:r{rng.randrange(3)}"
            text += f"# Rule [#f{file}:r{rule}]\nSee [#{required}].\n"
        texts[f"rules/d{file % 4}.policy.f{file}.rules.md"] = text
    return texts


@pytest.mark.parametrize(("files", "leaves_some_out"), [(8, False), (40, True)])
def test_no_arrow_crosses_a_box_whatever_is_open(project, visit, files, leaves_some_out):
    project.write(tangle(files))
    page = visit()
    page.evaluate("openAll(true, false); draw([])")
    assert page.is_visible("#left-out") == leaves_some_out
    views = ["", "go({rule: rules[4].id})", "reset()", "files[1].open ^= true; draw([files[1]])"]
    views.append("root.parts[0].open = false; draw([])")
    for view in views:
        page.evaluate(f"() => {{ {view} }}")
        assert page.evaluate("cy.edges().length") > 0
        assert page.evaluate(BOXES_UNDER_ARROWS) == [], view


def test_suggestions_are_drawn_in_and_the_shared_page_holds_nothing_private(project, visit):
    simulate(project, 1, planted=3)
    project.write({"../home/mine/a.md": "# My habit [#mine:habit]\n"})
    project.write({"../home/.config/cos/cos.toml": 'rules = ["~/mine"]\n'})
    assert "mine:habit" in project.ids("mine:habit")
    project.cos("anchor", "t1:a", "--intent", "Private intent", "--session", "private-id")
    page = visit("--share")
    for private in ("Some text", "Private intent", "private-id", "Target 1", "mine:habit"):
        assert private not in project.read("page.html")
    assert "titles, ids, globs and file names remain" in page.inner_text("h1")
    page.click("#suggestions .more")
    page.click(".card.missing_edges")
    assert page.evaluate("cy.edges('.missing_edges').length") == 3
    assert page.evaluate("cy.edges('.passengers').length") > 1


def test_with_no_rules_or_no_sessions_the_page_names_the_next_step(project, visit):
    assert "cos init" in visit().inner_text(".notice")
    project.with_rules()
    assert "cos install" in visit().inner_text(".notice")


@pytest.mark.parametrize("rules", [8, 300, 4500])
def test_each_opening_view_can_be_read_also_after_a_resize(project, visit, rules):
    corpus.write(project.root, corpus.build(rules, seed=2), "cos")
    page = visit()
    for size in (LAPTOP, PHONE, LAPTOP):
        page.set_viewport_size(size)
        wait_for(lambda: page.evaluate("cy.width() === canvas.clientWidth"))
        for view in ("reset()", "go({rule: rules.at(-1).id})"):
            page.evaluate(view)
            assert page.evaluate("cy.zoom() * cy.nodes()[0].numericStyle('font-size')") >= 11
            assert page.evaluate(BOXES_UNDER_ARROWS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("a:retry", "a:retry"),
        ("[#A:retry]", "a:retry"),
        ("net.md", "n:n"),
        ("rules/net.md", "n:n"),
        ("(#a:retry)", "a:retry"),
        ("rules/net.md:1", "n:n"),
        ("/home/app/rules/net.md", "n:n"),
        ("n:old", "n:n"),
    ],
)
def test_an_exact_id_or_a_file_name_finds_that_rule(project, visit, typed, found):
    decoy = "# Decoy [#a:retry-later]\nSee net.md and `a:retry`.\n# Retry [#a:retry]\nText.\n"
    project.write({"rules/a.md": decoy, "rules/net.md": "# Calls [#n:n]\nText.\n"})
    project.write({"rules/retired.md": "# Renamed [#n:old]\nReplaced by: [#n:n]\n"})
    page = visit()
    page.fill("#search", typed)
    page.press("#search", "Enter")
    assert page.inner_text("#detail p").strip() == found


def test_the_keyboard_and_back_work_and_a_phone_shows_the_details(project, visit):
    project.with_rules()
    page = visit()
    in_the_details = "pane.contains(document.activeElement)"
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate(in_the_details)

    page.set_viewport_size(PHONE)
    page.fill("#search", "net:retry")
    page.press("#search", "Enter")
    assert page.evaluate(in_the_details)
    first = page.inner_text("#detail h2")
    page.locator("#detail .item").last.click()
    assert page.inner_text("#detail h2") != first
    assert 0 <= page.locator("#detail h2").bounding_box()["y"] < PHONE["height"] / 2
    page.go_back()
    assert page.inner_text("#detail h2") == first
    page.go_back()
    assert page.is_visible("#overview")


def test_every_session_can_be_reached(project, visit):
    simulate(project, 1, planted=0, sessions=620)
    page = visit()
    page.click("#to-sessions")
    while page.is_visible("#view-sessions .more"):
        page.click("#view-sessions .more")
    assert page.locator("#view-sessions tbody tr").count() == 620


def test_the_page_shows_what_came_of_checks(project, visit):
    project.git("init", "-q")
    break_and_waive(at_work(project))
    page = visit()
    assert "Narrow the check of log:logger" in page.inner_text("#suggestions")
    assert "Broken and then mended 1 time." in page.inner_text("#suggestions")
    page.click("#broken .item")
    assert "Checked 3 times: broken 2 · mended 0 · waived 2" in page.inner_text("#detail")
