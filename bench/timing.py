"""CPU time and peak memory of whole processes, beside a bare interpreter start in the same run."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
# A child's peak memory starts at its parent's, so a small process starts each job.
_LAUNCHER = """
import os, sys
errors_to_output = [(os.POSIX_SPAWN_DUP2, 1, 2)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=errors_to_output)
usage = os.wait4(child, 0)[2]
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
"""
_PEAK_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10
_LEAST_BARE_STARTS = 9


@dataclass
class Job:
    name: str
    command: list
    stdin: str = ""
    before: Callable[[], object] = lambda: None  # Runs ahead of each run, and is not timed.
    env: dict = field(default_factory=dict)
    runs: int = 11
    expect: str = ""  # Must be in the output: a job that failed early would look fast.


class Run(NamedTuple):
    cpu: float  # Seconds.
    peak: float  # MB.
    output: str


class Timing(NamedTuple):
    cpu: float
    peak: float
    bare_starts: float  # The CPU time, as a multiple of a bare start's.


@dataclass(frozen=True)
class Workplace:
    """A project, and the folder of the `cos` that runs in it."""

    folder: Path
    bin: Path = BIN

    def run(self, job: Job) -> Run:
        job.before()
        env = environment(self.folder, self.bin) | job.env
        command = [sys.executable, "-ISc", _LAUNCHER, *job.command]
        with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as printed:
            given.write(job.stdin)
            given.seek(0)
            streams = {"stdin": given, "stdout": printed, "stderr": subprocess.PIPE}
            done = subprocess.run(command, cwd=self.folder, env=env, **streams)
            printed.seek(0)
            output = printed.read(2_000_000)
        if job.expect not in output or "Traceback" in output or "gate is off" in output:
            raise SystemExit(f"{job.name} did not do its job with {self.bin}:\n{output[-1500:]}")
        cpu, peak = map(float, done.stderr.split())
        return Run(cpu, peak / _PEAK_UNITS_PER_MB, output)

    def cos(self, *words, **options) -> str:
        """A step that prepares a job."""
        return self.run(Job(words[0], ["cos", *words], **options)).output


def environment(folder: Path, bin: Path = BIN) -> dict:
    """A scratch HOME beside the project, and nothing of an agent's session."""
    env = {
        "HOME": str(folder.parent),
        "PATH": f"{bin}{os.pathsep}{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
    }
    for name, value in os.environ.items():
        if name.startswith(("HF_", "SSL_")):  # The embedding model may have to be downloaded.
            env[name] = value
    return env


def measure(places: list[Workplace], jobs: list[Job]) -> list[Timing]:
    """Time one job in each place. They and the bare starts take turns, to meet the same load."""
    bare = Job("bare", [sys.executable, "-c", "pass"])
    rounds = jobs[0].runs
    contestants = [(place, job, []) for place, job in zip(places, jobs, strict=True)]
    if rounds > 1:
        for place, job, _ in contestants:
            place.run(job)  # This warms the caches.
    starts = []
    for _ in range(rounds):
        for _ in range(max(1, _LEAST_BARE_STARTS // rounds)):
            starts.append(places[0].run(bare).cpu)
        for place, job, runs in contestants:
            runs.append(place.run(job))
    timings = []
    for _, _, runs in contestants:
        cpu = statistics.median(run.cpu for run in runs)
        peak = max(run.peak for run in runs)
        timings.append(Timing(cpu, peak, cpu / statistics.median(starts)))
    return timings
