"""Jobs for the commands that read the corpus."""

import json
import shutil

from bench.projects import typical_root
from bench.timing import Job
from cos.store import vectors

SHORT_INTENT = "rotate the webhook secret"
# As agents write them. Paths and hashes look like credentials, which gives the masking work.
INTENT = (
    "Fix the double refund in src/billing/webhooks/stripe_handler.py that came with commit "
    "9f3c2ab7d41e08c65b7a1f0d2e4c8b6a5d3f7e91, and cover it in tests/billing/test_webhooks.py"
)
TARGET = "A replayed webhook refunds once, and tests/billing/test_webhooks.py passes"
PATH = "src/billing/webhooks/stripe_handler.py"


def corpus_jobs(place):
    root, file = typical_root(place.folder)
    anchor = ["cos", "anchor", root]
    with_intent = [*anchor, "--intent", INTENT, "--target", TARGET, "--path", PATH]

    def change_a_file():
        file.write_text(file.read_text() + "\nOne more line.\n")

    def drop_the_index():
        shutil.rmtree(place.folder / ".cos", ignore_errors=True)

    yield Job("anchor, cold", anchor, before=drop_the_index, runs=3, expect="Size:")
    yield Job("anchor, one file changed", anchor, before=change_a_file, expect="Size:")
    yield Job("anchor, warm", anchor, expect="Size:")
    yield Job("anchor, with an intent", with_intent, expect="Size:")
    yield Job("check, cold", ["cos", "check"], before=drop_the_index, runs=3, expect="0 errors")
    yield Job("check, unchanged", ["cos", "check"], expect="0 errors")
    yield Job("route", ["cos", "route", SHORT_INTENT], expect="of 28,000")
    yield Job("list", ["cos", "list"], runs=3, expect=root)
    yield Job("show", ["cos", "show", root], runs=3, expect=root)
    yield Job("graph", ["cos", "graph", root], runs=3, expect=root)
    yield Job("impact", ["cos", "impact", root], runs=3, expect="Loaded directly")
    yield Job("why", ["cos", "why", root, "--from", root], runs=3, expect=root)
    yield Job("freeze", ["cos", "freeze"], runs=3, expect="anchors")


def semantic_jobs():
    if vectors.is_available():
        route = ["cos", "route", SHORT_INTENT]
        yield Job("index, embedding every rule", ["cos", "index"], runs=1, expect="embedded")
        yield Job("route, semantic", route, runs=5, expect="close in meaning")


def framing(place):
    """Bytes printed beyond the rules' texts, and beyond texts and headings, as shares of those."""
    root, _ = typical_root(place.folder)
    printed = len(place.cos("anchor", root, "--dry-run").encode())
    closure = json.loads(place.cos("anchor", root, "--dry-run", "--json"))
    texts = closure["bytes"]
    headings = 0
    for rule in closure["rules"]:
        lines = (place.folder / rule["file"]).read_text().split("\n")
        headings += len(lines[rule["line"] - 1]) + 1
    return f"{printed / texts - 1:.1%} / {printed / (texts + headings) - 1:.1%}"
