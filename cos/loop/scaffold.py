"""A task list, a progress file and a set-up script for a project that has none."""

from __future__ import annotations

import os

from cos.files import write_raw
from cos.loop.plan import PROGRESS, SETUP
from cos.project import Project

_LISTS = ("tasks.md", "tasks.json", "prd.json", "feature_list.json")
_TASKS = """\
# Tasks

- [ ] Replace this with a task that one agent can finish in one sitting
  - Say here how a person would know that it is done.

<!-- Under a task these lines are optional:
  - judge: `pytest tests/test_it.py`
  - priority: high
  - id: parser
  - after: 1, parser
  - roots: net:retry
-->
"""
_SETUP = """\
#!/bin/sh
# Runs in the loop's copy of the project, before each agent and each judge.
# Install what is missing, and start what the judge needs.
set -eu
"""


def scaffold(project: Project) -> tuple[str, list[str]]:
    """The task list's name, and the files that were written."""
    existing = [name for name in _LISTS if os.path.lexists(project.path(name))]
    tasks = (existing or _LISTS)[0]
    files = {tasks: _TASKS, PROGRESS: "# Progress\n", SETUP: _SETUP}
    written = [name for name in files if not os.path.lexists(project.path(name))]
    for name in written:
        write_raw(project.path(name), files[name])
    if SETUP in written:
        os.chmod(project.path(SETUP), 0o755)
    return tasks, written
