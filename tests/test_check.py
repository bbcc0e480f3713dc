import json
import random
import subprocess

import pytest

from bench import corpus
from tests.support import COS

PROSE = "Every request to another service carries a deadline, and the caller gives up once that deadline has passed it by."


@pytest.mark.parametrize(
    ("code", "files", "line"),
    [
        ("duplicate-anchor", {"rules/a.md": "# A [#a:a]\n# B [#A:A]\n"}, 2),
        ("dangling-reference", {"rules/a.md": "# A [#a:a]\n\nSee [#a:b].\n"}, 3),
        (
            "duplicate-authority",
            {
                "rules/a.md": f"# A [#a:a]\n{PROSE}\n# B [#a:b]\n{PROSE.upper().replace('BY', 'ON')}\n"
            },
            3,
        ),
        (
            "withheld-dependency",
            {"rules/a.md": "# A [#a:a] [tested] [required]\n[#a:b]\n# B [#a:b] [useful]\n"},
            2,
        ),
        ("withheld-claim", {"rules/a.md": "# A [#a:a] [try] [required]\n\n- [tested] Firm.\n"}, 3),
        (
            "projection-dependency",
            {"rules/a.md": "# A [#a:a]\n[#b:b]\n", "rules/b.projection.md": "# B [#b:b]\n"},
            2,
        ),
        (
            "otherwise-without-when",
            {"rules/a.md": "# A [#a:a]\nOtherwise: [#a:b]\n# B [#a:b]\n"},
            2,
        ),
        ("mistyped-tag", {"rules/a.md": "# A [#a:a]\n- [tsted] Claim.\n"}, 2),
        (
            "unmatched-glob",
            {"rules/a.md": "# A [#a:a]\nPaths: `*.{py,rs}`, `web/**`\n", "x/a.py": ""},
            2,
        ),
        (
            "oversized-closure",
            {"rules/a.md": "# S [#a:s]\n# A [#a:a]\n## B [#a:b]\n" + "word " * 50_000},
            2,
        ),
        (
            "missing-file",
            {"rules/a.md": "# A [#a:a]\n`net/here.py`\n`src/gone.py`\n", "src/net/here.py": ""},
            3,
        ),
        (
            "axis-name",
            {"rules/a.md": "", "rules/b.rules.md": "", "cos.toml": "[check]\naxis_names = true\n"},
            1,
        ),
    ],
)
def test_each_code_fires_alone_and_warnings_can_be_silenced(project, code, files, line):
    is_error = code in ("duplicate-anchor", "dangling-reference")
    (problem,) = project.write(files).json("check", status=int(is_error))["problems"]
    assert (problem["code"], problem["file"], problem["line"]) == (
        code,
        "rules/a.md",
        line,
    ) and problem["remedy"]
    project.write({"cos.toml": files.get("cos.toml", "[check]\n") + f'ignore = ["{code}"]'})
    assert (project.cos("check", status=int(is_error)).stdout == "") and (
        is_error or project.codes() == []
    )


def test_a_problem_shows_its_excerpt_or_becomes_an_annotation(project):
    project.write({"rules/a,b.md": "# A [#a:a]\r\n\r\n> 100% like [#a:aa].\r\n"})
    assert project.cos("check", status=1).stdout.splitlines() == [
        "rules/a,b.md:3:13: dangling-reference: no rule has the anchor [#a:aa]",
        "  | > 100% like [#a:aa].",
        "  |             ^",
        "  help: did you mean [#a:a]?",
    ]
    assert project.cos("check", "--github", status=1).stdout.startswith(
        "::error file=rules/a%2Cb.md,line=3,col=13,"
    )


def test_planted_duplicates_are_found_among_many_similar_rules(project):
    files, rng = corpus.build(3000, seed=3), random.Random(3)
    corpus.write(project.root, files, "cos")
    for number, rules in enumerate(rng.sample(files, 20)):
        words = rules[1].body.split(" ")
        project.write(
            {
                f"rules/zz{number}.md": f"# Copy [#copy:n{number}]\n{' '.join([*words[:3], 'quite', *words[4:]])}\n"
            }
        )
    assert project.codes().count("duplicate-authority") == 20


