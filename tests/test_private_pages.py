import pytest


@pytest.mark.parametrize("command", ["site", "report"])
def test_a_page_with_prompts_is_not_committed_by_accident(repo, command):
    repo.with_rules().write({"docs/page1.html": "Mine"})
    assert "git add -f" in repo.cos(command, "--html", "docs/page[1].html").stderr
    repo.commit()
    assert repo.git("ls-files", "docs") == "docs/page1.html\n"


def test_a_page_to_share_and_one_that_is_tracked_stay_visible_to_git(repo):
    repo.with_rules().commit().cos("report", "--html", "rules.html", "--share")
    assert repo.git("status", "--porcelain") == "?? rules.html\n"
    assert "git add -f" not in repo.commit().cos("report", "--html", "rules.html").stderr
