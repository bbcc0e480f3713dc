"""`cos doctor`: for each host, whether the hooks are configured, trusted and seen firing."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cos import hosts
from cos.authoring.check import agent_files, problems
from cos.hosts.base import Host
from cos.hosts.installing.base import Answer, Result
from cos.model import CosError, count
from cos.project import Project
from cos.setup import versions
from cos.store import agents, census
from cos.store.index import Index
from cos.store.ledger import Ledger
from cos.terminal import ago


@dataclass(frozen=True)
class Finding:
    subject: str
    check: str
    result: Result
    detail: str
    fix: str = ""


def examine(project: Project) -> list[Finding]:
    findings = list(_examine_project(project))
    for name in hosts.NAMES:
        findings += examine_host(project, name)
    results = {finding.result for finding in findings if finding.check == "configured"}
    if results == {"unused"}:
        detail = "no host has cos hooks"
        findings.append(Finding("project", "hooks", "no", detail, "cos install HOST"))
    return findings


def examine_host(project: Project, name: str) -> list[Finding]:
    host = hosts.named(name)
    configured = _ask(host, "configured", host.diagnosis(project).configured)
    firing = _ask(host, "firing", lambda: _firing(project, host))
    if configured.result != "unused":
        findings = [configured, _ask(host, "trusted", lambda: _trusted(project, host)), firing]
        if program := shutil.which(host.program):
            findings.append(_ask(host, "version", lambda: versions.check(host, program)))
        return findings
    if firing.result == "yes":
        detail = "in no settings file: they were removed, or come from a plugin"
        return [Finding(host.name, "configured", "unknown", detail), firing]
    return [configured]


def _ask(host: Host, check: str, question: Callable[[], Answer]) -> Finding:
    try:
        answer = question()
    except CosError as error:
        return Finding(host.name, check, "no", error.message, error.remedy)
    return Finding(host.name, check, answer.result, answer.detail, answer.fix)


def _trusted(project: Project, host: Host) -> Answer:
    program = shutil.which(host.program)
    if program is None:
        return Answer("unknown", f"`{host.program}` is not on PATH")
    return host.diagnosis(project).trusted(program)


def _firing(project: Project, host: Host) -> Answer:
    ledger = Ledger.existing(project)
    if ledger:
        seen = agents.last_seen(ledger, host.name)
        if seen is not None:
            return Answer("yes", f"last event {ago(seen)}")
    return Answer("not yet", "no event has arrived", f"start `{host.program}` here")


def _examine_project(project: Project) -> Iterator[Finding]:
    try:
        index = Index(project)
        yield _rules(index)
        for line in agent_files.not_read(index):
            yield Finding("project", "not read", "unused", line)
        ledger = Ledger.existing(project)
        if ledger:
            with ledger:  # Taking the lock shows that it can be written.
                yield Finding("project", "ledger", "yes", project.ledger)
    except CosError as error:
        yield Finding("project", "state", "no", error.message, error.remedy)
    if os.path.exists(project.crash_log):
        detail = f"a hook crashed {ago(os.path.getmtime(project.crash_log))}"
        fix = f"report {project.crash_log}, then delete it"
        yield Finding("project", "hooks", "no", detail, fix)


def _rules(index: Index) -> Finding:
    errors = [problem for problem in problems(index) if problem.severity == "error"]
    if errors:
        first = errors[0]
        detail = f"{count(len(errors), 'error')}: {first.file}:{first.line}: {first.message}"
        return Finding("project", "rules", "no", detail, "cos check")
    number = census.rule_count(index)
    if not number:
        detail = "there are none, so there is no gate"
        return Finding("project", "rules", "no", detail, "write an AGENTS.md, or cos init")
    return Finding("project", "rules", "yes", count(number, "rule"))
