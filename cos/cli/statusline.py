"""`cos statusline`."""

from __future__ import annotations

import sys

from cos import hosts, project
from cos.continuity import thresholds
from cos.events import Usage
from cos.hosts.base import StatusRequest
from cos.hosts.log import row_of
from cos.model import CosError, Settings
from cos.store import agents
from cos.store.index import Index
from cos.store.ledger import HOOK_PATIENCE, Ledger
from cos.terminal import CONTROLS


def statusline() -> int:
    """Print a host's status line, from its JSON on standard input: the gate and the context bar."""
    host, request = _request(sys.stdin.buffer.read())
    here = project.find(request.folder)
    settings = Settings()
    agent = None
    state = "cos: no gate"
    try:
        ledger = Ledger.existing(here, HOOK_PATIENCE)
        if ledger:
            settings = Index(here, thorough=False).settings
            agent = agents.find(ledger, agents.Who(host, request.session, request.session))
    except CosError:
        state = "cos: the gate is off"

    compactions = 0
    if agent:
        compactions = agent.compactions
        state = f"cos {agent.state}"
        if agent.is_unattended:
            state += ", unattended"
    usage = request.usage
    if usage.window <= 0:
        usage = usage.but(window=settings.context_window)
    print(state, thresholds.bar(settings, thresholds.within_reach(usage), compactions))
    if agent and agent.task and agent.task.target:
        print(f"Target: {agent.task.target[:150].translate(CONTROLS)}")
    return 0


def _request(data: bytes) -> tuple[str, StatusRequest]:
    """The host that asks, and what it says. Input that no host owns names no session."""
    payload = row_of(data)
    for name in hosts.NAMES:
        request = hosts.named(name).status_request(payload)
        if request:
            return name, request
    return "", StatusRequest(".", "", Usage())
