"""Masking credentials in what people and agents wrote."""

from __future__ import annotations

import re
from functools import cache

MASK = "[masked]"
_PASSWORD = r"(?:pass(?:word|wd|phrase)|pwd|[_-]pass\b|secret)"
_NAME = rf"(?:{_PASSWORD}|token|api[ _-]?key|[_-]key\b)\w{{0,12}}[\"']?"
_ENDS = r"(?![^\s\"'`,;)&])"
_SUSPECT = r"[\w+/=-]{16}|://\S*@|(?i:pass|pwd|secret|token|key|bearer|basic|curl)"
_KEY_BLOCK = r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|\Z)"
# What detect-secrets has no pattern for. A group named `value` is the only part that goes.
_MORE = (
    r"\b(?:sk-|sk_test_|github_pat_|gh[pousr]_|hf_|npm_|xapp-|whsec_)(?=[\w-]*\d)[\w-]{20,}",
    r"\bsk-ant-[\w-]{20,}|\bAIza[\w-]{35}|\bAKC[A-Za-z0-9]{40,}",
    r"(?i)\b(?:Bearer|Basic|Authorization: \w+) (?P<value>(?=[\w.~+/-]*[\d=])[\w.~+/=-]{16,})",
    r"://[^\s:/@]*:(?!\d+/)(?P<value>\S{1,200}?)@(?![^\s/]*@)",
    r"\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =][\"']?[^\s:]+:(?P<value>[^\s\"']+)",
    rf"(?i){_PASSWORD}[\"']?\s*(?:[:=]|\bis\b)\s*(?P<quote>[\"'`])(?P<value>(?![$<{{\[])[^\s\"'`]{{4,}})(?P=quote)",
    rf"(?i)(?:{_PASSWORD}=|--password )(?P<value>(?![$<{{\[-])[^\s\"'`,;()&.]{{6,}}){_ENDS}",
    rf"(?i){_NAME}\s*(?:[:=]|\bis\b)\s*[\"'`]?(?P<value>(?=[^\s\"'`]*\d)[^\s\"'`,;()\[\]&]{{8,}}){_ENDS}",
)


def masked(text: str) -> str:
    if "PRIVATE KEY" in text:
        text = re.sub(_KEY_BLOCK, MASK, text)
    # Most text could hold no credential, and then the patterns are not even loaded.
    if not re.search(_SUSPECT, text):
        return text
    for pattern in _MORE:
        text = re.sub(pattern, _hidden, text)
    if not re.search(r"[\w+/=-]{20}", text):
        return text
    return "\n".join(
        _by_library(line) if re.search(r"[\w+/=-]{20}", line) else line for line in text.split("\n")
    )


def _hidden(found: re.Match[str]) -> str:
    start, end = found.span("value" if found.re.groupindex else 0)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def _by_library(line: str) -> str:
    for pattern in _library_patterns():
        at = 0
        while found := pattern.search(line, at):
            # Some patterns stop after a token's prefix, so the mask runs on to the token's end.
            rest = re.match(r"[\w+/=.-]*", line[found.end() :])
            end = found.end() + len(rest[0].rstrip(".") if rest else "")
            line, at = line[: found.start()] + MASK + line[end:], found.start() + len(MASK)
    return line


@cache
def _library_patterns() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    # An address is no credential, Artifactory's pattern takes words such as APACHE2LICENSE, and two are covered above.
    unwanted = (
        "IPPublicDetector",
        "ArtifactoryDetector",
        "BasicAuthDetector",
        "PrivateKeyDetector",
    )
    kinds: list[type] = list(get_mapping_from_secret_type_to_class().values())
    plugins = [
        kind()
        for kind in kinds
        if issubclass(kind, RegexBasedDetector) and kind.__name__ not in unwanted
    ]
    return [pattern for plugin in plugins for pattern in plugin.denylist]
