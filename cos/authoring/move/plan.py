"""Working out every file's new text. Nothing is written here."""

from __future__ import annotations

from dataclasses import dataclass

from cos.authoring.editing import text_to_edit
from cos.authoring.inventory import Inventory
from cos.authoring.move import (
    checks,
    destination,
    losses,
    markers,
    meaning,
    negations,
    passages,
    pointer,
    refusals,
    relinking,
)
from cos.authoring.move.destination import Request
from cos.authoring.move.identity import Ids
from cos.authoring.move.pages import Page, Part, text_of
from cos.authoring.move.readers import AgentFiles
from cos.corpus import globs, names
from cos.corpus.agent_files.anchors import Anchors
from cos.corpus.agent_files.scope import ON_REQUEST, Scope
from cos.delivery import on_request
from cos.model import CosError, Rule, size_of, some
from cos.project import CONFIG
from cos.store import authoring as queries
from cos.store.index import Index


@dataclass(frozen=True)
class Outcome:
    rule: Rule
    moved: str  # The id of what has moved: the rule's, or that which its passages now have.
    size: int  # Of that, in bytes.
    into: str
    texts: dict[str, str]  # In the order of writing: the sources come last.
    loads: str
    pointer: str  # Empty if none is needed.
    notes: list[str]


class Move:
    """Making one checks the request, and raises CosError if the move would do harm."""

    def __init__(self, index: Index, files: AgentFiles, request: Request) -> None:
        self._index = index
        self._files = files
        self._request = request
        self._rule = refusals.movable(index, request.rule)
        self._to = destination.find(index, files, request)
        self._sources = files.with_copies(self._rule.file)
        self._targets = files.with_copies(self._to.file)
        refusals.check_files(index, files, self._rule, self._to.file)
        self._after = files.changed({self._to.file: self._to.text}, self._to.new)
        self._bystanders = losses.refuse_losses_with_cos(
            files, self._after, self._sources, self._targets
        )
        self._paths = destination.paths_for_a_field(self._to, request)

        rules = index.outlines()
        self._folder_ids = {one.id: one.file for one in rules if one.source != "agent-file"}
        self._old_ids = Ids(files, self._folder_ids)
        self._pages: dict[str, Page] = {}
        self._places: dict[Part, relinking.Place] = {}  # Before the move.
        self._ids: dict[Part, str] = {}  # Those that must stay as they are.
        self._moved = self._rule.id
        if request.passages:
            refusals.check_passages(self._rule)
            namespace = self._rule.id.partition(":")[0]
            taken = {one.id for one in rules} | set(index.replacements())
            self._moved = Anchors(namespace, taken).new(request.title)
        self._position = self._page(self._rule.file).position_at(self._rule.line)

        self._taken: dict[str, list[Part]] = {}  # By source.
        self._arrived: dict[str, list[Part]] = {}  # By target.
        self._left_behind: dict[str, tuple[Part, list[str]]] = {}
        self._markers: list[tuple[Part, list[str]]] = []  # Each with the part that keeps them.
        for file in self._sources:
            self._take_from(file)
        for file in self._targets:
            self._put_into(file)
        self._pointer = self._describe()
        ids = {
            part: self._ids.get(part) or part.section.anchor
            for part in self._taken[self._rule.file]
        }
        self._checks = checks.with_a_borrowed_scope(index, ids)
        checks.refuse_another_meaning(self._checks, self._pointer)
        self._is_pointed_to = self._needs_a_pointer()
        self._leave_pointers()
        self._pin_what_shifts()
        self._check_the_arrival()

    def outcome(self) -> Outcome:
        """This also searches the project's documents for links, so it takes longer."""
        project = self._index.project
        self._renew_earlier_pointers()
        moves = self._heading_moves()
        texts = {file: page.text for file, page in self._pages.items()}
        if moves:
            old_names = {name for _, name in moves}
            for file, text in relinking.documents_naming(project, old_names):
                texts.setdefault(file, text)
        ordered = {}
        if self._to.config:
            ordered[CONFIG] = self._to.config
        # The rule is in its new place before it leaves the old one.
        for file in sorted(texts, key=lambda one: (one in self._sources, one not in self._targets)):
            text = relinking.followed(project, file, texts[file], moves)
            if text != text_to_edit(self._index, file):
                ordered[file] = text
        size = size_of(text_of(self._arrived[self._to.file]))
        line = ""
        if self._is_pointed_to:
            line = self._pointer.line_for(self._rule.file, self._files)
        return Outcome(
            self._rule,
            self._moved,
            size,
            self._to.file,
            ordered,
            self._loads(),
            line,
            self._notes(),
        )

    def _page(self, file: str) -> Page:
        if file in self._pages:
            return self._pages[file]
        if file == self._to.file:
            page = Page(self._to.text)
        else:
            page = Page(text_to_edit(self._index, file))
        self._pages[file] = page
        self._places |= relinking.places(file, page)
        if file in self._files.texts:
            self._ids.update(zip(page.parts, self._old_ids.of(file), strict=True))
        return page

    def _take_from(self, file: str) -> None:
        page = self._page(file)
        former = page.text
        first = page.parts[self._position]
        if self._request.passages:
            parent = first
            taken = [self._take_passages(first)]
        elif self._position == 0 or self._request.alone:
            parent = first
            taken = [self._take_text(first)]
        else:
            parent = page.holder_of_a_pointer(self._position)
            taken = page.take(self._position)
            if lines := markers.take_those_of_others(taken):
                self._markers.append((page.parts[self._position - 1], lines))
        refusals.check_imports(self._files, self._rule, file, text_of(taken))
        # Inside the moved text, these would be out of sight for those whom they are meant for.
        earlier = []
        if file in self._files.texts:
            earlier = pointer.take_out(taken)
        self._left_behind[file] = (parent, earlier)
        for line in relinking.definitions_needed(text_of(taken), former):
            taken[-1].add_paragraph(line)
        for line in relinking.definitions_needed(page.text, former):
            parent.add_paragraph(line)
        self._taken[file] = taken

    def _take_passages(self, part: Part) -> Part:
        lines = passages.take(part.body, self._request.passages, self._rule.id)
        heading = f"# {self._request.title} [#{self._moved}]"
        taken = Page("\n".join([heading, *lines, ""])).parts[1]
        self._ids[taken] = self._moved
        return taken

    def _take_text(self, part: Part) -> Part:
        """The id and the links go with the text. The heading stays, to hold the children."""
        if self._rule.children and part.fields:
            message = f"the children of {self._rule.id} would lose its fields"
            raise CosError(message, "leave out --alone")
        taken = part.take_text()
        if part in self._ids:
            self._ids[taken] = self._ids.pop(part)
        if part in self._places:
            self._places[taken] = self._places.pop(part)
        return taken

    def _put_into(self, file: str) -> None:
        taken = self._taken[self._rule.file]
        text = relinking.rebased(self._index.project, text_of(taken), self._rule.file, file)
        parts = Page(text).parts[1:]
        folder = self._files.folder_of(self._rule.file)
        for old, part in zip(taken, parts, strict=True):
            if rule_id := self._ids.get(old):
                part.pin(rule_id)
            self._ids[part] = rule_id or part.section.anchor
            meaning.keep_own_scope(part, self._rule, folder, self._to)
        top = parts[0]
        above = self._rule.trail
        if self._request.passages:
            above += (self._rule.title,)
        top.set_heading(top.level, negations.with_its_context(top.heading, above))
        meaning.keep_inherited_tags(top, self._rule)
        if self._request.commands:
            top.add_field("Commands", self._request.commands)
        if self._paths:
            top.add_field("Paths", self._paths)
        self._page(file).append(parts)
        self._arrived[file] = parts

    def _describe(self) -> pointer.Pointer:
        scope = self._to.scope
        commands: list[str] = []
        for field in self._arrived[self._to.file][0].fields:
            is_read = field.is_plainly_meant or self._to.file not in self._after.texts
            if is_read and field.name == "paths":
                patterns = [globs.below(self._to.folder, one) for one in field.items]
                scope = scope.union(Scope(paths=tuple(patterns)))
            elif is_read and field.name == "commands":
                commands += field.items
        title = self._request.title or self._rule.title
        return pointer.Pointer(title, self._to.file, scope, tuple(commands))

    def _needs_a_pointer(self) -> bool:
        # Only cos reads a field, and no tool is sure to read a file that has no scope.
        depends_on_cos = self._paths or self._request.commands or self._to.scope == ON_REQUEST
        if depends_on_cos and self._rule.source == "agent-file":
            return True
        return losses.needs_a_pointer(self._after, self._sources, self._targets, self._to)

    def _leave_pointers(self) -> None:
        for file, (parent, earlier) in self._left_behind.items():
            if self._is_pointed_to:
                parent.add_paragraph(self._pointer.line_for(file, self._files))
            for line in earlier:
                parent.add_paragraph(line)
        for part, lines in self._markers:
            part.add_paragraph("\n".join(lines))
        for file in self._left_behind:
            self._pages[file].trim()

    def _renew_earlier_pointers(self) -> None:
        """A rule that moves again has a pointer somewhere, which names its file and its title."""
        titles = {}
        for part in self._taken[self._rule.file]:
            titles[pointer.link_text(part.section.title), self._rule.file] = part
        for file, text in self._files.texts.items():
            for line in text.raw.split("\n"):
                if pointer.leads_to(line, file) in titles:
                    self._renew_pointer(file, line)

    def _renew_pointer(self, file: str, line: str) -> None:
        found = pointer.LINE.fullmatch(line)
        assert found
        scope = self._pointer.scope
        renewed = pointer.Pointer(found["title"], self._to.file, scope, self._pointer.commands)
        for part in self._page(file).parts:
            if line in part.body and file in self._targets:
                pointer.remove(part, line)
            elif line in part.body:
                part.body[part.body.index(line)] = renewed.line_for(file, self._files)

    def _pin_what_shifts(self) -> None:
        """An anchor can in turn shift another id, but each heading needs one only once."""
        pinned: set[Part] = set()
        while shifted := self._shifted():
            for file, part in shifted:
                if part.level == 0 or part in pinned:
                    raise CosError(
                        f"the move would change the id {self._ids[part]} in {file}",
                        f"give that text a heading with [#{self._ids[part]}], or name another file",
                    )
                part.pin(self._ids[part])
                pinned.add(part)

    def _shifted(self) -> list[tuple[str, Part]]:
        folder_ids = dict(self._folder_ids)
        for part in self._arrived[self._to.file]:
            folder_ids.pop(self._ids[part], None)
            if self._to.file not in self._after.texts:
                folder_ids[self._ids[part]] = self._to.file
        texts = {file: page.text for file, page in self._pages.items()}
        new_ids = Ids(self._after.changed(texts), folder_ids)
        shifted = []
        for file in self._old_ids.files_that_differ(new_ids):
            if file not in self._pages and new_ids.of(file) == self._old_ids.of(file):
                continue
            for part, new_id in zip(self._page(file).parts, new_ids.of(file), strict=False):
                if new_id and self._ids.get(part) not in (None, "", new_id):
                    shifted.append((file, part))
        return shifted

    def _check_the_arrival(self) -> None:
        file = self._to.file
        refusals.check_is_visible(file, self._pages[file])
        if file not in self._after.texts:
            refusals.check_as_rule_text(self._index, self._rule, file, text_of(self._arrived[file]))

    def _heading_moves(self) -> dict[relinking.Place, relinking.Place]:
        """An anchor is a part of its heading's fragment, so headings that stay can change too."""
        now: dict[Part, relinking.Place] = {}
        for file, page in self._pages.items():
            now |= relinking.places(file, page)
        for taken in self._taken.values():
            for old, new in zip(taken, self._arrived[self._to.file], strict=True):
                if new in now:
                    now[old] = now[new]
        moves = {}
        for part, place in self._places.items():
            if now.get(part, place) != place:
                moves[place] = now[part]
        return moves

    def _loads(self) -> str:
        scope = self._pointer.scope
        if scope == ON_REQUEST and not self._pointer.commands and self._is_never_offered():
            return "only when an agent follows its link"
        if scope.always or not (scope.paths or self._pointer.commands):
            return str(scope)
        return f"with {', '.join(scope.paths + self._pointer.commands)}"

    def _is_never_offered(self) -> bool:
        return names.axes(self._to.file).file_class in ("drift", "projection")

    def _notes(self) -> list[str]:
        notes = []
        for host in self._bystanders:
            notes.append(f"{host} does not read {self._to.file}, and will have only the pointer.")
        inventory = Inventory(self._index.project)
        for pattern in self._request.paths:
            compiled = globs.compile_all([pattern])
            if compiled and not any(map(inventory.any_matches, compiled)):
                notes.append(f"No file matches `{pattern}`. Globs start at the project's root.")
        if self._checks and self._pointer.scope.paths:
            notes.append(f"Its checks now cover {', '.join(self._pointer.scope.paths)}.")
        if self._request.passages and (others := queries.required_by(self._index, self._rule.id)):
            notes.append(f"The passages no longer come with {some(others)}.")
        if self._makes_every_task_anchor():
            notes.append(
                "This is the rule folder's first on-request rule, so from now on every task "
                "starts with `cos anchor`. A rule with --paths or --commands does not cause that."
            )
        return notes

    def _makes_every_task_anchor(self) -> bool:
        if self._to.file in self._after.texts or on_request.exists(self._index):
            return False
        is_required = bool(queries.required_by(self._index, self._moved))
        return self._loads() == str(ON_REQUEST) and not is_required
