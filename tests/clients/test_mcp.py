"""The gate on the tools of an MCP server."""

import json
import sys

from tests.clients.support import only, written
from tests.rigs import chat, gemini, mcp_server
from tests.rigs.base import Turn
from tests.rigs.claude import Claude
from tests.rigs.codex import Codex, call
from tests.rigs.copilot import Copilot
from tests.rigs.gemini import Gemini
from tests.rigs.opencode import OpenCode

SERVER = {"command": sys.executable, "args": [mcp_server.__file__]}


def write_through_server(rig, name):
    arguments = {"path": str(rig.project / name)}
    if rig.host == "codex":
        return call("write_file", arguments, namespace="mcp__files")
    if rig.host == "gemini":
        return gemini.call("mcp_files_write_file", **arguments)
    if rig.host in ("opencode", "copilot"):
        separator = "_" if rig.host == "opencode" else "-"
        return chat.call(f"files{separator}write_file", **arguments)
    return Turn([("mcp__files__write_file", arguments)])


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
def test_a_servers_write_waits_for_the_rules(rig):
    def model(_):
        yield write_through_server(rig, "early.out")
        yield from rig.anchor("net:retry")
        yield write_through_server(rig, "late.out")

    rig.install().play(model)
    rig.run(arguments=server_options(rig))
    assert written(rig) == ["late"]
