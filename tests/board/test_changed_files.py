"""A file counts as an agent's change only if its call has changed it."""

import pytest

from tests.board.support import at_work, put, rows_by_session


@pytest.fixture
def agent(repo):
    repo.with_rules().write({"lib/a.py": "one = 1\n"}).commit()
    return at_work(repo, "s", "--none --target A")


def changed(repo):
    return rows_by_session(repo)["s"]["changed"]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -i s/absent/x/ lib/a.py", []),
        ("false && echo x > lib/a.py", []),
        ("cp absent.py lib/b.py", []),
        ("false && rm -r lib", []),
        ("sed -i s/one/two/ lib/a.py; false", ["lib/a.py"]),
        ("chmod +x lib/a.py", ["lib/a.py"]),
        ("rm lib/a.py", ["lib/a.py"]),
        ("rm -r lib", ["lib/"]),
        ("find lib -name '*.py' -exec sed -i s/one/two/ {} +", ["lib/"]),
    ],
)
def test_the_file_decides_and_not_the_commands_status(repo, agent, command, files):
    agent.bash(command)
    assert changed(repo) == files
    assert bool(repo.json("site", "lib/")["last_change"]) == bool(files)
    assert bool(agent.facts("no-change")) != bool(files)


def test_an_edit_that_waits_for_leave_or_is_refused_is_no_change(repo, agent):
    arguments = {"file_path": str(repo / "lib/a.py")}
    assert not agent.hook("PreToolUse", tool_name="Write", tool_input=arguments, tool_use_id="no")
    assert changed(repo) == []
    assert repo.json("site", "lib/a.py")["last_change"] is None

    # The person refuses it, which ends the turn with no event, and later edits the file by hand.
    earlier = "json_extract(fields, '$.began') - 60"
    repo.sql(f"UPDATE writes SET fields = json_set(fields, '$.began', {earlier})")
    repo.write({"lib/a.py": "by hand\n"})
    assert changed(repo) == []
    agent.prompt()
    put(agent, "lib/b.py")
    assert changed(repo) == ["lib/b.py"]


def test_an_edit_counts_though_the_client_is_killed_before_it_says_so(repo, agent):
    agent.try_to_write("lib/a.py")
    repo.write({"lib/a.py": "two = 2\n"})
    assert changed(repo) == ["lib/a.py"]
