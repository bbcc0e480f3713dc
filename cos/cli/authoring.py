"""Commands that change the corpus."""

import re
from typing import Annotated

from typer import Argument, Option

from cos import caller, project
from cos.cli.options import AsJson, RuleId, Session
from cos.delivery import roots
from cos.masking import masked
from cos.model import UsageError, count, some
from cos.sandbox import relay
from cos.store.index import Index
from cos.terminal import can_ask, print_json, say


def freeze(
    forget: Annotated[
        list[str] | None, Option(metavar="ID", help="Drop an anchor that is gone for good.")
    ] = None,
    json_: AsJson = False,
) -> int:
    """Write anchors.lock. From then on, an anchor that disappears is an error."""
    from cos.authoring import freeze as lock
    from cos.authoring.editing import editing

    with editing(project.find()) as index:
        forgotten = {roots.bare(typed) for typed in forget or ()}
        lock.check_forgettable(index, forgotten)
        present = lock.own_ids(index)
        before = lock.frozen(index).keys()
        gone = sorted(before - present - forgotten)
        lock.write(index, [*present, *gone], forgotten)
    if json_:
        print_json(
            {
                "file": lock.name(index),
                "frozen": len(present) + len(gone),
                "added": sorted(present - before),
                "gone": gone,
            }
        )
    else:
        say(
            f"{lock.name(index)}: {count(len(present) + len(gone), 'anchor')}, {len(present - before):,} new."
        )
    if gone:
        say(
            f"cos: frozen but gone: {some(gone)}\n  help: retire each with `Replaced by:`, or use --forget ID"
        )
    return int(bool(gone))


def rename(
    old: RuleId,
    new: Annotated[str, Argument(metavar="NEW", help="The new id.")],
    json_: AsJson = False,
) -> None:
    """Give a rule a new id. Every reference follows, and the old id goes on resolving.

    Example: `cos rename net:retry net:backoff`
    """
    from cos.authoring.editing import editing
    from cos.authoring.rename import rename as rewrite

    with editing(project.find()) as index:
        changed = rewrite(index, old, new)
    if json_:
        print_json({"changed": changed})
    else:
        say(f"Changed {some(changed, 10) or 'nothing'}.")


def propose(
    text: Annotated[str, Argument(metavar="TEXT", help="The rule, as agents should read it.")],
    evidence: Annotated[str, Option(metavar="TEXT", help="What happened that shows the need.")],
    needed: Annotated[
        str,
        Option(metavar="ANSWER", help="Would the system definitely be built wrongly without it?"),
    ],
    unenforced: Annotated[
        str, Option(metavar="ANSWER", help="Does nothing mechanical enforce it already?")
    ],
    title: Annotated[str, Option(metavar="TEXT", help="By default the text's first words.")] = "",
    conflicts: Annotated[str, Option(metavar="ID", help="A rule that says otherwise.")] = "",
    session: Session = "",
    json_: AsJson = False,
) -> None:
    """Offer a rule that you found missing. It loads for nobody until a person admits it.

    Example: `cos propose "Round money last." --evidence "Totals were a cent off" --needed yes --unenforced yes`
    """
    from cos.authoring.similar import similar

    index = Index(project.find())
    alike = [
        {"id": rule.id, "title": rule.title, "file": rule.file}
        for rule in similar(index, f"{title} {text}")
    ]
    fields = {"text": text, "evidence": evidence, "needed": needed, "unenforced": unenforced}
    fields["title"] = title or " ".join(
        re.split(r"[.:;]\s|\n", masked(text).strip())[0].split()[:8]
    ).rstrip(".")
    fields["conflicts"] = conflicts and roots.one_rule(index, conflicts).id
    relay.run(
        "propose",
        index,
        caller.identify(index.project, session=session),
        json_,
        fields,
        similar=alike,
    )
    for rule in () if json_ else alike:
        print(f"Similar: [#{rule['id']}] {rule['title']} ({rule['file']})")


def review(
    accept: Annotated[
        str, Option(metavar="NAME", help="Admit this candidate as a `[try]` rule.")
    ] = "",
    into: Annotated[str, Option(metavar="FILE", help="The rule file that takes it.")] = "",
    anchor: Annotated[
        str, Option(metavar="ID", help="Its id; by default made from its title.")
    ] = "",
    conflicts: Annotated[
        str, Option(metavar="ID", help="A rule that says otherwise: it is narrowed.")
    ] = "",
    when: Annotated[str, Option(metavar="TEXT", help="Where that rule still holds.")] = "",
    reject: Annotated[str, Option(metavar="NAME", help="Turn this candidate down.")] = "",
    promote: Annotated[str, Option(metavar="ID", help="Mark this `[try]` rule `[tested]`.")] = "",
    json_: AsJson = False,
) -> None:
    """Accept, edit or reject the rules that agents proposed. For a person: it refuses an agent's session.

    On a terminal it asks about each. Example: `cos review --accept round-money --into billing`
    """
    from cos.cli import reviewing

    caller.refuse_agents("review")
    here = project.find()
    if accept and not into:
        raise UsageError("--accept needs --into FILE")
    done = [reviewing.accept(here, accept, into, anchor, conflicts, when)] if accept else []
    done += [reviewing.reject(here, reject)] if reject else []
    done += [reviewing.promote(here, promote)] if promote else []
    if json_:
        print_json({"done": done} | reviewing.waiting(here))
    elif done:
        say("\n".join(done))
    elif can_ask():
        reviewing.converse(here)
    else:
        reviewing.show(here)
