import doctest
import gc
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import cos
from cos import api
from tests.support import REPOSITORY, Scratch


def ids(closure):
    return [rule.id for rule in closure.rules]


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    manual = REPOSITORY / "docs/api.md"
    rules = re.search(r"(?s)```markdown\n(.*?)```", manual.read_text())[1]
    Scratch(tmp_path / "shop").write({"rules/net.rules.md": rules})
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(manual), module_relative=False)
    assert result.attempted > 10
    assert result.failed == 0


def test_importing_the_package_loads_nothing(project):
    code = "import sys; old = set(sys.modules); import cos; print(*set(sys.modules) - old)"
    assert project.run([sys.executable, "-c", code]).stdout == "cos\n"


def test_every_public_name_is_there():
    for name in cos.__all__:
        assert getattr(cos, name) is getattr(api, name)
    assert (Path(cos.__file__).parent / "py.typed").exists()


def test_it_answers_as_the_commands_do(project):
    project.with_rules().write({"rules/bad.md": "# A [#bad:a]\n[#no:such]\n"})
    opened = cos.open(project.root)
    printed = project.cos("anchor", "net", "--dry-run", "--unattended").stdout
    assert cos.as_text(opened.closure("net", unattended=True)) + "\n" == printed
    routed = [root.fields() for root in opened.route("retry the call").roots]
    assert routed == project.json("route", "retry the call")["roots"]
    check = opened.check()
    assert [problem.code for problem in check.problems] == project.codes()
    assert [check.excerpts[error] for error in check.errors] == ["[#no:such]"]


def test_it_sees_rules_and_settings_that_change(project):
    (project / "sub").mkdir()
    opened = cos.open(project.write({"cos.toml": ""}) / "sub")
    assert opened.check().rule_count == 0
    project.write({"rules/a.md": "# A [#a:a]\nOne.\n", "other/a.md": "# A [#a:a]\nThree.\n"})
    assert opened.closure("a:a").rules[0].text == "One."
    project.edit("rules/a.md", "One", "Two")
    assert opened.closure("a:a").rules[0].text == "Two."
    project.write({"cos.toml": "rules = 'other'\n[route]\nbudget = 99"})
    assert opened.closure("a:a").rules[0].text == "Three."
    assert opened.route("three").budget == 99
    project.write({"cos.toml": "rules = ["})
    with pytest.raises(cos.CosError, match="not valid TOML"):
        opened.check()
    project.write({"sub/cos.toml": ""})
    assert opened.root == str(project / "sub")
    assert opened.check().rule_count == 0


def test_neither_environment_nor_working_folder_changes_an_answer(project, monkeypatch):
    personal = "---\nalways: true\n---\n# Mine [#me:a]\n"
    project.with_rules().write(
        {"../home/.config/cos/cos.toml": "rules = '~/mine'", "../home/mine/a.md": personal}
    )
    project.write({"rules/deep/log.rules.md": "# Deep [#deep:log]\n"})
    monkeypatch.setenv("HOME", str(project.home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.home / ".config"))
    monkeypatch.setenv("COS_MODE", "unattended")
    monkeypatch.chdir(project / "rules/deep")
    opened = cos.open(project.root)
    assert ids(opened.closure("net:timeouts")) == ["net:timeouts"]
    assert "net:retry" in ids(opened.closure(paths=Path("src/jobs/a.py")))
    with pytest.raises(cos.CosError, match="several rule files"):
        opened.closure("log.rules.md")

    monkeypatch.setenv("HOME", "/nowhere")
    config = project.home / ".config/cos/cos.toml"
    assert ids(cos.open(project.root, user_config=config, home=project.home).closure()) == ["me:a"]


def test_relative_paths_start_at_the_opened_folder(project):
    project.with_rules().write({"cos.toml": "", "src/jobs/a.py": ""})
    assert "net:retry" in ids(cos.open(project / "src").closure(paths="jobs/new.py"))


def test_warnings_are_values_and_nothing_is_printed(project, capsys, monkeypatch):
    # So many files get a progress bar in a command.
    project.write({f"rules/{number}.md": "" for number in range(300)})
    project.with_rules().write({"rules/bad.md": b"\xe9", ".cos/ledger.db": "junk" * 999})
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    opened = cos.open(project.root)
    assert opened.closure(paths="../a.py").warnings == (
        "not read: rules/bad.md; `cos check` says why",
        "../a.py lies outside the project, where no rule governs",
    )
    warnings = opened.route("retry", paths="a.proto", budget=1).warnings
    assert "routing without the ledger" in warnings[1]
    assert "over the budget" in warnings[2]
    assert [error.code for error in opened.check().errors] == ["unreadable-file"]
    assert capsys.readouterr() == ("", "")


def test_threads_may_share_a_project_and_no_file_stays_open(project):
    opened = cos.open(project.with_rules().root)
    project.cos("anchor", "net:retry", "--intent", "retry the call")
    gc.disable()  # A collection would hide a connection that was left open.
    try:
        with ThreadPoolExecutor(4) as pool:
            routes = list(pool.map(opened.route, ["retry the call"] * 8))
        still_open = [file.path for file in psutil.Process().open_files()]
    finally:
        gc.enable()
    assert routes == [opened.route("retry the call")] * 8
    assert not [path for path in still_open if path.startswith(opened.root)]


def test_bad_arguments_get_a_clear_error(project):
    with pytest.raises(cos.CosError, match="is not a folder"):
        cos.open(project / "missing")
    with pytest.raises(cos.CosError, match="is not a file"):
        cos.open(project.root, user_config=project / "missing.toml")
    opened = cos.open(project.with_rules().root)
    with pytest.raises(cos.CosError, match="above 0"):
        opened.route("retry", budget=0)
    assert "net:retry" in ids(opened.closure(paths=os.fsdecode(b"caf\xe9.proto")))
