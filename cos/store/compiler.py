"""Writing the index: compile the files that changed, and forget the ones that went."""

from __future__ import annotations

import json
import os
import re

from cos.corpus import conflicts, header
from cos.files import MAX_BYTES, UNSETTLED, Unreadable, read_text
from cos.model import Audience, CosError, Settings, tuples
from cos.project import CONFIG, Project
from cos.record import Record
from cos.store import tables
from cos.store.database import sqlite3
from cos.store.sources import Sources
from cos.store.watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from cos.corpus.compiled import Compiled
    from cos.model import Json, RuleSource

MAX_RULES = 200_000
_SHORTEST_RULE = "# [#a:b]\n"
# The first group is set for a code fence, which is skipped whole.
_FENCE_OR_RULE = r"(?s)\n(?:(```+|~~~+).*?(?:\n\1|\Z)|(#)#* [^\n]*\[#)"
# Also a malformed one, which `cos check` is to report. But `[#12]` is an issue's number.
_ANCHOR = rb"\[ *#(?!\d+\])"
_ANCHORED_HEADING = rb"(?m)(?:^|\r)\W{0,6}#[^\r\n]*%b|%b.*\s {0,3}[=-]+\s*$" % (_ANCHOR, _ANCHOR)
_PROJECT_HAS = (
    "EXISTS (SELECT 1 FROM rules AS own WHERE own.id = {} AND own.source = 'rule-folder')"
)
# The personal files in which a rule is newly outranked, or is outranked no longer.
_RANK_CHANGED = f"""
    SELECT file FROM rules AS personal
    WHERE file IN (SELECT path FROM files WHERE source = 'personal')
        AND {_PROJECT_HAS.format("personal.id")}
    UNION SELECT file FROM problems
    WHERE code = 'outranked-rule' AND NOT {_PROJECT_HAS.format("problems.rule")}
"""


class Job(Record):
    project: Project
    settings: Settings
    audience: Audience
    sources: Sources
    watch: Watch
    may_search: bool  # Whether its folders are a project's, and not just any.
    progress: Callable[[list[str], str], Iterable[str]]


def bring_up_to_date(db: sqlite3.Connection, job: Job, notes: Json) -> None:
    """Call this inside a transaction, so that what a rival process has compiled is kept."""
    tables.create(db)
    is_foreign = _is_someone_elses(job)
    _compile_rule_folders(db, job, is_foreign)
    found = _compile_agent_files(db, job, is_foreign)
    has_agent_files = bool(found.get("found") or found.get("skipped"))
    outcome = [is_foreign, has_agent_files, tables.checks_digest(db)]
    notes = notes | {"agent files": found, "outcome": outcome}
    db.execute("DELETE FROM notes")  # Other notes were derived from the former corpus.
    tables.insert(db, "notes", [(key, json.dumps(value)) for key, value in notes.items()])


def _is_someone_elses(job: Job) -> bool:
    """With no cos.toml, a folder `rules` in which no heading has an anchor is not ours."""
    project = job.project
    if os.path.lexists(project.path(CONFIG)):
        return False
    if not any(os.path.isdir(project.path(folder)) for folder in job.settings.rules):
        return False
    own = job.sources.files.keys() - job.sources.personal
    return not any(_may_have_an_anchor(project.path(name)) for name in sorted(own))


