"""What `cos install` says of a project's agent files: what it found, and what a host would miss."""

from __future__ import annotations

from collections import Counter

from cos.authoring.check.agent_files import not_read
from cos.delivery import by_host
from cos.delivery.closure import closure
from cos.events import Event, Start
from cos.hosts.base import Host
from cos.model import EVERY_FILE, Rule, Task, count, size_of, some
from cos.project import Project
from cos.store.index import Index


def summary(project: Project, host: Host) -> list[str]:
    """This also compiles the rules, so that the first session need not wait for that."""
    everything = Index(project)
    note = everything.note("agent files")
    if not note:
        return []
    index = Index(project, audience=host.audience())
    index.notice([EVERY_FILE])
    rules = [rule for rule in index.outlines() if rule.source == "agent-file"]
    own_note = index.note("agent files")
    chosen = own_note.get("chosen", [])
    lines = []
    if rules:
        size = sum(rule.size for rule in rules)
        lines.append(
            f"Found {count(len(chosen), 'agent file')} for {host.title}, with "
            f"{count(len(rules), 'rule')} in {size:,} bytes. They stay as they are."
        )
        lines += _missed(index, host, rules)
    given = {*chosen, *own_note.get("covered", [])}
    others = Counter(tool for name, tool in note["found"].items() if name not in given)
    if others:
        listed = some(f"{number} for {tool}" for tool, number in others.most_common())
        lines.append(f"Files that {host.title} does not get: {listed}.")
        lines.append(_how_to_give_them(index, note["found"].keys() - given))
    if faulty := everything.unread_files():
        lines.append(f"Not read: {some(faulty, 3)}; `cos check` says why.")
    return lines + [f"Not read: {line}." for line in not_read(everything)]


def _how_to_give_them(index: Index, names: set[str]) -> str:
    remedy = "`cos adopt --dry-run` lists them, and `cos adopt FILE...` gives some to all hosts."
    if any(name.endswith("/CLAUDE.md") for name in names) and not index.settings.share_claude_files:
        settings = "share_claude_files = true"
        if index.settings.rules and not index.rule_folders:
            settings += "\nrules = []  # The folder rules/ is not for cos."
        remedy += f" For the folders' CLAUDE.md files, start cos.toml with:\n{settings}"
    return remedy


def _missed(index: Index, host: Host, rules: list[Rule]) -> list[str]:
    start = Event("", "", "", index.project.root, "", "", "", 0, Start("startup"), heard=False)
    first = by_host.first_in(index, host, start, "")
    loaded = first.rules
    always = [rule for rule in closure(index, Task()).rules if rule.source == "agent-file"]
    missed = []
    lacking = [rule for rule in always if rule.id not in loaded]
    if lacking:
        files = some(dict.fromkeys(rule.file for rule in lacking), 3)
        size = sum(size_of(rule.text[first.heads.get(rule.id, 0) :]) for rule in lacking)
        missed.append(f"{size:,} bytes of {files} in every session")
    at_the_start = {rule.file for rule in always}
    scoped = {rule.file for rule in rules if rule.id not in loaded} - at_the_start
    if scoped:
        missed.append(
            f"the rules for some paths in {count(len(scoped), 'file')}{host.misses_paths}"
        )
    if always and host.misses_otherwise:
        missed.append(host.misses_otherwise)
    if not missed:
        return [f"{host.title} loads them all by itself, so cos only records that they arrive."]
    return [f"By itself {host.title} would miss what cos now brings:", *map("- {}".format, missed)]
