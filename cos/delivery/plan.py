"""The one planner: from what the gate asks for to a load and its pages.

`cos anchor` prints these pages and the hook expects them, so both come here.
"""

from __future__ import annotations

from cos.delivery import pages, render, signal
from cos.delivery.closure import closure
from cos.gate import messages
from cos.gate.outcome import LoadRequest
from cos.gate.state import Approval, Arrival, Awaited, Unasked
from cos.model import AnchorCall, Delivery, Rule, Task, Via
from cos.store.agents import Who
from cos.store.index import Index
from cos.store.loads import Load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping

    from cos.model import LoadKind, Page


def load(
    index: Index, key: str, who: Who, kind: LoadKind, task: Task, held: Mapping[str, str]
) -> Load:
    """The part of a task's closure that an agent does not hold as it reads today."""
    found = closure(index, task)
    rules = tuple(rule for rule in found.rules if held.get(rule.id) != rule.hash)
    return Load(key, who, kind, task, found, rules)


def asked_for(planned: Load, call: AnchorCall) -> Load:
    """A load with what the ledger records of the command that asked for it."""
    named = call.task.roots
    if planned.task.roots == call.task.roots:
        named = planned.closure.roots  # There a retired id has become its replacement.
    return planned.but(named=named, routed=call.routed, asked=call.asked)


def requested_load(index: Index, who: Who, request: LoadRequest) -> Load:
    index.refresh()
    key = request.id.partition(".")[0]
    planned = load(index, key, who, request.kind, request.task, request.held)
    if request.kind == "prompt":
        return planned.but(rules=())
    if request.kind == "host":
        return _made_by_the_host(index, planned, request.by_host)
    if request.call:
        return asked_for(planned, request.call)
    return planned.but(named=request.lacking)


def _made_by_the_host(index: Index, planned: Load, ids: Collection[str]) -> Load:
    """A host may load more than the closure, such as a file whose scope it does not understand."""
    via = dict.fromkeys(ids, Via("always")) | planned.closure.via
    rules = {rule.id: rule for rule in index.rules(ids)}
    return planned.but(closure=planned.closure.but(via=via), rules=tuple(rules.values()))


def delivery(planned: Load, request: LoadRequest, page_command: str = "") -> Delivery:
    """With `page_command`, the agent's own command prints the first page. That page then names
    the others, and starts with what the hook must know of the command."""
    contents = pages.Contents(
        opening=_opening(planned),
        rules=[_without_its_head(rule, request.heads) for rule in planned.rules],
        loaded={rule.id for rule in planned.closure.rules},
        changed=request.held.keys(),
        notes=request.notes,
        closing="\n".join(_closing(planned, request.approval)),
        arrived=_by_hash(request.arrived),
    )
    if former := request.joins:
        more = pages.paginate(contents, former.id, request.page_size, "", after=len(former.pages))
        return former.but(pages=former.pages + more)
    first_line = ""
    if page_command and request.call:
        first_line = signal.write(request.call, planned.who.session)
    cut = pages.paginate(contents, request.id, request.page_size, page_command, first_line)
    return Delivery(request.id, request.page_size, cut, request.notes)


def _without_its_head(rule: Rule, heads: Mapping[str, int]) -> Rule:
    """What an unattended run gets of a rule is another text, and is sent whole."""
    if rule.id not in heads or rule.items_withheld:
        return rule
    return rule.but(text=f"{messages.rest_of(rule.file)}{rule.text[heads[rule.id] :]}")


def _by_hash(arrivals: Iterable[Arrival]) -> dict[str, str]:
    return {text: rule for arrival in arrivals for rule, text in arrival.rules.items()}


def _opening(planned: Load) -> str:
    """An agent is told its task only where it cannot know it."""
    match planned.kind:
        case "ahead":
            return messages.ahead_of(planned.task)
        case "start" if planned.rules:
            return messages.FOR_EVERY_TASK
        case "inherit":
            return "\n".join(messages.statement(planned.task))
    return ""


def _closing(planned: Load, approval: Approval) -> list[str]:
    lines = render.remarks(planned.closure)
    if planned.kind in ("start", "ahead", "late"):
        return lines
    if planned.closure.rules and not planned.rules:
        lines.append(messages.ALL_HELD)
    lines.append(messages.CITE if planned.closure.rules else messages.NO_RULES)
    # Small work is not worth the words, and a subagent may have no shell.
    if planned.kind == "anchor" and not isinstance(approval, Unasked):
        lines.append(messages.PROPOSE)
    if isinstance(approval, Awaited):
        lines.append(messages.WAIT_FOR_A_REPLY)
    elif isinstance(approval, Unasked) and planned.kind == "anchor":
        lines.append(messages.SHOW_THE_TARGET)
    return lines


def is_outdated(index: Index, shown: Iterable[Page]) -> bool:
    """Whether a rule on these pages has changed or gone."""
    hashes = {chunk.name: chunk.hash for page in shown for chunk in page.chunks if chunk.hash}
    index.refresh()
    versions = [*index.rules(hashes), *index.rules(hashes, unattended=True)]
    return not {(rule.id, rule.hash) for rule in versions}.issuperset(hashes.items())
