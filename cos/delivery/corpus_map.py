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
    names_alone = _names_alone(files, cos)
    # Where not even the names fit, nothing needs measuring.
    if size_of(names_alone) <= room:
        maps: list[str] = index.derived(
            f"maps for {cos}", lambda: list(_maps_with_sizes(index, files, cos))
        )
        for text in maps:
            if size_of(text) <= room:
                return text
        return names_alone
    for text in _maps_of_domains(files, cos):
        if size_of(text) <= room:
            return text
    return f"{count(len(files), 'rule file')}; `{cos} list --files` lists them."


def least_size(index: Index, cos: str, room: int) -> int:
    """The size of the shortest map that names every file, or 0 if even that does not fit."""
    size = size_of(_names_alone(index.described_files(), cos))
    return size if size <= room else 0


def _names_alone(files: list[tuple[str, str, str]], cos: str) -> str:
    roots = _root_names([path for path, _, _ in files])
    listed = " ".join(root.removesuffix(".rules") for root in roots)
    return f"Rule files (`{cos} list FILE` shows the rules in one):\n{listed}"


def _maps_with_sizes(index: Index, files: list[tuple[str, str, str]], cos: str) -> Iterator[str]:
    """Each tells less than the one before."""
    from cos.delivery import sizes

    measured = sizes.measure_files(index)
    roots = _root_names([path for path, _, _ in files])
    named = []
    titled = []
    described = []
    headings = []
    ids = []
    for root, (path, title, description) in zip(roots, files, strict=True):
        entry = f"{root} ({sizes.shown(measured[path].size)})"
        named.append(entry)
        titled.append(f"{entry}: {title[:40]}")
        described.append(f"{entry}: {description or title}")
        with_titles = ""
        without_titles = ""
        for heading in measured[path].headings:
            line = f"\n  {heading.id} ({sizes.shown(heading.size)})"
            with_titles += f"{line}: {heading.title[:60]}"
            without_titles += line
        headings.append(with_titles)
        ids.append(without_titles)
    head = f"Rule files, with the bytes that each loads (`{cos} list FILE` shows its rules)"
    for entries, parts in ((described, headings), (titled, headings), (titled, ids), (named, ids)):
        lines = [entry + part for entry, part in zip(entries, parts, strict=True)]
        advice = ""
        if any(parts):
            advice = ". Of a large file, name only the indented rules that you need"
        yield f"{head}{advice}:\n" + "\n".join(lines)
    yield f"{head}:\n" + "\n".join(titled)
    yield f"{head}:\n" + " ".join(named)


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
