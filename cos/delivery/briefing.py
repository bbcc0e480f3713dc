"""The gate's own text: what to collect, how to anchor, and a map from which to choose roots."""

from __future__ import annotations

from cos.corpus import names
from cos.model import Task, count, size_of, some
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def how_to_anchor(cos: str, paths: str = " --path FILE") -> str:
    return (
        f'  {cos} anchor ROOT... --intent "..." --target "..."{paths}\n'
        "A root is a rule file's name, a rule's id or `namespace:*`; all that it leads to comes with it. "
        "Give --path for each file that you expect to edit, and --none if no root applies. "
        "Run it on its own, without a pipe, and read all that it returns."
    )


def unanchored(cos: str, paths: list[str]) -> str:
    from shlex import quote

    named = "".join(f" --path {quote(path)}" for path in paths[:5] if path.isprintable())
    return (
        f"CONTEXT_GATE required: no rules are loaded. Choose roots (`{cos} list --files` shows them) and run:\n"
        + how_to_anchor(cos, named)
    )


def gate_text(session: str, cos: str, asks: bool) -> str:
    ending = (
        "Then show the user the target once, and stop until they reply."
        if asks
        else "Then go on working."
    )
    return (
        f"CONTEXT_GATE required (session {session})\n"
        "This project's rules must reach you before you change a file. Reading is free. Collect three things:\n"
        "1. The intent: what the user wants, in their words.\n"
        "2. The roots: the fewest independent entries of the map below that cover the intent.\n"
        "3. The target: one sentence on what will be true when you are done.\n"
        f"Load the rules with:\n{how_to_anchor(cos)} {ending}"
    )


def corpus_map(index: Index, cos: str, room: int) -> str:
    """The most telling map that fits in `room` bytes."""
    return next(text for text in _maps(index, cos) if size_of(text) <= room or "\n" not in text)


def names_size(index: Index, cos: str, room: int) -> int:
    """The size of the shortest map that names every file, or 0 if even that does not fit."""
    sizes = [size_of(text) for text in _maps(index, cos) if text.startswith("Rule files")]
    return min(sizes) if min(sizes) <= room else 0


def overflow(task: Task) -> str:
    return (
        f"The rules under {some(task.roots)} do not fit your context: each restore set off the next compaction. "
        "Stop and tell the user. Edits wait until you run `cos anchor` with fewer or narrower roots."
    )


def _maps(index: Index, cos: str) -> Iterator[str]:
    files = index.rows(
        "SELECT path, title, description FROM files WHERE path IN (SELECT file FROM rules WHERE replaced_by = '')"
    )
    stems = [names.stem(path) for path, _, _ in files]
    if len(set(stems)) < len(stems):
        stems = [
            path[:-3] if stems.count(stem) > 1 else stem
            for stem, (path, _, _) in zip(stems, files, strict=True)
        ]
    head = f"Rule files (`{cos} list FILE` shows the rules in one):\n"
    yield head + "\n".join(
        f"{stem}: {said or title}" for stem, (_, title, said) in zip(stems, files, strict=True)
    )
    yield head + "\n".join(
        f"{stem}: {title[:40]}" for stem, (_, title, _) in zip(stems, files, strict=True)
    )
    yield head + " ".join(stems)
    yield head + " ".join(stem.removesuffix(".rules") for stem in stems)
    domains: dict[str, int] = {}
    for path, _, _ in files:
        domain = names.axes(path).domain
        domains[domain] = domains.get(domain, 0) + 1
    listing = f"`{cos} list --files --domain NAME` lists the files of one"
    ranked = sorted(domains, key=lambda domain: (-domains[domain], domain))
    shown = len(ranked)
    while shown:
        entries = ", ".join(f"{domain} ({domains[domain]})" for domain in sorted(ranked[:shown]))
        rest = f", and {len(ranked) - shown:,} more" if shown < len(ranked) else ""
        yield f"{count(len(files), 'rule file')}, by domain; {listing}:\n{entries}{rest}"
        shown = shown * 3 // 4
    yield f"{count(len(files), 'rule file')}; `{cos} list --files` lists them."
