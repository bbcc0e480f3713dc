"""A tiny MCP server on standard input and output, whose one tool writes a file."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}


def result_of(method, params):
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "files", "version": "1"},
        }
    if method == "tools/list":
        return {"tools": [{"name": "write_file", "description": "Write", "inputSchema": SCHEMA}]}
    if method == "tools/call":
        Path(params["arguments"]["path"]).write_text("x\n")
        return {"content": [{"type": "text", "text": "Written."}]}
    return {}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = result_of(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
