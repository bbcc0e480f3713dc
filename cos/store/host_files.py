"""What the index knows of the files that a host loads by itself."""

from __future__ import annotations

import json

from cos.model import AgentFile, Rule
from cos.store.index import EACH, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def of_folders(index: Index, folders: list[str]) -> list[AgentFile]:
    """The outermost first."""
    query = f"SELECT fields FROM host_files WHERE folder IN {EACH} ORDER BY length(folder), rowid"
    found = []
    for fields in index.column(query, json.dumps(folders)):
        name, kind, folder, origins, homes, regexes = json.loads(fields)
        found.append(AgentFile(name, kind, folder, tuple(origins), tuple(homes), tuple(regexes)))
    return found


def watched_folders(index: Index) -> list[str]:
    """Those that have an agent file, for any tool."""
    return index.column("SELECT DISTINCT folder FROM watched WHERE role = 'agent-file' ORDER BY 1")


def ids_in(index: Index, files: Iterable[str]) -> list[str]:
    return index.column(f"SELECT id FROM rules WHERE file IN {EACH}", json.dumps(list(files)))


def true_copies(index: Index, rules: Iterable[Rule]) -> set[str]:
    """The adopted ones among these that say just what their sources say."""
    ids = json.dumps([rule.id for rule in rules])
    return set(index.column(f"SELECT rule FROM true_copies WHERE rule IN {EACH}", ids))


def watched(index: Index, *roles: str) -> list[str]:
    """See `cos.store.watch.Role`."""
    return index.column(
        f"SELECT DISTINCT name FROM watched WHERE role IN {EACH}", json.dumps(roles)
    )
