"""A project in which several agents have worked, all through real hook events."""

from tests.agent import Agent
from tests.authoring.test_candidates import ANSWERS

TOKEN = "ghp_" + "a1B2" * 9
HOSTILE = "</pre><script>document.title='run'</script><img src=x onerror=alert(1)>\x1b[2J"
CHECKED = "# No prints [#py:print]\nPaths: `src/**`\nForbid: `print(`\n\nUse the log.\n"


def at_work(repo, session, arguments, **options):
    agent = Agent(repo, session=session, **options)
    agent.start()
    agent.prompt(f"Work for {session}.")
    agent.anchor(arguments)
    return agent


def put(agent, path, text="x = 1\n"):
    """Again, if the first try brought rules."""
    assert not (agent.put(path, text) and agent.put(path, text))


def one_in_each_state(repo):
    """By state."""
    repo.with_rules().write({"rules/py.md": CHECKED}).commit()
    working = at_work(repo, "s-working", "net:retry --target 'Mail is retried'")
    working.bash("cos claim 'src/mail/**'")
    put(working, "src/shared.py")
    assert working.put("src/mail/send.py", "print(1)\n")
    put(working, "src/mail/send.py")

    idle = at_work(repo, "s-idle", "--none --target 'The docs are current'")
    put(idle, "src/shared.py", "x = 2\n")
    idle.bash("cos slot src/mail/send.py 'Please export the queue'")
    idle.stop(f"Done, with {TOKEN}. {HOSTILE}")

    waiting = at_work(repo, "s-waiting", "--none --target 'Split it' --path lib/", attended=True)
    waiting.stop("I plan three modules. Shall I go on?")

    night = {"COS_MODE": "unattended"}
    blocked = at_work(repo, "s-blocked", "--none --target 'Invoices go out'", env=night)
    blocked.bash("cos state --blocked 'No key for the mail server'")
    blocked.stop("I cannot test this without a key.")
    blocked.hook("SessionEnd")

    repo.cos("propose", "Never retry a payment call.", *ANSWERS)
    return {"working": working, "idle": idle, "waiting": waiting, "blocked": blocked}


def rows_by_session(repo, *options):
    rows = repo.json("site", *options)["agents"]
    return {row["session"]: row for row in rows if row["agent"] == row["session"]}
