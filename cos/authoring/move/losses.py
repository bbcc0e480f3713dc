"""Whether anyone would lose a rule by a move."""

from __future__ import annotations

from cos.authoring.move.destination import Destination
from cos.authoring.move.readers import AgentFiles, every_audience, name_of
from cos.model import CosError, some

_REMEDY = "move it into the rule folder, which every host gets"


def refuse_losses_with_cos(
    before: AgentFiles, after: AgentFiles, sources: list[str], targets: list[str]
) -> list[str]:
    """Returns the hosts that would lose the rule, but that nobody uses in this project."""
    into = targets[0]
    bystanders = []
    for audience in every_audience():
        kept = {one.name for one in after.chosen(audience)}
        hidden = [one.name for one in before.chosen(audience) if one.name not in kept]
        if hidden:
            message = f"{into} would take the place of {some(hidden)} for {name_of(audience)}"
            raise CosError(message, _REMEDY)
        # What is no agent file's text is in a rule folder, and so is for everyone.
        had_it = sources[0] not in before.texts or before.reach(audience, sources)
        gets_it = into not in after.texts or after.reach(audience, targets)
        if gets_it or not had_it:
            continue
        if before.is_a_bystander(audience, sources):
            bystanders.append(audience.name)
            continue
        folder = after.bringers(targets)[0].match.folder
        instead = [one.name for one in after.chosen(audience) if one.match.folder == folder]
        message = f"{name_of(audience)} gets this rule now, and would not get {into}"
        if instead:
            message += f": there it reads {some(instead)}"
        raise CosError(message, _REMEDY)
    return bystanders


def needs_a_pointer(
    after: AgentFiles, sources: list[str], targets: list[str], destination: Destination
) -> bool:
    """Whether some tool that read the source by itself would not read the destination."""
    old = after.bringers(sources)
    if not old:
        return False  # No tool reads a rule folder by itself.
    old_tools = {one.match.format.tool for one in old}
    new_tools = {one.match.format.tool for one in after.bringers(targets)}
    if not old_tools <= new_tools:
        return True
    # Not every tool looks for files below the folder in which it starts.
    if not all(one.match.folder.startswith(destination.folder) for one in old):
        return True
    for audience in every_audience():
        read_it = after.is_read_without_cos(audience, sources)
        if read_it and not after.is_read_without_cos(audience, targets):
            return True
    return False
