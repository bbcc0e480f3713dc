"""`cos why`, `cos impact` and `cos graph`."""

import json

import pytest

# A cycle, and a title full of what Mermaid and DOT would take for syntax.
AWKWARD = '# Say "hi"]; <b> [#a:a]\n[#a:b]\n# B [#a:b]\n[#a:a]\n# C [#a:c]\n'


def test_why_gives_the_shortest_chain(project):
    project.with_rules()
    chain = project.json("why", "log:structured", "--from", "git:commit", "net:calls")["chain"]
    assert chain == [
        {"id": "net:calls", "kind": "root"},
        {"id": "net:retry", "kind": "child"},
        {"id": "log:structured", "kind": "requires"},
    ]
    project.cos("why", "net:calls", "--from", "net:retry", status=1)


def test_impact_names_only_what_no_other_way_reaches(project):
    project.with_rules().write({"rules/x.md": "# X [#x:x]\n[#net:retry] [#log:structured]\n"})
    dropped = {}
    for closure in project.json("impact", "net:retry")["closures"]:
        (root,) = closure["roots"]
        dropped[root] = set(closure["dropped"])
    assert dropped == {
        "net:calls": {"net:retry", "net:give-up", "log:structured"},
        "x:x": {"net:retry", "net:give-up", "net:fail-fast", "net:jitter"},
    }


@pytest.mark.parametrize(
    "attributes", ["", "/rules export-ignore", "*.md export-ignore", "*.md text eol=crlf"]
)
def test_impact_since_compares_with_what_was_committed(repo, attributes):
    repo.with_rules().write({".gitattributes": attributes, "rules/é.md": "# É [#e:e]\nÉté\n"})
    repo.commit()
    repo.edit("rules/net.rules.md", "Ten seconds.", "Ten seconds, as [#git:commit] says.")
    assert repo.json("impact", "--since", "main")["closures"] == [
        {"root": "net:calls", "added": ["git:commit"], "removed": [], "changed": ["net:timeouts"]}
    ]
    assert repo.json("impact", "net:retry", "--since", "main")["closures"] == []


def test_impact_since_a_commit_without_rules(repo):
    repo.commit().write({"rules/a.md": "# A [#a:a]\n"})
    (closure,) = repo.json("impact", "--since", "main")["closures"]
    assert closure["added"] == ["a:a"]


def test_a_tree_from_roots_opens_each_rule_once(project):
    lines = project.write({"rules/a.md": AWKWARD}).cos("graph", "a:a").stdout.splitlines()
    assert lines[1:] == ["  -> a:b  B", "    -> a:a (above)"]


def test_the_whole_tree_opens_each_rule_under_its_parent(project):
    project.write({"rules/a.md": "# A [#a:a]\n[#a:c]\n## B [#a:b] [try]\n[#a:c]\n# C [#a:c]\n"})
    assert project.cos("graph").stdout.splitlines() == [
        "a:a  A",
        "  a:b  B [try]",
        "    -> a:c",
        "  -> a:c",
        "a:c  C",
    ]


def test_graph_keeps_titles_as_text(project):
    project.write({"rules/a.md": AWKWARD})

    def drawn(format_):
        return project.cos("graph", "--format", format_).stdout

    assert '["Say #34;hi#34;#93;#59; #60;b#62;<br>a:a"]' in drawn("mermaid")
    assert r'label="Say \"hi\"]; <b>\na:a"' in drawn("dot")
    assert len(json.loads(drawn("json"))["edges"]) == 2
