"""The parser for shell commands, and where its trees depart from what the shell means."""

from __future__ import annotations

from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tree_sitter import Node, Parser

_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


def _compiled_part(name: str) -> ModuleType:
    """`_binding`, which holds all that cos uses of tree-sitter and of its grammar.

    The packages themselves import `typing` and `importlib.resources`, which would slow down
    every shell hook.
    """
    package = PathFinder.find_spec(name)
    assert package
    spec = PathFinder.find_spec(f"{name}._binding", package.submodule_search_locations)
    assert spec and spec.loader
    binding = spec.loader.create_module(spec)
    assert binding
    spec.loader.exec_module(binding)
    return binding


_LIBRARY = _compiled_part("tree_sitter")
_BASH = _compiled_part("tree_sitter_bash")
PARSER: Parser = _LIBRARY.Parser(_LIBRARY.Language(_BASH.language()))


def flattened(node: Node) -> list[Node]:
    """The parts of `a && b && c`, which the grammar nests as deep as the chain is long."""
    parts: list[Node] = []
    while node.type == "list":
        first, *others = node.named_children
        parts += reversed(others)
        node = first
    return [node, *reversed(parts)]


def redirects_of(node: Node) -> list[Node]:
    found = []
    for child in node.named_children:
        if child.type in _REDIRECTS:
            # The grammar puts the `> a` of `<<EOF > a` inside the heredoc.
            found += [child, *redirects_of(child)]
    return found


def rest_of_line(redirect: Node) -> list[Node]:
    """The commands after the start of a heredoc, as in `<<EOF | tee a` and `<<EOF && b`."""
    if redirect.type != "heredoc_redirect":
        return []
    pipelines = [child for child in redirect.named_children if child.type == "pipeline"]
    return redirect.children_by_field_name("right") or pipelines


def operator_of(redirect: Node) -> str:
    for child in redirect.children:
        if not child.is_named:
            return child.type
    return ""
