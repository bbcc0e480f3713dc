"""`cos adopt` on the rule files of other tools."""

import json

import pytest

from tests.authoring.support import assert_nothing_lost, delivered, first_skipped
from tests.support import REPOSITORY

CASES = json.loads((REPOSITORY / "tests/cases/adopt.json").read_text())


def as_windows_saves(files):
    saved = dict(files)
    for name, text in files.items():
        if isinstance(text, str):  # Not a link, and not bytes.
            saved[name] = "\ufeff" + text.replace("\n", "\r\n")
    return saved


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases(project, case, windows):
    if windows:
        project.write(as_windows_saves(case["files"]))
        project.git("init", "-q")  # So each case also runs both with and without a repository.
    else:
        project.write(case["files"])
    before = project.tree()
    project.cos("adopt")
    everything = "\n".join(rule.text for rule in project.index().select())
    for sentence in case["keep"]:
        assert everything.count(sentence) == 1
    for expected in case["applies"]:
        text = delivered(project, "--path", expected["path"])
        for sentence in expected["has"]:
            assert sentence in text
        for sentence in expected["lacks"]:
            assert sentence not in text
    project.cos("check")

    after = project.tree()
    assert before.items() <= after.items()
    project.cos("adopt")
    assert project.tree() == after


@pytest.mark.parametrize(
    ("name", "header", "governed", "spared"),
    [
        (
            ".cursor/rules/a.mdc",
            "<!-- generated -->\n---\nglobs: [*.ts, '*.tsx']\nalwaysApply: \"false\"\n---",
            "a/b.tsx",
            "a.py",
        ),
        (".cursor/rules/a/RULE.md", '---  \nGlobs: "*.ts", "*.js"\n---', "b.js", "a.py"),
        ("web/.cursor/rules/a.mdc", "---\nglobs: *.ts\n---", "web/x/a.ts", "a.ts"),
        ("web/.cursor/rules/a.mdc", "---\nalwaysApply: True\n---", "web/a.py", "a.py"),
        ("app/[id] (x),{y}/AGENTS.md", "", "app/[id] (x),{y}/a.py", "app/i (x),y/a.py"),
        (".claude/rules/a.md", "---\napplyTo: src/**\npriority: 2\n---", "src/a", "a"),
        (".claude/rules/a.md", "---\n{}\n---", "a", None),
        (".claude/rules/a.md", "---\npaths: []\n---", "a", None),
        (".claude/CLAUDE.md", "---\npaths: src/**\n---", "a", None),
        (".devin/rules/a.md", "---\ntrigger: model_decision\nglobs: *.py\n---", None, "a.py"),
        (
            ".kiro/steering/a.md",
            '---\ninclusion: fileMatch\nfileMatchPattern: ["a/**", "b/**"]\n---',
            "b/c",
            "c",
        ),
        (".cline/rules/a.txt", "", "a", None),
        (".clinerules", "", "a", None),
        (".github/instructions/a.instructions.md", "", None, "a"),
    ],
)
def test_other_spellings(project, name, header, governed, spared):
    project.write({name: f"{header}\nThe sentence.\n"}).cos("adopt")
    if governed:
        assert "The sentence." in delivered(project, "--path", governed)
    if spared:
        assert "The sentence." not in delivered(project, "--path", spared)
    project.cos("check")


def test_an_import_takes_its_importers_scope(project):
    project.write(
        {
            ".claude/rules/api.md": "---\npaths: api/**\n---\nSee @../../docs/a.md, too.\n",
            "docs/a.md": "Alpha. @b.md\n",
            "docs/b.md": "Beta. @a.md @../package.json\n",
            "package.json": '{"a": "[#x:y]"}',
            ".kiro/steering/audit.md": "---\ninclusion: manual\n---\n#[[file:docs/c.md]]\n",
            "docs/c.md": "Gamma.\n",
        }
    )
    project.cos("adopt")
    for_the_api = delivered(project, "--path", "api/x")
    for word in ("Alpha", "Beta", "[#x:y]"):
        assert word in for_the_api
    assert delivered(project, "--path", "web/x") == ""
    assert "Gamma" in delivered(project, "audit")

    project.edit("docs/a.md", "Alpha", "Aleph")
    project.cos("adopt", "docs/a.md")
    assert "Aleph" in delivered(project, "--path", "api/x")


