"""Agent files that change under a running session."""

from tests.agent import Agent


def at_work(repo, files, **options):
    repo.write(files | {"cos.toml": ""}).commit()
    agent = Agent(repo, **options)
    agent.start()
    agent.prompt()
    return agent


def test_a_line_that_is_added_to_a_held_rule_comes_before_the_next_edit(repo):
    agent = at_work(repo, {"api/AGENTS.md": "# API\n\nFIRST\n"})
    assert "FIRST" in agent.write("api/a.py")
    assert agent.write("api/a.py") == ""
    repo.edit("api/AGENTS.md", "FIRST", "FIRST\nSECOND")
    assert "SECOND" in agent.write("api/a.py")
    assert agent.write("api/a.py") == ""


def test_a_new_file_that_takes_over_an_id_is_delivered(repo):
    agent = at_work(repo, {"apps/web/api/AGENTS.md": "WEB-RULE\n"})
    assert "WEB-RULE" in agent.write("apps/web/api/a.py")
    repo.write({"api/AGENTS.md": "NEW-RULE\n"})
    assert "NEW-RULE" in agent.write("api/a.py")
    assert agent.write("api/a.py") == ""


def test_an_unattended_agent_gets_the_new_folders_of_a_branch(repo):
    repo.env["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    repo.write({".cursorrules": "ROOT\n", "cos.toml": ""}).commit().git("checkout", "-qb", "next")
    repo.write({".cursorrules": "OTHER\n", "web/AGENTS.md": "WEB-RULE\n"}).commit()
    repo.git("checkout", "-q", "main")
    agent = at_work(repo, {}, env={"COS_MODE": "unattended"})
    agent.bash("git checkout next")
    assert "WEB-RULE" in agent.write("web/a.py")


def test_an_import_that_git_ignores_reaches_no_other_host(repo):
    repo.write({"CLAUDE.md": "# A\n\n@.env\n", ".env": "SECRET\n", ".gitignore": ".env\n"})
    assert "SECRET" not in repo.cos("anchor", "--none", "--consumer", "codex").stdout
