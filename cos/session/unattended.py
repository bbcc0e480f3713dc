"""While nobody watches, creation is closed: trial rules are withdrawn, and what governs the agent stays as it is."""

from __future__ import annotations

import os

from cos import hosts
from cos.continuity import state
from cos.delivery import gate
from cos.events import Shell
from cos.model import some, withheld_when_unattended
from cos.project import CONFIG, user_config, within
from cos.session.visit import Visit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.shell.script import Script

_REWRITING = ("adopt", "freeze", "init", "install", "prune", "rename", "uninstall")
_FOR_PERSONS = ("back", "review")
_PROPOSE = "Offer a change of rule with `{cos} propose`, and leave anything else as a `{cos} state --question`."


def refusal(visit: Visit, written: list[str], script: Script | None) -> tuple[str, str]:
    """What is refused, and the denial; both empty if nothing is."""
    if script and isinstance(visit.event.what, Shell) and "cos" in visit.event.what.command:
        from cos.session.orders import calls_in

        for call in (
            call for call in calls_in(script) if not {"--help", "--dry-run"} & set(call.words)
        ):
            if call.name in _FOR_PERSONS or (visit.is_alone and call.name in _REWRITING):
                return (
                    f"cos {call.name}",
                    f"`cos {call.name}` is for a person. {_PROPOSE.format(cos=visit.cos)}",
                )
    fixed = _fixed_paths(visit) if visit.is_alone and written else []
    for path in written if fixed else ():
        real = os.path.realpath(path)
        holds_one = os.path.exists(real) and any(within(one, real) for one in fixed)
        if visit.is_rule_file(real) or holds_one or any(within(real, one) for one in fixed):
            name = visit.project.relative(path) or path
            return (
                name,
                f"{name} cannot be changed in an unattended run. {_PROPOSE.format(cos=visit.cos)}",
            )
    return "", ""


def _fixed_paths(visit: Visit) -> list[str]:
    project = visit.project
    paths = [user_config(), project.state, *visit.settings.personal]
    paths += map(
        project.path, (CONFIG, state.CURRENT, state.TASKS, *(set(visit.settings.rules) - {"."}))
    )
    for host in map(hosts.named, hosts.NAMES):
        folders = (host.user_folder(), project.path(host.project_folder))
        paths += [os.path.join(folder, name) for folder in folders for name in host.hook_settings]
    return [os.path.realpath(path) for path in paths if not within(project.root, path)]


def announce(visit: Visit) -> None:
    """The user has run `cos away` or `cos back` since this agent last heard."""
    from cos.session import sending

    visit.mark(away=bool(visit.agent.away))
    if visit.agent.away:
        held = visit.index.rules(visit.held, unattended=True)
        lines = [
            "cos: the user is away, and this session is now unattended. Nobody will answer or approve."
        ]
        if withdrawn := [rule.id for rule in held if withheld_when_unattended(rule.tags)]:
            lines.append(
                f"These rules are withdrawn, so do not act on them: {some(withdrawn, 120)}."
            )
        if cut := [rule.id for rule in held if rule.claims_withheld]:
            lines.append(f"So are the [try] and [useful] items in: {some(cut, 40)}.")
        visit.tell("\n".join(lines))
        if pending := gate.pending_of(visit.gate):
            sending.recut(visit, pending)
            sending.offer(visit, "The pages that you still need have changed.")
    else:
        from cos.delivery.closure import closure

        visit.tell("cos: the user is back. The [try] and [useful] rules hold again.")
        task = visit.task
        if task and any(
            visit.held.get(rule.id, [""])[0] != rule.hash
            for rule in closure(visit.index, task).rules
        ):
            sending.send(visit, "restore", task)
            sending.offer(visit, "Some of them have not reached you, and edits wait for them.")
