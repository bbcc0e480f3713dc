import pytest

from tests.support import Scratch


@pytest.mark.parametrize("host", ["gemini", "pi", "opencode", "copilot"])
def test_a_worktree_gets_the_hooks_too_and_loses_them_with_the_rest(repo, host):
    repo.with_rules().commit().git("worktree", "add", "-q", "../linked")
    linked = Scratch(repo.root.parent / "linked", repo.home)
    excluded = repo.read(".git/info/exclude")

    ours, theirs = repo.json("install", host)["changed"]
    assert theirs == ours.replace(str(repo.root), str(linked.root))
    assert linked.git("status", "--porcelain") == ""

    assert linked.json("uninstall", host)["changed"] == [theirs, ours]
    assert repo.read(".git/info/exclude") == excluded
