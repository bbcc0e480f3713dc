"""Commands that look at the corpus. They record nothing."""

from collections import Counter
from typing import Annotated

from typer import Option

from cos import project
from cos.authoring import listing
from cos.commands.options import AsJson, Paths, Roots, RuleId
from cos.preflight import render, roots
from cos.store.index import Index
from cos.terminal import print_json, print_table


def list_(
    under: Roots = None,
    domain: Annotated[str, Option(metavar="NAME", help="Only this first axis of the file name.")] = "",
    kind: Annotated[str, Option(metavar="NAME", help="Only this second axis.")] = "",
    class_: Annotated[
        listing.FileClass | None, Option("--class", case_sensitive=False, help="Only this class.")
    ] = None,
    tag: Annotated[list[listing.Tag] | None, Option(case_sensitive=False, help="Only with this tag in force.")] = None,
    path: Paths = None,
    files: Annotated[bool, Option("--files", help="One row for each file.")] = False,
    json_: AsJson = False,
) -> None:
    """List rules: all, or those under some roots.

    Example: `cos list --domain ui --tag required`
    """
    chosen = listing.Filter(under or [], domain.lower(), kind.lower(), class_, tag or [], path or [])
    rules = listing.select(Index(project.find()), chosen)
    if files:
        titles = {rule.file: rule.title for rule in reversed(rules)}
        rows = [(file, number, titles[file]) for file, number in Counter(rule.file for rule in rules).items()]
        if json_:
            print_json([{"file": file, "rules": number, "title": title} for file, number, title in rows])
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


def show(rule_id: RuleId, json_: AsJson = False) -> None:
    """Show one rule, with what it leads to and what requires it.

    Example: `cos show net:retry`
    """
    index = Index(project.find())
    rule = listing.current(index, roots.one_rule(index, rule_id))
    required_by = index.column("SELECT DISTINCT source FROM mentions WHERE target = ? ORDER BY 1", rule.id)
    if json_:
        print_json(
            render.listing_json(rule) | {"text": rule.text, "children": rule.children, "required_by": required_by}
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
