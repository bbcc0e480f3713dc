"""Each rule's embedding, kept by its content, so that only changed rules are embedded again."""

from __future__ import annotations

import os
import re
from contextlib import closing
from zlib import crc32

from cos.model import Rule
from cos.record import Record
from cos.store import database
from cos.store.database import sqlite3
from cos.store.index import Index
from cos.store.search import ROUTABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cos.store.encoder import Encoder

_ON_THE_SPOT = 100  # More changed rules than this wait for `cos index`.
_BATCH = 64
_UNRELATED = 0.17  # A cosine that unrelated sentences reach.
_MARKUP = r"\]\([^)]*\)|https?://\S+|[*`#|]+|-{3,}"
_NEAREST = 400
_STORE = "INSERT OR REPLACE INTO vectors VALUES (?, ?)"


class OutOfDate(Exception):
    """The project has embeddings, but they cannot be used until they are built again."""


class _Stored(Record):
    model_folder: str
    vectors: dict[str, bytes]


def is_available() -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def _path(index: Index) -> str:
    model = crc32(index.settings.route_model.encode())
    return os.path.join(index.source.cache, f"vectors-{model:08x}.db")


def _key(rule: Rule) -> str:
    """It changes with all that is embedded. A rule's hash leaves out the titles around it."""
    return f"{rule.hash}{crc32(' '.join(rule.trail).encode()):x}"


def _text(rule: Rule) -> str:
    titles = " > ".join((*rule.trail, rule.title))
    words = re.sub(_MARKUP, " ", rule.text[:4000])
    return f"{titles[-250:]}\n{words}"


def build(index: Index) -> int:
    """Fetch the model and embed what is new. Returns how many rules that was."""
    from cos.store.encoder import Encoder, fetch

    path = _path(index)
    index.source.prepare(index.source.cache)
    if os.path.islink(path) or (os.path.exists(path) and _stored(index) is None):
        os.unlink(path)
    known = _stored(index) or _Stored("", {})
    folder = known.model_folder
    if not os.path.isdir(folder):
        folder = fetch(index.settings.route_model)
    encoder = Encoder(folder)
    rules = {_key(rule): rule for rule in index.select(ROUTABLE)}
    new = [rule for key, rule in rules.items() if key not in known.vectors]
    with closing(sqlite3.connect(path, timeout=60)) as db:
        with db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
            db.executemany(_STORE, [("model", folder), ("root", _owner(index))])
        for at in index.progress(range(0, len(new), _BATCH), "Embedding rules", least=2):
            with db:  # An interrupted run keeps what it has done.
                db.executemany(_STORE, _embedded(encoder, new[at : at + _BATCH]))
        # Up to this many, old vectors serve other branches.
        if len(known.vectors) > 2 * len(rules):
            unused = [(key,) for key in known.vectors if key not in rules]
            with db:
                db.executemany("DELETE FROM vectors WHERE key = ?", unused)
    return len(new)


def _owner(index: Index) -> str:
    """Vectors that came with a repository must not name a model folder for cos to read."""
    return f"{index.source.root} {os.stat(index.source.root).st_ino}"


def _embedded(encoder: Encoder, rules: list[Rule]) -> list[tuple[str, bytes]]:
    vectors = encoder.pool.map(encoder.vector, map(_text, rules))
    return [
        (_key(rule), vector.astype("<f2").tobytes())
        for rule, vector in zip(rules, vectors, strict=True)
    ]


def _stored(index: Index) -> _Stored | None:
    """None if there are no vectors that can be used."""
    try:
        with closing(database.connect(_path(index), "ro")) as db:
            found = dict(database.patiently(db, _path(index), 5, "SELECT * FROM vectors"))
    except sqlite3.DatabaseError:
        return None
    if found.pop("root", "") != _owner(index):
        return None
    return _Stored(found.pop("model"), found)


def meaning(index: Index, intent: str) -> dict[str, float] | None:
    """The rules nearest to an intent, scored from 0 to 1; None until `cos index` has embedded them.

    Raises OutOfDate.
    """
    if not (index.settings.route_model and os.path.isfile(_path(index)) and is_available()):
        return None
    known = _stored(index)
    rules = index.select(ROUTABLE, text=False)
    if not (known and rules and os.path.isdir(known.model_folder)):
        raise OutOfDate
    new = [rule.id for rule in rules if _key(rule) not in known.vectors]
    if len(new) > _ON_THE_SPOT:
        raise OutOfDate
    import numpy as np

    from cos.store.encoder import Encoder

    encoder = Encoder(known.model_folder)
    fresh = _embedded(encoder, index.rules(new))
    known.vectors.update(fresh)
    _keep(index, fresh)
    packed = b"".join(known.vectors[_key(rule)] for rule in rules)
    matrix = np.frombuffer(packed, "<f2").reshape(len(rules), -1)
    cosines = np.einsum("ij,j->i", matrix, encoder.vector(intent), dtype=np.float32)
    # In a small corpus the median rule may well be a relevant one.
    ground = float(np.median(cosines)) if len(rules) > 50 else _UNRELATED / 2
    best = float(cosines.max())
    if best <= max(_UNRELATED, ground):
        return {}
    scores = {}
    for at in np.argsort(-cosines)[:_NEAREST]:
        if cosines[at] > ground:
            scores[rules[at].id] = (float(cosines[at]) - ground) / (best - ground)
    return scores


def _keep(index: Index, rows: Iterable[tuple[str, bytes]]) -> None:
    try:
        with closing(database.connect(_path(index), "rw")) as db:
            db.executemany(_STORE, rows)
    except sqlite3.OperationalError:
        pass  # In a sandbox they are embedded again next time.
