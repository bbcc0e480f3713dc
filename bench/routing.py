"""Recall of `cos route` on labelled intents, through `cos adopt`.

    python -m bench.routing GUIDES CASES.jsonl... [--semantic] [--replay]

GUIDES holds NAME.tar.gz for each corpus; the corpora are not part of this project.
A case is {"corpus", "intent", "gold": [{"file", "heading"}]}. One that also has "topics" is routed
a third time, with them and the default budget.
With --replay the cases run in order, and each is anchored on its right roots once it is scored.
"""

import argparse
import json
import subprocess
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from bench.timing import environment

BUDGETS = (28_000, 8_000)


def ways_to_route(case):
    """The options of each, by its name in the results."""
    ways = {f"intent, budget {budget:,}": ["--budget", str(budget)] for budget in BUDGETS}
    if "topics" in case:
        ways["intent and topics"] = ["--topics", case["topics"]]
    return ways


def cos(folder, *words):
    done = subprocess.run(
        ["cos", *words, "--json"],
        cwd=folder,
        env=environment(folder),
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)


def adopted(guides, name, scratch, semantic):
    """A project with one corpus, and its ids by source file and heading."""
    folder = scratch / name
    folder.mkdir()
    with tarfile.open(guides / f"{name}.tar.gz") as tar:
        tar.extractall(scratch / f"{name}-source", filter="data")
    rules = cos(folder, "adopt", scratch / f"{name}-source")["rules"]
    if semantic:
        assert cos(folder, "index")["embedded"], "the extra `semantic` is not installed"
    return folder, {(rule["source"], rule["heading"]): rule["id"] for rule in rules}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("guides", type=Path)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--replay", action="store_true")
    args = parser.parse_args()
    projects = {}
    hits = defaultdict(list)  # By file and way: for each right rule, whether it was found.
    sizes = defaultdict(list)  # Likewise: the bytes of each closure.
    with tempfile.TemporaryDirectory() as scratch:
        for path in args.cases:
            for case in map(json.loads, path.read_text("utf-8").splitlines()):
                name = case["corpus"]
                if name not in projects:
                    projects[name] = adopted(args.guides, name, Path(scratch), args.semantic)
                folder, ids = projects[name]
                gold = [ids[one["file"], one["heading"]] for one in case["gold"]]
                for way, options in ways_to_route(case).items():
                    routed = cos(folder, "route", case["intent"], *options)
                    hits[path.name, way] += [rule in routed["rules"] for rule in gold]
                    sizes[path.name, way].append(routed["bytes"])
                if args.replay:
                    cos(folder, "anchor", *gold, "--intent", case["intent"])
    for (name, way), found in hits.items():
        recall = f"recall {mean(found):.3f} of {len(found)}"
        size = f"mean {mean(sizes[name, way]):,.0f} bytes, most {max(sizes[name, way]):,}"
        print(f"{name}  {way:21}  {recall}  {size}")


if __name__ == "__main__":
    main()
