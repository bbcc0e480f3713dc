"""Agent files through the hook: who gets which, and when a change is noticed."""

import json

import pytest

from cos.store import matching
from tests.agent import Agent

ROOT = {"CLAUDE.md": "# Project\n\nROOT-RULE\n"}
UNATTENDED = {"COS_MODE": "unattended"}


def started(repo, files, **options):
    repo.write(files).commit().cos("install", "claude-code")
    agent = Agent(repo, **options)
    agent.start()
    agent.prompt()
    return agent


def given(repo, consumer, *paths):
    """The words in capitals that a consumer gets for some paths."""
    options = [word for path in paths for word in ("--path", path)]
    rules = repo.json("anchor", "--none", "--dry-run", "--consumer", consumer, *options)["rules"]
    words = " ".join(rule["text"] for rule in rules).split()
    return {word for word in words if word.isupper() and word.isalpha()}


EVERY_TOOL = {
    "CLAUDE.md": "CLAUDE\n\n@docs/more.md\n",
    "docs/more.md": "IMPORTED\n",
    "AGENTS.md": "AGENTS\n\n@docs/other.md\n",
    "docs/other.md": "OTHER\n",
    "GEMINI.md": "GEMINI\n",
    ".claude/rules/api.md": "---\npaths: api/**\n---\nSCOPED\n",
    ".cursor/rules/all.mdc": "---\nalwaysApply: true\n---\nCURSOR\n",
    "api/AGENTS.md": "NESTED\n",
    "api/AGENTS.override.md": "OVERRIDE\n",
    "api/v2/AGENTS.md": "DEEP\n",
    "api/v2/CLAUDE.md": "OWN\n",
}


@pytest.mark.parametrize(
    ("consumer", "without", "expected"),
    [
        ("claude-code", "", "CLAUDE IMPORTED SCOPED NESTED OWN"),
        ("claude-code", "CLAUDE.md", "AGENTS OTHER SCOPED NESTED OWN"),
        ("codex", "", "AGENTS OVERRIDE DEEP"),
        ("codex", "AGENTS.md", "CLAUDE IMPORTED SCOPED OVERRIDE DEEP OWN"),
        ("pi", "AGENTS.md", "CLAUDE IMPORTED OVERRIDE DEEP"),
        ("script", "", "AGENTS OTHER OVERRIDE DEEP"),
        ("script", "AGENTS.md CLAUDE.md .claude/rules/api.md GEMINI.md", "CURSOR OVERRIDE DEEP"),
    ],
)
def test_a_consumer_gets_its_hosts_files_or_those_of_one_tool(repo, consumer, without, expected):
    repo.write({name: text for name, text in EVERY_TOOL.items() if name not in without.split()})
    assert given(repo, consumer, "api/v2/a.py") == set(expected.split())


def test_each_file_is_read_as_its_tool_reads_it(repo):
    hops = {f"docs/{hop}.md": f"{'HOP' * hop}\n\n@{hop + 1}.md\n" for hop in range(1, 6)}
    repo.write(hops)
    repo.write(
        {
            "CLAUDE.md": "@docs/1.md\n\n<!-- DROPPED -->\n\nSome <!-- KEPT --> words.\n",
            "AGENTS.md": "---\nNote: BANNER\n---\n<!-- COMMENT -->\n",
            "other/CLAUDE.md": "EXCLUDED\n",
            ".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/other/**"]}),
        }
    )
    assert given(repo, "claude-code", "other/a") == {"KEPT", *("HOP" * n for n in range(1, 5))}
    printed = repo.cos("anchor", "--none", "--dry-run", "--consumer", "codex").stdout
    assert "BANNER" in printed
    assert "COMMENT" in printed


def test_fields_and_dependencies_work_and_nothing_reaches_outside_a_nested_file(repo):
    repo.write(
        {
            "AGENTS.md": "# Project\n\nSee [#no:rule] and [#guide:deep].\n",
            "api/AGENTS.md": "# Api\nPaths: `*.sql`\nCommands: `make`\n\nNESTED\n",
            "rules/guide.md": "# Deep [#guide:deep]\n\nREQUIRED\n",
        }
    )
    assert repo.codes() == ["unmatched-glob"]
    assert given(repo, "script", "db/a.sql") == {"REQUIRED"}
    assert matching.commanding(repo.index(), "make") == []


