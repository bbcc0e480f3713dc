"""A noisy history with known answers: planted passengers and missing edges, and popular hubs as decoys."""

import random

from cos.delivery import plan
from cos.model import Task
from cos.store import facts, loads
from cos.store.agents import Who
from cos.store.ledger import Ledger

TOPICS, HUBS = 20, 3


def simulate(project, seed, planted, sessions=500):
    """Returns the planted passengers and missing edges."""
    rng = random.Random(seed)
    text = "".join(
        f"# Hub [#hub:h{n}]\nShared by all.\n# Favourite [#hub:f{n}]\nOften chosen.\n"
        for n in range(HUBS)
    )
    for n in range(TOPICS):
        text += f"# Topic [#t{n}:top]\n[#t{n}:a] [#t{n}:b] [#t{n}:ban] [#hub:h{n % HUBS}]\n## Part [#t{n}:part]\nText.\n"
        text += "".join(f"# Rule [#t{n}:{slug}]\nSome text.\n" for slug in ("a", "b", "extra"))
        text += f"# Never do it [#t{n}:ban] [required]\nObeyed in silence.\n"
    index = project.write({"rules/all.md": text}).index()
    passengers = {(f"t{n}:top", f"t{n}:a") for n in rng.sample(range(TOPICS), planted)}
    missing = {
        f"t{n}:top": f"t{rng.randrange(TOPICS)}:extra" for n in rng.sample(range(TOPICS), planted)
    }
    rate = {rule.id: rng.uniform(0.3, 0.7) * ("ban" not in rule.id) for rule in index.select()}
    rate |= {target: 0.02 for _, target in passengers}
    with Ledger(index.project) as ledger:
        for number in range(sessions):
            who = Who(rng.choice(["claude-code", "codex"]), f"s{number}", f"s{number}")
            roots = [f"t{rng.randrange(TOPICS)}:top" for _ in range(1 + (rng.random() < 0.25))]
            extra = [missing[root] for root in roots if root in missing and rng.random() < 0.75]
            roots += [f"hub:f{n}" for n in range(HUBS) if rng.random() < 0.6 / (n + 1)]
            roots += [f"t{rng.randrange(TOPICS)}:extra"] * (rng.random() < 0.15)
            steps = (
                [("anchor", roots), ("late", extra)]
                if rng.random() < 0.5
                else [("anchor", roots + extra)]
            )
            held, task = {}, Task(target=f"Target {number}")
            for kind, named in steps:
                task = task.but(roots=(*task.roots, *named))
                load = plan.load(index, loads.new_key(), who, kind, task, held)
                loads.record(ledger, load.but(named=tuple(dict.fromkeys(named))), "verified")
                held |= {rule.id: rule.hash for rule in load.rules}
            if rng.random() < 0.9:  # Some agents cite nothing.
                facts.add_use(
                    ledger,
                    who,
                    "cited",
                    [rule for rule in held if rng.random() < rate[rule]],
                    task.target,
                )
    return passengers, set(missing.items())
