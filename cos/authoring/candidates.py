"""Rules that agents offer. They are TOML files outside the corpus, so they never load."""

from __future__ import annotations

import os
import re
import tomllib
from pathlib import Path

import tomlkit
from pydantic import BaseModel, ValidationError

from cos.corpus import conflicts
from cos.corpus.agent_files.anchors import slug
from cos.files import read_text, write_raw
from cos.masking import masked
from cos.model import CosError, UsageError, some
from cos.project import Project
from cos.store.manifest import digest

FOLDER = "context/candidates"
# "No." and "no, because ..." are refusals. "No test covers it" is not.
_NO = re.compile(r"(?is)\s*(no|false)\s*([.,:;].*|\s(it|because|but)\b.*)?")


class Candidate(BaseModel):
    title: str
    text: str
    evidence: str
    needed: str  # Would the system definitely be built wrongly without it?
    unenforced: str  # Does nothing mechanical enforce it already?
    conflicts: str = ""
    session: str = ""


def propose(project: Project, candidate: Candidate) -> str:
    """Returns its name. The same text proposed twice is one candidate."""
    for answer in (candidate.text, candidate.evidence, candidate.needed, candidate.unenforced):
        if not answer.strip():
            raise UsageError(
                "a proposal needs its text, its evidence and both answers",
                "see `cos propose --help`",
            )
    _refuse_no(candidate.needed, "the work goes right without it")
    _refuse_no(candidate.unenforced, "a check enforces it")
    name = f"{slug(masked(candidate.title), 'rule')}-{digest(candidate.text)[:4]}"
    document = tomlkit.document()
    for key, value in candidate.model_dump().items():
        document[key] = tomlkit.string(masked(value), multiline="\n" in value)
    write_raw(path_of(project, name), tomlkit.dumps(document))
    return name


def _refuse_no(answer: str, meaning: str) -> None:
    if _NO.fullmatch(answer):
        raise CosError(
            f"this is no rule: by your own answer {meaning}",
            "propose only where both answers are yes",
        )


def path_of(project: Project, name: str) -> str:
    return project.inside(f"{FOLDER}/{name}.toml")


def names(project: Project) -> list[str]:
    return sorted(path.stem for path in Path(project.inside(FOLDER)).glob("*.toml"))


def resolve(project: Project, typed: str) -> str:
    """The candidate with this name, or the only one whose name starts so."""
    known = names(project)
    if typed in known:
        return typed
    found = [name for name in known if name.startswith(typed)]
    if len(found) != 1:
        raise CosError(
            f"no single candidate is called {typed}", f"there are: {some(found or known) or 'none'}"
        )
    return found[0]


def load(project: Project, name: str) -> Candidate:
    file = f"{FOLDER}/{name}.toml"
    text = read_text(path_of(project, name), file)
    conflicts.refuse(file, conflicts.in_markdown(text))
    try:
        return Candidate.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise CosError(f"{file}: not valid TOML: {error}", "mend that line") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise CosError(f"{file}:1: {fault['loc'][0]}: {fault['msg']}", "mend that key") from None


def shelve(project: Project, name: str, verdict: str) -> None:
    """The evidence is kept, whatever the verdict."""
    shelf = path_of(project, f"{verdict}/{name}")
    os.makedirs(os.path.dirname(shelf), exist_ok=True)
    os.replace(path_of(project, name), shelf)
