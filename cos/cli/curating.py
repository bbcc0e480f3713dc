"""Commands that price the rules and make them cheaper."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from cos import hosts, project
from cos.cli.options import AsJson
from cos.model import NO_HOST, UsageError, count
from cos.store.index import Index
from cos.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from cos.authoring.replay.pricing import Replay

_COMMITS = 200
_COSTLIEST = 10

Commits = Annotated[
    int, Option(min=1, max=1_000_000, metavar="N", help="How many of the last commits to use.")
]
HostName = Annotated[
    str, Option("--host", metavar="NAME", help="Price the agent files that this host gets.")
]


def _index_for(host: str) -> Index:
    """One agent never gets the files of all tools, so the owner's index would overstate."""
    if not host:
        return Index(project.find(), audience=NO_HOST)
    if host not in hosts.NAMES:
        raise UsageError(f"no host is called {host}", f"name one of {', '.join(hosts.NAMES)}")
    return Index(project.find(), audience=hosts.named(host).audience())


def _replayed(index: Index, commits: int) -> "Replay":
    from cos.authoring.replay.history import last_commits
    from cos.authoring.replay.pricing import Replay

    return Replay(index, last_commits(index.project, commits))


def replay(commits: Commits = _COMMITS, host: HostName = "", json_: AsJson = False) -> None:
    """Hold the present rules against the last commits: what would each have loaded?

    Example: `cos replay --commits 1000 --host codex`
    """
    with _index_for(host) as index:
        priced = _replayed(index, commits)
        unread = index.unread_files()
    for file in unread:
        say(f"cos: {file} cannot be read whole, so the figures may be too low; run `cos check`")
    costliest = []
    for cost in priced.costs()[:_COSTLIEST]:
        rule = cost.rule
        costliest.append(
            {"rule": rule.id, "file": rule.file, "bytes": rule.size, "commits": cost.commits}
        )
    if json_:
        sizes = {"median": priced.median, "max": priced.largest, "always": priced.always_size}
        print_json({"commits": len(priced.loads), "bytes": sizes, "rules": costliest, "checks": []})
        return
    if not priced.loads:
        print("There is no git history to replay.")
        print(f"Every task loads {priced.always_size:,} bytes of rules.")
        return
    print(f"What {count(len(priced.loads), 'commit')} would have loaded, in bytes:")
    print(f"  median {priced.median:>9,}")
    print(f"  max    {priced.largest:>9,}")
    if priced.median:
        share = priced.always_size / priced.median
        print(f"  always {priced.always_size:>9,}  ({share:.0%} of the median)")
    if costliest:
        print()
        rows = [list(row.values()) for row in costliest]
        print_table("The rules that cost most", list(costliest[0]), rows)
