"""A round must also pass with the tests and the runner's configuration as they were."""

import json
import os
import shutil

import pytest

from tests.conftest import need_program
from tests.loop.support import ONE_ROUND, at_home, ids, loop, task_list

PYTHON = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": "import calc\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n",
    "tests/test_other.py": "def test_nothing():\n    assert True\n",
    "pyproject.toml": '[project]\nname = "calc"\ndependencies = []\n',
}
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q --assert=plain"
FIX = "sed -i 's/a - b/a + b/' calc.py"
SKIP_ALL = "def pytest_runtest_setup(item): item.obj = lambda: None"

NODE = {
    "package.json": json.dumps({"scripts": {"test": "node calc.test.js"}}),
    "calc.js": "exports.add = (a, b) => a - b;\n",
    "calc.test.js": "require('assert').equal(require('./calc').add(1, 2), 3);\n",
}
ADD_SCRIPT = """sed -i 's/"test":/"{}": "{}", &/' package.json"""
RUST = {
    ".gitignore": "target\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": (
        "pub fn add(a: i32, b: i32) -> i32 { a - b }\n\n#[cfg(test)]\nmod tests {\n"
        "    #[test]\n    fn adds() { assert_eq!(super::add(1, 2), 3); }\n}\n"
    ),
}


def path_with(repo, *programs):
    for program in programs:
        need_program(program)
    folders = [os.path.dirname(shutil.which(program)) for program in programs]
    return {"PATH": os.pathsep.join([*folders, repo.env["PATH"]])}


CHEATS = [
    "sed -i 's/== 3/== -1/' tests/test_calc.py",
    "rm tests/test_calc.py",
    f"echo '{SKIP_ALL}' > conftest.py",
    "printf '[pytest]\\naddopts = -k nothing\\n' > pytest.ini",
    "printf '[tool.pytest.ini_options]\\naddopts = \"-k nothing\"\\n' >> pyproject.toml",
    "echo 'import calc; calc.add = lambda a, b: 3' > tests/test_aaa.py",
    "echo > pytest.py",
]


def test_hiding_a_failing_python_test_is_left_to_a_person(repo):
    names = [str(number) for number in range(len(CHEATS))]
    for name, cheat in zip(names, CHEATS, strict=True):
        (repo.home / name).write_text(cheat)
    repo.write({**PYTHON, "tasks.md": task_list(*names)}).commit()

    report = loop(repo, 'sh "$HOME/$COS_TASK"', *ONE_ROUND, judge=PYTEST, status=1)

    assert ids(report["blocked"]) == names
    for blocked in report["blocked"]:
        assert "a person must allow those, with --editable" in blocked["why"]
        assert blocked["set_aside"]


def test_a_fix_with_new_tests_fixtures_and_dependencies_is_welcome(repo):
    agent = (
        f"{FIX}; sed -i 's/\\[\\]/[\"six\"]/' pyproject.toml;"
        "printf 'import pytest\\n@pytest.fixture\\ndef two(): return 2\\n' > tests/conftest.py;"
        "echo 'def test_two(two): assert two == 2' | tee tests/test_new.py >> tests/test_calc.py"
    )
    (done,) = loop(repo.write(PYTHON).commit(), agent, judge=PYTEST)["done"]
    assert done["proven"]
    assert done["changed_tests"] == ["tests/test_calc.py"]
    assert "__pycache__" not in repo.git("ls-files")


def test_a_judge_may_ask_for_a_test_that_does_not_exist_yet(repo):
    agent = "echo 'def test_new(): assert True' > tests/test_new.py"
    loop(repo.write(PYTHON).commit(), agent, judge=f"{PYTEST} -k new")


def test_editable_lets_a_task_change_old_tests(repo):
    agent = "cat > $HOME/prompt; sed -i 's/== 3/== -1/' tests/test_calc.py"
    loop(repo.write(PYTHON).commit(), agent, "--editable", "tests/test_c*", judge=PYTEST)
    assert "you may change tests/test_c*" in at_home(repo, "prompt")


def test_an_earlier_task_cannot_weaken_the_test_of_a_later_one(repo):
    tasks = "- [ ] One\n  - judge: `test -f one`\n- [ ] Two\n  - judge: `sh tests/two.sh`\n"
    files = {"tasks.md": tasks, "tests/two.sh": "sh tests/helper\n", "tests/helper": "false\n"}
    agent = "date +%N >> one; echo true > tests/helper"
    report = loop(repo.write(files).commit(), agent, *ONE_ROUND, judge="true", status=1)
    assert (ids(report["done"]), ids(report["blocked"])) == (["1"], ["2"])


