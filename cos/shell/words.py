"""Expanding the words of a command, as far as that can be done without running anything."""

from __future__ import annotations

import os
from itertools import islice

from cos import project
from cos.shell.effects import ANY_FILE, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tree_sitter import Node

_MOST_ALTERNATIVES = 1_000


class TooLarge(Exception):
    """The script is too large or too deep to be judged within a hook."""


def source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


class Scope:
    """A shell's working folder and variables."""

    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.variables: dict[str, str] = {}
        self._start = cwd

    def assign(self, name: str, value: str) -> None:
        # A few lines that each double a variable would fill the memory.
        if len(value) > 1_000_000:
            raise TooLarge
        self.variables[name] = value

    def variable(self, name: str) -> str:
        if name in self.variables:
            return self.variables[name]
        if name == "PWD":
            return self.cwd
        # Of the environment only paths are used: other values may be credentials.
        inherited = os.environ.get(name, "")
        if inherited.startswith("/") and name != "OLDPWD":
            return inherited
        if name in ("TMPDIR", "TMP", "TEMP"):
            return "/tmp"
        if name.endswith("_PROJECT_DIR"):
            return project.find(self._start).root
        return UNKNOWN


class Expander:
    """Turns nodes into the words that a program would get."""

    def __init__(self, scope: Scope, substitute: Callable[[Node], str]) -> None:
        """`substitute` reads the commands within a node, and returns what they print."""
        self._scope = scope
        self._substitute = substitute

    def words(self, node: Node) -> list[str]:
        """One node can give several words, as `{a,b}` and `$FILES` do."""
        word = self.word(node)
        if node.type == "command_substitution":
            # Left unquoted, it is nearly always a list of files.
            if word == UNKNOWN:
                return [ANY_FILE]
            return self._split(word)
        if node.type in ("simple_expansion", "expansion"):
            return self._split(word)
        if node.type == "string" and source(node).endswith(('[@]}"', '"$@"')):
            return word.split()
        if "," in word and any(child.text == b"{" for child in node.children):
            return alternatives(word)
        return [word]

    def _split(self, word: str) -> list[str]:
        # zsh does not split a variable, so a path with a space in it stays whole.
        if os.path.lexists(os.path.join(self._scope.cwd, word)):
            return [word]
        return word.split()

    def word(self, node: Node) -> str:
        match node.type:
            case "word" | "number":
                return _home(_unescaped(source(node), r"\\(.)"))
            case "raw_string":
                return source(node)[1:-1]
            case "ansi_c_string":
                return source(node)[2:-1].replace("\\n", "\n").replace("\\'", "'")
            case "string":
                return self.interpolated(node)[1:-1]
            case "concatenation" | "command_name":
                return "".join(map(self.word, node.children))
            case "array":
                return " ".join(map(self.word, node.named_children))
            case "simple_expansion":
                before, _, name = source(node).partition("$")
                return before + self._scope.variable(name)
            case "expansion":
                return self._expansion(node)
            case "command_substitution":
                return self._substitute(node)
        if not node.is_named:
            return source(node)
        self._substitute(node)
        return UNKNOWN

    def interpolated(self, node: Node) -> str:
        """The text of a quoted string or a heredoc, with its expansions filled in."""
        data = node.text or b""
        pieces = []
        at = 0
        for child in node.named_children:
            if child.type in ("string_content", "heredoc_content"):
                continue
            pieces.append(_plain(data[at : child.start_byte - node.start_byte]))
            pieces.append(self.word(child))
            at = child.end_byte - node.start_byte
        pieces.append(_plain(data[at:]))
        return "".join(pieces)

    def _expansion(self, node: Node) -> str:
        """`${name}`, `${name:-default}`, `${name%suffix}` and the like."""
        before, _, inside = source(node).removesuffix("}").partition("${")
        import re

        name = re.split(r"\W", inside, maxsplit=1)[0]
        operation = inside[len(name) :]
        value = self._scope.variable(name)
        operands = [self.word(child) for child in node.named_children[1:]]
        if operation in ("", "[@]", "[*]") or operation.startswith(":?"):
            return before + value
        if operation.startswith((":-", ":=")):
            if value == UNKNOWN:
                value = "".join(operands)
            return before + value
        if operation == "%.*":
            return before + os.path.splitext(value)[0]
        if operation.startswith("%") and "*" not in operation:
            return before + value.removesuffix(operation.lstrip("%"))
        if operation.startswith(("/", "%")):
            # Such an edit mostly changes a file's name, and leaves it in its folder.
            return before + os.path.join(os.path.dirname(value), UNKNOWN)
        return before + UNKNOWN


def alternatives(word: str) -> list[str]:
    """The words that braces stand for."""
    import bracex

    found = list(islice(bracex.iexpand(word, limit=0), _MOST_ALTERNATIVES))
    if len(found) == _MOST_ALTERNATIVES:
        raise TooLarge
    return found


def _home(word: str) -> str:
    if word.startswith("~") and word.isprintable():
        return os.path.expanduser(word)
    return word


def _plain(data: bytes) -> str:
    return _unescaped(data.decode(errors="replace"), r'\\([\\"$`])')


def _unescaped(text: str, escape: str) -> str:
    if "\\" not in text:
        return text  # Most commands need not wait for `re` to load.
    import re

    return re.sub(escape, r"\1", text)
