"""A page holds prompts and agents' messages, and the next `git add` would take it."""

from cos.insight import output
from cos.setup import git_exclude
from cos.terminal import say


def keep_out_of_git(path: str) -> None:
    if not output.is_standard_output(path) and git_exclude.hide_a_new_file(path):
        say(f"git now ignores {path} in this clone. To commit it all the same, use `git add -f`.")
