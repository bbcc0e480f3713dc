"""What the preflight costs: nothing on small work, and one reply on large work."""

import pytest

from cos.delivery.parts import MOST_PARTS
from tests.agent import Agent, big_corpus, page_commands

ALWAYS = "---\nalways: true\n---\n"
AUTOMATIC = {
    "rules/all.md": f"{ALWAYS}# All [#all:rule]\nALL-RULE.\n",
    "rules/api.md": "# Api [#api:top]\n## Routes [#api:rule]\nPaths: `api/**`\n\nAPI-RULE.\n",
    "rules/web.md": "# Web [#web:rule]\nPaths: `web/**`\n\nWEB-RULE.\n",
    "rules/git.md": "# Git [#git:rule]\nCommands: `git commit`\n\nGIT-RULE.\n",
    "api/a.py": "a\n",
    "web/w.py": "w\n",
}
ON_REQUEST = {"rules/taste.md": "# Taste [#taste:rule]\nTASTE-RULE.\n"}


def begun(project, prompt="Do it."):
    agent = Agent(project, attended=True)
    agent.start()
    agent.prompt(prompt)
    return agent


def next_prompt(agent, text="And now this."):
    agent.stop()
    return agent.prompt(text)


@pytest.fixture
def free(repo):
    """An agent in a project where there is nothing to choose."""
    return begun(repo.write(AUTOMATIC))


@pytest.fixture
def choosing(repo):
    return begun(repo.write(AUTOMATIC | ON_REQUEST))


# Nothing to choose.


def test_with_nothing_to_choose_there_is_no_anchor_and_no_wait(free):
    assert "ALL-RULE" in free.seen
    assert "cos anchor" not in free.seen
    assert [free.write(f"file{number}.py") for number in range(9)] == [""] * 9
    assert free.report()["verified"]


def test_each_message_is_recorded_as_an_intent_masked_and_short(free):
    next_prompt(free, "Use  ghp_" + "a1B2" * 9 + " for\nthis. " + "More. " * 100)
    intents = free.project.sql("SELECT intent FROM loads WHERE kind = 'prompt' ORDER BY id")
    assert intents[0] == ("Do it.",)
    (second,) = intents[1]
    assert "for this. More." in second
    assert "a1B2" not in second
    assert len(second) == 200


@pytest.mark.parametrize(
    ("files", "must_anchor"),
    [
        (ON_REQUEST, True),
        ({"cos.toml": "[gate]\napproval = true"}, True),
        ({"cos.toml": '[gate]\napproval = " Large"'}, False),
        ({"rules/old.drift.md": "# Old [#old:rule]\nOld.\n"}, False),
        (ON_REQUEST | {"rules/web.md": AUTOMATIC["rules/web.md"] + "See [#taste:rule].\n"}, False),
    ],
)
def test_when_an_agent_has_to_anchor(repo, files, must_anchor):
    agent = begun(repo.write(AUTOMATIC | files))
    assert ("CONTEXT_GATE required" in agent.seen) == must_anchor
    assert bool(agent.denial()) == must_anchor


def test_a_rule_to_choose_that_is_added_later_counts_from_the_next_message(free):
    free.project.write(ON_REQUEST)
    assert "CONTEXT_GATE required" in next_prompt(free)
    assert "cos anchor" in free.denial()


def test_among_many_files_the_map_has_only_those_with_something_to_choose(repo):
    more = {f"rules/p{n}.md": f"# P [#p:r{n}]\nPaths: `p{n}/**`\n\nText.\n" for n in range(9)}
    text = Agent(repo.write(AUTOMATIC | ON_REQUEST | more)).start()
    assert "taste (" in text
    assert "p3 (" not in text


def test_a_wrong_value_of_approval_names_the_right_ones(repo):
    repo.write({"cos.toml": '[gate]\napproval = "big"'})
    assert 'cos.toml:2: gate.approval: write "large"' in repo.cos("list", status=1).stderr