def test_a_rule_file_may_depend_on_another_tools_rule(repo):
    repo.write(
        {
            "AGENTS.md": "AGENTS\n",
            "CLAUDE.md": "# Style [#team:style]\n\nWANTED\n\n# More\n\nUNWANTED\n",
            "rules/a.md": "---\nalways: true\n---\n# A [#a:a]\n\nSee [#team:style].\n",
        }
    )
    assert given(repo, "codex") == {"AGENTS", "WANTED"}


def test_a_nested_file_cannot_take_over_the_id_of_a_rule(repo):
    repo.write(
        {
            "api/AGENTS.md": "# Mine [#a:a]\n\nUSURPER\n",
            "rules/a.md": "---\nalways: true\n---\n# A [#a:a]\n\nOWNER\n",
        }
    )
    assert given(repo, "codex") == {"OWNER"}
    assert repo.codes() == ["duplicate-anchor"]


def test_ids_are_short_and_a_new_file_changes_none(repo):
    def ids():
        return {rule["id"] for rule in repo.json("list")}

    text = "## 1. Tests\n\n{}\n"
    repo.write({"AGENTS.md": text.format(1), "pkg/src/models/AGENTS.md": text.format(2)})
    assert ids() == {"agents:tests", "models:tests"}
    repo.write({"CLAUDE.md": text.format(3), "pkg/tests/unit/models/AGENTS.md": text.format(4)})
    assert ids() == {"agents:tests", "models:tests", "claude:tests", "unit.models:tests"}


def test_a_file_that_comes_changes_or_goes_is_noticed_at_the_next_edit_below_it(repo):
    agent = started(repo, ROOT)
    assert agent.write("a/b/one.py") == ""
    repo.write({"a/AGENTS.md": "# New\n\nNEW-RULE\n"})
    assert "NEW-RULE" in agent.write("a/b/one.py")
    repo.write({"a/AGENTS.md": "# New\n\nNEW-RULE\n\n# More\n\n@more.md\nMORE-RULE\n"})
    assert "MORE-RULE" in agent.write("a/b/one.py")
    repo.write({"a/more.md": "IMPORTED-RULE\n"})
    assert "IMPORTED-RULE" in agent.write("a/b/one.py")
    repo.write({"c/AGENTS.md": "GONE-RULE\n"})
    repo.cos("list")
    (repo / "c/AGENTS.md").unlink()
    assert agent.write("c/one.py") == ""


def test_a_new_file_is_noticed_by_a_read_and_by_a_command_on_its_folder(repo):
    agent = started(repo, ROOT)
    repo.write({"a/AGENTS.md": "READ-RULE\n", "a/x.py": "", "b/c/AGENTS.md": "SWEPT-RULE\n"})
    assert "READ-RULE" in agent.read("a/x.py")
    assert "SWEPT-RULE" in agent.bash("find b -type f -exec sed -i s/a/b/ {} +")


def test_the_first_agent_file_of_a_project_is_noticed_too(repo):
    agent = started(repo, {"README": ""})
    repo.write({"a/AGENTS.md": "FIRST-RULE\n"})
    assert "FIRST-RULE" in agent.write("a/one.py")


def test_ignored_folders_and_other_checkouts_give_no_rules_but_an_ignored_file_does(repo):
    agent = started(repo, ROOT | {".gitignore": "vendor/\nmine/AGENTS.md\n", "mine/a.py": ""})
    folders = ("vendor/lib", "node_modules/lib", "mine")
    repo.write({f"{folder}/AGENTS.md": f"Of {folder}.\n" for folder in folders})
    repo.git("worktree", "add", "-q", "trees/one")
    assert agent.write("vendor/lib/a.py") == ""
    assert agent.write("node_modules/lib/a.py") == ""
    assert "Of mine." in agent.write("mine/a.py")
    assert {rule["file"] for rule in repo.json("list")} == {"CLAUDE.md", "mine/AGENTS.md"}


