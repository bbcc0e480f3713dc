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
