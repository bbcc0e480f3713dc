import random
import shutil

import pytest
from playwright.sync_api import sync_playwright

from bench import corpus
from tests.agent import Agent
from tests.checks.support import at_work
from tests.conftest import need_program
from tests.insight.test_checks import break_and_waive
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


@pytest.fixture(scope="module")
def browser():
    need_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(project, browser):
    """Open the project's page offline. An error, a warning or a request fails the test."""
    faults = []
    context = browser.new_context(offline=True, viewport={"width": 1366, "height": 768})

    def note_message(message):
        if message.type in ("error", "warning"):
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith("file:"):
            faults.append(request.url)

    def visit(*options, scheme="light"):
        project.cos("report", "--html", "page.html", *options)
        page = context.new_page()
        page.emulate_media(color_scheme=scheme)
        page.on("console", note_message)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", note_request)
        page.goto((project / "page.html").as_uri())
        return page

    yield visit
    context.close()
    assert faults == []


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

    page.select_option("#session", "0")
    assert page.inner_text("#detail h2") == HOSTILE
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
    page.select_option("#session", "0")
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
    assert page.is_visible("#left-out") == leaves_some_out
    views = ["", "showRule(rules[4])", "reset()", "files[1].open ^= true; draw([files[1]])"]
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
    page.click(".card.missing_edges")
    assert page.evaluate("cy.edges('.missing_edges').length") == 3
    assert page.evaluate("cy.edges('.passengers').length") > 1


def test_an_empty_project_gives_a_sound_page(visit):
    assert "Too little data" in visit().inner_text("#overview")


def test_the_page_shows_what_came_of_checks(project, visit):
    project.git("init", "-q")
    break_and_waive(at_work(project))
    page = visit()
    assert "Narrow the check of log:logger" in page.inner_text("#suggestions")
    assert "Broken and then mended 1 time." in page.inner_text("#suggestions")
    page.click("#broken .item")
    assert "Checked 3 times: broken 2 · mended 0 · waived 2" in page.inner_text("#detail")
