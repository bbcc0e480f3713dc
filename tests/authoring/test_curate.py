import shlex

import pytest

TREE = "".join(f"├── part{number}/   # What this part of the app holds\n" for number in range(9))
ADVICE = "Give each field a label, and each button a verb that says what it does. " * 5
AGENTS = f"""\
# App

Read [the style guide](docs/style.md) first.

## Layout

```
{TREE}```

## Frontend

{ADVICE}

## Commits

{"Write the subject in the imperative, and say why in the body. " * 4}

## Safety

{"Never log a secret. " * 20}
"""


@pytest.fixture
def app(repo):
    repo.write({"AGENTS.md": AGENTS, "frontend/a.ts": "", "docs/style.md": "# Style\n\nShort.\n"})
    repo.commit().write({"a.py": ""}).commit().write({"b.py": ""})
    return repo.commit()


def of_kind(project, kind):
    return [one for one in project.json("curate")["suggestions"] if one["kind"] == kind]


def test_scopes_come_largest_first_and_a_rule_for_every_task_stays(app):
    assert [one["command"] for one in of_kind(app, "scope")] == [
        "cos move agents:layout --into rules/files.projection.md",
        "cos move agents:commits --into rules/commands.rules.md --commands 'git commit'",
        "cos move agents:frontend --into rules/frontend.rules.md --paths 'frontend/**'",
    ]


@pytest.mark.parametrize("others", [{}, {"rules/lint.yml": ""}])
def test_following_the_list_saves_bytes_and_loses_no_line(app, others):
    app.write(others)
    before = app.json("replay")["bytes"]["median"]
    for suggestion in of_kind(app, "scope"):
        app.cos(*shlex.split(suggestion["command"])[1:])
    assert app.json("replay")["bytes"]["median"] < 0.6 * before
    everything = b"".join(app.tree().values()).decode()
    assert all(line.lstrip("# ") in everything for line in AGENTS.split("\n"))
    assert app.codes() == []
    assert of_kind(app, "scope") == []


def test_a_guide_outside_the_corpus_is_an_edge(app):
    (edge,) = of_kind(app, "edge")
    assert (edge["rule"], edge["file"], edge["line"]) == ("agents:app", "AGENTS.md", 1)
    app.cos(*shlex.split(edge["command"])[1:])
    assert app.index().always() == ["agents:app"]


def test_a_link_is_an_edge_until_it_is_a_dependency(project):
    project.write(
        {
            "rules/a.rules.md": "# A [#a:a]\n\nFirst read [B](b.rules.md).\n",
            "rules/b.rules.md": "# B [#b:b]\n\nText.\n",
        }
    )
    assert [one["edit"] for one in of_kind(project, "edge")] == ["Add [#b:b] to that sentence."]
    project.edit("rules/a.rules.md", ").", ") [#b:b].")
    assert of_kind(project, "edge") == []


def test_a_copy_is_named_with_its_original(project):
    project.write({"AGENTS.md": f"# A\n\n{ADVICE}\n", "ui/AGENTS.md": f"# B\n\n{ADVICE}\n"})
    (copy,) = of_kind(project, "copy")
    assert copy["rule"] == "ui:b"
    assert "[#agents:a]" in copy["edit"]


def test_an_empty_project_has_nothing_to_suggest(project):
    assert "nothing to suggest" in project.cos("curate").stdout


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Updating the docs", "Describe each new option in `docs/`. "),
        ("Before you finish", "Run `scripts/lint.py`, and then `scripts/test.py`. "),
        ("Layout rules", "Put a new page beside the one that it resembles most. "),
    ],
)
def test_what_other_tasks_must_do_is_not_moved(repo, title, text):
    repo.write(dict.fromkeys(["docs/a.html", "scripts/lint.py", "scripts/test.py"], ""))
    repo.write({"AGENTS.md": f"# App\n\n## {title}\n\n{text * 10}\n"})
    assert of_kind(repo, "scope") == []


def test_a_plain_ban_is_a_check_with_the_figure_that_replay_then_gives(repo):
    rules = "# UI\n\n- **NEVER use `React.FC`**\n- Do not call `save()` before `load()`.\n"
    repo.write({"ui/AGENTS.md": rules, "ui/a.ts": "a\n", "b.ts": "React.FC\n"}).commit()
    repo.write({"ui/a.ts": "React.FC\n"}).commit()
    (check,) = of_kind(repo, "check")
    assert "fired on 1 of the 2 commits" in check["why"]
    assert "Forbid: `React.FC`" in check["edit"]
    repo.edit("ui/AGENTS.md", "# UI\n", "# UI\nForbid: `React.FC`\n")
    (tried,) = repo.json("replay")["checks"]
    assert (tried["fired"], tried["covered"]) == (1, 2)
    assert of_kind(repo, "check") == []


def test_a_banned_flag_and_a_banned_file_get_their_scope(repo):
    rules = "# App\n\nNever skip hooks (`--no-verify`). Do not edit `gen/api.ts`.\n"
    repo.write({"AGENTS.md": rules, "gen/api.ts": ""}).commit()
    flag, file = of_kind(repo, "check")
    assert "Commands: `git commit`, `git push`" in flag["edit"]
    assert '"Paths: `gen/api.ts`" and "Forbid: change"' in file["edit"]


def test_two_words_may_name_a_folder_and_an_order_stays_with_the_work(app):
    listing = f"# App\n\n## Shared Packages\n\n{ADVICE * 3}\n\n"
    testing = "## Testing\n\nNever mock.\n\n```sh\n" + "pnpm run test --filter app\n" * 12 + "```\n"
    app.write({"AGENTS.md": listing + testing, "packages/a": "", "shared-packages/a": ""})
    (suggestion,) = of_kind(app, "scope")
    assert suggestion["command"].endswith("--paths 'shared-packages/**'")
