"""Commands that look at the corpus. They record nothing."""

import os
from collections import Counter
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from cos import project
from cos.authoring import listing
from cos.cli.options import AsJson, Paths, Roots, RuleId, rule_ids
from cos.delivery import render, roots, sizes
from cos.model import Rule, TaggedItem, Task, UsageError, count, some
from cos.store import authoring as queries
from cos.store import lookup
from cos.store.index import Index
from cos.terminal import print_json, print_table, say


def list_(
    under: Roots = None,
    domain: Annotated[
        str, Option(metavar="NAME", help="Only this first axis of the file name.")
    ] = "",
    kind: Annotated[str, Option(metavar="NAME", help="Only this second axis.")] = "",
    class_: Annotated[
        listing.FileClass | None, Option("--class", case_sensitive=False, help="Only this class.")
    ] = None,
    tag: Annotated[
        list[listing.Tag] | None,
        Option(case_sensitive=False, help="Only rules and list items with this tag."),
    ] = None,
    path: Paths = None,
    files: Annotated[bool, Option("--files", help="One row for each file.")] = False,
    json_: AsJson = False,
) -> None:
    """List rules, all or those under some roots, with the bytes that each would load.

    Example: `cos list --domain ui --tag required`
    """
    chosen = listing.Filter(
        under or [], domain.lower(), kind.lower(), class_, tag or [], path or []
    )
    index = Index(project.find())
    rules = listing.select(index, chosen)
    if files:
        _print_files(rules, sizes.of_files(index), json_)
        return
    loads = sizes.of_rules(index)
    items = listing.matching_items(index, chosen.tags)
    if json_:
        print_json([_rule_json(rule, loads[rule.id], items.get(rule.id, [])) for rule in rules])
    else:
        _print_rules(rules, loads, items if chosen.tags else {})


def _rule_json(rule: Rule, loads: int | None, items: list[TaggedItem]) -> dict[str, object]:
    return render.listing_json(rule) | {"loads": loads, "items": list(map(render.item_json, items))}


def _print_files(rules: list[Rule], measured: dict[str, sizes.FileSize], json_: bool) -> None:
    counts = Counter(rule.file for rule in rules)
    titles: dict[str, str] = {}
    for rule in rules:
        titles.setdefault(rule.file, rule.title)  # A file goes by the title of its first rule.
    if json_:
        files = []
        for file, title in titles.items():
            summary = {"file": file, "rules": counts[file], "title": title}
            files.append(summary | _size_json(measured[file]))
        print_json(files)
        return
    rows: list[tuple[object, ...]] = []
    for file, title in titles.items():
        rows.append((file, counts[file], title, _cell(measured[file].size)))
        for heading in measured[file].headings:
            rows.append((f"  {heading.id}", "", f"  {heading.title}", _cell(heading.size)))
    print_table("", ("file", "rules", "title", "loads"), rows)


def _size_json(file: sizes.FileSize) -> dict[str, object]:
    headings = [{"id": one.id, "title": one.title, "loads": one.size} for one in file.headings]
    return {"loads": file.size, "headings": headings}


def _cell(size: int | None) -> int | str:
    if size is None:
        return sizes.shown(size)
    return size


def _print_rules(
    rules: list[Rule], loads: dict[str, int | None], items: dict[str, list[TaggedItem]]
) -> None:
    rows: list[tuple[object, ...]] = []
    for rule in rules:
        indent = "  " * len(rule.trail)
        tags = "retired" if rule.replaced_by else " ".join(rule.tags)
        rows.append((rule.id, indent + rule.title, tags, rule.size, _cell(loads[rule.id])))
        for item in items.get(rule.id, []):
            rows.append((rule.id, f"{indent}  - {item.words[:200]}", " ".join(item.tags), "", ""))
    print_table("", ("id", "title", "tags", "bytes", "loads"), rows)


def index(json_: AsJson = False) -> None:
    """Bring the index up to date ahead of time. With the extra `semantic`, also fetch the model
    and embed.
    """
    from cos.store import search, vectors

    compiled = Index(project.find())
    search.prepare(compiled)
    rules = lookup.rule_count(compiled)
    model = compiled.settings.route_model
    embedded = None
    if model and rules and vectors.is_available():
        embedded = vectors.build(compiled)
    indexed = f"Indexed {count(rules, 'rule')}"
    if json_:
        print_json({"rules": rules, "embedded": embedded})
    elif embedded is None:
        say(f"{indexed}. Routing uses keywords; the extra `semantic` adds meaning.")
    else:
        say(f"{indexed}, and embedded {embedded:,} with {model}.")


