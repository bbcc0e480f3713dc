"""The session in the README: `make demo`.

A script plays the agent, and sends what Claude Code would. All that cos says comes from its hooks.
"""

import tempfile
import textwrap
from pathlib import Path

from tests.agent import Agent
from tests.support import Scratch

CODE = "src/billing/refund.py"
RULE_FILE = "src/billing/AGENTS.md"
RULE = """\
# Count in cents [#billing:cents]
Forbid: `float(`

Keep amounts as integers, since floats lose cents.
"""
FILES = {
    "CLAUDE.md": "# Shop\n\nRun the tests before you commit.\n",
    RULE_FILE: RULE,
    CODE: "def refund(order):\n    pass\n",
}


def _said(speaker, text):
    lines = []
    for line in text.split("\n"):
        if not line.startswith("COS_"):  # The marks by which cos knows its text in a request.
            lines += textwrap.wrap(line, width=100)
    return f"{speaker:7}" + "\n       ".join(lines)


def session(app):
    """What each side says, in turn."""
    app.write(FILES).git("init", "-q")
    app.commit().cos("install", "claude-code")
    agent = Agent(app)
    agent.start()

    prompt = "Make refunds work."
    agent.prompt(prompt)
    yield _said("you", prompt)
    yield _said("agent", f"reads {CODE}")
    yield _said("cos", agent.read(CODE))
    for line in ("return float(order.total)", "return order.total_cents"):
        yield _said("agent", f"edits {CODE}: {line}")
        denial = agent.replace(CODE, "pass", line)
        yield _said("cos", denial.removeprefix("cos: ") or "(nothing: the edit goes through)")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        app = Scratch(Path(scratch, "shop").resolve())
        print(f"A project has a CLAUDE.md, and this rule in {RULE_FILE}:\n")
        print(textwrap.indent(RULE, "    "))
        print("After `cos install claude-code`, a script plays the agent:\n")
        for turn in session(app):
            print(turn)
        print(f"\n{CODE} now holds:\n\n{textwrap.indent(app.read(CODE), '    ')}")
        print("$ cos report --view checks")
        print(app.cos("report", "--view", "checks").stdout.expandtabs(16))


if __name__ == "__main__":
    main()
