"""Which of a script's commands must have succeeded if the script has, or if another is to run."""

from __future__ import annotations

from cos.record import Record
from cos.shell.grammar import PARSER, operator_of
from cos.shell.words import source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

    from cos.shell.runner import Command

_ELSEWHERE = "its place in the command"


class Status(Record):
    hidden_by: str  # What keeps its exit status from being the script's. Empty if nothing does.
    guards: tuple[int, ...] = ()  # The commands that must have succeeded for it to run.


class Statuses:
    """A command is known by where its words end in the script's bytes."""

    def __init__(self, text: str) -> None:
        self._found: dict[int, Status] = {}
        self._has_pipefail = False
        self._ends_on_errors = False
        try:
            self._visit(PARSER.parse(text.encode(errors="replace")).root_node, Status(""))
        except RecursionError:
            self._found.clear()  # Of a chain so long, nothing is taken to have succeeded.

    def hidden_by(self, command: Command) -> str:
        return self._of(command).hidden_by

    def guards(self, earlier: Command, later: Command) -> bool:
        return bool(earlier.ends) and earlier.ends[0] in self._of(later).guards

    def _of(self, command: Command) -> Status:
        return self._found.get(command.ends[0] if command.ends else -1, Status(_ELSEWHERE))

    def _visit(self, node: Node, status: Status) -> tuple[int, ...]:
        """Returns the commands that have succeeded if this node has."""
        match node.type:
            case "command":
                return self._command(node, status)
            case "program" | "subshell" | "compound_statement":
                return self._sequence(node, status)
            case "list":
                return self._list(node, status)
            case "pipeline":
                return self._pipeline(node, status)
            case "redirected_statement" if body := node.child_by_field_name("body"):
                return self._visit(body, status)
        return ()

    def _command(self, node: Node, status: Status) -> tuple[int, ...]:
        program, *arguments = source(node).split() or [""]
        if program == "set":
            self._has_pipefail = self._has_pipefail or "pipefail" in arguments
            options = [word for word in arguments if word.startswith("-")]
            self._ends_on_errors = self._ends_on_errors or any("e" in word for word in options)
        ends = tuple(child.end_byte for child in node.named_children)
        self._found.update(dict.fromkeys(ends, status))
        return ends

    def _sequence(self, node: Node, status: Status) -> tuple[int, ...]:
        parts = [child for child in node.named_children if child.type != "comment"]
        succeeded: tuple[int, ...] = ()
        for part in parts:
            own = status.but(guards=status.guards + succeeded)
            # `set -e` does not end a script whose `a && b` fails at `a`.
            stops_the_rest = self._ends_on_errors and part.type != "list"
            if part.next_sibling and part.next_sibling.type == "&":
                self._visit(part, _hidden(own, "running in the background"))
            elif part == parts[-1] or stops_the_rest:
                succeeded += self._visit(part, own)
            else:
                self._visit(part, _hidden(own, "the command after it"))
        return succeeded

    def _list(self, node: Node, status: Status) -> tuple[int, ...]:
        first, *_, second = node.named_children
        if operator_of(node) == "&&":
            succeeded = self._visit(first, status)
            return succeeded + self._visit(second, status.but(guards=status.guards + succeeded))
        self._visit(first, _hidden(status, "`||`"))
        self._visit(second, _hidden(status, "`||`"))
        return ()

    def _pipeline(self, node: Node, status: Status) -> tuple[int, ...]:
        *earlier, last = node.named_children
        succeeded: tuple[int, ...] = ()
        for part in earlier:
            if self._has_pipefail:
                succeeded += self._visit(part, status)
            else:
                self._visit(part, status.but(hidden_by="a pipe"))
        return succeeded + self._visit(last, status)


def _hidden(status: Status, by: str) -> Status:
    return status.but(hidden_by=status.hidden_by or by)
