"""A rule's heading in its file. In an agent file it need have no anchor."""

from __future__ import annotations

from cos.corpus.outline import Outline, Section, outline
from cos.files import Unreadable, read_text
from cos.model import CosError, Rule
from cos.store import authoring as queries
from cos.store import lookup
from cos.store.index import Index


def section_of(parsed: Outline, rule: Rule) -> Section:
    for section in parsed.sections:
        if section.heading and section.start + 1 == rule.line:
            return section
    raise CosError(
        f"{rule.file}:{rule.line}: [#{rule.id}] has no heading", "write one above its text first"
    )


def add_label(lines: list[str], section: Section, label: str) -> None:
    """After the heading's last word, and so before any closing `#` or underline."""
    assert section.heading and section.heading.map
    number = section.heading.map[1] - 1
    line = lines[number]
    words = section.heading.content.rpartition("\n")[2].strip()
    end = line.rindex(words) + len(words)
    lines[number] = f"{line[:end]} {label}{line[end:]}"


def written_ids(index: Index) -> set[str]:
    """The project's ids that stand in a heading. A derived one changes with the heading's words."""
    agent_files = lookup.agent_files(index)
    anchors: set[tuple[str, str]] = set()
    for file in agent_files:
        try:
            text = read_text(index.project.path(file), file)
        except Unreadable:
            continue  # It has no rules, and `cos check` says why.
        if "[#" in text:
            anchors.update((file, section.anchor) for section in outline(text).sections)
    derived = set()
    for rule in index.outlines():
        if rule.file in agent_files and (rule.file, rule.id) not in anchors:
            derived.add(rule.id)
    return queries.project_ids(index) - derived
