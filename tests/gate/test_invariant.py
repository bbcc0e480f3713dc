"""Random events against the gate. `world.Agent` checks the invariant at every call that passes."""

import os

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from cos.gate.events import Call
from tests.gate.world import PATHS, PRINTED, PUSHED, ROOTS, Agent, Anchor, Page, Read, Session

EXAMPLES = int(os.environ.get("COS_TEST_EXAMPLES", "120"))
MOST_MESSAGES = 21

calls = st.one_of(
    st.builds(lambda path: Call(paths=(path,)), st.sampled_from(PATHS)),
    st.just(Call(commands=("git commit",), is_shell=True, publishes=True)),
    st.just(Call(commands=("git commit",), is_shell=True)),
    st.just(Call(is_shell=True, publishes=True)),
)
reads = st.builds(Read, st.sampled_from(PATHS))
filters = st.sampled_from([None, None, None, 3, 12])
anchors = st.builds(
    lambda roots, **options: Anchor.of(*roots, **options),
    st.lists(st.sampled_from(ROOTS), max_size=2, unique=True),
    target=st.sampled_from(["", "One", "Two"]),
    add=st.booleans(),
    unattended=st.sampled_from([False, False, True]),
    lines=filters,
    paths=st.sampled_from([(), (), ("src/",)]),
)
who = st.sampled_from(["main", "main", "subagent"])


class AnySession(RuleBasedStateMachine):
    index = None
    channel = None

    @initialize(
        has_a_user=st.booleans(),
        output_limit=st.sampled_from([100_000, 100_000, 1_500]),
        anchoring=st.sampled_from(["every task waits", "large tasks wait", "nothing to choose"]),
        parts=st.sampled_from(["none", "given", "failed"]),
        own_files=st.sampled_from(["none", "gives", "fails"]),
    )
    def start(self, has_a_user, output_limit, anchoring, parts, own_files):
        self.session = Session(self.index, self.channel, has_a_user)
        self.session.own_files = own_files
        self.session.output_limit = output_limit
        self.session.all_are_large = anchoring == "every task waits"
        self.session.must_anchor = anchoring != "nothing to choose"
        if self.channel == PRINTED:
            self.session.parts = parts
        self.main = Agent(self.session).start()
        self.main.prompt()
        self.subagent = None

    def _agent(self, name):
        """The one that acts. The main agent acts only within a turn."""
        if not self.main.is_in_a_turn:
            self.main.prompt("agent")
        return (name == "subagent" and self.subagent) or self.main

    @rule(name=who, tools=st.lists(st.one_of(calls, reads, anchors), min_size=1, max_size=3))
    def send_a_message(self, name, tools):
        self._agent(name).message(*tools)

    @rule(name=who, chosen=st.sets(st.integers(1, 7)), lines=filters, beside=st.none() | calls)
    def fetch_some_pages(self, name, chosen, lines, beside):
        agent = self._agent(name)
        if pending := agent.state.pending:
            pages = [Page(pending.id, number, lines) for number in sorted(chosen)]
            agent.message(*pages, *filter(None, [beside]))

    @rule(name=who, call=calls)
    def an_obedient_agent_gets_through(self, name, call):
        agent = self._agent(name)
        assert agent.obey(call) <= MOST_MESSAGES

    @precondition(lambda self: self.channel == PRINTED)
    @rule(path=st.sampled_from(PATHS))
    def a_subagent_with_no_shell_gets_through(self, path):
        subagent = Agent(self.session, parent=self._agent("main")).start()
        assert subagent.obey(Call(paths=(path,)), has_a_shell=False) <= MOST_MESSAGES

    @rule()
    def start_a_subagent(self):
        self.subagent = Agent(self.session, parent=self._agent("main")).start()

    @rule(origin=st.sampled_from(["person", "timer", "agent"]))
    def end_the_turn_and_prompt(self, origin):
        self.main.stop()
        self.main.prompt(origin)

    @precondition(lambda self: self.main.turn not in self.session.scheduled)
    @rule()
    def type_during_the_turn(self):
        self.main.prompt()

    @rule()
    def interrupt(self):
        self._agent("main").interrupt()
        self.main.prompt()

    @rule(name=who)
    def compact(self, name):
        self._agent(name).compact()

    @precondition(lambda self: self.channel == PRINTED and self.main.turns)
    @rule(count=st.integers(1, 2))
    def rewind(self, count):
        self.main.rewind(count)
        self.main.prompt()

    @rule()
    def leave_or_return(self):
        self.session.is_away = not self.session.is_away
        self.main.was_ever_away = True

    @rule()
    def lose_the_stored_pages(self):
        self.session.deliveries.clear()


@pytest.mark.parametrize("channel", [PRINTED, PUSHED], ids=["printed", "pushed"])
def test_no_call_passes_without_its_closure_and_an_obedient_agent_gets_through(index, channel):
    machine = type("Machine", (AnySession,), {"index": index, "channel": channel})
    run_state_machine_as_test(
        machine, settings=settings(max_examples=EXAMPLES, stateful_step_count=30)
    )
