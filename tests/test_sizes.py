"""The map and `cos list` say what each root would load."""

import pytest

from cos.delivery import corpus_map, sizes
from cos.model import size_of
from tests.agent import Agent, big_corpus

ODD = """\
# Circle [#odd:a]
See [#odd:b] and [#odd:gone].

# Back [#odd:b]
See [#odd:a], [#net:retry] and [#no:such].

# Gone [#odd:gone]
Replaced by: [#git:commit]
"""


@pytest.fixture
def project(project):
    return project.with_rules().write({"rules/big.md": big_corpus(8), "rules/odd.md": ODD})


def loaded(project, root):
    return project.json("anchor", root, "--dry-run", status=None)["bytes"]


def test_list_gives_the_bytes_that_an_anchor_would_load(project):
    rules = {rule["id"]: rule for rule in project.json("list")}
    assert rules["odd:gone"]["replaced_by"] == "git:commit"
    for name in ("net:calls", "net:retry", "net:jitter", "odd:a", "odd:gone", "big:all"):
        assert rules[name]["loads"] == loaded(project, name)
    for file in project.json("list", "--files"):
        assert file["loads"] == loaded(project, file["file"])
    row = project.cos("list", "net:retry").stdout.splitlines()[1]
    assert row.endswith(f"\t{rules['net:retry']['loads']}")


def test_only_a_large_file_is_listed_with_its_headings(project):
    files = {file["file"]: file for file in project.json("list", "--files")}
    assert files["rules/net.rules.md"]["headings"] == []
    headings = files["rules/big.md"]["headings"]
    assert [one["id"] for one in headings] == [f"big:r{number}" for number in range(8)]
    assert headings[0]["loads"] == loaded(project, "big:r0")
    assert "  big:r7\t\t  Rule 7\t" in project.cos("list", "--files").stdout


def test_the_map_shows_sizes_and_follows_edits(project):
    told = Agent(project).start()
    assert f"\nnet.rules ({loaded(project, 'net')}): Network calls" in told
    assert f"\n  big:r3 ({loaded(project, 'big:r3'):,}): Rule 3" in told
    assert "  net:retry" not in told
    project.edit("rules/log.rules.md", "Log key", "Always log key")
    assert f"\nnet.rules ({loaded(project, 'net')}): " in Agent(project).start()


def test_the_map_fits_any_room(project):
    index = project.index()
    maps = {room: corpus_map.fitting(index, "cos", room) for room in range(60, 700, 10)}
    assert all(size_of(text) <= room for room, text in maps.items())
    assert len(set(maps.values())) >= 6


def test_a_very_long_chain_is_not_measured(project, monkeypatch):
    monkeypatch.setattr(sizes, "MOST_RULES", 10)
    chain = "".join(f"# Link [#chain:n{n}]\nSee [#chain:n{n + 1}].\n" for n in range(30))
    project.write({"rules/chain.md": chain})
    index = project.index()
    assert sizes.of_rules(index)["chain:n0"] is None
    assert sizes.of_rules(index)["chain:n25"] == loaded(project, "chain:n25")
    assert "chain (over 10 rules)" in corpus_map.fitting(index, "cos", 9000)
