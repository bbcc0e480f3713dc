"""Globs as people write them, compiled to regexes.

Each also gives the literal start and end of its matches, by which the index can select it.
"""

from __future__ import annotations

import re

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_MAGIC = re.compile(r"[*?\[\]\\]")
_BRACKETED_NAME = r"(^|/)\[+[.\w-]+\]+(/|\.\w+$)"
_WINDOWS_SEPARATOR = r"\\(?=\w)|(?<=\w)\\(?=\*\*)"
MAX_ALTERNATIVES = 1000


class Glob(Record):
    """One brace-free alternative of a pattern."""

    pattern: str
    folder: str  # Every match starts with this; it is empty or ends in a slash.
    suffix: str
    regex: str
    alternative: str

    def matches(self, path: str) -> bool:
        return (
            path.startswith(self.folder)
            and path.endswith(self.suffix)
            and bool(re.match(self.regex, path))
        )

    def literals(self) -> list[str]:
        """Pieces of text that `/PATH/` holds for every match. None spans two names."""
        found = []
        for name in self.alternative.split("/"):
            # From the first bracket to the last, all counts as a wildcard.
            found += re.split(r"[*?]|\[.*\]|[\[\]\\]", f"/{name}/")
        return [piece for piece in found if piece.strip("/")]


def split(text: str) -> list[str]:
    """A comma list. Braces hold commas of their own."""
    items = [""]
    depth = 0
    for char in text:
        if char == "{":
            depth += 1
        elif char == "}" and depth:
            depth -= 1
        if char == "," and not depth:
            items.append("")
        else:
            items[-1] += char
    unquoted = [item.strip().strip("\"'`") for item in items]
    return list(filter(None, unquoted))


def literal(path: str) -> str:
    """The glob that matches just this path."""
    # A comma cannot be escaped in a comma list, so a wildcard stands for it.
    return re.sub(r"[*?\[\]{},!\\]", r"\\\g<0>", path).replace(r"\,", "?")


def alternatives(pattern: str) -> list[str]:
    """Brace-free globs from the project root. Raises ValueError for one that cannot work."""
    import bracex

    if pattern.count("{") != pattern.count("}") and "\\" not in pattern:
        raise ValueError("its braces do not pair up")
    try:
        expanded = bracex.expand(pattern, keep_escapes=True, limit=MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        raise ValueError(f"its braces give over {MAX_ALTERNATIVES} alternatives") from None
    for one in list(expanded):
        # A folder such as `[id]` in a web framework's routes is also meant literally.
        if re.search(_BRACKETED_NAME, one):
            expanded.append(re.sub(r"[\[\]]", r"\\\g<0>", one))
    found = []
    for one in expanded:
        one = re.sub(_WINDOWS_SEPARATOR, "/", one)
        if "/" not in one:
            one = f"**/{one}"  # A bare name matches at any depth.
        one = re.sub(r"^(\.?/)+", "", one)
        if ".." in one.split("/"):
            raise ValueError("it leads outside the project")
        if one.endswith("/") or not one:
            found.append(one + "**")
        elif _MAGIC.search(one.rpartition("/")[2]):
            found.append(one)
        else:
            found += [one, one + "/**"]  # A plain name may be a folder.
    return found


def compile_all(patterns: Iterable[str]) -> list[Glob]:
    """A pattern that starts with `!` takes its matches out of the others."""
    included = []
    unless = ""
    for pattern in patterns:
        if pattern.startswith("!"):
            for one in alternatives(pattern[1:]):
                unless += f"(?!{_regex(one)})"
        else:
            included.append(pattern)
    compiled = []
    for pattern in included:
        for one in alternatives(pattern):
            pieces = _MAGIC.split(one)
            folder = pieces[0][: pieces[0].rfind("/") + 1]
            suffix = pieces[-1].rpartition("/")[2]
            compiled.append(Glob(pattern, folder, suffix, unless + _regex(one), one))
    return compiled


def _regex(glob: str) -> str:
    from wcmatch import glob as wc

    return wc.translate(glob, flags=wc.GLOBSTAR | wc.DOTGLOB | wc.FORCEUNIX)[0][0]


def below(folder: str, pattern: str) -> str:
    """A glob that starts in a folder, as one that starts at the root."""
    if not folder:
        return pattern
    start = literal(folder)
    if pattern.startswith("!"):
        start = f"!{start}"
        pattern = pattern.removeprefix("!")
    if "/" not in pattern and pattern != "**":
        start += "**/"  # A bare name matches at any depth.
    # Some people write the folder into the glob as well.
    return start + re.sub(r"^(\.?/)+", "", pattern).removeprefix(folder)
