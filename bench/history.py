"""Fill a project's ledger with sessions that anchor on its own rules."""

import argparse
import random

from cos import project
from cos.delivery import plan
from cos.model import Task
from cos.store import facts, loads
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.ledger import Ledger


def fill(folder, deliveries, seed=1):
    rng, index = random.Random(seed), Index(project.find(folder))
    tops = index.column("SELECT id FROM rules WHERE parent = ''")
    tasks = [Task(roots=tuple(rng.sample(tops, rng.randint(1, 2)))) for _ in range(600)]
    planned = [plan.load(index, "", Who("", "", ""), "anchor", task, {}) for task in tasks]
    with Ledger(index.project) as ledger:
        while deliveries > 0:
            load, session = rng.choice(planned), loads.new_key()
            who = Who(rng.choice(["claude-code", "codex"]), session, session)
            words = " ".join(rng.choice(load.rules).title.lower() for _ in range(3))
            task = load.task.but(intent=words, target=f"{words} works")
            loads.record(
                ledger, load.but(key=session, who=who, task=task, named=task.roots), "verified"
            )
            for rule in rng.sample(load.rules, min(4, len(load.rules))):
                facts.add_use(ledger, who, "cited", [rule.id], task.target)
                facts.add(ledger, who, "edit", f"src/{rng.randrange(2000)}.py")
            deliveries -= len(load.rules)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--deliveries", type=int, default=1_000_000)
    fill(**vars(parser.parse_args()))
