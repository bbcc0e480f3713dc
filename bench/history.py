"""Fill a project's ledger with sessions that anchor on its own rules."""

import argparse
import random

from cos import project
from cos.delivery import plan
from cos.model import Task
from cos.store import facts, inventory, loads
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger

_TASKS = 600  # Each is planned once, and then recorded many times.


def fill(folder, deliveries, seed=1):
    """A delivery is one rule in one load."""
    rng = random.Random(seed)
    index = Index(project.find(folder))
    tops = [rule.id for rule in inventory.current_rules(index, text=False) if not rule.parent]
    planned = []
    for _ in range(_TASKS):
        task = Task(roots=tuple(rng.sample(tops, rng.randint(1, 2))))
        planned.append(plan.load(index, "", Who("", "", ""), "anchor", task, {}))
    with Ledger(index.project) as ledger:
        while deliveries > 0:
            load = rng.choice(planned)
            record_session(ledger, load, rng)
            deliveries -= len(load.rules)


def record_session(ledger, load, rng):
    session = loads.new_key()
    who = Who(rng.choice(["claude-code", "codex"]), session, session)
    words = " ".join(rng.choice(load.rules).title.lower() for _ in range(3))
    task = load.task.but(intent=words, target=f"{words} works")
    loads.record(ledger, load.but(key=session, who=who, task=task, named=task.roots), "verified")
    for rule in rng.sample(load.rules, min(4, len(load.rules))):
        facts.add_use(ledger, who, "cited", [rule.id], task.target)
        facts.add(ledger, who, "edit", f"src/{rng.randrange(2000)}.py")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--deliveries", type=int, default=1_000_000)
    fill(**vars(parser.parse_args()))