def show(rule_id: RuleId, json_: AsJson = False) -> None:
    """Show one rule, with what it leads to and what requires it.

    Example: `cos show net:retry`
    """
    index = Index(project.find())
    rule = listing.current(index, roots.one_rule(index, rule_id))
    required_by = queries.required_by(index, rule.id)
    if json_:
        print_json(
            render.listing_json(rule)
            | {"text": rule.text, "children": rule.children, "required_by": required_by}
        )
        return
    with_line = rule.but(file=f"{rule.file}:{rule.line}")
    print(render.rule_text(with_line, None, ()), end="\n\n")
    neighbours = {"Children": rule.children, "Requires": rule.requires, "Required by": required_by}
    for label, ids in neighbours.items():
        if ids:
            print(f"{label}: {', '.join(ids)}")


def why(
    rule_id: RuleId,
    more: Roots = None,
    from_: Annotated[
        list[str] | None, Option("--from", metavar="ROOT", help="The roots to start from.")
    ] = None,
    path: Paths = None,
    json_: AsJson = False,
) -> int:
    """Show the shortest chain from some roots to a rule. Exits 1 if there is none.

    Example: `cos why log:structured --from net:calls`
    """
    from cos.authoring import lineage

    index = Index(project.find())
    rule = listing.current(index, roots.one_rule(index, rule_id))
    if not (from_ or more or path):
        raise UsageError(
            "say where the closure starts, with --from or --path",
            f"`cos impact {rule.id}` shows all that loads it",
        )
    # `--from a b` gives the option only a, and leaves b as an argument.
    starts = roots.resolve(index, (from_ or []) + (more or []))
    paths = roots.project_paths(index, path or (), os.getcwd())
    chain = lineage.why(index, rule, Task(roots=tuple(starts), paths=tuple(paths)))
    if json_:
        print_json({"id": rule.id, "chain": chain})
    elif chain:
        for step in chain:
            print(f"{step['kind']:>8}  {step['id']}")
    else:
        say(f"{rule.id} is not in that closure. `cos impact {rule.id}` shows what loads it.")
    return int(not chain)


def impact(
    rule_id: Annotated[
        str, Argument(metavar="ID", help="A rule's id.", autocompletion=rule_ids)
    ] = "",
    since: Annotated[
        str, Option(metavar="REF", help="Instead, show the closures that this branch changes.")
    ] = "",
    json_: AsJson = False,
) -> None:
    """Show what loads a rule, and what would drop out of those closures without it.

    Examples: `cos impact log:structured`, `cos impact --since main`
    """
    if not (rule_id or since):
        raise UsageError("give a rule's id, or --since REF")
    index = Index(project.find())
    if since:
        _impact_of_branch(index, since, rule_id, json_)
    else:
        _impact_of_rule(index, rule_id, json_)


def _impact_of_rule(index: Index, rule_id: str, json_: bool) -> None:
    from cos.authoring import lineage

    found = lineage.impact(index, listing.current(index, roots.one_rule(index, rule_id)))
    if json_:
        print_json(found)
        return
    print(f"Loaded directly by: {some(found['direct'], 20) or 'no rule'}")
    print(f"Loaded with no root by: {some(found['scopes'], 20) or 'nothing'}")
    rows = []
    for closure in found["closures"]:
        rows.append((some(closure["roots"], 8), some(closure["dropped"], 8), closure["bytes"]))
    if rows:
        print_table("Without it", ("the closures of", "would lose", "bytes"), rows)


def _impact_of_branch(index: Index, since: str, rule_id: str, json_: bool) -> None:
    from cos.authoring.branch import changed_closures

    closures = changed_closures(index, since)
    if rule_id:
        # The id is not looked up, because the branch may have removed that rule.
        closures = [closure for closure in closures if _differs_in(closure, roots.bare(rule_id))]
    if json_:
        print_json({"since": since, "closures": closures})
        return
    rows = []
    for one in closures:
        rows.append((one["root"], some(one["added"]), some(one["removed"]), some(one["changed"])))
    columns = ("closure of", "added", "removed", "changed")
    print_table(f"Closures changed since {since}", columns, rows)


def _differs_in(closure: dict[str, Any], rule_id: str) -> bool:
    return rule_id in closure["added"] + closure["removed"] + closure["changed"]


class GraphFormat(StrEnum):
    tree = "tree"
    mermaid = "mermaid"
    dot = "dot"
    json = "json"


def graph(
    under: Roots = None,
    format_: Annotated[
        GraphFormat, Option("--format", case_sensitive=False, help="How to draw it.")
    ] = GraphFormat.tree,
    json_: AsJson = False,
) -> None:
    """Print the graph, or what some roots reach. Arrows and dashes are dependencies.

    Example: `cos graph net:calls --format mermaid`
    """
    from cos.authoring import drawing
    from cos.authoring.graph import graph_of, trim

    index = Index(project.find())
    starts = roots.resolve(index, under or ())
    shown = graph_of(index)
    if starts:
        trim(shown, starts)
    if json_ or format_ is GraphFormat.json:
        print_json(drawing.as_json(shown))
    elif format_ is GraphFormat.mermaid:
        print("\n".join(drawing.mermaid(shown)))
    elif format_ is GraphFormat.dot:
        print("\n".join(drawing.dot(shown)))
    else:
        print("\n".join(drawing.tree(shown, starts)))
