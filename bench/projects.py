"""The projects in which the jobs run."""

import re
from pathlib import Path

from bench import corpus
from bench.timing import Workplace


def generate(folder, size, seed, style="cos"):
    corpus.write(folder, corpus.build(size, seed), style)


def adopt(place: Workplace, guide):
    place.folder.mkdir(parents=True)
    place.cos("adopt", guide)


def typical_root(folder) -> tuple[str, Path]:
    """The top rule of a file, and that file.

    It is the file numbered 40 where a generated corpus has one, and else the middle one.
    """
    files = sorted((folder / "rules").rglob("*.md"))
    file = next(folder.glob("rules/*-40.rules.md"), files[len(files) // 2])
    first_anchor = re.search(r"(?m)^#.*\[#([^\]]+)\]", file.read_text())
    return first_anchor[1], file
