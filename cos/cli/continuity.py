"""Commands for long work."""

from typing import Annotated

from typer import Argument, Option

from cos import caller, project
from cos.cli.options import AsJson, Session
from cos.sandbox import relay
from cos.store import names
from cos.store.index import Index
from cos.terminal import print_json, say


def transcript(
    session: Annotated[
        str, Argument(metavar="SESSION-OR-FILE", help="The start of a session's id, or its log.")
    ],
    budget: Annotated[
        int | None, Option(min=0, metavar="TOKENS", help="0 keeps all.", show_default="40000")
    ] = None,
    json_: AsJson = False,
) -> None:
    """Print what the user and the agent said, word for word, and the files that changed.

    Example: `cos transcript 4f2a`
    """
    from cos.continuity import transcript as reduce

    here = project.find()
    if budget is None:
        budget = Index(here, thorough=False, keep=False).settings.context_history
    found = reduce.body(reduce.locate(here, names.session_of(here, session)), here.root, budget)
    if json_:
        print_json(found)
    else:
        print(reduce.as_text(found), flush=True)
        say(f"About {found['tokens']:,} tokens, from {found['source_tokens']:,}.")


def state(
    goal: Annotated[
        str | None, Option(metavar="TEXT", help="What is true when the work is done.")
    ] = None,
    next_: Annotated[
        str | None, Option("--next", metavar="TEXT", help="The very next step.")
    ] = None,
    stop: Annotated[str | None, Option(metavar="TEXT", help="When to stop.")] = None,
    approval: Annotated[
        str | None, Option(metavar="TEXT", help="What only a person may allow.")
    ] = None,
    note: Annotated[
        str | None, Option(metavar="TEXT", help="A note that returns after compaction.")
    ] = None,
    decide: Annotated[str, Option(metavar="TEXT", help="Add a decision.")] = "",
    replaces: Annotated[
        str, Option(metavar="WORDS", help="Words of the decision that it replaces.")
    ] = "",
    because: Annotated[str, Option(metavar="TEXT", help="Why that one no longer holds.")] = "",
    question: Annotated[str, Option(metavar="TEXT", help="Add an open question.")] = "",
    answered: Annotated[
        str, Option(metavar="WORDS", help="Remove the question that holds these words.")
    ] = "",
    blocked: Annotated[
        str | None, Option(metavar="WHY", help="The agent cannot go on, and says why.")
    ] = None,
    unblock: Annotated[
        bool, Option("--unblock", help="Take that back, so that it leaves the top of the board.")
    ] = False,
    session: Session = "",
    json_: AsJson = False,
) -> None:
    """Create, show or update the current state. An agent's updates go to a file of its own task.

    Example: `cos state --decide "Use SQLite" --replaces Postgres --because "no server to run"`
    """
    index = Index(project.find(), thorough=False)
    given = {"goal": goal, "next": next_, "stop": stop, "approval": approval, "note": note}
    values = {key: value for key, value in given.items() if value is not None}
    arguments = {
        "values": values,
        "decide": decide,
        "replaces": replaces,
        "because": because,
        "question": question,
        "answered": answered,
        "blocked": blocked,
        "unblock": unblock,
    }
    who = caller.identify(index.project, session=session)
    relay.run("state", index, who, json_, arguments)
