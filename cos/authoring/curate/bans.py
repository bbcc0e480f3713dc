"""Rules that plainly ban a call, a flag or a change to a file, and could check that themselves."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten

from cos.authoring.curate.places import Places, glob_for
from cos.authoring.curate.suggestion import Suggestion
from cos.authoring.move.pages import in_backticks
from cos.authoring.replay import trial
from cos.authoring.replay.history import Commit
from cos.corpus import globs
from cos.corpus.demands import Check, ForbidChange, ForbidText
from cos.corpus.grammar import Document
from cos.model import Rule
from cos.store import authoring as queries
from cos.store import checks
from cos.store.index import Index

_MOST = 6
_MOST_TRIED = 60
_LONGEST_QUOTE = 140
_BOLD = re.compile(r"\*\*(?=(?:[^`]*`[^`]*`)*[^`]*$)")  # Outside of code.
_CLAUSE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])| [—–] |; |: ")
_NOT = r"(?:never|do not|don['’]t|must not)"
_SPANS = r"(`[^`]+`(?:(?:,| or|, or|/) ?`[^`]+`)*)"
_BANNED_TEXT = re.compile(
    rf"(?i)(?:\b{_NOT} (?:use|call|import|add|write|pass)|^no|^never) {_SPANS}"
)
_BANNED_CHANGE = re.compile(
    rf"(?i)\b{_NOT} (?:manually |hand-)?(?:edit|modify|change|touch) (?:files in |the )?{_SPANS}"
)
_BANNED_FLAG = re.compile(rf"(?i)\b{_NOT}\b[^`]*`(--[a-z][\w-]+)`")
# With one of these, only some uses are banned, and a pattern cannot tell which.
_CONDITION = re.compile(
    r"(?i)\b(if|when|unless|except|without|before|after|inside|outside|for|as an?|to|with)\b"
)
_COMMANDS_BY_FLAG = {
    "--no-verify": ("git commit", "git push"),
    "--amend": ("git commit",),
    "--force": ("git push",),
    "--hard": ("git reset",),
}
# A plain word, such as `Any`, is a part of too many others.
_DISTINCT = re.compile(r"\w[(\[]|\w[_ -]\w|\w::\w|[.@#]\w|[a-z][A-Z]")


@dataclass(frozen=True)
class Ban:
    rule: Rule
    clause: str
    patterns: tuple[str, ...] = ()  # With none, it bans any change to its paths.
    paths: tuple[str, ...] = ()  # With neither of these, the rule's own scope holds.
    commands: tuple[str, ...] = ()

    @property
    def edit(self) -> str:
        line = f"Forbid: {in_backticks(self.patterns) or 'change'}"
        if self.paths:
            scope = f"Paths: {in_backticks(self.paths)}"
        elif self.commands:
            scope = f"Commands: {in_backticks(self.commands)}"
        else:
            return f'Put "{line}" right under its heading.'
        return f'Give that sentence a heading of its own, with the lines "{scope}" and "{line}".'


def suggestions(
    owners: Index, rules: list[Rule], places: Places, commits: list[Commit]
) -> list[Suggestion]:
    """Those that fire on few commits come first, since the others would stop honest work."""
    known = set(map(_subject, checks.every(owners)))
    by_id = {rule.id: rule for rule in rules}
    bans: dict[str, Ban] = {}
    tried: list[Check] = []
    for rule in rules:
        for ban in _bans(rule, places):
            # Replay counts by rule, so each ban gets a name of its own in place of the id.
            name = str(len(bans))
            proposed = _as_checks(owners, by_id, ban, name)
            if len(bans) < _MOST_TRIED and known.isdisjoint(map(_subject, proposed)):
                known.update(map(_subject, proposed))
                bans[name] = ban
                tried += proposed
    tallies = trial.run(owners, tried, commits).tallies
    ranked = []
    for name, ban in bans.items():
        why = f'It says "{shorten(ban.clause, _LONGEST_QUOTE, placeholder=" …")}".'
        share = 0.0
        if tally := tallies.get(name):
            why += f" The check {tally}."
            share = tally.fired / max(1, tally.covered)
        else:
            why += " Commits do not show commands, so there is no figure."
        ranked.append((share, Suggestion("check", ban.rule, why, 0, edit=ban.edit)))
    ranked.sort(key=lambda pair: pair[0])
    return [suggestion for _, suggestion in ranked[:_MOST]]


def _subject(check: Check) -> object:
    """What it forbids. Nothing is suggested twice, or if some rule checks it already."""
    if isinstance(check.demand, ForbidChange):
        return check.globs
    return check.demand


def _bans(rule: Rule, places: Places) -> Iterator[Ban]:
    if rule.source == "personal" or rule.file_class != "rules":
        return
    if "`" not in rule.text + rule.title:
        return
    texts = [token.content for token in Document(rule.text).tokens if token.type == "inline"]
    for text in (rule.title, *texts):
        plain = " ".join(_BOLD.sub("", text).split())
        for clause in _CLAUSE_END.split(plain):
            if not _CONDITION.search(re.sub(r"`[^`]*`", "", clause)):
                yield from _in_a_clause(rule, clause.rstrip("."), places)


def _in_a_clause(rule: Rule, clause: str, places: Places) -> Iterator[Ban]:
    if found := _BANNED_FLAG.search(clause):
        if commands := _COMMANDS_BY_FLAG.get(found[1]):
            yield Ban(rule, clause, (found[1],), commands=commands)
    elif found := _BANNED_CHANGE.search(clause):
        folder = rule.file[: rule.file.rfind("/") + 1]
        if named := places.named_in(found[1], folder):
            yield Ban(rule, clause, paths=tuple(map(glob_for, named)))
    elif found := _BANNED_TEXT.search(clause):
        patterns = []
        for written in re.findall(r"`([^`]+)`", found[1]):
            # `print()` stands for every call, whatever its arguments.
            pattern = re.sub(r"\((\.\.\.|…)?\)$", "(", written)
            if _DISTINCT.search(pattern) and not pattern.startswith("/"):
                patterns.append(pattern)
        if patterns:
            yield Ban(rule, clause, tuple(patterns))


def _as_checks(owners: Index, by_id: dict[str, Rule], ban: Ban, name: str) -> list[Check]:
    rule = ban.rule
    covered = []
    for glob in globs.compile_all(ban.paths):
        covered.append((glob.folder, glob.suffix, glob.regex, glob.alternative))
    nearest: Rule | None = rule
    while nearest and not covered:
        covered = queries.globs_of(owners, nearest)
        nearest = by_id.get(nearest.parent)
    of_a_change = Check(
        rule=name,
        title=rule.title,
        text="",
        file=rule.file,
        is_error=True,
        globs=tuple(covered),
        covers_files=not ban.commands,
        commands=ban.commands,
        line=rule.line,
        demand=ForbidChange(),
    )
    return [of_a_change.but(demand=ForbidText(one)) for one in ban.patterns] or [of_a_change]
