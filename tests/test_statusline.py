"""`cos statusline`, on the JSON that Claude Code gives it."""

import json

import pytest

from tests.agent import Agent


def test_it_shows_the_gate_the_context_and_the_target(repo):
    agent = Agent(repo.with_rules()).opened("--none --target 'It is done'")
    usage = {"input_tokens": 20_000, "cache_read_input_tokens": 30_000}
    request = {
        "session_id": agent.session,
        "workspace": {"project_dir": str(repo.root)},
        "context_window": {"context_window_size": 200_000, "current_usage": usage},
    }

    bar, target = repo.cos("statusline", stdin=json.dumps(request)).stdout.splitlines()

    assert bar.startswith("cos open [")
    # The client would compact at 167k, which the bar takes for nine tenths.
    assert "30k cached 20k uncached 136k free" in bar
    assert target == "Target: It is done"


@pytest.mark.parametrize("stdin", ["", "not JSON", "[]", '{"session_id": "unknown"}'])
def test_input_that_names_no_known_session_shows_no_gate(repo, stdin):
    assert repo.cos("statusline", stdin=stdin).stdout.startswith("cos: no gate")
