"""Commands that write only caches, environments and build output."""

import pytest

from cos.hook.translation import edited_paths
from cos.shell.script import Script
from tests.agent import Agent
from tests.support import Scratch

RULES = """\
# Scripts [#js:style]
Paths: `**/*.js`

Use modules.

# The site [#site:upload]
Paths: `site/**`

It is uploaded as it is.
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    repo = Scratch(tmp_path_factory.mktemp("built").resolve() / "app")
    repo.git("init", "-q")
    tracked = ("target/kept.txt", "src/build/plan.py", "fixtures/node_modules/a.js")
    repo.write({"rules/a.md": RULES, **dict.fromkeys(tracked, "")}).commit()
    made = ("dist/a.js", "site/a.html", "node_modules/a/a.js", "src/__pycache__/a.pyc", ".env")
    repo.write(dict.fromkeys(made, ""))
    repo.write({"node_modules/own": {"symlink": str(repo / "src")}})
    return repo.write({".gitignore": "dist/\nsite/\ntarget/\nout/\n*.log\n.env\n"})


@pytest.fixture(scope="module")
def index(built):
    return built.index()


def edited(command, index):
    script = Script(command, index.project.root)
    return edited_paths(index, script.changes, script)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf dist out node_modules .mypy_cache *.egg-info",
        "cp src/build/plan.py dist/a.js",
        "npm test > test.log",
        "find . -name __pycache__ -prune -exec rm -rf {} +",
        "find . -path ./.venv -prune -o -name '*.pyc' -print | xargs rm",
    ],
)
def test_what_tools_make_is_no_edit(command, index):
    assert edited(command, index) == ()


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("rm -rf dist site", "site/"),  # A rule names it.
        ("rm -rf target", "target/"),  # It is ignored, but holds a tracked file.
        ("rm fixtures/node_modules/a.js", "fixtures/node_modules/a.js"),
        ("touch src/build/new.py", "src/build/new.py"),
        ("touch node_modules/own/a.py", "src/a.py"),
        ("echo A=1 > .env", ".env"),
        ("find src -name __pycache__ -prune -o -exec rm {} +", "src/"),
    ],
)
def test_what_only_looks_so_is_an_edit(command, path, index):
    assert edited(command, index) == (path,)


def test_it_says_nothing_that_git_ignores_everything(repo):
    repo.with_rules().write({".gitignore": "*\n", "src/build/plan.py": ""})
    assert edited("rm src/build/plan.py", repo.index()) == ("src/build/plan.py",)


def test_a_shut_gate_lets_a_command_clear_output_but_holds_an_edit_tool(built):
    agent = Agent(built)
    agent.start()
    clearing = agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": "rm -rf dist"})
    assert "permissionDecision" not in clearing
    file = {"file_path": str(built / "dist/a.js")}
    assert agent.hook("PreToolUse", tool_name="Write", tool_input=file)["permissionDecision"]


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("npm ci; uv sync --frozen; python -m venv env; pre-commit install", False),
        ("npm install", False),
        ("cd web && npm install --omit dev", False),
        ("npm install left-pad", True),
        ("npm install --package-lock-only", True),
        ("pnpm install", True),  # Its own lock file is missing.
    ],
)
def test_an_install_writes_only_if_it_changes_what_is_required(tmp_path, command, writes):
    (tmp_path / "package-lock.json").touch()
    assert bool(Script(command, str(tmp_path)).changes) == writes
