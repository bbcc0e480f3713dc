"""Time cos in a large repository whose rules are agent files, beside a small one."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from bench import speed
from bench.hooks import hook
from bench.timing import Job, Workplace, environment, measure

FILES_IN_A_FOLDER = 20
DEEP_FILE = "part0/area0/f0.py"


def agent_file(name):
    sections = [f"## Point {n} of {name}\n\n{'Keep to it. ' * 30}\n\n" for n in range(8)]
    return f"# {name}\n\n" + "".join(sections)


def generate(place, files, agent_files):
    folders = [f"part{n % 100}/area{n // 100}" for n in range(files // FILES_IN_A_FOLDER)]
    for folder in folders:
        (place.folder / folder).mkdir(parents=True)
        for number in range(FILES_IN_A_FOLDER):
            (place.folder / folder / f"f{number}.py").touch()
    for folder in [".", *folders[: agent_files - 1]]:
        (place.folder / folder / "AGENTS.md").write_text(agent_file(folder))
    for command in (["init", "-q"], ["add", "-A"]):
        subprocess.run(
            ["git", *command], cwd=place.folder, env=environment(place.folder), check=True
        )


def jobs(place):
    """They play one session, so their order matters."""
    path = {"file_path": str(place.folder / DEEP_FILE)}
    read = {"tool_name": "Read", "tool_input": path}
    write = {"tool_name": "Write", "tool_input": path | {"content": "x\n"}}
    yield Job("install, cold", ["cos", "install", "claude-code"], runs=1, expect="Found")
    yield hook(place, "session start", "SessionStart", "cos", runs=5, source="startup")
    yield hook(place, "prompt", "UserPromptSubmit", prompt="Fix the typo.")
    yield hook(place, "read", "PreToolUse", **read)
    yield hook(place, "tool results", "PostToolBatch", tool_calls=[read | {"tool_response": "x"}])
    edit = hook(place, "edit", "PreToolUse", **write)
    yield edit

    def change():
        with (place.folder / DEEP_FILE).with_name("AGENTS.md").open("a") as file:
            file.write("One more line.\n")

    yield Job("hook: edit, agent file changed", edit.command, edit.stdin, before=change, runs=5)
    yield Job("anchor", ["cos", "anchor", "--none", "--path", DEEP_FILE], expect="Point 7")
    yield Job("check", ["cos", "check"], runs=5, expect="0 errors")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=200_000)
    parser.add_argument("--agent-files", type=int, default=300)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        places = [Workplace(Path(temporary).resolve() / name / "project") for name in "ab"]
        generate(places[0], 200, 3)
        generate(places[1], args.files, args.agent_files)
        speed.print_row(["Job", "200 files, 3 agent files", f"{args.files:,}, {args.agent_files}"])
        print("|---|---|---|")
        for pair in zip(*map(jobs, places), strict=True):
            speed.print_row([pair[0].name, *map(speed.cell, measure(places, pair))])


if __name__ == "__main__":
    main()
