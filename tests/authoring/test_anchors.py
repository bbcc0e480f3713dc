"""`cos freeze` and `cos rename`: an id, once given, goes on resolving."""

import subprocess

from tests.support import COS


def test_a_frozen_anchor_may_move_or_retire_but_not_vanish(project):
    project.with_rules().cos("freeze")
    _, *frozen = project.read("rules/anchors.lock").splitlines()
    assert frozen == sorted(rule["id"] for rule in project.json("list"))

    (project / "rules/log.rules.md").rename(project / "rules/moved.md")
    retired = "Old [#net:timeouts]\nReplaced by: [#net:calls]\n"
    project.edit("rules/net.rules.md", "Timeouts [#net:timeouts] [useful]\n", retired)
    project.cos("check")

    project.edit("rules/moved.md", " [#git:commit]", "")
    project.cos("freeze", status=1)
    assert "frozen-anchor-removed" in project.codes()
    project.cos("freeze", "--forget", "git:commit")
    project.cos("check")


def test_two_branches_that_freeze_merge_without_conflict(repo):
    repo.with_rules().cos("freeze")
    repo.commit()
    for branch in ("a", "b"):
        repo.git("checkout", "-qb", branch, "main")
        repo.write({f"rules/{branch}.md": f"# New [#new:{branch}]\n"}).cos("freeze")
        repo.commit()
    repo.git("merge", "-q", "a", "-m", "Merge")
    frozen = repo.read("rules/anchors.lock").splitlines()
    assert "new:a" in frozen
    assert "new:b" in frozen


def test_rename_changes_only_what_it_must(project):
    text = (
        "\ufeff# A [#a:a]\r\n"
        "`[#a:old]` [#A:Old], [x](#a:old) [#a:older]\n"
        "\r\n"
        "## Old [#a:old]\r\n"
        "## O [#a:older]"
    )
    project.write({"rules/a.md": text}).cos("freeze")
    project.cos("rename", "a:old", "b:new")
    expected = text.replace("[#A:Old], [x](#a:old)", "[#b:new], [x](#b:new)")
    expected = expected.replace("Old [#a:old]", "Old [#b:new]")
    assert (project / "rules/a.md").read_bytes() == expected.encode()
    assert project.ids("a:old") == ["b:new"]
    assert project.codes() == []
    assert "b:new" in project.read("rules/anchors.lock")
    assert "is taken" in project.cos("rename", "a:a", "b:new", status=1).stderr


def test_a_personal_rule_is_neither_frozen_nor_renamed(project):
    personal = "# Mine [#my:rule]\nSee [#a:old].\n"
    project.write(
        {
            "rules/a.md": "# Old [#a:old]\n",
            "../home/.config/cos/cos.toml": 'rules = ["~/mine"]\n',
            "../home/mine/my.md": personal,
        }
    )
    assert project.json("freeze")["added"] == ["a:old"]
    assert "of this project" in project.cos("rename", "my:rule", "my:new", status=1).stderr
    project.cos("rename", "a:old", "a:new")
    assert project.read("../home/mine/my.md") == personal
    assert project.ids("my:rule") == ["my:rule", "a:new"]


def test_renames_at_once_lose_nothing(project):
    # The rules form a ring in one file, so each rename rewrites what the others do.
    size = 4
    ring = ""
    for number in range(size):
        ring += f"# R [#a:r{number}]\n[#a:r{(number + 1) % size}]\n"
    project.write({"rules/a.md": ring})
    renames = []
    for number in range(size):
        command = [COS, "rename", f"a:r{number}", f"b:r{number}"]
        renames.append(subprocess.Popen(command, cwd=project.root, env=project.env))
    assert [rename.wait() for rename in renames] == [0] * size
    assert "[#a:" not in project.read("rules/a.md")
    assert len(project.ids("a:r3")) == size
