"""A host, a model and a user around the pure gate, with no process and no ledger.

The world keeps its own account of what the model has been sent, and its own copy of the rule
graph. It takes neither from the gate, so it can tell when the gate is wrong.
"""

import itertools
import re
from dataclasses import dataclass, field

from cos.delivery import corpus_map, parts, plan
from cos.delivery.closure import closure_ids, governing, size_of_roots
from cos.events import Printed, Pushed
from cos.gate import anchoring, approval, messages
from cos.gate.events import Call, Fetch, Prompted, Returned, Started, Stopped
from cos.gate.outcome import Deny, Effect, SaveDelivery, Tell, Verdict
from cos.gate.state import Approval, Expected, Granted, State
from cos.gate.step import step
from cos.model import AnchorCall, Task
from cos.store.agents import Who

PAGE_SIZE = 2_400
PRINTED = Printed(denial_size=9_000)
PUSHED = Pushed()


@dataclass(frozen=True)
class Spec:
    requires: tuple = ()
    path: str = ""
    command: str = ""
    is_trial: bool = False  # The whole rule is [try].
    trial_requires: str = ""  # What an item that is [try] leads to.
    lines: int = 20


# `a:path` comes first in a delivery, and what it requires comes pages later.
GRAPH = {
    "a:path": Spec(requires=("z:far",), path="src/a.py"),
    "b:command": Spec(requires=("y:shared",), command="git commit"),
    "c:root": Spec(requires=("d:long", "a:path")),
    "d:long": Spec(requires=("c:root",), lines=200),
    "e:items": Spec(path="src/e.py", trial_requires="x:extra"),
    "f:trial": Spec(requires=("y:shared",), path="src/f.py", is_trial=True),
    "g:small": Spec(lines=2),
    "m:always": Spec(lines=2),
    "x:extra": Spec(),
    "y:shared": Spec(lines=50),
    "z:far": Spec(requires=("y:shared",), lines=50),
}
ROOTS = ("c:root", "e:items", "g:small", "a:path")
PATHS = ("free.py", "src/a.py", "src/e.py", "src/f.py")
# What a host may load by itself: these at the start, and the first lines of one more.
LOADED_FIRST = ("g:small",)
CUT_BY_THE_HOST = "y:shared"
HEAD_LINES = 30
BY_THE_HOST = "The host has loaded this: "


def loaded_with(reads):
    return [rule for rule in ("a:path", "f:trial") if GRAPH[rule].path in reads]


def sentences(rule, is_unattended):
    spec = GRAPH[rule]
    found = [f"Sentence {number} of {rule}." for number in range(spec.lines)]
    if spec.trial_requires and not is_unattended:
        found.append(f"A trial item of {rule}")
    return found


def rule_files():
    files = {}
    for rule, spec in GRAPH.items():
        lines = [f"# Title [#{rule}] {'[try]' if spec.is_trial else ''}"]
        if rule == "m:always":
            lines.insert(0, "---\nalways: true\n---")
        if spec.path:
            lines.append(f"Paths: `{spec.path}`")
        if spec.command:
            lines.append(f"Commands: `{spec.command}`")
        lines += ["", *sentences(rule, is_unattended=True)]
        lines += [f"See [#{other}]." for other in spec.requires]
        if spec.trial_requires:
            lines += ["", f"- [try] A trial item of {rule} needs [#{spec.trial_requires}]."]
        files[f"rules/{rule[0]}.md"] = "\n".join(lines) + "\n"
    return files


def needed(roots, paths, commands, is_unattended):
    """The closure, worked out from GRAPH alone."""
    waiting = ["m:always", *roots]
    waiting += [
        rule for rule, spec in GRAPH.items() if spec.path in paths or spec.command in commands
    ]
    found = set()
    while waiting:
        rule = waiting.pop()
        spec = GRAPH[rule]
        if rule in found or (spec.is_trial and is_unattended):
            continue
        found.add(rule)
        waiting += spec.requires
        if spec.trial_requires and not is_unattended:
            waiting.append(spec.trial_requires)
    return found


class Session:
    """What a parent and its subagents share."""

    def __init__(self, index, channel=PRINTED, has_a_user=True):
        self.index = index
        self.channel = channel
        self.has_a_user = has_a_user
        self.is_away = False
        self.enforces = True
        self.must_anchor = True
        self.parts = "none"  # Or "given", or "failed".
        self.own_files = "none"  # Or the host "gives" what is expected of it, or "fails" to.
        self.all_are_large = True
        self.can_prove = True
        self.room = 9_900
        self.output_limit = 10_000  # The host cuts a command's output, or a pushed page, here.
        self.deliveries = {}
        self.scheduled = set()  # The turns that a timer began.
        self.numbers = itertools.count(1)


