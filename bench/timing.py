"""CPU time and peak memory of whole processes, as ratios to a bare interpreter start in the same run."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

BIN = Path(sys.executable).parent
# A child's peak memory starts at its parent's, so a small process starts each job.
_LAUNCHER = """
import os, sys
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 1, 2)])
usage = os.wait4(child, 0)[2]
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""


@dataclass
class Job:
    name: str
    command: list
    folder: Path
    stdin: str | Callable[[], str] = ""
    before: Callable[[], object] = lambda: None
    env: dict = field(default_factory=dict)
    runs: int = 11
    expect: str = ""  # Must be in the output: a job that failed early would look fast.


def environment(folder: Path) -> dict:
    """A scratch HOME beside the project, and nothing of an agent's session."""
    passed = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_"))}
    home = {"HOME": str(folder.parent), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    return passed | home | {"LANG": "C.UTF-8", "DO_NOT_TRACK": "1"}


def once(job: Job) -> tuple[float, float, str]:
    """CPU seconds, peak MB and output."""
    job.before()
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as printed:
        given.write(job.stdin() if callable(job.stdin) else job.stdin)
        given.seek(0)
        env = environment(job.folder) | job.env
        command = [sys.executable, "-ISc", _LAUNCHER, *job.command]
        done = subprocess.run(
            command, cwd=job.folder, env=env, stdin=given, stdout=printed, stderr=subprocess.PIPE
        )
        cpu, peak = map(float, done.stderr.split())
        printed.seek(0)
        output = printed.read(2_000_000)
    if job.expect not in output or "Traceback" in output or "gate is off" in output:
        raise SystemExit(f"{job.name} did not do its job:\n{output[-1500:]}")
    return cpu, peak / (2**20 if sys.platform == "darwin" else 2**10), output


def measure(job: Job) -> str:
    """One table cell. Each run of the job follows a bare start, so that both meet the same load."""
    bare = Job("bare", [sys.executable, "-c", "pass"], job.folder)
    if job.runs > 1:
        once(job)
    starts = range(max(1, 9 // job.runs))
    pairs = [
        (statistics.median(once(bare)[0] for _ in starts), once(job)[:2]) for _ in range(job.runs)
    ]
    cpu = statistics.median(cpu for _, (cpu, _) in pairs)
    ratio = cpu / statistics.median(start for start, _ in pairs)
    return f"{ratio:.1f}x, {cpu * 1000:,.0f} ms, {max(peak for _, (_, peak) in pairs):.0f} MB"
