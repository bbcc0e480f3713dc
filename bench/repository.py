"""Time cos in a large repository whose rules are agent files, beside a small one."""

import argparse
import itertools
import json
import shlex
import subprocess
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import speed
from bench.hooks import hook
from bench.timing import Job, Workplace, environment, measure

FILES_IN_A_FOLDER = 20
DEEP_FILE = "part0/area0/f0.py"
CODE = "".join(f"value_{number} = compute({number}, retries=3)\n" for number in range(500))
COMMANDS = {
    "a search": "grep -rn retry part0 | head",
    "a test run": f"python -m pytest -q {DEEP_FILE} 2>&1 | tail",
}


def git(place, *words):
    subprocess.run(["git", *words], cwd=place.folder, env=environment(place.folder), check=True)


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
    git(place, "init", "-q")


def clone(place, repository, agent_files):
    """A real tree and its history, with our agent files in its first folders."""
    place.folder.mkdir(parents=True)
    git(place, "clone", "-q", "--shared", repository, ".")
    folders = sorted({path.parent for path in place.folder.glob("[!.]*/*/*/*")})
    deep = (place.folder / DEEP_FILE).parent
    deep.mkdir(parents=True)
    for folder in [place.folder, deep, *folders[: agent_files - 2]]:
        (folder / "AGENTS.md").write_text(agent_file(folder.relative_to(place.folder)))


def add_checks_and_commit(place):
    with (place.folder / "AGENTS.md").open("a") as file:
        file.write("## No debugging [#agents:debugging]\nForbid: `debugger`, `/^ *breakpoint/`\n")
    (place.folder / "tasks.md").write_text("- [ ] Make the file\n")
    (place.folder / DEEP_FILE).write_text(CODE)
    settings = {"user.name": "bench", "user.email": "bench@example.com", "gc.auto": "0"}
    for key, value in settings.items():
        git(place, "config", key, value)
    git(place, "add", "-A")
    git(place, "commit", "-qm", "Add rules")
    # git reads every file again that is as young as its index, until the index is written anew.
    time.sleep(1)
    git(place, "status", "--short")


def hook_jobs(place):
    """They play one session, so their order matters."""
    path = {"file_path": str(place.folder / DEEP_FILE)}
    read = {"tool_name": "Read", "tool_input": path}
    write = {"tool_name": "Write", "tool_input": path | {"content": f"{CODE}x = 1\n"}}
    yield Job("install, cold", ["cos", "install", "claude-code"], runs=1, expect="Found")
    yield hook(place, "session start", "SessionStart", "cos", runs=5, source="startup")
    yield hook(place, "prompt", "UserPromptSubmit", prompt="Fix the typo.")
    yield hook(place, "read", "PreToolUse", **read)
    yield hook(place, "tool results", "PostToolBatch", tool_calls=[read | {"tool_response": "x"}])
    edit = let_through(place, hook(place, "edit", "PreToolUse", **write), write)
    yield edit
    yield result_of(place, edit, write)

    for label, command in COMMANDS.items():
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call"}
        before = hook(place, label, "PreToolUse", runs=7, **call)
        calls = [call | {"tool_response": "Done."}]
        after = hook(place, f"{label}, its result", "PostToolBatch", runs=7, tool_calls=calls)
        yield before
        yield replace(after, before=partial(place.run, before))

    def run_a_command():
        place.run(before)
        place.run(after)

    yield replace(hook(place, "end of such a turn", "Stop", runs=7), before=run_a_command)

    def change():
        with (place.folder / DEEP_FILE).with_name("AGENTS.md").open("a") as file:
            file.write("One more line.\n")

    yield Job("hook: edit, agent file changed", edit.command, edit.stdin, before=change, runs=5)


def let_through(place, edit, call):
    """The first try may be denied, and bring rules. Later ones must not time that denial."""
    if denial := place.run(edit).output:
        reason = json.loads(denial)["hookSpecificOutput"].get("permissionDecisionReason", "")
        calls = [call | {"tool_response": reason}]
        place.run(hook(place, "rules", "PostToolBatch", tool_calls=calls))
    if '"deny"' in (denial := place.run(edit).output):
        raise SystemExit(f"the gate did not open:\n{denial}")
    return edit