@dataclass
class Agent:
    session: Session
    parent: "Agent | None" = None
    state: State = field(default_factory=State)
    turn: str = ""
    turns: list = field(default_factory=list)  # Those that no rewind has dropped.
    is_in_a_turn: bool = False
    context: list = field(default_factory=list)  # Each text that the model gets, with its turn.
    read: int = 0  # How much of the context was in the model's latest request.
    effects: list = field(default_factory=list)
    notes: tuple = ()
    parts_given: str = ""
    lacks_a_shell: bool = False  # As the host's record shows.
    # The world's own account of the task.
    task: Task | None = None
    is_approved: bool = False

    # Events.

    def tell(self, event):
        self.state, verdict, effects = step(self.state, event, Facts(self))
        self.effects += effects
        self._check_the_form(verdict, effects)
        for effect in effects:
            if isinstance(effect, SaveDelivery):
                self.session.deliveries[effect.delivery.id] = effect.delivery
            elif isinstance(effect, Tell) and effect.text.startswith("COS_DELIVERY"):
                self._receive(self._as_the_host_passes(effect.text, self.session.channel == PUSHED))
            elif isinstance(effect, Tell):
                self._receive(effect.text)
        return verdict

    def _check_the_form(self, verdict, effects):
        assert isinstance(verdict, Verdict)
        assert all(isinstance(effect, Effect) for effect in effects)
        assert isinstance(getattr(self.state.stage, "approval", Granted()), Approval)
        told = [effect.text for effect in effects if isinstance(effect, Tell)]
        assert "None" not in "".join([*told, getattr(verdict, "text", "")])
        if self.session.channel == PRINTED:
            assert len("\n\n".join(told).encode()) <= self.session.room

    def _as_the_host_passes(self, text, may_cut):
        return text[: self.session.output_limit] if may_cut else text

    def _receive(self, text):
        self.context.append((self.turn, text))

    def start(self):
        self._begin("resume" if self.parent else "new")
        if self.parent:
            self.task = self.parent.task
        return self

    def prompt(self, origin="person"):
        """A prompt from a "person", a "timer" or another "agent"."""
        joins_the_turn = self.is_in_a_turn
        if not joins_the_turn:
            self.turn = f"turn-{next(self.session.numbers)}"
            self.turns.append(self.turn)
            if origin == "timer":
                self.session.scheduled.add(self.turn)
        self.tell(Prompted(by_a_person=origin != "agent"))
        if (
            origin == "person"
            and self.task
            and not (joins_the_turn and self.anchored_in == self.turn)
        ):
            self.is_approved = True
        self.is_in_a_turn = True

    anchored_in = None

    def stop(self):
        self.tell(Stopped())
        self.is_in_a_turn = False

    def interrupt(self):
        """The user stops a `cos anchor`: no result comes, and no end of the turn."""
        self.tell(Call(is_shell=True, anchors=True))
        self.is_in_a_turn = False

    def compact(self):
        self.context = []
        self.read = 0
        self._begin("compact")

    def _begin(self, how):
        """With parts, other handlers give the `always` rules, unless they fail."""
        self.parts_given = ""
        self.tell(Started(how, has_parts=self.session.parts != "none"))
        if self.session.own_files == "gives":
            self._load_by_itself(LOADED_FIRST, turn="")
            self._load_by_itself([CUT_BY_THE_HOST], turn="", lines=HEAD_LINES)
        if self.session.parts == "given":
            self.parts_given = "\n".join(
                page.text for page in Facts(self).parts(LOADED_FIRST).pages
            )
            self.context.append(("", self.parts_given))

    def _load_by_itself(self, rules, turn, lines=None):
        for rule in rules:
            self.context.append((turn, BY_THE_HOST + "\n".join(sentences(rule, False)[:lines])))

    def loaded_by_the_host(self, offset):
        """As far as the model's latest request went."""
        return [text for _, text in self.context[offset : self.read] if BY_THE_HOST in text]

    def rewind(self, count):
        """Go back some prompts. No event says so."""
        dropped = self.turns[-count:]
        self.turns = self.turns[:-count]
        self.context = [(turn, text) for turn, text in self.context if turn not in dropped]
        self.is_in_a_turn = False

    # One message of the model's.

    def message(self, *tools):
        """Each tool is a Call, a Read, an Anchor or a Page. Returns the verdicts on the Calls."""
        self.read = len(self.context)
        request = self.text()
        verdicts = []
        outputs = []
        anchors = []
        fetches = []
        reads = tuple(tool.path for tool in tools if isinstance(tool, Read))
        for tool in tools:
            if isinstance(tool, Read):
                self.tell(Call(reads=(tool.path,)))
                continue
            if isinstance(tool, Call):
                verdicts.append(self.tell(tool))
                if isinstance(verdicts[-1], Deny):
                    outputs.append(verdicts[-1].text)
                elif self.session.enforces:
                    self._check_the_invariant(tool, request)
                continue
            self.tell(Call(is_shell=True, anchors=True))
            if isinstance(tool, Anchor):
                anchors.append((f"key{next(self.session.numbers)}", tool.call))
                whole = self._first_page(*anchors[-1])
                fetch = Fetch("", 0, "", tool.lines is None)
            else:
                whole = self._page(tool)
                fetch = Fetch(tool.delivery, tool.number, "", tool.lines is None)
            output = "\n".join(whole.split("\n")[: tool.lines])
            outputs.append(self._as_the_host_passes(output, may_cut=True))
            fetches.append(fetch.but(output=outputs[-1]))
        for output in outputs:
            self._receive(output)
        for position, (_, call) in enumerate(anchors):
            self._note_task(call.but(add=call.add or position > 0))
        printed = "".join(f"{fetch.output}\n" for fetch in fetches)
        returned = Returned(tuple(outputs), tuple(anchors), tuple(fetches), printed, bool(verdicts))
        self.tell(returned.but(reads=reads))
        if self.session.own_files == "gives":
            self._load_by_itself(loaded_with(reads), self.turn)
        return verdicts

    def _first_page(self, key, call):
        """What `cos anchor` prints, which it works out as the real command does."""
        if self.session.channel == PUSHED:
            return "The hook gives you the rules."
        facts = Facts(self)
        stage = anchoring.anchored(self.state, call, facts)
        request = anchoring.request_of(
            self.state, stage, key, call, facts.is_unattended, PAGE_SIZE, ()
        )
        return facts.plan(request).pages[0].text

    def _page(self, page):
        delivery = self.session.deliveries.get(page.delivery)
        if self.session.channel == PUSHED or not delivery or page.number > len(delivery.pages):
            return "No page."
        return delivery.pages[page.number - 1].text

    def _note_task(self, call):
        asked = call.task
        if self.task is None or (not call.add and asked.target not in ("", self.task.target)):
            self.task = asked
            self.anchored_in = self.turn
            self.is_approved = False
            return
        roots = asked.roots + self.task.roots if call.add else asked.roots
        self.task = self.task.but(roots=roots, unattended=self.task.unattended or asked.unattended)

    def _check_the_invariant(self, call, request):
        if not (call.paths or call.commands or call.publishes):
            return
        # A subagent that has no task yet takes the one that its parent has now.
        task = self.task or (self.parent and self.state.task) or Task()
        is_unattended = self.session.is_away or task.unattended
        for rule in needed(task.roots, call.paths, call.commands, is_unattended):
            for sentence in sentences(rule, is_unattended):
                assert sentence in request, f"{call} went through without {rule}"
        if call.paths or call.publishes:
            assert self.state.task is not None
            lead = self.parent or self
            assert lead.is_approved or not lead.waits_for_a_reply()

    def waits_for_a_reply(self):
        is_unattended = self.was_ever_away or (self.task and self.task.unattended)
        if is_unattended or not (self.session.has_a_user and self.session.must_anchor):
            return False
        return self.session.all_are_large or bool(self.task and "src/" in self.task.paths)

    was_ever_away = False  # While the user is away nobody waits, and that is not taken back.

    def text(self):
        return "\n".join(text for _, text in self.context)

    def told(self):
        """All that the gate has said to the model so far."""
        return "\n".join(effect.text for effect in self.effects if isinstance(effect, Tell))

    # What a model does that follows every instruction.

    def obey(self, call, has_a_shell=True):
        """Send a call until it goes through. Returns how many messages that took."""
        for messages_sent in range(1, 60, 2):
            (verdict,) = self.message(call)
            if not isinstance(verdict, Deny):
                return messages_sent
            if verdict.reason == "waiting":
                lead = self.parent or self
                if lead.task is None:
                    lead.message(Anchor.of("g:small"))
                lead.stop()
                lead.prompt()
            elif verdict.reason == "overflow" or (verdict.reason == "unanchored" and has_a_shell):
                self.message(Anchor.of("g:small"))
            elif has_a_shell and (pages := Page.named_in(verdict.text)):
                self.message(*pages)
        raise AssertionError(f"it never got through: {verdict}")


