"""`cos adopt`."""

from contextlib import nullcontext
from typing import Annotated, Any

from typer import Argument, Option

from cos import project
from cos.cli.options import AsJson, DryRun
from cos.model import UsageError, count
from cos.store.index import Index
from cos.terminal import print_json, print_table, say


def adopt(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH", help="Agent files, Markdown guides, or folders.")
    ] = None,
    replace: Annotated[
        bool,
        Option(
            "--replace",
            help="Move the named agent files into the rule folder, where git can undo it.",
        ),
    ] = False,
    dry_run: DryRun = False,
    json_: AsJson = False,
) -> int:
    """Turn the project's agent rule files, or some Markdown guides, into anchored rules.

    Examples: `cos adopt`, `cos adopt docs/guides`, `cos adopt CLAUDE.md --replace`
    """
    from cos.authoring.adopt import job
    from cos.authoring.editing import editing

    if replace and not paths:
        raise UsageError(
            "--replace needs the names of the agent files to move",
            "run `cos adopt FILE... --replace`; `cos adopt --dry-run` lists the files",
        )
    here = project.find()
    run = job.move if replace else job.adopt
    with nullcontext(Index(here, keep=False)) if dry_run else editing(here) as index:
        report = run(index, paths or [], not dry_run)
    has_rules = bool(report["rules"]) or index.has_rules()
    replacement = report["replacement"]
    if json_:
        print_json(report)
    else:
        _print_adopted(report, dry_run, has_rules)
        if replace:
            _print_replacement(replacement, dry_run)
        elif replacement["mapped"] or replacement["removed"] or replacement["kept"]:
            say("Hosts still read the sources, so agents get that text twice.")
            say("`cos adopt FILE... --replace` takes away the ones that you name.")
        if report["rules"] and not dry_run:
            say("Next: `cos check`, then `cos install HOST`.")
    moved_any = replacement["mapped"] or replacement["removed"]
    if replace and replacement["kept"] and not moved_any:
        return 1
    return int(not has_rules)


def _print_adopted(report: dict[str, Any], dry_run: bool, has_rules: bool) -> None:
    if report["files"]:
        columns = ("source", "file", "rules", "scope", "change")
        print_table("", columns, [[one[name] for name in columns] for one in report["files"]])
    for skipped in report["skipped"]:
        say(f"Skipped {skipped['source']}: {skipped['why']}")
    if not report["files"]:
        say("Found nothing to adopt.")
        if not has_rules:
            say("`cos adopt PATH` takes Markdown guides, and `cos init` starts afresh.")
        return
    summary = f"{count(len(report['rules']), 'rule')} from {count(len(report['files']), 'file')}"
    say(f"{summary}; nothing was written." if dry_run else f"{summary}.")
    always = report["always_bytes"]
    if always["before"]:
        say(f"Always loaded: {always['before']:,} bytes before, {always['after']:,} after.")


def _print_replacement(replacement: dict[str, list[str]], dry_run: bool) -> None:
    """Every file is named, however many there are."""
    labels = {
        "mapped": "Would put a short map in" if dry_run else "Put a short map in",
        "removed": "Would remove" if dry_run else "Removed",
        "repointed": "Updated the pointers in",
        "stale": "A removed file is still named at",
        "kept": "Left, because they are not committed as they are, or not adopted whole",
        "losers": "These get no rules by themselves any more",
    }
    for key, label in labels.items():
        if replacement[key]:
            say(f"{label}: {', '.join(replacement[key])}")
