"""Running `cos loop` with a scripted agent, and looking at what it leaves."""

import json
import re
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
# What an agent can do with git to a repository that it shares with the person.
VANDALISM = [
    "git stash pop; git stash clear",
    "git config user.name Agent; git config core.hooksPath none; git config --global a.b c",
    "git branch -D dev; git tag -d v1; git tag v2; git update-ref refs/heads/main HEAD~",
    "git remote remove origin; git remote add other elsewhere",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
    'hook=$(git rev-parse --git-path hooks)/pre-commit; echo false > "$hook"; chmod +x "$hook"',
    "rm -rf .git; git init -q",
]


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


def with_git_belongings(repo):
    """A stash, a branch, a tag, a remote, and a commit that only the reflog still holds."""
    repo.write({"stashed": "put away"}).git("stash", "push", "--include-untracked", "stashed")
    repo.git("commit", "--allow-empty", "-m", "Dropped")
    repo.git("reset", "--soft", "HEAD~")
    repo.git("branch", "dev")
    repo.git("tag", "v1")
    repo.git("remote", "add", "origin", "nowhere")


def git_belongings(repo):
    """All that the person keeps in git, but for their own branch and the loop's."""
    refs = repo.git("for-each-ref").splitlines()
    return {
        "refs": [ref for ref in refs if not re.search(r"refs/heads/(main$|cos/)", ref)],
        "stashes": repo.git("stash", "list", "--format=%H %gs"),
        "dropped": repo.git("log", "--walk-reflogs", "--grep=Dropped", "--format=%H", "main"),
        "settings": repo.git("config", "--list"),
        "hooks": {path.name: path.read_text() for path in (repo / ".git/hooks").glob("*")},
    }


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
