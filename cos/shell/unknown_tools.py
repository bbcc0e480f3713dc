"""Judging a program whose command holds no known verb or option, as in `svgo icon.svg`.

A program that is given files either reports on them or changes them. The signs are its name, its
options, the kind of file, and whether its output is used. A read that is denied costs more than a
write that is missed, since the audit at the end of the turn still finds the write.
"""

from __future__ import annotations

import os

from cos.shell.effects import ANY_FILE, Call, Effects
from cos.shell.options import is_path, table
from cos.shell.writes import Named, Sweep

# Pieces of names, as in `pdfinfo` and `optipng`.
_REPORTING_PIECES = table("""
    info stat lint check probe dump view grep diff cmp count scan audit tree show report analy test
    valid verif cov bench prof trace inspect detect find search query list read print spell type
    graph dep cyclo complex metric serve play debug sql csv sum hash size look watch cognit
""")
_REPORTING_ENDINGS = ("cat", "ls", "top", "loc", "q", "doc", "sec", "db", "run")
_REWRITING_PIECES = table("""
    opti sort minif crush quant compress strip fix merge upgrade tidy clean pretty beaut
""")
_REPORTING_OPTIONS = table("""
    json format list stats summary reporter report count print info top long tree text csv
""")
_REWRITING_OPTIONS = table("""
    backup no-backup nobackup preserve lossless lossy strip strip-all optimize overwrite_original
""")
# Most tools for such files optimise or tidy them. Most for code or data only analyse it.
_TIDIED_ENDINGS = table(".png .jpg .jpeg .gif .webp .svg .ico .md .rst .toml .po .ipynb")
# They show, measure or run the files that they are given, and their names do not say so.
_READERS = table("""
    awk base32 base64 binwalk bloaty column delta difft dust ent eza exa exiftool exiv2 expand fd
    fx getfacl glow gron hexyl iconv identify join ldd lsd lsattr mlr most ncdu otool pr pygmentize
    shuf soxi unexpand view w3m xdg-open xxd zless zmore
    alex brakeman detekt flawfinder flay flog jscpd lizard lychee madge phpcs phpmd
    phpstan psalm pydocstyle pyre pytype reek refurb revive scc sorbet tokei ty vale vulture xenon
    bb clojure dart elixir escript expect godot groovy guile irb java jshell julia kotlin luajit
    node-dev nodemon ocaml octave pwsh qemu racket runghc sbcl scala swift tclsh wasmer wasmtime
""")


def effects(call: Call, options: set[str]) -> Effects:
    """`options` are those of the call, without their dashes."""
    name = os.path.basename(call.program).lower()
    paths = _paths(call)
    if not paths or _is_the_projects_own(call) or _reports(name, options):
        return []
    says_so = _rewrites(name, options)
    if call.is_filtered and not says_so:
        return []
    *sources, last = paths
    if sources and not _exists(last, call):
        return [Named(last)]  # As in `TOOL INPUT OUTPUT`.
    changed: list[Named | Sweep] = []
    for path in paths:
        if not _exists(path, call):
            continue
        ending = os.path.splitext(path)[1].lower()
        if os.path.isdir(os.path.join(call.cwd, path)):
            if says_so:  # Most programs that are given a whole folder analyse it.
                changed.append(Sweep(path))
        elif says_so or ending in _TIDIED_ENDINGS:
            changed.append(Named(path))
    return changed


def _paths(call: Call) -> list[str]:
    """The operands, if all are paths. A tool with subcommands has a verb for those that write."""
    paths = []
    may_be_a_value = False
    for word in call.arguments:
        if is_path(word, call.cwd):
            paths.append(word)
        elif not (word.startswith("-") or may_be_a_value):
            return []
        may_be_a_value = word.startswith("-") and "=" not in word
    return paths


def _exists(path: str, call: Call) -> bool:
    stands_for_files = "*" in path or ANY_FILE in path
    return stands_for_files or os.path.lexists(os.path.join(call.cwd, path))


def _is_the_projects_own(call: Call) -> bool:
    """An agent runs the program that it works on to try it out."""
    folder, name = os.path.split(call.program)
    is_installed = not folder or folder.endswith(("/.bin", "venv/bin", "vendor/bin", "/usr/bin"))
    if not is_installed or not name.replace("-", "").isalnum():
        return True
    package = name.replace("-", "_")
    homes = (package, f"{package}.py", f"src/{package}", f"cmd/{name}")
    return any(os.path.exists(os.path.join(call.cwd, home)) for home in homes)


def _rewrites(name: str, options: set[str]) -> bool:
    if options & _REWRITING_OPTIONS or any(piece in name for piece in _REWRITING_PIECES):
        return True
    # As in `com2ann` and `pdftotext`, or in `unify` and `absolufy-imports`.
    is_converter = "2" in name[1:-1] or "to" in name[3:-3]
    return is_converter or name.partition("-")[0].endswith(("fy", "ize"))


def _reports(name: str, options: set[str]) -> bool:
    if options & _REWRITING_OPTIONS:
        return False
    if name in _READERS or name.endswith(_REPORTING_ENDINGS):
        return True
    return bool(options & _REPORTING_OPTIONS) or any(piece in name for piece in _REPORTING_PIECES)
