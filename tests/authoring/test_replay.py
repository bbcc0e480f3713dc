import os

from cos import project as projects
from cos.authoring.replay.history import last_commits
from tests.support import Scratch

FILES = {"AGENTS.md": "# All\n\n0123456789\n", "ui/AGENTS.md": "# UI\n\n01234\n"}


def paths(scratch, folder="."):
    project = projects.find(str(scratch / folder))
    return [commit.paths for commit in last_commits(project, 10)]


def test_a_commit_costs_the_closure_of_always_and_its_paths(repo):
    repo.write(FILES).commit()
    repo.write({"a.py": ""}).commit()
    repo.write({"b.py": ""}).commit()
    found = repo.json("replay")
    assert found["commits"] == 3
    assert found["bytes"] == {"median": 10, "max": 15, "always": 10}
    assert found["checks"] == []
    assert repo.json("replay", "--commits", 2)["bytes"]["max"] == 10


def test_the_files_of_several_tools_are_not_added_up(repo):
    repo.write({"AGENTS.md": "# A\n\n123\n", "CLAUDE.md": "# C\n\n12345\n"}).commit()
    assert repo.json("replay")["bytes"]["max"] == 3
    assert repo.json("replay", "--host", "claude-code")["bytes"]["max"] == 5


def test_no_history_is_no_fault(project):
    project.write(FILES)
    assert project.json("replay")["commits"] == 0
    project.git("init", "-q")
    assert "no git history" in project.cos("replay").stdout


def test_a_merge_is_left_out_and_a_rename_has_both_names(repo):
    repo.write({"old": "text"}).commit()
    repo.git("checkout", "-qb", "side")
    repo.git("mv", "old", "new")
    repo.commit().git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side", "-m", "Merge")
    assert sorted(paths(repo)) == [("new", "old"), ("old",)]


def test_odd_names_and_git_settings_change_nothing(repo):
    names = (":a", "HEAD", 'b "\n', "é")
    repo.write(dict.fromkeys(names, "")).commit()
    repo.git("config", "log.showRoot", "false")
    repo.git("config", "color.ui", "always")
    assert paths(repo) == [names]


def test_a_name_that_is_not_utf8_is_priced(repo):
    repo.write(FILES).commit()
    repo.write({os.fsdecode(b"ui/\xff"): ""}).commit()
    assert repo.json("replay", "--commits", 1)["bytes"]["max"] == 15


def test_a_project_in_a_subfolder_has_only_its_own_commits(repo):
    repo.write({"app/cos.toml": "", "other": ""}).commit()
    repo.write({"more": ""}).commit()
    assert paths(repo, "app") == [("cos.toml",)]


def test_the_cut_of_a_shallow_clone_is_no_commit_of_every_file(repo, tmp_path):
    for name in "abc":
        repo.write({name: ""}).commit()
    repo.git("clone", "-q", "--depth=2", f"file://{repo.root}", str(tmp_path / "clone"))
    assert paths(Scratch(tmp_path / "clone")) == [("c",)]
