"""From what someone typed to rule ids and project paths."""

from __future__ import annotations

import os

from cos.corpus import names
from cos.model import CosError, Rule, normal_id, some
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def resolve(index: Index, typed: Iterable[str]) -> list[str]:
    """The ids that ids, namespaces and file names stand for, each once."""
    return list(dict.fromkeys(found for root in typed for found in _resolve(index, root)))


def one_rule(index: Index, typed: str) -> Rule:
    found = resolve(index, [typed])
    if len(found) > 1:
        raise CosError(f"{typed} stands for several rules", f"name one of {some(found)}")
    return index.rules(found)[0]


def bare(root: str) -> str:
    return normal_id(root.strip().rstrip(",").removeprefix("[").removesuffix("]").removeprefix("#"))


def _resolve(index: Index, root: str) -> list[str]:
    name = bare(root)
    if name.endswith(":*"):
        sql = (
            "SELECT id FROM rules WHERE id > ? AND id < ? AND replaced_by = '' ORDER BY file, line"
        )
        found = index.column(sql, name[:-1], name[:-2] + ";")
    else:
        found = index.column("SELECT id FROM rules WHERE id = ?", name) or _top_rules(index, root)
    if found:
        return found
    if not index.has_rules():
        raise CosError(
            f"no rules in {index.project.root}", "run `cos adopt` to bring yours in, or `cos init`"
        )
    near = nearest(index, name)
    raise CosError(
        f"no rule, namespace or rule file is called {root}",
        f"did you mean {', '.join(near)}?" if near else "`cos list` shows them all",
    )


def _top_rules(index: Index, root: str) -> list[str]:
    paths = index.column("SELECT path FROM files")
    from_here = os.path.relpath(os.path.realpath(root), index.project.root)
    wanted = normal_id(os.path.normpath(root))
    lowered = {path: normal_id(path) for path in paths}
    for endings in (("", ".md"), tuple(f".{name}.md" for name in names.CLASSES)):
        whole = {normal_id(start) + ending for start in (wanted, from_here) for ending in endings}
        tails = tuple(f"/{wanted}{ending}" for ending in endings)
        files = [path for path, low in lowered.items() if low in whole]
        files = files or [path for path, low in lowered.items() if low.endswith(tails)]
        if len(files) > 1:
            raise CosError(f"several rule files are called {root}", f"give a path: {some(files)}")
        if files:
            sql = "SELECT id FROM rules WHERE file = ? AND parent = '' ORDER BY line"
            if found := index.column(sql, files[0]):
                return found
            faults = index.problems("file = ? AND severity = 'error'", files[0])
            raise CosError(str(faults[0]) if faults else f"{files[0]} holds no anchored heading")
    return []


def nearest(index: Index, name: str) -> list[str]:
    """The ids, or for a name without a colon also the files and namespaces, most like it."""
    from difflib import get_close_matches

    namespace, colon, slug = name.partition(":")
    sql = "SELECT id FROM rules WHERE id > ? AND id < ?"
    neighbours = index.column(sql, namespace + ":", namespace + ";") if colon else []
    slugs = [one.partition(":")[2] for one in neighbours]
    if near := get_close_matches(slug, slugs, 3, 0.75) or [one for one in slugs if slug in one][:3]:
        return [f"{namespace}:{one}" for one in near]
    known = index.column("SELECT DISTINCT id FROM rules")
    if not colon:
        exact = [one for one in known if one.endswith(f":{name}")]
        if any(one.startswith(f"{name}:") for one in known):
            exact.insert(0, f"{name}:*")
        if exact:
            return exact[:3]
        known += map(names.stem, index.column("SELECT path FROM files"))
    if len(known) > 500:  # difflib is slow, so it judges only the names that share the most pieces.
        pieces = {name[at : at + 3] for at in range(min(len(name), 60) - 2)}
        known = sorted(known, key=lambda one: -sum(piece in one for piece in pieces))[:100]
    return (
        get_close_matches(name, known, 3, 0.5) or [one for one in known if slug and slug in one][:3]
    )


def project_paths(index: Index, typed: Iterable[str], cwd: str) -> list[str]:
    """Paths as the project names them. A folder ends in a slash; what lies outside is left out."""
    found = []
    for path in typed:
        full = os.path.join(cwd, path)
        if not os.path.exists(os.path.join(cwd, path.split("/")[0])) and "/" in path:
            # Agents that start in a subfolder still tend to name paths from the root.
            full = (
                index.project.path(path)
                if os.path.exists(index.project.path(path.split("/")[0]))
                else full
            )
        if (name := index.project.relative(full)) is not None:
            found.append(name + "/" if path.endswith("/") or os.path.isdir(full) else name)
    return found
