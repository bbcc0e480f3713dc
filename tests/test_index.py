import os
import time

import pytest

import cos
from cos.project import find
from cos.store import compiler, graph, matching
from cos.store.index import Index
from tests.support import COS, Scratch, read_only


def listed(project):
    return {rule.id: rule.file for rule in project.index().outlines()}


def test_the_index_follows_added_changed_renamed_and_deleted_files(project):
    project.write({"rules/a.md": "# A [#a:one]\n"})
    assert listed(project) == {"a:one": "rules/a.md"}
    before = os.stat(project / "rules/a.md")
    project.write({"rules/a.md": "# A [#a:two]\n", "rules/deep/b.MD": "# B [#b:b]\n"})
    os.utime(project / "rules/a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert listed(project) == {"a:two": "rules/a.md", "b:b": "rules/deep/b.MD"}
    (project / "rules/a.md").rename(project / "rules/c.md")
    (project / "rules/deep/b.MD").unlink()
    assert listed(project) == {"a:two": "rules/c.md"}


def test_only_the_changed_file_is_compiled_again(project):
    project.with_rules()
    time.sleep(0.02)  # A file that has only just changed is compiled again in any case.
    numbers = "SELECT number FROM rules WHERE file = 'rules/net.rules.md'"
    before = project.index().column(numbers)
    project.edit("rules/log.rules.md", "pairs", "tuples")
    assert "tuples" in project.cos("anchor", "log:structured").stdout
    assert project.index().column(numbers) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 999,
        lambda data: data[:5000],
        lambda data: b"",
        lambda data: data[:12288] + b"\xff" * (len(data) - 12288),
    ],
    ids=["replaced", "cut", "emptied", "overwritten"],
)
def test_a_damaged_index_is_rebuilt_unasked(project, damage):
    opened = cos.open(project.with_rules().root)
    before = opened.closure("net:calls")
    (path,) = (project / ".cos").glob("index*.db")
    path.write_bytes(damage(path.read_bytes()))
    assert opened.closure("net:calls") == before


@pytest.mark.parametrize("indexed", [False, True])
def test_anchor_works_in_a_project_that_it_cannot_write_to(project, indexed):
    project.with_rules()
    if indexed:
        project.cos("anchor", "net:calls")
    project.edit("rules/log.rules.md", "pairs", "tuples")
    done = project.run([*read_only(project), COS, "anchor", "log:structured"])
    assert done.returncode == 0
    assert "tuples" in done.stdout
    assert "nothing was recorded" in done.stderr


def test_nothing_in_a_repository_makes_cos_read_outside_it(project):
    (project.home / "secret.md").write_text("# Secret [#x:secret]\n")
    links = {
        "rules/a.md": "../../home/secret.md",
        "rules/sub": "../../home",
        "rules/loop": ".",
        "rules/self.md": "self.md",
    }
    project.with_rules().write({name: {"symlink": target} for name, target in links.items()})
    assert "x:secret" not in listed(project)
    assert project.codes().count("outside-project") == 2
    project.write({"cos.toml": '\nrules = ["../home"]'})
    assert "cos.toml:2: the rule folder ../home is outside" in project.cos("list", status=1).stderr


def test_the_user_can_name_a_personal_corpus(project):
    project.with_rules().write(
        {
            "../home/mine/a.md": "# Mine [#me:a]\n",
            "../home/.config/cos/cos.toml": 'rules = ["~/mine"]',
        }
    )
    assert project.ids("me:a", "log:structured") == ["me:a", "log:structured"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# A [#a:a]\ncaf\xe9", "a.md:2:1: unreadable-file: the file is not UTF-8"),
        ("# A [#a:a]".encode("utf-16"), "not UTF-8"),
        (b"# A [#a:a]\n" + b"x" * 6_000_000, "limit of 5 MB"),
    ],
    ids=["latin-1", "utf-16", "huge"],
)
def test_an_unreadable_file_is_named_with_its_cause(project, content, cause):
    assert cause in project.write({"rules/a.md": content}).cos("check", status=1).stdout


@pytest.mark.parametrize(
    "heading",
    ["# R [#a:r{}]\n", "R [#a:r{}]\n===\n"],
    ids=["counted-before-parsing", "counted-while-parsing"],
)
def test_a_corpus_past_the_limit_is_refused(project, monkeypatch, heading):
    monkeypatch.setattr(compiler, "MAX_RULES", 20)
    project.write({"rules/a.md": "".join(map(heading.format, range(20)))})
    assert len(listed(project)) == 20
    project.write({"rules/b.md": heading.format(20)})
    with pytest.raises(cos.CosError, match="limit of 20 rules"):
        project.index()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[gate]\nmode = 'deny'", "cos.toml:2: gate.mode"),
        ("[gate]\n\naproval = true", "did you mean gate.approval"),
        ("\nrules = [", "cos.toml:2: not valid TOML"),
    ],
)
def test_a_broken_config_names_line_and_remedy(project, config, message):
    with pytest.raises(cos.CosError, match=message):
        project.write({"cos.toml": config}).index()


def test_the_root_is_the_nearest_config_else_the_git_top(repo):
    repo.with_rules().write(
        {"src/a.py": "", "sub/cos.toml": "\ufeffrules = 'r'\r\n", "sub/r/a.md": "# A [#a:a]\n"}
    )
    assert "net:retry" in repo.ids("--path", "jobs/x.py", "--path", "../x.proto", cwd="src")
    assert [rule["id"] for rule in repo.json("-C", "sub/r", "list")] == ["a:a"]
    assert ".cos" not in repo.git("status", "--porcelain", "-uall")


def test_a_worktree_inside_a_checkout_takes_only_its_own_rules(repo):
    repo.with_rules().commit().git("worktree", "add", "-q", ".claude/worktrees/w")
    repo.write({"cos.toml": "", "rules/outer.md": "# Outer [#outer:a]\n"})
    assert "outer:a" not in {rule["id"] for rule in repo.json("list", cwd=".claude/worktrees/w")}


def test_the_rules_can_come_from_another_checkout(project):
    other = Scratch(project.root.parent / "other")
    other.write({"cos.toml": "rules = 'r'", "r/a.md": "# A [#a:a]\nPaths: src/**\n"})
    project.with_rules().write({"cos.toml": "not toml"})
    index = Index(find(str(project.root)), source=find(str(other.root)))
    assert index.project.root == str(project.root)
    assert list(index.by_id()) == ["a:a"]
    assert matching.governing(index, "src/x.py") == ["a:a"]
    assert (other / ".cos").exists()
    assert not (project / ".cos").exists()


def test_the_queries_of_the_hook(project):
    project.with_rules().write({"rules/t.md": "# Title [#t:title]\n## Child [#t:child]\nText.\n"})
    index = project.index()
    assert graph.children_of_textless(index, ["t:title", "net:calls"]) == ["t:child"]
    assert [rule for rule, _ in matching.globs_in(index, "src/jobs/")] == ["net:retry"]
    assert matching.globs_in(index, "src/") == []
    assert index.described_files()[1] == ("rules/net.rules.md", "Network calls", "Network calls")


def test_a_derived_value_survives_another_process_that_drops_the_notes(project, monkeypatch):
    index = project.with_rules().index()
    write = index.write

    def write_and_lose(change):
        write(change)
        index.rows("DELETE FROM notes WHERE key = 'answer'")

    monkeypatch.setattr(index, "write", write_and_lose)
    assert index.derived("answer", lambda: (4, 2)) == [4, 2]
