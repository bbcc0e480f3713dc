"""Photograph the report page of a real repository, and time how soon it is usable.

Each of its last commits is played through the hooks as a session that reads and edits those files.

python -m bench.screenshot REPOSITORY OUT.png [--commits N] [--scheme dark] [--rule ID]
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.agent import Agent
from tests.support import Scratch

_MOST_FILES = 10  # Of one commit.


def play(repo, commit):
    shown = repo.git("show", "--name-only", "--format=%s", commit)
    subject, *names = shown.splitlines()
    paths = [name for name in names if (repo / name).is_file()][:_MOST_FILES]
    agent = Agent(repo)
    agent.follow(agent.start())
    if "cos anchor" in agent.seen + agent.prompt(subject):
        agent.anchor()
    agent.read(*paths)
    for path in paths:
        if denial := agent.write(path):
            agent.follow(denial)
            agent.write(path)
    agent.stop()


def parse_arguments():
    layout = argparse.RawTextHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    add = parser.add_argument
    add("repository", type=Path)
    add("out", type=Path)
    add("--commits", type=int, default=100)
    add("--name", default="project")
    add("--scheme", default="light")
    add("--rule", help="select the first rule that this search finds")
    return parser.parse_args()


def photograph(file, args):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(color_scheme=args.scheme, viewport={"width": 1500, "height": 800})
        started = time.monotonic()
        page.goto(file.as_uri())
        page.fill("#search", args.rule or "a")
        page.press("#search", "Enter")
        page.wait_for_selector("#detail h2")
        print(f"loaded, searched and showed a rule in {time.monotonic() - started:.2f} s")
        if not args.rule:
            page.click("#reset")
        page.wait_for_timeout(300)  # The canvas is painted in a later frame.
        page.screenshot(path=args.out)


def main():
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        repo = Scratch(Path(scratch, args.name).resolve())
        repo.git("clone", "-q", "--shared", "--no-checkout", str(args.repository.resolve()), ".")
        repo.run(["git", "checkout", "HEAD", "--", "."])  # A mirror may lack its largest files.
        repo.cos("install", "claude-code")
        for commit in repo.git("rev-list", "--no-merges", f"-{args.commits}", "HEAD").split():
            play(repo, commit)
        repo.cos("report", "--html", "page.html")
        photograph(repo / "page.html", args)


if __name__ == "__main__":
    main()
