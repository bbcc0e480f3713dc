"""Signs that a rule was used. They are evidence, not proof of obedience."""

from __future__ import annotations

import os

from cos.events import Results, Start, Stop
from cos.hook.context import Context
from cos.hook.effects import Remember, Store
from cos.hosts import log
from cos.model import Task, normal_id
from cos.record import Record
from cos.store import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.hook.features import Effects

# One half of an id: anything but white space and punctuation, in any script.
_ID_PART = r"[^\x00-,/:-@\[-^`{-\x7f\u2000-\u206f\u3000-\u303f]{1,200}"


class Citations(Record):
    read_to: int = 0  # The transcript has been searched up to here.


def _target(task: Task | None) -> str:
    return task.target if task else ""


def collect(context: Context) -> Effects:
    match what := context.event.what:
        case Start() if Citations.__name__ not in context.agent.memory:
            # What a fork or a subagent has inherited was said by another.
            yield Remember(Citations(read_to=log.size(context.event.transcript)))
        case Start():
            pass
        case Results():
            yield from _lookups(context, what)
            if _target(context.agent.task) != _target(context.former.task):
                yield from _citations(context, "")  # What was said so far was for the former task.
        case Stop(last_message):
            yield from _citations(context, last_message)
        case _:
            yield from _citations(context, "")


def _citations(context: Context, last_message: str) -> Effects:
    """Read what is new in the transcript. Its last message may lag, so the host passes that on."""
    transcript = context.event.transcript
    read_to = context.recall(Citations).read_to
    if read_to > log.size(transcript):
        read_to = 0  # The host has written the file anew.
    said = [last_message]
    for start, line in log.forward(transcript, read_to):
        if line.endswith(b"\n"):
            said.append(context.host.said(line))
            read_to = start + len(line)
    yield Remember(Citations(read_to))
    if cited := sorted(_ids_in(said).intersection(context.former.held())):
        yield Store(facts.add_use, (context.who, "cited", cited, _target(context.former.task)))


def _ids_in(texts: list[str]) -> set[str]:
    import re

    words = {word for text in texts if ":" in text for word in text.split()}
    ids = set()
    for word in words:
        if ":" in word[:-1]:
            for found in re.findall(f"{_ID_PART}:{_ID_PART}", word):
                ids.add(normal_id(found).strip(".-_"))
    return ids


def _lookups(context: Context, results: Results) -> Effects:
    """The rules that the agent asked `cos show` for."""
    for result in results.results:
        if "cos" not in result.command or " show " not in result.command:
            continue
        from cos.delivery.roots import bare
        from cos.shell.cos_calls import cos_calls
        from cos.shell.script import Script

        calls = cos_calls(Script(result.command, os.path.abspath(context.event.cwd)))
        names = [bare(word) for call in calls if call.name == "show" for word in call.words]
        if asked := [rule.id for rule in context.index.rules(names)]:
            yield Store(facts.add_use, (context.who, "asked", asked, _target(context.former.task)))
