"""Write a Claude Code transcript of a given size: mostly tool output, in rows of every length."""

import json
import random
import sys
import uuid


def write(path, megabytes):
    rng, parent, written = random.Random(1), None, 0
    with open(path, "w") as file:
        while written < megabytes * 2**20:
            call = uuid.uuid4().hex
            turn = [("user", "Please go on with the next part. " * 4)] * (rng.random() < 0.05)
            turn += [
                (
                    "assistant",
                    [
                        {
                            "type": "text",
                            "text": "I will look at the next file. " * rng.randint(1, 20),
                        }
                    ],
                )
            ]
            turn += [
                (
                    "assistant",
                    [
                        {
                            "type": "tool_use",
                            "id": call,
                            "name": "Bash",
                            "input": {"command": "cat a.py"},
                        }
                    ],
                )
            ]
            turn += [
                (
                    "user",
                    [
                        {
                            "type": "tool_result",
                            "tool_use_id": call,
                            "content": "x = 1\n" * rng.randint(1, 1200),
                        }
                    ],
                )
            ]
            for kind, content in turn:
                row = {
                    "parentUuid": parent,
                    "uuid": (parent := str(uuid.uuid4())),
                    "type": kind,
                    "cwd": "/app",
                }
                row["message"] = {"content": content, "usage": {"input_tokens": 50_000}}
                written += file.write(json.dumps(row) + "\n")


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]))
