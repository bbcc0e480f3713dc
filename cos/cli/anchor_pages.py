"""`cos anchor` for an agent: pages that its host will not cut, or a signal for the hook."""

from __future__ import annotations

import os

from cos import caller, hosts
from cos.delivery import closure, plan, signal
from cos.delivery import roots as typed
from cos.events import Pushed
from cos.gate import anchoring, messages, proof
from cos.gate.outcome import LoadRequest
from cos.model import AnchorCall, CosError, Delivery, Notes, Page, Task, UsageError, count
from cos.store import deliveries, loads
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError

_FOLLOWS = "The rules are in a message beside this. Edit in a later step."
_HOOK_NAMES = "The cos hook names any page that you still need."
_PAGE_FOR_A_SCRIPT = 28_000  # Bytes, for a consumer that is no host and asks for pages.


def print_stored(
    index: Index, agent: Agent | None, delivery_id: str, number: int, roots: list[str]
) -> bool:
    """Print a page of a delivery under way. False if the arguments must say what to print."""
    pending = agent.gate.pending if agent else None
    if agent and pending and not delivery_id and _is_part_of_the_task(index, agent, roots):
        delivery_id = pending.id
    # An id with a dash is that of a session without hooks, whose pages nobody has stored.
    if not delivery_id or "-" in delivery_id:
        return False
    stored = _stored(index, delivery_id)
    if stored is None:
        gone = f"No delivery {delivery_id} is under way: a later one has taken its place."
        print(f"{gone} {_HOOK_NAMES}")
    elif agent and isinstance(hosts.named(agent.who.consumer).channel, Pushed):
        print(_FOLLOWS if pending else "You hold these rules already. Go on.")
    elif plan.is_outdated(index, [_numbered(stored, number)]):
        print(f"A rule on this page has changed since. {_HOOK_NAMES}")
    else:
        print(_numbered(stored, number).text)
    return True


def _is_part_of_the_task(index: Index, agent: Agent, roots: list[str]) -> bool:
    if not roots:
        return True
    return bool(agent.task and set(typed.resolve(index, roots)) <= set(agent.task.roots))


def _stored(index: Index, delivery_id: str) -> Delivery | None:
    try:
        ledger = Ledger.existing(index.project)
        return deliveries.find(ledger, delivery_id) if ledger else None
    except LedgerError as error:
        raise CosError(
            f"cannot fetch the page: {error.message}", "run `cos anchor` with your roots again"
        ) from None


class _Terms:
    """`cos.gate.facts.Terms`, as far as a command can know them."""

    turn = ""

    def __init__(self, index: Index, agent: Agent) -> None:
        self._index = index
        self._agent = agent
        self.all_are_large = index.settings.gate_approval is True

    def asks(self) -> bool:
        return self._agent.attended and caller.waits_for_replies(self._index, self._agent)

    def size_of_roots(self, task: Task) -> int:
        return closure.size_of_roots(self._index, task)


def print_for_the_hook(index: Index, agent: Agent, call: AnchorCall, number: int) -> None:
    """Print what the gate will expect once the hook has read this command's result."""
    host = hosts.named(agent.who.consumer)
    state = agent.gate
    key = loads.new_key()
    notes: Notes = ()
    if state.pending and (former := _stored(index, state.pending.id)):
        notes = former.owed_notes(state.pending.missing)
    stage = anchoring.anchored(state, call, _Terms(index, agent))
    page_size = caller.page_size(host)
    request = anchoring.request_of(state, stage, key, call, agent.is_unattended, page_size, notes)
    load = plan.requested_load(index, agent.who, request)
    delivery = plan.delivery(load, request, messages.page_command(launcher(index), key))
    if isinstance(host.channel, Pushed):
        print(f"{proof.HEADER} {key} {signal.write(call, agent.who.session)}\n{_FOLLOWS}")
    else:
        print(_numbered(delivery, number).text)
    if number > 1:
        return
    try:
        # The agent may fetch the next pages before the hook has seen this one.
        with Ledger(index.project) as ledger:
            loads.record(ledger, load, "none")
            deliveries.save(ledger, agent.who, delivery)
    except LedgerError:
        pass  # In a sandbox. The hook records it.


def print_without_hooks(
    index: Index, who: Who, call: AnchorCall, delivery_id: str, number: int
) -> loads.Load:
    """Nothing may be stored, so each page's command repeats the call, with a checksum."""
    from zlib import crc32

    load = plan.asked_for(plan.load(index, loads.new_key(), who, "anchor", call.task, {}), call)
    size = _PAGE_FOR_A_SCRIPT
    if who.consumer in hosts.NAMES:
        size = max(hosts.named(who.consumer).page_size(), proof.SMALLEST_PAGE)
    checksum = crc32("".join(rule.hash for rule in load.rules).encode())
    own_id = f"{size}-{checksum:08x}"
    if delivery_id and delivery_id != own_id:
        print("The rules have changed since the first page, so the delivery starts again.")
        number = 1
    command = f"{launcher(index)} anchor {_repeated(index, who, call)} --pin {own_id} --page"
    request = LoadRequest(own_id, "anchor", call.task, held={}, page_size=size)
    print(_numbered(plan.delivery(load, request, command), number).text)
    return load


def _repeated(index: Index, who: Who, call: AnchorCall) -> str:
    """The arguments that ask for the same task again."""
    from shlex import join

    task = call.task
    words = list(task.roots) or ["--none"]
    for path in task.paths:
        words += ["--path", index.project.path(path)]
    if task.intent:
        words.append(f"--intent={task.intent}")
    if task.target:
        words.append(f"--target={task.target}")
    if task.unattended:
        words.append("--unattended")
    return join([*words, "--consumer", who.consumer])


def launcher(index: Index) -> str:
    return caller.launcher(index.project, os.environ.get("COS_STARTED_IN", "."))


def _numbered(delivery: Delivery, number: int) -> Page:
    if not 1 <= number <= len(delivery.pages):
        pages = count(len(delivery.pages), "page")
        raise UsageError(f"there is no page {number}: this delivery has {pages}")
    return delivery.pages[number - 1]
