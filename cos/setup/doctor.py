"""`cos doctor`: for each host, whether the hooks are configured, trusted and seen firing."""

from __future__ import annotations

import json
import os
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from cos import hosts
from cos.authoring.check import problems
from cos.files import read_text
from cos.hosts.log import dig, row_of
from cos.model import CosError, count, some
from cos.project import Project, within
from cos.setup import codex_format, pi_extension, places
from cos.setup.codex_trust import listed_hooks
from cos.setup.places import HostName, Scope
from cos.setup.settings_file import SettingsFile, is_ours
from cos.store import agents
from cos.store.index import Index
from cos.store.ledger import Ledger
from cos.terminal import ago


@dataclass(frozen=True)
class Finding:
    subject: str
    check: str
    result: Literal["yes", "no", "not yet", "unknown", "unused"]
    detail: str
    fix: str = ""


def examine(project: Project) -> list[Finding]:
    findings = list(_project(project))
    for host in HostName:
        findings += examine_host(project, host)
    if all(finding.result == "unused" for finding in findings if finding.check == "configured"):
        findings.append(
            Finding("project", "hooks", "no", "no host has cos hooks", "cos install HOST")
        )
    return findings


def examine_host(project: Project, host: HostName) -> list[Finding]:
    findings = []
    for check in (_configured, _trusted, _firing):
        try:
            findings.append(check(project, host))
        except CosError as error:
            findings.append(Finding(host, check.__name__[1:], "no", error.message, error.remedy))
        if findings[0].result == "unused":
            seen = _firing(project, host) if os.path.exists(project.ledger) else findings[0]
            if seen.result == "yes":
                return [
                    Finding(
                        host, "configured", "unknown", "in no settings file; perhaps by a plugin"
                    ),
                    seen,
                ]
            break
    return findings


def _project(project: Project) -> Iterator[Finding]:
    try:
        index = Index(project)
        number = index.column("SELECT count(*) FROM rules")[0]
        errors = [problem for problem in problems(index) if problem.severity == "error"]
        if errors:
            first = errors[0]
            detail = f"{count(len(errors), 'error')}: {first.file}:{first.line}: {first.message}"
            yield Finding("project", "rules", "no", detail, "cos check")
        elif not number:
            detail = "there are none, so there is no gate"
            yield Finding("project", "rules", "no", detail, "cos adopt, or cos init")
        else:
            yield Finding("project", "rules", "yes", count(number, "rule"))
        if ledger := Ledger.existing(project):
            with ledger:
                yield Finding("project", "ledger", "yes", project.ledger)
    except CosError as error:
        yield Finding("project", "state", "no", error.message, error.remedy)
    if os.path.exists(project.crash_log):
        detail = f"a hook crashed {ago(os.path.getmtime(project.crash_log))}"
        yield Finding(
            "project", "hooks", "no", detail, f"report {project.crash_log}, then delete it"
        )


def _configured(project: Project, host: HostName) -> Finding:
    paths = {places.settings_path(project, host, scope): scope for scope in reversed(Scope)}
    if host is HostName.pi:
        return _extension(paths)
    files = [SettingsFile(path) for path in paths]
    ours = [file for file in files if any(file.our_handlers())]
    if not ours:
        return Finding(host, "configured", "unused", "no cos hooks", f"cos install {host}")
    handlers = [pair for file in ours for pair in file.our_handlers()]
    scope = paths[ours[0].path]
    again = f"cos install {host}" + f" --scope {scope}" * (scope is not Scope.project)
    starts = [handler["command"] for event, handler in handlers if event == "SessionStart"]
    programs = {shlex.split(handler["command"])[0] for _, handler in handlers}
    if missing := json.loads(places.manifest(host))["hooks"].keys() - {
        event for event, _ in handlers
    }:
        return Finding(host, "configured", "no", f"no hook for {some(sorted(missing))}", again)
    if gone := [program for program in programs if not shutil.which(program)]:
        return Finding(
            host, "configured", "no", f"the hooks call {gone[0]}, which is not found", again
        )
    if len(set(starts) if host is HostName.claude_code else starts) > 1:
        detail = f"every hook runs twice: see {some(file.path for file in ours)}"
        return Finding(host, "configured", "no", detail, f"cos uninstall {host} --scope {scope}")
    for file in files:
        if file.data.get("disableAllHooks") is True:
            return Finding(
                host, "configured", "no", f"{file.path} sets disableAllHooks", "remove that setting"
            )
        if host is HostName.codex and (repairs := codex_format.repairs(file)):
            return Finding(
                host,
                "configured",
                "no",
                f"Codex discards {file.path}",
                "; ".join(repairs),
            )
    if (
        host is HostName.codex
        and scope is not Scope.user
        and not os.path.isdir(project.path(".codex"))
    ):
        return Finding(
            host, "configured", "no", "this worktree has no .codex folder", "mkdir .codex"
        )
    return Finding(host, "configured", "yes", some(file.path for file in ours))


