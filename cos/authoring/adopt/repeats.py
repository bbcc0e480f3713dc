"""A section that several agent files have in common is written once. The others lead to it.

Each keeps its heading and its id, so it loads as before, and can part from the other again.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from cos.authoring.adopt import convert
from cos.authoring.adopt.convert import Draft, Piece
from cos.corpus.agent_files.scope import Scope
from cos.corpus.parse import parse
from cos.model import Rule
from cos.store import manifest
from cos.store.index import Index
from cos.store.manifest import Adopted, digest

# A retired rule costs a model nothing. But it brings no children, and its place does not show.
_RETIRED = "Replaced by: [#{}]\n"
_REFERRING = "The same as [#{}].\n"

_Likeness = tuple[str, tuple[str, ...], str]  # The title, the tags, and a hash of the text.


@dataclass(frozen=True)
class _Original:
    rule: Rule
    origin: str
    scope: Scope
    below: frozenset[str]  # The hashes of the texts that load with it, as its children do.
    is_edited: bool = False  # By a person, so that it no longer says what its source says.


class Repeats:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._originals: dict[_Likeness, list[_Original]] = {}

    def once(self, drafts: list[Draft], others: Mapping[str, Adopted]) -> list[Draft]:
        """`others` are the sources that were adopted earlier, and are no part of this run."""
        for key, record in others.items():
            self._offer_written(key.removeprefix(manifest.REPLACED), record)
        rules = {}
        for draft in drafts:
            if draft.source.scope:  # A plain guide stays as it is.
                compiled = parse(draft.former.file, convert.joined("", draft.pieces))
                rules[draft.source.origin] = {rule.id: rule for rule in compiled.rules}
                self._offer_settled(draft, rules[draft.source.origin])

        done = {}
        for draft in sorted(drafts, key=_narrowness):
            if draft.source.origin in rules:
                done[draft.source.origin] = self._without_repeats(draft, rules[draft.source.origin])
        return [done.get(draft.source.origin, draft) for draft in drafts]

    def _present(self, record: Adopted) -> dict[str, Rule]:
        """Its rules as they stand in the rule folder now."""
        found = self._index.rules([section.id for section in record.sections])
        return {rule.id: rule for rule in found if rule.source == "rule-folder"}

    def _offer_written(self, origin: str, record: Adopted) -> None:
        scope = Scope.stored(record.scope)
        rules = self._present(record)
        for section in record.sections:
            if scope and section.id in rules:
                rule = rules[section.id]
                is_edited = digest(rule.text) != section.body
                likeness = _likeness(rule, rules)
                if is_edited:
                    likeness = (*likeness[:2], section.body)
                self._offer(
                    likeness, _Original(rule, origin, scope, _below(rule, rules), is_edited)
                )

    def _offer_settled(self, draft: Draft, rules: dict[str, Rule]) -> None:
        """A text that is in the rule folder stays where it is."""
        assert draft.source.scope
        present = self._present(draft.former)
        if not (present or os.path.exists(self._index.project.path(draft.former.file))):
            present = rules  # This run writes the file anew, as after one that was stopped.
        for piece in filter(draft.is_settled, draft.pieces):
            if piece.id in rules and piece.id in present:
                rule = rules[piece.id]
                original = _Original(
                    rule,
                    draft.source.origin,
                    draft.source.scope,
                    below=_below(rule, rules),
                    is_edited=present[piece.id].text != rule.text,
                )
                self._offer(_likeness(rule, rules), original)

    def _offer(self, likeness: _Likeness, original: _Original) -> None:
        if _may_be_shared(original.rule):
            self._originals.setdefault(likeness, []).append(original)

    def _without_repeats(self, draft: Draft, rules: dict[str, Rule]) -> Draft:
        scope = draft.source.scope
        assert scope
        texts = {_text_hash(rule) for rule in rules.values()}
        pieces = []
        for piece in draft.pieces:
            rule = rules.get(piece.id)
            if rule and _may_be_shared(rule) and not draft.is_settled(piece):
                likeness = _likeness(rule, rules)
                original = self._original(likeness, draft, piece, texts)
                if original:
                    piece = replace(piece, body=_leading_to(original, rule, scope))
                else:
                    first = _Original(rule, draft.source.origin, scope, _below(rule, rules))
                    self._offer(likeness, first)
            pieces.append(piece)
        return replace(draft, pieces=pieces)

    def _original(
        self, likeness: _Likeness, draft: Draft, piece: Piece, texts: set[str]
    ) -> _Original | None:
        assert draft.source.scope
        for original in self._originals.get(likeness, ()):
            if original.origin == draft.source.origin:
                continue  # What an author says twice in one file is meant.
            # An edit holds for those that led to the rule before, but is not put upon another.
            was_shared = draft.former_bodies.get(piece.id) in _references([original.rule.id])
            if original.is_edited and not was_shared:
                continue
            # Its children must not come where they did not load before.
            if original.scope.covers(draft.source.scope) or original.below <= texts:
                return original
        return None


def leaning_on(origins: Iterable[str], adopted: Mapping[str, Adopted]) -> list[str]:
    """The sources with a section that leads to one of these sources' sections."""
    bodies: set[str] = set()
    for origin in adopted.keys() & set(origins):
        bodies |= _references(section.id for section in adopted[origin].sections)
    found = []
    for origin, record in adopted.items():
        if any(section.body in bodies for section in record.sections):
            found.append(origin)
    return found


def _references(ids: Iterable[str]) -> set[str]:
    """The hash of each body that leads to one of these rules."""
    found: set[str] = set()
    for rule_id in ids:
        found.add(digest(_RETIRED.format(rule_id)))
        found.add(digest(_REFERRING.format(rule_id)))
    return found


def _leading_to(original: _Original, rule: Rule, scope: Scope) -> str:
    is_in_the_same_place = original.rule.trail[1:] == rule.trail[1:]  # But for the file's title.
    if original.scope.covers(scope) and is_in_the_same_place and not rule.children:
        return _RETIRED.format(original.rule.id)
    return _REFERRING.format(original.rule.id)


def _narrowness(draft: Draft) -> int:
    """A text goes to the file that loads most often, which can then stand in for the others."""
    scope = draft.source.scope
    if scope and scope.always:
        return 0
    if scope and scope.paths:
        return 1
    return 2


def _may_be_shared(rule: Rule) -> bool:
    return bool(rule.text) and not rule.conditions and not rule.replaced_by


def _likeness(rule: Rule, rules: dict[str, Rule]) -> _Likeness:
    title = rule.title.casefold()
    if rule.id == next(iter(rules)):
        title = ""  # A copy for another tool is often named after that tool.
    return title, rule.tags, _text_hash(rule)


def _text_hash(rule: Rule) -> str:
    return digest("\n".join(line.rstrip() for line in rule.text.split("\n")))


def _below(rule: Rule, rules: dict[str, Rule]) -> frozenset[str]:
    found: set[str] = set()
    for child in rule.children:
        if child not in rules:
            found.add(child)  # A person has added it, so no source has its text.
            continue
        found |= _below(rules[child], rules)
        if rules[child].text:
            found.add(_text_hash(rules[child]))
    return frozenset(found)
