"""What the tests of adopt ask about a project."""

import re

from cos.corpus import header


def texts(project, *words):
    """By id, the text of each rule that `cos anchor` gives for these words."""
    rules = project.json("anchor", "--dry-run", *words)["rules"]
    return {rule["id"]: rule["text"] for rule in rules}


def delivered(project, *words):
    return "\n".join(texts(project, *words).values())


def first_skipped(project, *words):
    """Adopt, and return the reason for the first thing that was skipped."""
    return project.json("adopt", *words)["skipped"][0]["why"]


def _wording(line):
    """Adopt may put a backslash before a bracket, and gives pointers to files new paths."""
    line = re.sub(r"""(\]\(|\]: *|href="|src=")[^\s)"]+""", r"\1", line)
    line = re.sub(r"[\w./-]+\.(mdc?|txt)\b", "FILE", line)
    return line.replace("\\[", "[")


def assert_nothing_lost(project, sources):
    """Every line is in a rule's text or is a heading."""
    rules = project.index().select()
    kept = set()
    for rule in rules:
        kept.update(map(_wording, rule.text.split("\n")))
    titles = " ".join(_wording(rule.title) for rule in rules)
    for source in sources:
        text = source.read_text("utf-8-sig")
        body = text[header.find(text).end :]
        for line in map(_wording, body.split("\n")):
            if line not in kept:
                title = " ".join(line.strip("#=- ").split())
                assert title in titles, (source, line)
