"""`cos adopt`."""

from contextlib import nullcontext
from typing import Annotated, Any

from typer import Argument, Option, confirm

from cos import project
from cos.commands.options import AsJson, DryRun
from cos.model import UsageError, count, some
from cos.store.index import Index
from cos.terminal import can_ask, print_json, print_table, say


def adopt(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH", help="Markdown guides, or folders of them.")
    ] = None,
    replace: Annotated[
        bool,
        Option(
            "--replace",
            help="Put a short map in place of the agent rule files, where git can undo it.",
        ),
    ] = False,
    dry_run: DryRun = False,
    json_: AsJson = False,
) -> int:
    """Turn the project's agent rule files, or some Markdown guides, into anchored rules.

    Examples: `cos adopt`, `cos adopt docs/guides`, `cos adopt --replace`
    """
    from cos.authoring.adopt import job
    from cos.authoring.editing import editing

    if replace and paths:
        raise UsageError("--replace is for the project's agent rule files", "give no PATH")
    here = project.find()

    def agreed(report: dict[str, Any]) -> bool:
        if not json_:
            _print(report, dry_run, replace, index.has_rules())
        offer = report["replacement"]
        if dry_run or not (offer["mapped"] or offer["removed"]):
            return False
        return replace or (can_ask() and not json_ and confirm("Replace them now?", default=False))

    with nullcontext(Index(here, keep=False)) if dry_run else editing(here) as index:
        report = job.adopt(index, paths or [], not dry_run, agreed)
    if json_:
        print_json(report)
    elif report["replaced"]:
        say("Replaced. `git diff` shows the change.")
    elif report["rules"] and not dry_run:
        say("Next: `cos check`, then `cos install HOST`.")
    return int(not (report["rules"] or index.has_rules()))


def _print(report: dict[str, Any], dry_run: bool, replacing: bool, has_rules: bool) -> None:
    if report["files"]:
        columns = ("source", "file", "rules", "scope", "change")
        print_table("", columns, [[one[name] for name in columns] for one in report["files"]])
    for skipped in report["skipped"]:
        say(f"Skipped {skipped['source']}: {skipped['why']}")
    if not report["files"]:
        advice = " `cos adopt PATH` takes Markdown guides, and `cos init` starts afresh." * (
            not has_rules
        )
        say(f"Found nothing to adopt.{advice}")
        return
    written = "; nothing was written" * dry_run
    say(
        f"{count(len(report['rules']), 'rule')} from {count(len(report['files']), 'file')}{written}."
    )
    always, offer = report["always_bytes"], report["replacement"]
    if always["before"]:
        say(f"Always loaded: {always['before']:,} bytes before, {always['after']:,} after.")
    if offer["kept"] or ((offer["mapped"] or offer["removed"]) and not replacing):
        say("Hosts still read the sources, so agents get that text twice.")
    if offer["mapped"] or offer["removed"]:
        removal = f" and removes {some(offer['removed'], 3)}" * bool(offer["removed"])
        say(
            f"{'This' if replacing else '`cos adopt --replace`'} puts a short map "
            f"in {some(offer['mapped']) or 'their place'}{removal}."
        )
    if offer["losers"]:
        say(f"These would then get no rules by themselves: {', '.join(offer['losers'])}.")
    if offer["kept"]:
        say(
            f"--replace leaves {some(offer['kept'], 3)}: git can undo it only for files that are committed."
        )
