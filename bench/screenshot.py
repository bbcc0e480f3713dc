"""Photograph the report page of a project after simulated sessions, and time how soon it is usable.

python -m bench.screenshot RULES OUT.png [--scheme dark] [--rule ID]
"""

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.timing import Job, once
from cos import project
from cos.delivery import plan
from cos.model import Task
from cos.store import facts, loads
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger


def simulate(folder, sessions=1500):
    """A few roots are popular, one of them keeps company with another, and one dependency goes unused."""
    rng, index = random.Random(4), Index(project.find(folder))
    rules = index.select("size > 0", text=False)
    popular = rng.sample(rules, max(5, min(len(rules) // 2, 120)))
    ignored = next(
        (
            to
            for rule in popular
            for to in rule.requires
            if "required" not in index.rules([to])[0].tags
        ),
        "",
    )
    with Ledger(index.project) as ledger:
        for _ in range(sessions):
            key, root = loads.new_key(), rng.choice(popular)
            who = Who(rng.choice(["claude-code", "claude-code", "codex", "pi"]), key, key)
            roots = (root.id, popular[1].id) if root is popular[0] else (root.id,)
            task = Task(f"Work on: {root.title}", f"Target {key}", roots)
            load = plan.load(index, key, who, "anchor", task, {}).but(named=roots)
            if rng.random() < 0.15:
                facts.add(ledger, who, "denial", "a.py", "unanchored")
            loads.record(ledger, load, "verified")
            facts.add(ledger, who, "edit", "a.py")
            cited = [
                one.id
                for one in load.rules
                if one.id != ignored and int(one.hash, 16) % 4 and rng.random() < 0.6
            ]
            facts.add_use(ledger, who, "cited", cited, task.target)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rules", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--name", default="project")
    parser.add_argument("--scheme", default="light")
    parser.add_argument("--rule", help="select the first rule that this search finds")
    parser.add_argument(
        "--card", choices=("passengers", "missing_edges"), help="select such a suggestion"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch, args.name)
        shutil.copytree(args.rules, folder / "rules")
        simulate(folder)
        once(Job("report", ["cos", "report", "--html", "page.html"], folder, expect="Wrote"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(color_scheme=args.scheme, viewport={"width": 1500, "height": 820})
        started = time.monotonic()
        page.goto((folder / "page.html").as_uri())
        page.fill("#search", args.rule or "a")
        page.press("#search", "Enter")
        page.wait_for_selector("#detail h2")
        print(f"loaded, searched and showed a rule in {time.monotonic() - started:.2f} s")
        if not args.rule:
            page.click("#reset")
        if args.card:
            page.click(f".card.{args.card}")
        page.wait_for_timeout(300)
        page.screenshot(path=args.out)


if __name__ == "__main__":
    main()
