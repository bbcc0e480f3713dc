"""Planning a delivery, and getting its pages on their way."""

from __future__ import annotations

from cos.commands import paging
from cos.delivery import gate, pages, plan
from cos.events import Edit, Pushed, Shell
from cos.hosts import log
from cos.model import Delivery, Loading, Order, Pending, Raised, Task, size_of
from cos.session import course, evidence, proof
from cos.session.visit import Visit
from cos.store import agents, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from cos.store.loads import LoadKind


def obey(visit: Visit, key: str, order: Order) -> None:
    """The agent has called `cos anchor`."""
    visit.index.refresh()
    visit.change(attended=visit.host.attended(visit.event))
    notes = proof.owed_notes(visit)
    _abandon(visit)
    after = gate.anchored(
        visit.gate, order, Pending(key, ()), paging.asks(visit.index, visit.agent)
    )
    if gate.after_order(visit.gate, order)[1]:
        visit.mark(anchored_in=visit.event.turn, approved_in="")
        course.carry_state(visit, after.task.target)
        evidence.collect_citations(visit, "")  # What was said so far belongs to the former target.
    visit.change(gate=after)
    visit.mark(rounds=0)
    load = plan.ordered(
        visit.index, key, visit.who, order, _withholding(visit, after.task), visit.held
    )
    visit.later(loads.record, load, "pending")
    _cut(
        visit,
        load,
        key,
        notes,
        "" if isinstance(visit.host.channel, Pushed) else plan.signal(order, visit.who.session),
    )


def send(
    visit: Visit,
    kind: LoadKind,
    task: Task | None,
    notes: plan.Notes = (),
    named: tuple[str, ...] = (),
) -> None:
    """A delivery that cos starts by itself. With no task, it holds the `always` rules."""
    visit.index.refresh()
    notes = tuple(dict((*proof.owed_notes(visit), *notes)).items())
    _abandon(visit)
    key = loads.new_key()
    load = plan.load(visit.index, key, visit.who, kind, _withholding(visit, task), visit.held).but(
        named=named
    )
    if task:
        approved = gate.is_approved(visit.gate) or not paging.asks(visit.index, visit.agent)
        visit.change(gate=Loading(task, Pending(key, ()), approved))
    elif not (load.rules or notes):
        visit.change(gate=Raised())
        return
    if task or load.rules:
        visit.later(loads.record, load, "pending")
    _cut(visit, load, key, notes)


def recut(visit: Visit, pending: Pending) -> None:
    """New pages for what has not arrived, because they must be smaller or a rule on them has changed."""
    key, _, cuts = pending.pin.partition(".")
    load = plan.load(
        visit.index,
        key,
        visit.who,
        "add" if visit.task else "start",
        _withholding(visit, visit.task),
        visit.held,
    )
    visit.later(loads.amend, load)
    _cut(visit, load, f"{key}.{int(cuts or 0) + 1}", proof.owed_notes(visit))


def _withholding(visit: Visit, task: Task | None) -> Task:
    return (task or Task()).but(unattended=visit.is_alone or bool(task and task.unattended))


def _abandon(visit: Visit) -> None:
    if (pending := gate.pending_of(visit.gate)) and (delivery := proof.pending_delivery(visit)):
        chunks = (chunk for page in delivery.pages for chunk in page.chunks)
        arrived = [
            chunk.name for chunk in chunks if visit.held.get(chunk.name, [None])[0] == chunk.hash
        ]
        visit.later(loads.supersede, pending.pin.partition(".")[0], arrived)


def _cut(visit: Visit, load: loads.Load, pin: str, notes: plan.Notes, signal: str = "") -> None:
    # Only a page that the agent's own order printed has to name the others.
    size, command = (
        paging.page_size(visit.agent),
        plan.page_command(visit.cos, pin) if signal else "",
    )
    delivery = plan.delivery(
        load, visit.held, pin, size, command, gate.is_approved(visit.gate), signal, notes
    )
    visit.delivery = delivery
    visit.later(agents.drop_deliveries, visit.who)
    visit.later(agents.save_delivery, visit.who, delivery)
    numbers = tuple(range(1, len(delivery.pages) + 1))
    visit.change(gate=gate.reloading(visit.gate, Pending(pin, numbers)))


def offer(visit: Visit, lead: str, listed: str = "") -> None:
    """Hand over what is pending if the reply can carry it, else name its pages, unless `listed` has just done so."""
    pending, delivery = gate.pending_of(visit.gate), proof.pending_delivery(visit)
    if not (pending and delivery and visit.event.heard):
        return
    too_late = isinstance(
        visit.event.what, Edit | Shell
    )  # The model wrote that call without the page.
    if isinstance(visit.host.channel, Pushed) and len(delivery.pages) == 1:
        push(visit, [number for number in pending.missing if number not in pending.pushed])
    elif (
        len(delivery.pages) == 1
        and not (listed or too_late)
        and size_of(delivery.pages[0].text) < visit.room
    ):
        # Hook context of this size reaches the model whole, and no setting lowers that limit.
        visit.tell(delivery.pages[0].text)
        proof.settle(visit, [delivery.pages[0].text])
    else:
        command = plan.page_command(visit.cos, pending.pin)
        wanted = [number for number in pending.missing if number not in pending.pushed]
        if not all(f"{command} {number}\n" in listed for number in wanted):
            visit.tell(f"{lead} {commands(visit, wanted, visit.room - size_of(lead))}")


def commands(visit: Visit, numbers: list[int], room: int) -> str:
    pending = gate.pending_of(visit.gate)
    assert pending
    command = plan.page_command(visit.cos, pending.pin)
    return pages.ask_for(command, numbers[: max(1, (room - 100) // (size_of(command) + 7))])


def push(visit: Visit, numbers: Collection[int]) -> None:
    """The hook delivers pages itself."""
    pending, delivery = gate.pending_of(visit.gate), proof.pending_delivery(visit)
    if not (pending and delivery and numbers):
        return
    for number in numbers:
        visit.tell(delivery.pages[number - 1].text)
    offset = pending.offset if pending.pushed else log.size(visit.event.transcript)
    visit.change(
        gate=gate.reloading(
            visit.gate, pending.but(pushed=tuple({*pending.pushed, *numbers}), offset=offset)
        )
    )
    if not visit.host.proves(visit.event):
        proof.accept(visit, numbers)


def is_outdated(visit: Visit, delivery: Delivery, numbers: Collection[int]) -> bool:
    return plan.is_outdated(visit.index, (delivery.pages[number - 1] for number in numbers))


def shrink(visit: Visit, number: int) -> None:
    """The host has cut a page that was asked for properly."""
    pending, delivery = gate.pending_of(visit.gate), proof.pending_delivery(visit)
    assert pending and delivery
    if delivery.size <= pages.SMALLEST:
        visit.tell_user(
            "the host cuts even the smallest page, so delivery cannot be proven; raise its output limit"
        )
        proof.accept(visit, pending.missing)
        return
    size = min(visit.host.page_size(), size_of(delivery.pages[number - 1].text) // 2)
    visit.mark(page_size=max(size, pages.SMALLEST))
    recut(visit, pending)
