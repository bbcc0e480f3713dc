"""Commands that read the ledger."""

from cos import project
from cos.commands.options import AsJson
from cos.model import some
from cos.store.index import Index
from cos.terminal import print_json, print_table


def report(json_: AsJson = False) -> None:
    """Show which consumer and session loaded which rules."""
    from cos.insight.report import build

    data = build(Index(project.find()))
    if json_:
        print_json(data)
        return
    rows = [(s["consumer"], s["session"], s["intent"], some(s["roots"]), len(s["rules"])) for s in data["sessions"]]
    print_table("Sessions", ("consumer", "session", "intent", "roots", "rules"), rows)
    print_table("Rules", ("id", "loads"), [(rule["id"], rule["loads"]) for rule in data["rules"]])
