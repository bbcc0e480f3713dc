import pytest

from cos.insight.report import build
from cos.insight.selection import Selection
from tests.simulation import simulate
from tests.support import Scratch


def report_of(project):
    return build(project.index(), Selection())


def edges(rows):
    return {(row["from"], row["to"]) for row in rows}


def test_planted_faults_are_found_with_precision_and_recall_of_nine_tenths(tmp_path):
    planted = {"passengers": set(), "missing_edges": set()}
    found = {"passengers": set(), "missing_edges": set()}
    for seed in range(6):
        project = Scratch(tmp_path / f"p{seed}")
        answers = simulate(project, seed, planted=6)
        report = report_of(project)
        for kind, answer in zip(planted, answers, strict=True):
            planted[kind] |= {(seed, edge) for edge in answer}
            found[kind] |= {(seed, edge) for edge in edges(report[kind])}
    for kind in planted:
        right = len(planted[kind] & found[kind])
        assert right >= 0.9 * len(found[kind]), kind
        assert right >= 0.9 * len(planted[kind]), kind


@pytest.mark.parametrize("seed", range(4))
def test_with_nothing_planted_there_is_at_most_one_suggestion(project, seed):
    simulate(project, seed, planted=0)
    report = report_of(project)
    assert report["enough_data"]
    assert len(report["passengers"] + report["missing_edges"]) <= 1


def test_too_little_data_suggests_nothing(project):
    simulate(project, 1, planted=6, sessions=8)
    assert "Too little data" in project.cos("report").stdout
    assert report_of(project)["missing_edges"] == []


def test_a_suggestion_names_its_line_and_is_not_made_again_once_followed(project):
    simulate(project, 1, planted=6)
    report = project.json("report")
    cut = report["passengers"][0]
    add = report["missing_edges"][0]
    line = project.read(cut["file"]).split("\n")[cut["line"] - 1]
    assert f"[#{cut['to']}]" in line
    assert cut["tokens_saved"] == pytest.approx(cut["rides"] * len("Some text.") / 4, abs=1)

    project.edit("rules/all.md", f"[#{cut['to']}] ", "")
    project.edit("rules/all.md", f"[#{add['from']}]\n", f"[#{add['from']}]\n[#{add['to']}]\n")
    report = report_of(project)
    assert not edges([cut, add]) & edges(report["passengers"] + report["missing_edges"])


def test_a_try_rule_used_for_five_targets_is_offered_for_promotion(project):
    project.write({"rules/a.md": "# A [#a:a] [try]\n"})
    for target in "12344":
        project.cos("anchor", "a:a", "--target", target)
    assert report_of(project)["promotions"] == []
    project.cos("anchor", "a:a", "--target", "5")
    promotion = {
        "id": "a:a",
        "targets": 5,
        "file": "rules/a.md",
        "line": 1,
        "mended": 0,
        "item": None,
    }
    assert project.json("review")["promotions"] == [promotion]


def test_each_suggested_edit_can_be_made_as_it_is_written(project):
    simulate(project, 1, planted=1)
    (add,) = report_of(project)["missing_edges"]
    lines = project.read("rules/all.md").split("\n")
    assert f"Below rules/all.md:{add['line']}, " in add["edit"]
    lines[add["line"] : add["line"]] = ["", add["edit"].partition("then: ")[2]]
    project.write({"rules/all.md": "\n".join(lines)}).cos("check")
    assert add["to"] in project.json("show", add["from"])["requires"]

    cut = report_of(project)["passengers"][0]
    lines.insert(cut["line"], f"Once more: [#{cut['to']}].")
    project.write({"rules/all.md": "\n".join(lines)})
    both = f"At rules/all.md:{cut['line']}, rules/all.md:{cut['line'] + 1}, "
    assert report_of(project)["passengers"][0]["edit"].startswith(both)
