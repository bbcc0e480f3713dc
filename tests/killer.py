"""Kill a cos command at each of its steps in turn, and then run it again.

A step is a rename, a sync, a removal or the end of a transaction. Each trial has its own copy
of the project, FOLDER/1/app and so on. The last one has no step left to be killed at.

Usage: python -m tests.killer PROJECT FOLDER WORD...
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

from cos.__main__ import main
from cos.store.database import sqlite3
from tests import forking


def die_before_step(fatal):
    steps = itertools.count(1)
    real_connect = sqlite3.connect

    def step():
        if next(steps) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def as_a_step(function):
        def call(*arguments, **options):
            step()
            return function(*arguments, **options)

        return call

    def connect(*arguments, **options):
        db = real_connect(*arguments, **options)

        def trace(sql):
            # A kill anywhere in a transaction leaves what one before its COMMIT does.
            writes = sql.startswith(("DELETE", "UPDATE", "PRAGMA user_version ="))
            if sql.startswith("COMMIT") or (writes and not db.in_transaction):
                step()

        db.set_trace_callback(trace)
        return db

    os.replace = as_a_step(os.replace)
    os.fsync = as_a_step(os.fsync)
    os.unlink = as_a_step(os.unlink)
    sqlite3.connect = connect


def run(project, words, fatal_step=None):
    """Run cos in a process of its own, and return its exit status."""
    child = os.fork()
    if child == 0:
        os.chdir(project)
        sys.argv = [shutil.which("cos"), *words]
        if fatal_step:
            die_before_step(fatal_step)
        main()  # It ends the process.
    _, status = os.waitpid(child, 0)
    return os.waitstatus_to_exitcode(status)


def kill_at_each_step(project, folder, *words):
    forking.preload("command")  # Imports would otherwise take most of the time.
    for step in itertools.count(1):
        copy = shutil.copytree(project, Path(folder, str(step), "app"))
        status = run(copy, words, fatal_step=step)
        if status == 0:
            return
        assert status == -signal.SIGKILL, f"the first run failed before step {step}"
        assert run(copy, words) == 0, f"the second run failed after a kill at step {step}"


if __name__ == "__main__":
    kill_at_each_step(*sys.argv[1:])
