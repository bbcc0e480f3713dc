import pytest

from tests.agent import Agent, big_corpus

BIG_RULES = 16  # Three pages.


@pytest.fixture
def agent(repo):
    return Agent(repo.with_rules().write({"rules/big.md": big_corpus(BIG_RULES)}))


def holds_big(agent):
    return all(f"END-OF-{number}." in agent.seen for number in range(BIG_RULES))
