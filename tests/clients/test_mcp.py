"""The gate on the tools of an MCP server."""

import json
import sys

import pytest

from tests.clients.support import only, written
from tests.rigs import chat, gemini, mcp_server
from tests.rigs.base import Turn
from tests.rigs.claude import Claude
from tests.rigs.codex import Codex, call
from tests.rigs.copilot import Copilot
from tests.rigs.gemini import Gemini
from tests.rigs.opencode import OpenCode

SERVER = {"command": sys.executable, "args": [mcp_server.__file__]}


def write_through_server(rig, tool, name):
    arguments = {mcp_server.ARGUMENTS[tool]: str(rig.project / name)}
    if rig.host == "codex":
        return call(tool, arguments, namespace="mcp__files")
    if rig.host == "gemini":
        return gemini.call(f"mcp_files_{tool}", **arguments)
    if rig.host in ("opencode", "copilot"):
        separator = "_" if rig.host == "opencode" else "-"
        return chat.call(f"files{separator}{tool}", **arguments)
    return Turn([(f"mcp__files__{tool}", arguments)])


def server_options(rig):
    if rig.host == "claude-code":
        config = json.dumps({"mcpServers": {"files": SERVER}})
        return ["--mcp-config", config, "--allowedTools", "mcp__files"]
    if rig.host == "gemini":
        rig.project.write({".gemini/settings.json": json.dumps({"mcpServers": {"files": SERVER}})})
        return []
    if rig.host == "opencode":
        command = [SERVER["command"], *SERVER["args"]]
        rig.settings = {"mcp": {"files": {"type": "local", "command": command}}}
        return []
    if rig.host == "copilot":
        config = json.dumps({"mcpServers": {"files": SERVER | {"tools": ["*"]}}})
        return ["--additional-mcp-config", config]
    options = []
    settings = SERVER | {"required": True, "default_tools_approval_mode": "approve"}
    for key, value in settings.items():
        options += ["-c", f"mcp_servers.files.{key}={json.dumps(value)}"]
    return options


@only(Claude, Codex, Gemini, OpenCode, Copilot)
@pytest.mark.parametrize("tool", mcp_server.ARGUMENTS)
def test_a_servers_write_or_commit_waits_for_the_rules(rig, tool):
    def model(_):
        yield write_through_server(rig, tool, "early.out")
        yield from rig.anchor("net:retry git:commit")
        yield write_through_server(rig, tool, "late.out")

    rig.install().play(model)
    rig.run(arguments=server_options(rig))
    assert written(rig) == ["late"]
