"""What a shell command visibly does: the commands in it, and what they write."""

from __future__ import annotations

import os

from cos.shell import places
from cos.shell.effects import ANY_FILE, UNKNOWN, Call, Stream
from cos.shell.grammar import PARSER, flattened, operator_of, redirects_of, rest_of_line
from cos.shell.runner import Command, Runner, Setting
from cos.shell.words import Expander, TooLarge, source
from cos.shell.writes import Named, Sweep, Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

__all__ = ["Command", "Script"]

_LONGEST_TEXT = 2_000_000  # Characters.
_MOST_NESTED_SHELLS = 8
_WRITING = (">", ">>", ">|", "&>", "&>>", ">&")


class Script:
    def __init__(self, text: str, cwd: str) -> None:
        runner = Runner(cwd, _read)
        try:
            _read(runner, text, Setting())
        except (TooLarge, RecursionError):
            runner.apply(Sweep(cwd), cwd, Setting())
        self.commands: list[Command] = runner.commands
        self.changes: list[Write] = list(runner.changes)
        self.opaque: bool = runner.opaque  # It could also write what it does not show.

    @property
    def writes(self) -> list[str]:
        """The changes as paths. Files that are not named stand as a placeholder in their folder."""
        paths = []
        for change in self.changes:
            if isinstance(change, Named):
                paths.append(change.path)
            else:
                paths.append(os.path.join(change.path, ANY_FILE))
        return paths

    def changes_of(self, position: int) -> list[Write]:
        """Those that the command at this position is the first to make."""
        start = self.commands[position].changes_before
        if position + 1 == len(self.commands):
            return self.changes[start:]
        return self.changes[start : self.commands[position + 1].changes_before]


def _read(runner: Runner, text: str, setting: Setting) -> None:
    if len(text) > _LONGEST_TEXT or setting.shells > _MOST_NESTED_SHELLS:
        raise TooLarge
    root = PARSER.parse(text.encode(errors="replace")).root_node
    if root.has_error:
        runner.opaque = True
    _Walker(runner).visit(root, setting, [])


