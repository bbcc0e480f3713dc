"""The commands that are known to write nothing, unless the shell redirects their output."""

from __future__ import annotations

from cos.shell.options import table

PROGRAMS = table("""
    : [ ack ag alias bat basename cal cat cd cmp column comm cut date df diff dig dirname du echo
    egrep exit expr false fgrep file fmt fold free grep head hexdump hostname id jobs jq kill less
    ls lsof man md5sum more nl nproc od paste pgrep popd printenv printf ps pushd pwd read readlink
    realpath return rev rg seq set sha1sum sha256sum shasum shift sleep stat strings tac tail test
    tr tree true type uname uniq uptime wait wc whereis which whoami zcat zgrep
""")

# These may change the repository, but no file in the working tree.
GIT_COMMANDS = table("""
    add blame branch cat-file check-ignore cherry commit config count-objects describe diff
    diff-tree fetch for-each-ref grep help log ls-files ls-remote ls-tree merge-base push
    range-diff reflog remote rev-list rev-parse shortlog show show-ref status symbolic-ref tag
""")

_HARMLESS_REDIRECTS = ("2>&1", ">&2", ">/dev/null", "> /dev/null")
_SEPARATORS = str.maketrans(dict.fromkeys(";&|(`", "\n"))


def may_write(text: str) -> bool:
    """A quick filter that needs no parser. Where it says no, `Script` finds no write."""
    text += "\n"
    for redirect in _HARMLESS_REDIRECTS:
        for end in " \n;&|)":  # With anything else, the word goes on and names a file.
            text = text.replace(redirect + end, " " + end)
    if ">" in text or "--output" in text:
        return True
    for command in text.translate(_SEPARATORS).split("\n"):
        match command.split(maxsplit=2):
            case ["git", subcommand, *_] if subcommand in GIT_COMMANDS:
                continue
            case [program, *_] if program not in PROGRAMS:
                return True
    return False