def _may_have_an_anchor(path: str) -> bool:
    """By its bytes, so that a rule file in another encoding is still reported as a fault."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES).replace(b"\0", b"")
    except OSError:
        return True
    return b"#" in data and b"[" in data and re.search(_ANCHORED_HEADING, data) is not None


def _compile_rule_folders(db: sqlite3.Connection, job: Job, is_foreign: bool) -> None:
    sources = job.sources

    def source_of(path: str) -> str:
        is_left_alone = is_foreign and path not in sources.personal
        return "foreign" if is_left_alone else sources.source_of(path)

    current = set()
    stale = []
    for path, stamp, source in db.execute("SELECT * FROM stamps").fetchall():
        if stamp != UNSETTLED and sources.files.get(path) == stamp and source_of(path) == source:
            current.add(path)
        else:
            stale.append(path)
    changed = sources.files.keys() - current
    db.executemany("DELETE FROM stamps WHERE path = ?", [(path,) for path in stale])
    tables.insert(db, "stamps", [(path, sources.files[path], source_of(path)) for path in changed])
    tables.forget(db, changed.union(stale))

    # The project's files come first, since their ids decide which personal rules count.
    if not is_foreign:
        _compile_all(db, job, changed - sources.personal)
    if sources.personal:
        rank_changed = [path for (path,) in db.execute(_RANK_CHANGED)]
        tables.forget(db, rank_changed)
        _compile_all(db, job, (sources.personal & changed).union(rank_changed))


def _compile_agent_files(db: sqlite3.Connection, job: Job, is_foreign: bool) -> Json:
    has_a_rule_folder = bool(job.sources.files.keys() - job.sources.personal) and not is_foreign
    db.execute("DELETE FROM host_files")
    db.execute("DELETE FROM true_copies")
    if job.settings.agent_files and (job.audience.is_invited or has_a_rule_folder):
        if job.may_search and not db.execute("SELECT 1 FROM tree").fetchone():
            job.watch.search("")
        if job.watch.with_role("agent-file"):
            from cos.store import agent_compiler

            compiler = agent_compiler.AgentCompiler(db, job.project, job.settings, job.audience)
            found = compiler.run(job.watch)
            agent_compiler.settle_dependencies(db)
            return found
        job.watch.keep_only("passed-over")
    else:
        job.watch.keep_only()
        db.execute("DELETE FROM tree")
    former = db.execute("SELECT path FROM files WHERE source = 'agent-file'").fetchall()
    former += db.execute("SELECT file FROM checks WHERE fingerprint != ''").fetchall()
    tables.forget(db, [path for (path,) in former])
    return {}


def _compile_all(db: sqlite3.Connection, job: Job, paths: Iterable[str]) -> None:
    ordered = sorted(paths)
    if not ordered:
        return
    room = MAX_RULES - db.execute("SELECT count(*) FROM rules").fetchone()[0]
    if _surely_over(job.project, ordered, room):
        raise _too_many()
    for path in job.progress(ordered, "Compiling rules"):
        room -= _compile(
            db, job.project, path, job.sources.files[path], job.sources.source_of(path)
        )
        if room < 0:
            raise _too_many()


def _surely_over(project: Project, changed: list[str], room: int) -> bool:
    """Count plain anchored headings, to refuse a corpus past the limit before it is parsed."""
    paths = list(filter(os.path.isfile, map(project.path, changed)))
    if sum(map(os.path.getsize, paths)) < room * len(_SHORTEST_RULE):
        return False
    for path in paths:
        try:
            text = "\n" + read_text(path)
        except Unreadable:
            continue
        room -= sum(not fence for fence, _ in re.findall(_FENCE_OR_RULE, text))
        if room < 0:
            return True
    return False


def _too_many() -> CosError:
    return CosError(
        f"the corpus is over the limit of {MAX_RULES:,} rules", "name fewer folders in cos.toml"
    )


def _compile(
    db: sqlite3.Connection, project: Project, path: str, stamp: int, source: RuleSource
) -> int:
    """Add one file to the index. Returns the number of its rules."""
    from cos.corpus.parse import parse

    try:
        compiled = parse(
            path,
            read_text(project.path(path), path),
            read_header=lambda body: _header(db, body),
            merging=lambda: conflicts.being_merged(project, path),
            source=source,
        )
    except Unreadable as error:
        tables.store_unreadable(db, path, stamp, source, error.problem)
        return 0
    if source == "personal":
        compiled = _without_outranked(db, compiled)
    tables.store(db, path, stamp, source, compiled)
    return len(compiled.rules)


def _without_outranked(db: sqlite3.Connection, compiled: Compiled) -> Compiled:
    from cos.corpus import outranking

    query = f"SELECT {_PROJECT_HAS.format('?')}"
    outranked = set()
    for rule in compiled.rules:
        if db.execute(query, (rule.id,)).fetchone()[0]:
            outranked.add(rule.id)
    return outranking.without(compiled, outranked)


def _header(db: sqlite3.Connection, body: str) -> header.Header:
    """Front matter is checked only once, which spares loading YAML and pydantic."""
    row = db.execute("SELECT header FROM headers WHERE body = ?", (body,)).fetchone()
    if row:
        return header.Header(**tuples(json.loads(row[0])))
    checked = header.read(body)
    tables.insert(db, "headers", [(body, json.dumps(checked.fields()))])
    return checked
