"""What a shell command visibly does: the commands in it, and what they write."""

from __future__ import annotations

import os

from tree_sitter import Node

from cos.record import Record
from cos.shell import places, programs
from cos.shell.effects import ANY_FILE, UNKNOWN, Call, Effect, Evaluates, Hidden, Runs, Stream, Task
from cos.shell.grammar import PARSER
from cos.shell.options import operands
from cos.shell.words import Scope, TooLarge, source
from cos.shell.wrappers import Unwrapped
from cos.shell.writes import Named, Sweep, Write

_LONGEST_TEXT = 2_000_000  # Characters.
_MOST_STEPS = 20_000  # About a second's work.
_MOST_NESTED_SHELLS = 8
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_WRITING = (">", ">>", ">|", "&>", "&>>", ">&")


class Command(Record):
    program: str  # As written.
    words: list[str]  # Without wrappers such as `sudo`; the program is its bare name.
    cwd: str
    alone: bool  # Its output goes to the model unfiltered.
    ends: list[int]  # Where each word ends in the script's bytes; empty in a loop or `bash -c`.


class Script:
    def __init__(self, text: str, cwd: str) -> None:
        reader = _Reader(cwd)
        try:
            reader.read(text, _Setting())
        except (TooLarge, RecursionError):
            reader.apply(Sweep(cwd), cwd, _Setting())
        self.commands: list[Command] = reader.commands
        self.changes: list[Write] = list(reader.changes)
        self.opaque: bool = reader.opaque  # It could also write what it does not show.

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


class _Setting(Record):
    """What surrounds a command."""

    stdin: Stream = UNKNOWN
    filtered: bool = False  # Its output goes to a pipe, a file or a substitution.
    in_place: bool = True  # It runs once, from where it stands in the script's own text.
    shells: int = 0  # How many `bash -c` and the like it is within.
    tasks: tuple[str, ...] = ()  # The text of each task that it is within.


