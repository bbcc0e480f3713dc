"""An agent file's text to its rules. Every heading is one, and little in the file is a fault."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from cos.corpus import conflicts, fields, globs, header
from cos.corpus.agent_files import comments, formats
from cos.corpus.agent_files.anchors import INTRO, Anchors
from cos.corpus.agent_files.placing import Placing
from cos.corpus.compiled import Compiled
from cos.corpus.outline import Section, outline
from cos.corpus.parse import Draft, Parser, with_conflicts

# Its author has written for a tool that knows no syntax, so whatever else looks amiss is text.
_FAULTS = ("bad-check", "bad-glob", "duplicate-anchor", "mistyped-field", "stray-check")
_NUMBERING = r"^\d+(?:\.\d+)*[.)]?\s+"  # It changes whenever a section is added above.


def parse(
    file: str, text: str, placing: Placing, merging: Callable[[], Sequence[str]] = tuple
) -> Compiled:
    def run(side: str, unresolved: list[conflicts.Conflict]) -> Compiled:
        return _AgentFileParser(file, side, placing, unresolved).run()

    return with_conflicts(file, text, merging, run)


class _AgentFileParser(Parser):
    def __init__(
        self, file: str, text: str, placing: Placing, unresolved: list[conflicts.Conflict]
    ) -> None:
        parsed = outline(text, placing.has_front_matter)
        super().__init__(file, "agent-file", text, parsed, _only_the_description, unresolved)
        self.file_class = "rules"
        self.placing = placing
        if placing.drops_comments:
            self._drop_comments()
        self.outline = parsed.but(sections=self._with_ids(parsed.sections))

    def run(self) -> Compiled:
        compiled = super().run()
        return compiled.but(problems=[one for one in compiled.problems if one.code in _FAULTS])

    def _drop_comments(self) -> None:
        lines = self.document.lines
        for start, end in comments.blocks(self.document):
            rest = re.sub(comments.COMMENT, "", "\n".join(lines[start:end]))
            kept = rest.split("\n") if rest.strip() else []
            lines[start : start + len(kept)] = kept
            self.left_out.update(range(start + len(kept), end))

    def _with_ids(self, sections: list[Section]) -> list[Section]:
        written = self._written_ids(sections)
        anchors = Anchors(self.placing.namespace, {*self.placing.taken, *written.values()})
        found = self._introduction(sections[0], anchors)
        around: list[Section] = []
        for section in sections[1:]:
            while around and around[-1].level >= section.level:
                around.pop()
            outer = around[-1].title if around else ""
            title = re.sub(_NUMBERING, "", section.title)
            rule_id = written.get(section.start) or anchors.new(title, outer)
            found.append(section.but(given_id=rule_id))
            around.append(section)
        return found

    def _written_ids(self, sections: list[Section]) -> dict[int, str]:
        """The anchors in the headings that no other rule has, by their lines."""
        found: dict[int, str] = {}
        rivals = dict(self.placing.rivals)
        for section in sections:
            anchor = section.anchor
            if anchor in rivals:
                message = f"[#{anchor}] is also an anchor in {rivals[anchor]}, which keeps it"
                self.faults.error("duplicate-anchor", section.start, message, "give one a new id")
            elif anchor and anchor not in self.placing.taken:
                found[section.start] = anchor
                rivals[anchor] = self.file
        return found

    def _introduction(self, section: Section, anchors: Anchors) -> list[Section]:
        """The text above the first heading, unless it holds only comments and imports."""
        numbers = [number for number in range(section.end) if self.document.lines[number].strip()]
        text = "\n".join(self.document.lines[: section.end])
        text = re.sub(comments.COMMENT, "", text) if self.placing.drops_comments else text
        for written in self.placing.imports:
            text = text.replace(written, "")
        numbers = [number for number in numbers if number not in self.left_out]
        if not (numbers and text.strip()):
            return []
        return [section.but(start=numbers[0], body=numbers[0], given_id=anchors.new(INTRO))]

    def scope_top_rule(self, rule: str) -> None:
        for scope in self.placing.scopes:
            if scope.always:
                self.out.always.append(rule)
            # Each scope by itself, or the exclusions of one would cut into the others.
            line = self._line_of_globs()
            self.out.globs.extend((rule, line, glob) for glob in globs.compile_all(scope.paths))

    def _line_of_globs(self) -> int:
        """0 where the globs follow from the file's place, or from another file."""
        for entry in header.entries(self.outline.block.body):
            if entry.key in formats.GLOB_KEYS:
                return self.outline.block.line + entry.line
        return 0

    def file_patterns(self) -> list[Sequence[str]]:
        scopes = self.placing.scopes
        if any(scope.always for scope in scopes):
            return []
        return [scope.paths for scope in scopes if scope.paths]

    def folders(self) -> Sequence[str]:
        return self.placing.folders or [""]

    def fields_of(self, section: Section) -> list[fields.Field]:
        return [field for field in super().fields_of(section) if field.is_plainly_meant]

    def read_field(self, draft: Draft, field: fields.Field) -> None:
        folders = self.placing.folders
        if field.name == "paths":
            for folder in folders:
                patterns = [globs.below(folder, pattern) for pattern in field.items]
                self.govern(draft.id, field.line, patterns)
        elif field.name != "commands" or "" in folders:
            # A nested file's rule comes with its folder, and not with a command run anywhere.
            super().read_field(draft, field)


def _only_the_description(body: str) -> header.Header:
    """The reader has taken the scope from the front matter, by its tool's own keys."""
    for entry in header.entries(body):
        if entry.key == "description":
            return header.Header(description=" ".join(entry.raw.strip("\"'>|- \n").split()))
    return header.Header()
