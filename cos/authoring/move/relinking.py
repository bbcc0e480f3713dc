"""Keeping links alive: those in a moved text, and those that lead to it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from cos.authoring.adopt import fragments
from cos.authoring.adopt.pointers import Edit, applied, joined, repointed
from cos.authoring.move.pages import Page, Part
from cos.corpus import links
from cos.corpus.agent_files import tree
from cos.corpus.agent_files.texts import SUFFIXES
from cos.corpus.outline import outline
from cos.files import Unreadable, read_text
from cos.project import Project

Place = tuple[str, str]  # A file, and the fragment of one of its headings.

_DEFINITION = re.compile(r"(?m)^ {0,3}(\[[^\[\]\n#][^\[\]\n]*\]):[ \t]*\S.*(?:\n {4}.*)*")
_WITHIN_THE_FILE = re.compile(r"""(?:\]\(<?|\]:[ \t]*<?|href=["'])(?=#[\w%-])""")
_FRAGMENT = re.compile(r"#([\w%-]+)(?![\w:%-])")  # One with a colon is a rule's id.
_STAND_IN = "cos-this-file"


def definitions_needed(text: str, former: str) -> list[str]:
    """The `[label]: target` lines and footnotes of a former text that a piece of it lacks."""
    own = {found[1].lower() for found in _DEFINITION.finditer(text)}
    needed = []
    for found in _DEFINITION.finditer(former):
        label = found[1].lower()
        if label not in own and label in text.lower():
            own.add(label)
            needed.append(found[0])
    return needed


def rebased(project: Project, text: str, source: str, file: str) -> str:
    """A text of `source`, with its paths as `file` has to write them."""
    folder = os.path.dirname(source)

    def exists(path: str) -> bool:
        return os.path.exists(project.path(path))

    def link_target(link: links.Link) -> str | None:
        if link.from_root:
            return None
        target = joined(folder, link.path)
        if exists(target):
            return target
        # People also write links as if they started at the root, and agents follow those.
        if exists(link.path):
            return os.path.normpath(link.path)
        # An absent file may be built later. A bare word, as in [text](url), is no path.
        if "/" in link.path or "." in link.path:
            return target
        return None

    def mention_target(path: str) -> str | None:
        target = joined(folder, path)
        if path.startswith(("./", "../")) and target != os.path.normpath(path) and exists(target):
            return target
        return None

    return repointed(_named(text, os.path.basename(source)), file, link_target, mention_target)


def places(file: str, page: Page) -> dict[Part, Place]:
    names = fragments.renamed("".join(f"# {_one_line(part)}\n" for part in page.parts[1:]))
    found = {}
    for part, name in zip(page.parts[1:], names.values(), strict=False):
        found[part] = (file, name)
    return found


def _one_line(part: Part) -> str:
    return part.heading.replace("\n", " ")


def followed(project: Project, file: str, text: str, moves: dict[Place, Place]) -> str:
    """The text in which each link to a heading leads to where that heading is now."""
    # Each link within the file gets a path for a moment, so that one search finds all links.
    text = _named(text, _STAND_IN)
    folder = os.path.dirname(file)
    edits = []
    for link in links.find(text, outline(text).document):
        fragment = _FRAGMENT.match(text, link.end)
        start = "" if link.from_root else folder
        target = project.relative(project.path(start, link.path))
        if link.path == _STAND_IN:
            target = file
        if not (fragment and target):
            continue
        place = moves.get((target, unquote(fragment[1]).lower()))
        if place is None:
            continue
        new_file, name = place
        path = text[link.start : link.end]
        if new_file == file and not link.from_root:
            path = ""
        elif new_file != target:
            path = quote(os.path.relpath(new_file, start or "."))
            if link.has_a_slash:
                path = f"/{path}"
        edits.append(Edit(link.start, fragment.end(), f"{path}#{name}"))
    return applied(text, edits).replace(f"{_STAND_IN}#", "#")


def _named(text: str, name: str) -> str:
    """With a file's name before each `#fragment` that stands alone in a link."""
    marked = _WITHIN_THE_FILE.sub(rf"\g<0>{_STAND_IN}", text)
    edits = []
    for link in links.find(marked, outline(marked).document):
        if link.path == _STAND_IN and _FRAGMENT.match(marked, link.end):
            edits.append(Edit(link.start, link.end, "\0"))
    # What only looked like a link, as in code, gets no name. No text file holds a NUL.
    return applied(marked, edits).replace(_STAND_IN, "").replace("\0", quote(name))


def documents_naming(project: Project, names: set[str]) -> Iterator[tuple[str, str]]:
    """Each Markdown file that may link to one of these fragments, with its text."""
    for folder, entries in tree.walk(project):
        for entry in entries:
            path = project.path(folder + entry)
            if not entry.lower().endswith(SUFFIXES) or os.path.islink(path):
                continue
            try:
                text = read_text(path)
            except Unreadable:
                continue  # cos could not write it back as it is.
            if any(unquote(name).lower() in names for name in _FRAGMENT.findall(text)):
                yield folder + entry, text
