import pytest

from cos.authoring.move import writing
from cos.authoring.move.destination import Request
from cos.authoring.move.plan import Move
from cos.authoring.move.readers import AgentFiles
from cos.files import write_text
from cos.model import CosError
from cos.store import matching

AGENTS = """\
# App

See [the UI](#ui) and [its examples](#examples).

## UI

Follow [the guide](docs/guide.md), [the API](#api) and [the spec][spec].
Never write `[a](#ui)`.

### Examples

A button.

## API

Version it.

### Examples

A route.

[spec]: docs/spec.md
"""
UI = "rules/ui.rules.md"


@pytest.fixture
def app(project):
    return project.write({"AGENTS.md": AGENTS, "docs/guide.md": "", "docs/spec.md": ""})


def planned(project, rule, into, *paths, commands=()):
    index = project.index()
    return Move(index, AgentFiles.of(index), Request(rule, into, paths, commands)).outcome()


def move(project, rule, into, *paths, commands=()):
    outcome = planned(project, rule, into, *paths, commands=commands)
    for file, text in outcome.texts.items():
        write_text(str(project / file), text)
    return outcome


def ids(project):
    return {rule.id: rule.title for rule in project.index().outlines()}


def test_a_rule_moves_with_its_children_its_links_and_its_ids(app):
    before = ids(app)
    app.write({"docs/guide.md": "[UI](../AGENTS.md#ui)\n"})
    app.cos("move", "agents:ui", "--into", UI, "--paths", "ui/**")
    assert app.read(UI) == (
        "# Ui rules\n\n## UI [#agents:ui]\nPaths: `ui/**`\n\n"
        "Follow [the guide](../docs/guide.md), [the API](../AGENTS.md#api) and [the spec][spec].\n"
        "Never write `[a](#ui)`.\n\n"
        "### Examples [#agents:examples]\n\nA button.\n\n[spec]: ../docs/spec.md\n"
    )
    assert app.read("AGENTS.md").startswith(
        f"# App\n\nSee [the UI]({UI}#ui-agentsui) and "
        f"[its examples]({UI}#examples-agentsexamples).\n\n"
        f"Read [UI]({UI}) before you change `ui/**`.\n\n## API\n"
    )
    assert app.read("docs/guide.md") == f"[UI](../{UI}#ui-agentsui)\n"
    assert ids(app) == before
    assert "agents:ui" not in app.ids("agents:api")
    assert "agents:examples" in app.ids("agents:api", "--path", "ui/a.ts")


def test_a_dry_run_shows_the_diff_and_writes_nothing(app):
    before = app.tree()
    assert "+## UI [#agents:ui]" in app.cos("move", "agents:ui", "--into", UI, "--dry-run").stdout
    assert app.tree() == before


def test_bom_and_line_ends_are_kept(app):
    app.write({"AGENTS.md": "\ufeff" + AGENTS.replace("\n", "\r\n")})
    move(app, "agents:ui", UI)
    data = (app / "AGENTS.md").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf# App")
    assert data.count(b"\n") == data.count(b"\r\n")


def test_a_moved_rule_is_a_child_only_of_a_plain_title(app):
    app.write({"ui/AGENTS.md": "# The UI\n\n### Deep\n"})
    move(app, "agents:ui", "ui/AGENTS.md")
    assert app.index().by_id()["agents:ui"].parent == "ui:the-ui"
    move(app, "agents:ui", UI)
    move(app, "agents:api", UI)
    assert app.index().by_id()["agents:api"].parent == ""


def test_a_new_file_does_not_take_the_ids_of_another(app):
    app.write({"a/ui/AGENTS.md": "# Forms\n\nLabel them.\n"})
    before = ids(app)
    move(app, "agents:ui", "ui/AGENTS.md")
    assert ids(app) == before


def test_copies_for_other_tools_stay_equal(app):
    app.write({"CLAUDE.md": AGENTS})
    move(app, "agents:ui", UI, "ui/**")
    assert app.read("CLAUDE.md") == app.read("AGENTS.md")


@pytest.mark.parametrize(
    ("source", "into"),
    [
        ("CLAUDE.md", ".claude/rules/ui.md"),
        (".cursorrules", ".cursor/rules/ui.mdc"),
        (".github/copilot-instructions.md", ".github/instructions/ui.instructions.md"),
        (".windsurfrules", ".windsurf/rules/ui.md"),
        (".kiro/steering/all.md", ".kiro/steering/ui.md"),
    ],
)
def test_paths_become_a_new_files_front_matter(project, source, into):
    project.write({source: "# App\n\nText.\n\n## UI [#my:ui]\n\nLabel it.\n"})
    move(project, "my:ui", into, "ui/**", "*.{ts,tsx}")
    assert "Paths:" not in project.read(into)
    assert matching.governing(project.index(), "ui/a.css") == ["my:ui"]
    assert matching.governing(project.index(), "b.tsx") == ["my:ui"]
    assert "my:ui" not in project.index().always()


