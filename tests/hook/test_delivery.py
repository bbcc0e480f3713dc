"""Rules reach the model, provably, before its edits go through."""

import json

import pytest

from bench import corpus
from cos.cli.anchor import anchor
from cos.routing.anchor_call import AnchorOptions
from tests.agent import Agent, big_corpus, page_commands
from tests.conftest import need_program
from tests.hook.conftest import BIG_RULES, holds_big

ALWAYS = "---\nalways: true\n---\n"


def gate_text(project, host):
    start = {"hook_event_name": "SessionStart", "session_id": "s-1", "cwd": str(project.root)}
    reply = json.loads(project.cos("hook", host, stdin=json.dumps(start)).stdout)
    text = reply["hookSpecificOutput"]["additionalContext"]
    assert len(text.encode()) <= 10_000
    assert "CONTEXT_GATE required (session s-1)" in text
    assert "cos anchor" in text
    return text


def test_the_gate_text_names_every_file_of_a_large_corpus(project):
    corpus.write(project.root, corpus.build(2000, seed=1), "cos")
    for host in ("claude-code", "codex"):
        text = gate_text(project, host)
        assert all(path.stem in text for path in (project / "rules").iterdir())


def test_with_too_many_files_the_gate_text_names_their_domains(project):
    for number in range(1000):
        project.write({f"rules/d{number % 9}.part{number}.md": f"# Rule [#d:r{number}]\n"})
    text = gate_text(project, "claude-code")
    assert "d3 (111)" in text
    assert "--domain" in text


def test_a_project_with_no_rules_gets_no_gate_and_no_files(repo):
    agent = Agent(repo)
    assert (agent.start(), agent.denial(), agent.notices) == ("", "", [])
    assert not repo.ledger.exists()
    assert not (repo / ".cos").exists()


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_large_closure_takes_two_round_trips_and_counts_once(agent, sandboxed):
    prefix = []
    if sandboxed:
        need_program("bwrap")
        prefix = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev"]
    agent.start()
    assert "cos anchor" in agent.denial()
    assert agent.denial("../outside.txt") == ""

    first = agent.bash("cos anchor big:all --target Big", prefix=prefix)

    assert agent.status()["state"] == "loading"
    assert agent.follow(first, prefix=prefix) == 1
    assert agent.denial() == ""
    assert holds_big(agent)
    assert agent.report()["verified"]
    assert {rule["loads"] for rule in agent.project.json("report")["rules"]} == {1}


@pytest.mark.parametrize(
    "cut", ["| head", "| tail -3", "> /dev/null", "| grep -v END-OF-2", "--json | head -c 99"]
)
def test_filtered_output_proves_nothing(agent, cut):
    agent.start()
    agent.bash(f"cos anchor big:r2 {cut}")
    assert not agent.report()["verified"]

    agent.follow(agent.denial())

    assert agent.denial() == ""
    assert "END-OF-2." in agent.seen
    assert agent.project.json("report")["rules"][0]["loads"] == 1


def test_a_skipped_page_keeps_the_gate_shut_and_is_named(agent):
    agent.start()
    skipped, *others = page_commands(agent.bash("cos anchor big:all"))
    assert page_commands(agent.bash(*others)) == [skipped]
    assert "COS_END page 2 of" in agent.denial()
    assert agent.denial() == ""


def test_a_narrower_anchor_does_not_excuse_what_a_path_rule_requires(agent):
    scoped = "# First [#a:first]\nPaths: `a.py`\nCommands: `git commit`\n\nSee [#big:all].\n"
    agent.project.write({"rules/a.md": scoped})
    agent.start()
    agent.bash("cos anchor a:first")
    assert "rules that you lack" in agent.bash("git commit --dry-run")

    denial = agent.anchor("--none").denial()

    assert "rules that you lack" in denial
    agent.follow(denial)
    assert holds_big(agent)
    assert agent.denial() == ""


def test_rules_that_came_without_their_trial_items_do_not_serve_an_attended_task(agent):
    agent.opened("net:retry --unattended --target One")
    agent.anchor("--none --target Two")
    agent.follow(agent.denial("src/jobs/a.py"))
    assert "Add jitter" in agent.seen
    assert "half of the wait" in agent.seen


def test_an_edit_beside_a_new_load_is_denied_even_when_the_gate_was_open(agent):
    agent.opened()
    assert "later step" in agent.bash("cos anchor net:retry && touch a.py")
    assert "later step" in agent.bash("cos anchor git:commit", "touch b.py")
    assert list(agent.project.root.glob("*.py")) == []
    assert agent.denial() == ""


def test_an_interrupted_anchor_holds_up_no_later_edit(agent):
    agent.opened("--path a.py")
    agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": "cos anchor net:retry"})
    agent.prompt()
    assert agent.denial() == ""


def test_a_denied_anchor_changes_nothing(agent):
    agent.opened("--none --target One")
    agent.bash("cos anchor --none --target Two && echo x > a.py")
    assert agent.status()["target"] == "One"


@pytest.mark.parametrize("limit", [9000, 2500])
def test_pages_shrink_until_they_arrive_and_a_long_rule_is_continued(repo, limit):
    lines = [f"Sentence {number} of one very long rule." for number in range(300)]
    repo.write({"rules/a.md": "# Long [#a:a]\n" + "\n".join(lines)})

    agent = Agent(repo, limit=limit).opened("a:a")

    assert agent.denial() == ""
    assert all(line in agent.seen for line in lines)
    assert agent.report()["verified"]


