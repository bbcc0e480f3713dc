"""Installing the packages that a project already names. That fills only tool-made folders."""

from __future__ import annotations

import os

from cos.shell.options import table

# Without its lock file, a package manager writes one.
_LOCK_FILES = {
    "bun": "bun.lock bun.lockb",
    "bundle": "Gemfile.lock",
    "composer": "composer.lock",
    "dart": "pubspec.lock",
    "deno": "deno.lock",
    "flutter": "pubspec.lock",
    "mix": "mix.lock",
    "npm": "package-lock.json npm-shrinkwrap.json",
    "pdm": "pdm.lock",
    "pipenv": "Pipfile.lock",
    "pixi": "pixi.lock",
    "pnpm": "pnpm-lock.yaml",
    "pod": "Podfile.lock",
    "poetry": "poetry.lock",
    "rye": "requirements.lock",
    "terraform": ".terraform.lock.hcl",
    "tofu": ".terraform.lock.hcl",
    "uv": "uv.lock",
    "yarn": "yarn.lock",
}
# Other programs and task runners mean something else by most of these.
_INSTALLING = (["install"], ["i"], ["sync"], ["prune"], ["pub", "get"], ["deps.get"])
_KEEPING_THE_LOCK = table("""
    frozen frozen-lockfile immutable locked deploy deployment no-save no-package-lock no-lockfile
""")
_CHANGING_THE_LOCK = table("""
    U P upgrade upgrade-package update package-lock-only lockfile-only no-frozen-lockfile
    fix-lockfile
""")
# Options whose value would be taken for a package to add.
VALUED_OPTIONS = """
    --group -G --extra -E --with --without --only --no-group --only-group --python --jobs -j
    --omit --include --registry --loglevel --reporter --retry --path -F -w -backend-config
"""


def only_installs(program: str, words: list[str], options: set[str], cwd: str) -> bool:
    """`words` are the call's operands, and `options` have no dashes."""
    if program not in _LOCK_FILES:
        # With no package to add, it sets up the machine, as `pre-commit install` does.
        return words == ["install"]
    if words == ["ci"]:
        return True
    if not _is_install(program, words) or options & _CHANGING_THE_LOCK:
        return False
    return bool(options & _KEEPING_THE_LOCK) or _has_lock_file(program, cwd)


def _is_install(program: str, words: list[str]) -> bool:
    if program in ("terraform", "tofu"):
        return words == ["init"]
    return words in _INSTALLING or (not words and program in ("yarn", "bundle"))


def _has_lock_file(program: str, cwd: str) -> bool:
    """The packages of a workspace share the one at its top."""
    folder = os.path.normpath(cwd)
    while True:
        for name in _LOCK_FILES[program].split():
            if os.path.isfile(os.path.join(folder, name)):
                return True
        parent = os.path.dirname(folder)
        if parent == folder or os.path.lexists(os.path.join(folder, ".git")):
            return False
        folder = parent
