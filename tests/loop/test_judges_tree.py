"""The judge reads the loop's files, wherever the person's tools would look."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import need_program
from tests.loop.support import ONE_ROUND, WORK, arguments, loop

BREAK = "echo 'def (' > src/calc.py"
IMPORT = "python -c 'import calc'"


def with_venv(repo, folder):
    """An environment with the project installed as pip and uv do it: a path in a `.pth` file."""
    repo.write({".gitignore": ".venv\n", "src/calc.py": "VALUE = 1\n"}).commit()
    repo.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "__editable__.calc-0.1.pth").write_text(f"{repo / 'src'}\n")
    (site / "dependency.py").write_text("")
    script = folder / "bin/check"
    script.write_text(f"#!{folder}/bin/python\nimport dependency, calc\nassert calc.VALUE == 2\n")
    script.chmod(0o755)
    return {"VIRTUAL_ENV": str(folder), "PATH": f"{folder}/bin:{repo.env['PATH']}"}


@pytest.mark.parametrize("place", ["app/.venv", "home/envs/calc"])
@pytest.mark.parametrize("judge", ["check", "{venv}/bin/check"])
def test_with_an_editable_install_the_judge_imports_the_loops_code(repo, place, judge):
    folder = repo.root.parent / place
    env = with_venv(repo, folder)
    loop(repo, "echo 'VALUE = 2' > src/calc.py", judge=judge.format(venv=folder), env=env)


def test_a_syntax_error_never_passes_behind_an_editable_install(repo):
    env = with_venv(repo, repo.home / "venv")
    repo.write({"untracked": "x"})
    report = loop(repo, BREAK, *ONE_ROUND, judge=IMPORT, env=env, status=1)
    assert report["done"] == []


FINDER = """\
import importlib.util, sys
class Finder:
    def find_spec(name, path, target):
        if name == "calc":
            return importlib.util.spec_from_file_location(name, {path!r})
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("form", ["path", "finder"])
def test_an_environment_that_only_the_judge_finds_imports_the_loops_code_too(repo, form):
    folder = repo.home / "venv"
    with_venv(repo, folder)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "sitecustomize.py").write_text("import dependency; dependency.is_customized = True")
    if form == "finder":
        (site / "__editable__.calc-0.1.pth").write_text("import __editable___calc\n")
        (site / "__editable___calc.py").write_text(FINDER.format(path=str(repo / "src/calc.py")))
    customized = "python -c 'from dependency import is_customized'"
    loop(
        repo, "echo 'VALUE = 2' > src/calc.py", judge=f". ~/ve*/bin/activate; check && {customized}"
    )


@pytest.mark.parametrize("python", ["python -I", "PYTHONPATH=tests python"])
def test_an_environment_that_the_command_activates_imports_the_loops_code(repo, python):
    with_venv(repo, repo.home / "venv")
    (repo.home / "venv/bin/lint").symlink_to(shutil.which("true"))
    judge = f". ~/venv/bin/activate && lint && {python} -c 'import calc; assert calc.VALUE == 2'"
    loop(repo, "echo 'VALUE = 2' > src/calc.py", judge=judge)


only_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs inotify.")


@only_linux
def test_a_judge_that_is_seen_to_read_the_persons_code_is_refused_before_any_round(repo):
    with_venv(repo, repo.home / "venv")
    judge = ". ~/ve*/bin/activate && python -I -c 'import calc'"

    report = loop(repo, BREAK, judge=judge, status=1)

    assert report["rounds"] == 0
    assert "reads src/calc.py in your own checkout" in report["stopped"]
    assert "put this line in init.sh" in report["stopped"]


@only_linux
def test_a_judge_that_gets_there_only_after_the_work_makes_no_task_done(repo):
    repo.write({"tool.sh": "true\n"}).commit()
    (repo.home / "linked").symlink_to(repo / "tool.sh")

    report = loop(repo, WORK, judge="sh judge.sh && sh ~/link*", status=1)

    assert report["done"] == []
    assert "reads tool.sh in your own checkout" in report["stopped"]


def test_what_the_person_reads_meanwhile_is_not_held_against_the_judge(repo):
    with subprocess.Popen(
        ["sh", "-c", "while sleep 0.02; do : < judge.sh; done"], cwd=repo.root
    ) as person:
        try:
            loop(repo, WORK, judge="sleep 0.1; sh judge.sh")
        finally:
            person.kill()


@pytest.mark.parametrize("way", ["variable", "user's setting", "project's setting", "command"])
def test_cargo_builds_in_a_folder_that_it_does_not_share_with_the_person(repo, way):
    shared = repo.home / "target"
    setting = f'build.target-dir = "{shared}"\n'
    repo.write({"Cargo.toml": ""}).commit()
    judge = 'case $CARGO_TARGET_DIR in "$PWD"/*) ;; *) exit 1;; esac'
    env = {}
    if way == "variable":
        env["CARGO_TARGET_DIR"] = str(shared)
    elif way == "user's setting":
        repo.write({repo.home / ".cargo/config.toml": setting})
    elif way == "project's setting":
        repo.write({".cargo/config.toml": setting})
    else:
        judge = f"CARGO_TARGET_DIR=~/target; {judge}"
    loop(repo, WORK, judge=judge, env=env)


