"""`cos anchor` for an agent: pages that its host will not cut, or a signal for a hook that delivers by itself."""

from __future__ import annotations

import os

from cos import caller, hosts
from cos.delivery import gate, pages, plan
from cos.delivery import roots as typed
from cos.events import Pushed
from cos.model import CosError, Delivery, Order, Page, Pending, Raised, UsageError, count
from cos.store import agents, loads
from cos.store.agents import Agent, Who
from cos.store.index import Index
from cos.store.ledger import Ledger, LedgerError

_FOLLOWS = "The cos hook gives you the rules, in a message beside this result. Read them, and edit in a later step."
_HOOK_NAMES = "The cos hook names any page that you still need."


def print_stored(
    index: Index, state: Agent | None, pin: str, number: int, roots: list[str]
) -> bool:
    """Print a page of a delivery that is under way. False if the arguments must say what to print."""
    pending = gate.pending_of(state.gate) if state else None
    task = gate.task_of(state.gate) if state else None
    if (
        not pin
        and pending
        and (not roots or (task and set(typed.resolve(index, roots)) <= set(task.roots)))
    ):
        pin = pending.pin
    if not pin or "-" in pin:
        return False
    try:
        ledger = Ledger.existing(index.project)
        stored = agents.delivery(ledger, pin) if ledger else None
    except LedgerError as error:
        raise CosError(
            f"cannot fetch the page: {error.message}", "run `cos anchor` with your roots again"
        ) from None
    if stored is None:
        print(f"No delivery {pin} is under way: a later one has taken its place. {_HOOK_NAMES}")
    elif state and isinstance(hosts.named(state.who.consumer).channel, Pushed):
        print(_FOLLOWS if pending else "You hold these rules already. Go on.")
    elif plan.is_outdated(index, [_numbered(stored, number)]):
        print(f"A rule on this page has changed since. {_HOOK_NAMES}")
    else:
        print(_numbered(stored, number).text)
    return True


def print_new(
    index: Index, who: Who, state: Agent | None, order: Order, pin: str, number: int
) -> tuple[loads.Load, Delivery | None]:
    cos = caller.launcher(index.project, os.environ.get("COS_STARTED_IN", "."))
    if state is None:
        return _without_hooks(index, who, order, cos, pin, number), None
    host, key = hosts.named(who.consumer), loads.new_key()
    after = gate.anchored(state.gate, order, Pending(key, ()), asks(index, state))
    ledger, pending = Ledger(index.project), gate.pending_of(state.gate)
    held, former = (
        agents.holdings(ledger, who),
        agents.delivery(ledger, pending.pin) if pending else None,
    )
    notes = former.owed_notes(pending.missing) if former and pending else ()
    load = plan.ordered(
        index,
        key,
        who,
        order,
        after.task.but(unattended=after.task.unattended or state.is_alone),
        held,
    )
    signal = plan.signal(order, who.session)
    size = page_size(state)
    delivery = plan.delivery(
        load, held, key, size, plan.page_command(cos, key), after.approved, signal, notes
    )
    print(
        f"{pages.HEADER} {key} {signal}\n{_FOLLOWS}"
        if isinstance(host.channel, Pushed)
        else _numbered(delivery, number).text
    )
    return load, delivery


def asks(index: Index, agent: Agent) -> bool:
    """Whether a new target waits for the user's reply."""
    wanted = index.settings.gate_approval and index.settings.gate_mode == "enforce"
    return bool(wanted and agent.attended and not agent.is_alone and not agent.who.is_subagent)


def page_size(agent: Agent) -> int:
    from cos.hosts.base import UNLIMITED

    host = hosts.named(agent.who.consumer)
    return agent.marks.page_size or (
        UNLIMITED if isinstance(host.channel, Pushed) else max(host.page_size(), pages.SMALLEST)
    )


def _without_hooks(
    index: Index, who: Who, order: Order, cos: str, pin: str, number: int
) -> loads.Load:
    """Nothing may have been stored, so each page's command repeats the order, with a checksum of the rules."""
    from shlex import join
    from zlib import crc32

    task = order.task
    load = plan.ordered(
        index, loads.new_key(), who, order, gate.after_order(Raised(), order)[0], {}
    )
    size = hosts.named(who.consumer if who.consumer in hosts.NAMES else hosts.NAMES[0]).page_size()
    own = f"{size}-{crc32(''.join(rule.hash for rule in load.rules).encode()):08x}"
    if pin and pin != own:
        print("The rules have changed since the first page, so the delivery starts again.")
        number = 1
    words = [*task.roots] or ["--none"]
    words += [word for path in task.paths for word in ("--path", index.project.path(path))]
    words += [
        f"--{name}={value}"
        for name, value in (("intent", task.intent), ("target", task.target))
        if value
    ]
    words += ["--unattended"] * task.unattended + ["--consumer", who.consumer]
    command = f"{cos} anchor {join(words)} --pin {own} --page"
    print(
        _numbered(
            plan.delivery(load, {}, own, max(size, pages.SMALLEST), command, True), number
        ).text
    )
    return load


def _numbered(delivery: Delivery, number: int) -> Page:
    if not 1 <= number <= len(delivery.pages):
        raise UsageError(
            f"there is no page {number}: this delivery has {count(len(delivery.pages), 'page')}"
        )
    return delivery.pages[number - 1]