def test_a_host_that_alters_the_text_locks_nobody_out(agent):
    agent.start()
    (command,) = page_commands(agent.bash("cos anchor net:give-up | head -1"))
    env = {"CLAUDE_CODE_SESSION_ID": agent.session}
    output = agent.project.run(["bash", "-c", command], env=env).stdout
    call = {"tool_name": "Bash", "tool_input": {"command": command}}

    agent.hook("PostToolBatch", tool_calls=[call | {"tool_response": output.replace("last", "**")}])

    assert agent.denial() == ""
    assert not agent.report()["verified"]
    assert "altered" in agent.notices[0]


def test_advise_records_but_never_denies(agent):
    agent.project.write({"cos.toml": '[gate]\nmode = "advise"'})
    assert "CONTEXT_GATE" in agent.start()
    assert agent.denial() == ""
    assert agent.facts("early-edit") == ["a.py"]


@pytest.mark.parametrize(("rules", "trips"), [(1, 0), (20, 1)])
def test_always_rules_come_first_and_only_once(repo, rules, trips):
    agent = Agent(repo.with_rules().write({"rules/big.md": ALWAYS + big_corpus(rules, 2000)}))
    assert agent.follow(agent.start()) == trips
    agent.anchor("net:retry")
    assert agent.seen.count(f"END-OF-{rules - 1}.") == 1
    assert agent.denial() == ""


def test_a_governed_path_or_command_loads_late_under_the_frozen_target(agent):
    agent.opened("--none --target 'Tidy up'")
    denial = agent.denial("src/jobs/mail.py")
    assert "Tidy up" in denial
    assert "three times" in denial
    assert agent.denial("src/jobs/mail.py") == ""

    agent.bash("git -C . commit --dry-run")
    assert "imperative" in agent.seen
    assert "governed" not in agent.bash("git commit --dry-run")
    late_loads = agent.project.sql("SELECT roots FROM loads WHERE kind = 'late'")
    assert late_loads == [('["net:retry"]',), ('["git:commit"]',)]


def test_a_write_to_a_folder_needs_the_rules_further_down(repo):
    rule = "# Deep [#deep:rule]\nPaths: src/deep/**\n\nDEEP-RULE.\n"
    repo.write({"rules/deep.md": rule, "src/deep/a.py": ""})
    for command in ("rm -rf src", "find src -exec sed -i s/a/b/ {} +", "touch src/{x,deep}/n.py"):
        assert "rules that you lack" in Agent(repo).opened().bash(command)


def test_a_withheld_governor_denies_nothing(repo):
    repo.write({"rules/a.md": "# A [#a:a] [try]\nPaths: `*.py`\n"})
    assert Agent(repo, env={"COS_MODE": "unattended"}).opened().denial() == ""


def test_an_edited_rule_leaves_the_gate_open_and_returns_marked(agent):
    agent.opened("net:retry")
    agent.project.edit("rules/log.rules.md", "pairs", "tuples")
    assert agent.denial() == ""
    assert agent.status()["changed"] == ["log:structured"]

    again = agent.bash("cos anchor net:retry")

    assert "(changed" in again
    assert "tuples" in again
    assert "three times" not in again


def test_a_rule_that_joins_the_closure_must_arrive_too(agent):
    agent.opened("log:structured")
    agent.project.edit("rules/log.rules.md", "pairs", "pairs, as [#net:jitter] says")
    agent.prompt()
    agent.follow(agent.denial())
    assert "half of the wait" in agent.seen
    assert agent.denial() == ""


def test_a_rule_that_changes_between_pages_arrives_as_it_is_now(agent):
    last_words = f"END-OF-{BIG_RULES - 1}."
    agent.start()
    first = agent.bash("cos anchor big:all")
    agent.project.edit("rules/big.md", last_words, "NEW-END.")

    agent.follow(first)

    assert agent.denial() == ""
    assert "NEW-END." in agent.seen
    assert last_words not in agent.seen


def test_without_hooks_pages_still_print_and_the_session_is_not_verified(agent):
    def run(command):
        env = {"CODEX_SESSION_ID": "c1"}
        return agent.project.run(["bash", "-c", command], env=env, check=True).stdout

    pages = [run('cos anchor big:all --intent "it\'s \\$(big)"')]
    for page in pages:
        pages += map(run, page_commands(page))

    assert max(len(page.encode()) for page in pages) < 10_000
    for number in range(BIG_RULES):
        assert "".join(pages).count(f"END-OF-{number}.") == 1
    (session,) = agent.project.json("report")["sessions"]
    assert (session["consumer"], session["verified"]) == ("codex", False)
    assert session["intent"] == "it's $(big)"


def test_rules_are_gated_like_any_file_unless_they_are_broken(agent):
    agent.start()
    assert agent.denial("rules/net.rules.md")
    assert agent.denial("cos.toml")

    agent.project.edit("rules/net.rules.md", "[#log:structured]", "[#log:gone]")
    assert agent.denial("rules/net.rules.md") == ""
    assert agent.denial("a.py")

    agent.project.edit("rules/net.rules.md", "[#log:gone]", "[#log:structured]")
    assert agent.anchor().denial("rules/net.rules.md") == ""
    assert "rules/net.rules.md" in agent.notices[-1]


def test_the_hook_knows_the_options_of_the_command():
    assert anchor.__kwdefaults__ == AnchorOptions().fields()


def test_a_rewrite_of_the_whole_tree_needs_every_path_rule_unless_a_tool_decides_the_text(agent):
    agent.project.write({"src/jobs/a.py": "old\n"}).commit()
    agent.opened()
    assert "governed" not in agent.bash("git stash", "git checkout .", "ruff format .")

    rewrite = "git grep -l old | xargs sed -i s/old/new/"
    agent.follow(agent.bash(rewrite))
    assert agent.project.read("src/jobs/a.py") == "old\n"
    assert "Retry three times" in agent.seen
    agent.bash(rewrite)
    assert agent.project.read("src/jobs/a.py") == "new\n"
