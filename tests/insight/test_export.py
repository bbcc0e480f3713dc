import pytest

from cos.insight import exchange, html, output
from cos.model import CosError
from tests.agent import Agent
from tests.support import Scratch


@pytest.fixture(scope="module")
def exported(worked):
    return worked.cos("export").stdout


@pytest.mark.parametrize("private", ["cmd()", "Mail is", "three times"])
def test_export_keeps_intents_targets_and_texts_back(exported, private):
    assert '"net:retry"' in exported
    assert private not in exported


def test_a_bad_record_stops_the_whole_import_and_names_its_line(exported, project):
    project.write({"bad.jsonl": exported + '{"type": "load"}'})
    line = exported.count("\n") + 1
    assert f"bad.jsonl:{line}: key" in project.cos("import", "bad.jsonl", status=1).stderr
    assert not project.ledger.exists()


def test_importing_twice_changes_nothing_and_a_fuller_export_completes_it(
    worked, exported, project
):
    as_saved_on_windows = "\ufeff" + exported.replace("\n", "\r\n\r\n")
    project.with_rules().write({"plain.jsonl": as_saved_on_windows})
    assert project.json("import", "plain.jsonl")["new"] == exported.count("\n")
    assert project.json("import", "plain.jsonl")["new"] == 0

    worked.cos("export", "--intents", "--targets", "--texts", "-o", project / "full.jsonl")
    project.cos("import", "full.jsonl")
    original = worked.json("report")
    original["sessions"][0]["name"] = "first"  # A short name holds only in its own ledger.
    assert project.json("report") == original
    texts = "SELECT * FROM texts ORDER BY hash"
    assert project.sql(texts) == worked.sql(texts)


def test_the_gates_cost_travels_with_a_plain_export(repo, tmp_path):
    agent = Agent(repo.with_rules(), session="s", attended=True)
    agent.start()
    agent.write()
    agent.anchor("net:retry --target Large --path src/").stop()
    repo.cos("export", "-o", tmp_path / "all.jsonl")

    other = Scratch(tmp_path / "other").with_rules()
    other.cos("import", tmp_path / "all.jsonl")
    assert (
        "Cost: 1 denial, 2 extra requests, 1 wait" in other.cos("report", "--session", "s").stdout
    )
    listed = other.cos("report", "--view", "sessions").stdout
    assert "denials\textra requests\twaits" in listed
    assert "\tyes\t1\t2\t1\t" in listed


def test_a_mistyped_filter_leaves_the_earlier_export(exported, copy):
    copy.write({"keep.jsonl": exported})
    copy.cos("export", "--since", "lately", "-o", "keep.jsonl", status=2)
    assert copy.read("keep.jsonl") == exported


@pytest.mark.parametrize("is_of_kind", [html.is_page, exchange.is_export])
def test_a_file_of_another_kind_is_refused(copy, is_of_kind):
    others = {
        "index.html": "<!doctype html>\n<p>Mine",
        "data.jsonl": '{"type": "load"}\n',
        "link.html": {"symlink": "rules/log.rules.md"},
        "logo.png": b"\x89PNG\xff",
    }
    before = copy.write(others).tree()
    for name in ("rules/log.rules.md", copy.ledger, *others):
        with pytest.raises(CosError, match="left as it is"):
            output.write(str(copy / name), ["new"], "ours", is_of_kind)
    assert copy.tree() == before


@pytest.mark.parametrize("command", [("report", "--html"), ("export", "-o")])
def test_output_replaces_only_an_empty_file_or_its_own(copy, command):
    before = copy.tree()
    assert "left as it is" in copy.cos(*command, "rules/log.rules.md", status=1).stderr
    printed = copy.cos(*command, "-").stdout
    assert printed
    assert copy.tree() == before

    copy.write({"out": ""})
    copy.cos(*command, "out")
    copy.cos(*command, "out")
    assert copy.read("out")[:200] == printed[:200]


@pytest.mark.parametrize("command", ["report --html", "export -o"])
def test_output_goes_through_a_named_pipe(copy, command):
    script = f"mkfifo pipe; cat pipe > got & cos {command} pipe; wait; test -p pipe -a -s got"
    assert copy.run(["sh", "-c", script]).returncode == 0
