"""The files that a patch touches."""

from __future__ import annotations

_MARKERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def paths(patch: str) -> tuple[str, ...]:
    """For a patch in Codex's format."""
    found = []
    for line in patch.split("\n"):
        # Codex trims a line before it looks for a marker. An added line starts with a plus.
        if not line.strip().startswith(_MARKERS):
            continue
        path = line.partition(":")[2].strip()
        if path:
            found.append(path)
    return tuple(found)


def diff_paths(diff: str, strip: int) -> list[str]:
    """For a unified diff, without the first `strip` folders of each path."""
    found = []
    previous = ""
    for line in diff.splitlines():
        if previous.startswith("--- ") and line.startswith("+++ "):
            found += [_header_path(previous, strip), _header_path(line, strip)]
        elif line.startswith(("rename from ", "rename to ")):
            found.append(line.split(" ", 2)[2])
        previous = line
    return [path for path in found if path]


def _header_path(header: str, strip: int) -> str:
    path = header[4:].partition("\t")[0].strip('" ')
    if path == "/dev/null":
        return ""
    return path.split("/", strip)[-1]
