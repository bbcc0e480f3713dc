"""Merges, half-finished commands and slips of syntax never lose or double a rule in silence."""

import pytest

from cos.authoring import candidates, review
from cos.authoring.inventory import Inventory
from cos.corpus import globs
from cos.corpus.parse import parse
from cos.project import find
from tests.agent import Agent

RULES = """\
---
always: true
---
# Calls [#net:calls]

## Retry [#net:retry]

Before.

Retry BASE times.

## Timeouts [#net:timeouts]

Ten seconds.
"""
EXAMPLE = "<<<<<<< HEAD\nmine\n=======\nyours\n>>>>>>> topic\n"


def merge(repo, name, base, ours, theirs, style="merge"):
    repo.write({name: base}).commit().git("checkout", "-qb", "other")
    repo.write({name: theirs}).commit().git("checkout", "-q", "main")
    repo.write({name: ours}).commit()
    assert repo.run(["git", "-c", f"merge.conflictStyle={style}", "merge", "other"]).returncode


def disputed(text):
    return text, text.replace("BASE", "OURS"), text.replace("BASE", "THEIRS")


def places(project):
    problems = project.json("check", status=1)["problems"]
    return [(one["code"], one["file"], one["line"]) for one in problems]


@pytest.mark.parametrize(
    ("style", "line_end", "size"), [("merge", "\n", 7), ("diff3", "\r\n", 7), ("zdiff3", "\n", 12)]
)
def test_a_conflict_is_an_error_and_only_its_lines_are_left_out(repo, style, line_end, size):
    repo.write({".gitattributes": f"*.md conflict-marker-size={size}\n"})
    merge(repo, "rules/net.md", *disputed(RULES.replace("\n", line_end)), style)
    assert places(repo) == [("merge-conflict", "rules/net.md", 10)]
    agent = Agent(repo)
    for text in (repo.cos("anchor", "net:calls", status=1).stdout, agent.start()):
        assert "Before." in text and "Ten seconds." in text
        assert "merge conflict at rules/net.md:10" in text
        assert not any(word in text for word in ("BASE", "OURS", "THEIRS", "<<<", "==="))
    assert "rules/net.md" in agent.notices[0]


def test_rules_that_each_side_added_keep_their_place_and_scope(repo):
    added = "\n## {0} [#net:{0}]\nPaths: `{0}/**`\n\nUNSETTLED {0}.\n"
    base = RULES.replace("true", "false")
    merge(repo, "rules/net.md", base, base + added.format("a"), base + added.format("b"))
    assert repo.ids("net:calls", status=1)[-2:] == ["net:a", "net:b"]
    text = repo.cos("anchor", "--path", "b/x.py", status=1).stdout
    assert "[#net:b]" in text and "UNSETTLED" not in text
    assert repo.json("anchor", "net:timeouts", status=1)["rules"][0]["text"] == "Ten seconds."


def test_a_conflict_in_a_fence_is_an_example_unless_git_has_just_made_it(repo):
    text = f"# A [#a:a]\n```\n{EXAMPLE}```\n\nThen:\n\n```sh\nmake BASE\n```\n"
    assert repo.write({"rules/a.md": text}).codes() == []
    merge(repo, "rules/a.md", *disputed(text))
    assert places(repo) == [("merge-conflict", "rules/a.md", 13)]


def test_a_source_with_a_conflict_in_a_fence_is_not_adopted(repo):
    merge(repo, "CLAUDE.md", *disputed("# A\n```sh\nmake BASE\n```\n"))
    assert "merge conflict" in repo.json("adopt", status=1)["skipped"][0]["why"]


@pytest.mark.parametrize(
    "text",
    [
        "# A [#a:a]\ntext\n>>>>>>> topic\n",
        "# A [#a:a]\n<<<<<<< HEAD\ntext\n",
        "# A [#a:a]\n<<<<<<< HEAD\n```py\n=======\n```python\n>>>>>>> topic\nx\n```\n",
        "---\n<<<<<<< HEAD\npaths: a/**\n=======\npaths: b/**\n>>>>>>> topic\n---\n# A [#a:a]\n",
        "<<<<<<< HEAD\n# A [#a:a]\none\n=======\n# A [#a:a]\ntwo\n>>>>>>> topic\n",
    ],
)
def test_a_conflict_anywhere_is_one_error_and_hides_no_rule(text):
    compiled = parse("a.md", text + "\n# B [#a:b]\nSound.\n")
    assert [problem.code for problem in compiled.problems] == ["merge-conflict"]
    assert [rule.id for rule in compiled.rules] == ["a:a", "a:b"]
    assert compiled.rules[1].text == "Sound."


@pytest.mark.parametrize("name", ["rules/anchors.lock", "rules/adopted.lock", "cos.toml"])
def test_a_conflict_in_a_lock_or_the_settings_stops_check_doctor_and_rename(project, name):
    before = project.with_rules().write({name: f"\n{EXAMPLE}"}).tree()
    for command in (["check"], ["doctor"], ["rename", "net:retry", "net:again"]):
        done = project.cos(*command, status=1)
        assert f"{name}:2" in done.stdout + done.stderr
        assert "merge conflict" in done.stdout + done.stderr
    assert project.tree() == before


