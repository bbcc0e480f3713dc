import json
import tempfile
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cos
from bench import corpus
from cos.delivery.closure import closure, closure_ids
from cos.model import Task
from tests.support import Scratch


def ids(index, *roots, **task):
    return [rule.id for rule in closure(index, Task(roots=roots, **task)).rules]


def test_closures_equal_networkx_on_a_generated_corpus(project):
    corpus.write(project.root, corpus.build(600, seed=7), "cos")
    truth = json.loads(project.read("truth.json"))["rules"]
    graph = nx.DiGraph(
        {rule: facts["children"] + facts["requires"] for rule, facts in truth.items()}
    )
    index = project.index()
    for root in truth:
        assert sorted(ids(index, root)) == sorted({root} | nx.descendants(graph, root))


NODES = st.integers(0, 9)


@given(
    st.lists(st.tuples(NODES, NODES), max_size=25),
    st.sets(NODES, min_size=1, max_size=3),
    st.sets(NODES),
)
def test_closures_equal_networkx_on_any_graph(edges, roots, tried):
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(range(10))
    text = ""
    for node in graph:
        tag = "[try]" if node in tried else ""
        references = " ".join(f"[#n:{target}]" for target in graph[node])
        text += f"# R [#n:{node}] {tag}\n{references}\n"
    typed = [f"n:{root}" for root in roots]
    with tempfile.TemporaryDirectory() as folder:
        index = Scratch(Path(folder, "app")).write({"rules/a.md": text}).index()
        for unattended, withheld in ((False, set()), (True, tried)):
            followed = graph.copy()
            followed.remove_edges_from(graph.out_edges(withheld))
            expected = set(roots)
            for root in roots:
                expected |= nx.descendants(followed, root)
            found = ids(index, *typed, unattended=unattended)
            assert sorted(found) == sorted(f"n:{node}" for node in expected - withheld)
            assert found == ids(index, *reversed(typed), unattended=unattended)


@st.composite
def rule_sections(draw):
    """A rule with anything that bears on a closure. Ids may repeat, or name no rule."""
    level = draw(st.sampled_from(["#", "##", "###"]))
    tag = draw(st.sampled_from(["", "", "[try]", "[useful]", "[tested]"]))
    field = draw(
        st.sampled_from(["", "", "", "Paths: src/**", "Commands: make", "Replaced by: [#n:{}]"])
    )
    lines = [f"{level} R [#n:{draw(NODES)}] {tag}", field.format(draw(NODES)), ""]
    for item_tag in draw(st.lists(st.sampled_from(["", "[try]"]), max_size=3)):
        lines.append(f"- {item_tag} See [#n:{draw(NODES)}].")
    return "\n".join(lines) + "\n\n"


RULE_FILES = st.lists(rule_sections(), min_size=1, max_size=5).map("".join)


@given(RULE_FILES, RULE_FILES, st.booleans(), st.lists(NODES, max_size=3))
def test_the_ids_alone_are_those_of_the_whole_closure(one, other, is_always, roots):
    if is_always:
        other = "---\nalways: true\n---\n" + other
    with tempfile.TemporaryDirectory() as folder:
        index = Scratch(Path(folder, "app")).write({"rules/a.md": one, "rules/b.md": other}).index()
        named = Task(roots=tuple(f"n:{root}" for root in roots))
        for task in (named, named.but(paths=("src/a.py",), commands=("make test",))):
            for variant in (task, task.but(unattended=True)):
                whole = closure(index, variant)
                assert closure_ids(index, variant) == [rule.id for rule in whole.rules]


def test_a_chain_may_be_deeper_than_pythons_stack(project):
    chain = "".join(f"# R [#c:{number}]\n[#c:{number + 1}]\n" for number in range(2000))
    index = project.write({"rules/chain.md": chain + "# End [#c:2000]\n"}).index()
    assert len(ids(index, "c:0")) == 2001
    assert len(closure_ids(index, Task(roots=("c:0",)))) == 2001


def test_stacked_diamonds_are_walked_once(project):
    text = "# L [#d:l20]\n# R [#d:r20]\n"
    for level in range(20):
        for side in "lr":
            text += f"# R [#d:{side}{level}]\n[#d:l{level + 1}] [#d:r{level + 1}]\n"
    assert len(ids(project.write({"rules/diamonds.md": text}).index(), "d:l0")) == 41


