import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench import corpus
from tests.agent import Agent, big_corpus, page_commands
from tests.conftest import need_program
from tests.support import COS, read_only
from tests.test_cli import HEAVY, imported

ALWAYS = "---\nalways: true\n---\n"


@pytest.fixture
def agent(repo):
    return Agent(repo.with_rules().write({"rules/big.md": big_corpus()}))


def holds_big(agent):
    return all(f"END-OF-{n}." in agent.seen for n in range(40))


@pytest.mark.parametrize("host", ["claude-code", "codex"])
@pytest.mark.parametrize("rules", [2000, 24000])
def test_the_gate_text_fits_at_any_size(project, host, rules):
    corpus.write(project.root, corpus.build(rules, seed=1), "cos")
    start = {
        "hook_event_name": "SessionStart",
        "session_id": "s-1",
        "cwd": str(project.root),
        "source": "startup",
    }
    text = json.loads(project.cos("hook", host, stdin=json.dumps(start)).stdout)[
        "hookSpecificOutput"
    ]["additionalContext"]
    assert (
        len(text.encode()) <= 10_000
        and "CONTEXT_GATE required (session s-1)" in text
        and "cos anchor" in text
    )
    named = [path.stem in text for path in (project / "rules").iterdir()]
    assert all(named) if rules == 2000 else "billing (" in text and "--domain" in text


def test_a_project_with_no_rules_gets_no_gate_and_no_files(repo):
    agent = Agent(repo)
    assert (agent.start(), agent.denial(), agent.notices) == ("", "", [])
    assert not repo.ledger.exists() and not (repo / ".cos").exists()


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_large_closure_takes_two_round_trips_and_counts_once(agent, sandboxed):
    agent.start()
    assert "cos anchor" in agent.denial() and agent.denial("../outside.txt") == ""
    prefix = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev"] if sandboxed else []
    if sandboxed:
        need_program("bwrap")
    first = agent.bash("cos anchor big:all --target Big", prefix=prefix)
    assert page_commands(agent.denial()) == page_commands(first)
    assert agent.follow(first, prefix=prefix) == 1
    assert agent.denial() == "" and holds_big(agent) and agent.report()["verified"]
    assert {rule["loads"] for rule in agent.project.json("report")["rules"]} == {1}


@pytest.mark.parametrize(
    "cut", ["| head", "| tail -3", "> /dev/null", "| grep -v END-OF-2", "--json | head -c 99"]
)
def test_filtered_output_proves_nothing(agent, cut):
    agent.start()
    agent.bash(f"cos anchor big:r2 {cut}")
    assert not agent.report()["verified"]
    agent.follow(agent.denial())
    assert agent.denial() == "" and "END-OF-2." in agent.seen
    assert agent.project.json("report")["rules"][0]["loads"] == 1


def test_a_skipped_page_keeps_the_gate_shut_and_is_named(agent):
    agent.start()
    skipped, *others = page_commands(agent.bash("cos anchor big:all"))
    assert page_commands(agent.bash(*others)) == page_commands(agent.denial()) == [skipped]


def test_an_edit_beside_a_new_load_is_denied_even_when_the_gate_was_open(agent):
    agent.opened()
    assert (
        "later step" in agent.bash("cos anchor net:retry && touch a.py", "touch b.py")
        and not (agent.project / "a.py").exists()
    )
    agent.anchor()
    assert (
        "later step" in agent.bash("cos anchor git:commit", "touch c.py")
        and not (agent.project / "c.py").exists()
    )
    assert agent.denial() == ""


@pytest.mark.parametrize("limit", [9000, 2500])
def test_pages_shrink_until_they_arrive_and_a_long_rule_is_continued(repo, limit):
    lines = [f"Sentence {n} of one very long rule." for n in range(500)]
    agent = Agent(
        repo.write({"rules/a.md": "# Long [#a:a]\n" + "\n".join(lines)}), limit=limit
    ).opened("a:a")
    assert (
        agent.denial() == ""
        and all(line in agent.seen for line in lines)
        and agent.report()["verified"]
    )


