"""Time cos through its installed command, alone or beside another cos and the peers."""

import argparse
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bench import commands, hooks, projects
from bench.peers import peer_jobs
from bench.timing import Job, Workplace, measure

CHECKOUT = Path(__file__).parent.parent
REAL_GUIDE = 0  # It stands among the sizes of the generated corpora.


def absolute(path):
    return Path(path).resolve()


def folder_of_cos(path):
    cos = Path(path).absolute()
    if cos.name != "cos" or not shutil.which(cos):
        raise argparse.ArgumentTypeError(f"{path} is no installed cos; name one like VENV/bin/cos")
    return cos.parent


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--sizes", type=int, nargs="+", default=[200, 2000, 20000])
    add("--guide", type=absolute, help="a real guide to adopt, and time too")
    add("--seed", type=int, default=1)
    add("--deliveries", type=int, default=1_000_000, help="fewer make a quick trial")
    add("--peers", type=absolute, help="holds venv/ (mdbind) and node_modules/ (qmd, lat.md)")
    add("--against", type=folder_of_cos, metavar="PATH", help="another cos, to time in turns")
    add("--only", default="", help="a regex for the names of the jobs to time")
    return parser.parse_args()


def workplaces(scratch, size, args):
    """Ours, and then the other cos's. Each has a project and a HOME of its own."""
    places = [Workplace(scratch / "this/project")]
    if args.against:
        places.append(Workplace(scratch / "other/project", args.against))
    for place in places:
        if size == REAL_GUIDE:
            projects.adopt(place, args.guide)
        else:
            projects.generate(place.folder, size, args.seed)
    return places


def export_history(ours, scratch, deliveries):
    """Generate a history in a copy of the rules, and return the file that holds it."""
    place = Workplace(scratch / "history/project")
    shutil.copytree(ours.folder / "rules", place.folder / "rules")
    fill = [sys.executable, "-m", "bench.history", place.folder, "--deliveries", str(deliveries)]
    place.run(Job("history", fill, env={"PYTHONPATH": str(CHECKOUT)}))
    export = scratch / "history.jsonl"
    place.cos("export", "--intents", "--targets", "--texts", "-o", export)
    return export


def contests(places, scratch, size, args):
    """Some workplaces, and the same job for each of them."""
    for jobs in zip(*map(commands.corpus_jobs, places), strict=True):
        yield places, jobs
    history = export_history(places[0], scratch, args.deliveries)
    for place in places:
        hooks.prepare(place, history)
    for suite in (hooks.hook_jobs, hooks.ledger_jobs, hooks.crowd_jobs):
        for jobs in zip(*map(suite, places), strict=True):
            yield places, jobs
    for job in commands.semantic_jobs():
        yield places, [job] * len(places)
    if args.peers and size != REAL_GUIDE:
        for place, job in peer_jobs(places[0], size, args.seed, args.peers):
            yield [place], [job]


def cell(ours, other=None):
    text = f"{ours.bare_starts:.1f}x, {ours.cpu * 1000:,.0f} ms, {ours.peak:.0f} MB"
    if other:
        text += f" (time {ours.cpu / other.cpu:.2f}, memory {ours.peak / other.peak:.2f})"
    return text


def column(size, args):
    """The cell of each job on one corpus."""
    cells = {}
    with tempfile.TemporaryDirectory() as temporary:
        scratch = absolute(temporary)
        places = workplaces(scratch, size, args)
        for contestants, jobs in contests(places, scratch, size, args):
            name = jobs[0].name
            if re.search(args.only, name):
                cells[name] = cell(*measure(contestants, jobs))
                print(title(size), name, cells[name], sep=": ", file=sys.stderr)
        cells["framing, over texts / over texts and headings"] = commands.framing(places[0])
    return cells


def title(size):
    if size == REAL_GUIDE:
        return "Real guide"
    return f"{size:,} rules"


def print_row(cells):
    print(f"| {' | '.join(cells)} |")


def main():
    args = parse_arguments()
    sizes = args.sizes
    if args.guide:
        sizes = [REAL_GUIDE, *sizes]
    rows = defaultdict(dict)
    for size in sizes:
        for name, text in column(size, args).items():
            rows[name][size] = text
    print_row(["Job", *map(title, sizes)])
    print("|---" * (1 + len(sizes)) + "|")
    for name, cells in rows.items():
        print_row([name, *(cells.get(size, "") for size in sizes)])
    if args.against:
        print(f"\nIn brackets: this cos divided by {args.against / 'cos'}. Below 1 is better.")


if __name__ == "__main__":
    main()
