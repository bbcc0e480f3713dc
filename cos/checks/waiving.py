"""`cos waive`."""

from __future__ import annotations

from cos.checks import waivers
from cos.delivery import roots
from cos.model import CosError, UsageError
from cos.store import checks
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json


def waive(index: Index, typed: str, reason: str, session: str) -> Json:
    """`session` is empty for a person."""
    if not any(map(str.isalnum, reason)):
        raise UsageError("a waiver needs a reason", "say why the rule does not fit this change")
    rule = roots.bare(typed)
    rule = index.replacements().get(rule, rule)
    known = {check.rule for check in checks.every(index)}
    if rule not in known:
        # This names the nearest ids if there is no such rule at all.
        rule = roots.one_rule(index, typed).id
    if rule not in known:
        raise CosError(f"[#{rule}] has no check, so there is nothing to waive")
    waivers.declare(index.project, rule, reason, session)
    lasts = "until the user's next message" if session else "until the next commit"
    message = (
        f"Waived [#{rule}] {lasts}, on this machine. "
        f"For CI, put `cos-allow: {rule} REASON` in the commit's message."
    )
    return {"rule": rule, "reason": reason, "message": message}
