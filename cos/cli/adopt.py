"""`cos adopt`."""

from operator import itemgetter
from typing import Annotated, Any

from typer import Argument, Option

from cos import project
from cos.cli.options import AsJson, DryRun
from cos.model import UsageError, count, some
from cos.store import census
from cos.store.index import Index
from cos.terminal import print_json, print_table, say

_NOTABLE_GROWTH = 5_000  # Bytes. Anchors alone add less.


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
    if dry_run:
        index = Index(here, keep=False)
        report = run(index, paths or [], write=False)
    else:
        with editing(here) as index:
            report = run(index, paths or [], write=True)

    has_rules = bool(report["rules"]) or census.has_own_rule_files(index)
    replacement = report["replacement"]
    any_go = replacement["mapped"] or replacement["removed"]
    if json_:
        print_json(report)
    else:
        _print_adopted(report, dry_run, has_rules)
        if replace:
            _print_replacement(replacement, dry_run)
        elif any_go or replacement["kept"]:
            say("The sources stay, and `cos check` warns when one of them changes.")
            say("`cos adopt FILE... --replace` takes away the ones that you name.")
        if report["rules"] and not dry_run:
            say("Next: `cos check`.")
    all_stay = replace and replacement["kept"] and not any_go
    if all_stay or not has_rules:
        return 1
    return 0


def _print_adopted(report: dict[str, Any], dry_run: bool, has_rules: bool) -> None:
    if report["files"]:
        columns = ("source", "file", "rules", "scope", "change")
        print_table("", columns, map(itemgetter(*columns), report["files"]))
    _print_skipped(report["skipped"])
    if not report["files"]:
        say("Found nothing to adopt.")
        if not has_rules:
            say("`cos adopt PATH` takes Markdown guides, and `cos init` starts afresh.")
        return
    summary = f"{count(len(report['rules']), 'rule')} from {count(len(report['files']), 'file')}"
    if dry_run:
        summary += "; nothing was written"
    say(f"{summary}.")
    from cos.authoring.adopt.front import FOREIGN_SCOPE_UNUSED

    if unscoped := [one for one in report["files"] if one["scope"] == FOREIGN_SCOPE_UNUSED]:
        say(
            f"A guide loads on request. In {count(len(unscoped), 'file')}, a key such as `applyTo` "
            "has no effect: call it `paths`, or adopt the file from its tool's own folder."
        )
    if folder := report["new_rule_folder"]:
        say(f"cos had no folder of its own here, so cos.toml names {folder}/ as the rule folder.")
    if report["always_bytes"]["before"]:
        _print_sizes(report["always_bytes"])


def _print_skipped(skipped: list[dict[str, str]]) -> None:
    by_reason: dict[str, list[str]] = {}
    for one in skipped:
        by_reason.setdefault(one["why"], []).append(one["source"])
    for why, sources in by_reason.items():
        say(f"Skipped {some(sources)}: {why}")


def _print_sizes(always: dict[str, Any]) -> None:
    before = ", ".join(f"{host} {size:,}" for host, size in always["before_by_host"].items())
    say(f"Bytes always loaded before: {before}. After, for each of them: {always['after']:,}.")
    most = max(always["before_by_host"].values())
    if most and always["after"] - most > _NOTABLE_GROWTH:
        say("Every host gets all the tools' rules. `cos adopt FILE...` takes only those named.")


def _print_replacement(replacement: dict[str, list[str]], dry_run: bool) -> None:
    """Every file is named, however many there are."""
    labels = {
        "mapped": "Put a short map in",
        "removed": "Removed",
        "repointed": "Updated the pointers in",
        "stale": "A removed file is still named at",
        "kept": "Left, because they are not committed as they are, or not adopted whole",
        "losers": "These get no rules by themselves any more",
    }
    if dry_run:
        labels["mapped"] = "Would put a short map in"
        labels["removed"] = "Would remove"
    for key, label in labels.items():
        if replacement[key]:
            say(f"{label}: {', '.join(replacement[key])}")
