"""What a patch in Codex's format does to each file."""

from __future__ import annotations

from cos.hosts.drafts import Draft, Hunk, Hunks, Removal, Whole

_MARKERS = ("*** Add File:", "*** Update File:", "*** Delete File:")


def drafts(patch: str) -> list[Draft]:
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        if line.strip().startswith(_MARKERS):
            marker, _, path = line.strip().partition(":")
            sections.append((marker.split()[1], path.strip(), []))
        elif line.strip() == "*** End Patch":
            break
        elif sections:
            sections[-1][2].append(line)
    return [_draft(action, path, lines) for action, path, lines in sections]


def _draft(action: str, path: str, lines: list[str]) -> Draft:
    if action == "Delete":
        return Draft(path, Removal())
    if action == "Add":
        return Draft(path, Whole("".join(f"{line[1:]}\n" for line in lines if line[:1] == "+")))
    moves_to = ""
    hunks = [Hunk("", (), ())]
    for line in lines:
        last = hunks[-1]
        if line.startswith("*** Move to:"):
            moves_to = line.partition(":")[2].strip()
        elif line.startswith("@@"):
            hunks.append(Hunk(line.removeprefix("@@").strip(), (), ()))
        elif line.startswith("+"):
            hunks[-1] = last.but(new=(*last.new, line[1:]))
        elif line.startswith("-"):
            hunks[-1] = last.but(old=(*last.old, line[1:]))
        elif not line.startswith("***"):
            hunks[-1] = last.but(old=(*last.old, line[1:]), new=(*last.new, line[1:]))
    return Draft(path, Hunks(tuple(hunk for hunk in hunks if hunk.old or hunk.new)), moves_to)
