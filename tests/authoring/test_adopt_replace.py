"""`cos adopt FILE --replace` takes away only what is named, and pointers follow the text."""

import os

import pytest

from cos.authoring.adopt import job

# Files with the name of an agent file, which must never go unasked.
LOOKALIKES = {
    "tests/fixtures/x/CLAUDE.md": "Fixture.\n",
    "templates/starter/AGENTS.md": "Template.\n",
    ".claude/skills/a/AGENTS.md": "Skill.\n",
    ".ruler/AGENTS.md": "Ruler.\n",
}
LINKED = {
    "AGENTS.md": "# Top\nRead [the API rules](api/AGENTS.md#calls) and `web/AGENTS.md`.\n",
    "api/AGENTS.md": (
        "# Calls\n"
        'See [the guide](../docs/my%20guide.md "Guide"), ![a plan](<img/a plan.png>), [code][c],\n'
        '<a href="img/">pictures</a>, [from the root](docs/b.md), `../web/AGENTS.md`,\n'
        "[top](../AGENTS.md), [a site](https://example.com/web/AGENTS.md) and `[x](main.py)`.\n\n"
        "```\n[x](main.py)\n```\n\n"
        "[c]: ./main.py#L3\n"
    ),
    "web/AGENTS.md": "# Web\nEach package has an AGENTS.md. See [calls](mdc:api/AGENTS.md).\n",
    "README.md": "\ufeffSee [the rules](api/AGENTS.md) and [all](AGENTS.md).\r\n",
    "CHANGELOG.md": "Added web/AGENTS.md.\n",
    "api/main.py": "# See api/AGENTS.md.\n",
    "api/img/a plan.png": "",
    "docs/my guide.md": "",
    "docs/b.md": "",
    "web/a.js": "",
    "lib/a.js": "",
}
NAMED = ("AGENTS.md", "api/AGENTS.md", "web/AGENTS.md")


def test_only_the_named_files_go(repo):
    before = repo.write({"CLAUDE.md": "One.\n", "a/AGENTS.md": "Two.\n", **LOOKALIKES}).tree()
    repo.commit()
    for words in ([], ["."], ["a"], ["CLAUDE.md", ".git/HEAD"]):
        repo.cos("adopt", *words, "--replace", status=2)
    repo.cos("adopt", "a/AGENTS.md", "--replace", "--dry-run")
    assert repo.tree() == before
    done = repo.cos("adopt", "AGENTS.md", "../CLAUDE.md", "--replace", cwd="a")
    assert "Removed: a/AGENTS.md" in done.stderr
    assert "cos anchor" in repo.read("CLAUDE.md")
    for name, text in LOOKALIKES.items():
        assert repo.read(name) == text
    adopted = [rule.text for rule in repo.index().select() if rule.source == "rule-folder"]
    assert sorted(adopted) == ["One.", "Two."]


@pytest.mark.parametrize("pattern", ["rules/", "*.rules.md", "*.lock"])
def test_nothing_moves_to_where_git_ignores_it(repo, pattern):
    before = repo.write({"CLAUDE.md": "One.\n", ".gitignore": pattern}).commit().tree()
    assert "git ignores rules/" in repo.cos("adopt", "CLAUDE.md", "--replace", status=1).stderr
    assert repo.tree() == before


def test_a_file_that_git_cannot_restore_or_that_is_in_conflict_stays(repo):
    conflict = "<<<<<<< HEAD\nA.\n=======\nB.\n>>>>>>> topic\n"
    repo.write({"a/AGENTS.md": "One.\n", "b/AGENTS.md": conflict}).commit()
    repo.git("update-index", "--assume-unchanged", "a/AGENTS.md")
    repo.write({"a/AGENTS.md": "Mine.\n"})
    done = repo.json("adopt", "a/AGENTS.md", "b/AGENTS.md", "--replace", status=1)
    assert done["replacement"]["kept"] == ["a/AGENTS.md", "b/AGENTS.md"]
    assert "merge conflict" in done["skipped"][0]["why"]


@pytest.mark.parametrize(("named", "other"), [("a", "b"), ("b", "a")])
def test_a_shared_text_keeps_the_scope_of_the_file_that_went(repo, named, other):
    repo.write({"a/AGENTS.md": "Same.\n", "b/AGENTS.md": "Same.\n"}).commit()
    repo.cos("adopt", f"{named}/AGENTS.md", "--replace")
    assert (repo / other / "AGENTS.md").exists()
    assert not (repo / named / "AGENTS.md").exists()
    for _ in range(2):
        for folder in ("a", "b"):
            assert repo.cos("anchor", "--path", f"{folder}/x").stdout.count("Same.") == 1
        repo.cos("adopt")


@pytest.mark.parametrize("other", ["@AGENTS.md\n", {"symlink": "AGENTS.md"}])
def test_a_file_that_another_leans_on_becomes_the_map(repo, other):
    repo.write({"a/AGENTS.md": "One.\n", "a/CLAUDE.md": other}).commit()
    repo.cos("adopt", "a/AGENTS.md", "--replace")
    assert "cos anchor" in repo.read("a/AGENTS.md")
    assert (repo / "a/CLAUDE.md").exists()
    assert repo.codes() == []