def _extension(paths: dict[str, Scope]) -> Finding:
    installed = {path: program for path in paths if (program := pi_extension.program(path))}
    for path, program in installed.items():
        if not shutil.which(program) or read_text(path) != pi_extension.source(program):
            detail = f"{path} is from another cos"
            return Finding(
                HostName.pi, "configured", "no", detail, f"cos install pi --scope {paths[path]}"
            )
    if not installed:
        return Finding(HostName.pi, "configured", "unused", "no cos extension", "cos install pi")
    return Finding(HostName.pi, "configured", "yes", some(installed))


def _pi_trust(project: Project) -> Finding:
    folder = hosts.named(HostName.pi).user_folder()
    saved, settings = (
        _json(os.path.join(folder, name)) for name in ("trust.json", "settings.json")
    )
    nearest = max((path for path in saved if within(project.root, path)), key=len, default="")
    for_user = os.path.exists(places.settings_path(project, HostName.pi, Scope.user))
    if for_user or saved.get(nearest, settings.get("defaultProjectTrust") == "always") is True:
        return Finding(
            HostName.pi,
            "trusted",
            "yes",
            "installed for the user" if for_user else nearest or "by default",
        )
    return Finding(
        HostName.pi,
        "trusted",
        "no",
        "Pi skips this folder's extensions",
        "start `pi` here and run /trust",
    )


def _json(path: str) -> dict[str, object]:
    return row_of(read_text(path, limit=None).encode()) if os.path.exists(path) else {}


def _trusted(project: Project, host: HostName) -> Finding:
    program = shutil.which(places.PROGRAMS[host])
    if program is None:
        return Finding(host, "trusted", "unknown", f"`{places.PROGRAMS[host]}` is not on PATH")
    if host is not HostName.codex:
        return _pi_trust(project) if host is HostName.pi else _claude_trust(project)
    hooks = [hook for hook in listed_hooks(program, project.root)["hooks"] if is_ours(hook)]
    if not hooks:
        fix = "start `codex` here and trust the folder; and check that features.hooks is not false"
        return Finding(host, "trusted", "no", "Codex does not load the hooks", fix)
    if any(
        hook["trustStatus"] not in ("trusted", "managed") or not hook.get("enabled", True)
        for hook in hooks
    ):
        detail = "Codex skips hooks that are new, changed or switched off"
        return Finding(host, "trusted", "no", detail, "start `codex` here and trust the hooks")
    return Finding(host, "trusted", "yes", count(len(hooks), "hook"))


def _claude_trust(project: Project) -> Finding:
    path = os.path.join(
        os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"), ".claude.json"
    )
    known = _json(path).get("projects")
    for folder, entry in known.items() if isinstance(known, dict) else ():
        if dig(entry, "hasTrustDialogAccepted") and any(
            within(root, folder) for root in places.checkouts(project)
        ):
            return Finding(HostName.claude_code, "trusted", "yes", folder)
    fix = "start `claude` here and trust the folder (`claude -p` does not ask)"
    return Finding(
        HostName.claude_code, "trusted", "not yet", "the folder has not been trusted", fix
    )


def _firing(project: Project, host: HostName) -> Finding:
    ledger = Ledger.existing(project)
    seen = agents.last_seen(ledger, host.value) if ledger else None
    if seen is None:
        return Finding(
            host,
            "firing",
            "not yet",
            "no event has arrived",
            f"start `{places.PROGRAMS[host]}` here",
        )
    return Finding(host, "firing", "yes", f"last event {ago(seen)}")
