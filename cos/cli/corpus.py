"""Commands that look at the corpus. They record nothing."""

import os
from collections import Counter
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from cos import project
from cos.authoring import listing
from cos.cli.options import AsJson, Paths, Roots, RuleId, rule_ids
from cos.delivery import render, roots
from cos.model import Task, UsageError, count, some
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
        list[listing.Tag] | None, Option(case_sensitive=False, help="Only with this tag in force.")
    ] = None,
    path: Paths = None,
    files: Annotated[bool, Option("--files", help="One row for each file.")] = False,
    json_: AsJson = False,
) -> None:
    """List rules: all, or those under some roots.

    Example: `cos list --domain ui --tag required`
    """
    chosen = listing.Filter(
        under or [], domain.lower(), kind.lower(), class_, tag or [], path or []
    )
    rules = listing.select(Index(project.find()), chosen)
    if files:
        titles = {rule.file: rule.title for rule in reversed(rules)}
        rows = [
            (file, number, titles[file])
            for file, number in Counter(rule.file for rule in rules).items()
        ]
        if json_:
            print_json(
                [{"file": file, "rules": number, "title": title} for file, number, title in rows]
            )
        else:
            print_table("", ("file", "rules", "title"), rows)
    elif json_:
        print_json([render.listing_json(rule) for rule in rules])
    else:
        table = [
            (
                rule.id,
                "  " * len(rule.trail) + rule.title,
                "retired" if rule.replaced_by else " ".join(rule.tags),
                rule.size,
            )
            for rule in rules
        ]
        print_table("", ("id", "title", "tags", "bytes"), table)


def index(json_: AsJson = False) -> None:
    """Bring the index up to date ahead of time. With the extra `semantic`, also fetch the model and embed."""
    from cos.store import search, vectors

    compiled = Index(project.find())
    search.prepare(compiled)
    rules, model = compiled.column("SELECT count(*) FROM rules")[0], compiled.settings.route_model
    embedded = vectors.build(compiled) if model and rules and vectors.is_available() else None
    if json_:
        print_json({"rules": rules, "embedded": embedded})
    elif embedded is None:
        say(
            f"Indexed {count(rules, 'rule')}. Routing uses keywords; the extra `semantic` adds meaning."
        )
    else:
        say(f"Indexed {count(rules, 'rule')}, and embedded {embedded:,} with {model}.")


def show(rule_id: RuleId, json_: AsJson = False) -> None:
    """Show one rule, with what it leads to and what requires it.

    Example: `cos show net:retry`
    """
    index = Index(project.find())
    rule = listing.current(index, roots.one_rule(index, rule_id))
    required_by = index.column(
        "SELECT DISTINCT source FROM mentions WHERE target = ? ORDER BY 1", rule.id
    )
    if json_:
        print_json(
            render.listing_json(rule)
            | {"text": rule.text, "children": rule.children, "required_by": required_by}
        )
        return
    print(render.rule_text(rule.but(file=f"{rule.file}:{rule.line}"), None, ()), end="\n\n")
    for label, ids in (
        ("Children", rule.children),
        ("Requires", rule.requires),
        ("Required by", required_by),
    ):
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
    starts = roots.resolve(index, [*(from_ or ()), *(more or ())])
    chain = lineage.why(
        index,
        rule,
        Task(roots=tuple(starts), paths=tuple(roots.project_paths(index, path or (), os.getcwd()))),
    )
    if json_:
        print_json({"id": rule.id, "chain": chain})
    elif chain:
        print("\n".join(f"{step['kind']:>8}  {step['id']}" for step in chain))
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
    from cos.authoring import lineage

    if not (rule_id or since):
        raise UsageError("give a rule's id, or --since REF")
    index = Index(project.find())
    rule = listing.current(index, roots.one_rule(index, rule_id)) if rule_id and not since else None
    found = lineage.impact(index, rule) if rule else lineage.since(index, since)
    kinds = ("added", "removed", "changed")
    if since and rule_id:
        wanted = roots.bare(rule_id)
        found["closures"] = [
            one for one in found["closures"] if any(wanted in one[kind] for kind in kinds)
        ]
    if json_:
        print_json(found)
    elif since:
        rows = [(one["root"], *(some(one[kind]) for kind in kinds)) for one in found["closures"]]
        print_table(f"Closures changed since {since}", ("closure of", *kinds), rows)
    else:
        print(f"Loaded directly by: {some(found['direct'], 20) or 'no rule'}")
        print(f"Loaded with no root by: {some(found['scopes'], 20) or 'nothing'}")
        losses = [
            (some(one["roots"], 8), some(one["dropped"], 8), one["bytes"])
            for one in found["closures"]
        ]
        if losses:
            print_table("Without it", ("the closures of", "would lose", "bytes"), losses)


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
    from cos.authoring import drawing, lineage

    index = Index(project.find())
    starts, whole = roots.resolve(index, under or ()), lineage.graph_of(index)
    shown = drawing.reached(whole, starts) if starts else whole
    if json_ or format_ is GraphFormat.json:
        print_json(drawing.as_json(shown))
    else:
        drawings = {
            "tree": drawing.tree(shown, starts),
            "mermaid": drawing.mermaid(shown),
            "dot": drawing.dot(shown),
        }
        print("\n".join(drawings[format_]))
