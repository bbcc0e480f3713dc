import shutil

import pytest
from playwright.sync_api import sync_playwright

from bench import corpus
from tests.conftest import need_program
from tests.simulation import simulate

pytestmark = pytest.mark.browser
HOSTILE = "</script><script>document.title='run'</script><!-- <img src=x onerror=alert(1)>"


@pytest.fixture
def visit(project):
    need_program("chromium")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def visit(*options, scheme="light"):
            project.cos("report", "--html", "page.html", *options)
            page = browser.new_context(
                offline=True, color_scheme=scheme, viewport={"width": 1440, "height": 860}
            ).new_page()
            page.on(
                "console",
                lambda message: (
                    message.type in ("error", "warning") and faults.append(message.text)
                ),
            )
            page.on("pageerror", faults.append)
            page.on(
                "request",
                lambda request: request.url.startswith("file:") or faults.append(request.url),
            )
            page.goto((project / "page.html").as_uri())
            return page

        yield visit
    assert faults == []


def click_node(page, label):
    script = "label => cy.nodes().filter(node => node.data('label').startsWith(label))[0].renderedPosition()"
    page.locator("#graph").click(position=page.evaluate(script, label))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_search_click_and_keys_work_and_hostile_text_stays_text(project, visit, scheme):
    project.with_rules().write({"rules/x.md": f"# `{HOSTILE}` [#x:x]\n\nZebra `{HOSTILE}`\n"})
    project.cos("anchor", "net:retry", "--intent", HOSTILE, "--consumer", HOSTILE)
    page = visit(scheme=scheme)
    assert (
        page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    ) == (scheme == "light")
    click_node(page, "Give up")
    assert "Raise the last error." in page.inner_text("#detail")
    page.keyboard.press("/")
    page.keyboard.type("zebra\n")
    assert HOSTILE in page.inner_text("#detail pre")
    page.select_option("#session", "0")
    assert page.inner_text("#detail h2") == HOSTILE and page.title() != "run"
    assert page.evaluate("cy.nodes().not('.open, .dim').length") == 5
    page.keyboard.press("Escape")
    assert page.is_visible("#overview")


def test_domains_open_on_demand(project, visit):
    corpus.write(project.root, corpus.build(2000, seed=1), "cos")
    page = visit()
    assert page.evaluate("cy.nodes().length") == 13
    click_node(page, "core")
    assert page.evaluate("cy.nodes().length") == 16


def test_suggestions_are_drawn_in_and_the_shared_page_holds_nothing_private(project, visit):
    simulate(project, 1, 3)
    project.cos("anchor", "t1:a", "--intent", "Private intent", "--session", "private-id")
    page = visit("--share")
    assert not any(
        word in project.read("page.html")
        for word in ("Some text", "Private intent", "private-id", "Target 1")
    )
    page.click(".card.missing_edges")
    assert (
        page.evaluate("cy.edges('.missing_edges').length") == 3
        and page.evaluate("cy.edges('.passengers').length") > 1
    )


def test_an_empty_project_gives_a_sound_page(visit):
    assert "Too little data" in visit().inner_text("#overview")
