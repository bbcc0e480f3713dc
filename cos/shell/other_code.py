"""What inline code in JavaScript, Ruby, Perl, PHP, R or Lua writes.

These languages spell calls, strings and assignments much alike, so one list of tokens serves all.
"""

from __future__ import annotations

import re

from cos.shell.effects import TEMPORARY, UNKNOWN, Effect, Effects, Evaluates
from cos.shell.options import table
from cos.shell.writes import Named

_TOKEN = re.compile(
    r"""
      "(?:[^"\\]|\\.)*" | '(?:[^'\\\n]|\\.)*' | `(?:[^`\\]|\\.)*`
    | (?<![:\\\S])(?://|\#\ )[^\n]*             # A comment.
    | \$?\w+(?:(?:\.|::)\w+)*                   # A name, with its owners.
    | <- | [=!]=+ | =[>~] | \S | \n
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTES = ('"', "'", "`")
_MOST_TOKENS = 200  # In the arguments of one call.

# Functions, by the positions of the arguments that they write. These names need no owner.
_FUNCTIONS = {
    **dict.fromkeys(
        table("""
            writeFile appendFile createWriteStream writeTextFile outputFile writeJson unlink rmdir
            mkdir mkdir_p rm rm_r rm_f rm_rf rmtree remove_tree make_path file_put_contents
            binwrite File.write IO.write Bun.write File.delete Deno.remove FileUtils.touch
            fs.remove fs.truncate fs.chmod os.remove file.remove ggsave
        """),
        (0,),
    ),
    **dict.fromkeys(table("rename mv fs.move file.rename"), (0, 1)),
    **dict.fromkeys(table("copyFile cp cp_r symlink ln_s fs.copy file.copy"), (1,)),
    **dict.fromkeys(table("write.csv write_csv write.table writeLines saveRDS"), (1,)),
}
_SHELL_CALLS = table("execSync system shell_exec child_process.exec os.execute")
_TEMPORARY_NAMES = ("tmpdir", "mkdtemp", "tempfile", "tempdir", "tempnam", "temp_dir", "maketemp")


def effects(code: str) -> Effects:
    tokens = _TOKEN.findall(code)
    variables: dict[str, str] = {}
    found: list[Effect] = []
    for at, token in enumerate(tokens):
        following = tokens[at + 1 : at + 2]
        if following in (["="], ["<-"]):
            assigned = _arguments(tokens[at + 2 : at + _MOST_TOKENS])[0]
            variables[token] = _value(assigned, variables)
        elif _may_be_call(token, following):
            rest = tokens[at + 1 : at + _MOST_TOKENS]
            if following == ["("]:
                rest = rest[1:]
            texts = [_value(argument, variables) for argument in _arguments(rest)]
            found += _call(token, texts)
    return found


def _known_name(token: str) -> str:
    """The name by which the tables know a function; empty if they do not."""
    for name in (token, token.rpartition(".")[2]):
        if name in _SHELL_CALLS:
            return name
        name = name.removesuffix("Sync")
        if name in _FUNCTIONS or name in ("open", "fopen", "File.new"):
            return name
    return ""


def _may_be_call(token: str, following: list[str]) -> bool:
    if not following or token.startswith(_QUOTES) or not _known_name(token):
        return False
    # Ruby and Perl need no parentheses.
    return following[0].startswith(("(", '"', "'", "$")) or following[0] in ("my", "glob", "FH")


def _call(token: str, texts: list[str]) -> Effects:
    name = _known_name(token)
    if name in _SHELL_CALLS:
        return [Evaluates(" ".join(text for text in texts if text != UNKNOWN))]
    if name in _FUNCTIONS:
        return [Named(texts[at]) for at in _FUNCTIONS[name] if at < len(texts)]
    match texts:
        case [_, mode, path, *_] if mode.startswith((">", "+<")):  # Perl's three arguments.
            return [Named(path)]
        case [_, mode] if mode.startswith(">") and "&" not in mode:  # Perl's two.
            return [Named(mode.lstrip("> "))]
        case [path, mode, *_] if re.fullmatch(r"[wax][bt+]*|r[b]?\+", mode):
            return [Named(path)]
    return []


def _arguments(tokens: list[str]) -> list[list[str]]:
    """The tokens up to the end of the call or statement, split at its own commas."""
    arguments: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        if token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
        ends_line = token == "\n" and bool(arguments[-1])
        if depth < 0 or (depth == 0 and (ends_line or token in (";", "or", "if", "do"))):
            break
        if depth == 0 and token == ",":
            arguments.append([])
        elif token != "\n":
            arguments[-1].append(token)
    return arguments


def _value(tokens: list[str], variables: dict[str, str]) -> str:
    """The text of an expression that joins strings and variables."""
    for token in tokens:
        if not token.startswith(_QUOTES) and any(one in token.lower() for one in _TEMPORARY_NAMES):
            return TEMPORARY
    if tokens[:1] and tokens[0].endswith((".join", ".resolve")):
        parts = [_value(part, variables) for part in _arguments(tokens[2:])]
        return "/".join(parts)
    if tokens[:1] in (["__dirname"], ["process.cwd"]) and "+" not in tokens:
        return "."
    text = ""
    for token in tokens:
        if token.startswith(_QUOTES):
            text += _interpolated(token, variables)
        elif token in variables:
            text += variables[token]
        elif token not in ("+", "."):
            return text + UNKNOWN
    return text[:10_000] or UNKNOWN


def _interpolated(string: str, variables: dict[str, str]) -> str:
    if string.startswith("'"):
        return string[1:-1]

    def value(found: re.Match[str]) -> str:
        return variables.get(found[1] or found[0], UNKNOWN)

    return re.sub(r"[$#]\{([^}]*)\}|\$\w+", value, string[1:-1])
