"""Each rule's embedding, kept by its content, so that only changed rules are embedded again."""

from __future__ import annotations

import os
import re
import sqlite3
from contextlib import closing
from zlib import crc32

from cos.model import Rule
from cos.store import database
from cos.store.index import Index
from cos.store.search import ROUTABLE
from cos.terminal import progress, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cos.store.encoder import Encoder

_ON_THE_SPOT = 100  # More changed rules than this wait for `cos index`.
_BATCH = 64
_UNRELATED = 0.17  # A cosine that unrelated sentences reach.
_MARKUP = r"\]\([^)]*\)|https?://\S+|[*`#|]+|-{3,}"


def is_available() -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def _path(index: Index) -> str:
    return os.path.join(
        index.project.cache, f"vectors-{crc32(index.settings.route_model.encode()):08x}.db"
    )


def _key(rule: Rule) -> str:
    return f"{rule.hash}{crc32(' '.join(rule.trail).encode()):x}"


def _text(rule: Rule) -> str:
    return (
        " > ".join((*rule.trail, rule.title))[-250:] + "\n" + re.sub(_MARKUP, " ", rule.text[:4000])
    )


def build(index: Index) -> int:
    """Fetch the model and embed what is new. Returns how many rules that was."""
    from cos.store.encoder import Encoder, fetch

    index.project.prepare(index.project.cache)
    if os.path.islink(_path(index)) or (os.path.exists(_path(index)) and _stored(index) is None):
        os.unlink(_path(index))
    known = _stored(index)
    folder = known[0] if known and os.path.isdir(known[0]) else fetch(index.settings.route_model)
    encoder, rules = Encoder(folder), {_key(rule): rule for rule in index.select(ROUTABLE)}
    with closing(sqlite3.connect(_path(index), timeout=60)) as db:
        with db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
            db.execute("INSERT OR REPLACE INTO vectors VALUES ('model', ?)", (folder,))
            db.execute("INSERT OR REPLACE INTO vectors VALUES ('root', ?)", (_owner(index),))
        new = [rule for key, rule in rules.items() if not known or key not in known[1]]
        for at in progress(range(0, len(new), _BATCH), "Embedding rules", least=2):
            with db:  # An interrupted run keeps what it has done.
                db.executemany(
                    "INSERT OR REPLACE INTO vectors VALUES (?, ?)",
                    _embedded(encoder, new[at : at + _BATCH]),
                )
        if known and len(known[1]) > 2 * len(
            rules
        ):  # Up to then, old vectors serve other branches.
            with db:
                db.executemany(
                    "DELETE FROM vectors WHERE key = ?",
                    [(key,) for key in known[1].keys() - rules.keys()],
                )
    return len(new)


def _owner(index: Index) -> str:
    """Vectors that came with a repository must not name a model folder for cos to read."""
    return f"{index.project.root} {os.stat(index.project.root).st_ino}"


def _embedded(encoder: Encoder, rules: list[Rule]) -> list[tuple[str, bytes]]:
    vectors = encoder.pool.map(encoder.vector, map(_text, rules))
    return [
        (_key(rule), vector.astype("<f2").tobytes())
        for rule, vector in zip(rules, vectors, strict=True)
    ]


def _stored(index: Index) -> tuple[str, dict[str, bytes]] | None:
    """The model's folder and the vectors; None if there are none that can be used."""
    try:
        with closing(database.connect(_path(index), "ro")) as db:
            found = dict(database.patiently(db, _path(index), 5, "SELECT * FROM vectors"))
    except sqlite3.DatabaseError:
        return None
    return (found.pop("model"), found) if found.pop("root", "") == _owner(index) else None


def meaning(index: Index, intent: str) -> dict[str, float] | None:
    """The rules nearest to an intent, scored from 0 to 1. None until `cos index` has embedded the corpus."""
    if not (index.settings.route_model and os.path.isfile(_path(index)) and is_available()):
        return None
    known, rules = _stored(index), index.select(ROUTABLE, text=False)
    new = [rule.id for rule in rules if not known or _key(rule) not in known[1]]
    if not (known and rules and os.path.isdir(known[0])) or len(new) > _ON_THE_SPOT:
        say(
            "cos: routing by keywords alone, since the embeddings are out of date; `cos index` renews them"
        )
        return None
    import numpy as np

    from cos.store.encoder import Encoder

    encoder, vectors = Encoder(known[0]), known[1]
    fresh = _embedded(encoder, index.rules(new))
    vectors.update(fresh)
    _keep(index, fresh)
    matrix = np.frombuffer(b"".join(vectors[_key(rule)] for rule in rules), "<f2").reshape(
        len(rules), -1
    )
    cosines = np.einsum("ij,j->i", matrix, encoder.vector(intent), dtype=np.float32)
    # In a small corpus the median rule may well be a relevant one.
    ground = float(np.median(cosines)) if len(rules) > 50 else _UNRELATED / 2
    best = float(cosines.max())
    nearest = np.argsort(-cosines)[:400] if best > max(_UNRELATED, ground) else ()
    return {
        rules[at].id: (float(cosines[at]) - ground) / (best - ground)
        for at in nearest
        if cosines[at] > ground
    }


def _keep(index: Index, rows: Iterable[tuple[str, bytes]]) -> None:
    try:
        with closing(database.connect(_path(index), "rw")) as db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    except sqlite3.OperationalError:
        pass  # In a sandbox they are embedded again next time.
