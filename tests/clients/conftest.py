import pytest

from tests.rigs.claude import Claude
from tests.rigs.codex import CodeMode, Codex
from tests.rigs.copilot import Copilot
from tests.rigs.gemini import Gemini
from tests.rigs.opencode import OpenCode
from tests.rigs.pi import Pi

RIGS = [Claude, Codex, CodeMode, Pi, Gemini, OpenCode, Copilot]


def pytest_collection_modifyitems(items):
    for item in items:
        if "rig" in item.fixturenames:
            item.add_marker("client")


def pytest_generate_tests(metafunc):
    if "rig" in metafunc.fixturenames:
        kinds = getattr(metafunc.function, "rigs", RIGS)
        reasons = getattr(metafunc.function, "reasons", {})
        cases = []
        for kind in kinds:
            marks = [pytest.mark.skip(reason=reasons[kind])] if kind in reasons else []
            cases.append(pytest.param(kind, marks=marks))
        metafunc.parametrize("rig", cases, indirect=True, ids=lambda kind: kind.__name__)


@pytest.fixture
def rig(request, repo, tmp_path_factory):
    """A client in a project with a few short rules. A test runs once for each client."""
    repo.with_rules().write({"src/keep": ""}).commit()
    # Node would compile a client anew in each test's own temporary folder.
    repo.env["NODE_COMPILE_CACHE"] = str(tmp_path_factory.getbasetemp() / "node-cache")
    rig = request.param(repo)
    yield rig
    rig.close()
