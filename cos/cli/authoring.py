"""Commands that write rule files."""

from contextlib import nullcontext
from typing import Annotated

from typer import Argument

from cos import project
from cos.commands.options import AsJson, DryRun
from cos.model import count
from cos.store.index import Index
from cos.terminal import print_json, print_table, say


def adopt(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Markdown files, or folders of them.")],
    dry_run: DryRun = False,
    json_: AsJson = False,
) -> int:
    """Turn Markdown guides into anchored rule files. The sources stay as they are.

    Example: `cos adopt docs/guides`
    """
    from cos.authoring.adopt import source
    from cos.authoring.adopt.run import Adoption
    from cos.authoring.editing import editing

    here = project.find()
    with nullcontext(Index(here, keep=False)) if dry_run else editing(here) as index:
        adoption = Adoption(index)
        folders = [here.path(folder) for folder in index.settings.rules]
        adoption.plan(found for path in paths for found in source.guides(here, path, folders))
        if not dry_run:
            adoption.write()
    rules = [
        {"id": written.id, "source": outcome.source.name, "heading": written.heading, "file": outcome.file}
        for outcome in adoption.outcomes
        for written in outcome.sections
    ]
    if json_:
        print_json({"rules": rules, "skipped": [vars(skipped) for skipped in adoption.skipped]})
    else:
        rows = [(one.source.name, one.file, len(one.sections), one.change) for one in adoption.outcomes]
        print_table("", ("source", "rule file", "rules", ""), rows)
        for skipped in adoption.skipped:
            say(f"Skipped {skipped.source}: {skipped.why}")
        say(f"{count(len(rules), 'rule')} from {count(len(adoption.outcomes), 'file')}.")
    return int(not rules)
