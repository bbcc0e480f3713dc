"""Time the check of an edit to a file of 500 lines, which 20 patterns cover."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

from bench import speed
from bench.hooks import hook
from bench.timing import Job, Workplace, environment, measure

FILE = "src/app/main.py"
LINES = [f"    total_{number} = compute(value_{number}, {number})\n" for number in range(500)]
COVERING = 20


def pattern(number):
    """Every other one is a regular expression."""
    return rf"^\s*banned_{number}\(" if number % 2 else f"banned_{number}("


def rule(number):
    folder = "src" if number < COVERING else f"lib/part{number % 200}"
    written = f"/{pattern(number)}/" if number % 2 else pattern(number)
    return (
        f"# Rule {number} [#rule:r{number}]\nPaths: `{folder}/**/*.py`\nForbid: `{written}`\n\n"
        "Call the project's own function instead.\n\n"
    )


def peer_rule(number):
    regex = pattern(number) if number % 2 else re.escape(pattern(number))
    return {
        "id": f"B-{number}",
        "title": f"Rule {number}",
        "severity": "required",
        "decidability": "deterministic",
        "applies_to": ["src/**/*.py"],
        "check": {"engine": "regex", "on": "added_lines", "pattern": regex},
        "message": "Call the project's own function instead.",
        "fixtures": {"fail": [f"banned_{number}(1)\n"], "pass": ["fine(1)\n"]},
    }


def repository(folder, files):
    for name, text in (files | {FILE: "".join(LINES)}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for command in (["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=folder, env=environment(folder), check=True)
    return Workplace(folder)


def with_cos(folder, checks):
    files = {}
    for first in range(0, checks, COVERING):
        files[f"rules/part{first}.md"] = "".join(map(rule, range(first, first + COVERING)))
    place = repository(folder, files)
    read = {"tool_name": "Read", "tool_input": {"file_path": str(folder / FILE)}}
    place.run(hook(place, "start", "SessionStart", source="startup"))
    place.run(hook(place, "prompt", "UserPromptSubmit", prompt="Work."))
    place.run(hook(place, "read", "PostToolBatch", tool_calls=[read | {"tool_response": ""}]))
    return place


def with_the_peer(folder, rulewarden):
    # JSON is YAML.
    rules = json.dumps({"version": 1, "rules": [peer_rule(number) for number in range(COVERING)]})
    place = repository(folder, {"rules/bench.yaml": rules})
    place.run(Job("lock", [rulewarden, "lock", "--ci"], expect="rules.lock"))
    return place


def edits(place):
    """Each with what its answer must hold."""
    path = {"file_path": str(place.folder / FILE)}
    rewritten = "".join(LINES).replace("compute", "derive")
    calls = {
        "an edit": ("Edit", {"old_string": LINES[250], "new_string": "    fine(1)\n"}, ""),
        "all lines new": ("Write", {"content": rewritten}, ""),
        "a violation": ("Edit", {"old_string": LINES[250], "new_string": "banned_7(1)\n"}, "own"),
    }
    for label, (tool, arguments, expected) in calls.items():
        yield hook(
            place, label, "PreToolUse", expected, tool_name=tool, tool_input=path | arguments
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rulewarden", type=speed.absolute, help="its program, to time it too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        places = {f"{n:,} checks": with_cos(scratch / f"{n}/project", n) for n in (20, 2_000)}
        if args.rulewarden:
            places["rulewarden"] = with_the_peer(scratch / "peer/project", args.rulewarden)
        speed.print_row(["Job", *places])
        print("|---" * (1 + len(places)) + "|")
        for jobs in zip(*map(edits, places.values()), strict=True):
            if args.rulewarden:
                jobs[-1].command = [args.rulewarden, "hook", "claude-code"]
            for place, job in zip(places.values(), jobs, strict=True):
                if not job.expect and "deny" in place.run(job).output:
                    raise SystemExit(f"{job.name} was denied:\n{place.run(job).output}")
            timings = measure(list(places.values()), list(jobs))
            speed.print_row([jobs[0].name, *map(speed.cell, timings)])


if __name__ == "__main__":
    main()
