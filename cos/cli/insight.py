"""Commands that read the ledger."""

from cos import project
from cos.commands.options import AsJson
from cos.model import some
from cos.store.index import Index
from cos.terminal import ago, print_json, print_table, say


def status(json_: AsJson = False) -> None:
    """Show the live sessions: state, target, roots, and the share of the window that rules take."""
    from cos.insight.status import sessions

    found = sessions(Index(project.find()))
    if json_:
        print_json({"sessions": found})
        return
    if not found:
        say("No session is live. `cos doctor` shows whether the hooks fire.")
        return
    rows = [
        (
            one["consumer"],
            one["session"] if one["agent"] == one["session"] else f"  subagent {one['agent']}",
            one["state"] + ", unattended" * (one["mode"] == "unattended"),
            one["target"],
            some(one["roots"], 3),
            f"{one['window_share']:.1%}",
            ago(one["seen"]),
        )
        for one in found
    ]
    print_table("", ("host", "session", "gate", "target", "roots", "window", "seen"), rows)
    for one in found:
        if one["changed"]:
            print(f"{one['agent']} holds rules that have changed since: {some(one['changed'])}")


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