@dataclass(frozen=True)
class Anchor:
    call: AnchorCall
    lines: int | None = None  # As with `| head`.

    @classmethod
    def of(cls, *roots, target="", add=False, unattended=False, lines=None, paths=()):
        task = Task(target=target, roots=roots, paths=paths, unattended=unattended)
        return cls(AnchorCall(task, add), lines)


@dataclass(frozen=True)
class Read:
    path: str


@dataclass(frozen=True)
class Page:
    delivery: str
    number: int
    lines: int | None = None

    @classmethod
    def named_in(cls, text):
        found = re.findall(r"(?m)^cos anchor --pin (\S+) --page (\d+)$", text)
        return [cls(delivery, int(number)) for delivery, number in dict.fromkeys(found)]


class Facts:
    """The gate's questions, answered from the world and a real index."""

    session = "s"
    batches = True
    loads_with_reads = True

    def __init__(self, agent):
        self._agent = agent
        self._session = agent.session
        self._index = agent.session.index
        self.turn = agent.turn
        self.is_subagent = agent.parent is not None
        self.is_unattended = self.is_away = agent.session.is_away
        self.enforces = agent.session.enforces
        self.channel = agent.session.channel
        self.room = self.most_room = agent.session.room
        self.all_are_large = agent.session.all_are_large

    def must_anchor(self):
        return self._session.must_anchor

    def size_of_roots(self, task):
        return size_of_roots(self._index, task)

    def prompt_as_intent(self):
        return "What the user said."

    def parts(self, expected):
        return parts.delivery(self._index, self.is_unattended, expected)

    def parts_handed_over(self):
        return self._agent.parts_given

    def has_rules_on_request(self):
        return False

    def _hashes(self, ids):
        return {rule.id: rule.hash for rule in self._index.rules(ids)}

    def loaded_first(self):
        if self._session.own_files == "none":
            return Expected({})
        (cut,) = self._index.rules([CUT_BY_THE_HOST])
        head = cut.text.index(sentences(CUT_BY_THE_HOST, False)[HEAD_LINES]) - 1
        return Expected(self._hashes(LOADED_FIRST), {CUT_BY_THE_HOST: head})

    def loaded_with(self, reads, held):
        if self._session.own_files == "none":
            return {}
        return self._hashes(rule for rule in loaded_with(reads) if rule not in held)

    def shown_as_loaded(self, expected):
        loaded = "\n".join(self._agent.loaded_by_the_host(expected.offset))
        rules = {rule: text for rule, text in expected.rules.items() if f"of {rule}." in loaded}
        heads = {rule: size for rule, size in expected.heads.items() if f"of {rule}." in loaded}
        return expected.but(rules=rules, heads=heads)

    def has_rules(self):
        return self._index.has_rules()

    def closure(self, task):
        return closure_ids(self._index, task)

    def outdated(self, task, held, is_declared):
        return []

    def loaded_unasked(self, rules):
        return {}

    def governors(self, paths, commands):
        return governing(self._index, paths, commands)

    def mends_broken_rules(self, paths):
        return False

    def withheld_among(self, rules):
        withdrawn = [rule for rule in rules if GRAPH[rule].is_trial]
        return withdrawn, [rule for rule in rules if GRAPH[rule].trial_requires]

    def corpus_map(self, room):
        return corpus_map.fitting(self._index, "cos", room)

    def least_map_size(self, room):
        return corpus_map.least_size(self._index, "cos", room)

    def cos(self):
        return "cos"

    def new_key(self):
        return f"key{next(self._session.numbers)}"

    def page_size(self):
        return PAGE_SIZE if self.channel == PRINTED else 1 << 40

    def shell_output_size(self):
        return PAGE_SIZE

    def plan(self, request):
        load = plan.requested_load(self._index, Who("host", "s", "s"), request)
        if request.call and self.channel == PRINTED:
            return plan.delivery(load, request, messages.page_command("cos", request.id))
        return plan.delivery(load, request)

    def delivery(self, delivery_id):
        return self._session.deliveries.get(delivery_id)

    def is_outdated(self, pages):
        return plan.is_outdated(self._index, pages)

    def state_notes(self, task):
        return tuple((name, text.format(task=task)) for name, text in self._agent.notes)

    def history_notes(self, task, is_short):
        assert task == self._agent.state.task
        return (("history", "A little was said." if is_short else "Much was said."),)

    def can_prove(self):
        return self._session.can_prove

    def lacks_a_shell(self):
        return self._agent.lacks_a_shell

    def transcript_size(self):
        return len(self._agent.context)

    def witnessed(self, offset):
        return [text for _, text in self._agent.context[offset : self._agent.read]]

    def open_scripts(self, offset):
        return []

    def surviving(self, turns, bookmark):
        return turns.intersection(self._agent.turns), bookmark

    def asks(self):
        is_wanted = self._session.has_a_user and self.must_anchor()
        return is_wanted and not (self.is_away or self.is_subagent)

    def joined_turn(self, turn):
        return self.turn == turn

    def was_scheduled(self, turn):
        return turn in self._session.scheduled

    def parent_task(self):
        return self._agent.parent and self._agent.parent.state.task

    def parent_course(self):
        return self._agent.parent.state.course

    def parent_waits(self, is_large):
        parent = self._agent.parent
        return bool(parent) and approval.is_outstanding(parent.state, Facts(parent), is_large)

    def inherited(self, task):
        return {}
