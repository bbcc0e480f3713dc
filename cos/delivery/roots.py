"""From what someone typed to rule ids and project paths."""

from __future__ import annotations

import os

from cos.corpus import names
from cos.model import EVERY_FILE, OWNER, CosError, Rule, normal_id, some
from cos.store import lookup
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_MOST_HINTS = 3


def resolve(index: Index, typed: Iterable[str], cwd: str = ".") -> list[str]:
    """The ids that ids, namespaces and file names stand for, each once."""
    found = []
    for root in typed:
        found += _resolve(index, root, cwd)
    return list(dict.fromkeys(found))


def one_rule(index: Index, typed: str) -> Rule:
    found = resolve(index, [typed])
    if len(found) > 1:
        raise CosError(f"{typed} stands for several rules", f"name one of {some(found)}")
    return index.rules(found)[0]


def bare(root: str) -> str:
    """An id without the brackets, `#` and comma that were copied along with it."""
    root = root.strip().rstrip(",")
    return normal_id(root.removeprefix("[").removesuffix("]").removeprefix("#"))


def _named(index: Index, root: str, cwd: str) -> list[str]:
    name = bare(root)
    if name.endswith(":*"):
        return lookup.live_ids_in(index, name.removesuffix(":*"))
    if lookup.has_id(index, name):
        return [name]
    return _top_rules(index, root, cwd)


def _resolve(index: Index, root: str, cwd: str) -> list[str]:
    if found := _named(index, root, cwd):
        return found
    index.notice([EVERY_FILE])  # It may be in an agent file that is new.
    if found := _named(index, root, cwd):
        return found
    if not index.has_rules():
        raise CosError(f"no rules in {index.source.root}", "write an AGENTS.md, or run `cos init`")
    _refuse_another_hosts(index, bare(root))
    near = nearest(index, bare(root))
    remedy = f"did you mean {', '.join(near)}?" if near else "`cos list` shows them all"
    raise CosError(f"no rule, namespace or rule file is called {root}", remedy)


def _refuse_another_hosts(index: Index, name: str) -> None:
    """`cos list` shows a person the rules of every host."""
    if index.audience == OWNER or index.source != index.project:
        return
    for rule in Index(index.project, user=index.user, keep=False).rules([name]):
        raise CosError(
            f"{name} is only for the hosts that read {rule.file}",
            f"`cos show {name}` prints it; give `--consumer HOST` to load it as that host",
        )


def _top_rules(index: Index, root: str, cwd: str) -> list[str]:
    files = _files_called(index, root, cwd)
    if not files:
        return []
    if len(files) > 1:
        raise CosError(f"several rule files are called {root}", f"give a path: {some(files)}")
    found = lookup.top_ids_of(index, files[0])
    if found:
        return found
    errors = lookup.errors_in(index, files[0])
    if errors:
        raise CosError(str(errors[0]))
    raise CosError(f"{files[0]} holds no anchored heading")


def _files_called(index: Index, root: str, cwd: str) -> list[str]:
    """A whole path counts before the end of one, and a name as typed before one with a class."""
    lowered = {path: normal_id(path) for path in lookup.file_paths(index)}
    typed = normal_id(os.path.normpath(root))
    real = os.path.realpath(os.path.join(cwd, root))
    from_cwd = normal_id(os.path.relpath(real, index.project.root))
    with_class = [f".{name}.md" for name in names.CLASSES]
    for endings in (["", ".md"], with_class):
        whole: set[str] = set()
        for ending in endings:
            whole.update((typed + ending, from_cwd + ending))
        files = [path for path, low in lowered.items() if low in whole]
        if not files:
            tails = tuple(f"/{typed}{ending}" for ending in endings)
            files = [path for path, low in lowered.items() if low.endswith(tails)]
        if files:
            return files
    return []


def nearest(index: Index, name: str) -> list[str]:
    """The ids, or for a name without a colon also the files and namespaces, most like it."""
    from difflib import get_close_matches

    namespace, colon, slug = name.partition(":")
    if colon:
        slugs = [one.partition(":")[2] for one in lookup.ids_in(index, namespace)]
        near = get_close_matches(slug, slugs, _MOST_HINTS, cutoff=0.75) or _holding(slug, slugs)
        if near:
            return [f"{namespace}:{one}" for one in near]
    known = lookup.all_ids(index)
    if not colon:
        exact = [one for one in known if one.endswith(f":{name}")]
        if lookup.ids_in(index, name):
            exact.insert(0, f"{name}:*")
        if exact:
            return exact[:_MOST_HINTS]
        known += map(names.stem, lookup.file_paths(index))
    known = _shortlist(name, known)
    near = get_close_matches(name, known, _MOST_HINTS, cutoff=0.5)
    if slug and not near:
        return _holding(slug, known)
    return near


def _holding(piece: str, known: list[str]) -> list[str]:
    return [one for one in known if piece in one][:_MOST_HINTS]


def _shortlist(name: str, known: list[str]) -> list[str]:
    """difflib is slow, so of many names it judges only those that share the most pieces."""
    if len(known) <= 500:
        return known
    pieces = {name[at : at + 3] for at in range(min(len(name), 60) - 2)}
    return sorted(known, key=lambda one: -sum(piece in one for piece in pieces))[:100]


def project_paths(index: Index, typed: Iterable[str], cwd: str) -> list[str]:
    """Paths as the project names them. A folder ends in a slash; what lies outside is left out."""
    project = index.project
    found = []
    for path in typed:
        full = os.path.join(cwd, path)
        first, slash, _ = path.partition("/")
        # Agents that start in a subfolder still tend to name paths from the root.
        starts_here = os.path.exists(os.path.join(cwd, first))
        if slash and not starts_here and os.path.exists(project.path(first)):
            full = project.path(path)
        name = project.relative(full)
        if name is None:
            continue
        if path.endswith("/") or os.path.isdir(full):
            name += "/"
        found.append(name)
    index.notice(found)
    return found
