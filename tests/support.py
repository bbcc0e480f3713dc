"""A scratch project with a home of its own, driven through the installed `cos`."""

import base64
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from cos import project as projects
from cos.store.index import Index
from tests import forking

INSTALLED = os.environ.get("COS_TEST_BIN")  # The folder of a cos from outside this checkout.
BIN = Path(INSTALLED or Path(sys.executable).parent)
COS = str(BIN / "cos")
REPOSITORY = Path(__file__).parent.parent

NET = """\
---
description: Network calls
---
# Network calls [#net:calls]

Every call has a timeout.

## Retry with backoff [#net:retry] [tested] [required]
Paths: `src/jobs/**`, `*.{proto,graphql}`
When: the call is idempotent.
Otherwise: [#net:fail-fast]

Retry three times at most, and log each try as [#log:structured] says.
For background, see [timeouts](#net:timeouts).

- [try] Add jitter, as [#net:jitter] says.

### Give up visibly [#net:give-up]

Raise the last error.

## Fail fast [#net:fail-fast]

Report the first failure.

## Timeouts [#net:timeouts] [useful]

Ten seconds.

## Jitter [#net:jitter]

Up to half of the wait.
"""
LOG = """\
# Structured logs [#log:structured]

Log key and value pairs.

# Commits [#git:commit]
Commands: `git commit`

Write the subject in the imperative.
"""


class Scratch:
    def __init__(self, root, home=None):
        self.root = root
        self.home = home or root.parent / "home"
        self.root.mkdir(parents=True, exist_ok=True)
        self.home.mkdir(exist_ok=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{BIN}{os.pathsep}{os.defpath}",
            "LANG": "C.UTF-8",
        }
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}

    def __truediv__(self, name):
        return self.root / name

    def write(self, files):
        """Each file is text, bytes, {"symlink": target} or {"base64": data}."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            match content:
                case {"symlink": target}:
                    path.symlink_to(target)
                case {"base64": data}:
                    path.write_bytes(base64.b64decode(data))
                case str():
                    path.write_bytes(content.encode())
                case _:
                    path.write_bytes(content)
        return self

    def with_rules(self):
        return self.write({"rules/net.rules.md": NET, "rules/log.rules.md": LOG})

    def read(self, name):
        return (self.root / name).read_text()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new)})

    def tree(self):
        """Every file's bytes, without git's and cos's own."""
        found = {}
        for path in self.root.rglob("*"):
            if path.is_file() and {".git", ".cos"}.isdisjoint(path.parts):
                found[str(path.relative_to(self.root))] = path.read_bytes()
        return found

    def run(self, command, env=None, cwd=".", stdin="", **options):
        return subprocess.run(
            command,
            cwd=self.root / cwd,
            env=self.env | (env or {}),
            input=stdin,
            text=True,
            capture_output=True,
            timeout=120,
            **options,
        )

    def cos(self, *words, status=0, env=None, cwd=".", stdin="", **options):
        """Run cos, and check its exit status unless `status` is None."""
        command = [COS, *map(str, words)]
        if options or INSTALLED:
            done = self.run(command, env, cwd, stdin, **options)
        else:
            done = forking.run(command, self.env | (env or {}), self.root / cwd, stdin)
        assert "Traceback" not in done.stderr, done.stderr
        if status is not None:
            assert done.returncode == status, done.stdout[-2000:] + done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self.cos(*words, "--json", **options).stdout)

    def ids(self, *words, **options):
        return [rule["id"] for rule in self.json("anchor", "--dry-run", *words, **options)["rules"]]

    def codes(self):
        return [problem["code"] for problem in self.json("check", status=None)["problems"]]

    def git(self, *words):
        return self.run(["git", *words], check=True).stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work", "--allow-empty")
        return self

    def index(self):
        return Index(projects.find(str(self.root)))

    @property
    def ledger(self):
        return Path(projects.find(str(self.root)).ledger)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.ledger)) as db, db:
            return db.execute(statement, values).fetchall()


def read_only(project):
    """A prefix under which a command cannot write in the project. Root must give up a right."""
    subprocess.run(["chmod", "-R", "a-w", project.root], check=True)
    return ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
