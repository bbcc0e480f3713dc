"""The sessions' short names, which a person can say and type. No two in a ledger are the same."""

from __future__ import annotations

from cos.project import Project
from cos.store.ledger import Ledger

# None is a hexadecimal number, so none can be taken for the start of an id.
_WORDS = """
    alder aspen badger basil beaver beech birch bison bream camel carp cedar clover cobra condor
    coral crane cricket crow daisy dingo dove eagle egret elk elm falcon fennel fern ferret finch
    fir fox gecko goose gull hare hawk hazel heron holly ibex ibis iris ivy jackal jay juniper
    kelp kiwi koala larch lark laurel lemur lilac lily llama lotus lynx magpie mango maple marten
    mink mint mole moose moss moth myrtle newt oak olive orca osprey otter owl panda pike pine
    plum poppy puffin puma quail raven reed robin rowan sage salmon seal shrew sloth snail spruce
    squid stoat stork swan swift tapir tern thyme tiger toad trout tulip vole walnut walrus wasp
    whale willow wolf wren yak yew zebra"""


def give(ledger: Ledger, session: str) -> None:
    """Name a session, unless it has a name. It runs inside a transaction."""
    if ledger.rows("SELECT 1 FROM names WHERE session = ?", session):
        return
    from zlib import crc32

    words = _WORDS.split()
    word = words[crc32(session.encode(errors="replace")) % len(words)]
    (number,) = ledger.column("SELECT coalesce(max(number), 0) + 1 FROM names WHERE word = ?", word)
    ledger.rows("INSERT INTO names VALUES (?, ?, ?)", session, word, number)


def spelled(word: str, number: int) -> str:
    """Such as `otter`, and for later sessions `otter-2`."""
    return f"{word}-{number}" if number > 1 else word


def of(ledger: Ledger, session: str) -> str:
    """A session that has no name goes by its id."""
    for word, number in ledger.rows("SELECT word, number FROM names WHERE session = ?", session):
        return spelled(word, number)
    return session


def in_full(ledger: Ledger, session: str) -> str:
    name = of(ledger, session)
    return f"session {session}" if name == session else f"agent {name} in session {session}"


def session_of(project: Project, typed: str) -> str:
    """The id for a name. Any other text comes back as it is."""
    word, _, number = typed.strip().lower().partition("-")
    ledger = Ledger.existing(project) if word in _WORDS.split() else None
    if ledger is None or ledger.rows("SELECT 1 FROM agents WHERE session = ?", typed):
        return typed
    sql = "SELECT session FROM names WHERE word = ? AND CAST(number AS TEXT) = ?"
    return "".join(ledger.column(sql, word, number or "1")) or typed
