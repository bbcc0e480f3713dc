"""A shell command is about to run."""

from __future__ import annotations

from cos.checks import waivers
from cos.checks.engine import Engine, Violation
from cos.checks.scopes import Scopes
from cos.checks.waivers import Waiver
from cos.corpus.demands import Check, ForbidChange, ForbidText, Pattern, RequireRun
from cos.events import Shell
from cos.hook.context import Context
from cos.hook.features.checks import outcomes, own, runs, turn
from cos.project import ignored_by_git
from cos.store import checks as queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cos.hook.features import Effects
    from cos.shell.runner import Command

_PUTTING_BACK = (["git", "checkout"], ["git", "restore"], ["git", "stash"])


def judge(context: Context) -> Effects:
    shell = context.event.what
    assert isinstance(shell, Shell)
    assert context.script
    commands = context.script.commands
    programs = {words[0] for command in commands for words in command.readings()}
    keys = {queries.OF_A_PROGRAM + program for program in programs}
    scopes = turn.in_force(context, _files(context), keys)
    given = _waivers_in(context, shell)
    in_a_commit = any(runs.first_words(command)[:2] == ["git", "commit"] for command in commands)
    found = _forbidden_lines_so_far(context) if in_a_commit else []
    if not (scopes.checks or given or found):
        return
    engine = Engine(scopes)
    checked = set()
    for command in commands:
        for check in _governing(context, scopes, command):
            checked.add((check.rule, ""))
            found += _violations(context, engine, check, command)
    if not any(runs.first_words(command)[:2] in _PUTTING_BACK for command in commands):
        found += _forbidden_changes(context, scopes)
    verdict = outcomes.with_waivers(context, engine, engine.verdict(found, checked, ()), given)

    now, effects = outcomes.recorded(context, verdict, lambda *pair: pair in checked)
    yield from effects
    # A waiver in a commit's message also covers what the end of the turn will find.
    if in_a_commit and not verdict.errors:
        now = now.but(waivers=(*now.waivers, *((one.rule, one.reason) for one in given)))
    yield from outcomes.before_a_call(context, now, verdict, "command")


def judge_unknown_edit(context: Context, scopes: Scopes) -> Effects:
    """A tool will write these paths. What it writes there shows only afterwards."""
    engine = Engine(scopes)
    verdict = engine.verdict(_forbidden_changes(context, scopes), set(), ())
    verdict = outcomes.with_waivers(context, engine, verdict)
    now, effects = outcomes.recorded(context, verdict, lambda *_: False)
    yield from effects
    yield from outcomes.before_a_call(context, now, verdict, "edit")


def _forbidden_lines_so_far(context: Context) -> list[Violation]:
    """Those that the agent's commands have written. A commit would put them into the history."""
    if not context.recall(own.OwnChanges).lines or any(context.paths):
        return []  # A call that also writes may be the very repair.
    from cos.hook.features.checks import ending

    errors = ending.verdict_on_own_changes(context).errors
    return [one for one in errors if isinstance(one.check.demand, Pattern)]


def _files(context: Context) -> list[str]:
    return [path for path in context.paths if path.isprintable() and not path.endswith("/")]


def _forbidden_changes(context: Context, scopes: Scopes) -> list[Violation]:
    """A file that the agent has changed already may be written again, or it could not mend it."""
    changed = context.recall(own.OwnChanges).files
    found = []
    for path in _files(context):
        for check in scopes.covering(path):
            if isinstance(check.demand, ForbidChange) and path not in changed:
                found.append(Violation(check, path))
    if not found:
        return found
    ignored = ignored_by_git(context.project, {one.file for one in found})
    return [one for one in found if one.file not in ignored]


def _waivers_in(context: Context, shell: Shell) -> list[Waiver]:
    """In a comment or a commit's message, or by `cos waive` in the same call."""
    if context.agent.works_alone:
        return []
    assert context.script
    found = []
    for command in context.script.commands:
        for word in command.words:
            found += waivers.in_text(word)
    found += waivers.in_text(shell.command)
    if "waive" in shell.command:
        from cos.delivery.roots import bare
        from cos.shell.cos_calls import cos_calls

        for call in cos_calls(context.script):
            if call.name == "waive" and len(call.words) > 1:
                found.append(Waiver(bare(call.words[0]), " ".join(call.words[1:])))
    return found


def _governing(context: Context, scopes: Scopes, command: Command) -> Iterator[Check]:
    if not context.project.relative(command.cwd):
        return
    lines = [" ".join(words) + " " for words in command.readings()]
    for check in scopes.checks:
        starts = tuple(f"{words} " for words in check.commands)
        if not any(line.startswith(starts) for line in lines):
            continue
        # Its globs, or the folder of its file, say whose work it is about.
        is_for_some = check.globs and (
            isinstance(check.demand, RequireRun) or not check.covers_files
        )
        if is_for_some and not runs.concerns(context, check, command):
            continue
        if isinstance(check.demand, Pattern | RequireRun):
            yield check


def _violations(
    context: Context, engine: Engine, check: Check, command: Command
) -> Iterator[Violation]:
    if isinstance(check.demand, RequireRun):
        is_guarded = runs.guards(context, check.demand, command)
        if not is_guarded and (why := runs.why_unmet(context, check)):
            yield Violation(check, "", excerpt=why)
        return
    assert isinstance(check.demand, Pattern)
    words = command.words
    written = check.demand.written
    if isinstance(check.demand, ForbidText) and written.startswith("-") and " " not in written:
        if any(_is_the_option(word, written) for word in words):
            yield Violation(check, "", excerpt=" ".join(words).partition("\n")[0])
        return
    lines = " ".join(words).split("\n")
    for at in engine.matcher.lines_with(check.demand, lines, "\n".join(lines))[:1]:
        yield Violation(check, "", excerpt=lines[at])


def _is_the_option(word: str, option: str) -> bool:
    """`--force` is not in `--force-with-lease`, nor in a message. But `-f` is in `-uf`."""
    if word == option or word.startswith(option.removesuffix("=") + "="):
        return True
    is_a_cluster = word[:1] == "-" and word[1:].isalpha()
    return len(option) == len("-f") and is_a_cluster and option[1] in word
