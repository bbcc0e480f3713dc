"""A tiny MCP server on standard input and output, whose tools each write a file."""

import json
import sys
from pathlib import Path

ARGUMENTS = {"write_file": "path", "git_commit": "message"}  # Each one names the file to write.


def described(name):
    schema = {"type": "object", "properties": {ARGUMENTS[name]: {"type": "string"}}}
    return {"name": name, "description": name, "inputSchema": schema}


def result_of(method, params):
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "files", "version": "1"},
        }
    if method == "tools/list":
        return {"tools": list(map(described, ARGUMENTS))}
    if method == "tools/call":
        Path(params["arguments"][ARGUMENTS[params["name"]]]).write_text("x\n")
        return {"content": [{"type": "text", "text": "Written."}]}
    return {}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = result_of(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
