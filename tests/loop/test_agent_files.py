"""A loop in a project whose rules are in agent files."""

from tests.loop.support import ONE_ROUND, WORK, at_home, ids, loop

FILES = {"AGENTS.md": "Round last.\n\n@guide.md\n", "guide.md": "Be kind.\n"}


def test_an_agent_gets_one_tools_files_and_may_write_in_someone_elses_rules(repo):
    repo.write(FILES | {"GEMINI.md": "Use stars.\n", "rules/chess.md": "# Castling\n"}).commit()
    report = loop(repo, f"{WORK}; echo Twice. >> rules/chess.md")
    assert ids(report["done"]) == ["a"]
    assert "Round last." in at_home(repo, "prompts")
    assert "Use stars." not in at_home(repo, "prompts")


def test_a_round_that_changes_an_agent_file_has_changed_the_rules(repo):
    repo.write(FILES).commit()
    changes = "rm AGENTS.md; echo x >> guide.md; mkdir api; echo x > api/CLAUDE.md"
    report = loop(repo, f"{WORK}; {changes}", *ONE_ROUND, status=1)
    assert "governs it: AGENTS.md, api/CLAUDE.md, guide.md" in report["blocked"][0]["why"]
