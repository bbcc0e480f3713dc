"""A map of the rule files, from which an agent chooses its roots."""

from __future__ import annotations

from cos.corpus import names
from cos.model import count, size_of
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_FEW_FILES = 8


def fitting(index: Index, cos: str, room: int) -> str:
    """The most telling map that fits in `room` bytes."""
    names_alone = _names_alone(index, cos)
    if not names_alone:
        return ""
    # Where not even the names fit, nothing needs measuring.
    if size_of(names_alone) <= room:
        maps: list[str] = index.derived(
            f"maps for {cos}", lambda: list(_maps_with_sizes(index, cos))
        )
        for text in maps:
            if size_of(text) <= room:
                return text
        return names_alone
    files = _to_choose_from(index)
    for text in _maps_of_domains(files, cos):
        if size_of(text) <= room:
            return text
    return f"{count(len(files), 'rule file')}; `{cos} list --files` lists them."


def least_size(index: Index, cos: str, room: int) -> int:
    """The size of the shortest map that names every file, or 0 if even that does not fit."""
    size = size_of(_names_alone(index, cos))
    return size if size <= room else 0


def _to_choose_from(index: Index) -> list[tuple[str, str, str]]:
    """Among many files, those whose rules all come by themselves would only cost tokens."""
    files = index.described_files()
    if len(files) <= _FEW_FILES and not index.has_agent_files:
        return files
    from cos.delivery import on_request

    wanted = set(on_request.files(index))
    return [described for described in files if described[0] in wanted]


def _names_alone(index: Index, cos: str) -> str:
    """Empty if there is no file to choose from."""

    def compute() -> str:
        roots = _root_names(index, _to_choose_from(index))
        if not roots:
            return ""
        listed = " ".join(root.removesuffix(".rules") for root in roots)
        return f"Rule files (`{cos} list FILE` shows the rules in one):\n{listed}"

    text: str = index.derived(f"names for {cos}", compute)
    return text


def _maps_with_sizes(index: Index, cos: str) -> Iterator[str]:
    """Each tells less than the one before."""
    from cos.delivery import sizes

    files = _to_choose_from(index)
    measured = sizes.measure_files(index)
    roots = _root_names(index, files)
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
    head = f"Rule files and their bytes (`{cos} list FILE` shows more)"
    for entries, parts in ((described, headings), (titled, headings), (titled, ids), (named, ids)):
        lines = [entry + part for entry, part in zip(entries, parts, strict=True)]
        advice = ""
        if any(parts):
            advice = ". Of a large file, name only the indented rules that you need"
        yield f"{head}{advice}:\n" + "\n".join(lines)
    yield f"{head}:\n" + "\n".join(titled)
    yield f"{head}:\n" + " ".join(named)


def _root_names(index: Index, files: list[tuple[str, str, str]]) -> list[str]:
    """What an agent types for each file: its name, or its path where two share a name."""
    stems = {path: names.stem(path) for path, _, _ in index.described_files()}
    uses = dict.fromkeys(stems.values(), 0)
    for stem in stems.values():
        uses[stem] += 1
    roots = []
    for path, _, _ in files:
        roots.append(stems[path] if uses[stems[path]] == 1 else path.removesuffix(".md"))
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
