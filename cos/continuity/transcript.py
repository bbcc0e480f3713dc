"""The core of a conversation: what was said, word for word, and which files were changed."""

from __future__ import annotations

import os
from typing import Any

from cos import hosts
from cos.hosts import transcripts
from cos.hosts.transcripts.conversation import Conversation, Entry
from cos.masking import masked
from cos.model import BYTES_PER_TOKEN, CosError, count, size_of, some, tokens
from cos.project import Project, within
from cos.store import agents
from cos.store.ledger import Ledger

_LABELS = {"user": "[user]", "agent": "[agent]", "compaction": "[the context was compacted here]"}
_FRAME = 300  # Bytes for the first line, and for saying what went.
_UNLIMITED = 1 << 60


def locate(project: Project, wanted: str) -> str:
    """A file, or the transcript of the session whose id starts this way."""
    if os.path.isfile(wanted):
        return wanted
    found = _known_transcripts(project, wanted) | _hosts_transcripts(wanted)
    if not found:
        raise CosError(
            f"no file is called {wanted}, and no session's id starts so",
            "`cos report` lists sessions",
        )
    if len(found) > 1:
        names = some(sorted(map(os.path.basename, found)))
        raise CosError(f"several sessions start with {wanted}: {names}", "give more of the id")
    return found.pop()


def _known_transcripts(project: Project, start: str) -> set[str]:
    ledger = Ledger.existing(project)
    if ledger is None:
        return set()
    paths = [agent.transcript for agent in agents.starting_with(ledger, start)]
    return set(map(os.path.realpath, filter(os.path.isfile, paths)))


def _hosts_transcripts(start: str) -> set[str]:
    """A session that ran without the hooks is only in its host's own folder."""
    found: set[str] = set()
    if not start or os.sep in start:
        return found
    for host in map(hosts.named, hosts.NAMES):
        for path in host.find_transcripts(start):
            found.add(path if host.keeps(path) else os.path.realpath(path))
    return found


def body(path: str, root: str, budget: int) -> dict[str, Any]:
    """`budget` is in tokens; 0 keeps everything."""
    conversation = transcripts.read(path)
    room = _UNLIMITED
    if budget:
        room = budget * BYTES_PER_TOKEN - _FRAME
    changed = _changed_paths(conversation, root)
    # The paths get at most a quarter of the room, and the oldest go first.
    listed = changed
    while listed and _size_of_list(listed) > room // 4:
        keep = len(listed) * 3 // 4
        listed = listed[len(listed) - keep :]
    entries, dropped = _fitted(conversation, room - _size_of_list(listed))
    if len(listed) < len(changed):
        dropped["paths"] = len(changed) - len(listed)
    found = {
        "session": conversation.session,
        "entries": entries,
        "changed": listed,
        "dropped": dropped,
    }
    return found | {
        "tokens": tokens(size_of(as_text(found))),
        "source_tokens": tokens(conversation.source_bytes),
    }


def _changed_paths(conversation: Conversation, root: str) -> list[str]:
    base = conversation.cwd
    if within(base, root):
        base = root
    found = []
    for path in dict.fromkeys(path for _, path in conversation.changes):
        if base and within(path, base):
            path = os.path.relpath(path, base)
        found.append(masked(path))
    return found


def _size_of_list(paths: list[str]) -> int:
    return sum(size_of(path) + len(", ") for path in paths)


def _cost(entry: Entry) -> int:
    return entry.size + len(_LABELS[entry.kind]) + 3  # With its line breaks.


def _fitted(conversation: Conversation, room: int) -> tuple[list[dict[str, str]], dict[str, int]]:
    """The entries that fit, and how many of each kind were dropped.

    The agent's words go before the user's, and the oldest first. The user's first and latest
    messages always stay, and are shortened if they alone are too long.
    """
    entries = conversation.entries
    positions: dict[str, list[int]] = {kind: [] for kind in _LABELS}
    for at, entry in enumerate(entries):
        positions[entry.kind].append(at)
    ends = set(positions["user"][:1] + positions["user"][-1:])

    excess = sum(map(_cost, entries)) - room
    gone = set()
    dropped = {"agent": 0, "user": 0}
    for kind in ("agent", "compaction", "user"):
        for at in positions[kind]:
            if excess > 0 and at not in ends:
                excess -= _cost(entries[at])
                gone.add(at)
                dropped[kind] = dropped.get(kind, 0) + 1

    kept = []
    for at, entry in enumerate(entries):
        if at in gone:
            continue
        text = masked(conversation.text(entry))
        if excess > 0:
            text = _shortened(text, _share(room, [entries[end] for end in ends]))
        kept.append({"kind": entry.kind, "text": text})
    return kept, dropped


def _share(room: int, entries: list[Entry]) -> int:
    """The room for each of one or two entries. What a short one leaves goes to the other."""
    smallest = min(map(_cost, entries))
    return max(room // len(entries), room - smallest * (len(entries) - 1))


def _shortened(text: str, most: int) -> str:
    data = text.encode()
    half = max(20, most // 2 - 40)  # The line about the cut needs room too.
    if len(data) <= max(most, 2 * half):
        return text
    head = data[:half].decode(errors="ignore")
    tail = data[-half:].decode(errors="ignore")
    return f"{head}\n[{len(data) - 2 * half:,} bytes of this message are left out]\n{tail}"


def as_text(found: dict[str, Any]) -> str:
    nouns = {"agent": "agent message", "user": "user message", "paths": "changed path"}
    left_out = []
    for kind, number in found["dropped"].items():
        if number and kind in nouns:
            left_out.append(count(number, nouns[kind]))
    parts = []
    if left_out:
        parts.append(f"Left out to fit the budget, oldest first: {', '.join(left_out)}.")
    for entry in found["entries"]:
        parts.append(f"{_LABELS[entry['kind']]}\n{entry['text']}".rstrip("\n"))
    parts.append(f"[changed files]\n{', '.join(found['changed']) or 'none'}")
    return "\n\n".join(parts)
