"""A map of the rule files, from which an agent chooses its roots."""

from __future__ import annotations

from cos.corpus import names
from cos.model import count, size_of
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def fitting(index: Index, cos: str, room: int) -> str:
    """The most telling map that fits in `room` bytes."""
    files = index.described_files()
    for text in _maps_of_files(files, cos):
        if size_of(text) <= room:
            return text
    for text in _maps_of_domains(files, cos):
        if size_of(text) <= room:
            return text
    return f"{count(len(files), 'rule file')}; `{cos} list --files` lists them."


def least_size(index: Index, cos: str, room: int) -> int:
    """The size of the shortest map that names every file, or 0 if even that does not fit."""
    size = min(map(size_of, _maps_of_files(index.described_files(), cos)))
    return size if size <= room else 0


def _maps_of_files(files: list[tuple[str, str, str]], cos: str) -> Iterator[str]:
    """Each is shorter than the one before."""
    roots = _root_names([path for path, _, _ in files])
    head = f"Rule files (`{cos} list FILE` shows the rules in one):\n"
    described = []
    titled = []
    for root, (_, title, description) in zip(roots, files, strict=True):
        described.append(f"{root}: {description or title}")
        titled.append(f"{root}: {title[:40]}")
    yield head + "\n".join(described)
    yield head + "\n".join(titled)
    yield head + " ".join(roots)
    yield head + " ".join(root.removesuffix(".rules") for root in roots)


def _root_names(paths: list[str]) -> list[str]:
    """What an agent types for each file: its name, or its path where two share a name."""
    stems = [names.stem(path) for path in paths]
    uses = dict.fromkeys(stems, 0)
    for stem in stems:
        uses[stem] += 1
    roots = []
    for stem, path in zip(stems, paths, strict=True):
        roots.append(stem if uses[stem] == 1 else path[: -len(".md")])
    return roots


def _maps_of_domains(files: list[tuple[str, str, str]], cos: str) -> Iterator[str]:
    """Each names fewer of the domains, and keeps the largest."""
    sizes: dict[str, int] = {}
    for path, _, _ in files:
        domain = names.axes(path).domain
        sizes[domain] = sizes.get(domain, 0) + 1
    largest_first = sorted(sizes, key=lambda domain: (-sizes[domain], domain))
    head = (
        f"{count(len(files), 'rule file')}, by domain; "
        f"`{cos} list --files --domain NAME` lists the files of one:\n"
    )
    shown = len(largest_first)
    while shown:
        entries = [f"{domain} ({sizes[domain]})" for domain in sorted(largest_first[:shown])]
        if shown < len(largest_first):
            entries.append(f"and {len(largest_first) - shown:,} more")
        yield head + ", ".join(entries)
        shown = shown * 3 // 4
