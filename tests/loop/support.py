"""Running `cos loop` with a scripted agent, and looking at what it leaves."""

import json
import subprocess
import time
from uuid import uuid4

import psutil

from tests.support import COS, Scratch

JUDGE = """\
[ -z "$COS_TASK" ] || [ -f "$COS_TASK.done" ] || { echo "missing $COS_TASK.done"; exit 1; }
"""
WORK = 'cat >> "$HOME/prompts"; echo "$COS_TASK" >> "$HOME/order"; echo x > "$COS_TASK.done"'
ONE_ROUND = ("--attempts", "1")


def task_list(*ids):
    return "".join(f"- [ ] Task {name}\n  - id: {name}\n" for name in ids)


def arguments(agent, *options, judge="sh judge.sh", tasks="tasks.md"):
    return ["loop", "--tasks", tasks, "--judge", judge, "--agent", agent, *options]


def loop(repo, agent, *options, status=0, env=None, cwd=".", **named):
    words = arguments(agent, "--json", *options, **named)
    return json.loads(repo.cos(*words, status=status, env=env, cwd=cwd).stdout)


def start(repo, agent, *options, **named):
    return subprocess.Popen(
        [COS, *arguments(agent, *options, **named)],
        cwd=repo.root,
        env=repo.env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def ids(rows):
    return [row["id"] for row in rows]


def at_home(repo, name):
    """What an agent has noted outside the project."""
    path = repo.home / name
    return path.read_text() if path.exists() else ""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def survivors(repo):
    """The processes that run in the project, or in a copy of it."""
    processes = psutil.process_iter(["cwd"])
    return [one for one in processes if (one.info["cwd"] or "").startswith(str(repo.root.parent))]


def persons_state(repo):
    """Their files, their index and their commit."""
    return repo.tree(), repo.git("ls-files", "--stage"), repo.git("rev-parse", "HEAD")


def all_objects(repo):
    """Everything that git stores, also what no branch leads to."""
    listing = ["git", "cat-file", "--batch", "--batch-all-objects"]
    return repo.run(listing, errors="replace").stdout


def history(repo):
    """Everything that some branch, tag or stash holds."""
    return repo.run(["git", "log", "--all", "--patch", "--text"], errors="replace").stdout


def fresh_clone(repo, branch):
    clone = Scratch(repo.root.parent / f"clone-{uuid4().hex[:8]}", repo.home)
    clone.git("clone", "-q", "--branch", branch, str(repo.root), ".")
    return clone


def run_advised_merge(repo, report):
    merged = repo.run(["sh", "-c", report["merge"]])
    assert merged.returncode == 0, merged.stderr
