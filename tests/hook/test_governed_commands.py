import pytest

from tests.agent import Agent

RULE = """# Migrations [#db:migrate]
Commands: `alembic upgrade`, `kubectl apply`
Forbid: `--force`

Take a backup first.
"""


def denial(agent, command):
    reply = agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    return reply.get("permissionDecisionReason", "")


@pytest.mark.parametrize(
    ("command", "is_governed"),
    [
        ("uv run alembic upgrade head", True),
        ("poetry run python -m alembic -c a.ini upgrade head", True),
        ("kubectl --context=prod -n jobs apply -f a.yml", True),
        ("kubectl -n jobs get apply", False),
        ("uv run alembic history upgrade", False),
        ("echo alembic upgrade", False),
    ],
)
def test_a_command_is_known_behind_a_launcher_and_behind_options(repo, command, is_governed):
    agent = Agent(repo.write({"rules/db.md": RULE})).opened()
    assert ("`--force` is forbidden" in denial(agent, f"{command} --force")) == is_governed
    assert ("Take a backup" in denial(agent, command)) == is_governed
