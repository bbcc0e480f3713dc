"""The answers to the gate's questions, from the index, the ledger and the host's own record.

`cos.gate.facts` says what each means. Imports stand inside the methods, so that an edit check
pays only for what it asks.
"""

from __future__ import annotations

from cos import caller
from cos.events import Printed, Prompt
from cos.gate import outcome as gate
from cos.gate.state import Expected
from cos.hook.context import Context
from cos.hook.effects import FeatureEffect, Store
from cos.hosts.base import CONTEXT
from cos.model import Delivery, Notes, Page, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from cos.gate.state import Course
    from cos.store.loads import Load


_LONGEST_INTENT = 200  # Characters of a prompt.


class HookFacts:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._host = context.host
        self._event = context.event
        self._index = context.index
        self._loads: dict[str, Load] = {}  # Those that were planned, by their requests' ids.
        self._deliveries: dict[str, Delivery | None] = {}
        self._closure_keys: dict[Task, str] = {}
        self.session = context.who.session
        self.turn = context.event.turn
        self.is_subagent = context.who.is_subagent
        self.is_unattended = context.agent.is_unattended
        self.is_away = bool(context.agent.away)
        self.enforces = context.settings.gate_mode == "enforce"
        self.channel = context.host.channel
        self.batches = context.host.batches
        self.loads_with_reads = context.host.loads_with_reads and context.index.has_agent_files
        self.room = context.room
        self.most_room = CONTEXT
        self.all_are_large = context.settings.gate_approval is True

    def in_hook_terms(self, effect: gate.Effect) -> FeatureEffect:
        """One of the gate's effects, as what the hook does for it."""
        if isinstance(effect, gate.Tell | gate.Notify):
            return effect
        from cos.store import deliveries, loads

        match effect:
            case gate.RecordLoad(request):
                return Store(loads.record, (self._load(request), "pending"))
            case gate.AmendLoad(request):
                return Store(loads.amend, (self._load(request),))
            case gate.SupersedeLoad(key, arrived):
                return Store(loads.supersede, (key, arrived))
            case gate.CompleteLoad(key, is_proven):
                return Store(loads.prove, (key, "verified" if is_proven else "unverified"))
            case gate.SaveDelivery(delivery):
                return Store(deliveries.replace, (self._context.who, delivery))
            case gate.ForgetParts():
                return Store(deliveries.forget_parts, (self._context.who,))

    def _load(self, request: gate.LoadRequest) -> Load:
        from cos.delivery import plan

        if request.id not in self._loads:
            self._loads[request.id] = plan.requested_load(self._index, self._context.who, request)
        return self._loads[request.id]

    def must_anchor(self) -> bool:
        return caller.must_anchor(self._index)

    def has_rules_on_request(self) -> bool:
        from cos.delivery import on_request

        return bool(on_request.files(self._index))

    def size_of_roots(self, task: Task) -> int:
        from cos.delivery.closure import size_of_roots

        return size_of_roots(self._index, task)

    def has_rules(self) -> bool:
        return self._index.has_rules()

    def closure(self, task: Task) -> list[str]:
        """Edit after edit asks the same, so the index keeps the answer until a rule changes."""
        from cos.delivery.closure import closure_ids

        key = self._closure_key(task)
        found: list[str] = self._index.derived(key, lambda: closure_ids(self._index, task))
        return found

    def outdated(self, task: Task, held: dict[str, str], is_declared: bool) -> list[str]:
        if is_declared and not self._index.has_agent_files:
            return []

        def hashes() -> dict[str, list[str]]:
            ids = self.closure(task)
            found: dict[str, list[str]] = {}
            # A rule may be held as an unattended run gets it, or whole.
            for rule in (*self._index.rules(ids), *self._index.rules(ids, unattended=True)):
                if rule.source == "agent-file" or not is_declared:
                    found.setdefault(rule.id, []).append(rule.hash)
            return found

        present = self._index.derived(f"hashes {is_declared} {self._closure_key(task)}", hashes)
        return [rule for rule, known in present.items() if held.get(rule, known[0]) not in known]

    def _closure_key(self, task: Task) -> str:
        if task not in self._closure_keys:
            seeds = sorted({*task.roots, *self.governors(task.paths, task.commands)})
            self._closure_keys[task] = f"closure {task.unattended} {' '.join(seeds)}"
        return self._closure_keys[task]

    def governors(self, paths: Sequence[str], commands: Sequence[str]) -> list[str]:
        from cos.delivery.closure import governing

        return governing(self._index, paths, commands)

    def mends_broken_rules(self, paths: Sequence[str]) -> bool:
        if not all(map(self._context.is_rule_file, paths)):
            return False
        from cos.authoring.check import has_errors

        self._index.refresh()
        return has_errors(self._index)

    def withheld_among(self, rules: Collection[str]) -> tuple[list[str], list[str]]:
        from cos.model import withheld_when_unattended

        found = self._index.rules(rules, unattended=True)
        withdrawn = [rule.id for rule in found if withheld_when_unattended(rule.tags)]
        abridged = [rule.id for rule in found if rule.items_withheld]
        return withdrawn, abridged

    def corpus_map(self, room: int) -> str:
        from cos.delivery import corpus_map

        return corpus_map.fitting(self._index, self.cos(), room)

    def least_map_size(self, room: int) -> int:
        from cos.delivery import corpus_map

        return corpus_map.least_size(self._index, self.cos(), room)

    def cos(self) -> str:
        return self._context.cos()

    def new_key(self) -> str:
        from cos.store import loads

        return loads.new_key()

    def page_size(self) -> int:
        return caller.page_size(self._host)

    def shell_output_size(self) -> int:
        return self._host.page_size()

    def plan(self, request: gate.LoadRequest) -> Delivery:
        from cos.delivery import plan
        from cos.gate import messages

        load = self._load(request)
        if request.call and isinstance(self.channel, Printed):
            return plan.delivery(load, request, messages.page_command(self.cos(), request.id))
        return plan.delivery(load, request)

    def delivery(self, delivery_id: str) -> Delivery | None:
        from cos.store import deliveries

        if delivery_id not in self._deliveries:
            self._deliveries[delivery_id] = deliveries.find(self._context.ledger, delivery_id)
        return self._deliveries[delivery_id]

    def parts(self, expected: Collection[str]) -> Delivery | None:
        from cos.hook import parts

        lead = self._context.parent() or self._context.agent
        return parts.for_event(self._index, self._event, lead, expected)

    def parts_handed_over(self) -> str:
        from cos.store import deliveries

        return "\n".join(deliveries.noted_parts(self._context.ledger, self._context.who))

    def is_outdated(self, pages: Sequence[Page]) -> bool:
        from cos.delivery import plan

        return plan.is_outdated(self._index, pages)

    def state_notes(self, task: Task | None) -> Notes:
        from cos.hook.features import state

        return state.notes(self._context, task)

    def history_notes(self, task: Task | None, is_short: bool) -> Notes:
        from cos.hook import history

        return history.notes(self._context, task, is_short)

    def can_prove(self) -> bool:
        return self._host.proves(self._event)

    def lacks_a_shell(self) -> bool:
        return self._host.lacks_a_shell(self._event)

    def transcript_size(self) -> int:
        from cos.hosts import log

        return log.size(self._event.transcript)

    def witnessed(self, offset: int) -> list[str]:
        return self._host.witnessed(self._event, offset)

    def open_scripts(self, offset: int) -> list[str]:
        return self._host.open_scripts(self._event, offset)

    def surviving(self, turns: set[str], bookmark: str) -> tuple[set[str], str]:
        return self._host.surviving(self._event, turns, bookmark)

    def loaded_first(self) -> Expected:
        if not self._index.has_agent_files:
            return Expected({})
        from cos.delivery import by_host

        return by_host.at_the_start(self._index, self._host, self._event)

    def loaded_with(self, reads: Sequence[str], held: Collection[str]) -> dict[str, str]:
        from cos.delivery import by_host
        from cos.hook import translation

        shown = [read for read in translation.reads_of(self._context) if read.path in reads]
        return by_host.with_reads(self._index, self._host, self._event, shown, held)

    def shown_as_loaded(self, expected: Expected) -> Expected | None:
        from cos.delivery import by_host

        return by_host.shown(self._index, self._host, self._event, expected)

    def loaded_unasked(self, rules: Collection[str]) -> dict[str, str]:
        from cos.hosts import log

        wanted = {
            one.id: one.hash for one in self._index.rules(rules) if one.source == "agent-file"
        }
        if not wanted:
            return {}
        offset = max(self.transcript_size() - log.TAIL, 0)
        shown = self.shown_as_loaded(Expected(wanted, offset=offset))
        return shown.rules if shown else {}

    def asks(self) -> bool:
        is_wanted = caller.waits_for_replies(self._index, self._context.agent)
        return is_wanted and self._host.attended(self._event)

    def prompt_as_intent(self) -> str:
        from cos.masking import masked

        assert isinstance(self._event.what, Prompt)
        # A credential that the cut would halve has to be seen whole.
        beginning = masked(self._event.what.text.strip()[: 20 * _LONGEST_INTENT])
        return " ".join(beginning.encode(errors="replace").decode().split())[:_LONGEST_INTENT]

    def joined_turn(self, turn: str) -> bool:
        return self._host.joined_turn(self._event, turn)

    def was_scheduled(self, turn: str) -> bool:
        return self._host.was_scheduled(self._event, turn)

    def parent_task(self) -> Task | None:
        parent = self._context.parent()
        return parent.task if parent else None

    def parent_course(self) -> Course | None:
        parent = self._context.parent()
        return parent.gate.course if parent else None

    def parent_waits(self, is_large: bool) -> bool:
        parent = self._context.parent()
        if not (parent and parent.attended):
            return False
        from cos.gate import approval

        event = self._event.but(agent=self.session, transcript=parent.transcript)
        parents_facts = HookFacts(self._context.but(agent=parent, event=event))
        return approval.is_outstanding(parent.gate, parents_facts, is_large)

    def inherited(self, task: Task) -> dict[str, str]:
        from cos.delivery.closure import closure

        copied = self._host.inherited(self._event)
        if not copied:
            return {}
        found = {}
        for rule in closure(self._index, task).rules:
            # A rule of an agent file may have been sent without its id.
            name = rule.title if rule.source == "agent-file" else f"[#{rule.id}]"
            if name in copied and rule.text in copied:
                found[rule.id] = rule.hash
        return found
