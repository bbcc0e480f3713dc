"""Photograph the report page after simulated sessions, and time how soon it is usable.

python -m bench.screenshot RULES OUT.png [--scheme dark] [--rule ID]
"""

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.timing import Workplace
from cos import project
from cos.delivery import plan
from cos.model import Task
from cos.store import facts, inventory, loads
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger


def simulate(folder, sessions=1500):
    """A few roots are popular, one keeps company with another, and one dependency goes unused."""
    rng = random.Random(4)
    index = Index(project.find(folder))
    rules = [rule for rule in inventory.current_rules(index, text=False) if rule.size]
    popular = rng.sample(rules, max(5, min(len(rules) // 2, 120)))
    passenger = first_optional_dependency(index, popular)
    with Ledger(index.project) as ledger:
        for _ in range(sessions):
            key = loads.new_key()
            root = rng.choice(popular)
            who = Who(rng.choice(["claude-code", "claude-code", "codex", "pi"]), key, key)
            roots = (root.id,)
            if root is popular[0]:
                roots += (popular[1].id,)
            task = Task(f"Work on: {root.title}", f"Target {key}", roots)
            load = plan.load(index, key, who, "anchor", task, {}).but(named=roots)
            if rng.random() < 0.15:
                facts.add(ledger, who, "denial", "a.py", "unanchored")
                facts.add_extra_request(ledger, who, "", "denial")
            if len(load.rules) > 40:
                facts.add(ledger, who, "wait")
            loads.record(ledger, load, "verified")
            facts.add(ledger, who, "edit", "a.py")
            facts.add_use(ledger, who, "cited", citations(load, passenger, rng), task.target)


def first_optional_dependency(index, rules):
    required = inventory.required_ids(index)
    for rule in rules:
        for target in rule.requires:
            if target not in required:
                return target
    return ""


def citations(load, passenger, rng):
    for rule in load.rules:
        is_idle = rule.id == passenger or int(rule.hash, 16) % 4 == 0  # A fixed quarter of all.
        if not is_idle and rng.random() < 0.6:
            yield rule.id


def parse_arguments():
    layout = argparse.RawTextHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    add = parser.add_argument
    add("rules", type=Path)
    add("out", type=Path)
    add("--name", default="project")
    add("--scheme", default="light")
    add("--rule", help="select the first rule that this search finds")
    add("--card", choices=("passengers", "missing_edges"), help="select such a suggestion")
    return parser.parse_args()


def photograph(file, args):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(color_scheme=args.scheme, viewport={"width": 1366, "height": 768})
        started = time.monotonic()
        page.goto(file.as_uri())
        page.fill("#search", args.rule or "a")
        page.press("#search", "Enter")
        page.wait_for_selector("#detail h2")
        print(f"loaded, searched and showed a rule in {time.monotonic() - started:.2f} s")
        if not args.rule:
            page.click("#reset")
        if args.card:
            page.click(f".card.{args.card}")
        page.wait_for_timeout(300)  # The canvas is painted in a later frame.
        page.screenshot(path=args.out)


def main():
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, args.name)
        shutil.copytree(args.rules, folder / "rules")
        simulate(folder)
        Workplace(folder).cos("report", "--html", "page.html", expect="Wrote")
        photograph(folder / "page.html", args)


if __name__ == "__main__":
    main()
