"""A project as an earlier release left it: with a session running, and a loop that was killed.

To record one, install that release and run: python -m tests.released VENV/bin NAME
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from cos.store.manifest import digest
from tests.agent import Agent
from tests.loop.support import JUDGE, WORK, arguments, task_list, wait_for
from tests.support import BIN, REPOSITORY, Scratch

HOSTS = ("claude-code", "codex", "pi")
SESSION = "running"
# What the release answered. A later one has to give all of it too.
QUESTIONS = ("list", "report", "review", "state", f"state --session {SESSION}")
# git and cos make these again, or the record holds them in another form.
_LEFT_OUT = (".git/objects/", ".git/hooks/", "/logs/", "/index", ".db")


def _path(name):
    return REPOSITORY / f"tests/cases/release-{name}.json"


def _marks(repo, bin_folder):
    """What stands in the record for all that depends on where the project lies."""
    return {
        "{root}": str(repo.root),
        "{home}": str(repo.home),
        "{bin}": str(bin_folder),
        "{loop}": digest(str(repo / "tasks.md"))[:6],
    }


def restore(repo, name):
    """Lay the project out in a new repository. Returns what the release answered there."""
    text = _path(name).read_text()
    for mark, value in _marks(repo, BIN).items():
        text = text.replace(mark, value)
    record = json.loads(text)
    repo.run(["git", "fast-import"], stdin="\n".join(record["history"]), check=True)
    repo.write(record["files"])
    for checkout in repo.root.rglob(".git"):
        repo.git("-C", str(checkout.parent), "reset", "-q")
    with closing(sqlite3.connect(repo.ledger)) as db:
        db.executescript("\n".join(record["ledger"]))
    return record["answers"]


class _Released(Scratch):
    def __init__(self, root, bin_folder):
        super().__init__(root)
        self.env["PATH"] = f"{bin_folder}{os.pathsep}{os.defpath}"

    def cos(self, *words, status=0, **options):
        return self.run(["cos", *words], check=status == 0, **options)


def _set_up(repo):
    repo.git("init", "-q", "-b", "main")
    repo.cos("init")
    repo.with_rules().write({"AGENTS.md": "# Working here\n\n## Tests\n\nRun them first.\n"})
    repo.cos("adopt")
    repo.cos("freeze")
    repo.cos("rename", "net:timeouts", "net:limits")
    for host in HOSTS:
        repo.cos("install", host)
    repo.cos("state", "--goal", "Mail is reliable", "--decide", "Use a queue")
    repo.cos("state", "--decide", "Use two queues", "--replaces", "a queue", "--because", "Load")
    repo.write({"tasks.md": task_list("a", "b"), "judge.sh": JUDGE}).commit()


def _work(repo):
    agent = Agent(repo, SESSION, attended=True)
    agent.start()
    agent.prompt("Retry the mail.")
    agent.anchor("net:retry --intent 'Retry the mail' --target 'Mail is retried'")
    agent.stop("May I?")
    agent.prompt("Yes.")
    assert agent.put("src/jobs/mail.py", "TRIES = 3\n") == ""
    agent.bash(
        "cos state --next 'Add jitter'",
        "cos claim 'src/jobs/**'",
        "cos propose 'Name each queue.' --evidence 'Two clashed' --needed yes --unenforced yes",
    )
    repo.cos("slot", "src/jobs/mail.py", "Mind the limit")
    repo.cos("export", "--intents", "--targets", "--texts", "-o", "history.jsonl")


def _kill_a_loop(repo):
    """After its first task, and in the middle of the second."""
    agent = f'[ "$COS_TASK" = a ] || {{ touch half "$HOME/busy"; sleep 60; }}; {WORK}'
    loop = subprocess.Popen(["cos", *arguments(agent)], cwd=repo.root, env=repo.env)
    wait_for((repo.home / "busy").exists)
    loop.kill()
    loop.wait()


def _files(repo):
    found = {}
    for path in sorted(repo.root.rglob("*")):
        name = str(path.relative_to(repo.root))
        if path.is_file() and not any(part in name for part in _LEFT_OUT):
            found[name] = path.read_text()
    return found


def record(bin_folder, name):
    with tempfile.TemporaryDirectory() as scratch:
        repo = _Released(Path(scratch, "app").resolve(), bin_folder)
        _set_up(repo)
        _work(repo)
        _kill_a_loop(repo)
        answers = {question: repo.json(*question.split()) for question in QUESTIONS}
        with closing(sqlite3.connect(repo.ledger)) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            ledger = [*db.iterdump(), f"PRAGMA user_version = {version};"]
        history = repo.git("fast-export", "--all").split("\n")
        whole = {"files": _files(repo), "history": history, "ledger": ledger, "answers": answers}
    text = json.dumps(whole, indent=1)
    for mark, value in _marks(repo, bin_folder).items():
        text = text.replace(value, mark)
    _path(name).write_text(text + "\n")


if __name__ == "__main__":
    record(*sys.argv[1:])