def test_a_script_that_names_a_shared_build_folder_is_refused(repo):
    repo.write({"Cargo.toml": "", "judge.sh": "cargo test --target-dir $HOME/target\n"}).commit()
    assert "judge.sh:1: this names a build folder" in repo.cos(*arguments(WORK), status=1).stderr


@pytest.mark.parametrize("kind", ["not ignored", "link"])
def test_an_unusual_venv_in_the_checkout_is_the_copys_own(repo, kind):
    if kind == "link":
        with_venv(repo, repo.home / "venv")
        repo.write({".venv": {"symlink": str(repo.home / "venv")}})
    else:
        with_venv(repo, repo / ".venv")
        (repo / ".gitignore").unlink()
    agent = "echo 'VALUE = 2' > src/calc.py; touch .venv/new"
    names_the_copy = 'grep -q "$PWD/.venv" .venv/bin/check'

    report = loop(repo, agent, judge=f".venv/bin/check && {names_the_copy}")

    assert ".venv" not in repo.git("ls-tree", "-r", report["branch"])


def test_no_tool_builds_or_installs_in_a_folder_that_it_shares_with_the_person(repo):
    env = {"UV_PROJECT_ENVIRONMENT": str(repo.home / "venv"), "CARGO_TARGET_DIR": "build"}
    loop(repo, WORK, judge='test "$UV_PROJECT_ENVIRONMENT$CARGO_TARGET_DIR" = build', env=env)


def test_the_judges_cache_stays_but_an_agent_cannot_hide_work_in_one(repo):
    repo.write({".gitignore": "target\n"}).commit()
    caching = "mkdir -p target; touch target/CACHEDIR.TAG; echo run >> target/runs"
    judge = f"{caching}; cat lib/code && test $(wc -l < target/runs) -gt 1"
    loop(repo, "mkdir lib; echo x > lib/code; touch lib/CACHEDIR.TAG", judge=judge)
    assert repo.git("show", "HEAD:lib/code") == "x\n"


def test_what_the_set_up_installs_stays_out_of_the_persons_environment(repo):
    env = with_venv(repo, repo.home / "venv")
    setup = "touch $(python -c 'import site; print(site.getsitepackages()[0])')/installed.py"
    loop(repo, WORK, "--setup", setup, judge="python -c 'import installed'", env=env)
    assert list(repo.home.glob("venv/**/installed.py")) == []


def test_a_script_that_names_such_an_environment_is_refused_with_the_remedy(repo):
    with_venv(repo, repo.home / "venv")
    repo.write({"judge.sh": f"set -e\n. ~/venv/bin/activate\n{IMPORT}\n"}).commit()
    refusal = repo.cos(*arguments(BREAK), status=1).stderr
    assert "judge.sh:2:" in refusal
    assert "put this line in init.sh" in refusal


def test_the_checkouts_own_path_is_followed_in_a_command_and_refused_in_a_script(repo):
    loop(repo, WORK, "--worktree", judge=f"cd {repo.root} && sh judge.sh")
    repo.write({"judge.sh": f"cd {repo.root}\n"})
    assert "judge.sh:1: this names your own" in repo.cos(*arguments(WORK), status=1).stderr


def test_a_path_from_the_home_folder_is_followed_too(repo):
    repo.root = repo.root.rename(repo.home / "app")
    loop(repo, WORK, judge="cd ~/app && cd $HOME/app && sh judge.sh")


def test_node_finds_copies_of_the_packages_and_the_loops_own_workspace(repo):
    need_program("node")
    repo.write(
        {
            ".gitignore": "node_modules\n",
            "packages/calc/index.js": "exports.value = 1;\n",
            "node_modules/left/index.js": "exports.value = 1;\n",
            "node_modules/calc": {"symlink": str(repo / "packages/calc")},
        }
    ).commit()
    judge = "node -e \"process.exit(require('calc').value + require('left').value - 3)\""
    env = {"PATH": f"{os.path.dirname(shutil.which('node'))}:{repo.env['PATH']}"}

    patching = "sed -i s/1/2/ node_modules/left/index.js; date > x"
    report = loop(repo, patching, "--max-iterations", "1", judge=judge, env=env, status=1)
    assert report["done"] == []
    assert repo.read("node_modules/left/index.js") == "exports.value = 1;\n"

    loop(repo, "sed -i s/1/2/ packages/calc/index.js", judge=judge, env=env)


def test_an_ignored_link_is_copied_so_that_no_agent_writes_through_it(repo):
    (repo.home / "secrets").write_text("mine")
    repo.write({".gitignore": ".env\n", ".env": {"symlink": str(repo.home / "secrets")}}).commit()
    loop(repo, f"echo theirs > .env; {WORK}", judge="grep -q mine .env")
    assert (repo.home / "secrets").read_text() == "mine"


def test_dependencies_that_are_too_large_to_copy_are_refused_with_the_remedy(repo):
    repo.write({".gitignore": "node_modules\n", "web/node_modules/big": "", "web/a": ""}).commit()
    os.truncate(repo / "web/node_modules/big", 3 << 30)
    assert "init.sh: (cd web && npm install)" in repo.cos(*arguments(WORK), status=1).stderr
    assert "not copied: web/node_modules" in repo.cos(*arguments(WORK, "--setup", "true")).stderr
