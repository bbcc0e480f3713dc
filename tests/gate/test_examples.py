"""What the gate does and records in particular cases. The invariant is checked in all of them."""

import re

import pytest

from cos.gate import proof
from cos.gate.events import Call, Fetch, Observed, Returned, Started
from cos.gate.outcome import (
    Advise,
    Allow,
    AmendLoad,
    CompleteLoad,
    Notify,
    RecordLoad,
    Repair,
    SupersedeLoad,
)
from cos.model import Task
from tests.gate.world import PUSHED, Agent, Anchor, Facts, Page, Session

FREE = Call(paths=("free.py",))
GOVERNED = Call(paths=("src/a.py", "free.py"))
COMMIT = Call(commands=("git commit",), is_shell=True)
READING = Call(is_shell=True)


def effects(agent, kind):
    return [effect for effect in agent.effects if isinstance(effect, kind)]


def loads(agent):
    return [effect.request.kind for effect in effects(agent, RecordLoad)]


def notices(agent):
    return " ".join(effect.text for effect in effects(agent, Notify))


def reason(agent, call=FREE):
    (verdict,) = agent.message(call)
    return getattr(verdict, "reason", None)


def fetch_all(agent):
    pending = agent.state.pending
    agent.message(*(Page(pending.id, number) for number in pending.missing))


def started(session, *roots, **options):
    agent = Agent(session).start()
    agent.prompt()
    agent.message(Anchor.of(*roots, **options))
    return agent


@pytest.fixture
def with_user(index):
    return Session(index)


@pytest.fixture
def pushing(index):
    return Session(index, PUSHED, has_a_user=False)


# Proof.


def test_a_page_has_arrived_only_when_every_rule_on_it_has(agent):
    agent.message(Anchor.of("g:small", "x:extra", lines=9))
    (page,) = agent.session.deliveries[agent.state.pending.id].pages
    assert "Sentence 1 of g:small" in agent.text()
    assert not proof.has_arrived(page, agent.text())
    assert proof.has_arrived(page, page.text)
    assert reason(agent) == "loading"


@pytest.mark.parametrize(
    ("text", "was_cut"),
    [
        ("COS_DELIVERY k page 2 of 3\nText", True),
        ("<persisted-output>\nPreview", True),
        ("COS_DELIVERY k page 2 of 3\n…9 tokens truncated…\nCOS_END page 2 of 3", True),
        ("COS_DELIVERY k page 2 of 3\nText\nCOS_END page 2 of 3", False),
        ("COS_DELIVERY k page 1 of 3\nText", False),
        ("cos: command not found", False),
    ],
)
def test_the_signs_of_a_page_that_the_host_has_cut(text, was_cut):
    assert proof.was_cut("k", 2, text) == was_cut


def test_a_long_rule_is_held_only_when_all_its_parts_have_come(agent):
    agent.message(Anchor.of("d:long"))
    pending = agent.state.pending
    agent.message(Page(pending.id, pending.missing[1]))
    assert "d:long" not in agent.state.held()
    fetch_all(agent)
    assert "d:long" in agent.state.held()
    assert effects(agent, CompleteLoad)[-1] == CompleteLoad(pending.id, is_proven=True)


def test_pages_that_the_host_cuts_are_halved_and_the_load_keeps_its_key(session):
    session.output_limit = 1_500
    agent = started(session, "d:long")
    fetch_all(agent)
    key = effects(agent, RecordLoad)[-1].request.id
    assert 1_000 <= agent.state.page_size <= 1_200
    assert [effect.request.id for effect in effects(agent, AmendLoad)] == [f"{key}.1"]
    assert Page.named_in(agent.told())
    agent.obey(FREE)
    assert effects(agent, CompleteLoad)[-1] == CompleteLoad(key, is_proven=True)


def test_a_filter_of_the_agents_own_shrinks_nothing(agent):
    agent.message(Anchor.of("z:far", lines=12))
    assert agent.state.page_size == 0


@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_host_that_cuts_even_the_smallest_page_locks_nobody_out(session, pushing, is_pushed):
    session = pushing if is_pushed else session
    session.output_limit = 200
    session.enforces = False  # The invariant cannot hold, and the load says so.
    agent = started(session, "z:far")
    for _ in range(8):
        agent.message(FREE)
        if agent.state.pending:
            fetch_all(agent)
    assert agent.state.name == "open"
    assert not effects(agent, CompleteLoad)[-1].is_proven
    assert "smallest page" in notices(agent)


