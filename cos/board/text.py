"""The board for a terminal."""

from __future__ import annotations

import shutil
import sys
from typing import Any

from cos.board import wording
from cos.board.data import main_agents
from cos.model import some
from cos.terminal import CONTROLS, print_table, say

Row = dict[str, Any]

_LABEL = 12  # Columns before the text of a line about an agent.


def show(found: Row, path: str) -> None:
    if not path:
        for agent in main_agents(found):
            _print_agent(agent)
    for table in wording.tables(found):
        if table.rows:
            print_table(table.title, table.columns, table.rows)
    if found["last_change"]:
        for line in wording.last_change(found["last_change"]):
            print(line.translate(CONTROLS))
    elif path:
        print(f"No session is known to have changed {path}.")
    elif not any(found.values()):
        say(wording.NOBODY)


def _print_agent(agent: Row) -> None:
    title = f"{agent['name']}: {agent['state']} ({'; '.join(wording.facts(agent))})"
    print(title.translate(CONTROLS))
    _print_line("why", agent["why"])
    _print_line("target", wording.task(agent))
    _print_line("said", agent["last_message"], keeps_the_end=True)
    _print_line("changed", some(agent["changed"], 4))
    _print_line("violations", some(wording.each_violation(agent), 3))
    if agent["resume"] and agent["state"] in wording.IN_NEED:
        # It is never cut, since it is there to be copied.
        print(f"  {'resume':{_LABEL}}{agent['resume']}".translate(CONTROLS))
    print()


def _print_line(label: str, text: str, keeps_the_end: bool = False) -> None:
    text = " ".join(text.translate(CONTROLS).split())
    room = max(shutil.get_terminal_size().columns - _LABEL - 2, 20)
    if sys.stdout.isatty() and len(text) > room:
        text = f"…{text[1 - room :]}" if keeps_the_end else f"{text[: room - 1]}…"
    if text:
        print(f"  {label:{_LABEL}}{text}")
