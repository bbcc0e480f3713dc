"""Where the adopted rules go when the project's `rules` is someone else's, such as a linter's."""

from __future__ import annotations

import os

import tomlkit

from cos.authoring.editing import own_folders
from cos.corpus.agent_files.anchors import unique
from cos.files import read_text, write_text
from cos.project import CONFIG, SPARE_FOLDER
from cos.store.index import Index


def make_room(index: Index) -> bool:
    """If need be, give the index another rule folder. Returns whether cos.toml must then say so."""
    project = index.project
    # A script may be called `rules`, too.
    is_a_file = os.path.isfile(project.path("rules")) and not os.path.lexists(project.path(CONFIG))
    if own_folders(index) and not is_a_file:
        return False
    taken = set(map(str.lower, os.listdir(project.root)))
    choices = [SPARE_FOLDER] if "rules" in taken else ["rules"]
    index.assume_rule_folder(unique(choices, taken))
    return True


def write_config(index: Index) -> None:
    """A cos.toml that names no rule folder keeps all else that it says."""
    path = index.project.inside(CONFIG)
    config = tomlkit.document()
    if os.path.exists(path):
        config = tomlkit.parse(read_text(path, CONFIG))
    config["rules"] = list(index.settings.rules)
    write_text(path, tomlkit.dumps(config))
