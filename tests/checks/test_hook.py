"""Checks in a session."""

import json

import pytest

from tests.agent import Agent
from tests.checks.support import FILES, RULES, at_work, outcomes

UNATTENDED = {"COS_MODE": "unattended"}
COMMIT = "git commit -q --allow-empty -m Work"


def test_a_violating_edit_is_denied_with_the_rules_words_and_its_repair_passes(repo):
    agent = at_work(repo)
    denial = agent.replace("src/old.py", "x = 1", "x = 1\nprint(x)")
    assert "src/old.py:4" in denial
    assert "print(x)" in denial
    assert "Call `log.info`, so that each line has its request." in denial
    assert "cos-allow: log:logger REASON" in denial
    assert agent.replace("src/old.py", "x = 1", "x = 1\nlog.info(x)") == ""
    assert agent.sent_back() == ""
    assert outcomes(repo, "log:logger") == {"checked": 1, "broken": 1, "mended": 1}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("MultiEdit", {"edits": [{"old_string": "x = 1", "new_string": "print(1)"}]}),
        ("Edit", {"old_string": "x = ‘1’", "new_string": "print(1)"}),
        ("mcp__fs__write_file", {"path": "src/old.py", "content": "print(1)\n"}),
        (
            "mcp__fs__edit_file",
            {"path": "src/old.py", "edits": [{"oldText": "x = 1", "newText": "print(1)"}]},
        ),
        ("mcp__fs__move_file", {"source": "client/gen/api.ts", "destination": "client/b.ts"}),
        ("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": "1\nBAD", "cell_id": "c"}),
    ],
)
def test_every_edit_tool_is_checked(repo, tool, arguments):
    notebook = json.dumps({"cells": [{"id": "c", "source": "1"}]})
    agent = at_work(repo, FILES | {"a.ipynb": notebook, "CLAUDE.md": "# No\nForbid: `/^BAD/`\n"})
    if tool in ("MultiEdit", "Edit"):
        arguments = arguments | {"file_path": "src/old.py"}
    assert "breaks a project rule" in agent.use(tool, **arguments)


def test_an_old_line_may_be_moved_in_two_steps_and_scratch_work_is_free(repo):
    agent = at_work(repo, FILES | {"CLAUDE.md": "# No\nForbid: `BAD`\n"})
    assert agent.replace("src/old.py", "print('old')\n", "") == ""
    assert agent.replace("src/old.py", "x = 1\n", "x = 1\nif x:\n    print('old')\n") == ""
    assert agent.put("scratch/a.py", "BAD\n") == ""
    agent.bash("git mv src/old.py src/new.py", "echo BAD > scratch/b.py")
    assert agent.sent_back() == ""


def test_a_forbidden_change_is_denied_to_the_shell_too_until_it_is_waived(repo):
    agent = at_work(repo)
    assert "cos waive api:generated" in agent.put("client/gen/api.ts", "by hand\n")
    assert "may not be changed" in agent.bash("echo x >> client/gen/api.ts")
    agent.bash("cos waive api:generated 'the generator is broken'")
    assert "the generator is broken" in agent.notices[-1]
    assert agent.put("client/gen/api.ts", "by hand\n") == ""
    assert agent.sent_back() == ""
    assert outcomes(repo, "api:generated") == {"checked": 1, "broken": 1, "waived": 1}
    agent.prompt()
    assert "may not be changed" in agent.put("client/gen/api.ts", "again\n")


def test_a_waiver_in_a_comment_passes_and_the_user_is_told(repo):
    agent = at_work(repo)
    assert agent.put("src/a.py", "print(1)  # cos-allow: log:logger it is the prompt\n") == ""
    assert "it is the prompt" in agent.notices[-1]


def test_an_unattended_agents_waiver_does_not_count_but_a_persons_does(repo):
    agent = at_work(repo, env=UNATTENDED)
    waived = "# cos-allow: log:logger trust me\nprint(1)\n"
    assert "cos state --blocked" in agent.put("src/a.py", waived)
    assert "does not count" in agent.bash("cos waive log:logger 'trust me'")
    agent.bash(f"cat > src/b.py <<'EOF'\n{waived}EOF")
    assert "src/b.py:2" in agent.sent_back()
    assert "has not run" in agent.bash(f"{COMMIT} -m 'cos-allow: git:test trust me'")
    repo.cos("waive", "log:logger", "it is a script")
    assert agent.put("src/a.py", "print(1)\n") == ""


def test_a_warning_is_told_once_and_can_be_mended(repo):
    agent = at_work(repo)
    assert agent.put("a.txt", "TODO\n") == ""
    assert agent.put("b.txt", "TODO\n") == ""
    assert agent.seen.count("only advice") == 1
    agent.put("a.txt", "Done.\n")
    assert agent.sent_back() == ""
    assert outcomes(repo, "todo:none") == {"checked": 2, "broken": 2, "mended": 1}


