"""The AGENTS.md files that Codex loads by itself."""

from __future__ import annotations

from cos.hosts import log
from cos.hosts.base import text_of
from cos.hosts.codex import HEAD

_KIND = "agents_md.instructions"
_MOST_BYTES = 32_768  # The default of `project_doc_max_bytes`, for all the files together.


def cut(texts: list[str]) -> list[str]:
    left = _MOST_BYTES
    kept = []
    for text in texts:
        data = text.encode()[:left]
        left -= len(data)
        kept.append(data.decode(errors="ignore"))
    return kept


def in_rollout(rollout: str) -> list[str]:
    """The latest that Codex has sent. They stand before all that the model has written since."""
    for _, line in log.backward(rollout):
        is_compaction = b'"compacted"' in line[:HEAD]
        if not (is_compaction or (b'"response_item"' in line[:HEAD] and _KIND.encode() in line)):
            continue
        payload = log.row_of(line).get("payload")
        items = log.dig(payload, "replacement_history") if is_compaction else [payload]
        texts = list(map(_instructions, items)) if isinstance(items, list) else []
        if is_compaction or any(texts):
            return list(filter(None, texts))
    return []


def _instructions(item: object) -> str:
    kinds = log.dig(item, "internal_chat_message_metadata_passthrough", "content_item_kinds")
    if isinstance(kinds, list) and _KIND in kinds:
        return text_of(log.dig(item, "content"))
    return ""
