"""Every text that the gate says to a model or to the user."""

from __future__ import annotations

from cos.model import Task, size_of, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_LONGEST_TARGET = 2_000  # Characters. A reply has little room, and a target may be any text.

# When a context begins.

NOTHING_TO_CHOOSE = (
    "This project's rules reach you from a tool called cos, in blocks marked COS_DELIVERY, "
    "as you read and edit files. Follow them, and cite a rule's [#id] when you act on it."
)
FOR_EVERY_TASK = "These project rules hold for every task."
FETCH_THE_FIRST = "Some rules or notes hold for every task. Read them along with your first step."
STATE_ALONE = "cos has the current state for you."
RESUMED_RULES = "Some of its rules have not reached you."
INHERITED_RULES = (
    "cos: this project's rules must reach you before you change a file. "
    "If you have no shell, go on: they come with your first edit."
)
RESTORED_RULES = "Your rules and what was said must reach you again before you change a file."


def optional(cos: str) -> str:
    return f"These files come only on request. If one fits your task, run `{cos} anchor NAME`."


def gate_text(session: str, cos: str) -> str:
    return (
        f"CONTEXT_GATE required (session {session})\n"
        "Before you edit or commit, load this project's rules. "
        "Run this as a call of its own, with no pipe, in the same step as your first reads:\n"
        f"{_how_to_anchor(cos, ' --path FILE')} "
        "To load a rule file below, put its name after `anchor`."
    )


def _how_to_anchor(cos: str, paths: str) -> str:
    return (
        f'  {cos} anchor --topics "up to 12 concepts of the task, as rule headings would name them"'
        f' --intent "what the user wants" --target "what will be true when done"{paths}\n'
        "Give --path for each file that you will edit, or for folders if the work is large."
    )


def resumed(session: str, task: Task) -> str:
    stated = " ".join(statement(task))[:3000]
    return f"cos (session {session}): your task goes on. {stated}"


def statement(task: Task) -> list[str]:
    """The lines that say what a task is."""
    lines = []
    if task.intent:
        lines.append(f"Intent: {task.intent}")
    if task.target:
        lines.append(f"Target: {task.target}")
    return lines


def restored(session: str, task: Task) -> str:
    lines = [f"cos (session {session}): your context has changed, and your task goes on."]
    lines += [line[:_LONGEST_TARGET] for line in statement(task)]
    return "\n".join(lines)


# When the user speaks, leaves or returns.

BACK = "cos: the user is back. The [try] and [useful] rules hold again."
RETURNING_RULES = "Some of them have not reached you, and edits wait for them."
REPLIED_WITHOUT_A_SHELL = "cos: the user has replied. If they agree, go on; if not, change nothing."
PAGES_CHANGED = "The pages that you still need have changed."


def reminder(task: Task, cos: str) -> str:
    return (
        f"cos target: {(task.target or task.intent)[:500] or 'the task that you anchored'}\n"
        f"If this message asks for other work, run `{cos} anchor` again with its own --intent, "
        "--target, --topics and --path, in the same step as your first reads."
    )


def replied(task: Task, cos: str) -> str:
    target = task.target[:500] or "none was stated"
    return (
        f"cos: the user has replied to your target ({target}). If they agree, go on. "
        "If they object or ask for something else, "
        f"change nothing: run `{cos} anchor` again with the new target."
    )


CREATION_IS_CLOSED = "no new target is taken while the user is away."


def working_alone(cos: str) -> str:
    return (
        "Keep to the task that you were given. Make what exists more certain: read it, test it, "
        "and mend it. Invent no feature, requirement or data. If you cannot go on, do not make up "
        f'a success: run `{cos} state --blocked "WHY"`, and end your turn.'
    )


def begins_alone(cos: str) -> str:
    return f"cos: this session is unattended, so nobody will answer. {working_alone(cos)}"


def target_is_kept(task: Task, cos: str) -> str:
    return (
        f"{CREATION_IS_CLOSED} Yours stays: {(task.target or task.intent)[:500]}\n"
        f"For more rules under it, use `{cos} anchor --add`. If it is reached, end your turn. "
        f'Leave an idea for other work as `{cos} state --question "..."`. '
        "If the user has just asked for it, tell them to run `cos back` first."
    )


def away(withdrawn: list[str], abridged: list[str], cos: str) -> str:
    lines = [
        "cos: the user is away, and this session is now unattended. Nobody will answer or approve.",
        working_alone(cos),
    ]
    if withdrawn:
        lines.append(f"These rules are withdrawn, so do not act on them: {some(withdrawn, 120)}.")
    if abridged:
        lines.append(f"Do not act on the [try] and [useful] items in: {some(abridged, 40)}.")
    return "\n".join(lines)


# Denials.

SAME_STEP = (
    "This edit was sent before you could read the rules that `cos anchor` loads. "
    "Run `cos anchor` on its own, read what it returns, and send the edit again in a later step."
)
WITHOUT_A_SHELL = "If you have no shell, send the edit again, and cos will bring the rules."
ONLY_ADVICE = "That is only advice: this call went through, so do not send it again."
PARENT_WAITS = (
    "this work waits for the user's reply. Change nothing, and end. Tell the agent that started "
    "you to anchor with --path for the folders, and to ask the user before it starts you again."
)


