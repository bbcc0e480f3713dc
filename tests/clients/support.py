"""What the tests in the real clients share."""

from tests.agent import big_corpus

# Numbers of rules, of 5 KB each.
THREE_PAGES = 12  # More than any client passes on as one command's output.
FULL_SIZE = 40  # 200 KB.


def only(*kinds):
    """Run a test in these rigs, not in all."""

    def mark(test):
        test.rigs = kinds
        return test

    return mark


def not_in(reasons):
    """The rigs whose hosts cannot meet a case, each with why. The run lists them."""

    def mark(test):
        test.reasons = reasons
        return test

    return mark


def add_big_rules(rig, count=THREE_PAGES):
    """Add the root `big:all`, with `count` rules below it."""
    rig.project.write({"rules/big.md": big_corpus(count)}).commit()


def add_an_agent_with_no_shell(rig):
    """Define the subagent `writer` for Claude Code."""
    writer = "---\nname: writer\ndescription: Writes.\ntools: Read, Write, Edit\n---\nWrite.\n"
    rig.project.write({".claude/agents/writer.md": writer})


def holds_big_rules(rig, text):
    rules = list(rig.project.index().select("file = 'rules/big.md'"))
    assert rules, "the test has not added them"
    return all(rule.text in text for rule in rules)


def written(rig):
    """The names of the `.out` files that got past the gate."""
    return sorted(path.stem for path in rig.project.root.rglob("*.out"))
