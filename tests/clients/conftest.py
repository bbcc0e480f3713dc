import pytest

from tests.agent import big_corpus
from tests.rigs.claude import Claude
from tests.rigs.codex import CodeMode, Codex
from tests.rigs.pi import Pi

RIGS = [Claude, Codex, CodeMode, Pi]


def pytest_collection_modifyitems(items):
    for item in items:
        if "rig" in item.fixturenames:
            item.add_marker("client")


def pytest_generate_tests(metafunc):
    if "rig" in metafunc.fixturenames:
        kinds = getattr(metafunc.function, "rigs", RIGS)
        metafunc.parametrize("rig", kinds, indirect=True, ids=lambda kind: kind.__name__)


def only(*kinds):
    def mark(test):
        test.rigs = kinds
        return test

    return mark


@pytest.fixture
def rig(request, repo):
    """A client in a project whose root `big:all` has a closure of 200 KB."""
    repo.with_rules().write({"rules/big.md": big_corpus(), "src/keep": ""}).commit()
    rig = request.param(repo)
    yield rig
    rig.close()


def holds_big(rig, text):
    return all(rule.text in text for rule in rig.project.index().select("file = 'rules/big.md'"))