def test_pointers_follow_the_text(repo):
    repo.write(LINKED).commit()
    # These settings change what `git grep` accepts and prints.
    repo.git("config", "submodule.recurse", "true")
    repo.git("config", "color.ui", "always")
    done = repo.json("adopt", *NAMED, "--replace")["replacement"]
    assert "(api.rules.md#calls) and `rules/web.rules.md`" in repo.read("rules/project.rules.md")
    assert repo.read("rules/api.rules.md").partition("[#api:calls]\n")[2] == (
        'See [the guide](../docs/my%20guide.md "Guide"), ![a plan](<../api/img/a%20plan.png>), '
        '[code][c],\n<a href="../api/img/">pictures</a>, [from the root](../docs/b.md), '
        "`rules/web.rules.md`,\n[top](project.rules.md), "
        "[a site](https://example.com/web/AGENTS.md) and `[x](main.py)`.\n\n"
        "```\n[x](main.py)\n```\n\n"
        "[c]: ../api/main.py#L3\n"
    )
    assert "an AGENTS.md. See [calls](mdc:rules/api.rules.md)" in repo.read("rules/web.rules.md")
    readme = LINKED["README.md"].replace("api/AGENTS.md", "rules/api.rules.md")
    assert repo.tree()["README.md"] == readme.encode()
    assert done["stale"] == ["CHANGELOG.md:1", "api/main.py:1"]
    assert repo.codes() == []
    (repo / "docs/b.md").unlink()
    (problem,) = repo.json("check")["problems"]
    assert problem["code"] == "dead-link"
    assert problem["line"] == 6
    assert "../docs/b.md" in problem["message"]


def test_a_link_to_a_heading_leads_to_the_rule_that_it_became(repo):
    sources = {"AGENTS.md": "## Tests & CI\nRun.\n", "api/AGENTS.md": "## Calls\nRetry.\n"}
    readme = "[a](AGENTS.md#tests--ci) [b](api/AGENTS.md#calls) [c](api/AGENTS.md#none)"
    repo.write({**sources, "README.md": readme}).commit()
    repo.cos("adopt", *sources, "--replace")
    assert repo.read("README.md").split() == [
        "[a](rules/project.rules.md#tests--ci-agentstests-ci)",
        "[b](rules/api.rules.md#calls-apicalls)",
        "[c](rules/api.rules.md#none)",
    ]


def test_a_source_that_stays_is_still_in_step_after_its_pointers_moved(repo):
    repo.write(LINKED).commit().cos("adopt")
    repo.cos("adopt", "web/AGENTS.md", "--replace")
    assert repo.codes() == []
    repo.edit("AGENTS.md", "Read", "Study")
    assert repo.json("adopt", "AGENTS.md")["skipped"] == []
    assert "Study" in repo.read("rules/project.rules.md")


def stop_after(patch, steps):
    """Let this many files be written or removed, and stop the program just after the next."""
    taken = []

    def counted(call):
        def step(path, *rest):
            call(path, *rest)
            if ".cos" not in str(path):
                taken.append(path)
            if len(taken) > steps:
                raise KeyboardInterrupt

        return step

    patch.setattr(os, "replace", counted(os.replace))
    patch.setattr(os, "unlink", counted(os.unlink))


def test_a_move_that_was_stopped_at_any_step_is_finished(repo, monkeypatch):
    copies = {"lib/AGENTS.md": LINKED["web/AGENTS.md"], "api/CLAUDE.md": {"symlink": "AGENTS.md"}}
    named = [*NAMED, *copies]
    paths = [str(repo / name) for name in named]

    def finish():
        repo.cos("adopt", *named, "--replace")
        files = repo.tree()
        del files["rules/adopted.lock"]  # Its hashes tell where a run was stopped.
        return files

    repo.write(LINKED | copies).commit()
    expected = finish()
    for steps in range(13):
        repo.git("reset", "-q", "--hard")
        repo.git("clean", "-qfdx")
        index = repo.index()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            stop_after(patch, steps)
            job.move(index, paths, write=True)
        assert finish() == expected, steps
        assert repo.codes() == [], steps


def test_a_link_from_the_root_stays_one_and_no_symbolic_link_is_left_dangling(repo):
    sources = {"a/AGENTS.md": "# A\nSee [b](/b/AGENTS.md).\n", "b/AGENTS.md": "# B\nText.\n"}
    repo.write({**sources, "docs/x.md": "[b](/b/AGENTS.md)\n"})
    (repo / "docs/link.md").symlink_to("../a/AGENTS.md")
    repo.commit().cos("adopt", *sources, "--replace")
    assert repo.read("docs/x.md") == "[b](/rules/b.rules.md)\n"
    assert "(/rules/b.rules.md)" in repo.read("rules/a.rules.md")
    assert "cos anchor" in repo.read("docs/link.md")
