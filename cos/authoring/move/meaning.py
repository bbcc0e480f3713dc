"""What a rule took from its old place, and has to spell out in the new one."""

from __future__ import annotations

from cos.authoring.move.destination import Destination, refuse_globs_outside
from cos.authoring.move.pages import Part
from cos.corpus import globs
from cos.model import CosError, Rule


def keep_inherited_tags(top: Part, rule: Rule) -> None:
    own = [label.value for label in top.section.labels]
    for tag in rule.tags:
        if tag not in own:
            top.set_heading(top.level, f"{top.heading} [{tag}]")


def keep_own_scope(part: Part, rule: Rule, folder: str, to: Destination) -> None:
    """The globs in a nested agent file start at its `folder`."""
    if folder == to.folder:
        return
    for field in part.fields:
        if rule.source == "agent-file" and not field.is_plainly_meant:
            continue
        if field.name == "commands" and to.folder:
            message = f"the `Commands:` of {rule.id} have no effect in {to.file}"
            raise CosError(message, "move it into the rule folder")
        if field.name != "paths":
            continue
        for pattern in field.items:
            whole = globs.below(folder, pattern)
            refuse_globs_outside(to, (whole,))
            _replace_first(part.body, field.line, f"`{pattern}`", f"`{whole}`")


def _replace_first(lines: list[str], start: int, old: str, new: str) -> None:
    for number in range(start, len(lines)):
        if old in lines[number]:
            lines[number] = lines[number].replace(old, new, 1)
            return
