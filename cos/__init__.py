"""Give a coding agent the rules its task needs, and prove that they arrived.

The names here are the Python API; see docs/api.md. Everything else in the package is private.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.api import (
        Check,
        Closure,
        CosError,
        OpenProject,
        Problem,
        Root,
        Route,
        Rule,
        Via,
        as_text,
        open,
    )
else:

    def __getattr__(name):
        # Every hook imports this package, so the API is loaded only when it is asked for.
        if name not in __all__:
            raise AttributeError(f"module 'cos' has no attribute {name!r}")
        from cos import api

        return getattr(api, name)

    def __dir__():
        return __all__


__all__ = [
    "Check",
    "Closure",
    "CosError",
    "OpenProject",
    "Problem",
    "Root",
    "Route",
    "Rule",
    "Via",
    "as_text",
    "open",
]
