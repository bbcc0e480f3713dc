"""Write a Claude Code transcript of a given size: mostly tool output, in rows of every length."""

import json
import random
import sys
import uuid


def write(path, megabytes):
    rng = random.Random(1)
    parent = None
    written = 0
    with open(path, "w") as file:
        while written < megabytes * 2**20:
            for role, content in exchange(rng):
                row = {
                    "parentUuid": parent,
                    "uuid": str(uuid.uuid4()),
                    "type": role,
                    "cwd": "/app",
                    "message": {"content": content, "usage": {"input_tokens": 50_000}},
                }
                written += file.write(json.dumps(row) + "\n")
                parent = row["uuid"]


def exchange(rng):
    """The messages around one tool call. Now and then the user speaks first."""
    if rng.random() < 0.05:
        yield "user", "Please go on with the next part. " * 4
    call = uuid.uuid4().hex
    remark = "I will look at the next file. " * rng.randint(1, 20)
    command = {"command": "cat a.py"}
    output = "x = 1\n" * rng.randint(1, 1200)
    yield "assistant", [{"type": "text", "text": remark}]
    yield "assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": command}]
    yield "user", [{"type": "tool_result", "tool_use_id": call, "content": output}]


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]))
