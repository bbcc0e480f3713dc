"""The decision-bearing body of a conversation: what was said, word for word, and what was changed."""

from __future__ import annotations

import glob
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


def locate(project: Project, wanted: str) -> str:
    """A file, or the transcript of the session whose id starts this way."""
    if os.path.isfile(wanted):
        return wanted
    ledger = Ledger.existing(project)
    known = agents.starting_with(ledger, wanted) if ledger else []
    found = {
        os.path.realpath(agent.transcript) for agent in known if os.path.isfile(agent.transcript)
    }
    for host in map(hosts.named, hosts.NAMES) if wanted and os.sep not in wanted else ():
        pattern = os.path.join(
            glob.escape(host.user_folder()), host.transcripts.format(glob.escape(wanted))
        )
        found.update(map(os.path.realpath, glob.glob(pattern)))
    if not found:
        raise CosError(
            f"no file is called {wanted}, and no session's id starts so",
            "`cos report` lists sessions",
        )
    if len(found) > 1:
        raise CosError(
            f"several sessions start with {wanted}: {some(sorted(map(os.path.basename, found)))}",
            "give more of the id",
        )
    return found.pop()


def body(path: str, root: str, budget: int) -> dict[str, Any]:
    """`budget` is in tokens; 0 keeps everything."""
    conversation = transcripts.read(path)
    base = root if within(conversation.cwd, root) else conversation.cwd
    paths = dict.fromkeys(one for _, one in conversation.changes)
    changed = [
        masked(os.path.relpath(one, base) if base and within(one, base) else one) for one in paths
    ]
    room = budget * BYTES_PER_TOKEN - _FRAME if budget else 1 << 60
    listed = len(changed)
    while (
        listing := sum(size_of(one) + 2 for one in changed[len(changed) - listed :])
    ) > room // 4 and listed:
        listed = listed * 3 // 4
    entries, dropped = _within(conversation, room - listing)
    if listed < len(changed):
        dropped["paths"] = len(changed) - listed
    found = {
        "session": conversation.session,
        "entries": entries,
        "changed": changed[len(changed) - listed :],
        "dropped": dropped,
    }
    return found | {
        "tokens": tokens(size_of(as_text(found))),
        "source_tokens": tokens(conversation.source_bytes),
    }


def _cost(entry: Entry) -> int:
    return entry.size + len(_LABELS[entry.kind]) + 3


def _within(conversation: Conversation, room: int) -> tuple[list[dict[str, str]], dict[str, int]]:
    """The agent's words go before the user's, the oldest layer first. The user's first and latest go last."""
    entries = conversation.entries
    by_kind = {
        kind: [at for at, entry in enumerate(entries) if entry.kind == kind] for kind in _LABELS
    }
    ends = set(by_kind["user"][:1] + by_kind["user"][-1:])
    over, gone = sum(map(_cost, entries)) - room, set()
    dropped = {"agent": 0, "user": 0}
    for at in (*by_kind["agent"], *by_kind["compaction"], *by_kind["user"]):
        if over > 0 and at not in ends:
            over -= _cost(entries[at])
            gone.add(at)
            dropped[entries[at].kind] = dropped.get(entries[at].kind, 0) + 1
    smallest = min((_cost(entries[at]) for at in ends), default=0)
    most = max(room // len(ends), room - smallest * (len(ends) - 1)) if over > 0 and ends else room
    kept = []
    for entry in (entry for at, entry in enumerate(entries) if at not in gone):
        text = masked(conversation.text(entry))
        kept.append({"kind": entry.kind, "text": _shortened(text, most) if over > 0 else text})
    return kept, dropped


def _shortened(text: str, most: int) -> str:
    data, half = text.encode(), max(20, most // 2 - 40)
    if len(data) <= max(most, 2 * half):
        return text
    head, tail = (part.decode(errors="ignore") for part in (data[:half], data[-half:]))
    return f"{head}\n[{len(data) - 2 * half:,} bytes of this message are left out]\n{tail}"


def as_text(found: dict[str, Any]) -> str:
    nouns = {"agent": "agent message", "user": "user message", "paths": "changed path"}
    went = [
        count(number, nouns[kind])
        for kind, number in found["dropped"].items()
        if number and kind in nouns
    ]
    parts = [f"Left out to fit the budget, oldest first: {', '.join(went)}."] if went else []
    parts += [
        f"{_LABELS[entry['kind']]}\n{entry['text']}".rstrip("\n") for entry in found["entries"]
    ]
    return "\n\n".join([*parts, f"[changed files]\n{', '.join(found['changed']) or 'none'}"])
