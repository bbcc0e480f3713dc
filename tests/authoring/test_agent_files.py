"""The owner's commands, in a project whose rules are in agent files."""

import pytest

AGENTS = "# Shop\n\nBe brief.\n\n## Money ##\n\nRound last.\n"
FOREIGN = {"rules/chess.md": "# Castling\n\nThe king moves two squares.\n"}


def listed(project):
    return [rule["id"] for rule in project.json("list")]


def accept(project, into, *options, status=0):
    answers = ("--evidence", "Lost mail", "--needed", "yes", "--unenforced", "yes")
    project.cos("propose", "Retry twice.", *answers)
    return project.cos("review", "--accept", "retry", "--into", into, *options, status=status)


def after_a_removal(repo, text, file="AGENTS.md"):
    """The codes of the warnings for a text, once api/old.py is gone."""
    repo.write({file: text, "api/old.py": "", "api/core/new.py": ""}).commit()
    (repo / "api/old.py").unlink()
    return [problem["code"] for problem in repo.json("check")["problems"]]


@pytest.mark.parametrize(
    ("file", "text", "codes"),
    [
        ("AGENTS.md", "Use `api/old.py`.", ["missing-file"]),
        ("api/AGENTS.md", "Use `api/old.py`.", ["missing-file"]),
        ("AGENTS.md", "Use `api/new.py`.", ["missing-file"]),
        ("AGENTS.md", "Be brief, e.g. in logs. Use `api/old.py`.", ["missing-file"]),
        ("AGENTS.md", "Use [`api/old.py`](api/old.py).", ["dead-link"]),
        ("AGENTS.md", "Read [this](docs/never.md).", ["dead-link"]),
        ("AGENTS.md", "Put it in `api/your_name.py`.", []),
        ("AGENTS.md", "`api/old.py` was removed.", []),
        ("AGENTS.md", "Example: [this](docs/never.md)", []),
        ("AGENTS.md", "Read [this](node_modules/x/a.md) and [that](../other/a.md).", []),
        (".kiro/steering/a.md", "Read [this](api/core/new.py).", []),
        (".cursor/rules/a.mdc", "---\nglobs: '**/*.py,**/*.pyi'\n---\nText.", []),
        (".cursor/rules/a.mdc", "---\nglobs: '**/*.go'\n---\nText.", ["unmatched-glob"]),
    ],
)
def test_a_warning_needs_evidence(repo, file, text, codes):
    assert after_a_removal(repo, text, file) == codes


def test_a_path_without_its_first_folders_is_found_in_the_history(repo):
    repo.write({"AGENTS.md": "Use `billing/old.py`.", "backend/billing/old.py": ""}).commit()
    assert repo.codes() == []
    repo.git("mv", "backend/billing/old.py", "backend/billing/new.py")
    assert repo.codes() == ["missing-file"]


def test_a_file_that_git_now_ignores_may_be_generated(repo):
    repo.write({"gen/a.json": "", "AGENTS.md": "Read `gen/a.json`."}).commit()
    repo.write({".gitignore": "gen/\n"}).git("rm", "-q", "gen/a.json")
    assert repo.json("check")["problems"] == []


def test_commits_after_the_first_check_are_evidence_too(repo):
    repo.write({"AGENTS.md": "Use `api/old.py`."}).commit()
    assert repo.json("check")["problems"] == []
    repo.write({"api/old.py": ""}).commit()
    (repo / "api/old.py").unlink()
    assert repo.codes() == ["missing-file"]


def test_the_files_of_several_tools_do_not_add_up(project):
    config = "[context]\nwindow = 10000\n"
    project.write({"cos.toml": config, "AGENTS.md": "a " * 4000, "GEMINI.md": "b " * 4000})
    assert project.codes() == []
    project.write({"GEMINI.md": "b " * 8000})
    assert project.codes() == ["oversized-closure"]


def test_a_format_that_is_not_read_is_named_but_no_fault(repo):
    repo.write({".roo/rules/a.md": "Be brief."})
    checked = repo.cos("check").stderr
    assert "Not read: .roo/rules/a.md" in checked
    assert "0 warnings" in checked
    assert ".roo/rules/a.md" in repo.cos("doctor", status=None).stdout


