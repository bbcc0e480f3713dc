"""Commands for unattended runs."""

import os
import signal
from typing import Annotated

from typer import Argument, Option

from cos import project
from cos.cli.options import AsJson
from cos.cli.setup import HostName
from cos.model import UsageError, count, seconds
from cos.terminal import print_json, say

# git sets these for its hooks and aliases. They would lead the loop's git to the person's index.
_GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def _seconds(text: str) -> float:
    length = seconds(text)
    if not length:
        raise UsageError(f"{text} is no length of time", "write one such as 90s, 20m or 8h")
    return length


def loop(
    host_arguments: Annotated[
        list[str] | None,
        Argument(metavar="HOST-OPTION", help="What follows `--` is passed to the host."),
    ] = None,
    tasks: Annotated[
        str, Option(metavar="FILE", help="A JSON task list or a Markdown checklist.")
    ] = "",
    judge: Annotated[
        str, Option(metavar="CMD", help="Exits 0 when the task in $COS_TASK is done.")
    ] = "",
    host: Annotated[
        HostName | None, Option(case_sensitive=False, help="The host whose agent works.")
    ] = None,
    agent: Annotated[
        str,
        Option(metavar="CMD", help="Instead, a command that reads the prompt on standard input."),
    ] = "",
    evaluator: Annotated[str, Option(metavar="CMD", help="A second agent that may veto.")] = "",
    setup: Annotated[
        str | None,
        Option(metavar="CMD", help="Runs before each agent and judge.", show_default="init.sh"),
    ] = None,
    editable: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Tests or files of the judge's that the agent may change."),
    ] = None,
    max_iterations: Annotated[int, Option(min=1, metavar="N", help="The most rounds.")] = 50,
    max_time: Annotated[str, Option(metavar="TIME", help="For the whole run.")] = "10h",
    timeout: Annotated[str, Option(metavar="TIME", help="For one agent, judge or script.")] = "45m",
    attempts: Annotated[
        int, Option(min=1, metavar="N", help="Rounds on one task before it is blocked.")
    ] = 3,
    max_idle: Annotated[
        int, Option(min=1, metavar="N", help="Rounds in a row that change nothing.")
    ] = 7,
    worktree: Annotated[
        bool,
        Option("--worktree", help="Leave the work on the loop's branch, even in a clean tree."),
    ] = False,
    merge: Annotated[
        bool,
        Option("--merge", help="Bring the finished work into your files, and keep your changes."),
    ] = False,
    stop: Annotated[
        bool, Option("--stop", help="Ask the running loops to stop after their round.")
    ] = False,
    json_: AsJson = False,
) -> int:
    """Work through a task list unattended. Only the judge makes a task done; exits 0 when all are.

    Example: `cos loop --tasks tasks.md --judge 'make test' --host codex`
    """
    from cos.loop import plan, report, run

    for name in _GIT_LOCATIONS:
        os.environ.pop(name, None)
    home = project.find()
    if stop:
        is_running = run.ask_to_stop(home)
        say(
            "Each running loop stops after its round." if is_running else "No loop is running here."
        )
        return 0
    if merge:
        return _merge(home, tasks, json_)
    has_one_agent = bool(host) != bool(agent.strip())
    if not (tasks and judge.strip() and has_one_agent) or (host_arguments and not host):
        raise UsageError(
            "the loop needs --tasks, --judge, and either --host or --agent", "see `cos loop --help`"
        )
    if not all(path.strip() for path in editable or ()):
        raise UsageError("--editable is empty", "name a file, a folder or a glob")
    worker: plan.HostAgent | plan.CommandAgent = plan.CommandAgent(agent)
    if host:
        worker = plan.HostAgent(host, tuple(host_arguments or ()))
    asked = plan.Plan(
        tasks=os.path.realpath(tasks),
        judge=judge,
        agent=worker,
        evaluator=evaluator,
        setup=plan.setup_command(home) if setup is None else setup,
        editable=tuple(map(os.path.realpath, editable or ())),
        keeps_apart=worktree,
        limits=plan.Limits(
            rounds=max_iterations,
            attempts=attempts,
            idle_rounds=max_idle,
            seconds=_seconds(max_time),
            command_seconds=_seconds(timeout),
        ),
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    running = run.Loop(home, asked, say)
    running.run()
    found = report.report(running)
    if json_:
        print_json(found)
    else:
        print(report.as_text(found))
    return 0 if found["passed"] else 1


def _merge(home: project.Project, tasks: str, as_json: bool) -> int:
    from cos.loop import handover
    from cos.loop.branch import Branch

    if not tasks:
        raise UsageError("--merge needs --tasks", "name the list on which the loop worked")
    branch = Branch(home, os.path.realpath(tasks))
    paths = handover.merge(branch, say)
    if as_json:
        print_json({"changed": paths})
    elif paths:
        say(f"Merged {branch.name}: {count(len(paths), 'file')} changed.")
    else:
        say("No loop on this list has left work to merge into this branch.")
    for note in branch.notes_on_other_work():
        say(note)
    return 0


def scaffold(json_: AsJson = False) -> None:
    """Write a task list, a progress file and a set-up script, where there are none."""
    from cos.loop.scaffold import scaffold as write

    tasks, written = write(project.find())
    if json_:
        print_json({"written": written})
        return
    for name in written:
        say(f"Wrote {name}")
    say(f"Fill in {tasks}, and run:")
    say(f"  cos loop --tasks {tasks} --judge 'make test' --host HOST")
