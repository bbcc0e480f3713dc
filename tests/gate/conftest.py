import pytest

from tests.gate.world import Agent, Session, rule_files
from tests.support import Scratch


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    """The rules of `world.GRAPH`. No test changes them."""
    return Scratch(tmp_path_factory.mktemp("gate").resolve() / "app").write(rule_files()).index()


@pytest.fixture
def session(index):
    return Session(index, has_a_user=False)


@pytest.fixture
def agent(session):
    """One that has started, and got its first prompt."""
    agent = Agent(session).start()
    agent.prompt()
    return agent
