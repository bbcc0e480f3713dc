"""What a rule file's name says: dot-separated axes that end in a class."""

from __future__ import annotations

from cos.record import Record

CLASSES = ("rules", "context", "drift", "projection")


class Axes(Record):
    domain: str
    kind: str
    subject: str
    file_class: str


def stem(path: str) -> str:
    name = path.rpartition("/")[2]
    if name.lower().endswith(".md"):
        return name[:-3]
    return name


def axes(path: str) -> Axes:
    domain, *rest = stem(path).lower().split(".")
    file_class = "rules"
    # The class usually comes last, but it counts in any place after the domain.
    for at in reversed(range(len(rest))):
        if rest[at] in CLASSES:
            file_class = rest.pop(at)
            break
    kind = rest[0] if rest else ""
    return Axes(domain, kind, ".".join(rest[1:]), file_class)
