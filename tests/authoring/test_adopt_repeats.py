"""`cos adopt` writes a text once, however many agent files have it, and it loads as before."""

from tests.authoring.support import delivered, texts

COPIES = {
    "AGENTS.md": "# AGENTS.md\nShared top.\n## Style\nUse tabs.\n## Codex\nOnly Codex.\n",
    "CLAUDE.md": "# CLAUDE.md\nShared top.\n## Style\nUse tabs.\n## Claude\nOnly Claude.\n",
}


def test_equal_sections_count_once_and_keep_their_ids(project):
    project.write(COPIES).cos("adopt")
    for sentence in ("Shared top.", "Use tabs.", "Only Codex.", "Only Claude."):
        assert delivered(project, "--none").count(sentence) == 1
    assert texts(project, "claude:style")["agents:style"] == "Use tabs."
    assert project.codes() == []


def test_a_run_that_was_stopped_before_the_rule_files_doubles_nothing(project):
    project.write(COPIES).cos("adopt")
    whole = project.tree()
    for file in (project / "rules").glob("*.md"):
        file.unlink()
    project.cos("adopt")
    assert project.tree() == whole


def test_a_file_that_is_adopted_later_leads_to_the_rules_that_are_there(project):
    project.write(COPIES).cos("adopt", "CLAUDE.md")
    project.cos("adopt", "AGENTS.md")
    after = project.tree()
    project.cos("adopt")
    assert project.tree() == after
    assert delivered(project, "--none").count("Use tabs.") == 1


def test_a_section_gets_its_text_back_when_the_sources_part(project):
    project.write(COPIES).cos("adopt")
    project.edit("AGENTS.md", "Use tabs.", "Use spaces.")
    project.cos("adopt", "AGENTS.md")
    rules = texts(project, "--none")
    assert rules["agents:style"] == "Use spaces."
    assert rules["claude:style"] == "Use tabs."


def test_a_persons_edit_holds_for_the_sections_that_shared_the_rule_and_no_others(project):
    project.write(COPIES).cos("adopt")
    project.edit("rules/project.rules.md", "Use tabs.", "Use spaces.")
    project.cos("adopt")
    project.cos("adopt", "CLAUDE.md")
    assert "Use tabs." not in delivered(project, "--none")
    project.write({"GEMINI.md": "# Gemini\n## Style\nUse tabs.\n"}).cos("adopt")
    assert "Use tabs." in delivered(project, "--none")


def test_a_shared_section_brings_nothing_of_another_folder(project):
    text = "# Top\nShared top.\n## Tests\nRun them.\n## Own\nOnly {}.\n"
    project.write({"a/AGENTS.md": text.format("A"), "b/AGENTS.md": text.format("B")}).cos("adopt")
    for_b = delivered(project, "--path", "b/x")
    assert "Shared top." in for_b
    assert "Run them." in for_b
    assert "Only A." not in for_b
    assert delivered(project, "--path", "a/x", "--path", "b/x").count("Run them.") == 1


def test_an_equal_file_keeps_the_ids_on_which_a_rule_depends(project):
    same = "# Tests\nRun them.\n"
    project.write({"a/AGENTS.md": same, "b/AGENTS.md": same, "AGENTS.md": "See [#b:tests].\n"})
    for _ in range(2):
        project.cos("adopt")
        assert delivered(project, "--none").count("Run them.") == 1
        assert project.codes() == []


def test_each_importers_exclusions_hold_for_it_alone_also_after_it_is_gone(repo):
    rule = '---\npaths: ["{0}/**", "!**/{1}/**"]\n---\nFor {0}. @../../guide.md\n'
    repo.write(
        {
            ".claude/rules/a.md": rule.format("a", "b"),
            ".claude/rules/b.md": rule.format("b", "a"),
            "guide.md": "# Guide\nShared.\n",
        }
    )
    repo.commit().cos("adopt", ".claude/rules/a.md", "--replace")
    repo.cos("adopt")
    for path in ("a/x", "b/x"):
        assert delivered(repo, "--path", path).count("Shared.") == 1
    for path in ("a/b/x", "b/a/x", "x"):
        assert "Shared." not in delivered(repo, "--path", path)
