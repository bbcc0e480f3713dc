"""`cos site`."""

import sys
import time
from typing import Annotated

from typer import Argument, Option

from cos import project
from cos.cli.claims import in_project
from cos.cli.options import AsJson, OneSession
from cos.cli.private_pages import keep_out_of_git
from cos.insight import output
from cos.model import UsageError
from cos.store.index import Index
from cos.store.ledger import LedgerError
from cos.terminal import print_json, say

_INTERVAL = 2  # Seconds.
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


def site(
    path: Annotated[
        str, Argument(metavar="PATH", help="Show who last changed it, under which rules.")
    ] = "",
    session: OneSession = "",
    html: Annotated[
        str, Option(metavar="FILE", help="Write the board as one offline page; `-` prints it.")
    ] = "",
    watch: Annotated[
        bool, Option("--watch", help="Keep the page, or the terminal, current.")
    ] = False,
    json_: AsJson = False,
) -> None:
    """Show the board: every agent, those that need you first, and what the night has done.

    Examples: `cos site --watch`, `cos site --html site.html --watch`, `cos site src/mail.py`
    """
    if output.is_standard_output(html) and (json_ or watch):
        raise UsageError("the page takes standard output", "give --html a file's name")
    path = path and in_project(path)
    _show(path, session, html, watch, json_)
    if html and not output.is_standard_output(html):
        say(f"Wrote {html}." + (" It stays current until you press Ctrl-C." if watch else ""))
        keep_out_of_git(html)
    try:
        while watch:
            sys.stdout.flush()
            time.sleep(_INTERVAL)
            try:
                _show(path, session, html, watch, json_)
            except LedgerError as error:
                say(f"cos: {error}")  # It may be over by the next round.
    except KeyboardInterrupt:
        return  # That is how a watch is meant to end.


def _show(path: str, session: str, html: str, is_watching: bool, as_json: bool) -> None:
    from cos.board import data, text

    index = Index(project.find(), thorough=False)
    found = data.board(index, session, path)
    if html:
        from cos.board import page

        written = page.page(index.project, found, _INTERVAL if is_watching else 0)
        output.write(html, [written], "a page from `cos site`", page.is_page)
    if as_json:
        print_json(found)
    elif not html:
        if is_watching and sys.stdout.isatty():
            print(_CLEAR_SCREEN, end="", flush=True)
        text.show(found, path)