def test_a_frozen_anchor_may_move_or_retire_but_not_vanish(project):
    project.with_rules().cos("freeze")
    ids = project.read("rules/anchors.lock").splitlines()[1:]
    assert ids == sorted(rule["id"] for rule in project.json("list"))
    (project / "rules/log.rules.md").rename(project / "rules/moved.md")
    project.edit(
        "rules/net.rules.md",
        "Timeouts [#net:timeouts] [useful]\n",
        "Old [#net:timeouts]\nReplaced by: [#net:calls]\n",
    )
    project.cos("check")
    project.edit("rules/moved.md", " [#git:commit]", "")
    project.cos("freeze", status=1)
    assert "frozen-anchor-removed" in project.codes()
    project.cos("freeze", "--forget", "git:commit")
    project.cos("check")


def test_two_branches_that_freeze_merge_without_conflict(repo):
    repo.with_rules().cos("freeze")
    repo.commit()
    for branch in "ab":
        repo.git("checkout", "-qb", branch, "main")
        repo.write({f"rules/{branch}.md": f"# New [#new:{branch}]\n"}).cos("freeze")
        repo.commit()
    repo.git("merge", "-q", "a", "-m", "Merge")
    assert {"new:a", "new:b"} <= set(repo.read("rules/anchors.lock").split())


def test_rename_changes_only_what_it_must(project):
    text = "\ufeff# A [#a:a]\r\n`[#a:old]` [#A:Old], [x](#a:old) [#a:older]\n\r\n## Old [#a:old]\r\n## O [#a:older]"
    project.write({"rules/a.md": text}).cos("freeze")
    project.cos("rename", "a:old", "b:new")
    expected = text.replace("[#A:Old], [x](#a:old)", "[#b:new], [x](#b:new)").replace(
        "Old [#a:old]", "Old [#b:new]"
    )
    assert (project / "rules/a.md").read_bytes() == expected.encode()
    assert (
        project.ids("a:old") == ["b:new"]
        and project.codes() == []
        and "b:new" in project.read("rules/anchors.lock")
    )
    assert "is taken" in project.cos("rename", "a:a", "b:new", status=1).stderr


def test_renames_at_once_lose_nothing(project):
    project.write(
        {"rules/a.md": "".join(f"# R [#a:r{n}]\n[#a:r{(n + 1) % 8}]\n" for n in range(8))}
    )
    calls = [
        subprocess.Popen([COS, "rename", f"a:r{n}", f"b:r{n}"], cwd=project.root, env=project.env)
        for n in range(8)
    ]
    assert [call.wait() for call in calls] == [0] * 8
    assert "[#a:" not in project.read("rules/a.md") and len(project.ids("a:r3")) == 8


def test_why_and_impact(repo):
    repo.with_rules().write({"rules/x.md": "# X [#x:x]\n[#net:retry] [#log:structured]\n"}).commit()
    chain = repo.json("why", "log:structured", "--from", "git:commit", "net:calls")["chain"]
    assert [step["id"] for step in chain] == ["net:calls", "net:retry", "log:structured"]
    repo.cos("why", "net:calls", "--from", "net:retry", status=1)
    dropped = {
        one["roots"][0]: set(one["dropped"]) for one in repo.json("impact", "net:retry")["closures"]
    }
    assert dropped == {
        "net:calls": {"net:retry", "net:give-up", "log:structured"},
        "x:x": {"net:retry", "net:give-up", "net:fail-fast", "net:jitter"},
    }
    repo.edit("rules/net.rules.md", "Ten seconds.", "Ten seconds, as [#git:commit] says.")
    (changed,) = repo.json("impact", "--since", "main")["closures"]
    assert changed == {
        "root": "net:calls",
        "added": ["git:commit"],
        "removed": [],
        "changed": ["net:timeouts"],
    }


def test_graph_keeps_titles_as_text(project):
    project.write(
        {"rules/a.md": '# Say "hi"]; <b> [#a:a]\n[#a:b]\n# B [#a:b]\n[#a:a]\n# C [#a:c]\n'}
    )
    assert project.cos("graph", "a:a").stdout.splitlines()[1:] == [
        "  -> a:b  B",
        "    -> a:a (above)",
    ]
    assert (
        '["Say #34;hi#34;#93;#59; #60;b#62;<br>a:a"]'
        in project.cos("graph", "--format", "mermaid").stdout
    )
    assert r'label="Say \"hi\"]; <b>\na:a"' in project.cos("graph", "--format", "dot").stdout
    assert len(json.loads(project.cos("graph", "--format", "json").stdout)["edges"]) == 2
