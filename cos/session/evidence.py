"""Signs that a rule was used. They are evidence, not proof of obedience."""

from __future__ import annotations

import re

from cos.hosts import log
from cos.model import normal_id
from cos.session.visit import Visit

_PART = r"[^\x00-,/:-@\[-^`{-\x7f\u2000-\u206f\u3000-\u303f]{1,200}"


def collect_citations(visit: Visit, last_message: str) -> None:
    """Read only what is new in the transcript. Its last message may lag, so the host passes that along."""
    said, start = [last_message], visit.agent.marks.read_to
    end = start = start if start <= log.size(visit.event.transcript) else 0
    for at, line in log.forward(visit.event.transcript, start):
        if line.endswith(b"\n"):
            said.append(visit.host.said(line))
            end = at + len(line)
    visit.mark(read_to=end)
    words = {word for text in said if ":" in text for word in text.split() if ":" in word[:-1]}
    spelled = {
        normal_id(found).strip(".-_")
        for word in words
        for found in re.findall(f"{_PART}:{_PART}", word)
    }
    visit.used("cited", sorted(spelled & visit.held.keys()) if spelled else [])


def collect_lookups(visit: Visit, command: str) -> None:
    from cos.delivery.roots import bare
    from cos.session.orders import calls

    words = [
        bare(word)
        for call in calls(command, visit.event.cwd)
        if call.name == "show"
        for word in call.words
    ]
    visit.used("asked", [rule.id for rule in visit.index.rules(words)])
