"""The board as one page that needs neither a server nor a network."""

from __future__ import annotations

import os
import time
from collections import Counter
from typing import Any

from cos.board import wording
from cos.board.data import main_agents
from cos.board.sessions import ORDER
from cos.insight import pages
from cos.project import Project


def is_page(start: str) -> bool:
    return pages.has_the_title(start, "Agents of ")


def page(project: Project, found: dict[str, Any], interval: int) -> str:
    """With an `interval`, in seconds, the page loads itself again that often."""
    agents = main_agents(found)
    states = Counter(agent["state"] for agent in agents)
    return pages.render(
        "board.html",
        "board.css",
        name=os.path.basename(project.root),
        tiles={state: states[state] for state in ORDER},
        agents=agents,
        board=found,
        wording=wording,
        clock=time.strftime("%Y-%m-%d %H:%M:%S"),
        data=pages.data({"written": time.time(), "interval": interval}),
        scripts=pages.scripts("board.js"),
    )
