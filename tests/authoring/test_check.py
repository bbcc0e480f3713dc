import random

import pytest

from bench import corpus
from cos.authoring import check

PROSE = (
    "Every request to another service carries a deadline, "
    "and the caller gives up once that deadline has passed it by."
)
REWORDED = PROSE.upper().replace("BY", "ON")


@pytest.mark.parametrize(
    ("code", "files", "line"),
    [
        ("duplicate-anchor", {"rules/a.md": "# A [#a:a]\n# B [#A:A]\n"}, 2),
        ("dangling-reference", {"rules/a.md": "# A [#a:a]\n\nSee [#a:b].\n"}, 3),
        (
            "duplicate-authority",
            {"rules/a.md": f"# A [#a:a]\n{PROSE}\n# B [#a:b]\n{REWORDED}\n"},
            3,
        ),
        (
            "withheld-dependency",
            {"rules/a.md": "# A [#a:a] [tested] [required]\n[#a:b]\n# B [#a:b] [useful]\n"},
            2,
        ),
        ("withheld-item", {"rules/a.md": "# A [#a:a] [try] [required]\n\n- [tested] Firm.\n"}, 3),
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
    status = int(is_error)
    (problem,) = project.write(files).json("check", status=status)["problems"]
    assert problem["code"] == code
    assert problem["file"] == "rules/a.md"
    assert problem["line"] == line
    assert problem["remedy"]

    project.write({"cos.toml": files.get("cos.toml", "[check]\n") + f'ignore = ["{code}"]'})
    assert project.cos("check", status=status).stdout == ""
    if not is_error:
        assert project.codes() == []


def test_a_problem_shows_its_excerpt_or_becomes_an_annotation(project):
    project.write({"rules/a,b.md": "# A [#a:a]\r\n\r\n> 100% like [#a:aa].\r\n"})
    assert project.cos("check", status=1).stdout.splitlines() == [
        "rules/a,b.md:3:13: dangling-reference: no rule has the anchor [#a:aa]",
        "  | > 100% like [#a:aa].",
        "  |             ^",
        "  help: did you mean [#a:a]?",
    ]
    annotation = project.cos("check", "--github", status=1).stdout
    assert annotation.startswith("::error file=rules/a%2Cb.md,line=3,col=13,")


def test_planted_duplicates_are_found_among_many_similar_rules(project):
    files = corpus.build(3000, seed=3)
    corpus.write(project.root, files, "cos")
    for number, rules in enumerate(random.Random(3).sample(files, 20)):
        words = rules[1].body.split(" ")
        words[3] = "quite"
        project.write({f"rules/zz{number}.md": f"# Copy [#copy:n{number}]\n{' '.join(words)}\n"})
    assert project.codes().count("duplicate-authority") == 20


def test_a_program_gets_the_problems_silently_and_without_a_working_folder(
    project, tmp_path, monkeypatch, capfd
):
    project.write(
        {
            "rules/a.md": "# A [#a:a]\nPaths: `web/**`\n\n[#a:b], [x](gone.md), `src/gone.py`\n",
            "context/map.md": "- `lib/*.py`\n",
        }
    )
    index = project.index()
    gone = tmp_path / "gone"
    gone.mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert {problem.code for problem in check.problems(index)} == {
        "unmatched-glob",
        "dangling-reference",
        "dead-link",
        "missing-file",
        "dead-path",
    }
    assert check.has_errors(index)
    assert capfd.readouterr() == ("", "")


def test_a_check_outside_git_spares_the_repository_in_the_environment(project):
    other = project.home / "other"
    project.git("init", "-q", str(other))
    project.write({"rules/a.md": "# A [#a:a]\nPaths: `src/**`\n", "src/a.py": ""})
    before = (other / ".git/config").read_text()
    project.cos("check", env={"GIT_DIR": str(other / ".git")})
    assert (other / ".git/config").read_text() == before


@pytest.mark.parametrize("folder", ["app [old]", "a**b"])
def test_the_projects_own_path_is_no_glob(project, folder):
    project.write(
        {
            f"{folder}/cos.toml": "",
            f"{folder}/context/map.md": "- `src/*.py`\n- `src/a.py`\n- `src/*.rs`\n",
            f"{folder}/src/a.py": "",
        }
    )
    (problem,) = project.json("check", cwd=folder)["problems"]
    assert problem["message"] == "src/*.rs does not exist"