def test_an_altered_page_is_taken_on_trust_only_when_it_was_asked_for_again(agent, monkeypatch):
    monkeypatch.setattr(agent, "_as_the_host_passes", lambda text, may_cut: text.replace("7", "*"))
    agent.session.numbers = iter(range(100, 106))  # Keys with no 7 in them.
    agent.message(Anchor.of("x:extra"))
    assert agent.state.name == "loading"
    fetch_all(agent)
    assert agent.state.name == "open"
    assert not effects(agent, CompleteLoad)[-1].is_proven
    assert "altered page 1" in notices(agent)


def test_pages_whose_rules_have_changed_are_cut_anew(agent, monkeypatch):
    agent.message(Anchor.of("c:root"))
    monkeypatch.setattr(Facts, "is_outdated", lambda self, pages: bool(pages))
    first = agent.state.pending.id
    agent.message(READING)
    assert agent.state.pending.id == first
    agent.message(Page(first, 2))
    assert agent.state.pending.id == f"{first}.1"
    assert Page(f"{first}.1", 1) in Page.named_in(agent.told())


def test_a_pushed_page_counts_only_for_calls_that_were_written_after_it(pushing):
    agent = started(pushing, "c:root")
    assert "Sentence 199 of d:long" in agent.told()
    assert "came after you wrote this call" in agent.tell(FREE).text
    assert reason(agent) is None


def test_a_script_that_still_runs_is_named(pushing, monkeypatch):
    monkeypatch.setattr(Facts, "open_scripts", lambda self, offset: [f"at {offset}"])
    agent = started(pushing, "g:small")
    assert f"cell at {agent.state.pending.offset}," in agent.tell(FREE).text


def test_a_pushed_page_is_pushed_again_only_on_request(pushing):
    agent = started(pushing, "x:extra")
    agent.tell(Returned())
    assert agent.told().count("Sentence 0 of x:extra") == 1
    agent.read = 0
    agent.context.clear()
    fetch_all(agent)
    assert agent.told().count("Sentence 0 of x:extra") == 2


def test_where_no_proof_can_be_had_the_load_is_unverified(pushing):
    pushing.can_prove = False
    agent = started(pushing, "c:root")
    assert agent.state.name == "open"
    assert not effects(agent, CompleteLoad)[-1].is_proven


# What is recorded.


def test_each_load_is_recorded_as_what_it_is(agent):
    agent.message(Anchor.of("g:small", target="One"))
    agent.message(Anchor.of("x:extra", add=True))
    agent.obey(GOVERNED)
    agent.compact()
    assert loads(agent) == ["start", "anchor", "add", "late", "restore"]
    late = effects(agent, RecordLoad)[3].request
    assert late.lacking == ("a:path",)
    assert late.task == Task(target="One", roots=("g:small", "x:extra"), paths=("src/a.py",))


def test_a_superseded_load_keeps_only_what_arrived(agent):
    agent.message(Anchor.of("a:path"))
    key = agent.state.pending.id
    agent.message(Anchor.of())
    (superseded,) = effects(agent, SupersedeLoad)
    assert superseded.key == key
    assert "a:path" in superseded.arrived
    assert "z:far" not in superseded.arrived


def test_two_anchors_in_one_message_declare_one_task(agent):
    agent.message(Anchor.of("g:small", target="One"), Anchor.of("x:extra", target="Two"))
    assert agent.state.task == Task(target="One", roots=("g:small", "x:extra"))


def test_anchoring_again_keeps_the_intent_the_target_and_the_mode(agent):
    first = Anchor.of("g:small", target="One", unattended=True)
    agent.message(Anchor(first.call.but(task=first.call.task.but(intent="Why"))))
    agent.message(Anchor.of("x:extra"))
    assert agent.state.task == Task("Why", "One", ("x:extra",), unattended=True)


# Calls.


def test_a_late_load_names_what_set_it_off_and_brings_the_rules(agent):
    agent.message(Anchor.of(target="One"))
    (denial,) = agent.message(GOVERNED.but(commands=("git commit",)))
    assert denial.reason == "late"
    assert "cos: src/a.py, `git commit` is governed" in denial.text
    assert "Your target stays: One" in denial.text
    assert "Sentence 49 of z:far" in denial.text
    assert reason(agent, GOVERNED.but(commands=("git commit",))) is None


def test_a_governed_command_needs_its_rules_but_no_reply(with_user):
    agent = started(with_user, "b:command", target="One")
    assert reason(agent, FREE) == "waiting"
    assert reason(agent, COMMIT) is None


