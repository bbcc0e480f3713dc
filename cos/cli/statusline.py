"""`cos statusline`."""

from __future__ import annotations

import sys

from cos import project
from cos.continuity import thresholds
from cos.events import Usage
from cos.hosts.claude_code import usage_of
from cos.hosts.log import dig, row_of
from cos.model import CosError, Settings
from cos.store import agents
from cos.store.index import Index
from cos.store.ledger import HOOK_PATIENCE, Ledger
from cos.terminal import CONTROLS


def statusline() -> int:
    """Print Claude Code's status line, from its JSON on standard input: the gate and the context bar."""
    payload = row_of(sys.stdin.buffer.read())
    here = project.find(str(dig(payload, "workspace", "project_dir") or payload.get("cwd") or "."))
    session, settings, agent = str(payload.get("session_id")), Settings(), None
    try:
        if ledger := Ledger.existing(here, HOOK_PATIENCE):
            settings = Index(here, thorough=False).settings
            agent = agents.find(ledger, agents.Who("claude-code", session, session))
        state = (
            f"cos {agent.state}{', unattended' * agent.is_unattended}" if agent else "cos: no gate"
        )
    except CosError:
        state = "cos: the gate is off"
    window = dig(payload, "context_window", "context_window_size")
    usage: Usage = usage_of(dig(payload, "context_window", "current_usage"))
    usage = usage.but(
        window=window if isinstance(window, int) and window > 0 else settings.context_window
    )
    print(state, thresholds.bar(settings, usage, agent.compactions if agent else 0))
    if agent and (task := agent.task) and task.target:
        print(f"Target: {task.target[:150].translate(CONTROLS)}")
    return 0
