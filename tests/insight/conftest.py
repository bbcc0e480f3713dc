import json
import shutil

import pytest

from tests.agent import Agent
from tests.support import Scratch

TOKEN = "ghp_" + "a1B2" * 9


def message(role, text):
    row = {"type": role, "message": {"content": [{"type": "text", "text": text}]}}
    return json.dumps(row) + "\n"


@pytest.fixture(scope="session")
def worked(tmp_path_factory):
    """A project after one session with each kind of evidence. Tests share it, and only read."""
    repo = Scratch(tmp_path_factory.mktemp("worked").resolve() / "app").with_rules()
    repo.git("init", "-q", "-b", "main")
    agent = Agent(repo, session="first")
    agent.start()
    agent.denial()
    agent.anchor(f"net --intent '=cmd() with {TOKEN}' --target 'Mail is retried'")
    agent.denial("src/jobs/mail.py")
    agent.bash("cos show net:jitter")
    agent.transcript.write_text(
        message("assistant", "As [#NET:give-up] says; not git:commit.")
        + message("user", "assistant net:timeouts")
    )
    # Twice, since a citation is to count once.
    agent.stop("Logged, per `log:structured`.")
    agent.stop("Logged, per `log:structured`.")
    return repo


@pytest.fixture
def copy(worked, project):
    """The same, for a test that changes it."""
    shutil.copytree(worked.root, project.root, dirs_exist_ok=True)
    return project


@pytest.fixture
def visit(project, open_page):
    """Write the project's report as a page, and open it."""

    def visit(*options, scheme="light"):
        project.cos("report", "--html", "page.html", *options)
        return open_page(project / "page.html", scheme)

    return visit
