"""Writing the agent files' rules into the index. The rule folders' are there already."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator

from cos.corpus import conflicts, globs
from cos.corpus.agent_files import choosing, formats
from cos.corpus.agent_files.placing import Placing, Plan
from cos.corpus.agent_files.reader import Found, Reader
from cos.files import Unreadable
from cos.model import OWNER, Audience, Settings
from cos.project import Project
from cos.store import manifest, tables
from cos.store.database import sqlite3
from cos.store.manifest import Adopted, digest
from cos.store.watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cos.corpus.compiled import Compiled
    from cos.model import Json
    from cos.store.watch import Role

_CHECK = r"(?im)^[ *]*(?:forbid|require)[ *\t]*:"
_OF_AGENT_FILES = "file IN (SELECT path FROM files WHERE source = 'agent-file')"


class AgentCompiler:
    def __init__(
        self, db: sqlite3.Connection, project: Project, settings: Settings, audience: Audience
    ) -> None:
        self._db = db
        self._project = project
        self._audience = audience
        self._shares_claude_files = settings.share_claude_files
        self._lock = manifest.name_under(settings)
        self._reader = Reader(project)

    def run(self, watch: Watch) -> Json:
        """Returns the note that the index keeps of the agent files."""
        began = time.time_ns()
        found = self._reader.read(name for _, name in watch.with_role("agent-file"))
        watch.replace(list(self._watched(watch, found)), began)
        shares = self._shares_claude_files
        chosen = choosing.for_audience(self._project, found, self._audience, shares)

        adopted = self._adopted(found)
        other_ids = dict(self._of_rule_files("SELECT id, file FROM rules"))
        mentioned = {target for (target,) in self._of_rule_files("SELECT target FROM mentions")}
        texts = dict(self._reader.texts)
        for origin in (*adopted, *other_ids.values()):
            texts.pop(origin, None)  # Its rules are in a rule folder.

        def in_place(files: list[Found]) -> list[Found]:
            """What an adopted source imports was adopted with it."""
            return [one for one in files if one.origin not in adopted]

        plan = Plan(in_place(found), texts, [record.namespace for record in adopted.values()])
        wanted = mentioned - other_ids.keys()
        placings = plan.placings(in_place(chosen), self._audience, other_ids, wanted)
        self._store(placings)
        self._store_checks(plan.placings(in_place(found), OWNER, other_ids, ()))
        self._store_faults(adopted)
        self._store_host_files(chosen, plan)
        self._store_true_copies(adopted)
        return {
            "found": {one.name: one.match.format.tool for one in found},
            "chosen": [one.name for one in chosen],
            # These reach the audience all the same: as an import, a link or a copy.
            "covered": [one.name for one in found if plan.homes.get(one.origin) in placings],
            "skipped": {one.source: one.why for one in self._reader.skipped.values()},
        }

    def _of_rule_files(self, query: str) -> list[Any]:
        return self._db.execute(f"{query} WHERE NOT {_OF_AGENT_FILES}").fetchall()

    def _watched(self, watch: Watch, found: list[Found]) -> Iterator[tuple[str, str, Role]]:
        for folder, name in watch.with_role("passed-over"):
            yield folder, name, "passed-over"
        for folder, name in watch.with_role("agent-file"):
            yield folder, name, "agent-file"
        for one in found:
            if one.origin != one.name:
                yield one.match.folder, one.origin, "linked"
            for name in (*one.origins[1:], *self._reader.unread_imports.get(one.name, ())):
                yield one.match.folder, name, "companion"
        for name in (self._lock, *choosing.CLAUDE_SETTINGS, *self._audience.excluding_settings):
            yield "", name, "companion"

    def _adopted(self, found: list[Found]) -> dict[str, Adopted]:
        try:
            records = manifest.read(self._project, self._lock)
        except Unreadable:
            # `cos check` reports it. Until it is mended, any file may be one that it lists.
            return {one.origin: manifest.blank() for one in found}
        return {key.removeprefix(manifest.REPLACED): record for key, record in records.items()}

    def _store(self, placings: dict[str, Placing]) -> None:
        """Only a text that would compile to something else than before is parsed."""
        query = "SELECT path, stamp FROM files WHERE source = 'agent-file'"
        stored = dict(self._db.execute(query))
        tables.forget(self._db, stored.keys() - placings.keys())
        for home, placing in placings.items():
            fingerprint = self._fingerprint(home, placing)
            if stored.get(home) != fingerprint:
                compiled = self._parse(home, placing).but(checks=[])
                tables.forget(self._db, [home])
                tables.store(
                    self._db, home, fingerprint, "agent-file", compiled, "possible_mentions"
                )

    def _store_checks(self, placings: dict[str, Placing]) -> None:
        """The checks of every agent file bind every agent, so these are the owner's placings."""
        query = "SELECT file, fingerprint FROM checks WHERE fingerprint != ''"
        stored = dict(self._db.execute(query))
        tables.forget_checks(self._db, stored.keys() - placings.keys())
        for home, placing in placings.items():
            if home in stored or re.search(_CHECK, self._reader.texts[home].markdown):
                fingerprint = self._fingerprint(home, placing)
                if stored.get(home) != fingerprint:
                    tables.forget_checks(self._db, [home])
                    tables.store_checks(self._db, self._parse(home, placing).checks, fingerprint)

    def _fingerprint(self, home: str, placing: Placing) -> str:
        return digest(f"{placing!r}\0{self._reader.texts[home].markdown}\0")

    def _parse(self, home: str, placing: Placing) -> Compiled:
        from cos.corpus.agent_files.parse import parse

        text = self._reader.texts[home].markdown
        return parse(home, text, placing, lambda: conflicts.being_merged(self._project, home))

    def _store_faults(self, adopted: dict[str, Adopted]) -> None:
        """A file that cannot be read is a fault for those who might have got it."""
        audience = self._audience
        kinds = (*audience.main_files, *audience.other_files, "agents-md", "agents-override")
        for name, error in self._reader.faults.items():
            match = formats.recognise(name)
            is_anothers = bool(audience.name and match and match.format.kind not in kinds)
            is_listed = self._db.execute("SELECT 1 FROM files WHERE path = ?", (name,)).fetchall()
            if not (is_anothers or is_listed or name in adopted):
                tables.store_unreadable(self._db, name, "", "agent-file", error.problem)

    def _store_host_files(self, chosen: list[Found], plan: Plan) -> None:
        rows = []
        for one in chosen:
            regexes = []
            if one.kind in self._audience.other_files and one.match.own_name:
                keys = formats.Keys(self._reader.texts[one.origin].markdown)
                if (keys.word("paths") or keys.word("applyto")) not in ("", "[]"):
                    regexes = [glob.regex for glob in globs.compile_all(one.scope.paths)]
            homes = [plan.homes[origin] for origin in one.origins if origin in plan.homes]
            fields = [one.name, one.kind, one.match.folder, one.origins, homes, regexes]
            rows.append((one.match.folder, json.dumps(fields)))
        tables.insert(self._db, "host_files", rows)

    def _store_true_copies(self, adopted: dict[str, Adopted]) -> None:
        """The adopted rules that say just what their sources say today."""
        for origin, record in adopted.items():
            text = self._reader.texts.get(origin)
            if text is None or digest(text.raw) != record.source_hash:
                continue
            for section in record.sections:
                query = "SELECT text FROM rules WHERE id = ?"
                bodies = [digest(body) for (body,) in self._db.execute(query, (section.id,))]
                if bodies == [section.body]:
                    tables.insert(self._db, "true_copies", [(section.id,)])


def settle_dependencies(db: sqlite3.Connection) -> None:
    """In an agent file, an `[#id]` is a dependency only while some rule has that id."""
    db.execute(f"DELETE FROM mentions WHERE {_OF_AGENT_FILES}")
    db.execute(
        """INSERT INTO mentions SELECT * FROM possible_mentions
        WHERE target IN (SELECT id FROM rules)
            OR target IN (SELECT replaced_by FROM rules WHERE id = possible_mentions.source)"""
    )
    for (rule,) in db.execute("SELECT DISTINCT source FROM possible_mentions").fetchall():
        query = "SELECT target FROM mentions WHERE source = ? ORDER BY line, column"
        targets = list(dict.fromkeys(target for (target,) in db.execute(query, (rule,))))
        db.execute("UPDATE rules SET requires = ? WHERE id = ?", (tables.joined(targets), rule))
        # A withheld item takes its dependencies with it.
        for (text,) in db.execute("SELECT text FROM unattended WHERE id = ?", (rule,)).fetchall():
            left = [target for target in targets if f"[#{target}]" in text.lower()]
            update = "UPDATE unattended SET requires = ? WHERE id = ?"
            db.execute(update, (tables.joined(left), rule))
