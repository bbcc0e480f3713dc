"""From the arguments of `cos anchor` to a task. The command and the hook both read them here."""

from __future__ import annotations

from cos import arguments
from cos.delivery import roots as typed
from cos.model import AnchorCall, Task, UsageError
from cos.record import Record
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class AnchorOptions(Record):
    """The command's options with their defaults. A test holds its signature to these."""

    intent: str = ""
    target: str = ""
    topics: list[str] | None = None
    path: list[str] | None = None
    add: bool = False
    none: bool = False
    unattended: bool = False
    page: int = 0
    consumer: str = ""
    session: str = ""
    agent: str = ""
    pin: str = ""  # The id of the delivery that `page` belongs to.
    dry_run: bool = False
    json_: bool = False


def read(words: Sequence[str]) -> tuple[list[str], AnchorOptions] | None:
    """The roots and the options in a command line. None if the command would refuse them."""
    parsed = arguments.read(AnchorOptions().fields(), words)
    if parsed is None:
        return None
    return parsed.words, AnchorOptions(**parsed.options)


def resolve(
    index: Index, cwd: str, roots: list[str], options: AnchorOptions
) -> tuple[AnchorCall, list[str]]:
    """The call, and what its caller should be warned of."""
    if roots and options.none:
        raise UsageError(
            "--none says that no root applies, but roots are given", "leave out one or the other"
        )
    intent = _stated(options.intent)
    topics = " ".join(options.topics or ())
    if not (roots or topics or intent or options.path or options.none or options.add):
        raise UsageError(
            "nothing to anchor on",
            "give a root (`cos list` shows them), --topics, --intent, --path or --none",
        )
    warnings = []
    paths = typed.project_paths(index, options.path or (), cwd)
    if len(paths) < len(options.path or ()):
        warnings.append("a --path lies outside the project, where no rule governs")
    task = Task(
        intent=intent,
        target=_stated(options.target),
        roots=tuple(typed.resolve(index, roots, cwd)),
        paths=tuple(paths),
        unattended=options.unattended,
    )
    asked = tuple(root for root in map(typed.bare, roots) if root in task.roots)
    call = AnchorCall(task, options.add, asked=asked)
    has_chosen = bool(roots or options.none)
    if not topics and (has_chosen or not intent):
        return call, warnings
    routed = _routed(index, task, topics, warnings)
    if not routed and has_chosen:
        return call, warnings
    if not (routed or topics):  # Most small tasks have no topic that a rule is about.
        warnings.append("no root fits this intent, so only `always` and path rules load")
    return call.but(task=task.but(roots=task.roots + routed), routed=True), warnings


def _routed(index: Index, task: Task, topics: str, warnings: list[str]) -> tuple[str, ...]:
    """The roots that routing finds, without those that the task's own roots lead to."""
    from cos.delivery import on_request
    from cos.delivery.closure import closure
    from cos.routing.suggestion import suggest

    budget = index.settings.route_budget
    if topics:
        # The `always` and path rules load anyway, and must not crowd out what was asked for.
        budget += closure(index, task.but(roots=())).size
    found = [root.id for root in suggest(index, task, topics, budget, warnings.append)]
    if topics and task.paths:
        # The agent has said where it works, so the rules of other folders would be noise.
        files = on_request.files(index)
        chosen = {rule.id for rule in index.rules(found) if rule.file in files}
        found = [root for root in found if root in chosen]
    if not task.roots:
        return tuple(found)
    covered = closure(index, task).via
    return tuple(root for root in found if root not in covered)


def _stated(text: str) -> str:
    """Credentials are masked here, so that they reach neither the ledger nor any output."""
    if not text:
        return ""
    from cos.masking import masked

    return " ".join(masked(text).split())
