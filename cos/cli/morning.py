"""What `cos back` tells the person of the night."""

import shlex
import time
from collections import Counter

from cos import project
from cos.board import night, wording
from cos.continuity import blocked, evening, lost_work, safekeeping
from cos.files import write_raw
from cos.gate.course import is_a_place
from cos.model import count, some
from cos.store import agents, names, presence
from cos.store.ledger import Ledger
from cos.terminal import CONTROLS, say

_MOST_LOSSES = 20
_OTHERS = (
    "Their authors have replaced these, or their words live on in the file or in a copy above:"
)
_DROPPED = "These entries have left git's stash. Until git clears them away, they can be put back:"
_ABANDONED = "These commits are on no branch now. Until git clears them away, they can be put back:"
_LOSSES = "This uncommitted work was changed or deleted, and cos has kept these copies:"


def unattended_by_their_mode(here: project.Project) -> list[str]:
    """Ask before `tell_of_the_checkout`, which clears away the night's notes."""
    ledger = Ledger.existing(here)
    since = evening.first(here)
    return agents.unattended_since(ledger, since) if ledger and since else []


def tell_of_the_checkout(here: project.Project, was_away: bool) -> None:
    if branches := evening.change_of_branch(here):
        former, present = branches
        say(_printable(f"You left this checkout on {former}, and it is now on {present}."))
    for host, at in evening.lost_hooks(here).items():
        say(
            f"A program removed the hooks for {host} on {_clock(at)}, and cos put them back. "
            "A client that had dropped them by then has worked on unseen and unguarded. "
            f"`cos install {host} --scope user` puts them out of reach."
        )
    morning = lost_work.settle(here)
    # A person who has not been away may have made those commits.
    if was_away and morning.committed:
        files = some(morning.committed, _MOST_LOSSES)
        say(_printable(f"What was uncommitted here when you left has been committed: {files}"))
    for line in _lost_work(here, morning):
        say(_printable(line))


def _dropped_entries(here: project.Project, morning: lost_work.Morning) -> list[str]:
    lines = []
    if morning.dropped and evening.unlisted_entry(here) in morning.dropped:
        lines.append("  git update-ref -d refs/stash")  # Or storing that entry would do nothing.
    for entry, message in morning.dropped.items():
        if entry in morning.cleared:
            lines.append(f"  {message} was {entry}, which git has cleared away already.")
        else:
            lines.append(f"  git stash store -m {shlex.quote(message)} {entry}")
    return _under(_DROPPED, lines)


def _abandoned_commits(morning: lost_work.Morning) -> list[str]:
    lines = []
    for one in morning.abandoned:
        if not one.subjects:
            lines.append(f"  {one.branch} was at {one.tip}, which git has cleared away already.")
            continue
        commits = count(len(one.subjects), "commit")
        lines.append(f"  {commits} of {one.branch}, up to: {one.subjects[0]}")
        lines.append(f"    git branch {shlex.quote(one.free_name)} {one.tip}")
    return _under(_ABANDONED, lines)


def _lost_work(here: project.Project, morning: lost_work.Morning) -> list[str]:
    """All that was kept goes into a list beside the copies, which can be read again."""
    if not (morning.kept or morning.dropped or morning.abandoned):
        earlier = lost_work.last_list(here)
        return [f"The copies from an earlier night are listed in {earlier}"] if earlier else []
    ledger = Ledger.existing(here)
    lines = {}
    for kept in morning.kept:
        when = _clock(kept.at)
        how = _how_it_was(ledger, kept.author)
        also = ", also in git's stash" if kept.is_stashed else ""
        lines[kept] = f"  {kept.file}, as {how} on {when}{also}: {kept.copy}"
    losses = [line for kept, line in lines.items() if kept.is_a_loss]
    others = [line for kept, line in lines.items() if not kept.is_a_loss]
    in_git = [*_abandoned_commits(morning), *_dropped_entries(here, morning)]
    listed = [*in_git, *_under(_LOSSES, losses), *_under(_OTHERS, others)]
    write_raw(str(morning.list_file), "".join(f"{_printable(line)}\n" for line in listed))
    shown = _under(_LOSSES, losses[:_MOST_LOSSES])
    if len(losses) > _MOST_LOSSES:
        shown.append(f"  and {len(losses) - _MOST_LOSSES:,} more")
    if morning.kept:
        shown.append(f"All copies of uncommitted files that have changed: {morning.list_file}")
    return [*in_git, *shown]


def _clock(at: float) -> str:
    return time.strftime("%a %H:%M", time.localtime(at))


def _how_it_was(ledger: Ledger | None, author: str) -> str:
    if author == safekeeping.STAGED:
        return "it was staged"
    return f"{names.of(ledger, author)} left it" if ledger and author else "it was"


def _under(heading: str, lines: list[str]) -> list[str]:
    return [heading, *lines] if lines else []


def _printable(line: str) -> str:
    """A file's name may hold any bytes."""
    return line.translate(CONTROLS).encode(errors="replace").decode()


def tell_of_the_sessions(here: project.Project, sessions: list[str]) -> None:
    """Also of the sessions that have ended, and so have left the board."""
    ledger = Ledger.existing(here)
    if ledger is None:
        return
    for session in sessions:
        for agent in agents.of_session(ledger, session):
            if agent.who.is_subagent:
                continue
            files = _worked_on(presence.edited(ledger, session))
            said = wording.ending(presence.of(agent).last_message) or "nothing"
            line = f"  {names.of(ledger, session)} has worked on {files}, and said last: {said}"
            say(line.translate(CONTROLS))
            if agent.ended and presence.of(agent).is_at_work:
                say("    It was ended in the middle of a turn.")
            if why := blocked.reason(project.find(agent.root), session):
                say(f"    It is blocked: {why}".translate(CONTROLS))


def _worked_on(paths: list[str]) -> str:
    if places := list(filter(is_a_place, paths)):
        return some(places, 4)
    return "no file by name" if paths else "no file"


def tell_of_the_loop(here: project.Project, since: float) -> None:
    results = Counter(task["result"] for task in night.tasks(here) if task["at"] >= since)
    if results:
        figures = ", ".join(f"{number} {result}" for result, number in results.items())
        say(f"  The loop has ended {count(results.total(), 'task')}: {figures}.")
