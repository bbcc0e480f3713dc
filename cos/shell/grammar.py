"""The parser for shell commands, and where its trees depart from what the shell means."""

from __future__ import annotations

from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser

_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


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