# Rules that come ahead.


@pytest.mark.parametrize(
    "command", ["cat api/a.py", "cd api && sed -n 1,5p a.py", "nl -ba api/a.py | head -3"]
)
def test_a_command_that_shows_a_file_brings_its_rules(free, command):
    free.bash(command)
    assert free.seen.count("API-RULE") == 1
    assert free.denial("api/a.py") == ""


@pytest.mark.parametrize("command", ["grep -n a api/a.py | head", "ls api", "cat api/none.py"])
def test_a_search_brings_nothing(free, command):
    free.bash(command)
    assert "API-RULE" not in free.seen


def test_a_read_brings_each_rule_once_also_before_the_anchor(choosing):
    choosing.read("api/a.py", "web/w.py")
    assert choosing.read("api/a.py") == ""
    choosing.anchor("--path api/a.py")
    assert choosing.denial("web/w.py") == ""
    assert choosing.seen.count("API-RULE") == 1


def test_from_a_declared_tasks_first_edit_on_a_read_brings_nothing(choosing):
    choosing.anchor("--none --target One")
    assert "API-RULE" in choosing.read("api/a.py")
    choosing.write("api/a.py")
    assert choosing.read("web/w.py") == ""
    assert "WEB-RULE" in choosing.bash("cat web/w.py", "cos anchor --none --target Two")


def test_large_rules_come_bit_by_bit_and_hold_up_no_other_edit(repo):
    big = big_corpus(6).replace("\n\n", "\nPaths: `api/**`\n\n", 1)
    agent = begun(repo.write(AUTOMATIC | {"rules/big.md": big}))
    first = agent.read("api/a.py")
    assert "END-OF-0." in first
    assert page_commands(first) == []
    assert agent.write("other.py") == ""

    assert "END-OF-5." in agent.write("api/a.py")

    assert agent.write("api/a.py") == ""
    assert [agent.seen.count(f"END-OF-{number}.") for number in range(6)] == [1] * 6


def test_rules_that_come_beside_a_read_do_not_serve_an_edit_in_the_same_step(free):
    arguments = {"file_path": str(free.project / "api/a.py")}
    assert "API-RULE" in free.context("PreToolUse", tool_name="Read", tool_input=arguments)
    assert "came after you wrote this call" in free.write("api/a.py")
    assert free.write("api/a.py") == ""
    assert free.seen.count("API-RULE") == 1


def test_an_anchor_is_proven_while_rules_for_a_read_are_still_on_their_way(choosing):
    big = big_corpus(8).replace("\n\n", "\nPaths: `api/**`\n\n", 1)
    long = big_corpus(8).replace("big:", "long:")
    choosing.project.write({"rules/big.md": big, "rules/long.md": long})
    first_page = choosing.bash("cos anchor long:all")
    choosing.read("api/a.py")
    choosing.follow(first_page)
    proofs = dict(choosing.project.sql("SELECT kind, proof FROM loads"))
    assert (proofs["anchor"], proofs["ahead"]) == ("verified", "pending")


def test_a_message_that_names_a_command_brings_its_rules(free):
    assert "GIT-RULE" not in next_prompt(free, "Who is the committer?")
    assert "GIT-RULE" in next_prompt(free, "Commit, please.")
    assert "governed" not in free.bash("git commit -m x")


def test_parallel_edits_are_each_denied_and_together_bring_everything_once(free):
    paths = ("api/a.py", "web/w.py", "api/b.py")
    denials = [free.try_to_write(path) for path in paths]
    assert all(denials)
    calls = [{"tool_name": "Write", "tool_input": {}, "tool_response": text} for text in denials]
    added = free.context("PostToolBatch", tool_calls=calls)

    text = "".join(denials) + added

    assert (text.count("API-RULE"), text.count("WEB-RULE")) == (1, 1)
    assert [free.try_to_write(path) for path in paths] == ["", "", ""]
    assert free.project.sql("SELECT DISTINCT proof FROM loads") == [("verified",)]


