"""How rules lead to each other, read without their texts."""

from __future__ import annotations

import json

from cos.store.index import EACH, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    # A rule's file, line and id, whether it is delivered, and the ids that it leads to, with
    # white space between them. A plain tuple, because every edit check reads hundreds.
    Edges = tuple[str, int, str, bool, str]

# A retired rule leads to its replacement alone.
_ATTENDED = f"""
    SELECT file, line, id, replaced_by = '',
        CASE WHEN replaced_by != '' THEN replaced_by ELSE children || requires END
    FROM rules WHERE id IN {EACH}
"""
# A withheld rule leads to its children alone, and a withheld tagged item leads nowhere.
_WITHHELD = "(instr(rules.tags, 'try') OR instr(rules.tags, 'useful'))"
_UNATTENDED = f"""
    SELECT file, line, id, rules.replaced_by = '' AND NOT {_WITHHELD},
        CASE
            WHEN rules.replaced_by != '' THEN rules.replaced_by
            WHEN {_WITHHELD} THEN rules.children
            ELSE coalesce(cut.children || cut.requires, rules.children || rules.requires)
        END
    FROM rules LEFT JOIN unattended AS cut USING (id, file, line) WHERE id IN {EACH}
"""


def edges(index: Index, ids: Iterable[str], unattended: bool) -> list[Edges]:
    """Every definition of these ids, in file order."""
    query = _UNATTENDED if unattended else _ATTENDED
    return sorted(index.rows(query, json.dumps(list(ids))))


def children_of_textless(index: Index, ids: Iterable[str]) -> list[str]:
    """The children of those among these rules that are only a title."""
    query = f"SELECT children FROM rules WHERE id IN {EACH} AND size = 0"
    return "".join(index.column(query, json.dumps(list(ids)))).split()


def weighed_edges(index: Index) -> list[tuple[str, str, str, str, int, str]]:
    """Each rule's file, id, title and parent, the bytes that it delivers, and where it leads."""
    return index.rows(
        """SELECT file, id, title, parent,
            CASE WHEN replaced_by != '' THEN 0 ELSE size END,
            CASE WHEN replaced_by != '' THEN replaced_by ELSE children || requires END
        FROM rules ORDER BY file, line"""
    )


def triggered(index: Index) -> list[str]:
    """The rules that name a path or a command."""
    return index.column("SELECT rule FROM globs UNION SELECT rule FROM commands")


def files_with_other_rules(index: Index, ids: Iterable[str]) -> list[str]:
    """Those in which another rule than these says something that an agent should follow."""
    query = f"""SELECT DISTINCT file FROM rules WHERE id NOT IN {EACH} AND replaced_by = ''
        AND file_class NOT IN ('drift', 'projection') AND (text != '' OR children = '')"""
    return index.column(query, json.dumps(list(ids)))


def governed_commands(index: Index) -> list[str]:
    """The first words of each command that a rule names."""
    return index.column("SELECT DISTINCT words FROM commands")