def unanchored(cos: str, paths: Sequence[str]) -> str:
    from shlex import quote

    named = "".join(f" --path {quote(path)}" for path in paths[:5] if path.isprintable())
    return (
        "CONTEXT_GATE required: first load this project's rules for your task. "
        "Run this as a call of its own, with no pipe, and try again in the step after:\n"
        f"{_how_to_anchor(cos, named)}"
    )


def overflow(task: Task) -> str:
    text = (
        "The rules of this task do not fit your context: "
        "each time they came back, they set off the next compaction. Stop and tell the user."
    )
    if task.roots:
        text += f" Edits wait until you run `cos anchor` with less than {some(task.roots)}."
    return text


def _target(task: Task) -> str:
    if not task.target:
        return ""
    return f"Your target stays: {task.target[:_LONGEST_TARGET]}\n"


def with_the_target(text: str, task: Task) -> str:
    first_line, _, rest = text.partition("\n")
    return f"{first_line}\n{_target(task)}{rest}"


def waiting(task: Task) -> str:
    return (
        "a task of this size waits for the user's reply. "
        f"Tell them your target and plan, and end your turn. {_target(task)}"
    )


def elsewhere(paths: Sequence[str], task: Task, cos: str) -> str:
    return (
        f"{some(paths)} is outside the folders of your target "
        f"({task.target[:500] or 'none was stated'}). Which is it?\n"
        "- It serves that target: send the edit again.\n"
        f"- It is other work: run `{cos} anchor` with its own --intent, --target, --topics and "
        "--path, and send the edit in the step after."
    )


LOADING = "this needs project rules."
BESIDE_THIS = "They are in a message beside this one. Read them, then try again."


def late(task: Task) -> str:
    """The task has only the paths and commands of the call that is denied."""
    # A path whose last part the command does not spell out is named by its folder.
    named = [path if path.isprintable() else f"{path.rpartition('/')[0]}/" for path in task.paths]
    named += [f"`{words}`" for words in task.commands]
    if "**" in named:  # As for `find . -delete`.
        return "this may change any file, and some are governed by rules that you lack."
    return f"{some(named)} is governed by rules that you lack."


def fetch_and_retry(commands: str) -> str:
    return f"Fetch them, then try again.\n{commands}\n"


def sent_after_the_call(commands: str) -> str:
    text = "They came after you wrote this call. Read them, and try again in a new step."
    if commands:
        text += f"\nOnly if you cannot find them: {commands}\n"
    return text


def wait_for_scripts(cells: list[str]) -> str:
    return (
        "A script from before them may still run. "
        f"Call `wait` on cell {some(cells)}, then try again."
    )


def pages_in_a_denial(
    pages: list[str], has_more: bool, commands: str, may_lack_a_shell: bool
) -> str:
    parts = ["They follow. Read them, then try again.", *pages]
    if has_more and may_lack_a_shell:
        parts.append("More pages follow when you try again.")
    if commands and may_lack_a_shell:
        parts.append(f"If you have a shell, this is quicker. {commands}\n")
    elif commands:
        parts.append(f"Fetch the other pages first. {commands}\n")
    return "\n\n".join(parts)


# Pages.

NO_RULES = "No rule applies so far."
ALL_HELD = "You already hold every rule of this task."
CITE = "Cite a rule's [#id] when you act on it."
PROPOSE = "If a rule is missing, see `cos propose --help`."
SHOW_THE_TARGET = "State your target, and go on."
WAIT_FOR_A_REPLY = (
    "This task is large. Edits wait for the user's reply. "
    "Read what you need, then tell them your target and plan, and end your turn. "
    "A plan that they accept in plan mode is that reply."
)
STILL_MISSING = "cos: some rules have not reached you, and edits wait for them."


def ahead_of(task: Task) -> str:
    named = [*task.paths, *(f"`{words}`" for words in task.commands)]
    return f"These project rules apply to {some(named)}. Any further page comes by itself."


def rest_of(file: str) -> str:
    return f"(Your copy of {file} breaks off in this rule. This is the rest.)"


def page_command(cos: str, delivery_id: str) -> str:
    """A page's command, up to its number."""
    return f"{cos} anchor --pin {delivery_id} --page"


def page_commands(cos: str, delivery_id: str, numbers: Sequence[int], room: int) -> str:
    """As many commands as fit in `room` bytes, and one at least. Empty if there is no page."""
    if not numbers:
        return ""
    command = page_command(cos, delivery_id)
    fitting = (room - 100) // size_of(f"{command} 10000\n")
    return ask_for(command, numbers[: max(1, fitting)])


def ask_for(command: str, numbers: Sequence[int]) -> str:
    lines = ["Run this on its own:"]
    if len(numbers) > 1:
        lines = ["Run each of these as a call of its own, all in one message:"]
    lines += [f"{command} {number}" for number in numbers]
    return "\n".join(lines)


# For the user.


def goes_ahead(task: Task) -> str:
    return f"a small task goes ahead, with this target: {task.target[:500]}"


DOES_NOT_FIT = (
    "the task's rules do not fit the context window; ask for fewer roots, or a larger window"
)
CUTS_EVERYTHING = (
    "the host cuts even the smallest page, so delivery cannot be proven; raise its output limit"
)


def altered(number: int) -> str:
    return (
        f"the host altered page {number} of the rules, so this delivery is recorded as unverified"
    )