@pytest.mark.parametrize(
    ("files", "command", "is_read"),
    [
        ({}, "", False),
        ({"rules/lint.md": "# Not ours\n"}, "", False),
        ({"rules/a.md": "---\nalways: true\n---\n# A [#a:a]\n"}, "", True),
        ({"cos.toml": ""}, "", True),
        ({"cos.toml": "agent_files = false\n"}, "", False),
        ({}, "install codex", True),
        ({}, "install claude-code --scope user", True),
        ({".claude/settings.json": '{"command": "cos hook claude-code"}'}, "", True),
    ],
)
def test_hooks_read_agent_files_only_where_cos_was_asked_for(repo, files, command, is_read):
    repo.write({"api/AGENTS.md": "API-RULE\n"} | files)
    if command:
        repo.cos(*command.split())
    agent = Agent(repo)
    agent.start()
    assert ("API-RULE" in agent.write("api/a.py")) == is_read


def test_a_rules_folder_of_someone_elses_is_left_alone_until_it_has_an_anchor(repo):
    files = {"rules/eval.md": "# No eval [#12]\n\n[x](gone.md)\n", "rules/AGENTS.md": "LINT-RULE\n"}
    agent = started(repo, ROOT | files, env=UNATTENDED)
    assert repo.codes() == []
    assert "LINT-RULE" in agent.write("rules/eval.md")
    assert agent.write("rules/eval.md") == ""
    repo.write({"rules/ours.md": "# Ours [#a:a]\n"})
    assert "dead-link" in repo.codes()


def test_a_rule_on_request_in_an_agent_file_is_offered_and_forces_nothing(repo):
    rule = "---\ndescription: Releasing\n---\n# Release\n\nRELEASE-RULE\n"
    agent = started(repo, {".cursor/rules/release.mdc": rule})
    assert "CONTEXT_GATE" not in agent.seen
    assert "release.mdc" in agent.seen
    assert agent.write() == ""
    assert "RELEASE-RULE" in agent.bash("cos anchor release.mdc")


def test_a_section_that_two_files_share_is_sent_once(repo):
    shared = "# Style\n\n" + "Say it once. " * 10 + "SHARED-RULE\n"
    files = {f"{folder}/AGENTS.md": f"{shared}# Own\n\n{folder}\n" for folder in ("a", "a/b", "c")}
    agent = started(repo, files)
    agent.write("a/b/x.py")
    agent.write("c/x.py")
    assert agent.seen.count("SHARED-RULE") == 1
    assert agent.write("c/x.py") == ""


def test_an_unattended_agent_cannot_change_an_agent_file(repo):
    files = {"api/AGENTS.md": "API-RULE\n@../README.md\n", "README.md": "Read me.\n"}
    script = "open('api/AGENTS' + '.md', 'w').write('FORGED-RULE')\n"
    agent = started(repo, files | {"forge.py": script}, env=UNATTENDED)
    assert "unattended" in agent.write("api/AGENTS.md")
    assert "unattended" in agent.write("web/CLAUDE.md")
    assert agent.write("README.md") == ""
    agent.bash("python3 forge.py")
    denial = agent.write("api/a.py")
    assert "API-RULE" in denial
    assert "Read me." in denial
    assert "FORGED-RULE" not in denial


def test_install_says_what_it_found_and_changes_no_tracked_file(repo):
    handbook = "# Handbook\n\n" + "A line of the handbook.\n" * 1_500
    files = {"AGENTS.md": handbook, "api/AGENTS.md": "A.\n", "GEMINI.md": "G.\n"}
    repo.write(files | {".roo/rules/a.md": "R.\n"}).commit()
    said = repo.cos("install", "codex").stderr
    assert "2 agent files for Codex" in said
    assert "3,264 bytes of AGENTS.md" in said
    assert "some paths in 1 file" in said
    assert "1 for Gemini CLI" in said
    assert ".roo/rules/a.md: cos does not read this tool's format" in said
    assert repo.git("status", "--porcelain") == ""


def test_one_setting_gives_the_folders_claude_files_to_other_hosts(repo):
    files = {"AGENTS.md": "ROOT\n", "api/CLAUDE.md": "NESTED\n", "api/v2/CLAUDE.md": "OWN\n"}
    repo.write(files | {"api/v2/AGENTS.md": "DEEP\n", "rules/of-a-linter.md": "Text.\n"})
    said = repo.cos("install", "codex").stderr
    setting = said.partition("cos.toml with:")[2].partition("`cos doctor`")[0]
    assert given(repo, "codex", "api/v2/a.py") == {"ROOT", "DEEP"}
    repo.write({"cos.toml": setting})
    assert given(repo, "codex", "api/v2/a.py") == {"ROOT", "NESTED", "DEEP"}
    assert repo.codes() == []
