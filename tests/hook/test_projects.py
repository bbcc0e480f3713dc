"""One agent, and more than one project or checkout."""

from tests.agent import Agent
from tests.hook.conftest import holds_big

OWN = "---\nalways: true\n---\n# Own [#own:rule]\nOWN-RULE.\n"


def with_a_nested_project(repo):
    return repo.with_rules().write({"cos.toml": "", "pkg/cos.toml": "", "pkg/rules/own.md": OWN})


def test_a_nested_project_has_a_gate_of_its_own_that_hears_replies_and_compactions(repo):
    with_a_nested_project(repo).write({"pkg/cos.toml": "[gate]\napproval = true"})
    agent = Agent(repo, attended=True).opened("--path a.py --target Top")
    agent.prompt()
    assert f"-C {repo.root}/pkg" in agent.denial("pkg/m.py")
    agent.follow(agent.bash("cos -C pkg anchor --none --target Inner"))
    assert "user's reply" in agent.denial("pkg/m.py")
    assert agent.denial() == ""
    agent.stop()
    agent.prompt()
    assert agent.denial("pkg/m.py") == ""

    agent.follow(agent.start("compact"))

    assert "OWN-RULE" in agent.denial("pkg/m.py")
    assert agent.denial("pkg/m.py") == ""


def test_a_command_is_judged_in_every_project_that_it_writes_in(repo):
    agent = Agent(with_a_nested_project(repo).write({"fixture/cos.toml": ""}))
    agent.start()
    agent.follow(agent.bash("cos -C pkg anchor --none"))
    agent.bash(
        "echo 1 > fixture/x; echo 1 > a.out", "echo 1 > pkg/x; echo 1 > b.out", "echo 1 > pkg/c.out"
    )
    assert [path.name for path in repo.root.rglob("*.out")] == ["c.out"]


def test_after_cd_out_of_the_project_the_gate_holds(agent):
    agent.start()
    agent.cwd = agent.project.root.parent
    assert "cos -C" in agent.denial()
    assert "cos -C" in agent.bash("touch app/a.py")
    assert agent.anchor("--none").denial()
    assert agent.bash("touch elsewhere").strip() == ""

    agent.follow(agent.bash("cos -C app anchor big:all"))

    assert agent.denial() == ""
    assert holds_big(agent)


def test_a_session_that_began_above_the_project_is_gated_as_one_inside(repo):
    agent = Agent(repo.with_rules(), attended=True)
    agent.began_in = agent.cwd = repo.root.parent
    agent.start()
    agent.bash("cos -C app anchor net:retry --target One --path app/")
    assert "user's reply" in agent.denial()
    agent.stop()
    assert "has replied" in agent.prompt()
    assert agent.denial() == ""

    assert "three times" in agent.start("compact")

    assert agent.denial() == ""


def test_in_a_worktree_without_the_uncommitted_rules_they_still_hold(repo):
    repo.commit().git("worktree", "add", "-q", "../linked")
    agent = Agent(repo.with_rules())
    agent.start()
    agent.cwd = repo.root.parent / "linked"
    assert "CONTEXT_GATE required" in agent.denial("../linked/a.py")
    assert "imperative" in agent.anchor("git:commit").seen

    agent.follow(agent.denial("../linked/src/jobs/a.py"))

    assert "three times" in agent.seen
    assert agent.denial("../linked/src/jobs/a.py") == ""


def test_the_user_is_told_once_of_rules_that_a_worktree_lacks(repo):
    repo.with_rules().commit().git("worktree", "add", "-q", "../linked")
    agent = Agent(repo.write({"rules/own.md": OWN})).opened()
    agent.cwd = repo.root.parent / "linked"
    agent.denial("../linked/a.py")
    agent.denial("../linked/b.py")
    (notice,) = agent.notices
    assert "lacks these rules" in notice
    assert "own:rule" in notice


def test_the_user_is_told_of_a_change_to_a_rule_that_a_worktree_lacks(repo):
    repo.write({"rules/a.md": "# A [#a:a]\nPaths: `docs/**`\n"}).commit()
    repo.git("worktree", "add", "-q", "../linked")
    repo.write({"rules/a.md": "# A [#a:a]\nPaths: `docs/**`, `src/**`\nForbid: `print(`\n"})
    agent = Agent(repo)
    agent.start()
    agent.cwd = repo.root.parent / "linked"
    agent.put("../linked/src/a.py", "")
    agent.stop()
    (notice,) = agent.notices
    assert "has them: a:a" in notice


def test_the_user_is_told_when_a_session_begins_in_a_worktree_with_no_rules(repo):
    repo.commit().git("worktree", "add", "-q", "../linked")
    Agent(repo.with_rules()).start()
    agent = Agent(repo)
    agent.began_in = agent.cwd = repo.root.parent / "linked"
    agent.start()
    assert "this worktree has none" in agent.notices[0]
