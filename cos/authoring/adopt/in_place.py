"""The ids that a source's sections had while it was read in place. Adopting keeps them."""

from __future__ import annotations

import re
from collections import defaultdict, deque

from cos.corpus.agent_files.anchors import INTRO, slug
from cos.model import Rule


class InPlace:
    def __init__(self, rules: list[Rule]) -> None:
        """The rules of one agent file, in its order. There are none if it was not read in place."""
        self.ids = [rule.id for rule in rules]
        self.introduction = ""
        if rules and _is_an_introduction(rules[0]):
            self.introduction = rules[0].id
        self._by_title: dict[str, deque[str]] = defaultdict(deque)
        for rule in rules:
            if rule.id != self.introduction:
                self._by_title[_words(rule.title)].append(rule.id)

    def take(self, title: str) -> str:
        """The id of the next section with this title; empty if there was none."""
        ids = self._by_title[_words(title)]
        if not ids:
            return ""
        return ids.popleft()

    def namespace(self, text: str) -> str:
        """That of the ids which were derived, and not written into the text."""
        for rule_id in self.ids:
            if f"[#{rule_id}]" not in text:
                return rule_id.partition(":")[0]
        return ""


def _words(title: str) -> str:
    """Without the targets of its links, which adopting rewrites."""
    return slug(title, "")


def _is_an_introduction(rule: Rule) -> bool:
    """The text above the first heading, and not a section that its author has called so."""
    return rule.title == "Introduction" and bool(re.search(rf":{INTRO}(-\d+)?$", rule.id))