def test_no_pointer_stays_where_every_tool_reads_the_destination(project):
    project.write({".claude/CLAUDE.md": "# App\n\n## UI [#my:ui]\n\nLabel it.\n"})
    move(project, "my:ui", ".claude/rules/ui.md", "ui/**")
    assert project.read(".claude/CLAUDE.md") == "# App\n"


@pytest.mark.parametrize(
    ("files", "into", "paths", "why"),
    [
        ({}, ".claude/rules/ui.md", (), "codex gets this rule now"),
        ({"ui/CLAUDE.md": "# C\n"}, "ui/AGENTS.md", (), "there it reads ui/CLAUDE.md"),
        ({"ui/AGENTS.md": "# A\n"}, "ui/CLAUDE.md", (), "take the place of ui/AGENTS.md"),
        ({}, "ui/AGENTS.md", ("ui/*.ts",), "has no effect"),
        ({}, "ui/AGENTS.md", ("api/**",), "outside its folder"),
        ({UI: "---\nalways: true\n---\n# A [#a:a]\n"}, UI, ("ui/**",), "has no effect"),
        ({UI: "# A [#a:a]\n\n```\n"}, UI, (), "would hide the rule"),
        ({"rules/lint.yml": ""}, UI, (), "someone else's"),
        ({".gitignore": "rules/\n"}, UI, (), "git ignores"),
        ({}, "docs/ui.md", (), "neither a rule file nor"),
        ({}, "../ui.md", (), "no file in the project"),
        ({}, "CLAUDE.local.md", (), "personal"),
        ({}, "AGENTS.md", (), "already"),
        ({"AGENTS.md": "# UI\n\n@docs/guide.md\n"}, UI, (), "imports docs/guide.md"),
        ({"AGENTS.md": "# UI\n\nSee [#no:rule].\n"}, UI, (), "dependency on no rule"),
        ({"AGENTS.md": "# A\nWhen: it rains.\n\n## UI\n"}, UI, (), "lose a condition"),
    ],
)
def test_a_move_that_would_do_harm_is_refused(app, repo, files, into, paths, why):
    app.write(files)
    with pytest.raises(CosError, match=why):
        planned(app, "agents:ui", into, *paths)


def test_a_host_that_falls_back_on_the_source_counts_where_it_is_used(project):
    project.write({"CLAUDE.md": "# App\n\n## UI\n\nLabel it.\n"})
    assert planned(project, "claude:ui", ".claude/rules/ui.md").pointer
    project.write({".pi/settings.json": "{}"})
    with pytest.raises(CosError, match="pi gets this rule now"):
        planned(project, "claude:ui", ".claude/rules/ui.md")


def test_a_command_scope_is_a_field(app):
    outcome = move(app, "agents:api", UI, commands=("git push",))
    assert matching.commanding(app.index(), "git push origin") == [("agents:api", "git push")]
    assert outcome.notes == []


def test_the_first_on_request_rule_is_announced(app):
    assert "every task" in move(app, "agents:ui", UI).notes[0]
    assert move(app, "agents:api", UI).notes == []


def test_inherited_tags_and_nested_globs_keep_their_meaning(project):
    project.write({"ui/AGENTS.md": "# UI [try]\n\nForms\n-----\nPaths: `forms/**`\n\nText.\n"})
    move(project, "ui:forms", UI)
    assert (
        project.read(UI)
        == "# Ui rules\n\n## Forms [#ui:forms] [try]\nPaths: `ui/forms/**`\n\nText.\n"
    )


def test_pointers_stay_in_sight_and_follow_a_second_move(app):
    move(app, "agents:examples", UI, "ui/demo/**")
    move(app, "agents:ui", UI, "ui/**")
    move(app, "agents:examples", "rules/demo.rules.md")
    line = "Read [Examples](rules/demo.rules.md) before you change `ui/demo/**`."
    assert line in app.read("AGENTS.md")


def test_the_text_above_the_first_heading_gets_one(project):
    project.write({"AGENTS.md": "Hello.\n\n# Rules\n\nText.\n"})
    move(project, "agents:intro", UI)
    assert project.index().rules(["agents:intro"])[0].text == "Hello."


def test_an_interrupted_move_loses_nothing_and_is_ended_by_the_next(app, monkeypatch):
    texts = planned(app, "agents:ui", UI).texts

    def fail_at_the_source(path, text):
        if path.endswith("AGENTS.md"):
            raise KeyboardInterrupt
        write_text(path, text)

    monkeypatch.setattr(writing, "write_text", fail_at_the_source)
    with pytest.raises(KeyboardInterrupt):
        writing.write(app.index(), "agents:ui", texts)
    assert "A button." in app.read(UI)
    monkeypatch.setattr(writing, "write_text", write_text)
    app.cos("move", "agents:ui", "--into", UI)
    assert app.read("AGENTS.md") == texts["AGENTS.md"]


def test_alone_leaves_the_children_under_their_heading(app):
    app.cos("move", "agents:ui", "--into", UI, "--alone", "--paths", "ui/**")
    assert "A button." not in app.read(UI)
    assert f"## UI\n\nRead [UI]({UI}) before you change `ui/**`.\n\n### Ex" in app.read("AGENTS.md")
    assert app.index().by_id()["agents:ui"].file == UI


