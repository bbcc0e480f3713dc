import json
import signal
import subprocess

import pytest

from tests.agent import Agent
from tests.board.support import CHECKED, TOKEN, at_work, one_in_each_state, put, rows_by_session
from tests.loop.support import loop, task_list, wait_for
from tests.support import COS, Scratch


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Tests share it, and only read."""
    repo = Scratch(tmp_path_factory.mktemp("busy").resolve() / "app")
    repo.git("init", "-q", "-b", "main")
    one_in_each_state(repo)
    return repo


def test_those_that_need_the_person_come_first_with_the_way_to_resume_them(busy):
    rows = rows_by_session(busy)
    assert [row["state"] for row in rows.values()] == ["blocked", "waiting", "working", "idle"]
    assert list(rows) == ["s-blocked", "s-waiting", "s-working", "s-idle"]
    blocked = rows["s-blocked"]
    assert (blocked["why"], blocked["ended"]) == ("No key for the mail server", True)
    assert blocked["resume"] == f"cd {busy.root} && claude --resume s-blocked"
    printed = busy.cos("site").stdout
    assert printed.startswith(f"{blocked['name']}: blocked (claude-code;")
    assert blocked["resume"] in printed


def test_it_shows_files_violations_and_what_is_shared(busy):
    board = busy.json("site")
    rows = rows_by_session(busy)
    working = rows["s-working"]
    assert working["changed"] == ["src/mail/send.py", "src/shared.py"]
    mended = {"rule": "py:print", "file": "src/mail/send.py", "outcome": "mended"}
    assert working["violations"] == [mended]
    (shared,) = board["shared"]
    assert (shared["path"], shared["sessions"]) == ("src/shared.py", ["s-working", "s-idle"])
    assert [one["text"] for one in board["candidates"]] == ["Never retry a payment call."]


def test_a_message_is_masked_before_it_is_stored_and_cannot_steer_the_terminal(busy):
    assert rows_by_session(busy)["s-idle"]["last_message"].startswith("Done, with [masked].")
    assert TOKEN.encode() not in busy.ledger.read_bytes()
    assert "\x1b" not in busy.cos("site").stdout


def test_every_session_option_takes_the_name(repo):
    agent = at_work(repo.with_rules(), "4f2a-long-id", "--none --target Mail")
    message = {"type": "user", "uuid": "u", "message": {"role": "user", "content": "Hello."}}
    agent.transcript.write_text(json.dumps(message | {"sessionId": agent.session}) + "\n")
    name = rows_by_session(repo)[agent.session]["name"]
    assert name.isalpha()

    repo.cos("claim", "src/**", "--session", name.upper())
    assert repo.json("site", "--session", name)["claims"][0]["session"] == agent.session
    assert repo.json("report", "--session", name)["sessions"][0]["name"] == name
    assert {one["session"] for one in repo.json("export", "--session", name)} == {agent.session}
    assert repo.json("away", "--session", name)["sessions"] == [agent.session]
    assert repo.json("back", "--session", name)["sessions"] == [agent.session]
    assert "Hello." in repo.cos("transcript", name).stdout
    repo.cos("anchor", "net:retry", "--session", name)
    assert repo.sql("SELECT DISTINCT session FROM loads") == [(agent.session,)]


def test_no_two_sessions_have_one_name_and_a_name_stays(repo):
    repo.with_rules()
    agents = [Agent(repo, session=f"s{number}") for number in range(30)]
    for agent in agents:
        agent.start()
    before = {session: row["name"] for session, row in rows_by_session(repo).items()}
    assert len(set(before.values())) == 30
    numbered = next(session for session, name in before.items() if name.endswith("-2"))
    assert list(rows_by_session(repo, "--session", before[numbered])) == [numbered]
    agents[0].start("clear")
    assert rows_by_session(repo)["s0"]["name"] == before["s0"]


def test_the_state_follows_the_turn(repo):
    def state():
        return rows_by_session(repo)["s"]["state"]

    agent = Agent(repo.with_rules(), session="s")
    agent.start()
    assert state() == "idle"
    agent.prompt()
    agent.start("compact")
    assert state() == "working"
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": TOKEN}]}}
    said["message"]["usage"] = {"input_tokens": 50_000}
    agent.transcript.write_text(json.dumps(said) + "\n")
    row = rows_by_session(repo)["s"]
    assert (row["last_message"], row["context_share"]) == ("[masked]", 0.25)

    helper = Agent(repo, session="s", agent="helper")
    helper.start("subagent")
    agent.stop()
    assert state() == "working"
    helper.stop()
    assert state() == "idle"

    agent.prompt()
    agent.transcript.unlink()
    repo.sql("UPDATE agents SET seen = seen - 2000")
    assert state() == "idle"
    agent.hook("SessionEnd")
    assert rows_by_session(repo) == {}


def test_one_that_needs_the_person_outlasts_a_weekend(repo):
    one_in_each_state(repo)
    repo.sql("UPDATE agents SET seen = seen - 3 * 86400")
    assert list(rows_by_session(repo)) == ["s-blocked", "s-waiting"]


def test_an_agent_is_blocked_by_a_claim_until_it_finds_other_work(repo):
    at_work(repo.with_rules(), "owner", "--none --target A").bash("cos claim 'lib/**'")
    agent = at_work(repo, "other", "--none --target B")
    assert agent.put("lib/a.py", "")
    rows = rows_by_session(repo)
    assert rows["other"]["why"] == f"{rows['owner']['name']} has claimed lib/a.py"
    agent.hook("SessionEnd")
    assert rows_by_session(repo)["other"]["state"] == "blocked"
    put(agent, "b.py")
    assert rows_by_session(repo)["other"]["state"] == "working"


def test_the_loops_tasks_are_shown_and_its_changes_are_accounted_for(repo):
    tasks = "- [ ] Write a\n- [ ] Write b\n- [ ] Give up\n"
    script = """case $(cat) in
        *"# Task 1"*) touch a.txt;;
        *"# Task 2"*) touch b.txt;;
        *) cos state --blocked "No key";;
    esac"""
    rule = "---\nalways: true\n---\n# Care [#a:care]\nTake care.\n"
    repo.write({"tasks.md": tasks, "agent.sh": script, "rules/a.md": rule}).commit()
    repo.cos("away")
    loop(repo, "sh agent.sh", judge="test -e a.txt", status=1)
    assert "3 tasks: 1 blocked, 1 not proven, 1 proven" in repo.cos("back").stderr
    night = [(one["result"], one["title"]) for one in repo.json("site")["night"]]
    assert night == [("blocked", "Give up"), ("not proven", "Write b"), ("proven", "Write a")]
    last = repo.json("site", "a.txt")["last_change"]
    assert (last["consumer"], last["intent"], last["rules"]) == ("loop", "Write a", ["a:care"])
    assert "by the loop, in commit" in repo.cos("site", "a.txt").stdout


def test_the_loops_work_that_is_not_in_the_persons_branch_is_marked(repo):
    repo.write({"tasks.md": task_list("a")}).commit()
    report = loop(repo, "mkdir lib; touch lib/a", "--worktree", judge="test -e lib/a")
    assert "cos loop --tasks tasks.md --merge" in repo.cos("site").stdout
    assert "not in your branch yet" in repo.cos("site", "lib/").stdout
    repo.git("branch", "-D", report["branch"])
    assert repo.json("site")["night"][0]["place"] == "dropped"


def test_a_folder_has_a_last_change_and_a_later_one_by_hand_is_noticed(repo):
    agent = at_work(repo.with_rules(), "s", "--none --target A")
    put(agent, "lib/a.py")
    agent.stop()
    last = repo.json("site", "lib")["last_change"]
    assert (last["path"], last["remark"]) == ("lib/a.py", "")
    agent.prompt()
    (repo / "lib/a.py").unlink()
    assert "or deleted since" in repo.cos("site", "lib/a.py").stdout


def test_a_file_that_came_with_its_folder_has_a_last_change(repo):
    agent = at_work(repo.with_rules().write({"a/b.py": ""}), "s", "--none --target A")
    agent.bash("cp -r a new")
    assert repo.json("site", "new/b.py")["last_change"]["session"] == "s"


def test_a_denied_sweep_blocks_nobody_and_a_denied_violation_breaks_nothing(repo):
    at_work(repo.write({"rules/py.md": CHECKED}), "owner", "--none").bash("cos claim 'lib/**'")
    agent = at_work(repo, "s", "--none --target B")
    assert "has claimed" in agent.bash("ruff format .")
    assert agent.put("src/a.py", "print(1)\n")
    row = rows_by_session(repo)["s"]
    assert (row["state"], row["violations"][0]["outcome"]) == ("working", "stopped")


def test_at_night_a_parting_note_does_not_unblock_and_a_subagents_word_does_not_block(repo):
    night = {"COS_MODE": "unattended"}
    agent = at_work(repo.with_rules(), "s", "--none --target A", env=night)
    helper = Agent(repo, session="s", agent="helper", env=night)
    helper.start("subagent")
    helper.bash("cos state --blocked 'Only I am stuck'")
    helper.stop()
    assert rows_by_session(repo)["s"]["state"] == "working"
    agent.bash("cos state --blocked 'No key'")
    put(agent, "NOTES.txt")
    assert rows_by_session(repo)["s"]["state"] == "blocked"
    agent.prompt("Here is the key.")
    assert rows_by_session(repo)["s"]["state"] == "working"


def test_the_page_replaces_no_file_of_the_persons(repo):
    repo.write({"index.html": "<!doctype html><title>Mine</title>"})
    repo.cos("site", "--html", "index.html", status=1)
    repo.cos("site", "--html", "site.html")
    repo.cos("site", "--html", "site.html")
    assert "Nobody is here" in repo.read("site.html")


def test_watching_shows_a_new_agent_and_ends_quietly(repo):
    output = repo.with_rules().home / "watched.txt"
    with output.open("w") as file:
        watch = subprocess.Popen(
            [COS, "site", "--watch"],
            cwd=repo.root,
            env=repo.env,
            stdout=file,
            stderr=file,
            # A shell has its background jobs ignore Ctrl-C, and this test run may be one.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        at_work(repo, "s", "--none --target Newcomer")
        wait_for(lambda: "Newcomer" in output.read_text())
    finally:
        watch.send_signal(signal.SIGINT)
    assert watch.wait(10) == 0
    assert "Traceback" not in output.read_text()


def test_a_question_from_the_night_is_on_the_board_until_it_is_answered(repo):
    agent = Agent(repo.with_rules(), env={"COS_MODE": "unattended"}).opened()
    agent.bash("cos state --question 'Which index has the package?'")
    agent.hook("SessionEnd")
    assert [one["text"] for one in repo.json("site")["questions"]] == [
        "Which index has the package?"
    ]
    assert "Which index" in repo.cos("site").stdout
    repo.cos("state", "--session", agent.session, "--answered", "index")
    assert repo.json("site")["questions"] == []


def test_an_agent_that_leaves_a_rule_broken_unwatched_needs_the_person(repo):
    rule = "# No prints [#py:print]\nForbid: `print(`\n"
    repo.write({"AGENTS.md": rule, "cos.toml": ""}).commit()
    agent = Agent(repo)
    agent.start()
    agent.prompt()
    agent.bash("echo 'print(1)' > a.py")
    while agent.sent_back():
        pass
    agent.hook("SessionEnd")
    row = rows_by_session(repo)[agent.session]
    assert (row["state"], "[#py:print] at a.py:1" in row["why"]) == ("blocked", True)
    repo.cos("state", "--session", row["name"], "--unblock")
    assert repo.json("site")["agents"] == []


def test_a_headless_session_that_starts_in_the_night_is_unattended_and_is_told_of(repo):
    repo.with_rules().commit().cos("away")
    assert Agent(repo, attended=True).opened().status()["mode"] == "attended"
    agent = Agent(repo).opened()
    assert "cos propose" in agent.denial("rules/net.rules.md")
    agent.put("a.py", "")
    agent.stop("Is a minute too long?")
    agent.prompt()
    agent.hook("SessionEnd")
    told = repo.cos("back").stderr
    assert "worked on a.py, and said last: Is a minute too long?" in told
    assert "in the middle of a turn" in told
    assert Agent(repo).opened().status()["mode"] == "attended"


def test_a_candidate_in_a_worktree_is_on_the_board(repo):
    repo.with_rules().commit().git("worktree", "add", "-q", "../other")
    agent = Agent(Scratch(repo.root.parent / "other", repo.home)).opened()
    agent.bash("cos propose 'Name each queue.' --evidence Seen --needed Yes --unenforced Yes")
    assert "Name each queue. (in ../other; review it there)" in repo.cos("site").stdout
