"""Asking Codex itself which hooks it finds and trusts."""

from __future__ import annotations

import json
import subprocess
import threading
from typing import Any

from cos.hosts.log import row_of
from cos.model import CosError

_PATIENCE = 20  # Seconds.


def listed_hooks(program: str, folder: str) -> dict[str, Any]:
    """The answer to the app server's `hooks/list` for one folder."""
    messages = [
        {
            "id": 1,
            "method": "initialize",
            "params": {"clientInfo": {"name": "cos", "version": "0"}},
        },
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    requests = "".join(json.dumps(message) + "\n" for message in messages)
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [program, "app-server"], cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as server:
        assert server.stdin
        assert server.stdout
        # The server never ends by itself, and reading from it has no timeout.
        timer = threading.Timer(_PATIENCE, server.terminate)
        timer.start()
        try:
            server.stdin.write(requests.encode())
            server.stdin.flush()
            for reply in map(row_of, server.stdout):
                if reply.get("id") == 2 and "result" in reply:
                    return dict(reply["result"]["data"][0])
        except BrokenPipeError:
            pass
        finally:
            timer.cancel()
            server.terminate()
    raise CosError(
        "`codex app-server` did not list its hooks",
        "open /hooks in Codex to see whether they are trusted",
    )