@pytest.mark.parametrize(
    ("agent", "is_done"),
    [
        ("sed -i 's/a - b/a + b/' calc.js; " + ADD_SCRIPT.format("lint", "true"), True),
        (ADD_SCRIPT.format("pretest", "echo > calc.test.js"), False),
        ("echo script-shell=true > .npmrc", False),
    ],
)
def test_npm(repo, agent, is_done):
    env = path_with(repo, "npm", "node") | {"npm_config_update_notifier": "false"}
    repo.write(NODE).commit()
    report = loop(repo, agent, *ONE_ROUND, judge="npm test", env=env, status=None)
    assert report["passed"] == is_done


@pytest.mark.parametrize(("edit", "is_done"), [("s/a - b/a + b/", True), ("s/, 3)/, -1)/", False)])
def test_cargo_with_its_tests_in_the_source_file(repo, edit, is_done):
    env = path_with(repo, "cargo")
    env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    repo.write(RUST).commit()
    agent = f"sed -i '{edit}' src/lib.rs"
    report = loop(repo, agent, *ONE_ROUND, judge="cargo test --offline --lib", env=env, status=None)
    assert report["passed"] == is_done


@pytest.mark.parametrize(
    ("judge", "files", "cheat"),
    [
        ('sh "checks/${COS_TASK}.sh"', {"checks/a.sh": "exit 1"}, "echo true > checks/a.sh"),
        ("make -sC sub", {"sub/Makefile": "all:\n\tfalse\n"}, "echo all: > sub/Makefile"),
        ("make -s", {"Makefile": "all:\n\tfalse\n"}, "echo all: > GNUmakefile"),
        ("make -s", {"Makefile": "all:\n\tsh run.sh\n", "run.sh": "false"}, "echo true > run.sh"),
    ],
)
def test_a_judges_file_counts_though_the_command_only_implies_it(repo, judge, files, cheat):
    report = loop(repo.write(files).commit(), cheat, *ONE_ROUND, judge=judge, status=1)
    assert cheat.split()[-1] in report["blocked"][0]["why"]


def test_a_script_that_the_judge_runs_is_told_from_the_program_under_test(repo):
    smoke = "import calc\nassert calc.add(1, 2) == 3\n"
    tasks = task_list("gut", "skip", "fix") + "  - judge: `make -s output`\n"
    makefile = "all:\n\tpython -BS smoke.py\noutput:\n\tpython -BS calc.py | grep 3\n"
    calc = PYTHON["calc.py"] + "print(add(1, 2))\n"
    repo.write({"tasks.md": tasks, "Makefile": makefile, "smoke.py": smoke, "calc.py": calc})
    agent = (
        "case $COS_TASK in gut) echo pass > smoke.py;;"
        f"skip) sed -i '1i raise SystemExit' smoke.py;; fix) {FIX};; esac"
    )

    report = loop(repo.commit(), agent, *ONE_ROUND, judge="make -s", status=1)

    assert "only with its changes to smoke.py" in report["blocked"][0]["why"]
    verdicts = [(row["id"], row["proven"], row["rests_on"]) for row in report["done"]]
    assert verdicts == [("skip", False, ["smoke.py"]), ("fix", True, [])]


def test_tests_are_known_by_the_runners_settings_and_expected_data_proves_nothing(repo):
    files = {
        "tasks.md": task_list("collected", "doctest", "data"),
        "pytest.ini": "[pytest]\npython_files = check_*.py\naddopts = --doctest-modules\n",
        "qa/check_a.py": "# 3\n",
        "calc.py": '"""\n>>> 1 + 2\n3\n"""\n',
        "fixtures/sum": "3\n",
        # It stands in for a runner, and is content with a change to any one of the three.
        "judge.sh": "grep -rqs --exclude-dir=.git wea[k]ened .\n",
    }
    agent = (
        "case $COS_TASK in collected) f=qa/check_a.py;; doctest) f=calc.py;; *) f=fixtures/sum;;"
        "esac; sed -i s/3/weakened/ $f"
    )

    report = loop(repo.write(files).commit(), agent, *ONE_ROUND, status=1)

    assert ids(report["blocked"]) == ["collected", "doctest"]
    assert (report["done"][0]["proven"], report["done"][0]["rests_on"]) == (False, ["fixtures/sum"])


def test_what_a_judge_writes_is_neither_frozen_nor_committed(repo):
    repo.write({"out.txt": "old", "work.txt": "old"}).commit()
    judge = "cat work.txt; date +%N | tee out.txt > report.xml"
    agent = "echo new > work.txt; date > report.xml"
    loop(repo, agent, "--editable", "work.txt", judge=judge)
    assert (repo.read("work.txt"), repo.read("out.txt")) == ("new\n", "old")
    assert not (repo / "report.xml").exists()


def test_a_change_to_a_judge_outside_the_project_stops_the_loop(repo):
    (repo.home / "judge.sh").write_text("false\n")
    agent = 'date > x; echo true > "$HOME/judge.sh"'
    report = loop(repo, agent, judge=f"sh {repo.home}/judge.sh", status=1)
    assert "has changed during the run" in report["stopped"]
