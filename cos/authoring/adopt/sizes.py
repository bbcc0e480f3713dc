"""How much loads in every session: from the sources before, and from the rules after."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from cos import hosts
from cos.authoring.adopt.discover import Discovery
from cos.authoring.adopt.run import Adoption
from cos.authoring.adopt.source import Copy, Found, Source
from cos.corpus.agent_files import choosing
from cos.corpus.parse import parse
from cos.delivery.closure import closure
from cos.delivery.render import rule_texts
from cos.events import Event, Start
from cos.hosts.base import Host
from cos.model import AgentFile, Task, size_of

# The start of a session of which nothing else is known.
_START = Event(
    name="",
    session="",
    agent="",
    cwd="",
    transcript="",
    turn="",
    call="",
    window=0,
    what=Start("startup"),
    heard=False,
)


def always_bytes(adoption: Adoption, discovery: Discovery, found: list[Found]) -> dict[str, Any]:
    """`before` adds up the files of all the tools, though no one host loads them all."""
    sizes = {}
    for one in found:
        if isinstance(one, Copy):
            one = one.source  # Hosts load a copy too.
        if isinstance(one, Source) and one.scope and one.scope.always:
            sizes[one.origin] = size_of(one.text)
    by_host = {}
    for name in hosts.NAMES:
        by_host[name] = _loaded_by(hosts.named(name), discovery, sizes)
    after = _of_the_rules(adoption) if sizes else 0
    return {"before": sum(sizes.values()), "before_by_host": by_host, "after": after}


def _loaded_by(host: Host, discovery: Discovery, origins: Container[str]) -> int:
    """What the host takes from these sources by itself, in a session that starts at the root."""
    files = []
    for one in choosing.for_audience(discovery.project, discovery.read, host.audience()):
        if one.scope.always:
            own = tuple(origin for origin in one.origins if origin in origins)
            files.append(AgentFile(one.name, one.kind, "", own, homes=(), regexes=()))
    files = [file for file in files if file.origins]
    return sum(map(size_of, host.first_texts(_START, discovery.project.root, "", files)))


def _of_the_rules(adoption: Adoption) -> int:
    # The index does not know the new rule files yet, and in a dry run it never will.
    files = {outcome.file: parse(outcome.file, outcome.text) for outcome in adoption.outcomes}
    rules = []
    for rule in closure(adoption.index, Task()).rules:
        if rule.file not in files and rule.source != "agent-file":
            rules.append(rule)
    for compiled in files.values():
        if compiled.always:
            rules += [rule for rule in compiled.rules if not rule.replaced_by]
    # As a model gets them: with their headings, and a blank line after each.
    return sum(size_of(f"{text}\n\n") for text in rule_texts(rules))
