"""Which agent files a consumer gets in a project."""

from __future__ import annotations

import os

from cos import hosts
from cos.hosts.base import Host
from cos.model import NO_HOST, Audience
from cos.project import CONFIG, Project


def of_consumer(consumer: str) -> Audience:
    """For one that asks by itself, with no hook."""
    if consumer in hosts.NAMES:
        return hosts.named(consumer).audience()
    return NO_HOST


def of_hooks(host: Host, project: Project) -> Audience:
    """Hooks of the `user` scope run in every project, also in those that never asked for cos."""
    is_invited = (
        os.path.lexists(project.path(CONFIG))
        or os.path.isdir(invitations(project))
        or bool(host.hook_files(project.root))
    )
    return host.audience().but(is_invited=is_invited)


def invitations(project: Project) -> str:
    """The folder with an empty file for each `cos install` that was run in this project."""
    return os.path.join(project.state, "installed")


def installed_for_the_project(project: Project) -> list[str]:
    """The hosts for which `cos install` was run here with its usual scope, and no uninstall."""
    folder = invitations(project)
    return [name for name in hosts.NAMES if os.path.exists(os.path.join(folder, f"{name}-project"))]
