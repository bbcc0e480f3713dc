"""Sessions and rules, as the ledger has them."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

from cos.store.index import Index
from cos.store.ledger import Ledger


def build(index: Index) -> dict[str, Any]:
    ledger = Ledger.existing(index.project)
    sql = """SELECT consumer, session, intent, roots, proof, kind,
        (SELECT group_concat(rule, ' ') FROM load_rules WHERE load = id) FROM loads ORDER BY at"""
    sessions: dict[tuple[str, str], dict[str, Any]] = {}
    loads: Counter[str] = Counter()
    for consumer, session, intent, roots, proof, kind, rules in ledger.snapshot().execute(sql) if ledger else ():
        new = {
            "consumer": consumer,
            "session": session,
            "intent": "",
            "roots": [],
            "rules": [],
            "verified": False,
        }
        one = sessions.setdefault((consumer, session), new)
        one["intent"] = intent or one["intent"]
        one["roots"] = list(dict.fromkeys([*one["roots"], *json.loads(roots)]))
        one["rules"] = list(dict.fromkeys([*one["rules"], *(rules or "").split()]))
        if kind != "start" and proof != "superseded":
            one["verified"] = proof == "verified"
        loads.update((rules or "").split())
    return {
        "sessions": list(sessions.values()),
        "rules": [{"id": rule, "loads": number, "uses": 0} for rule, number in loads.most_common()],
        "unused": [rule for rule in index.column("SELECT id FROM rules WHERE replaced_by = ''") if rule not in loads],
    }
