"""A noisy history with known answers.

It has planted passengers and missing edges, and popular rules as decoys.
"""

import random

from cos.delivery import plan
from cos.model import Task
from cos.store import facts, loads
from cos.store.agents import Who
from cos.store.ledger import Ledger

TOPICS = 20
HUBS = 3

HUB = """\
# Hub [#hub:h{n}]
Shared by all.
# Favourite [#hub:f{n}]
Often chosen.
"""
TOPIC = """\
# Topic [#t{n}:top]
[#t{n}:a] [#t{n}:b] [#t{n}:ban] [#hub:h{hub}]
## Part [#t{n}:part]
Text.
# Rule [#t{n}:a]
Some text.
# Rule [#t{n}:b]
Some text.
# Rule [#t{n}:extra]
Some text.
# Never do it [#t{n}:ban] [required]
Obeyed in silence.
"""


def simulate(project, seed, planted, sessions=500):
    """Returns the planted passengers and missing edges, as two sets of pairs of ids."""
    rng = random.Random(seed)
    index = project.write({"rules/all.md": corpus()}).index()
    passengers = {(f"t{n}:top", f"t{n}:a") for n in rng.sample(range(TOPICS), planted)}
    missing = {}
    for n in rng.sample(range(TOPICS), planted):
        missing[f"t{n}:top"] = f"t{rng.randrange(TOPICS)}:extra"

    citation_rate = {}
    for rule in index.select():
        citation_rate[rule.id] = rng.uniform(0.3, 0.7)
        if "required" in rule.tags:
            citation_rate[rule.id] = 0
    for _, target in passengers:
        citation_rate[target] = 0.02

    with Ledger(index.project) as ledger:
        for number in range(sessions):
            who = Who(rng.choice(["claude-code", "codex"]), f"s{number}", f"s{number}")
            task = Task(target=f"Target {number}")
            held = {}
            for kind, roots in steps(rng, missing):
                task = task.but(roots=(*task.roots, *roots))
                load = plan.load(index, loads.new_key(), who, kind, task, held)
                loads.record(ledger, load.but(named=tuple(dict.fromkeys(roots))), "verified")
                held |= {rule.id: rule.hash for rule in load.rules}
            if rng.random() < 0.9:  # Some agents cite nothing.
                cited = [rule for rule in held if rng.random() < citation_rate[rule]]
                facts.add_use(ledger, who, "cited", cited, task.target)
    return passengers, set(missing.items())


def corpus():
    text = ""
    for n in range(HUBS):
        text += HUB.format(n=n)
    for n in range(TOPICS):
        text += TOPIC.format(n=n, hub=n % HUBS)
    return text


def steps(rng, missing):
    """The loads of one session, each as its kind and its roots."""
    topics = 2 if rng.random() < 0.25 else 1
    roots = [f"t{rng.randrange(TOPICS)}:top" for _ in range(topics)]
    companions = []
    for root in roots:
        if root in missing and rng.random() < 0.75:
            companions.append(missing[root])
    for n in range(HUBS):
        if rng.random() < 0.6 / (n + 1):
            roots.append(f"hub:f{n}")
    stray = f"t{rng.randrange(TOPICS)}:extra"
    if rng.random() < 0.15:
        roots.append(stray)
    if rng.random() < 0.5:
        return [("anchor", roots), ("late", companions)]
    return [("anchor", roots + companions)]
