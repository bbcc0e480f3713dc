"""`cos hook HOST`."""

from __future__ import annotations

import json
import sys

from cos import project
from cos.model import size_of
from cos.preflight import briefing
from cos.store.index import Index


def run(words: list[str]) -> int:
    try:
        payload = json.load(sys.stdin)
        index = Index(project.find(payload["cwd"]))
        if payload["hook_event_name"] == "SessionStart" and index.has_rules():
            gate = briefing.gate_text(payload["session_id"], "cos", False)
            text = f"{gate}\n{briefing.corpus_map(index, 'cos', 9_900 - size_of(gate))}"
            print(json.dumps({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}))
    except Exception as error:
        print(json.dumps({"systemMessage": f"cos: the gate is off: {error}"}))
    return 0
