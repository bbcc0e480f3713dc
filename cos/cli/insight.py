"""Commands that read the ledger."""

import gc
import json
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from typer import Argument, Option

from cos import project
from cos.authoring import listing
from cos.cli.options import AsJson, DryRun, OneSession, rule_ids
from cos.cli.private_pages import keep_out_of_git
from cos.delivery import roots
from cos.insight import output, tables
from cos.insight.selection import Selection, moment
from cos.model import CosError, UsageError
from cos.store.index import Index
from cos.store.ledger import Ledger
from cos.terminal import print_json, say

Since = Annotated[str, Option(metavar="TIME", help="From this age (12h, 7d) or date on.")]
Until = Annotated[str, Option(metavar="TIME", help="Up to this age or date.")]
Consumer = Annotated[str, Option(metavar="NAME", help="Only this consumer.")]


def status(json_: AsJson = False) -> None:
    """Show the live sessions: state, target, roots, and the share of the window that rules take."""
    from cos.insight.status import sessions

    found = sessions(Index(project.find()))
    if json_:
        print_json({"sessions": found})
    elif found:
        tables.print_status(found)
    else:
        say("No session is live. `cos doctor` shows whether the hooks fire.")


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
        bool, Option("--share", help="With --html: leave out texts and intents.")
    ] = False,
    json_: AsJson = False,
) -> None:
    """Show who loaded and used which rules, and what to change.

    Examples: `cos report --since 7d`, `cos report --session 4f2a`, `cos report --html rules.html`
    """
    from cos.insight.report import build
    from cos.insight.spreadsheet import print_csv

    if share and not html:
        raise UsageError("--share goes with --html")
    if csv and json_:
        raise UsageError("give --csv or --json, not both")
    if output.is_standard_output(html) and (csv or json_):
        raise UsageError("the page takes standard output", "give --html a file's name")
    index = Index(project.find())
    gc.disable()  # A million rows make the collector look at them again and again.
    if rule:
        rule = _rule_id(index, rule)
    needs_every_session = view or csv or json_
    latest = 0 if needs_every_session else tables.SHOWN
    selection = Selection(since, until, consumer, session)
    if html:
        _write_page(html, index, selection, rule, share)
        if not (json_ or csv):
            return
    data = build(index, selection, rule, latest)
    if json_:
        print_json(data)
    elif csv:
        print_csv(data, view or tables.View.rules)
    elif session and not view and len(data["sessions"]) == 1:
        tables.print_session(data["sessions"][0])
    else:
        tables.print_report(data, view)


def _write_page(path: str, index: Index, selection: Selection, rule: str, share: bool) -> None:
    """It holds every rule, also with `rule`, or the others' figures would be false."""
    from cos.insight import history, html
    from cos.insight.report import of_sessions

    sessions = history.sessions(index, selection)
    data = of_sessions(index, sessions, selection)
    page = html.page(index, sessions, data, html.Request(selection, rule, share))
    output.write(path, [page], "a page from `cos report`", html.is_page)
    if not output.is_standard_output(path):
        say(f"Wrote {path}.")
    if share:
        say("The rules' titles, ids, globs and file names remain in it.")
    else:
        say("The page holds the rules' texts and the intents; --share leaves them out.")
        keep_out_of_git(path)


def _rule_id(index: Index, typed: str) -> str:
    """A rule that has been deleted still has its history."""
    from cos.store import activity

    rule_id = roots.bare(typed)
    ledger = Ledger.existing(index.project)
    if ledger and not index.rules([rule_id]) and activity.was_ever_loaded(ledger, rule_id):
        return rule_id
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
    """Write the history as JSON Lines, or send it to a collector.
    Texts stay here unless you name them.

    Examples: `cos export -o history.jsonl`, `cos export --since 1d --otlp http://localhost:4318`
    """
    from cos.insight import exchange

    if otlp and not output.is_standard_output(file):
        raise UsageError("give --output or --otlp, not both")
    include = []
    if intents:
        include.append(exchange.Private.intents)
    if targets:
        include.append(exchange.Private.targets)
    if texts:
        include.append(exchange.Private.texts)
    records = exchange.records(project.find(), Selection(since, until, consumer, session), include)
    if otlp:
        _send(records, otlp, json_)
    elif not output.is_standard_output(file):
        _summarise({"records": _write_records(file, records)}, json_)
    elif json_:
        print_json(list(records))
    else:
        _write_records(file, records)


def _write_records(path: str, records: Iterable[dict[str, Any]]) -> int:
    """Returns their number. They are counted on the way, since they may not fit in memory."""
    from cos.insight.exchange import is_export

    written = 0

    def lines() -> Iterator[str]:
        nonlocal written
        for record in records:
            written += 1
            yield json.dumps(record) + "\n"

    output.write(path, lines(), "a file from `cos export`", is_export)
    return written


def _send(records: Iterable[dict[str, Any]], address: str, as_json: bool) -> None:
    try:
        from cos.insight.otlp import send
    except ImportError:
        remedy = (
            'install cos again with it, such as by `pipx install --force "PATH-OF-THE-CLONE[otlp]"`'
        )
        raise CosError("--otlp needs the extra `otlp`", remedy) from None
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

    cutoff = moment(before)
    ledger = Ledger.existing(project.find())
    if ledger:
        _summarise(pruning.prune(ledger, cutoff, not dry_run), json_)
    else:
        _summarise({"loads": 0}, json_)


def _summarise(counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        say(", ".join(f"{name}: {number:,}" for name, number in counts.items()))
