"""What the authoring commands and `cos check` ask the index."""

from __future__ import annotations

from cos.model import Rule
from cos.store import host_files
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import AgentFile, RuleSource

    GlobRow = tuple[str, int, str, str, str, str, str]  # A file, a line and a `Glob`'s fields.

_IN_PROJECT = "file NOT IN (SELECT path FROM files WHERE source = 'personal')"
_OF_A_SOURCE = "file IN (SELECT path FROM files WHERE source = ?)"


def total_size(index: Index) -> int:
    return int(index.column("SELECT total(size) FROM rules")[0])


def project_ids(index: Index) -> set[str]:
    """Without the personal rules."""
    return set(index.column(f"SELECT id FROM rules WHERE {_IN_PROJECT}"))


def ids_in_file(index: Index, file: str) -> list[str]:
    return index.column("SELECT id FROM rules WHERE file = ? ORDER BY line", file)


def rules_numbered(index: Index, numbers: list[int]) -> list[Rule]:
    """The rules that a search found, in the order given."""
    rules = []
    for number in numbers:
        rules += index.select("number = ?", number)
    return rules


def project_rules_saying(index: Index, title: str, text: str) -> list[Rule]:
    return index.select(f"title = ? AND text = ? AND {_IN_PROJECT}", title, text)


def authorities(index: Index) -> list[Rule]:
    """The rules that own what they say: not retired, and no context, drift or projection.

    Agent files repeat each other for different tools, and `cos curate` deals with that.
    """
    return index.select("file_class = 'rules' AND replaced_by = '' AND source != 'agent-file'")


def rules_sharing_an_id(index: Index) -> list[Rule]:
    """In file order, and without their text."""
    shared = "id IN (SELECT id FROM rules GROUP BY id HAVING count(*) > 1)"
    return index.select(shared, text=False)


def unattended_variants(index: Index) -> list[Rule]:
    """The rules that read differently in an unattended run, without their text."""
    return index.select(table="unattended", text=False)


def dependencies(index: Index) -> list[tuple[str, str, str, int, int]]:
    """The file, source, target, line and column of each `[#id]` in a rule's text."""
    return index.rows("SELECT file, source, target, line, column FROM mentions")


def required_by(index: Index, rule_id: str) -> list[str]:
    return index.column("SELECT DISTINCT source FROM mentions WHERE target = ? ORDER BY 1", rule_id)


def project_files_naming(index: Index, rule_id: str) -> list[str]:
    """The rule files that may link to a rule or depend on it. One can be listed twice."""
    linking = f"SELECT DISTINCT file FROM rules WHERE instr(lower(text), ?) AND {_IN_PROJECT}"
    depending = f"SELECT DISTINCT file FROM mentions WHERE target = ? AND {_IN_PROJECT}"
    return index.column(linking, f"#{rule_id}") + index.column(depending, rule_id)


def scopes(index: Index) -> list[tuple[str, str]]:
    """Each rule that loads with no root, with what loads it: `always`, a glob or a command."""
    return index.rows(
        "SELECT rule, 'always' FROM always"
        " UNION SELECT rule, pattern FROM globs"
        " UNION SELECT rule, words FROM commands"
    )


def written_globs(index: Index, source: RuleSource) -> list[GlobRow]:
    """The globs that someone wrote, and not those that follow from a file's place."""
    return index.rows(
        "SELECT DISTINCT file, line, pattern, folder, suffix, regex, alternative FROM globs"
        f" WHERE line > 0 AND {_OF_A_SOURCE}",
        source,
    )


def globs_of(index: Index, rule: Rule) -> list[tuple[str, str, str, str]]:
    """The folder, suffix, regex and alternative of a rule's own globs, or else of its file's."""
    query = "SELECT folder, suffix, regex, alternative FROM globs WHERE rule = ? AND line > ?"
    own = index.rows(query, rule.id, rule.line)
    # A file that always loads may have globs too, if a folder holds a link to it.
    if own or rule.id in index.always():
        return own
    return index.rows(query, rule.id, -1)


def links(index: Index, source: RuleSource) -> list[tuple[str, int, int, str, bool]]:
    """The file, line, column and path of each link, and whether that starts at the root."""
    return index.rows(
        f"SELECT file, line, column, path, from_root FROM links WHERE {_OF_A_SOURCE}"
        " ORDER BY file, line, column",
        source,
    )


def texts_quoting_a_path(index: Index, source: RuleSource) -> list[tuple[str, str]]:
    """The file and text of the rules that have a slash between backticks."""
    return index.rows(
        f"SELECT file, text FROM rules WHERE text LIKE '%`%/%`%' AND {_OF_A_SOURCE}"
        " ORDER BY file, line",
        source,
    )


def agent_files(index: Index) -> list[AgentFile]:
    """Of every folder. In the owner's index, those of every tool."""
    return host_files.of_folders(index, index.column("SELECT DISTINCT folder FROM host_files"))


def searched_folders(index: Index) -> list[str]:
    """Those below the root in which agent files were last looked for, each with its slash."""
    return index.column("SELECT name FROM tree WHERE name LIKE '%/'")