def test_what_is_personal_ignored_outside_or_unreadable_is_skipped_with_its_reason(repo):
    repo.write(
        {
            "CLAUDE.md": "Shared. @CLAUDE.local.md @.env @../home/x.md @~/x.md\n",
            "CLAUDE.local.md": "SECRET",
            ".env": "SECRET",
            ".gitignore": ".env\n",
            "../home/x.md": "SECRET",
            "a/AGENTS.md": {"symlink": "../../home/x.md"},
            "b/AGENTS.md": b"caf\xe9",
            "c/AGENTS.md": {"symlink": "gone"},
            ".cursor/rules/x.mdc": "---\nglobs: [a\n---\nX\n",
        }
    )
    expected = {
        "CLAUDE.local.md": "personal",
        ".env": "ignores",
        "../home/x.md": "outside",
        "~/x.md": "outside",
        "a/AGENTS.md": "outside",
        "b/AGENTS.md": "not UTF-8",
        "c/AGENTS.md": "no file",
        ".cursor/rules/x.mdc": "]",
    }
    why = {skipped["source"]: skipped["why"] for skipped in repo.json("adopt")["skipped"]}
    assert why.keys() == expected.keys()
    for name, words in expected.items():
        assert words in why[name]
    for name, data in repo.tree().items():
        if name.startswith("rules/"):
            assert b"SECRET" not in data


def test_sources_are_replaced_only_where_git_can_undo_it(repo):
    sources = {
        "AGENTS.md": "One.\n",
        "CLAUDE.md": {"symlink": "AGENTS.md"},
        ".cursor/rules/a.mdc": "Two.\n",
        "api/AGENTS.md": "Three.\n",
    }
    repo.write(sources).commit()
    repo.write({"api/AGENTS.md": "Three, edited.\n"})
    offer = repo.json("adopt")
    assert offer["always_bytes"]["before"] == len("One.\n")
    assert offer["always_bytes"]["after"] > len("One.\n")
    assert not offer["replaced"]
    assert "Cursor" in offer["replacement"]["losers"]
    assert offer["replacement"]["kept"] == ["api/AGENTS.md"]

    repo.cos("adopt", *sources, "--replace")
    assert "cos anchor" in repo.read("CLAUDE.md")
    assert not (repo / ".cursor/rules/a.mdc").exists()
    assert repo.read("api/AGENTS.md") == "Three, edited.\n"
    assert repo.codes() == []

    # Neither the map nor a source that git brings back adds a rule.
    rules = repo.json("list")
    repo.cos("adopt")
    repo.git("checkout", "AGENTS.md")
    repo.cos("adopt")
    assert repo.json("list") == rules


def test_check_notices_a_changed_source_or_copy(project):
    project.write({"AGENTS.md": "One.\n", "CLAUDE.md": "One.\n"}).cos("adopt")
    project.write({"CLAUDE.md": "Two.\n"})
    assert project.codes() == ["source-changed"]
    project.cos("adopt")
    assert project.codes() == []
    assert sorted(delivered(project, "--none").split()) == ["One.", "Two."]


@pytest.mark.shared
@pytest.mark.parametrize("name", ["prefect", "kiwidesk", "airweave"])
def test_real_projects_adopt_whole_and_sound(repo, unpack, name):
    unpack(f"projects/{name}", repo.root)
    sources = [repo / one["source"] for one in repo.json("adopt")["files"]]
    assert len(sources) >= 19
    assert_nothing_lost(repo, sources)
    assert len(repo.json("check")["problems"]) < 2 * len(sources)


def test_the_remedy_for_a_changed_source_brings_its_imports_and_keeps_their_scope(repo):
    repo.write({"CLAUDE.md": "One.\n", "docs/a.md": "Two.\n"}).cos("adopt")
    repo.write({"CLAUDE.md": "One. @docs/a.md\n"}).cos("adopt", "CLAUDE.md")
    repo.commit().cos("adopt", "CLAUDE.md", "--replace")
    repo.write({"docs/a.md": "Three.\n"}).cos("adopt", "docs/a.md")
    assert "Three." in delivered(repo, "--none")
    repo.write({"CLAUDE.md": repo.read("CLAUDE.md") + "Four.\n"})
    assert repo.codes() == ["source-changed"]


def test_an_edited_header_still_follows_the_sources_scope(project):
    project.write({".cursor/rules/a.mdc": "---\nglobs: src/**\n---\nOne.\n"}).cos("adopt")
    project.edit("rules/a.rules.md", "paths:", "description: mine\npaths:")
    project.edit(".cursor/rules/a.mdc", "src/**", "{src,lib}, app/[id]/*.tsx")
    project.cos("adopt")
    assert "One." in delivered(project, "--path", "lib/a")
    assert "One." in delivered(project, "--path", "app/[id]/a.tsx")
    assert "description: mine" in project.read("rules/a.rules.md")
    (project / ".cursor/rules/a.mdc").unlink()
    assert "its rules stay" in first_skipped(project)


def test_moving_the_text_to_agents_md_doubles_nothing(project):
    project.write({"CLAUDE.md": "One.\n"}).cos("adopt")
    project.write({"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "One.\n"}).cos("adopt")
    assert delivered(project, "--none") == "One."
