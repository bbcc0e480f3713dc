"""Giving the loop's copy the hook settings that hosts read outside the person's checkout."""

from __future__ import annotations

import os
import shutil

from cos import hosts
from cos.hosts.installing.places import Scope, checkouts
from cos.project import Project, within


def copy_from_the_main_checkout(home: Project, root: str) -> None:
    """For a linked worktree, hosts read these in the main checkout. The copy has no such."""
    main_root = checkouts(home)[0]
    for name in hosts.NAMES:
        source = hosts.named(name).installer(home).path(Scope.project)
        copy = os.path.join(root, os.path.relpath(source, main_root))
        if not within(source, home.root) and os.path.isfile(source) and not os.path.lexists(copy):
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            shutil.copyfile(source, copy)