class _Reader:
    """Walks the syntax tree in the order in which the shell would run it."""

    def __init__(self, cwd: str) -> None:
        self.commands: list[Command] = []
        self.changes: dict[Write, None] = {}  # An ordered set.
        self.opaque = False
        self._scope = Scope(cwd, self._substitute)
        self._setting = _Setting()  # That of the node whose words are being expanded.
        self._pushed: list[str] = []
        self._saved: dict[str, Stream] = {}  # What the script has put into files, by path.
        self._steps = 0

    def read(self, text: str, setting: _Setting) -> None:
        if len(text) > _LONGEST_TEXT or setting.shells > _MOST_NESTED_SHELLS:
            raise TooLarge
        root = PARSER.parse(text.encode(errors="replace")).root_node
        if root.has_error:
            self.opaque = True
        self._visit(root, setting, [])

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooLarge

    def _visit(self, node: Node, setting: _Setting, redirects: list[Node]) -> Stream:
        """Read a node, and return what it prints."""
        self._step()
        self._setting = setting
        match node.type:
            case "redirected_statement":
                redirects = _redirects(node) + redirects
                body = node.child_by_field_name("body")
                if body is not None:
                    return self._visit(body, setting, redirects)
                return self._redirected(None, setting, redirects)
            case "list":
                # The grammar hangs the redirect of `cd a && b > c` on the whole list.
                *earlier, last = _flattened(node)
                for part in earlier:
                    self._visit(part, setting, [])
                return self._visit(last, setting, redirects)
            case "pipeline":
                return self._pipeline(node, setting, redirects)
            case "command":
                return self._redirected(node, setting, _redirects(node) + redirects)
        if redirects:
            return self._redirected(node, setting, redirects)
        return self._compound(node, setting)

    def _compound(self, node: Node, setting: _Setting) -> Stream:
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
            printed = self._visit(child, setting, [])
        if node.type in ("subshell", "command_substitution", "process_substitution"):
            self._scope.cwd = cwd
        return printed

    def _substitute(self, node: Node) -> str:
        setting = self._setting
        printed = self._visit(node, setting, [])
        self._setting = setting
        if node.type != "command_substitution":
            return UNKNOWN
        from cos.shell import streams

        return streams.text(printed).rstrip("\n")

    def _pipeline(self, node: Node, setting: _Setting, redirects: list[Node]) -> Stream:
        cwd = self._scope.cwd
        stream = setting.stdin
        parts = node.named_children
        for at, part in enumerate(parts, start=1):
            own_redirects = redirects if at == len(parts) else []
            stream = self._visit(part, setting.but(stdin=stream, filtered=True), own_redirects)
            # The grammar can put all of `cd a && b` before a pipe, though only `b` feeds it.
            if part.type not in ("command", "subshell"):
                cwd = self._scope.cwd
        self._scope.cwd = cwd
        return stream

    def _assign(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        value = node.child_by_field_name("value")
        if name is not None and value is not None:
            self._scope.assign(source(name), self._scope.word(value))

    def _loop(self, node: Node, setting: _Setting) -> None:
        name = node.child_by_field_name("variable")
        body = node.child_by_field_name("body")
        values = []
        for value in node.children_by_field_name("value"):
            values += self._scope.words(value)
        if name is None or body is None:
            return
        for word in values or [UNKNOWN]:
            self._scope.assign(source(name), word)
            self._visit(body, setting.but(in_place=False), [])

    def _redirected(self, node: Node | None, setting: _Setting, redirects: list[Node]) -> Stream:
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
            for rest in _rest_of_line(redirect):
                printed = self._visit(rest, setting.but(stdin=printed), [])
        return printed

    def _under(self, redirect: Node, setting: _Setting) -> _Setting:
        """The setting of a command that has this redirect."""
        if redirect.type == "heredoc_redirect":
            return setting.but(stdin=self._heredoc(redirect), filtered=True)
        if redirect.type == "herestring_redirect":
            text = "".join(map(self._scope.word, redirect.named_children[-1:]))
            return setting.but(stdin=text, filtered=True)
        target = redirect.child_by_field_name("destination")
        if _operator(redirect) == "<" and target is not None:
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
        return self._scope.interpolated(parts["heredoc_body"])

    def _content(self, target: Node, setting: _Setting) -> Stream:
        if target.type == "process_substitution":
            return self._visit(target, setting, [])
        path = places.absolute(self._scope.word(target), self._scope.cwd)
        return self._saved.get(path, Call("cat", [path], self._scope.cwd, UNKNOWN))

    def _save(self, redirect: Node, printed: Stream) -> None:
        operator = _operator(redirect)
        destination = redirect.child_by_field_name("destination")
        if operator not in _WRITING or destination is None:
            return
        target = self._scope.word(destination)
        is_descriptor = operator == ">&" and (target.isdigit() or target == "-")
        if not target or is_descriptor or destination.type == "process_substitution":
            return
        self._saved[places.absolute(target, self._scope.cwd)] = printed
        self.apply(Named(target), self._scope.cwd, self._setting)

    def _command(self, node: Node, setting: _Setting, redirects: list[Node]) -> Stream:
        settings = []
        for child in node.named_children:
            if child.type == "variable_assignment":
                self._assign(child)
                settings.append(source(child))
            elif child.type == "subshell":
                self._visit(child, setting, [])
        parts = node.children_by_field_name("name") + node.children_by_field_name("argument")
        for redirect in redirects:
            # Words after a redirect's target are the command's own arguments.
            parts += redirect.children_by_field_name("destination")[1:]
            parts += redirect.children_by_field_name("argument")
        words = []
        ends = []
        for part in parts:
            # A variable in the program's place may hold a whole command, as in `$PYTHON -m x`.
            is_name = part.type == "command_name" and part.named_child_count == 1
            for word in self._scope.words(part.named_children[0] if is_name else part):
                words.append(word)
                ends.append(part.end_byte)
        return self._run(words, ends, settings, setting)

    def _run(
        self, words: list[str], ends: list[int], settings: list[str], setting: _Setting
    ) -> Stream:
        bare = Unwrapped(words, setting.stdin)
        if not bare.words:
            return UNKNOWN
        program, *arguments = bare.words
        name = os.path.basename(program)
        cwd = places.absolute(bare.folder, self._scope.cwd)
        ends = ends[len(words) - len(bare.words) :] if setting.in_place else []
        self.commands.append(Command(program, [name, *arguments], cwd, not setting.filtered, ends))
        if name in ("cd", "pushd", "popd"):
            self._change_folder(name, arguments)
        elif name in ("read", "mapfile", "readarray"):
            self._read_into(arguments, setting.stdin)
        else:
            self._start(bare, cwd, setting)
        if settings or bare.settings:
            from cos.shell import variables

            for effect in variables.effects(settings + bare.settings):
                self.apply(effect, cwd, setting)
        return Call(program, arguments, cwd, setting.stdin)

    def _start(self, bare: Unwrapped, cwd: str, setting: _Setting) -> None:
        if not bare.words or bare.only_looks_up:
            return
        for arguments in bare.argument_lists():
            self._step()
            call = Call(bare.words[0], arguments, cwd, setting.stdin, self._saved, setting.filtered)
            for effect in programs.effects(call):
                self.apply(effect, cwd, setting)

    def _change_folder(self, name: str, arguments: list[str]) -> None:
        scope = self._scope
        if name == "popd":
            target = self._pushed.pop() if self._pushed else scope.cwd
        elif "-" in arguments:
            target = scope.variable("OLDPWD")
        else:
            target = next(iter(operands(arguments)), scope.variable("HOME"))
        if name == "pushd":
            self._pushed.append(scope.cwd)
        scope.assign("OLDPWD", scope.cwd)
        scope.cwd = places.absolute(target, scope.cwd)

    def _read_into(self, arguments: list[str], stdin: Stream) -> None:
        from cos.shell import streams

        names = streams.names(stdin)
        # The body of `while read` is read once, so one word must stand for all the lines.
        value = names[0]
        if len(names) > 1:
            paths = [places.absolute(name, self._scope.cwd) for name in names]
            value = os.path.join(os.path.commonpath(map(os.path.dirname, paths)), ANY_FILE)
        for variable in operands(arguments, "-d -n -p -u"):
            self._scope.assign(variable, value)

    def apply(self, effect: Effect, cwd: str, setting: _Setting) -> None:
        match effect:
            case Hidden():
                self.opaque = True
            case Runs(words, folder, listed=True):
                self._within(places.absolute(folder, cwd), words, setting)
            case Runs(words, folder):
                self._start(Unwrapped(words, setting.stdin), places.absolute(folder, cwd), setting)
            case Evaluates():
                self._evaluate(effect, cwd, setting)
            case Task(text, folder):
                self._task(text, places.absolute(folder, cwd), setting)
            case _:
                for write in places.resolve(effect, cwd):
                    self.changes[write] = None
                    if not isinstance(write, Named) or "*" in write.path:
                        self.opaque = True

    def _task(self, text: str, cwd: str, setting: _Setting) -> None:
        """Only a task's writes count. Its commands are not the agent's own."""
        if text in setting.tasks:
            return  # It starts its namesake in other packages, by a way that is not understood.
        inner = _Reader(cwd)
        inner._steps = self._steps
        inner.read(text, setting.but(in_place=False, tasks=(*setting.tasks, text)))
        self._steps = inner._steps
        for write in inner.changes:
            # Tasks make and remove reports and output folders, which are nobody's source.
            if not isinstance(write, Named) or os.path.isfile(write.path):
                self.changes[write] = None

    def _within(self, cwd: str, words: list[str], setting: _Setting) -> None:
        outer = self._scope.cwd
        self._scope.cwd = cwd
        self._run(words, [], [], setting.but(filtered=True, in_place=False))
        self._scope.cwd = outer

    def _evaluate(self, effect: Evaluates, cwd: str, setting: _Setting) -> None:
        scope = self._scope
        outer = scope.cwd
        scope.cwd = cwd
        for number, value in enumerate(effect.parameters):
            scope.assign(str(number), value)
        scope.assign("@", " ".join(effect.parameters[1:]) or UNKNOWN)
        self.read(effect.text, setting.but(in_place=False, shells=setting.shells + 1))
        scope.cwd = outer


def _flattened(node: Node) -> list[Node]:
    """The parts of `a && b && c`, which the grammar nests as deep as the chain is long."""
    parts: list[Node] = []
    while node.type == "list":
        first, *others = node.named_children
        parts += reversed(others)
        node = first
    return [node, *reversed(parts)]


def _redirects(node: Node) -> list[Node]:
    found = []
    for child in node.named_children:
        if child.type in _REDIRECTS:
            # The grammar puts the `> a` of `<<EOF > a` inside the heredoc.
            found += [child, *_redirects(child)]
    return found


def _rest_of_line(redirect: Node) -> list[Node]:
    """The commands after the start of a heredoc, as in `<<EOF | tee a` and `<<EOF && b`."""
    if redirect.type != "heredoc_redirect":
        return []
    pipelines = [child for child in redirect.named_children if child.type == "pipeline"]
    return redirect.children_by_field_name("right") or pipelines


def _operator(redirect: Node) -> str:
    for child in redirect.children:
        if not child.is_named:
            return child.type
    return ""
