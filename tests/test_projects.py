"""One agent, and more than one project or more than one file at a time."""

import json

from tests.agent import Agent

OWN = {"cos.toml": "", "rules/own.md": "---\nalways: true\n---\n# Own [#own:rule]\nOWN-RULE.\n"}


def nested(repo):
    return repo.with_rules().write(
        {"cos.toml": "", **{f"pkg/{name}": text for name, text in OWN.items()}}
    )


def test_a_nested_project_has_a_gate_of_its_own_that_hears_replies_and_compactions(repo):
    agent = Agent(nested(repo), attended=True).opened("--none --target Top")
    agent.prompt()
    assert f"-C {repo.root}/pkg" in agent.denial("pkg/m.py")
    agent.follow(agent.bash("cos -C pkg anchor --none --target Inner"))
    assert "user's reply" in agent.denial("pkg/m.py") and agent.denial() == ""
    agent.stop()
    agent.prompt()
    assert agent.denial("pkg/m.py") == ""
    agent.follow(agent.start("compact"))
    agent.follow(denial := agent.denial("pkg/m.py"))
    assert denial and "OWN-RULE" in agent.seen and agent.denial("pkg/m.py") == ""


def test_a_command_is_judged_in_every_project_that_it_writes_in(repo):
    agent = Agent(nested(repo).write({"fixture/cos.toml": ""}))
    agent.start()
    agent.follow(agent.bash("cos -C pkg anchor --none"))
    agent.bash(
        "echo 1 > fixture/x; echo 1 > a.out", "echo 1 > pkg/x; echo 1 > b.out", "echo 1 > pkg/c.out"
    )
    assert [path.name for path in repo.root.rglob("*.out")] == ["c.out"]


def test_a_write_to_a_folder_needs_the_rules_further_down(repo):
    rule = "# Deep [#deep:rule]\nPaths: src/deep/**\n\nDEEP-RULE.\n"
    repo.write({"rules/deep.md": rule, "src/deep/a.py": ""})
    for command in ("rm -rf src", "find src -exec sed -i s/a/b/ {} +", "touch src/{x,deep}/n.py"):
        assert "rules that you lack" in Agent(repo).opened().bash(command)


def test_a_denied_anchor_changes_nothing(repo):
    agent = Agent(repo.with_rules()).opened("--none --target One")
    agent.bash("cos anchor --none --target Two && echo x > a.py")
    assert agent.status()["target"] == "One"


def test_a_prompt_that_the_agent_scheduled_approves_nothing(repo):
    agent = Agent(repo.with_rules(), attended=True).opened("--none --target One")
    for origin, approves in (("scheduled", False), ("human", True)):
        agent.stop()
        agent.prompt()
        with agent.transcript.open("a") as file:
            file.write(
                json.dumps({"type": "user", "promptId": agent.turn, "turnOrigin": origin}) + "\n"
            )
        assert (agent.denial() == "") == approves