def test_each_rule_says_why_it_came(project):
    project.with_rules().write({"rules/all.md": "---\nalways: true\n---\n# All [#all:all]\n"})
    found = project.json("anchor", "git:commit", "--path", "api/a.proto")
    assert {rule["id"]: (rule["via"]["kind"], rule["via"]["from"]) for rule in found["rules"]} == {
        "git:commit": ("root", None),
        "all:all": ("always", None),
        "net:retry": ("path", None),
        "net:give-up": ("child", "net:retry"),
        "net:fail-fast": ("requires", "net:retry"),
        "net:jitter": ("requires", "net:retry"),
        "log:structured": ("requires", "net:retry"),
    }
    assert found["bytes"] == sum(len(rule["text"].encode()) for rule in found["rules"])


@pytest.mark.parametrize(
    "root",
    [
        "NET:Calls",
        "#net:calls",
        "[#net:calls]",
        "net:*",
        "net.rules",
        "net.rules.md",
        "rules/net.rules.md",
        "net",
    ],
)
def test_ways_to_name_a_root(project, root):
    assert len(cos.open(project.with_rules().root).closure(root).rules) == 7


def test_ancestors_are_not_loaded_but_their_titles_and_conditions_show(project):
    text = project.with_rules().cos("anchor", "net:give-up", "--intent", "Retry mail").stdout
    assert text.startswith("Intent: Retry mail\n")
    assert (
        "Network calls > Retry with backoff > Give up visibly [#net:give-up][tested][required]"
        in text
    )
    assert "When: the call is idempotent." in text
    assert "Otherwise: [#net:fail-fast]" in text
    assert "three times" not in text
    assert "first failure" not in text


def test_unattended_withholds_rules_and_tagged_items_and_names_them(project):
    project.with_rules().write(
        {"rules/x.md": "# A [#x:a] [try]\n[#net:calls]\n## B [#x:b] [tested]\n## C [#x:c]\n"}
    )
    found = project.json("anchor", "x:a", "net:retry", env={"COS_MODE": "unattended"})
    assert found["withheld"] == ["x:a", "x:c"]
    assert {rule["id"] for rule in found["rules"]} == {
        "x:b",
        "net:retry",
        "net:give-up",
        "net:fail-fast",
        "log:structured",
    }
    text = project.cos("anchor", "net:calls", "--unattended").stdout
    assert "Add jitter" not in text
    assert "Ten seconds" not in text
    assert "net:timeouts\n" in text
    assert "1 in net:retry" in text


def test_a_retired_anchor_resolves_to_its_replacement_alone(project):
    text = "# Old [#a:old]\nReplaced by: [#a:new]\n\n[#a:x]\n# New [#a:new]\n# X [#a:x]\n"
    found = project.write({"rules/a.md": text}).json("anchor", "a:old")
    assert found["roots"] == ["a:new"]
    assert [rule["id"] for rule in found["rules"]] == ["a:new"]
    project.edit("rules/a.md", "# New [#a:new]\n", "# New [#a:new]\nReplaced by: [#a:old]\n")
    assert "lead back" in project.cos("anchor", "a:old", status=1).stdout


def test_only_a_fault_inside_the_closure_counts(project):
    project.with_rules().write(
        {
            "rules/bad.md": "# A [#bad:a]\n\n[#log:structurd]\n# B [#net:jitter]\n",
            "rules/l1.md": b"\xe9",
        }
    )
    assert project.json("anchor", "log:structured")["problems"] == []
    found = project.json("anchor", "bad:a", "net:jitter", status=1)
    assert [(p["code"], p["file"], p["line"]) for p in found["problems"]] == [
        ("dangling-reference", "rules/bad.md", 3),
        ("duplicate-anchor", "rules/net.rules.md", 30),
    ]
    assert len(found["rules"]) == 2
    assert "log:structured" in found["problems"][0]["remedy"]


def test_an_unknown_root_offers_the_nearest_ids(project):
    refused = project.with_rules().cos("anchor", "net:retyr", status=1)
    assert "did you mean net:retry" in refused.stderr
    project.cos("anchor", status=2)


def test_text_that_is_no_authority_is_labelled(project):
    project.write({"rules/keys.projection.all.md": "# Keys [#keys:all]\n"})
    assert "not an authority" in project.cos("anchor", "keys:all").stdout
