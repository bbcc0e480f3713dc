import shutil

import pytest

from tests.conftest import need_program
from tests.rigs import claude, codex
from tests.support import BIN, REPOSITORY

pytestmark = pytest.mark.client


def test_the_plugin_puts_the_gate_in_claudes_first_request(repo):
    need_program("claude")
    repo.with_rules()
    run = claude.run(
        repo.root, "Hello", [], home=repo.home, path=[BIN], args=["--plugin-dir", str(REPOSITORY / "hooks")]
    )
    assert f"CONTEXT_GATE required (session {run.session_id})" in run.requests[0].text()


def test_the_manifest_puts_the_gate_in_codexs_first_request(repo):
    need_program("codex")
    (repo.with_rules() / ".codex").mkdir()
    shutil.copy(REPOSITORY / "hooks/codex/hooks.json", repo / ".codex")
    first = codex.run(repo.root, "Hello", [], home=repo.home, path=[BIN]).seen_text(0)
    assert "CONTEXT_GATE required" in first and "net.rules" in first