def test_reading_is_never_held(agent):
    assert agent.message(READING) == [Allow()]
    assert reason(agent, COMMIT) == "unanchored"
    assert "--path free.py" in agent.message(FREE)[0].text


def test_an_edit_beside_an_anchor_waits_for_the_next_step(agent):
    agent.message(Anchor.of())
    assert agent.message(Anchor.of(), FREE)[0].reason == "same-step"
    assert reason(agent, FREE.but(anchors=True)) == "same-step"
    agent.tell(FREE.but(anchors=True))  # It is denied, so its anchor never runs.
    assert agent.tell(FREE) == Allow()


@pytest.mark.parametrize("ending", ["prompt", "stop", "compact", "resume"])
def test_an_anchor_whose_result_never_comes_holds_nothing_later(agent, ending):
    agent.message(Anchor.of(paths=("free.py",)))
    agent.interrupt()
    if ending == "resume":
        agent.tell(Started("resume"))
    else:
        getattr(agent, ending)()
    assert agent.tell(FREE) == Allow()


def test_broken_rules_can_be_mended_past_the_gate(agent, monkeypatch):
    monkeypatch.setattr(Facts, "mends_broken_rules", lambda self, paths: paths == ("rules/a.md",))
    assert agent.tell(Call(paths=("rules/a.md",))) == Repair()
    assert agent.tell(COMMIT.but(paths=("rules/a.md",))).reason == "unanchored"


def test_advice_is_given_only_where_the_agent_could_not_know(agent):
    agent.session.enforces = False
    assert agent.message(FREE) == [Advise("unanchored")]
    assert "first load this project" not in agent.told()
    agent.message(Anchor.of())
    assert agent.message(GOVERNED) == [Advise("late")]
    assert "rules that you lack" in agent.told()


# Approval.


def test_the_agent_is_told_to_wait_only_if_it_has_to(with_user, session):
    assert "Edits wait for the user's reply" in started(with_user, target="One").text()
    assert "Edits wait" not in started(session, target="One").text()
    assert "Edits wait" not in started(with_user, target="One", unattended=True).text()


def test_a_reply_approves_and_later_prompts_recall_the_target(with_user):
    agent = started(with_user, target="One")
    agent.prompt()  # Typed during the turn.
    assert "Tell them your target" in agent.message(FREE)[0].text
    agent.stop()
    agent.prompt()
    assert "replied to your target (One)" in agent.told()
    assert reason(agent) is None
    agent.prompt()
    assert "cos target: One\nIf this message asks for other work" in agent.told()
    agent.message(Anchor.of("g:small"))
    assert reason(agent) is None


def test_a_reply_after_the_turn_has_stopped_counts_even_if_the_host_keeps_its_id(with_user):
    agent = started(with_user, target="One")
    agent.stop()
    agent.is_in_a_turn = True
    agent.prompt()
    assert not agent.state.awaits_reply


def test_a_timers_prompt_is_no_reply_even_if_another_follows(with_user):
    agent = started(with_user, target="One")
    for _ in range(2):
        agent.stop()
        agent.prompt("timer")
    assert reason(agent) == "waiting"


# Leaving and returning.


def test_leaving_withdraws_trial_rules_and_ends_the_wait(with_user):
    agent = started(with_user, "f:trial", "e:items", target="One")
    fetch_all(agent)
    with_user.is_away = agent.was_ever_away = True
    assert reason(agent) is None
    assert reason(agent) is None
    assert agent.told().count("do not act on them: f:trial.") == 1
    assert "items in: e:items." in agent.told()


def test_leaving_in_mid_delivery_names_the_new_pages(agent):
    agent.message(Anchor.of("c:root", "e:items"))
    agent.session.is_away = True
    agent.tell(Observed())
    assert "pages that you still need have changed" in agent.told()
    fetch_all(agent)
    assert "x:extra" not in agent.state.held()


def test_returning_brings_what_was_withheld_with_the_next_result(session):
    session.is_away = True
    agent = started(session, "e:items")
    session.is_away = False
    agent.tell(READING)
    assert "is back" not in agent.told()
    agent.tell(Returned())
    assert "is back" in agent.told()
    assert "A trial item of e:items" in agent.told()
    assert loads(agent)[-1] == "restore"
    assert reason(agent) is None


