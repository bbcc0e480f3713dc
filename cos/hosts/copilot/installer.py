"""Copilot CLI reads every file in a folder of hooks, so cos has one of its own there."""

from __future__ import annotations

import json
import os
import re
import shlex

from cos.hosts.installing.own_file import OwnFileInstaller
from cos.hosts.installing.places import Scope, shipped
from cos.hosts.log import dig, row_of


class CopilotInstaller(OwnFileInstaller):
    def path(self, scope: Scope) -> str:
        if scope is Scope.user:
            return os.path.join(self.host.user_folder(), "hooks", "cos.json")
        return self.project.path(self.host.project_folder, "cos.json")

    def source(self, cos: str) -> str:
        settings = json.loads(shipped("copilot/hooks.json").read_text("utf-8"))
        for (handler,) in settings["hooks"].values():
            handler["bash"] = shlex.quote(cos) + handler["bash"].removeprefix("cos")
        return json.dumps(settings, indent=2) + "\n"

    def program_in(self, text: str) -> str:
        """A file to which someone has added a hook is no longer one that cos may replace."""
        hooks = row_of(text.encode()).get("hooks")
        programs = set()
        for handlers in hooks.values() if isinstance(hooks, dict) else ():
            for handler in handlers if isinstance(handlers, list) else [None]:
                found = re.match(r"(.+?) hook copilot --event ", str(dig(handler, "bash")))
                programs.add(shlex.split(found[1])[0] if found else "")
        return programs.pop() if len(programs) == 1 else ""

    def advice(self, scope: Scope) -> list[str]:
        if scope is Scope.user:
            return []
        return [
            "Start `copilot` here once and trust the folder: "
            "until then `copilot -p` skips the hooks in silence.",
            "Run this again after you add a worktree, or use `--scope user`.",
        ]