def test_a_host_that_alters_the_text_locks_nobody_out(agent):
    agent.start()
    agent.bash("cos anchor net:give-up | head -1")
    (command,) = page_commands(agent.denial())
    output = agent.project.run(
        ["bash", "-c", command], env={"CLAUDE_CODE_SESSION_ID": agent.session}
    ).stdout
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_response": output.replace("last", "****"),
    }
    agent.hook("PostToolBatch", tool_calls=[call])
    assert agent.denial() == "" and not agent.report()["verified"] and "altered" in agent.notices[0]


def test_approval(repo):
    agent = Agent(repo.with_rules(), attended=True)
    agent.start()
    agent.prompt("Retry mail.")
    assert "stop" in agent.bash("cos anchor net:retry --target 'Mail is retried'")
    agent.stop()
    agent.prompt("<task-notification>done</task-notification>")
    assert "user's reply" in agent.denial() and agent.status()["state"] == "waiting"
    assert "anchor` again" in agent.prompt("Yes.") and agent.denial() == ""
    assert agent.prompt() == "cos target: Mail is retried"
    assert agent.anchor("git:commit --add --target Other").denial() == ""
    assert agent.status()["target"] == "Mail is retried" and agent.status()["roots"] == [
        "net:retry",
        "git:commit",
    ]
    assert "user's reply" in agent.anchor("net:retry --target 'Something else'").denial()


@pytest.mark.parametrize(
    ("config", "env"), [("[gate]\napproval = false", {}), ("", {"COS_MODE": "unattended"})]
)
def test_nobody_is_asked_when_nobody_is_meant_to_answer(repo, config, env):
    agent = Agent(repo.with_rules().write({"cos.toml": config}), attended=True, env=env).opened(
        "net:calls"
    )
    assert agent.denial() == "" and ("Ten seconds" in agent.seen) == (not env)


def test_advise_records_but_never_denies(agent):
    agent.project.write({"cos.toml": '[gate]\nmode = "advise"'})
    assert (
        "CONTEXT_GATE" in agent.start()
        and agent.denial() == ""
        and agent.facts("early-edit") == ["a.py"]
    )


@pytest.mark.parametrize("rules", [1, 40])
def test_always_rules_come_first_and_only_once(repo, rules):
    agent = Agent(repo.with_rules().write({"rules/big.md": ALWAYS + big_corpus(rules, 2000)}))
    assert agent.follow(agent.start()) == (rules > 1)
    agent.anchor("net:retry")
    assert agent.seen.count(f"END-OF-{rules - 1}.") == 1 and agent.denial() == ""


def test_a_governed_path_or_command_loads_late_under_the_frozen_target(agent):
    agent.opened("--none --target 'Tidy up'")
    denial = agent.denial("src/jobs/mail.py")
    assert "Tidy up" in denial and "three times" not in agent.seen
    agent.follow(denial)
    assert agent.denial("src/jobs/mail.py") == "" and "three times" in agent.seen
    agent.follow(agent.bash("git -C . commit --dry-run"))
    assert "imperative" in agent.seen and "governed" not in agent.bash("git commit --dry-run")
    assert agent.project.sql("SELECT roots FROM loads WHERE kind = 'late'") == [
        ('["net:retry"]',),
        ('["git:commit"]',),
    ]


def test_a_withheld_governor_denies_nothing(repo):
    repo.write({"rules/a.md": "# A [#a:a] [try]\nPaths: `*.py`\n"})
    assert Agent(repo, env={"COS_MODE": "unattended"}).opened().denial() == ""


def test_an_edited_rule_leaves_the_gate_open_and_returns_marked(agent):
    agent.opened("net:retry")
    agent.project.edit("rules/log.rules.md", "pairs", "tuples")
    assert agent.denial() == "" and agent.status()["changed"] == ["log:structured"]
    again = agent.bash("cos anchor net:retry")
    assert "(changed" in again and "tuples" in again and "three times" not in again