@pytest.mark.parametrize("is_pushed", [False, True])
def test_what_returns_beside_an_edit_comes_too_late_for_it(session, pushing, is_pushed):
    session = pushing if is_pushed else session
    session.can_prove = False
    session.is_away = True
    agent = started(session, "e:items")
    session.is_away = False
    assert reason(agent) == "loading"


# Contexts.


def test_always_rules_and_the_state_come_with_the_gates_text(session):
    agent = Agent(session, notes=(("state", "The goal is near."),)).start()
    assert "CONTEXT_GATE required (session s)" in agent.told()
    assert re.search(r"\ng \([\d,]+\): Title", agent.told())
    assert "The goal is near." in agent.told()
    assert agent.state.pending is None
    assert list(agent.state.held()) == ["m:always"]


def test_what_does_not_fit_beside_the_gates_text_is_named_and_comes_with_the_anchor(session):
    agent = Agent(session, notes=(("state", "A long goal.\n" * 300),)).start()
    assert Page.named_in(agent.told())
    agent.message(Anchor.of())
    agent.obey(FREE)
    assert agent.text().count("A long goal.") >= 300


def test_a_new_session_forgets_and_a_resumed_one_goes_on(agent):
    agent.message(Anchor.of("c:root", target="One"))
    agent.tell(Started("resume"))
    assert "your task goes on. Target: One" in agent.told()
    assert [page.number for page in Page.named_in(agent.told())] == list(
        agent.state.pending.missing
    )
    agent.tell(Started("new"))
    assert agent.state.name == "raised"


def test_a_compaction_brings_the_history_and_a_move_in_the_tree_does_not(agent):
    agent.notes = (("state", "The goal is near."),)
    agent.message(Anchor.of("g:small", target="One"))
    agent.context.clear()
    agent.tell(Started("rewind"))
    assert "was said." not in agent.text()
    agent.compact()
    for words in ("Target: One", "Much was said.", "The goal is near.", "Sentence 1 of g:small"):
        assert words in agent.text()


def test_restores_that_set_off_compactions_get_shorter_and_then_stop(agent):
    agent.message(Anchor.of("g:small"))
    agent.compact()
    agent.compact()
    assert "A little was said." in agent.text()
    agent.compact()
    assert "do not fit your context" in agent.text()
    assert "do not fit the context window" in notices(agent)
    assert reason(agent) == "overflow"
    agent.compact()
    assert agent.state.name == "overflow"
    agent.message(Anchor.of())
    agent.compact()
    assert "Much was said." in agent.text()


@pytest.mark.parametrize("work", ["edit", "reading", "prompt"])
def test_work_between_compactions_shows_that_the_rules_fit(agent, work):
    agent.message(Anchor.of("g:small"))
    for _ in range(4):
        agent.compact()
        assert "Much was said." in agent.text()
        match work:
            case "edit":
                agent.tell(FREE)
            case "reading":
                agent.message(READING)
            case "prompt":
                agent.prompt()


def test_compactions_before_the_first_page_are_not_the_rules_fault(agent):
    agent.message(Anchor.of("c:root"))
    for _ in range(5):
        agent.compact()
    assert agent.state.name == "loading"


def test_a_rewind_drops_only_what_its_turns_brought(agent):
    agent.message(Anchor.of("g:small", paths=("free.py",)))
    agent.stop()
    agent.prompt()
    agent.message(Anchor.of("x:extra", add=True))
    agent.rewind(1)
    agent.prompt()
    assert agent.tell(FREE).reason == "late"
    assert sorted(agent.state.held()) == ["g:small", "m:always"]
    assert loads(agent)[-1] == "restore"


@pytest.mark.parametrize("edits_in_between", [False, True])
def test_a_rewind_in_mid_delivery_takes_the_first_part_of_a_long_rule(agent, edits_in_between):
    agent.message(Anchor.of("d:long", lines=1))
    agent.stop()
    agent.prompt()
    agent.message(Page(agent.state.pending.id, 2))
    agent.rewind(1)
    agent.prompt()
    if edits_in_between:
        agent.message(FREE)
    fetch_all(agent)
    agent.obey(FREE)


def test_the_transcript_is_searched_for_a_rewind_once_in_a_turn(agent, monkeypatch):
    searches = []

    def surviving(self, turns, bookmark):
        searches.append((turns, bookmark))
        return turns, f"at {self.turn}"

    monkeypatch.setattr(Facts, "surviving", surviving)
    agent.message(Anchor.of("g:small"))
    for _ in range(2):
        agent.message(FREE, FREE)
        agent.stop()
        agent.prompt()
    agent.message(FREE)
    first, second, _ = agent.turns
    assert searches == [({first}, ""), ({first}, f"at {second}")]


