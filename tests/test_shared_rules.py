"""Rules that several repositories share through a git submodule, as the manual shows it."""

import pytest

from tests.agent import Agent
from tests.loop.support import JUDGE, WORK, at_home, ids, loop, task_list
from tests.support import Scratch

LOGGING = """\
# Use the logger [#company:logger]
Paths: `src/**/*.py`
Forbid: `print(`

Call `log.info`.
"""
OWN = "# Payments [#pay:all]\nPaths: `src/pay/**`\n\nLog as [#company:logger] says.\n"
LOCAL = ("-c", "protocol.file.allow=always")


@pytest.fixture
def company(repo):
    company = Scratch(repo.root.parent / "company", repo.home)
    company.git("init", "-q", "-b", "main")
    return company.write({"rules/log.md": LOGGING, "README.md": "Shared rules.\n"}).commit()


@pytest.fixture
def app(repo, company):
    repo.git(*LOCAL, "submodule", "add", str(company.root), "company")
    settings = 'rules = ["rules", "company/rules"]\n'
    return repo.write({"cos.toml": settings, "rules/pay.md": OWN, "src/pay/a.py": ""}).commit()


def test_shared_rules_load_check_and_follow_an_update(app, company):
    assert app.codes() == []
    assert app.ids("pay:all") == ["pay:all", "company:logger"]
    agent = Agent(app)
    agent.start()
    agent.prompt()
    assert "log.info" in agent.read("src/pay/a.py")
    assert "is forbidden" in agent.put("src/pay/a.py", "print(1)\n")

    assert "company:logger" not in app.cos("impact", "--since", "main").stdout
    company.edit("rules/log.md", "`print(`", "`pprint(`")
    company.edit("rules/log.md", "log.info", "log.note")
    company.commit()
    app.git(*LOCAL, "submodule", "update", "--remote")
    assert "log.note" in app.json("show", "company:logger")["text"]
    assert "company:logger" in app.cos("impact", "--since", "main").stdout
    assert [check["rule"] for check in app.json("verify")["removed"]] == ["company:logger"]


def test_verify_holds_a_branch_to_shared_checks(app):
    app.git("switch", "-qc", "work")
    app.write({"src/b.py": "print(1)\n"}).commit()
    for options in (("--since", "main"), ("--since", "main", "--github")):
        assert "is forbidden" in app.cos("verify", *options, status=1).stdout
    app.write({"src/c.py": "print(2)\n"}).git("add", "src/c.py")
    assert "src/c.py" in app.cos("verify", "--staged", status=1).stdout
    assert app.json("verify", "--staged", status=1)["removed"] == []


def test_an_unattended_agent_cannot_change_them(app):
    agent = Agent(app, env={"COS_MODE": "unattended"})
    agent.start()
    agent.prompt()
    for _ in range(2):
        assert "cos propose" in agent.put("company/rules/log.md", "")
    assert "cos propose" in agent.bash("rm company/rules/log.md")


def test_the_loop_gives_them_to_its_agent(app):
    app.write({"tasks.md": task_list("a") + "  - roots: pay:all\n", "judge.sh": JUDGE}).commit()
    assert ids(loop(app, WORK)["done"]) == ["a"]
    assert "log.info" in at_home(app, "prompts")


@pytest.mark.parametrize("folders", ['"rules", "company/rules"', '"rules", "company"', '"."'])
def test_a_submodule_that_is_not_fetched_never_passes_in_silence(app, folders):
    app.write({"cos.toml": f"rules = [{folders}]\n", "rules/pay.md": "# Pay [#pay:all]\n"}).commit()
    clone = Scratch(app.root.parent / "clone", app.home)
    clone.git("clone", "-q", str(app.root), ".")
    clone.write({"src/b.py": "print(1)\n"})
    for command in ("check", "verify"):
        done = clone.cos(command, status=1)
        assert "git submodule update --init" in done.stdout + done.stderr
    agent = Agent(clone)
    agent.start()
    assert "company" in agent.notices[0]

    clone.git(*LOCAL, "submodule", "update", "--init")
    clone.cos("check")
    assert "company:logger" in clone.cos("verify", status=1).stdout
