"""What the commands of cos itself write.

An agent's own bookkeeping (anchor, state, propose, claim, release, slot) is no write: it must
work while the gate is shut.
"""

from __future__ import annotations

import os

from cos.shell.effects import Call, Effects, below, named
from cos.shell.options import after_options, given, operands, short_values, values
from cos.shell.writes import RuleFiles, Unnamed


def effects(call: Call) -> Effects:
    own, words = after_options(call.arguments, "-C")
    if not words or given(words, "--dry-run --help"):
        return []
    folder = os.path.join(".", *values(own, "-C"))
    return below(folder, _writes(words[0], words[1:]))


def _writes(command: str, arguments: list[str]) -> Effects:
    match command:
        case "adopt" if "--replace" in arguments:
            return [RuleFiles("."), *named(operands(arguments))]
        case "adopt" | "freeze" | "init" | "rename":
            return [RuleFiles(".")]
        case "move":
            return [RuleFiles("."), *named(values(arguments, "--into"))]
        case "review" if given(arguments, "--accept --promote"):
            return [RuleFiles(".")]
        case "install" | "uninstall" | "scaffold" | "import" | "prune":
            return [Unnamed(".")]
        case "loop" if "--stop" not in arguments:
            return [Unnamed(".")]
        case "report" | "site":
            return named(values(arguments, "--html"))
        case "export":
            return named(values(arguments, "--output") + short_values(arguments, "o"))
    return []
