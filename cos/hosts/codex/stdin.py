"""What the agent typed into running commands. `write_stdin` fires no hook, but it is logged."""

from __future__ import annotations

import re

from cos.hosts import log
from cos.hosts.base import text_of
from cos.hosts.codex import HEAD

# A JavaScript string, in any of its three kinds of quotes.
_STRING = r"""(?s:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`)"""
_CHARS = r"""\bchars\b["']?"""
_ESCAPE = r"(?s)\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))"
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}


def typed(rollout: str, offset: int) -> str:
    texts = []
    for _, line in log.forward(rollout, offset):
        if b'"response_item"' not in line[:HEAD] or b"write_stdin" not in line:
            continue
        call = log.row_of(line).get("payload")
        if log.dig(call, "name") == "write_stdin":
            arguments = text_of(log.dig(call, "arguments")).encode(errors="replace")
            texts.append(text_of(log.row_of(arguments).get("chars")))
        elif log.dig(call, "name") == "exec":
            texts += _typed_by_script(text_of(log.dig(call, "input")))
    return "\n".join(filter(None, texts))


def _typed_by_script(script: str) -> list[str]:
    strings = re.findall(rf"{_CHARS}\s*:\s*({_STRING})\s*[,}}]", script)
    is_computed = len(strings) < len(re.findall(_CHARS, script))
    if is_computed or any("${" in string for string in strings):
        # The script puts the text together as it runs, so any of its strings may be a part.
        strings = re.findall(_STRING, script)
    return [re.sub(_ESCAPE, _unescaped, string[1:-1]) for string in strings]


def _unescaped(escape: re.Match[str]) -> str:
    *codes, letter = escape.groups("")
    if letter:
        return _CONTROLS.get(letter, letter)
    return chr(int("".join(codes), 16))
