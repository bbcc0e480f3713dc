"""Jobs for other tools, each on the same graph and prose in its own format.

They come as pairs of a workplace and a job.
"""

import json

from bench.commands import SHORT_INTENT
from bench.projects import generate, typical_root
from bench.timing import Job, Workplace

_FILL_CACHE = "from mdbind.index import index_repository as i; i('rules', persist_cache=True)"


def peer_jobs(place, size, seed, peers):
    yield from _qmd(place, peers)
    yield from _mdbind(place, size, seed, peers)
    yield from _lat(place, size, seed, peers)


def _beside(place, size, seed, style):
    folder = place.folder.with_name(style)
    generate(folder, size, seed, style)
    return Workplace(folder)


def _qmd(place, peers):
    qmd = peers / "node_modules/.bin/qmd"
    place.run(Job("qmd", [qmd, "collection", "add", "rules", "--name", "rules"]))
    search = [qmd, "search", "rotate webhook secret", "-n", "5", "-c", "rules"]
    yield place, Job("peer: qmd search", search, runs=5, expect="webhook")


def _mdbind(ours, size, seed, peers):
    place = _beside(ours, size, seed, "mdbind")
    root, file = typical_root(ours.folder)
    mdb = peers / "venv/bin/mdb"
    section = f"rules/{file.name}#{root.replace(':', '.')}"
    validate = [mdb, "validate", "--root", "rules"]
    compose = [mdb, "compose", section, "--root", "rules", "--deduplicate"]
    yield place, Job("peer: mdbind validate, uncached", validate, runs=1)
    place.run(Job("cache", [peers / "venv/bin/python", "-c", _FILL_CACHE]))
    yield place, Job("peer: mdbind closure, cached", compose, runs=5, expect="Always")
    yield place, Job("peer: mdbind validate, cached", validate, runs=5)


def _lat(ours, size, seed, peers):
    place = _beside(ours, size, seed, "lat")
    lat = peers / "node_modules/.bin/lat"
    hook = [lat, "hook", "claude", "UserPromptSubmit"]
    prompt = json.dumps({"prompt": SHORT_INTENT})
    yield place, Job("peer: lat.md prompt hook", hook, prompt, runs=5, expect="lat")
    if size <= 200:  # Its first search embeds the corpus, at 0.3 s for each rule.
        search = [lat, "search", SHORT_INTENT]
        yield place, Job("peer: lat.md search", search, runs=3, expect="webhook")
