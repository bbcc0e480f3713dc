"""`cos init`: a config and a starter corpus, where there is none."""

from __future__ import annotations

import json
import os

from cos.authoring.editing import own_folders, rule_folder
from cos.files import write_raw
from cos.project import CONFIG, SPARE_FOLDER, Project
from cos.store import census, lookup
from cos.store.index import Index

_CONFIG = """\
rules = {folders}   # folders inside the project, searched recursively for *.md

[gate]
mode = "enforce"    # "advise" prints the gate and records, but never denies
approval = "large"  # which tasks wait for your reply to their target: "large", true or false
"""


_STARTER = {
    "project.rules.md": """\
---
always: true
description: What holds for every task
---
# Working here [#project:basics] [tested] [required]

Change only what the target needs. When a check fails, say so; never hide the failure.
""",
    "testing.rules.md": """\
---
description: Writing tests and fixing bugs
---
# Tests [#testing:basics] [required]

A test checks behaviour that a user could notice, and fails when that behaviour breaks.

- [try] Name a test after the behaviour, as a sentence.

## Fixing a bug [#testing:bug-fix] [tested]

First write a test that fails because of the bug. It follows [#testing:basics].
""",
}


def initialise(project: Project) -> list[str]:
    """Returns the files written. Nothing that exists is touched."""
    index = Index(project)
    needs_a_starter = not (census.has_own_rule_files(index) or lookup.agent_files(index))
    folders = list(own_folders(index))
    files = {}
    if not os.path.lexists(project.path(CONFIG)):
        if needs_a_starter and not folders:
            folders = [SPARE_FOLDER]
        # To name a folder here is to claim it, so one that is someone else's stays out.
        files[CONFIG] = _CONFIG.format(folders=json.dumps(folders, ensure_ascii=False))
    if needs_a_starter:
        folder = folders[0] if folders else rule_folder(index)
        for name, text in _STARTER.items():
            files[os.path.join(folder, name)] = text
    for name, text in files.items():
        write_raw(project.inside(name), text)
    return list(files)
