"""A quick way out for a read that brings no rules, which most do not."""

from __future__ import annotations

import os

from cos import project
from cos.events import Event
from cos.hosts.base import Host
from cos.store import audiences, matching
from cos.store.index import Index


def may_bring_rules(host: Host, event: Event, file: str) -> bool:
    """Rules come beside a read only to save a step. So a no in a doubtful case loses none."""
    here = project.find(event.cwd)
    name = here.relative(os.path.join(os.path.abspath(event.cwd), os.path.expanduser(file)))
    if not (name and name.isprintable() and os.path.isdir(here.cache)):
        return False
    audience = audiences.of_hooks(host, here)
    with Index(here, audience=audience, thorough=False, patience=1.0) as index:
        index.notice([name])
        return bool(matching.governing(index, name))
