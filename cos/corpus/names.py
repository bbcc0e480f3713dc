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
    return name[:-3] if name.lower().endswith(".md") else name


def axes(path: str) -> Axes:
    domain, *rest = stem(path).lower().split(".")
    file_class = next((segment for segment in reversed(rest) if segment in CLASSES), "rules")
    if file_class in rest:
        del rest[len(rest) - 1 - rest[::-1].index(file_class)]
    return Axes(domain, rest[0] if rest else "", ".".join(rest[1:]), file_class)
