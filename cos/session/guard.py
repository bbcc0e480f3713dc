"""A tool is about to run: deny it while the rules that govern it have not reached the model."""

from __future__ import annotations

import json
import os

from cos import project
from cos.continuity import blocked
from cos.delivery import gate
from cos.events import Shell
from cos.model import Loading, Open, Overflow, Raised, Task, Via, Waiting, some
from cos.session import audit, proof, sharing
from cos.session.visit import Visit
from cos.store.index import EACH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.shell.script import Script

_SAME_STEP = (
    "This edit was sent before you could read the rules that `cos anchor` loads. "
    "Run `cos anchor` on its own, read what it returns, and send the edit again in a later step."
)


def before_tool(visit: Visit, written: list[str], script: Script | None) -> None:
    _guard(visit, written, script)
    if (
        visit.denial
        and isinstance(visit.event.what, Shell)
        and "anchor" in visit.event.what.command
    ):
        visit.mark(denied=(*visit.agent.marks.denied[-9:], visit.event.call))


def _guard(visit: Visit, written: list[str], script: Script | None) -> None:
    if visit.host.self_compacts:
        from cos.session.course import must_compact

        if denial := must_compact(visit):
            visit.denial = denial
            return
    paths = list(
        dict.fromkeys(name for path in written if (name := _name(visit, path)) is not None)
    )
    if _forbidden(visit, written, paths, script):
        return
    commands = _governed_commands(visit, script) if script else {}
    anchors = _note_anchors(visit, script) if script else False
    if paths or commands:
        _judge(visit, paths, commands, anchors)
    if anchors and not visit.denial and visit.host.batches and isinstance(visit.gate, Open):
        visit.mark(announced=True)
    if script and script.opaque and not visit.denial:
        audit.call_started(visit)


def _forbidden(visit: Visit, written: list[str], paths: list[str], script: Script | None) -> bool:
    """What no delivery of rules would make right."""
    subject, reason, why = "", "unattended", ""
    if visit.is_alone or script:
        from cos.session.unattended import refusal

        subject, why = refusal(visit, written, script)
    if not why:
        reason, (subject, why) = "claimed", sharing.trespass(visit, paths)
    if why and visit.settings.gate_mode == "enforce":
        visit.denial = f"cos: {why}"
        visit.note("denial", subject, reason)
    else:
        visit.tell(why and f"cos: {why}")
    return bool(visit.denial)


def _name(visit: Visit, path: str) -> str | None:
    folder, last = os.path.split(path)
    if not last.isprintable() and len(last) == 1 and visit.project.relative(folder) != ".":
        path = folder  # The command does not spell out which files below it.
    name = visit.project.relative(path)
    return name + "/" if name is not None and os.path.isdir(path) else name


def _governed_commands(visit: Visit, script: Script) -> dict[str, str]:
    """Rule ids to the first words by which they govern a command in the script."""
    from cos.shell.programs import git_words

    found: dict[str, str] = {}
    for command in script.commands[:100]:
        program, *arguments = command.words
        words = [program, *(git_words(arguments)[1] if program == "git" else arguments)]
        found.update(visit.index.commanding(" ".join(words[:12]).encode(errors="replace").decode()))
    return found


def _note_anchors(visit: Visit, script: Script) -> bool:
    """Whether the script loads rules. A subagent's shell does not know whose it is, so its call is told."""
    what = visit.event.what
    if not (isinstance(what, Shell) and "anchor" in what.command):
        return False
    from cos.session.orders import calls_in

    calls = [
        call
        for call in calls_in(script)
        if call.name == "anchor" and not {"--dry-run", "--help"} & {*call.words}
    ]
    if (
        visit.who.is_subagent
        and not visit.host.agent_variable
        and visit.who.agent.replace("-", "").isalnum()
    ):
        data = what.command.encode(errors="replace")
        for end in sorted(
            {call.end for call in calls if call.end and "--pin" not in call.words}, reverse=True
        ):
            data = data[:end] + f" --agent {visit.who.agent}".encode() + data[end:]
            visit.command = data.decode()
    return any(project.find(call.cwd).state == visit.project.state for call in calls)


def _judge(visit: Visit, paths: list[str], commands: dict[str, str], anchors: bool) -> None:
    rule_files = [path for path in paths if visit.is_rule_file(path)]
    changing = f"an agent (session {visit.who.session}) is changing {some(rule_files)}"
    if rule_files == paths and not commands and _corpus_is_broken(visit):
        visit.note("edit", paths[0], "repair")
        visit.tell_user(changing)
        return
    was_open = isinstance(visit.gate, Open)
    reason, why = _obstacle(visit, paths, commands, anchors)
    if reason and visit.settings.gate_mode == "enforce":
        visit.denial = f"cos: {why}"
        visit.note("denial", paths[0] if paths else min(commands.values()), reason)
        return
    if reason and was_open:
        visit.tell(f"cos: {why}")
    for path in paths:
        visit.note("early-edit" if reason else "edit", path, reason)
    if paths:
        blocked.clear(visit.project, visit.who.session)
    if not reason:
        visit.mark(rounds=0)
        visit.used("governed", _with_text(visit, [*_governors(visit, paths), *commands]))
    if rule_files:
        visit.tell_user(changing)


