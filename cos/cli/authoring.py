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
from cos.store import authoring as queries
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
    from cos.authoring.headings import written_ids

    with editing(project.find()) as index:
        forgotten = {roots.bare(typed) for typed in forget or ()}
        lock.check_forgettable(index, forgotten)
        before = lock.frozen(index).keys()
        # A frozen id that a heading now gives by its words alone still resolves, and stays.
        present = written_ids(index) | (before & queries.project_ids(index))
        gone = sorted(before - present - forgotten)
        has_only_derived_ids = index.has_agent_files and not (present or before)
        if not has_only_derived_ids:
            lock.write(index, [*present, *gone], forgotten)
    file = None if has_only_derived_ids else lock.name(index)
    total = len(present) + len(gone)
    added = sorted(present - before)
    if json_:
        print_json({"file": file, "frozen": total, "added": added, "gone": gone})
    elif has_only_derived_ids:
        say("No heading has an anchor to freeze. `cos rename OLD NEW` writes one.")
    else:
        say(f"{file}: {count(total, 'anchor')}, {len(added):,} new.")
    if gone:
        say(f"cos: frozen but gone: {some(gone)}")
        say("  help: retire each with `Replaced by:`, or use --forget ID")
        return 1
    return 0


def rename(
    old: RuleId,
    new: Annotated[str, Argument(metavar="NEW", help="The new id.")],
    json_: AsJson = False,
) -> None:
    """Give a rule a new id. Every reference follows, and the old id goes on resolving.

    Example: `cos rename net:retry net:backoff`
    """
    from cos.authoring.editing import editing, own_folders
    from cos.authoring.rename import rename as rewrite

    with editing(project.find()) as index:
        changed = rewrite(index, old, new)
    if not own_folders(index):
        say("The old id no longer resolves: there is no rule folder in which to retire it.")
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

    Example: `cos propose "Round last." --evidence "Off by a cent" --needed yes --unenforced yes`
    """
    from cos.authoring.similar import similar

    index = Index(project.find())
    alike = []
    for rule in similar(index, f"{title} {text}"):
        alike.append({"id": rule.id, "title": rule.title, "file": rule.file})
    if conflicts:
        conflicts = roots.one_rule(index, conflicts).id
    fields = {
        "text": text,
        "evidence": evidence,
        "needed": needed,
        "unenforced": unenforced,
        "title": title or _first_words(text),
        "conflicts": conflicts,
    }
    who = caller.identify(index.project, session=session)
    # In a sandbox this command cannot write, so the hook may have to write the candidate.
    relay.run("propose", index, who, json_, fields, similar=alike)
    if not json_:
        for one in alike:
            print(f"Similar: [#{one['id']}] {one['title']} ({one['file']})")


def _first_words(text: str) -> str:
    # Masked before it is cut: half a secret would no longer be recognised as one.
    first_clause = re.split(r"[.:;]\s|\n", masked(text).strip())[0]
    return " ".join(first_clause.split()[:8]).rstrip(".")


def review(
    accept: Annotated[
        str, Option(metavar="NAME", help="Admit this candidate as a `[try]` rule.")
    ] = "",
    into: Annotated[
        str, Option(metavar="FILE", help="The rule file or agent file that takes it.")
    ] = "",
    anchor: Annotated[
        str, Option(metavar="ID", help="Its new id, or the rule whose tagged list takes it.")
    ] = "",
    conflicts: Annotated[
        str, Option(metavar="ID", help="A rule that says otherwise: it is narrowed.")
    ] = "",
    when: Annotated[str, Option(metavar="TEXT", help="Where that rule still holds.")] = "",
    reject: Annotated[str, Option(metavar="NAME", help="Turn this candidate down.")] = "",
    promote: Annotated[
        str, Option(metavar="ID", help="Mark this `[try]` rule, or its `[try]` item, `[tested]`.")
    ] = "",
    line: Annotated[
        int,
        Option(min=0, metavar="N", help="The item's line, if it has several.", show_default=False),
    ] = 0,
    json_: AsJson = False,
) -> None:
    """Accept, edit or reject the rules that agents proposed. For a person: it refuses an agent's
    session.

    On a terminal it asks about each. Example: `cos review --accept round-money --into billing`
    """
    from cos.cli import reviewing

    caller.refuse_agents("review")
    here = project.find()
    if accept and not into:
        raise UsageError("--accept needs --into FILE")
    if line and not promote:
        raise UsageError("--line goes with --promote")
    done = []
    if accept:
        done.append(reviewing.accept(here, accept, into, anchor, conflicts, when))
    if reject:
        done.append(reviewing.reject(here, reject))
    if promote:
        done.append(reviewing.promote(here, promote, line))
    if json_:
        print_json({"done": done} | reviewing.waiting(here))
    elif done:
        say("\n".join(done))
    elif can_ask():
        reviewing.converse(here)
    else:
        reviewing.show(here)