def test_a_branch_is_compared_with_the_old_agent_files_and_their_imports(repo):
    files = {
        "AGENTS.md": AGENTS,
        "CLAUDE.md": {"symlink": "AGENTS.md"},
        ".claude/rules": {"symlink": "../shared"},
        "shared/logs.md": "# Logs\nNo secrets.\n",
        "api/CLAUDE.md": "@guide.md\n",
        "api/guide.md": "# Guide\nBe kind.\n",
    }
    repo.write(files).commit()
    assert repo.json("impact", "--since", "HEAD")["closures"] == []
    repo.write({"api/CLAUDE.md": ""}).edit("AGENTS.md", "last", "first")
    closures = {one["root"]: one for one in repo.json("impact", "--since", "HEAD")["closures"]}
    assert closures["(always)"]["changed"] == ["agents:money"]
    assert closures["(api/**)"]["removed"] == ["guide:guide"]


def test_only_written_anchors_are_frozen(project):
    project.write({"AGENTS.md": AGENTS}).cos("freeze")
    assert not (project / "rules").exists()
    project.edit("AGENTS.md", "# Shop", "# Shop [#shop:all]")
    assert project.json("freeze")["added"] == ["shop:all"]
    project.edit("AGENTS.md", "Money", "Prices")
    assert project.codes() == []
    project.edit("AGENTS.md", " [#shop:all]", "")
    assert project.codes() == ["frozen-anchor-removed"]


def test_a_rename_writes_the_anchor_into_every_copy(project):
    project.write({"AGENTS.md": AGENTS, "CLAUDE.md": AGENTS})
    project.cos("rename", "agents:money", "shop:money")
    assert "## Money [#shop:money] ##\n" in project.read("AGENTS.md")
    assert project.read("CLAUDE.md") == project.read("AGENTS.md")
    assert project.json("show", "agents:money")["id"] == "shop:money"
    assert project.codes() == []


def test_text_above_the_first_heading_cannot_be_renamed(project):
    project.write({"AGENTS.md": "Be brief.\n"})
    assert "has no heading" in project.cos("rename", "agents:intro", "a:b", status=1).stderr


@pytest.mark.parametrize("into", ["AGENTS.md", "./CLAUDE.md"])
def test_a_candidate_goes_into_an_agent_file(project, into):
    project.write({"AGENTS.md": AGENTS, "CLAUDE.md": {"symlink": "AGENTS.md"}})
    accept(project, into, "--conflicts", "agents:money", "--when", "it is cash")
    assert "agents:retry-twice" in project.ids("--none")
    assert project.json("show", "agents:money")["requires"] == ["agents:retry-twice"]
    assert not (project / "rules").exists()


def test_a_new_rule_file_leaves_nothing_to_choose(project):
    project.write({"AGENTS.md": AGENTS})
    assert "cos anchor" not in accept(project, "mail").stderr
    assert "mail:retry-twice" in project.ids("--none")


def test_review_says_when_agents_must_begin_to_anchor(project):
    project.write({"AGENTS.md": AGENTS, "rules/a.md": "# A [#a:a]\nPaths: `*.md`\n\nText.\n"})
    assert "must now run `cos anchor`" in accept(project, "a").stderr


def test_a_heading_with_no_anchor_is_promoted(project):
    project.write({"AGENTS.md": "Mail [try]\n====\n\nRetry.\n\n## Twice\n\nOnly twice.\n"})
    project.cos("review", "--promote", "agents:mail")
    assert project.read("AGENTS.md").startswith("Mail [tested]\n====\n\nRetry.\n\n## Twice [try]")


def test_init_puts_no_starter_on_top_of_agent_files(project):
    assert project.write({"AGENTS.md": AGENTS}).json("init")["written"] == ["cos.toml"]


@pytest.mark.parametrize("files", [{"AGENTS.md": AGENTS}, {}])
def test_init_does_not_claim_someone_elses_folder(project, files):
    project.write(FOREIGN | files).cos("init")
    assert project.codes() == []
    assert [path.name for path in (project / "rules").iterdir()] == ["chess.md"]
    assert listed(project)


def test_nothing_is_written_into_someone_elses_folder(project):
    project.write(FOREIGN | {"AGENTS.md": AGENTS})
    project.cos("rename", "agents:money", "shop:money")
    project.cos("freeze", status=1)
    accept(project, "chess", status=1)
    assert [path.name for path in (project / "rules").iterdir()] == ["chess.md"]
    assert project.read("rules/chess.md") == FOREIGN["rules/chess.md"]


def test_the_setting_turns_it_all_off(project):
    files = {"AGENTS.md": "[a](gone.md)", ".roo/rules/a.md": "A", "cos.toml": "agent_files = false"}
    project.write(files)
    assert listed(project) == []
    assert project.json("check") == {"problems": [], "not_read": []}
