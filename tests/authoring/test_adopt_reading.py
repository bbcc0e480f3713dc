"""`cos adopt` reads each tool's files as that tool does, and keeps the ids that they had."""

import json

import pytest

from cos.store import matching
from tests.authoring.support import delivered, texts


def reasons(report):
    return {skipped["source"]: skipped["why"] for skipped in report["skipped"]}


def ids(project):
    return sorted(rule.id for rule in project.index().select())


def test_what_a_tool_leaves_out_is_named_and_not_adopted(project):
    project.write(
        {
            ".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/old/**"]}),
            "CLAUDE.md": "Top. @1.md @old/guide.md\n",
            **{f"{hop}.md": f"Hop {hop}. @{hop + 1}.md\n" for hop in range(1, 6)},
            "old/guide.md": "Out.\n",
            "old/CLAUDE.md": "Out.\n",
            "old/AGENTS.md": "For Codex.\n",
            "pay/AGENTS.md": "Out.\n",
            "pay/AGENTS.override.md": "Override.\n",
            "web/GEMINI.md": "For Gemini.\n",
            ".github/instructions/a.instructions.md": "---\nexcludeAgent: coding-agent\n---\nOut.",
            ".roo/rules/a.md": "Out.\n",
        }
    )
    report = project.json("adopt")
    adopted = {file["source"] for file in report["files"]}
    hops = {"CLAUDE.md", "1.md", "2.md", "3.md", "4.md"}
    assert adopted == {*hops, "old/AGENTS.md", "pay/AGENTS.override.md", "web/GEMINI.md"}
    why = reasons(report)
    assert "4 imports deep" in why["5.md"]
    assert "claudeMdExcludes" in why["old/guide.md"]
    assert "claudeMdExcludes" in why["old/CLAUDE.md"]
    assert "takes its place" in why["pay/AGENTS.md"]
    assert "excludeAgent" in why[".github/instructions/a.instructions.md"]
    assert "does not read" in why[".roo/rules/a.md"]
    (named,) = project.json("adopt", ".roo/rules/a.md")["rules"]
    assert named["id"] == "a:intro"


def test_replacing_an_override_does_not_bring_back_the_file_that_it_hid(repo):
    repo.write({"a/AGENTS.md": "Old.\n", "a/AGENTS.override.md": "New.\n"}).commit()
    repo.cos("adopt", "a/AGENTS.override.md", "--replace")
    assert delivered(repo, "--path", "a/x") == "New."


def test_a_dropped_comment_is_kept_but_reaches_no_model(repo):
    source = "<!-- Top -->\n# A\nOne.\n<!--\n# Old [#a:b]\n\n---\n-->\nTwo <!-- inline -->.\n"
    repo.write({"CLAUDE.md": source, "a/AGENTS.md": "<!-- For Codex -->\nThree.\n"}).cos("adopt")
    assert delivered(repo, "--none") == "One.\n\nTwo <!-- inline -->."
    assert "For Codex" in delivered(repo, "--path", "a/x")

    repo.edit("rules/project.rules.md", "always:", "description: mine\nalways:")
    repo.edit("CLAUDE.md", "# A\n", "# A\n<!-- Later -->\n")
    repo.commit().cos("adopt", "CLAUDE.md", "--replace")
    for line in ("<!-- Top -->", "# Old [#a:b]", "<!-- Later -->"):
        assert line in repo.read("rules/project.rules.md")
    assert delivered(repo, "--none") == "One.\n\nTwo <!-- inline -->."
    assert repo.codes() == []


@pytest.mark.parametrize("name", ["AGENTS.md", "GEMINI.md", ".cursorrules"])
def test_a_format_without_front_matter_keeps_those_lines_as_text(project, name):
    project.write({name: "---\ndescription: Never push.\npaths: a/**\n---\n# A\nOne.\n"})
    project.cos("adopt")
    assert "description: Never push.\npaths: a/**" in delivered(project, "--none")


def test_ids_stay_as_they_were_in_place_also_when_files_are_adopted_one_by_one(project):
    project.write(
        {
            "AGENTS.md": (
                "Read @docs/guide.md\n# 1. Style [required]\nA.\n"
                "# Mine [#own:mine]\nSee [#api:calls].\n"
            ),
            "CLAUDE.md": "# Style\nB.\n",
            "docs/guide.md": "# Guide for [calls](../CLAUDE.md)\nC.\n",
            "lib/deep/api/AGENTS.md": "# Calls\nD.\n# Calls\nE.\n",
            "lib/deep/more/api/AGENTS.md": "# Calls\nF.\n",
        }
    )
    before = ids(project)
    for words in (["lib/deep/api/AGENTS.md"], ["docs/guide.md"], []):
        project.cos("adopt", *words)
        assert ids(project) == before
        assert "C." in delivered(project, "--none")
    assert "api:calls" in texts(project, "own:mine")


@pytest.mark.parametrize(
    "theirs",
    [
        {"rules/no-eval.md": "# No eval\nText.\n"},
        {"rules/no-eval.js": "", "agent-rules/notes.md": "Text.\n"},
        {"rules/no-eval.js": "", "cos.toml": "rules = []  # None yet.\n"},
        {"rules": "#!/usr/bin/make -f\n"},
    ],
)
def test_a_folder_that_is_someone_elses_is_left_alone(project, theirs):
    before = project.write({"AGENTS.md": "One.\n", **theirs}).tree()
    planned = project.json("adopt", "--dry-run")
    assert project.tree() == before
    assert project.json("adopt") == planned
    folder = planned["new_rule_folder"]
    new = project.tree().keys() - before.keys() - {"cos.toml"}
    assert new == {f"{folder}/adopted.lock", f"{folder}/project.rules.md"}
    assert delivered(project, "--none") == "One."
    assert project.codes() == []


def test_a_nested_files_fields_reach_as_far_as_they_did_in_place(project):
    text = "# A\n\nPaths: `*.py`\n\nOne.\n# B\nCommands: `make`\n\nTwo.\n"
    project.write({"api/.cursor/rules/a.mdc": text}).cos("adopt")
    assert "One." in delivered(project, "--path", "api/deep/x.py")
    assert delivered(project, "--path", "web/x.py") == ""
    assert matching.commanding(project.index(), "make") == []


def test_bytes_before_are_those_that_each_host_loaded(project):
    files = {"AGENTS.md": "a" * 40_000, "CLAUDE.md": "@b.md", "b.md": "b" * 95, ".cursorrules": "c"}
    always = project.write(files).json("adopt", "--dry-run")["always_bytes"]
    assert always["before_by_host"] == {
        "claude-code": 100,
        "codex": 32_768,
        "pi": 40_000,
        "gemini": 0,
        "opencode": 40_000,
        "copilot": 40_100,
    }
    assert always["before"] == 40_101
