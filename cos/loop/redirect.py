"""Makes any Python import the loop's copy of a project in place of the person's checkout.

A command can reach an environment in ways that the loop cannot read: `conda run`, `workon`, an
`activate` script. So the loop copies this file to a folder on PYTHONPATH, as `sitecustomize.py`.
It runs in the project's own Python, which may be old and does not have cos.
"""

import os
import sys
from importlib import import_module

FOLDERS = "COS_REDIRECT"  # The person's checkout and the loop's copy, on a line each.
_HOME_AND_COPY = os.environ.get(FOLDERS, "")


def _moved(path: str) -> str:
    home, copy = _HOME_AND_COPY.split("\n")
    real = os.path.realpath(path) + os.sep
    # An interpreter that lies in the checkout keeps its own library.
    is_library = any(
        real.startswith(os.path.join(os.path.realpath(prefix), "lib", ""))
        for prefix in (sys.prefix, sys.base_prefix)
    )
    if is_library or not real.startswith(home + os.sep):
        return path
    return os.path.normpath(copy + real[len(home) :])


class _Finder:
    """Some editable installs add nothing to `sys.path`, and find their packages by themselves."""

    def __init__(self, inner) -> None:  # type: ignore[no-untyped-def]
        self._inner = inner

    def __getattr__(self, name: str) -> object:
        return getattr(self._inner, name)

    def find_spec(self, name, path=None, target=None):  # type: ignore[no-untyped-def]
        spec = self._inner.find_spec(name, path, target)
        if spec is None or not spec.has_location or _moved(spec.origin) == spec.origin:
            return spec
        return import_module("importlib.util").spec_from_file_location(name, _moved(spec.origin))


def _redirect() -> None:
    sys.path[:] = map(_moved, sys.path)
    for position, finder in enumerate(sys.meta_path):
        if "editable" in finder.__module__:
            sys.meta_path[position] = _Finder(finder)


def _run_the_environments_own() -> None:
    """This file hides the `sitecustomize` that an environment may have."""
    folder = os.path.dirname(__file__)
    sys.path[:] = [path for path in sys.path if path != folder]
    this = sys.modules.pop(__name__)
    try:
        import_module(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
        sys.modules[__name__] = this


if __name__ == "sitecustomize":
    if _HOME_AND_COPY:
        _redirect()
    _run_the_environments_own()
