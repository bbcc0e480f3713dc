"""An id in an agent file follows from the headings and files around it, so a move can shift it."""

from __future__ import annotations

from functools import lru_cache

from cos.authoring.move.pages import Page
from cos.authoring.move.readers import AgentFiles
from cos.corpus.agent_files.parse import parse
from cos.corpus.agent_files.placing import Placing, Plan
from cos.model import OWNER


class Ids:
    """The ids that the agent files' parts get, beside those of the rule folders."""

    def __init__(self, files: AgentFiles, other_ids: dict[str, str]) -> None:
        plan = Plan(files.in_place, files.texts)
        self._texts = files.texts
        self._homes = plan.homes
        self._placings = plan.placings(files.in_place, OWNER, other_ids, ())

    def of(self, file: str) -> tuple[str, ...]:
        """One for each part of its page. An empty introduction has an empty id."""
        return _ids(*self._inputs(file))

    def files_that_differ(self, other: Ids) -> list[str]:
        """Those whose ids may be others there."""
        shared = [file for file in self._homes if file in other._homes]
        return [file for file in shared if self._inputs(file) != other._inputs(file)]

    def _inputs(self, file: str) -> tuple[str, Placing]:
        home = self._homes[file]
        return self._texts[home].markdown, self._placings[home]


@lru_cache(maxsize=64)
def _ids(text: str, placing: Placing) -> tuple[str, ...]:
    page = Page(text)
    ids = [""] * len(page.parts)
    for rule in parse("", text, placing).rules:
        ids[page.position_at(rule.line)] = rule.id
    return tuple(ids)
