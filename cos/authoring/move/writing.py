"""Writing a move's files so that an interrupted run loses nothing, and the next one ends it."""

from __future__ import annotations

import json
import os

from cos.authoring.editing import text_to_edit
from cos.files import read_text, write_raw, write_text
from cos.store.index import Index


def _journal(index: Index) -> str:
    """The root's inode keeps a journal that came with a repository from being carried out."""
    inode = os.stat(index.project.root).st_ino
    return os.path.join(index.project.cache, f"move-{inode}.json")


def write(index: Index, rule_id: str, texts: dict[str, str]) -> None:
    changes = [(file, text_to_edit(index, file), text) for file, text in texts.items()]
    journal = _journal(index)
    write_raw(journal, json.dumps({"rule": rule_id, "changes": changes}))
    for file, text in texts.items():
        write_text(index.project.inside(file), text)
    os.unlink(journal)


def finish(index: Index) -> tuple[str, list[str]] | None:
    """End an interrupted move. Returns its rule and its files, if there was one."""
    journal = _journal(index)
    if not os.path.exists(journal):
        return None
    noted = json.loads(read_text(journal, limit=None))
    left = {}
    is_untouched = True
    for file, before, after in noted["changes"]:
        present = text_to_edit(index, file)
        if present == before:
            left[file] = after
        elif present != after:
            is_untouched = False
    # If someone has edited the files since, or has undone the move, their work stands.
    has_begun = len(left) < len(noted["changes"])
    if not (is_untouched and has_begun):
        os.unlink(journal)
        return None
    for file, text in left.items():
        write_text(index.project.inside(file), text)
    os.unlink(journal)
    return noted["rule"], [file for file, _, _ in noted["changes"]]