def test_beside_someone_elses_rules_folder_cos_names_its_own(app):
    app.write({"rules/lint.md": "# Lint\n"})
    move(app, "agents:ui", "agent-rules/ui.rules.md", "ui/**")
    assert matching.governing(app.index(), "ui/a.ts") == ["agents:ui"]


def test_a_pointer_in_a_linked_file_starts_at_the_root(project):
    project.write({"ai/AGENTS.md": "# App\n\n## UI [#my:ui]\n\nText.\n"})
    project.write({"AGENTS.md": {"symlink": "ai/AGENTS.md"}})
    assert f"[UI](/{UI})" in move(project, "my:ui", UI).pointer
    assert (project / "AGENTS.md").is_symlink()


MIXED = """\
# App

## Rules [required]

- Never log a secret.
- **Open a draft
  first**, and link [the guide](docs/guide.md).
  - Even for a typo.
- Name things well.
- Squash before you merge.

Open questions go last.
"""


def test_passages_move_word_for_word_and_become_a_rule(app):
    app.write({"AGENTS.md": MIXED})
    passages = ["--passage", "open a draft first", "--passage", "Squash"]
    scope = ["--into", "rules/pr.rules.md", "--commands", "gh pr"]
    app.cos("move", "agents:rules", *passages, "--title", "Pull requests", *scope)
    assert app.read("rules/pr.rules.md") == (
        "# Pr rules\n\n## Pull requests [#agents:pull-requests] [required]\nCommands: `gh pr`\n\n"
        "- **Open a draft\n  first**, and link [the guide](../docs/guide.md).\n"
        "  - Even for a typo.\n\n- Squash before you merge.\n"
    )
    assert app.read("AGENTS.md") == (
        "# App\n\n## Rules [required]\n\n- Never log a secret.\n- Name things well.\n\n"
        "Open questions go last.\n\n"
        "Read [Pull requests](rules/pr.rules.md) before you run `gh pr`.\n"
    )
    assert app.codes() == []


@pytest.mark.parametrize(("words", "error"), [("Open", "2 passages"), ("Rebase", "no passage")])
def test_words_that_name_no_single_passage_change_nothing(app, words, error):
    before = app.write({"AGENTS.md": MIXED}).read("AGENTS.md")
    options = ["--passage", words, "--title", "T", "--into", UI]
    assert error in app.cos("move", "agents:rules", *options, status=2).stderr
    assert app.read("AGENTS.md") == before


def test_a_check_keeps_its_meaning(app):
    app.write({"ui/AGENTS.md": "# UI\n\n## Plain\nForbid: `React.FC`\n"})
    with pytest.raises(CosError, match="every file"):
        planned(app, "ui:plain", UI)
    with pytest.raises(CosError, match="no longer files"):
        planned(app, "ui:plain", UI, commands=("npm",))
    assert "Its checks now cover ui/**." in planned(app, "ui:plain", UI, "ui/**").notes


def test_an_example_path_is_no_missing_file_after_a_move(app):
    app.write({"AGENTS.md": "# App\n\n## UI\n\nName it like `widgets/my_widget.ts`.\n"})
    move(app, "agents:ui", UI, "docs/**")
    assert app.codes() == []


def test_the_marker_of_the_next_block_stays_and_the_pointer_takes_the_rules_place(app):
    block = "<!-- toc:start -->\n\n## Contents\n\n<!-- toc:end -->\n"
    app.write({"AGENTS.md": f"# App\n\n## API\n\nVersion it.\n\n## UI\n\nLabel it.\n\n{block}"})
    move(app, "agents:ui", UI, "docs/**")
    pointer = "Read [UI](rules/ui.rules.md) before you change `docs/**`."
    assert app.read("AGENTS.md") == f"# App\n\n## API\n\nVersion it.\n\n{pointer}\n\n{block}"


@pytest.mark.parametrize(
    ("text", "options", "kept"),
    [
        ("Never do these:\n\n- Force push\n- Skip CI\n", ["--passage", "Force"], "Never do these:"),
        ("## Never\n\n### Pushing\n\n- Force push\n", [], "Never: Pushing"),
    ],
)
def test_a_ban_stays_a_ban(app, text, options, kept):
    app.write({"AGENTS.md": f"# Git\n\n{text}"})
    words = ["agents:git", *options, "--title", "T"] if options else ["agents:pushing"]
    app.cos("move", *words, "--into", UI, "--commands", "git push")
    assert kept in app.read(UI)
    assert "Never" in app.read("AGENTS.md")


def test_a_link_from_the_root_stays_one_and_a_dead_glob_is_named(app):
    app.write({"docs/guide.md": "[UI](/AGENTS.md#ui)\n"})
    assert "No file matches `ui/**`" in " ".join(move(app, "agents:ui", UI, "ui/**").notes)
    assert app.read("docs/guide.md") == f"[UI](/{UI}#ui-agentsui)\n"
