"""Whether a project has rules yet, and how many."""

from __future__ import annotations

from cos.store.index import Index


def rule_count(index: Index) -> int:
    return int(index.column("SELECT count(*) FROM rules")[0])


def has_own_rule_files(index: Index) -> bool:
    """Agent files and the user's personal files do not count."""
    return bool(index.rows("SELECT 1 FROM files WHERE source = 'rule-folder' LIMIT 1"))
