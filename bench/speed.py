"""Time cos through its installed command, on generated corpora, with the peers beside it."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.hooks import hook_jobs
from bench.timing import Job, measure, once
from cos.store import vectors

INTENT = "rotate the webhook secret"


def generate(folder, size, seed, style="cos"):
    options = ["--rules", str(size), "--seed", str(seed), "--format", style]
    subprocess.run([sys.executable, "-m", "bench.corpus", folder, *options], check=True)
    return folder


def adopted(folder, guide):
    folder.mkdir()
    once(Job("adopt", ["cos", "adopt", guide], folder))
    return folder


def typical_root(folder):
    """The top rule of the file numbered 40, else of the middle one, and that file."""
    files = sorted((folder / "rules").rglob("*.md"))
    file = next((one for one in files if one.name.endswith("-40.rules.md")), files[len(files) // 2])
    return re.search(r"(?m)^#.*\[#([^\]]+)\]", file.read_text())[1], file


def corpus_jobs(folder):
    root, file = typical_root(folder)
    anchor = ["cos", "anchor", root]

    def touch():
        file.write_text(file.read_text() + "\nOne more line.\n")

    def forget():
        shutil.rmtree(folder / ".cos", ignore_errors=True)

    yield Job("anchor, cold", anchor, folder, before=forget, runs=3, expect="Size:")
    yield Job("anchor, one file changed", anchor, folder, before=touch, expect="Size:")
    yield Job("anchor, warm", anchor, folder, expect="Size:")
    yield Job("check, cold", ["cos", "check"], folder, before=forget, runs=3, expect="0 errors")
    yield Job("check, unchanged", ["cos", "check"], folder, expect="0 errors")
    yield Job("route", ["cos", "route", INTENT], folder, expect="of 28,000")
    yield Job("list", ["cos", "list"], folder, runs=3, expect=root)
    for command in ("show", "graph"):
        yield Job(command, ["cos", command, root], folder, runs=3, expect=root)
    yield Job("impact", ["cos", "impact", root], folder, runs=3, expect="Loaded directly")
    yield Job("why", ["cos", "why", root, "--from", root], folder, runs=3, expect=root)
    yield Job("freeze", ["cos", "freeze"], folder, runs=3, expect="anchors")


def peer_jobs(folder, size, seed, peers):
    root, file = typical_root(folder)
    bound = generate(folder.with_name(f"mdbind-{size}"), size, seed, "mdbind")
    mdb = peers / "venv/bin/mdb"
    validate = [mdb, "validate", "--root", "rules"]
    yield Job("peer: mdbind validate, uncached", validate, bound, runs=1)
    cache = "from mdbind.index import index_repository as i; i('rules', persist_cache=True)"
    once(Job("cache", [peers / "venv/bin/python", "-c", cache], bound))
    section = f"rules/{file.name}#{root.replace(':', '.')}"
    compose = [mdb, "compose", section, "--root", "rules", "--deduplicate"]
    yield Job("peer: mdbind closure, cached", compose, bound, runs=5, expect="Always")
    yield Job("peer: mdbind validate, cached", validate, bound, runs=5)
    lat, linked = (
        peers / "node_modules/.bin/lat",
        generate(folder.with_name(f"lat-{size}"), size, seed, "lat"),
    )
    prompt = json.dumps({"prompt": INTENT})
    yield Job(
        "peer: lat.md prompt hook",
        [lat, "hook", "claude", "UserPromptSubmit"],
        linked,
        prompt,
        runs=5,
        expect="lat",
    )
    if size <= 200:  # Its first search embeds the corpus, at 0.3 s for each rule.
        yield Job("peer: lat.md search", [lat, "search", INTENT], linked, runs=3, expect="webhook")


def search_jobs(folder, peers):
    if peers:
        qmd = peers / "node_modules/.bin/qmd"
        once(Job("qmd", [qmd, "collection", "add", "rules", "--name", folder.name], folder))
        yield Job(
            "peer: qmd search",
            [qmd, "search", "rotate webhook secret", "-n", "5", "-c", folder.name],
            folder,
            runs=5,
            expect="webhook",
        )
    if vectors.is_available():
        yield Job(
            "index, embedding every rule", ["cos", "index"], folder, runs=1, expect="embedded"
        )
        yield Job(
            "route, semantic", ["cos", "route", INTENT], folder, runs=5, expect="close in meaning"
        )


def framing(folder):
    """Bytes printed beyond the rules' texts, and beyond texts and headings, as shares of those."""
    root, _ = typical_root(folder)
    printed = len(once(Job("text", ["cos", "anchor", root, "--dry-run"], folder))[2].encode())
    found = json.loads(once(Job("json", ["cos", "anchor", root, "--dry-run", "--json"], folder))[2])
    lines = {
        file: (folder / file).read_text().split("\n")
        for file in {rule["file"] for rule in found["rules"]}
    }
    written = found["bytes"] + sum(
        len(lines[rule["file"]][rule["line"] - 1]) + 1 for rule in found["rules"]
    )
    return f"{printed / found['bytes'] - 1:.1%} / {printed / written - 1:.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000, 20000])
    parser.add_argument(
        "--guide",
        type=lambda path: Path(path).resolve(),
        help="a real guide to adopt, and time too",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--peers",
        type=lambda path: Path(path).resolve(),
        help="a folder with venv/ (mdbind) and node_modules/ (qmd, lat.md)",
    )
    parser.add_argument("--only", default="", help="a regex for the names of the jobs to time")
    args = parser.parse_args()
    table = {}
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [*[None] * bool(args.guide), *args.sizes]
        for size in sizes:
            folder = Path(scratch, f"cos-{size}").resolve()
            folder = generate(folder, size, args.seed) if size else adopted(folder, args.guide)
            suites = [corpus_jobs(folder), hook_jobs(folder, typical_root(folder)[0])]
            suites.append(search_jobs(folder, size and args.peers))
            if args.peers and size:
                suites.append(peer_jobs(folder, size, args.seed, args.peers))
            for job in (job for suite in suites for job in suite if re.search(args.only, job.name)):
                table.setdefault(job.name, {})[size] = cell = measure(job)
                print(size, job.name, cell, file=sys.stderr)
            table.setdefault("framing, over texts / over texts and headings", {})[size] = framing(
                folder
            )
    titles = [f"{size:,} rules" if size else "Real guide" for size in sizes]
    print(f"| Job | {' | '.join(titles)} |\n|---|{'---|' * len(sizes)}")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells.get(size, '') for size in sizes)} |")


if __name__ == "__main__":
    main()