@pytest.mark.parametrize(
    "command",
    [
        "echo 'print(1)' >> src/old.py",
        "sed -i 's/x = 1/print(1)/' src/old.py",
        "find src -name '*.py' | xargs sed -i 's/x = 1/print(1)/'",
        "python3 tool.py",
        "python3 tool.py && sh test.sh && git commit -qam Work",
        "echo 'print(1)' >> src/old.py && mv src/old.py src/new.py",
        "cp -r lib src/lib",
    ],
)
def test_a_shell_write_is_caught_at_the_end_of_the_turn(repo, command):
    tool = "import os\nopen(os.path.join('src', 'old.py'), 'a').write('print(1)\\n')\n"
    agent = at_work(repo, FILES | {"tool.py": tool, "lib/a.py": "print(1)\n"})
    assert "stopped" not in agent.bash(command)
    reason = agent.sent_back()
    assert reason.count("\n- src/") == 1
    assert "print(1)" in reason
    assert "Call `log.info`" in reason


def test_a_forbidden_line_that_a_command_wrote_holds_the_commit(repo):
    agent = at_work(repo)
    agent.bash("echo 'print(1)' >> src/old.py")
    assert "src/old.py:4" in agent.bash("sh test.sh && git commit -qam Print")
    assert agent.replace("src/old.py", "print(1)", "log.info(1)") == ""
    agent.bash("sh test.sh && git commit -qam Log")
    agent.bash("echo 'print(2)' >> src/old.py")
    agent.bash("sh test.sh && git commit -qam 'Try' -m 'cos-allow: log:logger It is a script'")
    assert repo.git("log", "--format=%s").split() == ["Try", "Log", "Work"]
    assert agent.sent_back() == ""


def test_the_agent_is_sent_back_twice_at_most_and_then_the_user_is_told(repo):
    agent = at_work(repo)
    agent.bash("echo 'print(1)' > src/a.py")
    assert agent.sent_back()
    assert agent.sent_back()
    assert agent.sent_back() == ""
    assert "[#log:logger] at src/a.py:1" in agent.notices[-1]
    agent.prompt()
    assert agent.sent_back() == ""


def test_a_mended_shell_write_and_a_file_put_back_end_the_turn(repo):
    tool = "open('client/gen/api.ts', 'w').write('by hand')\n"
    agent = at_work(repo, FILES | {"tool.py": tool})
    agent.bash("echo 'print(1)' > src/a.py", "python3 tool.py")
    assert "client/gen/api.ts" in agent.sent_back()
    agent.put("src/a.py", "log.info(1)\n")
    agent.bash("git checkout client/gen/api.ts")
    assert agent.sent_back() == ""
    assert outcomes(repo, "api:generated")["mended"] == 1
    assert outcomes(repo, "log:logger")["mended"] == 1


def test_the_changes_of_a_person_and_of_other_agents_are_never_laid_to_it(repo):
    tool = "open('src/old.py', 'a').write('z = 1\\n')\n"
    agent = at_work(repo, FILES | {"tool.py": tool})
    other = Agent(repo)
    other.start()
    repo.edit("src/old.py", "import log", "print('before')")
    agent.bash("echo 'y = 1' >> src/old.py")
    repo.edit("src/old.py", "x = 1", "print('between')")
    agent.bash("python3 tool.py")
    agent.put("src/mine.py", "x = 1\n")
    repo.write({"src/mine.py": "print('after')\n", "client/gen/api.ts": "", "docs/new.mdx": ""})
    other.bash("echo \"print('other')\" >> src/old.py")
    assert agent.sent_back() == ""
    reason = other.sent_back()
    assert "print('other')" in reason
    assert reason.count("\n- ") == 1


def test_a_required_change_is_asked_for_at_the_end_of_the_turn(repo):
    agent = at_work(repo)
    assert agent.put("docs/second.mdx", "Second.\n") == ""
    assert "`docs/docs.json` has to change too" in agent.sent_back()
    agent.put("docs/docs.json", "[2]\n")
    assert agent.sent_back() == ""


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ([], "It has not run yet."),
        (["touch broken", "sh test.sh"], "did not succeed"),
        (["sh test.sh | tail -3"], "hidden by a pipe"),
        (["sh test.sh || true"], "hidden by `||`"),
        (["sh test.sh; echo $?"], "hidden by the command after it"),
        (["sh test.sh", "touch a"], "You have edited since"),
        (["sh test.sh && touch a"], "You have edited since"),
        (["echo sh test.sh"], "It has not run yet."),
        (["touch a", "sh test.sh"], ""),
        (["touch a && sh test.sh > log 2>&1 && echo fine"], ""),
        (["set -o pipefail; sh test.sh | tail -3"], ""),
        (["cd src && cd .. && env A=1 sh test.sh -q", "git add -A"], ""),
    ],
)
def test_a_commit_waits_for_a_test_run_that_succeeded(repo, steps, why):
    agent = at_work(repo)
    for step in steps:
        agent.bash(step)
    result = agent.bash(COMMIT)
    assert why in result
    assert ("was stopped" in result) == bool(why)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (f"sh test.sh && git add -A && {COMMIT} 2>&1 | tail", ""),
        (f"set -e; sh test.sh; {COMMIT}", ""),
        (f"{COMMIT} -m 'cos-allow: git:test only the docs'", ""),
        (f"sh test.sh && {COMMIT} -m 'Never use --no-verify'", ""),
        (f"sh test.sh; {COMMIT}", "hidden by the command after it"),
        (f"sh test.sh | tail && {COMMIT}", "hidden by a pipe"),
        (f"sh test.sh && touch a && {COMMIT}", "You have edited since"),
        ("sh test.sh && git -C . commit --no-verify -m x", "`--no-verify` is forbidden"),
    ],
)
def test_a_test_and_a_commit_in_one_call(repo, command, why):
    result = at_work(repo).bash(command)
    assert why in result
    assert ("was stopped" in result) == bool(why)