# Subagents.


def test_a_subagent_is_not_sent_what_came_with_its_parents_context(agent, monkeypatch):
    agent.message(Anchor.of("x:extra"))
    monkeypatch.setattr(Facts, "inherited", lambda self, task: task and agent.state.held())
    child = Agent(agent.session, parent=agent, notes=(("state", "The goal is near."),)).start()
    assert "The goal is near." in child.told()
    assert "Sentence" not in child.told()
    assert (loads(child), child.state.name) == (["inherit"], "open")


def test_a_subagent_takes_the_task_that_its_parent_declares_later(agent):
    child = Agent(agent.session, parent=agent).start()
    agent.message(Anchor.of(target="One"))
    assert reason(child) is None
    assert child.state.task.target == "One"


def test_parallel_denials_carry_each_page_once(agent):
    agent.message(Anchor.of("c:root"))
    child = Agent(agent.session, parent=agent).start()
    first, second = child.message(FREE, FREE)
    assert "COS_END page 1 of" in first.text
    assert "COS_END page 1 of" not in second.text
    assert "COS_END" in second.text
    assert len(first.text) <= agent.session.channel.denial_size
    assert Page.named_in(first.text)


def test_a_page_in_a_denial_that_never_arrived_is_sent_again(agent):
    agent.message(Anchor.of("c:root"))
    child = Agent(agent.session, parent=agent).start()
    child.tell(FREE)
    child.tell(Returned())
    assert "COS_END page 1 of" in child.tell(FREE).text


def test_a_page_that_the_host_cuts_in_a_denial_shrinks(agent):
    agent.message(Anchor.of("c:root"))
    child = Agent(agent.session, parent=agent).start()
    child.tell(Returned(outputs=(child.tell(FREE).text[:800],)))
    assert child.state.page_size > 0


def test_only_a_subagent_that_lets_a_step_pass_is_taken_to_have_no_shell(agent):
    assert [reason(agent) for _ in range(3)] == ["unanchored"] * 3
    child = Agent(agent.session, parent=agent).start()
    assert [verdict.reason for verdict in child.message(FREE, FREE)] == ["unanchored"] * 2
    assert reason(child) is None

    with_shell = Agent(agent.session, parent=agent).start()
    with_shell.message(READING)
    assert [reason(with_shell) for _ in range(3)] == ["unanchored"] * 3


def test_the_main_agent_and_a_pushing_hosts_subagent_are_taken_to_have_a_shell(session, pushing):
    for agent in (Agent(session).start(), Agent(pushing, parent=Agent(pushing)).start()):
        assert "no shell" not in agent.message(FREE)[0].text
    (denial,) = Agent(session, parent=Agent(session)).start().message(FREE)
    assert "cos anchor" in denial.text
    assert "no shell" in denial.text


def test_a_subagent_is_told_that_its_parent_waits(with_user):
    child = Agent(with_user, parent=started(with_user, target="One")).start()
    assert "the agent that started you" in child.message(FREE)[0].text


def test_a_denial_carries_as_many_pages_as_it_can(agent):
    agent.message(Anchor.of("c:root"))
    child = Agent(agent.session, parent=agent).start()
    assert child.tell(FREE).text.count("COS_END") > 1


# Corners.


def test_a_rule_that_came_without_its_trial_items_is_not_held_whole(agent):
    agent.message(Anchor.of("e:items", "x:extra", target="One", unattended=True))
    agent.message(Anchor.of(target="Two"))
    assert reason(agent, Call(paths=("src/e.py",))) == "late"


def test_pages_that_change_beside_an_edit_come_too_late_for_it(agent):
    agent.message(Anchor.of("x:extra", lines=1))
    agent.session.is_away = True
    assert reason(agent) == "loading"


def test_returning_sends_nothing_if_nothing_was_withheld(session):
    session.is_away = True
    agent = started(session, "g:small")
    session.is_away = False
    assert reason(agent) is None


def test_a_first_page_that_the_host_cuts_shrinks_at_once(session):
    session.output_limit = 900
    agent = started(session, "b:command", "e:items", "x:extra")
    assert agent.state.page_size > 0