def test_a_subagent_whose_tools_were_chosen_is_never_told_to_run_a_command(repo):
    parent = begun(repo.write(AUTOMATIC | {"rules/big.md": big_corpus(16)})).anchor("big:all")
    parent.stop()
    parent.prompt()
    child = Agent(repo, parent.session, "a1", kind="writer")
    child.start("subagent")
    denials = [child.write("api/a.py") for _ in range(4)]
    assert denials[-1] == ""
    assert "cos anchor" not in child.seen


# The `always` rules, from further handlers.


def start_with_parts(agent, source="startup", failing=0):
    agent.seen = ""
    for number in range(MOST_PARTS, 0, -1):
        if number == 6:
            agent.hook("SessionStart", "--with-parts", source=source)
        if number != failing:
            agent.hook("SessionStart", "--part", str(number), source=source)


@pytest.mark.parametrize(("rules", "size"), [(1, 100), (20, 5000), (300, 300)])
def test_always_rules_up_to_100_kb_are_there_from_the_start(repo, rules, size):
    text = big_corpus(rules, size * 28 // 31)
    agent = Agent(repo.write({"rules/big.md": ALWAYS + text}))
    for source in ("startup", "compact"):
        start_with_parts(agent, source)
        assert all(line in agent.seen for line in text.splitlines() if "END-OF" in line)
        assert page_commands(agent.seen) == []
        agent.prompt()
        assert agent.denial() == ""
        assert agent.seen.count("END-OF-0.") == 1
    start_with_parts(agent, "resume")
    assert "END-OF" not in agent.seen
    assert agent.project.sql("SELECT count(*) FROM deliveries WHERE agent LIKE 'parts%'") == [(0,)]


def test_a_part_that_was_not_given_is_not_counted(repo):
    agent = Agent(repo.write({"rules/big.md": ALWAYS + big_corpus(4)}))
    start_with_parts(agent, failing=2)
    assert "END-OF-1." not in agent.seen
    assert "END-OF-1." in agent.denial()
    assert agent.denial() == ""


# Approval in proportion.


@pytest.mark.parametrize(
    ("arguments", "waits"),
    [
        ("--none", False),
        ("taste:rule --path a --path b --path c", False),
        ("--path 'web/[id].tsx'", False),
        ("--path a --path b --path c --path d", True),
        ("--path api", True),
        ("--path 'api/*.py'", True),
        ("big:all", True),
    ],
)
def test_only_a_large_task_waits(choosing, arguments, waits):
    choosing.project.write({"rules/big.md": big_corpus(6)})
    choosing.anchor(f"{arguments} --target Done")
    assert ("user's reply" in choosing.denial()) == waits
    assert ("Edits wait" in choosing.seen) == waits
    assert any("Done" in notice for notice in choosing.notices) != waits


def test_rules_that_come_with_the_named_files_make_no_task_large(choosing):
    big = big_corpus(6).replace("\n\n", "\nPaths: `api/**`\n\n", 1)
    choosing.project.write({"rules/big.md": big})
    assert choosing.anchor("big:all --path api/a.py").denial("api/a.py") == ""


def test_a_small_task_turns_large_at_its_seventh_file(choosing):
    choosing.anchor("--none --target One")
    assert [choosing.write(f"{number % 6}.py") for number in range(8)] == [""] * 8
    assert "user's reply" in choosing.write("6.py")
    assert "user's reply" in choosing.anchor("--none --target Smaller").write("6.py")
    next_prompt(choosing, "Yes.")
    assert choosing.write("6.py") == ""


def test_a_subagent_cannot_do_large_work_of_which_the_user_has_not_heard(choosing):
    child = Agent(choosing.project, choosing.anchor("--none --target One").session, "a1", True)
    child.start("subagent")
    denials = [child.write(f"{number}.py") for number in range(7)]
    assert denials[:6] == [""] * 6
    assert "the agent that started you" in denials[6]


# Every task gets its preflight.


@pytest.mark.parametrize(
    ("command", "is_held"),
    [
        ("git push", True),
        ("git -C . tag v1", True),
        ("gh pr create --fill", True),
        ("cd api && npm publish", True),
        ("pnpm --filter web publish", True),
        ("python -m twine upload dist/x", True),
        ("git push --dry-run", False),
        ("git tag -l 'v*'", False),
        ("git add -A; git status", False),
        ("cd /; git push", False),
    ],
)
def test_commits_and_the_like_need_the_preflight(choosing, command, is_held):
    reply = choosing.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert ("permissionDecision" in reply) == is_held


def test_after_a_later_message_an_edit_elsewhere_is_held_once(choosing):
    choosing.anchor("--path docs/a.md --target 'No typo'")
    choosing.write("lib/a.py")
    assert "No typo" in next_prompt(choosing)
    assert choosing.write("docs/b.md") == choosing.write("lib/b.py") == ""
    assert "outside" not in choosing.bash("git stash")

    denials = [choosing.try_to_write(path) for path in ("web/w.py", "lib/deep/c.py")]

    assert all("Which is it?" in denial for denial in denials)
    assert "WEB-RULE" in denials[0]
    calls = [{"tool_name": "Write", "tool_input": {}, "tool_response": text} for text in denials]
    choosing.hook("PostToolBatch", tool_calls=calls)
    assert choosing.write("web/w.py") == choosing.write("more/d.py") == ""


def test_neither_the_reply_nor_a_new_anchor_leaves_a_doubt(choosing):
    choosing.anchor("--path api/ --target One")
    next_prompt(choosing, "Yes.")
    assert choosing.write("docs/a.md") == ""
    next_prompt(choosing)
    assert choosing.write("api/deep/a.py") == ""
    assert choosing.anchor("--none --target Two").write("lib/a.py") == ""


def test_a_new_intent_after_a_later_message_is_a_new_task_even_without_a_target(choosing):
    choosing.anchor("--path api/ --intent One --target One")
    next_prompt(choosing, "Yes.")
    next_prompt(choosing)
    assert "user's reply" in choosing.anchor("--none --intent Two --path web/").write("web/w.py")


def test_a_second_task_that_is_handed_to_a_subagent_is_held_too(choosing):
    choosing.anchor("--path docs/a.md --target One")
    next_prompt(choosing)
    child = Agent(choosing.project, choosing.session, "a1", attended=True)
    child.start("subagent")
    assert child.write("docs/b.md") == ""
    assert "Which is it?" in child.write("lib/a.py")


def test_an_approved_plan_lets_a_subagent_do_large_work(choosing):
    approved = {"tool_name": "ExitPlanMode", "tool_response": "User has approved your plan."}
    choosing.hook("PostToolBatch", tool_calls=[approved | {"tool_input": {}}])
    child = Agent(choosing.project, choosing.session, "a1", attended=True)
    child.start("subagent")
    assert child.anchor("--path lib/ --target Much").write("lib/a.py") == ""


def test_a_read_before_the_next_tasks_anchor_sends_no_rule_twice(choosing):
    choosing.anchor("--none --target One")
    next_prompt(choosing)
    choosing.bash("cat api/a.py", "cos anchor --path api/a.py --target Two")
    assert choosing.seen.count("API-RULE") == 1


def test_topics_bring_no_rule_of_another_folder_once_the_paths_are_named(choosing):
    choosing.anchor("--topics 'web taste' --path api/a.py")
    assert "TASTE-RULE" in choosing.seen
    assert "WEB-RULE" not in choosing.seen


def test_with_nothing_to_choose_the_next_message_ends_an_overflow(free):
    for _ in range(3):
        free.start("compact")
    assert "do not fit" in free.denial()
    next_prompt(free)
    assert "ALL-RULE" in free.denial()
    assert free.denial() == ""
