"""`cos adopt PATH` on plain Markdown, for the first time and again."""

import pytest

from cos.store import matching
from tests.authoring.support import assert_nothing_lost, delivered, first_skipped, texts

SECTIONS = "# G\ntop\n## Style\ntabs\n### Deep\ndeep\n## Secrets\nvault\n## Tests\nrun\n"
GUIDE = """\
---
id: 7
always: sometimes
---
Before any heading.

# Style guide #

Commands: run them all. See [naming](#naming) and [#other:thing], fixed in [#12].

Naming
------
Spell words out.

```sh
# not a heading
```

## Examples
One.
## Testing [#42]
### Examples
Two.
"""


def test_every_heading_gets_a_readable_anchor_and_no_text_is_lost(project):
    project.write(
        {
            "docs/style.md": GUIDE,
            "docs/deep/drift.context.md": "No heading here.\n",
            "docs/empty.md": "\n",
        }
    )
    before = project.tree()
    assert project.json("adopt", "docs", "--dry-run")["rules"]
    assert project.tree() == before

    done = project.json("adopt", "docs")
    assert [(rule["id"], rule["source"], rule["heading"]) for rule in done["rules"]] == [
        ("style:intro", "style.md", None),
        ("style:style-guide", "style.md", "Style guide"),
        ("style:naming", "style.md", "Naming"),
        ("style:examples", "style.md", "Examples"),
        ("style:testing-42", "style.md", "Testing [#42]"),
        ("style:testing-42.examples", "style.md", "Examples"),
        ("drift-context:intro", "deep/drift.context.md", None),
    ]
    assert [skipped["source"] for skipped in done["skipped"]] == ["empty.md"]
    assert project.codes() == []
    for rule in project.json("list"):
        assert not rule["requires"]
        assert rule["class"] == "rules"
    assert matching.commanding(project.index(), "run them all.") == []
    assert_nothing_lost(project, (project / "docs").rglob("*.md"))
    after = project.tree()
    assert before.items() <= after.items()
    assert project.json("adopt", "docs")["rules"] == done["rules"]
    assert project.tree() == after


def test_two_folders_with_equal_names_do_not_overwrite_each_other(project):
    project.write(
        {
            "a/guide.md": "# Guide\nOne.\n",
            "b/guide.md": "# Guide\nTwo.\n",
            "rules/guide.md": "# Mine [#guide:guide]\n",
        }
    )
    project.cos("adopt", "a")
    project.cos("adopt", "b/guide.md")
    assert sorted(rule.text for rule in project.index().select()) == ["", "One.", "Two."]
    assert project.codes() == []


def test_a_changed_source_keeps_its_anchors_and_a_persons_edits(project):
    first = "# G\ntop\n## One\nfirst\n## Two\nsecond\n## Three\nthird\n## Four\nfourth\n"
    project.write({"g.md": first}).cos("adopt", "g.md")
    edited = "[#g:two] [required]\nsecond, edited\n\n## Mine [#g:mine]\nmine"
    project.edit("rules/g.md", "[#g:two]\nsecond", edited)
    second = "# G\ntop\n## New\nnew\n## Uno\nfirst\n## Two\nsecond\n## Three\nthird, changed\n"
    project.write({"g.md": second})
    assert "no longer holds g:four" in first_skipped(project, "g.md")

    rules = {rule.id: rule for rule in project.index().select()}
    assert rules["g:one"].title == "Uno"
    assert rules["g:two"].text == "second, edited"
    assert rules["g:two"].tags == ("required",)
    assert rules["g:three"].text == "third, changed"
    assert rules["g:four"].text == ""
    assert rules["g:mine"].text == "mine"
    assert rules["g:new"].parent == "g:g"


def test_a_change_on_both_sides_is_reported_until_a_person_merges_it(project):
    project.write({"g.md": "# G\nfirst\n"}).cos("adopt", "g.md")
    project.edit("rules/g.md", "first", "mine")
    project.edit("g.md", "first", "theirs")
    for _ in range(2):
        assert "g:g changed both" in first_skipped(project, "g.md")
    project.edit("rules/g.md", "mine", "mine and theirs")
    assert project.json("adopt", "g.md")["skipped"] == []
    assert "mine and theirs" in project.read("rules/g.md")


@pytest.mark.shared
@pytest.mark.parametrize("name", ["aip", "copilot", "gostyle", "owasp"])
def test_real_guides_adopt_whole_and_sound(project, unpack, name):
    guides = unpack(f"guides/{name}", project.home / name)
    assert project.json("adopt", guides)["skipped"] == []
    assert_nothing_lost(project, guides.glob("*.md"))
    assert len(project.json("check")["problems"]) < len(project.json("list")) / 25
    before = project.tree()
    project.cos("adopt", guides)
    assert project.tree() == before


def test_an_anchor_survives_a_new_title_with_new_text_and_a_spell_away(project):
    project.write({"g.md": SECTIONS}).cos("adopt", "g.md")
    for section, expected in (
        ("## Credentials\nin a vault\n", "in a vault"),
        ("", ""),
        ("## Credentials\nback\n", "back"),
    ):
        project.write({"g.md": SECTIONS.replace("## Secrets\nvault\n", section)})
        project.cos("adopt", "g.md")
        assert texts(project, "g:secrets") == {"g:secrets": expected}
    assert "g:secrets" in texts(project, "g:g")
    assert len(project.json("list")) == 5


def test_a_persons_moves_and_renames_stay_and_a_change_that_cannot_follow_is_reported(project):
    project.write({"g.md": SECTIONS}).cos("adopt", "g.md")
    # The person puts Deep under Secrets, moves Tests to another file, and renames Style.
    project.edit("rules/g.md", "### Deep [#g:deep]\ndeep\n\n", "")
    project.edit("rules/g.md", "## Tests [#g:tests]\nrun\n", "### Deep [#g:deep]\ndeep\n")
    project.write({"rules/moved.md": "# Tests [#g:tests]\nrun\n"})
    project.cos("rename", "g:style", "g:looks")

    project.edit("g.md", "run", "run all")
    project.edit("g.md", "## Style\ntabs", "## Looks\nspaces")
    assert "g:tests changed both" in first_skipped(project, "g.md")
    assert list(texts(project, "g:secrets")) == ["g:secrets", "g:deep"]
    assert texts(project, "g:style") == {"g:looks": "spaces"}


def test_prose_between_horizontal_rules_is_no_front_matter(project):
    guide = "---\n\n# Rules\n\nIMPORTANT: never push.\n\n---\n\n| [#x:y] | [#x:y] |\n|-|-|\n"
    project.write({"g.md": guide}).cos("adopt", "g.md")
    assert "never push" in delivered(project, "g")
    assert project.codes() == []


def test_the_report_gives_a_guides_true_scope(project):
    project.write({"guides/a.md": "---\napplyTo: '*.py'\n---\n# A\nText.\n"})
    project.write(
        {"guides/b.md": "---\npaths: ['*.py']\n---\n# B\nText.\n", "guides/c.md": "# C\n"}
    )
    done = project.cos("adopt", "guides")
    scopes = [line.split("\t")[3] for line in done.stdout.splitlines()[1:]]
    assert scopes == ["on request, whatever its header tells another tool", "*.py", "on request"]
    assert "In 1 file, a key such as `applyTo` has no effect" in done.stderr
