"""Commands for unattended runs."""

import os
import signal
from typing import Annotated

from typer import Argument, Option

from cos import project
from cos.commands.options import AsJson
from cos.model import UsageError, seconds
from cos.setup.places import HostName
from cos.terminal import print_json, say


def _seconds(text: str) -> float:
    if not (length := seconds(text)):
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
        str | None, Option(metavar="CMD", help="Runs before each round.", show_default="init.sh")
    ] = None,
    editable: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A file that the judge names and that the agent may change."),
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
        bool, Option("--worktree", help="Use a worktree even if the tree is clean.")
    ] = False,
    stop: Annotated[
        bool, Option("--stop", help="Ask the running loops to stop after their round.")
    ] = False,
    json_: AsJson = False,
) -> int:
    """Work through a task list unattended. Only the judge makes a task done; exits 0 when all are.

    Example: `cos loop --tasks tasks.md --judge 'make test' --host claude-code -- --permission-mode acceptEdits`
    """
    from cos.loop import morning, plan, run

    home = project.find()
    if stop:
        say(
            "Each running loop stops after its round."
            if run.ask_to_stop(home)
            else "No loop is running here."
        )
        return 0
    if not (tasks and judge.strip()) or bool(host) == bool(agent) or (host_arguments and not host):
        raise UsageError(
            "the loop needs --tasks, --judge, and either --host or --agent", "see `cos loop --help`"
        )
    name = home.relative(os.path.abspath(tasks))
    ignored = (
        name
        and home.git_top
        and project.git(home.root, "ls-files", "-oi", "--exclude-standard", "--", name)
    )
    name = name if name and not ignored else os.path.realpath(tasks)
    asked = plan.Plan(
        tasks=name,
        judge=judge,
        agent=plan.host_command(host, host_arguments or []) if host else agent,
        host=host or "",
        evaluator=evaluator,
        setup=plan.setup_command(home) if setup is None else setup,
        progress=plan.progress_file(home, name),
        editable=tuple(map(os.path.realpath, editable or ())),
        worktree=worktree,
        limits=plan.Limits(
            max_iterations, attempts, max_idle, _seconds(max_time), _seconds(timeout)
        ),
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    running = run.Loop(home, asked, say)
    running.run()
    found = morning.report(running)
    if json_:
        print_json(found)
    else:
        print(morning.as_text(found))
    return int(not found["passed"])


def scaffold(json_: AsJson = False) -> None:
    """Write a task list, a progress file and a set-up script, where there are none."""
    from cos.loop.scaffold import scaffold as write

    tasks, written = write(project.find())
    if json_:
        print_json({"written": written})
    else:
        say("".join(f"Wrote {name}\n" for name in written) + f"Fill in {tasks}, commit, and run:")
        say(f"  cos loop --tasks {tasks} --judge 'make test' --host HOST")