def test_a_subagents_edit_has_to_be_tested_too(repo):
    agent = at_work(repo)
    agent.bash("sh test.sh")
    child = Agent(repo, agent.session, "child")
    child.start("subagent")
    assert child.put("a.txt", "x\n") == ""
    assert "You have edited since" in agent.bash(COMMIT)


def test_a_run_without_commands_is_due_at_the_end_of_a_turn_that_edited_in_scope(repo):
    agent = at_work(repo, FILES | {"api/AGENTS.md": "# Api\nRequire: run `sh test.sh`\n"})
    agent.put("a.txt", "x\n")
    assert agent.sent_back() == ""
    agent.put("api/a.txt", "x\n")
    agent.put("api/a.txt", "x\n")  # The first was denied, and brought the rule.
    assert "`sh test.sh` has to succeed" in agent.sent_back()
    agent.bash("sh test.sh")
    assert agent.sent_back() == ""


def test_a_nested_files_command_check_binds_only_work_in_its_folder(repo):
    nested = "# Api\nCommands: `git commit`\nForbid: `WIP`\n"
    agent = at_work(repo, {"api/AGENTS.md": nested, "a.txt": ""})
    assert "stopped" not in agent.bash(f"{COMMIT} -m WIP")
    assert "stopped" in agent.bash(f"cd api && {COMMIT} -m WIP")
    agent.write("api/a.txt")
    agent.write("api/a.txt")
    assert "stopped" in agent.bash(f"{COMMIT} -m WIP")


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": "# Project\n"},
        {"AGENTS.md": RULES.replace("!src/log/**", "!src/**")},
        {"AGENTS.md": RULES.replace("[#log:logger]", "[#log:logger] [try]")},
        {"cos.toml": "agent_files = false\n"},
    ],
)
def test_a_check_that_is_removed_holds_until_the_users_next_message(repo, files):
    agent = at_work(repo)
    repo.write(files)
    assert "breaks a project rule" in agent.put("src/a.py", "print(1)\n")
    assert "removed or narrowed" in agent.notices[-1]
    child = Agent(repo, agent.session, "child")
    child.start("subagent")
    assert "breaks a project rule" in child.put("src/a.py", "print(1)\n")
    agent.prompt()
    agent.put("src/a.py", "print(1)\n")  # A rule that has changed comes first.
    assert agent.put("src/a.py", "print(1)\n") == ""


def test_a_bad_or_endless_pattern_stops_no_edit_and_no_other_check(repo):
    agent = at_work(repo, {"AGENTS.md": "# A\nForbid: `/(/`, `/(a+)+$/`, `BAD`\n"})
    assert agent.put("a.txt", "a" * 60 + "b\n") == ""
    assert "takes too long" in agent.notices[-1]
    assert "`BAD` is forbidden" in agent.put("b.txt", "a" * 60 + "b BAD\n")


def test_where_the_gate_only_advises_nothing_is_stopped(repo):
    repo.write(FILES | {"cos.toml": "[gate]\nmode = 'advise'\n"}).commit()
    agent = Agent(repo)
    agent.start()
    assert agent.put("src/a.py", "print(1)\n") == ""
    assert "went through all the same" in agent.seen
    assert agent.sent_back() == ""
    assert "src/a.py:1" in agent.notices[-1]


def test_one_denial_gives_the_violation_and_the_rules_that_the_edit_lacks(repo):
    nested = "# Library\nStart with a banner.\n\n## No asserts\nForbid: `assert `\n"
    agent = at_work(repo, {"lib/AGENTS.md": nested})
    denial = agent.put("lib/a.py", "assert x\n")
    assert "lib/a.py:1" in denial
    assert "Start with a banner." in denial
    assert agent.put("lib/a.py", "x = 1\n") == ""
    assert agent.report()["denials"] == 1