def test_a_rule_that_changes_between_pages_arrives_as_it_is_now(agent):
    agent.start()
    first = agent.bash("cos anchor big:all")
    agent.project.edit("rules/big.md", "END-OF-39.", "NEW-END.")
    agent.follow(first)
    assert agent.denial() == "" and "NEW-END." in agent.seen and "END-OF-39." not in agent.seen


@pytest.mark.parametrize(
    ("source", "is_open"), [("resume", True), ("clear", False), ("fork", False)]
)
def test_only_resume_keeps_the_state(agent, source, is_open):
    agent.opened().start(source)
    assert (agent.denial() == "") == is_open


def test_after_compaction_the_rules_return_with_no_new_approval(repo):
    agent = Agent(repo.write({"rules/big.md": big_corpus()}), attended=True).opened(
        "big:all --target 'The goal'"
    )
    agent.prompt()
    text = agent.start("compact")
    assert "The goal" in text and agent.denial()
    assert agent.follow(text) == 1 and holds_big(agent) and agent.denial() == ""


def test_a_closure_that_cannot_fit_stops_after_two_rounds(agent):
    agent.opened("big:all")
    trips = [agent.follow(agent.start("compact")) for _ in range(4)]
    assert trips == [1, 1, 0, 0] and "do not fit" in agent.notices[0] and "fewer" in agent.denial()
    assert agent.anchor("big:r1").denial() == ""


def test_a_subagent_inherits_the_roots_and_gets_its_own_delivery(agent):
    agent.opened("big:all")
    child = Agent(agent.project, agent.session, "a1", attended=True)
    text = child.start("subagent")
    assert child.denial()
    child.follow(text)
    assert holds_big(child) and child.denial() == ""
    agent.anchor("--add net:retry")
    assert child.anchor("--add net:retry").seen.count("three times") == 1
    child.start("compact")
    assert child.denial() and agent.denial() == ""


def test_after_cd_out_of_the_project_the_gate_holds(agent):
    agent.start()
    agent.cwd = agent.project.root.parent
    assert "cos -C" in agent.denial() and "cos -C" in agent.bash("touch app/a.py")
    assert agent.anchor("--none").denial() and not agent.bash("touch elsewhere").strip()
    agent.follow(agent.bash("cos -C app anchor big:all"))
    assert agent.denial() == "" and holds_big(agent)


def test_without_hooks_pages_still_print_and_the_session_is_not_verified(agent):
    def run(command):
        return agent.project.run(
            ["bash", "-c", command], env={"CODEX_SESSION_ID": "c1"}, check=True
        ).stdout

    pages = [run('cos anchor big:all --intent "it\'s \\$(big)"')]
    for page in pages:
        pages += map(run, page_commands(page))
    assert max(len(page.encode()) for page in pages) < 10_000
    assert ["".join(pages).count(f"END-OF-{n}.") for n in range(40)] == [1] * 40
    (session,) = agent.project.json("report")["sessions"]
    assert (session["consumer"], session["verified"], session["intent"]) == (
        "codex",
        False,
        "it's $(big)",
    )


def test_a_write_that_slips_by_is_laid_only_to_the_agent_that_made_it(agent):
    other = Agent(agent.project)
    agent.start(), other.start()
    other.bash("python3 -c 'print(1)'")
    agent.bash("python3 -c \"open('slip.py', 'w')\"")
    agent.project.write({"by-a-person.py": ""})
    other.stop(), agent.stop()
    assert (agent.facts("slipped"), other.facts("slipped")) == (["slip.py"], [])
    assert "slip.py" in agent.notices[0]


def test_the_audit_tells_governed_and_claimed_files_from_the_rest_of_many(agent):
    agent.project.write({"src/jobs/keep": "", "theirs/keep": "", "free/keep": ""})
    agent.project.cos("claim", "theirs/**")
    names = ["src/jobs/a.py", "free/deep.proto", "theirs/b.py"]
    free = [f"free/{number}.py" for number in range(300)]
    agent.project.write({"make.py": f"for name in {names + free}: open(name, 'w')"})
    time.sleep(0.05)  # File times are coarse, and the files above are not the agent's.
    agent.opened().bash("python3 make.py")
    agent.stop()
    assert sorted(agent.facts("slipped")) == sorted(names)
    assert sorted(agent.facts("edit")) == sorted(free)


