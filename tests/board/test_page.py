import subprocess

import pytest

from tests.board.support import HOSTILE, at_work, one_in_each_state, rows_by_session
from tests.loop.support import WORK, loop, task_list, wait_for
from tests.pages import PHONE, cells, tiles
from tests.support import COS

pytestmark = pytest.mark.browser


def test_the_page_says_what_the_json_says_and_a_message_stays_text(repo, open_page):
    repo.write({"tasks.md": task_list("a")}).commit()
    loop(repo, WORK, judge="test -e a.done")
    one_in_each_state(repo)
    repo.cos("site", "--html", "site.html")
    board = repo.json("site")
    page = open_page(repo / "site.html")

    assert tiles(page) == {"blocked": 1, "waiting": 1, "working": 1, "idle": 1}
    for card, agent in zip(page.locator("article").all(), board["agents"], strict=True):

        def texts(selector, card=card):
            return card.locator(selector).all_text_contents()

        assert texts("h3") == [f"{agent['name']} {agent['state']}"]
        assert texts(".facts")[0].startswith(f"{agent['host']} · ")
        assert f"{agent['window_share']:.1%}" in texts(".facts")[0]
        assert texts(".target") == [agent["target"]]
        assert "".join(texts(".why")) == agent["why"]
        assert "".join(texts(".said pre")) == agent["last_message"]
        assert texts("[id^=changed-] li") == agent["changed"]
        violations = ["{rule} in {file}: {outcome}".format(**one) for one in agent["violations"]]
        assert texts("[id^=violations-] li") == violations
        own = [one["pattern"] for one in board["claims"] if one["session"] == agent["session"]]
        assert texts(".claim code") == own
        slots = [one for one in board["slots"] if agent["session"] in (one["from"], one["to"])]
        assert len(texts(".slot")) == len(slots)
        assert texts(".command code") == ([] if agent["state"] == "working" else [agent["resume"]])

    (shared,), (slot,), (task,) = board["shared"], board["slots"], board["night"]
    name = board["names"].get
    sharers = ", ".join(map(name, shared["sessions"]))
    assert cells(page, "#shared tr")[1:] == [[shared["path"], sharers]]
    row = [str(slot["id"]), slot["path"], name(slot["from"]), name(slot["to"]), slot["note"]]
    assert cells(page, "#slots tr")[1:] == [row]
    assert cells(page, "#night tr")[1:] == [["proven", "a Task a", task["commit"][:7], task["why"]]]
    candidates = [[one["name"], one["text"]] for one in board["candidates"]]
    assert cells(page, "#candidates tr")[1:] == candidates

    assert HOSTILE in page.text_content("main")
    assert page.title() != "run"
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_watched_page_shows_news_and_keeps_its_place(repo, open_page):
    repo.with_rules()
    for number in range(8):
        at_work(repo, f"s{number}", f"--none --target T{number}").stop("Done.")
    name = rows_by_session(repo)["s5"]["name"]
    command = [COS, "site", "--html", "site.html", "--watch"]
    with subprocess.Popen(command, cwd=repo.root, env=repo.env, stderr=subprocess.DEVNULL) as watch:
        try:
            wait_for((repo / "site.html").exists)
            page = open_page(repo / "site.html")
            page.set_viewport_size({"width": 390, "height": 300})
            page.click(f"#said-{name} summary")
            before = page.locator(f"#agent-{name}").bounding_box()["y"]
            assert page.evaluate("scrollY") > 0

            at_work(repo, "new", "--none --target Newcomer")
            page.wait_for_selector("article:has-text('Newcomer')")
            page.wait_for_selector(f"#said-{name}[open] summary:focus")
        finally:
            watch.terminate()
    assert page.locator(f"#agent-{name}").bounding_box()["y"] == pytest.approx(before, abs=2)