@pytest.mark.parametrize(
    ("code", "slip", "later"),
    [
        ("nested-too-deep", "".join(f"{'  ' * n}- item\n" for n in range(60)), ""),
        ("nested-too-deep", "- " * 60 + "item\n", ""),
        ("nested-too-deep", "> - " * 60 + "item\n", ""),
        ("unclosed-block", "```sh\nmake\n", ""),
        ("unclosed-block", "```sh\nmake\n", "```sh\nmake\n```\n"),
        ("unclosed-block", "```\nmake\n", "```\nmake\n```\n"),
        ("unclosed-block", "<!-- note\n", "<!-- note -->\n\nMore.\n"),
        ("unclosed-block", "<pre>\n", ""),
        ("unclosed-block", "<details>\n<summary>More</summary>", ""),
        ("unclosed-block", "<?php\n", ""),
    ],
)
def test_what_could_hide_later_rules_fails_check_and_anchor(project, code, slip, later):
    project.write({"rules/a.md": f"# A [#a:a]\n\n{slip}\n## B [#a:b]\n\n{later}"})
    assert code in project.codes()
    delivered = project.json("anchor", "a:a", status=1)
    assert code in [problem["code"] for problem in delivered["problems"]]
    assert code == "unclosed-block" or len(delivered["rules"]) == 2


def test_rules_that_cos_would_never_open_are_reported(project):
    project.write({"cos.toml": "", "rules/a.mdx": "# A [#a:a]\n"})
    assert project.codes() == ["unread-rules"]


def test_a_rule_folder_that_is_not_there_fails_verify_and_is_told_at_the_start(repo):
    repo.write({"cos.toml": 'rules = ["rules", "gides"]', "guides/a.md": "# A [#a:a]\n"}).commit()
    assert repo.codes() == ["unreadable-file"]
    assert "gides" in repo.cos("verify", status=1).stderr
    assert "the gate is off: cannot read gides" in Agent(repo).start()


@pytest.mark.parametrize("anchor", ["", "net:pay"])
@pytest.mark.parametrize("writes", [1, 2])
def test_an_accept_that_was_stopped_is_finished_once(project, monkeypatch, anchor, writes):
    answers = ("--evidence", "It failed", "--needed", "yes", "--unenforced", "yes")
    name = project.with_rules().json("propose", "Never retry a payment.", *answers)["candidate"]
    written = []
    write_text = review.write_text

    def write_and_die(path, text):
        written.append(write_text(path, text))
        if len(written) == writes:
            raise KeyboardInterrupt

    monkeypatch.setattr(review, "write_text", write_and_die)
    with pytest.raises(KeyboardInterrupt):
        review.accept(project.index(), name, review.Admission("net", anchor, "git:commit", "sunny"))
    options = ["--conflicts", "git:commit", "--when", "sunny"]
    if anchor:
        options += ["--anchor", anchor]
    project.cos("review", "--accept", name, "--into", "net", *options)
    assert project.read("rules/net.rules.md").count("Never retry a payment.") == 1
    assert project.read("rules/log.rules.md").count("sunny") == 1
    assert candidates.names(project.index().project) == []


def test_a_forgotten_anchor_stays_forgotten_after_a_merge(repo):
    repo.write({"rules/a.md": "# A [#a:a]\n", "rules/b.md": "# B [#a:b]\n"}).cos("freeze")
    repo.commit().git("checkout", "-qb", "other")
    repo.write({"rules/c.md": "# C [#a:c]\n"}).cos("freeze")
    repo.commit().git("checkout", "-q", "main")
    (repo / "rules/b.md").unlink()
    doctor = repo.cos("doctor", status=1).stdout
    assert "the frozen anchor [#a:b] is gone" in doctor
    for _ in range(2):
        repo.cos("freeze", "--forget", "a:b")
    repo.commit().git("merge", "-q", "other", "-m", "Merge")
    assert repo.codes() == []
    repo.write({"rules/b.md": "# Back [#a:b]\n"}).cos("freeze")
    (repo / "rules/b.md").unlink()
    assert repo.codes() == ["frozen-anchor-removed"]


@pytest.mark.parametrize("typed", ["nope", "no:such", "net:retry"])
def test_only_a_frozen_anchor_that_is_gone_can_be_forgotten(project, typed):
    project.with_rules().cos("freeze")
    before = project.tree()
    project.cos("freeze", "--forget", typed, status=1)
    assert project.tree() == before


def test_globs_are_answered_without_a_pass_over_the_files_for_each(project, monkeypatch):
    inventory = Inventory(find(str(project.root)))
    files = [f"src/p{n % 50}/m{n}.py" for n in range(5000)] + ["z/[id]/a*b.tsx", "z/x/Make"]
    inventory.files = sorted(files)
    odd = ["**/x/**", "*.tsx", "**/[id]/*", "M[a-c]ke", r"*a\*b*", "**/p7/m4?07.*", "*ak*", "*q*"]
    for glob in globs.compile_all(odd):
        assert inventory.any_matches(glob) == any(map(glob.matches, files)), glob
    shapes = ("**/no{}/**", "src/**/*no{}*.py", "*.e{}")
    compiled = globs.compile_all(shape.format(number) for shape in shapes for number in range(50))
    tried = []
    matches = globs.Glob.matches
    monkeypatch.setattr(
        globs.Glob, "matches", lambda glob, path: tried.append(path) or matches(glob, path)
    )
    assert not any(map(inventory.any_matches, compiled))
    assert len(tried) < 250 * len(compiled)