def test_rules_are_gated_like_any_file_unless_they_are_broken(agent):
    agent.start()
    assert agent.denial("rules/net.rules.md") and agent.denial("cos.toml")
    agent.project.edit("rules/net.rules.md", "[#log:structured]", "[#log:gone]")
    assert agent.denial("rules/net.rules.md") == "" and agent.denial("a.py")
    agent.project.edit("rules/net.rules.md", "[#log:gone]", "[#log:structured]")
    assert (
        agent.anchor().denial("rules/net.rules.md") == ""
        and "rules/net.rules.md" in agent.notices[-1]
    )


@pytest.mark.parametrize(
    "stdin", ["", "[]", "{", '{"hook_event_name": "PreToolUse", "tool_name": "Write"}']
)
@pytest.mark.parametrize("host", ["claude-code", "codex", "nonsense"])
def test_bad_input_lets_the_work_go_on(project, host, stdin):
    assert "deny" not in project.with_rules().cos("hook", host, stdin=stdin).stdout


@pytest.mark.parametrize("fault", ["damaged", "locked", "config", "newer"])
def test_a_fault_turns_the_gate_off_and_tells_both_sides(agent, fault):
    agent.start()
    ledger = agent.project.ledger
    rival = sqlite3.connect(ledger, isolation_level=None)
    match fault:
        case "damaged":
            ledger.write_bytes(b"junk" * 2000)
        case "locked":
            rival.execute("BEGIN EXCLUSIVE")
        case "config":
            agent.project.write({"cos.toml": "rules = ["})
        case "newer":
            rival.execute("PRAGMA user_version = 99")
    assert agent.denial("cos.toml") == ""
    assert "gate is off" in agent.notices[0] and agent.notices[0] in agent.seen
    rival.close()
    if fault == "damaged":
        assert [path.read_bytes() for path in ledger.parent.glob("*.damaged-*")] == [b"junk" * 2000]
        assert agent.denial() and agent.anchor().denial() == ""


def test_a_ledger_that_cannot_grow_turns_the_gate_off(agent):
    agent.start()
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": agent.session,
        "cwd": str(agent.project.root),
    }
    payload |= {"tool_name": "Write", "tool_input": {"file_path": "a.py"}}
    for prefix in (["sh", "-c", 'ulimit -f 0; exec "$@"', "sh"], read_only(agent.project)):
        done = agent.project.run([*prefix, COS, "hook", "claude-code"], stdin=json.dumps(payload))
        assert done.returncode == 0 and "gate is off" in done.stdout and "deny" not in done.stdout


def test_32_agents_at_once_get_right_verdicts_and_lose_no_fact(repo):
    repo.with_rules()

    def work(number):
        agent = Agent(repo)
        agent.start()
        return bool(agent.denial()), agent.anchor("net:retry").denial(f"{number}.py"), agent.notices

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(work, range(32))) == [(True, "", [])] * 32
    assert repo.sql(
        "SELECT kind, count(*) FROM facts WHERE kind IN ('denial', 'edit') GROUP BY 1"
    ) == [
        ("denial", 32),
        ("edit", 32),
    ]
    assert [session["verified"] for session in repo.json("report")["sessions"]] == [True] * 32


@pytest.mark.parametrize(
    ("tool", "also"), [("Read", {"sqlite3"}), ("Write", {"tree_sitter", "cos.corpus.parse"})]
)
def test_hooks_import_nothing_heavy(agent, tool, also):
    agent.opened()
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": agent.session,
        "cwd": str(agent.project.root),
    }
    payload |= {"tool_name": tool, "tool_input": {"file_path": "a.py"}}
    assert not (HEAVY | also) & imported(
        agent.project, "hook", "claude-code", stdin=json.dumps(payload)
    )
