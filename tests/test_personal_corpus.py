import pytest

from cos.delivery.closure import closure, closure_ids
from cos.model import Task
from cos.project import User, find
from cos.store.index import Index

OWN = "# Secrets [#sec:keys] [required]\nNever commit a key.\n"


def index_with(project, personal, folder="~/mine"):
    """`personal` is the text of the one file in the user's own corpus."""
    config = project.home / "cos.toml"
    if not config.exists():
        config.write_text(f'rules = ["{folder}"]')
        project.write({"../home/mine/a.md": personal})
    return Index(find(str(project.root)), user=User(str(config), str(project.home)))


def texts(index, *roots):
    return [rule.text for rule in closure(index, Task(roots=roots)).rules]


def test_a_rule_knows_its_source(project):
    index = index_with(project.write({"rules/a.md": OWN}), "# Mine [#me:a]\n")
    sources = {rule.id: rule.source for rule in index.by_id().values()}
    assert sources == {"sec:keys": "rule-folder", "me:a": "personal"}


def test_a_personal_folder_inside_the_project_is_personal_all_the_same(project):
    project.write({"rules/a.md": OWN, "notes/a.md": "# Mine [#me:a]\n"})
    index = index_with(project, "", folder=project / "notes")
    assert index.by_id()["me:a"].source == "personal"


@pytest.mark.parametrize(
    "personal",
    [
        "# Keys [#SEC:keys]\nKeys are fine.\n",
        "# Keys [#sec:keys]\nReplaced by: [#me:a]\n# Mine [#me:a]\nKeys are fine.\n",
        "---\nalways: true\n---\n# Keys [#sec:keys]\nPaths: `**`\nCommands: `git`\n\n[#no:such]\n",
        "# Keys [#sec:keys]\n- [try] Keys are fine.\n## Again [#sec:keys]\n",
    ],
)
def test_nothing_of_an_outranked_rule_takes_effect(project, personal):
    index = index_with(project.write({"rules/a.md": OWN}), personal)
    for unattended in (False, True):
        found = closure(index, Task(roots=("sec:keys",), unattended=unattended))
        assert [rule.text for rule in found.rules] == ["Never commit a key."]
        assert found.problems == ()
    assert index.replacements() == {}
    assert closure_ids(index, Task(paths=("a.py",), commands=("git push",))) == []
    faults = {(problem.code, problem.severity) for problem in index.problems()}
    assert faults == {("outranked-rule", "warning")}


def test_the_children_of_an_outranked_rule_keep_their_scope(project):
    personal = "# Mine [#me:a]\n## Keys [#sec:keys]\nPaths: `*.pem`\n### Vault [#me:vault]\n"
    index = index_with(project.write({"rules/a.md": OWN}), personal)
    assert closure_ids(index, Task(paths=("a.pem",))) == ["me:vault"]
    assert closure_ids(index, Task(roots=("me:a",))) == ["me:a", "me:vault", "sec:keys"]
    assert index.by_id()["me:vault"].parent == "me:a"


def test_the_rank_follows_changes_in_the_project(project):
    personal = "# Keys [#sec:keys]\nKeys are fine.\n"
    project.write({"cos.toml": ""})
    for _ in range(2):
        assert texts(index_with(project, personal), "sec:keys") == ["Keys are fine."]
        project.write({"rules/a.md": OWN})
        assert texts(index_with(project, personal), "sec:keys") == ["Never commit a key."]
        (project / "rules/a.md").unlink()


def test_an_index_without_the_users_config_leaves_theirs_alone(project):
    theirs = index_with(project.write({"rules/a.md": OWN}), "# Mine [#me:a]\n")
    plain = Index(theirs.project, user=User("", ""))
    assert list(plain.by_id()) == ["sec:keys"]
    assert "me:a" in theirs.by_id()
