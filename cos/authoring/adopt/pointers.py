"""Pointers to files in Markdown: links, and paths that are merely written out."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote, unquote

from cos.authoring.adopt import fragments
from cos.authoring.adopt.convert import outline_of
from cos.corpus import links
from cos.files import read_text

# The path of a document. What stands in a URL or a glob does not count.
_MENTION = re.compile(
    r"(?<![\w./:~$}\\-])(?<![\w/][@*])([\w.][\w./-]*\.(?:mdc?|txt))(?![\w/-]|\.\w)", re.IGNORECASE
)
_FRAGMENT = re.compile(r"#([\w%-]+)")


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


def applied(text: str, edits: list[Edit]) -> str:
    parts = []
    done = 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        parts += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join([*parts, text[done:]])


def joined(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))


def mentions(text: str) -> Iterator[re.Match[str]]:
    return _MENTION.finditer(text)


def repointed(
    text: str,
    file: str,
    link_target: Callable[[links.Link], str | None],
    mention_target: Callable[[str], str | None],
) -> str:
    """The text for `file`, with new targets. These start at the project root; None keeps one."""
    parsed = outline_of(text)
    edits = []
    in_links: set[int] = set()  # The offsets of their characters.
    for link in links.find(text, parsed.document):
        in_links.update(range(link.start, link.end))
        target = link_target(link)
        if target is None:
            continue
        written = _written(link, target, file)
        if written:
            edits.append(Edit(link.start, link.end, written))
    for mention in mentions(text):
        in_front_matter = mention.start() < parsed.block.end
        in_link = not in_links.isdisjoint(range(*mention.span()))
        if in_front_matter or in_link:
            continue
        target = mention_target(mention[1])
        if target:
            edits.append(Edit(*mention.span(), target))
    return applied(text, edits)


def with_headings_followed(
    text: str, file: str, rule_file_of: Callable[[links.Link], str | None], root: str
) -> str:
    """The text for `file`, in which each link to a heading leads to the rule that it became."""
    edits = []
    for link in links.find(text, outline_of(text).document):
        fragment = _FRAGMENT.match(text, link.end)
        target = rule_file_of(link)
        if not (fragment and target and os.path.isfile(os.path.join(root, target))):
            continue
        renamed = fragments.renamed(read_text(os.path.join(root, target)))
        if name := renamed.get(unquote(fragment[1]).lower()):
            path = _written(link, target, file)
            edits.append(Edit(link.start, fragment.end(), f"{path}#{name}"))
    return applied(text, edits)


def _written(link: links.Link, target: str, file: str) -> str:
    """The path to write in a link; empty if the present one leads there."""
    folder = "" if link.from_root else os.path.dirname(file)
    if joined(folder, link.path) == target:
        return ""
    path = os.path.relpath(target, folder or ".")
    if link.path.endswith("/"):
        path += "/"
    if link.has_a_slash:
        path = f"/{path}"
    return re.sub(r"""[\s()<>#?%"']""", lambda found: quote(found[0]), path)


@dataclass(frozen=True)
class Copying:
    """Keeps a source's pointers true when its text is copied to a rule file."""

    root: str
    origin: str
    homes: Mapping[str, str]  # Each adopted source, with the rule file that has its text.

    def text(self, text: str) -> str:
        return repointed(text, self.homes[self.origin], self._link, self._mention)

    def _link(self, link: links.Link) -> str | None:
        # People also write links as if they started at the root, and agents follow those.
        targets = [os.path.normpath(link.path)]
        if not link.from_root:
            targets.insert(0, joined(os.path.dirname(self.origin), link.path))
        present = self._first_present(targets)
        if present:
            return present
        # An absent file may be built or fetched later. A bare word, as in [text](url), is no path.
        is_path = "/" in link.path or "." in link.path.strip(".")
        if is_path and not targets[0].startswith("../"):
            return targets[0]
        return None

    def _mention(self, path: str) -> str | None:
        if not path.startswith(("./", "../")) or self.origin.startswith("../"):
            return None
        target = joined(os.path.dirname(self.origin), path)
        if target == os.path.normpath(path):
            return None
        return self._first_present([target])

    def _first_present(self, targets: list[str]) -> str | None:
        for target in targets:
            if target in self.homes:
                return self.homes[target]
            # A path out of the project would hold on this machine only.
            if not target.startswith("../") and os.path.exists(os.path.join(self.root, target)):
                return target
        return None
