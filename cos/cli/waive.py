"""`cos waive`."""

import os
from typing import Annotated

from typer import Argument

from cos import caller, project
from cos.cli.options import AsJson, rule_ids
from cos.model import CosError
from cos.sandbox import relay
from cos.store.index import Index


def waive(
    rule: Annotated[str, Argument(metavar="RULE-ID", autocompletion=rule_ids)],
    reason: Annotated[list[str], Argument(metavar="REASON", help="Why it does not fit.")],
    json_: AsJson = False,
) -> None:
    """Waive a rule's checks for one change: until the next commit, or for an agent's turn.

    Example: `cos waive api:generated "regenerated from the new schema"`
    """
    index = Index(project.find())
    who, agent = caller.identify(index.project)
    if caller.is_unattended(agent) or (agent and agent.works_alone):
        raise CosError(
            "an unattended agent's waiver does not count",
            'keep to the rule, or run `cos state --blocked "WHY"`',
        )
    is_an_agent = any(map(os.environ.get, caller.agent_marks()))
    arguments = {"rule": rule, "reason": " ".join(reason), "is_an_agent": is_an_agent}
    relay.run("waive", index, (who, agent), json_, arguments)