class _Walker:
    """Walks the syntax tree in the order in which the shell would run it."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._scope = runner.scope
        self._expander = Expander(runner.scope, self._substitute)
        self._setting = Setting()  # That of the node whose words are being expanded.

    def visit(self, node: Node, setting: Setting, redirects: list[Node]) -> Stream:
        """Read a node, and return what it prints."""
        self._runner.step()
        self._setting = setting
        match node.type:
            case "redirected_statement":
                redirects = redirects_of(node) + redirects
                body = node.child_by_field_name("body")
                if body is not None:
                    return self.visit(body, setting, redirects)
                return self._redirected(None, setting, redirects)
            case "list":
                # The grammar hangs the redirect of `cd a && b > c` on the whole list.
                *earlier, last = flattened(node)
                for part in earlier:
                    self.visit(part, setting, [])
                return self.visit(last, setting, redirects)
            case "pipeline":
                return self._pipeline(node, setting, redirects)
            case "command":
                return self._redirected(node, setting, redirects_of(node) + redirects)
        if redirects:
            return self._redirected(node, setting, redirects)
        return self._compound(node, setting)

    def _compound(self, node: Node, setting: Setting) -> Stream:
        if node.type == "variable_assignment":
            self._assign(node)
            return ""
        if node.type == "for_statement":
            self._loop(node, setting)
            return UNKNOWN
        if node.type == "file_redirect":
            self._save(node, UNKNOWN)
            return UNKNOWN
        if node.type in ("command_substitution", "process_substitution"):
            setting = setting.but(filtered=True)
        cwd = self._scope.cwd
        printed: Stream = UNKNOWN
        for child in node.named_children:
            printed = self.visit(child, setting, [])
        if node.type in ("subshell", "command_substitution", "process_substitution"):
            self._scope.cwd = cwd
        return printed

    def _substitute(self, node: Node) -> str:
        setting = self._setting
        printed = self.visit(node, setting, [])
        self._setting = setting
        if node.type != "command_substitution":
            return UNKNOWN
        from cos.shell import streams

        return streams.text(printed).rstrip("\n")

    def _pipeline(self, node: Node, setting: Setting, redirects: list[Node]) -> Stream:
        cwd = self._scope.cwd
        stream = setting.stdin
        parts = node.named_children
        for at, part in enumerate(parts, start=1):
            own_redirects = []
            if at == len(parts):
                own_redirects = redirects
            stream = self.visit(part, setting.but(stdin=stream, filtered=True), own_redirects)
            # The grammar can put all of `cd a && b` before a pipe, though only `b` feeds it.
            if part.type not in ("command", "subshell"):
                cwd = self._scope.cwd
        self._scope.cwd = cwd
        return stream

    def _assign(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        value = node.child_by_field_name("value")
        if name is not None and value is not None:
            self._scope.assign(source(name), self._expander.word(value))

    def _loop(self, node: Node, setting: Setting) -> None:
        name = node.child_by_field_name("variable")
        body = node.child_by_field_name("body")
        values = []
        for value in node.children_by_field_name("value"):
            values += self._expander.words(value)
        if name is None or body is None:
            return
        for word in values or [UNKNOWN]:
            self._scope.assign(source(name), word)
            self.visit(body, setting.but(in_place=False), [])

    def _redirected(self, node: Node | None, setting: Setting, redirects: list[Node]) -> Stream:
        inner = setting
        for redirect in redirects:
            inner = self._under(redirect, inner)
        cwd = self._scope.cwd
        printed: Stream = ""
        if node is not None and node.type == "command":
            printed = self._command(node, inner, redirects)
        elif node is not None:
            printed = self._compound(node, inner)

        # The shell opens the files before the command can change the folder.
        cwd_after = self._scope.cwd
        self._scope.cwd = cwd
        for redirect in redirects:
            self._save(redirect, printed)
        self._scope.cwd = cwd_after

        for redirect in redirects:
            for rest in rest_of_line(redirect):
                printed = self.visit(rest, setting.but(stdin=printed), [])
        return printed

    def _under(self, redirect: Node, setting: Setting) -> Setting:
        """The setting of a command that has this redirect."""
        if redirect.type == "heredoc_redirect":
            return setting.but(stdin=self._heredoc(redirect), filtered=True)
        if redirect.type == "herestring_redirect":
            text = "".join(map(self._expander.word, redirect.named_children[-1:]))
            return setting.but(stdin=text, filtered=True)
        target = redirect.child_by_field_name("destination")
        if operator_of(redirect) == "<" and target is not None:
            return setting.but(stdin=self._content(target, setting), filtered=True)
        if source(redirect).startswith("2>"):
            return setting
        return setting.but(filtered=True)

    def _heredoc(self, redirect: Node) -> str:
        parts = {child.type: child for child in redirect.named_children}
        if "heredoc_body" not in parts:
            return ""
        if source(parts["heredoc_start"]).startswith(("'", '"', "\\")):
            return source(parts["heredoc_body"])
        return self._expander.interpolated(parts["heredoc_body"])

    def _content(self, target: Node, setting: Setting) -> Stream:
        if target.type == "process_substitution":
            return self.visit(target, setting, [])
        path = places.absolute(self._expander.word(target), self._scope.cwd)
        return self._runner.saved.get(path, Call("cat", [path], self._scope.cwd, UNKNOWN))

    def _save(self, redirect: Node, printed: Stream) -> None:
        operator = operator_of(redirect)
        destination = redirect.child_by_field_name("destination")
        if operator not in _WRITING or destination is None:
            return
        target = self._expander.word(destination)
        if target.startswith("!"):  # zsh spells `>|` so, with or without a space after it.
            following = redirect.children_by_field_name("destination")[1:2]
            target = target[1:] or "".join(map(self._expander.word, following))
        is_descriptor = operator == ">&" and (target.isdigit() or target == "-")
        if not target or is_descriptor or destination.type == "process_substitution":
            return
        self._runner.saved[places.absolute(target, self._scope.cwd)] = printed
        self._runner.apply(Named(target), self._scope.cwd, self._setting)

    def _command(self, node: Node, setting: Setting, redirects: list[Node]) -> Stream:
        settings = []
        for child in node.named_children:
            if child.type == "variable_assignment":
                self._assign(child)
                settings.append(source(child))
            elif child.type == "subshell":
                self.visit(child, setting, [])
        parts = node.children_by_field_name("name") + node.children_by_field_name("argument")
        for redirect in redirects:
            # Words after a redirect's target are the command's own arguments.
            parts += redirect.children_by_field_name("destination")[1:]
            parts += redirect.children_by_field_name("argument")
        words = []
        ends = []
        for part in parts:
            # A variable in the program's place may hold a whole command, as in `$PYTHON -m x`.
            inner = part
            if part.type == "command_name" and part.named_child_count == 1:
                inner = part.named_children[0]
            for word in self._expander.words(inner):
                words.append(word)
                ends.append(part.end_byte)
        return self._runner.run(words, ends, settings, setting)
