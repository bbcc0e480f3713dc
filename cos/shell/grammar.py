"""The parser for shell commands."""

from __future__ import annotations

from importlib.machinery import PathFinder

from tree_sitter import Language, Parser


def _bash() -> Language:
    """The grammar is the package's compiled part, `_binding`, as in every tree-sitter grammar.

    The package itself imports `importlib.resources` for files that cos does not use, which would
    be a quarter of the time of a shell hook. So only the compiled part is loaded.
    """
    package = PathFinder.find_spec("tree_sitter_bash")
    assert package
    spec = PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    assert spec and spec.loader
    binding = spec.loader.create_module(spec)
    assert binding
    spec.loader.exec_module(binding)
    return Language(binding.language())


PARSER = Parser(_bash())
