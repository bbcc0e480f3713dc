"""Commands that read the ledger."""

import gc
import json
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from typer import Argument, Option

from cos import project
from cos.authoring import listing
from cos.cli.options import AsJson, DryRun, OneSession, rule_ids
from cos.delivery import roots
from cos.insight import output, tables
from cos.insight.history import Selection, moment
from cos.model import CosError, UsageError, some
from cos.store.index import Index
from cos.store.ledger import Ledger
from cos.terminal import ago, print_json, print_table, say

Since = Annotated[str, Option(metavar="TIME", help="From this age (12h, 7d) or date on.")]
Until = Annotated[str, Option(metavar="TIME", help="Up to this age or date.")]
Consumer = Annotated[str, Option(metavar="NAME", help="Only this consumer.")]


def status(json_: AsJson = False) -> None:
    """Show the live sessions: state, target, roots, and the share of the window that rules take."""
    from cos.insight.status import sessions

    found = sessions(Index(project.find()))
    if json_:
        print_json({"sessions": found})
        return
    if not found:
        say("No session is live. `cos doctor` shows whether the hooks fire.")
        return
    rows = [
        (
            one["consumer"],
            one["session"] if one["agent"] == one["session"] else f"  subagent {one['agent']}",
            one["state"] + ", unattended" * (one["mode"] == "unattended"),
            one["target"],
            some(one["roots"], 3),
            f"{one['window_share']:.1%}",
            ago(one["seen"]),
        )
        for one in found
    ]
    print_table("", ("host", "session", "gate", "target", "roots", "window", "seen"), rows)
    for one in found:
        if one["changed"]:
            print(f"{one['agent']} holds rules that have changed since: {some(one['changed'])}")


def report(
    since: Since = "",
    until: Until = "",
    consumer: Consumer = "",
    session: OneSession = "",
    rule: Annotated[
        str, Option(metavar="ID", help="Only what concerns this rule.", autocompletion=rule_ids)
    ] = "",
    view: Annotated[
        tables.View | None, Option(case_sensitive=False, help="Only this table, in full.")
    ] = None,
    csv: Annotated[
        bool, Option("--csv", help="Print one table as CSV; by default the rules.")
    ] = False,
    html: Annotated[
        str, Option(metavar="FILE", help="Write one offline page with the graph; `-` prints it.")
    ] = "",
    share: Annotated[
        bool, Option("--share", help="With --html: only names, shape and counts.")
    ] = False,
    json_: AsJson = False,
) -> None:
    """Show who loaded and used which rules, and what to change.

    Examples: `cos report --since 7d`, `cos report --session 4f2a`, `cos report --html rules.html`
    """
    from cos.insight.report import build

    if (share and not html) or (csv and json_):
        raise UsageError("--share goes with --html" if share else "give --csv or --json, not both")
    if output.is_standard_output(html) and (csv or json_):
        raise UsageError("the page takes standard output", "give --html a file's name")
    index = Index(project.find())
    gc.disable()  # A million rows make the collector look at them again and again.
    latest = 0 if view or csv or html or json_ else tables.SHOWN
    data = build(
        index, Selection(since, until, consumer, session), rule and _rule_id(index, rule), latest
    )
    if html:
        _write_page(html, index, data, share)
    if json_:
        print_json(data)
    elif csv:
        tables.print_csv(data, view or tables.View.rules)
    elif session and len(data["sessions"]) == 1 and not (view or html):
        tables.print_session(data["sessions"][0])
    elif not html:
        tables.print_report(data, view)


def _write_page(path: str, index: Index, data: dict[str, Any], share: bool) -> None:
    from cos.insight.html import is_page, page

    output.write(path, [page(index, data, share)], "a page from `cos report`", is_page)
    if not output.is_standard_output(path):
        say(f"Wrote {path}.")
    if not share:
        say("The page holds the rules' texts and the intents; --share leaves them out.")


def _rule_id(index: Index, typed: str) -> str:
    """A rule that has been deleted still has its history."""
    ledger = Ledger.existing(index.project)
    if (
        not index.rules([roots.bare(typed)])
        and ledger
        and ledger.rows("SELECT 1 FROM load_rules WHERE rule = ? LIMIT 1", roots.bare(typed))
    ):
        return roots.bare(typed)
    return listing.current(index, roots.one_rule(index, typed)).id


def export(
    file: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Write here; `-` is standard output.")
    ] = "-",
    otlp: Annotated[
        str, Option(metavar="URL", help="Send to this OTLP/HTTP collector instead.")
    ] = "",
    intents: Annotated[bool, Option("--intents", help="Include the intents.")] = False,
    targets: Annotated[bool, Option("--targets", help="Include the targets.")] = False,
    texts: Annotated[bool, Option("--texts", help="Include the rules' texts.")] = False,
    since: Since = "",
    until: Until = "",
    consumer: Consumer = "",
    session: OneSession = "",
    json_: AsJson = False,
) -> None:
    """Write the history as JSON Lines, or send it to a collector. Texts stay here unless you name them.

    Examples: `cos export -o history.jsonl`, `cos export --since 1d --otlp http://localhost:4318`
    """
    from cos.insight import exchange

    if otlp and not output.is_standard_output(file):
        raise UsageError("give --output or --otlp, not both")
    include = [
        one for one, asked in zip(exchange.Private, (intents, targets, texts), strict=True) if asked
    ]
    records = exchange.records(project.find(), Selection(since, until, consumer, session), include)
    if otlp:
        _send(records, otlp, json_)
        return
    if json_ and output.is_standard_output(file):
        print_json(list(records))
        return
    counts = {"records": 0}

    def lines() -> Iterator[str]:
        for record in records:
            counts["records"] += 1
            yield json.dumps(record) + "\n"

    output.write(file, lines(), "a file from `cos export`", exchange.is_export)
    if not output.is_standard_output(file):
        _summarise(counts, json_)


def _send(records: Iterable[dict[str, Any]], address: str, as_json: bool) -> None:
    try:
        from cos.insight.otlp import send
    except ImportError:
        raise CosError(
            "--otlp needs the extra `otlp`", 'in a clone of cos: pip install ".[otlp]"'
        ) from None
    accepted, failure = send(records, address)
    _summarise({"sent": accepted}, as_json)
    if failure:
        raise failure


def import_(
    files: Annotated[list[str], Argument(metavar="FILE...", help="From `cos export`.")],
    json_: AsJson = False,
) -> None:
    """Add other machines' history to the ledger. Importing twice changes nothing."""
    from cos.insight.exchange import import_files

    _summarise(import_files(project.find(), files), json_)


def prune(
    before: Annotated[str, Option(metavar="TIME", help="An age such as 90d, or a date.")],
    dry_run: DryRun = False,
    json_: AsJson = False,
) -> None:
    """Delete the history from before some time.

    Example: `cos prune --before 1y`
    """
    from cos.store import pruning

    cutoff, ledger = moment(before), Ledger.existing(project.find())
    _summarise(pruning.prune(ledger, cutoff, not dry_run) if ledger else {"loads": 0}, json_)


def _summarise(counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        say(", ".join(f"{name}: {number:,}" for name, number in counts.items()))
