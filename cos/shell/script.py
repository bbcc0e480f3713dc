"""What a shell command visibly does: the commands in it, and the paths that they write."""

from __future__ import annotations

import os
import re
from itertools import islice, pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from cos import project
from cos.record import Record
from cos.shell import patch, programs
from cos.shell.programs import SOMEWHERE
from cos.shell.writes import Named, Unnamed, Write

UNKNOWN = "\x01"  # Stands for what an expansion will give.
_MOST_MATCHES = 200
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution", "pipeline")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_WRITING = (">", ">>", ">|", "&>", "&>>", ">&")
_PARSER = Parser(Language(tree_sitter_bash.language()))


class Command(Record):
    program: str  # As written.
    words: list[str]  # Without wrappers such as `sudo`; the program is its bare name.
    cwd: str
    alone: bool  # Its output goes to the model unfiltered.
    ends: list[int]  # Where each word ends in the script's bytes; empty inside `bash -c`.


class Script:
    def __init__(self, text: str, cwd: str) -> None:
        self.commands: list[Command] = []
        self.writes: list[str] = []  # Absolute.
        self.opaque = False  # It could also write what it does not show.
        self._cwd = cwd
        self._variables = {
            name: os.environ[name] for name in ("HOME", "TMPDIR") if name in os.environ
        }
        self._depth = 0
        self._pushed: list[str] = []
        try:
            self._read(text)
        except RecursionError:
            self.opaque = True

    @property
    def changes(self) -> list[Write]:
        found: list[Write] = []
        for path in self.writes:
            folder, name = os.path.split(path)
            found.append(Unnamed(folder) if name in (SOMEWHERE, UNKNOWN) else Named(path))
        return found

    def _read(self, text: str) -> None:
        self._depth += 1
        self._visit(_PARSER.parse(text.encode(errors="replace")).root_node)
        self._depth -= 1

    def _visit(self, node: Node) -> None:
        cwd = self._cwd
        if node.type == "redirected_statement":
            # The grammar hangs the redirect of `cd a && b > c` on the whole list, so the list comes first.
            body = node.child_by_field_name("body")
            is_list = body is not None and body.type == "list"
            for child in sorted(node.named_children, key=lambda child: (child == body) != is_list):
                self._visit(child)
            return
        for child in node.named_children if node.type != "for_statement" else self._loop(node):
            self._visit(child)
        if node.type == "command":
            self._command(node)
        elif node.type == "file_redirect":
            self._redirect(node)
        elif node.type == "variable_assignment" and len(node.named_children) == 2:
            self._variables[_text(node.named_children[0])] = self._word(node.named_children[1])
        elif node.type in _OWN_SHELL:
            self._cwd = cwd

    def _loop(self, node: Node) -> list[Node]:
        """A loop's body runs once for each of its first values."""
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        given = node.children_by_field_name("value")
        if name and body:
            for value in given[: 8 if self._depth < 3 else 1]:
                self._variables[_text(name)] = self._word(value)
                self._depth += 1
                self._visit(body)
                self._depth -= 1
        return given or node.named_children

    def _redirect(self, node: Node) -> None:
        operator = next((child.type for child in node.children if not child.is_named), "")
        target = next(map(self._word, node.children_by_field_name("destination")), "")
        if (
            operator in _WRITING
            and target
            and not (operator == ">&" and (target.isdigit() or target == "-"))
        ):
            self._write(target)

    def _command(self, node: Node) -> None:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        holder = node
        while (
            holder.parent
            and holder.parent.type in ("list", "pipeline")
            and not holder.next_named_sibling
        ):
            holder = holder.parent
        outer = (
            holder.parent
            if holder.parent and holder.parent.type == "redirected_statement"
            else node
        )
        redirects = [child for child in outer.named_children if child.type in _REDIRECTS]
        # Words after a redirect's target are the command's own arguments.
        parts += [
            word
            for redirect in redirects
            for word in redirect.children_by_field_name("destination")[1:]
        ]
        expanded = [(word, part.end_byte) for part in parts for word in self._words(part)]
        words, ends = (
            [word for word, _ in expanded],
            [end for _, end in expanded if self._depth == 1],
        )
        alone = all(_text(redirect).startswith("2>") for redirect in redirects) and not _filtered(
            node
        )
        self._run(words, ends, alone, _text(outer))

    def _run(self, words: list[str], ends: list[int], alone: bool, source: str) -> None:
        total, fed, cwd = len(words), [], self._cwd
        while (
            words
            and (wrapper := os.path.basename(words[0])) in programs.WRAPPERS
            and words[1:2] != ["-v"]
        ):
            rest = _unwrapped(wrapper, words[1:])
            options, words = words[1 : len(words) - len(rest)], rest
            if wrapper == "xargs" and not any(
                option.startswith(("-I", "-i")) for option in options
            ):
                feeder = self.commands[-1].words if self.commands else [""]
                fed = [programs.found_by(feeder[1:]) if feeder[0] == "find" else SOMEWHERE]
            elif wrapper == "env":
                cwd = self._path(os.path.join(".", *programs.values(options, "-C", "--chdir")))
        if not words:
            return
        program, arguments = os.path.basename(words[0]), words[1:]
        self.commands.append(
            Command(words[0], [program, *arguments], cwd, alone, ends[total - len(words) :])
        )
        if program in ("cd", "pushd", "popd"):
            self._move(program, arguments)
        elif program in ("apply_patch", "applypatch"):
            for path in patch.paths(source):
                self._write(path)
        elif (script := _inner_script(program, arguments, source)) is not None and self._depth < 6:
            cwd, self._cwd = self._cwd, cwd
            self._read(script)
            self._cwd = cwd
        else:
            cwd, self._cwd = self._cwd, cwd
            self._program(program, arguments + fed)
            self._cwd = cwd

    def _move(self, program: str, arguments: list[str]) -> None:
        if program == "popd":
            target = self._pushed.pop() if self._pushed else self._cwd
        else:
            implied = self._variables.get("OLDPWD" if "-" in arguments else "HOME", UNKNOWN)
            target = next(iter(programs.operands(arguments)), implied)
            self._pushed += [self._cwd] * (program == "pushd")
        self._variables["OLDPWD"], self._cwd = self._cwd, self._path(target)

    def _program(self, program: str, arguments: list[str]) -> None:
        written = programs.writes(program, arguments, self._cwd)
        self.opaque |= written is None
        for path in written or ():
            in_place = path == UNKNOWN and program in (
                "sed",
                "gsed",
                "perl",
            )  # As in `sed -i ... $(git ls-files)`.
            self._write(SOMEWHERE if in_place else path.replace("{}", SOMEWHERE))
        for at, word in enumerate(arguments if program == "find" else ()):
            if word in ("-exec", "-execdir"):
                found = programs.found_by(arguments)
                inner = [
                    one.replace("{}", found) for one in arguments[at + 1 :] if one not in (";", "+")
                ]
                self._run(inner, [], False, "")

    def _write(self, target: str) -> None:
        path = self._path(target)
        self.opaque |= UNKNOWN in path or SOMEWHERE in path
        if path.startswith(UNKNOWN):
            return
        matches = []
        if re.search(r"[*?]", path) and not os.path.lexists(path):
            from wcmatch import glob

            matches = list(islice(glob.iglob(path), _MOST_MATCHES))
        self.writes += matches or [path]

    def _path(self, word: str) -> str:
        return word if word.startswith(UNKNOWN) else os.path.normpath(os.path.join(self._cwd, word))

    def _words(self, node: Node) -> list[str]:
        word = self._word(node)
        if "," not in word or not any(child.text == b"{" for child in node.children):
            return [word]
        import bracex

        return list(islice(bracex.iexpand(word, limit=0), _MOST_MATCHES))

    def _word(self, node: Node) -> str:
        text = _text(node)
        match node.type:
            case "word" | "number":
                return os.path.expanduser(re.sub(r"\\(.)", r"\1", text) if "\\" in text else text)
            case "raw_string":
                return text[1:-1]
            case "string":
                return self._quoted(node)
            case "concatenation" | "command_name":
                return "".join(map(self._word, node.children))
            case "simple_expansion" | "expansion":
                name = text.strip("${}")
                return self._cwd if name == "PWD" else self._variables.get(name, UNKNOWN)
            case "command_substitution" if text == "$(pwd)":
                return self._cwd
            case "command_substitution" if text == "$(git rev-parse --show-toplevel)":
                return project.find(self._cwd).git_top or UNKNOWN
        return UNKNOWN if node.is_named else text

    def _quoted(self, node: Node) -> str:
        data, at, pieces = node.text or b"", 1, []
        for child in [
            *(child for child in node.named_children if child.type != "string_content"),
            None,
        ]:
            end = child.start_byte - node.start_byte if child else len(data) - 1
            plain = data[at:end].decode(errors="replace")
            pieces.append(re.sub(r'\\([\\"$`])', r"\1", plain) if "\\" in plain else plain)
            if child:
                pieces.append(self._word(child))
                at = child.end_byte - node.start_byte
        return "".join(pieces)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _filtered(node: Node) -> bool:
    while node.parent:
        node = node.parent
        if node.type in _OWN_SHELL[1:]:
            return True
    return False


def _unwrapped(wrapper: str, words: list[str]) -> list[str]:
    at = 0
    while at < len(words) and (
        words[at].startswith("-") or "=" in words[at] or words[at][:1].isdigit()
    ):
        at += 2 if words[at] in programs.WRAPPERS[wrapper].split() else 1
    return words[at:]


def _inner_script(program: str, arguments: list[str], source: str) -> str | None:
    if program == "eval":
        return " ".join(arguments)
    if program in ("sh", "bash", "zsh", "dash"):
        for option, value in pairwise(arguments):
            if option.startswith("-") and not option.startswith("--") and option.endswith("c"):
                return value
        if "<<" in source.partition("\n")[0] and not programs.operands(arguments):
            return source.partition("\n")[2].rpartition("\n")[0]
    return None