def result_of(place, edit, call):
    """The file changes each time, as it does after a real edit."""
    versions = itertools.count()

    def write():
        place.run(edit)
        (place.folder / DEEP_FILE).write_text(f"{CODE}version = {next(versions)}\n")

    calls = [call | {"tool_response": "Written."}]
    result = hook(place, "", "PostToolBatch", tool_calls=calls)
    return replace(result, name=f"{edit.name}, its result", before=write)


def night_jobs(place):
    """The session is unattended now, and another one has left fifty files uncommitted."""
    place.run(hook(place, "start", "SessionStart", session_id="other", source="startup"))
    for number in range(50):
        file = place.folder / f"draft{number}.py"
        call = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": CODE}}
        place.run(hook(place, "edit", "PreToolUse", session_id="other", **call))
        file.write_text(CODE)
        calls = [call | {"tool_response": "Written."}]
        place.run(hook(place, "result", "PostToolBatch", session_id="other", tool_calls=calls))
    place.cos("away")

    path = str(place.folder / DEEP_FILE)
    write = {"tool_name": "Write", "tool_input": {"file_path": path, "content": CODE}}
    edit = let_through(place, hook(place, "unattended, edit", "PreToolUse", **write), write)
    yield edit
    yield result_of(place, edit, write)
    for label, command in (COMMANDS | {"a denied discard": "rm draft7.py"}).items():
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        expected = "nobody is there" if "denied" in label else ""
        yield hook(place, f"unattended, {label}", "PreToolUse", expected, runs=7, **call)
    prompt = hook(place, "prompt", "UserPromptSubmit", prompt="Go on.")
    first = hook(place, "unattended, the first call after a prompt", "PreToolUse", runs=7, **write)
    yield replace(first, before=partial(place.run, prompt))
    yield Job("back, after a night", ["cos", "back"], runs=1, expect="attended")


def command_jobs(_):
    """Each is a command line, with what it must print. Those that change the rules run once."""
    answers = "--evidence Seen --needed Yes --unenforced Yes"
    repeated = {
        f"anchor --none --path {DEEP_FILE}": "Point 7",
        "check": "0 errors",
        "verify": "0 errors",
        "doctor": "configured",
        "adopt --dry-run": "nothing was written",
        "replay": "median",
        "curate": "bytes",
        "move agents:debugging --into rules/a.md --dry-run": "rules/a.md",
        "impact --since HEAD": "",
        "waive agents:debugging Testing": "agents:debugging",
        "away": "unattended",
        "back": "attended",
        "slot a.py Look": "slot",
        "release --session bench": "",
        "prune --before 1y": "",
    }
    once = {
        "loop --tasks tasks.md --judge 'test -f made' --agent 'touch made'": "Proven",
        f"propose 'Name each queue.' {answers}": "name-each-queue",
        "review --json": "Name each queue",
        "rename agents:debugging agents:debuggers": "Changed",
        "scaffold": "progress.md",
        "init": "cos.toml",
        "uninstall claude-code": "Changed",
    }
    for line, expected in (repeated | once).items():
        words = shlex.split(line)
        yield Job(words[0], ["cos", *words], runs=1 if line in once else 3, expect=expected)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=200_000)
    parser.add_argument("--agent-files", type=int, default=300)
    parser.add_argument("--real", type=speed.absolute, help="a repository, in place of --files")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        small, large = (Workplace(Path(temporary).resolve() / name / "project") for name in "ab")
        generate(small, 200, 3)
        if args.real:
            clone(large, args.real, args.agent_files)
        else:
            generate(large, args.files, args.agent_files)
        add_checks_and_commit(small)
        add_checks_and_commit(large)
        speed.print_row(["Job", "Small", "Large"])
        print("|---|---|---|")
        for suite in (hook_jobs, night_jobs, command_jobs):
            for pair in zip(suite(small), suite(large), strict=True):
                speed.print_row([pair[0].name, *map(speed.cell, measure([small, large], pair))])


if __name__ == "__main__":
    main()