def _with_text(visit: Visit, governors: list[str]) -> list[str]:
    """The governing rules that the agent holds. One that is only a title governs through its children."""
    found, level = set(), governors
    while level := [rule for rule in level if rule in visit.held and rule not in found]:
        found.update(level)
        titles = visit.index.column(
            f"SELECT children FROM rules WHERE id IN {EACH} AND size = 0", json.dumps(level)
        )
        level = "".join(titles).split()
    return sorted(found)


def _corpus_is_broken(visit: Visit) -> bool:
    from cos.authoring.check import has_errors

    visit.index.refresh()
    return has_errors(visit.index)


def _obstacle(
    visit: Visit, paths: list[str], commands: dict[str, str], anchors: bool
) -> tuple[str, str]:
    """Why the call must wait, as a word for the ledger and as text for the model. Empty if it need not."""
    if not visit.gated:
        return "", ""
    if anchors or visit.agent.marks.announced:
        return "same-step", _SAME_STEP
    _catch_up(visit)
    lacking = (
        _lacking(visit, paths, commands) if not isinstance(visit.gate, Loading) or not paths else []
    )
    if not (paths or lacking):
        return "", ""
    if lacking and isinstance(visit.gate, Open | Waiting):
        from cos.session import sending

        governed = tuple(path for path in paths if _governors(visit, [path]))
        task = gate.extended(
            visit.gate.task, Task(paths=governed, commands=tuple(commands.values()))
        )
        sending.send(visit, "late", task, named=tuple(lacking))
        subject = some([*governed, *(f"`{words}`" for words in commands.values())])
        return (
            "late",
            f"{subject} is governed by rules that you lack. {_target(task)}{_pages(visit)}",
        )
    match visit.gate:
        case Open():
            return "", ""
        case Raised():
            from cos.delivery.briefing import unanchored

            return "unanchored", unanchored(visit.cos, paths)
        case Loading(task):
            return "loading", f"your rules have not all reached you. {_target(task)}{_pages(visit)}"
        case Waiting(task):
            return (
                "waiting",
                f"edits wait for the user's reply. Run nothing: show them the target, and stop. {_target(task)}",
            )
        case Overflow(task):
            from cos.delivery.briefing import overflow

            return "overflow", overflow(task)


def _catch_up(visit: Visit) -> None:
    """What changed with no event of its own: a parent anchored, the user left, or rewound."""
    if isinstance(visit.gate, Raised) and visit.who.is_subagent:
        from cos.session.start import inherit

        inherit(visit)
    proof.check_approval(visit)
    if isinstance(visit.gate, Waiting) and (visit.is_alone or not visit.host.attended(visit.event)):
        visit.change(gate=gate.replied(visit.gate))
    if visit.task and not isinstance(visit.gate, Overflow):
        lost_pages = isinstance(visit.gate, Loading) and proof.pending_delivery(visit) is None
        if proof.notice_rewind(visit) or lost_pages:
            from cos.session import sending

            sending.send(visit, "restore", visit.task)


def _governors(visit: Visit, paths: list[str]) -> list[str]:
    return [rule for path in paths for rule in visit.index.governing(path)]


def _lacking(visit: Visit, paths: list[str], commands: dict[str, str]) -> list[str]:
    """The governing rules that lead to something the agent does not hold."""
    absent = [
        rule
        for rule in dict.fromkeys([*_governors(visit, paths), *commands])
        if rule not in visit.held
    ]
    if not absent:
        return []
    from cos.delivery.closure import Walk

    walk = Walk(
        visit.index, visit.is_alone
    )  # A withheld or retired rule is never held, so ask what it brings.
    walk.follow([(rule, Via("path")) for rule in absent])
    return absent if any(rule.id not in visit.held for rule in walk.rules) else []


def _target(task: Task) -> str:
    return f"Your target stays: {task.target[:2000]}\n" if task.target else ""


def _pages(visit: Visit) -> str:
    from cos.session import sending

    pending = gate.pending_of(visit.gate)
    assert pending
    if set(pending.pushed) >= set(pending.missing):
        if cells := visit.host.open_scripts(visit.event, pending.offset):
            return f"A script from before them may still run. Call `wait` on cell {some(cells)}, then try again."
        lead = "They were sent after you wrote this call. Read them, and try again in a new step."
        return f"{lead} Only if they are not there: {sending.commands(visit, list(pending.missing), 8_000)}\n"
    return (
        f"{sending.commands(visit, list(pending.missing), 8_000)}\nRead the result, then try again."
    )
