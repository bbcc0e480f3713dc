"""The tagged list items in the index."""

from __future__ import annotations

from cos.model import TaggedItem
from cos.store.index import Index


def by_rule(index: Index) -> dict[str, list[TaggedItem]]:
    """Each rule that has some, with its items in their order."""
    found: dict[str, list[TaggedItem]] = {}
    sql = f"SELECT {', '.join(TaggedItem.names)} FROM items ORDER BY file, line"
    for row in index.rows(sql):
        item = TaggedItem(*row)
        found.setdefault(item.rule, []).append(item.but(tags=tuple(str(item.tags).split())))
    return found


def on_trial(index: Index) -> list[TaggedItem]:
    """The `[try]` items of current rules. Those of a `[try]` rule wait for the rule itself."""
    sql = "SELECT id FROM rules WHERE replaced_by = '' AND NOT instr(tags, 'try')"
    found = by_rule(index)
    if not found:
        return []
    settled = set(index.column(sql))
    every = [item for items in found.values() for item in items]
    return [item for item in every if "try" in item.tags and item.rule in settled]