def test_pages_shrink_again_and_a_later_anchor_keeps_their_size(session):
    session.output_limit = 300
    agent = started(session, "d:long")
    fetch_all(agent)
    key, cuts = agent.state.pending.id.split(".")
    agent.session.deliveries.clear()
    agent.message(FREE)
    assert agent.state.pending.id == f"{key}.{int(cuts) + 1}"
    agent.message(Anchor.of("z:far", lines=1))
    assert effects(agent, RecordLoad)[-1].request.page_size == agent.state.page_size > 0


def test_a_page_of_another_delivery_says_nothing_of_this_one(agent):
    agent.message(Anchor.of("c:root"))
    cut = Fetch("other", 2, "<persisted-output>", is_unfiltered=True)
    agent.tell(Returned(fetches=(cut,)))
    assert agent.state.page_size == 0
    agent.tell(Returned(fetches=(cut.but(delivery=""),)))
    assert agent.state.page_size > 0


def test_a_load_stays_unverified_when_its_pages_are_cut_anew(agent):
    agent.message(Anchor.of("c:root"))
    pending = agent.state.pending
    altered = f"COS_DELIVERY {pending.id} page 2 of 9\n***\nCOS_END page 2 of 9"
    agent.tell(Returned(fetches=(Fetch(pending.id, 2, altered, is_unfiltered=True),)))
    agent.session.deliveries.clear()
    agent.message(FREE)
    fetch_all(agent)
    assert not effects(agent, CompleteLoad)[-1].is_proven


def test_pages_that_the_first_has_named_are_not_named_again(agent):
    agent.message(Anchor.of("a:path"))
    assert "have not reached you" not in agent.told()


def test_the_hosts_record_is_searched_from_the_first_push(pushing):
    agent = started(pushing, "g:small")
    assert "Sentence 0 of g:small" in agent.context[agent.state.pending.offset][1]


def test_notes_that_have_not_arrived_go_over_to_the_next_delivery(session):
    agent = Agent(session, notes=(("state", "A long goal.\n" * 300),)).start()
    agent.message(Anchor.of(lines=1))
    assert dict(effects(agent, RecordLoad)[-1].request.notes) == dict(agent.notes)


def test_a_restored_context_gets_the_state_of_its_own_task(agent):
    agent.message(Anchor.of(target="One"))
    agent.notes = (("state", "State of {task.target}"),)
    agent.tell(Started("rewind"))
    assert "State of One" in agent.told()
    assert "State of One" in Agent(agent.session, parent=agent, notes=agent.notes).start().told()


def test_a_restore_tells_an_agent_that_still_has_to_wait(with_user):
    agent = started(with_user, target="One")
    agent.compact()
    assert "Edits wait for the user's reply" in agent.text()


def test_a_prompt_in_a_new_turn_is_a_reply_even_if_the_last_never_stopped(with_user):
    agent = started(with_user, target="One")
    agent.interrupt()
    agent.prompt()
    assert reason(agent) is None


def test_a_rewind_before_any_task_sends_the_first_pages_again(session):
    agent = Agent(session, notes=(("state", "A long goal.\n" * 300),)).start()
    agent.prompt()
    agent.message(Page(agent.state.pending.id, 1))
    agent.rewind(1)
    agent.prompt()
    assert reason(agent) == "unanchored"
    assert loads(agent) == ["start", "start"]


def test_restores_that_are_read_in_part_count_towards_an_overflow(agent):
    agent.message(Anchor.of("c:root"))
    for _ in range(3):
        agent.message(Page(agent.state.pending.id, 1), READING)
        agent.compact()
    assert (agent.state.name, agent.state.pending) == ("overflow", None)


@pytest.mark.parametrize("room", [1_300, 2_000, 2_700])
def test_the_gates_text_fits_a_small_reply(session, room):
    session.room = room
    agent = Agent(session, notes=(("state", "A goal.\n" * 100),)).start()
    assert "Rule files" in agent.told() or "11 rule files" in agent.told()
    assert ("A goal." in agent.told()) == (agent.state.pending is None)


def test_a_project_with_no_rules_gets_its_state_and_no_gate(session, monkeypatch):
    monkeypatch.setattr(Facts, "has_rules", lambda self: False)
    agent = Agent(session, notes=(("state", "The goal is near."),)).start()
    assert "The goal is near." in agent.told()
    assert "CONTEXT_GATE" not in agent.told()


def test_an_addition_can_make_the_task_unattended(agent):
    agent.message(Anchor.of("g:small"))
    agent.message(Anchor.of("x:extra", add=True, unattended=True))
    assert agent.state.task.unattended
