"""The commands that put work on the record or in front of others. They wait as edits do."""

from __future__ import annotations

from cos.shell.options import given, operands
from cos.shell.programs import git_words

# Each by its first words.
_PUBLISHING = (
    *("git commit", "git push", "git send-email", "hg commit", "hg push", "svn commit", "svn ci"),
    *("jj commit", "jj git push", "sl commit", "sl push", "gt create", "gt submit"),
    *("gh pr create", "gh pr merge", "gh release create", "gh release upload"),
    *("glab mr create", "glab mr merge", "glab release create"),
    *("npm publish", "pnpm publish", "yarn publish", "yarn npm publish", "bun publish"),
    *("uv publish", "poetry publish", "hatch publish", "pdm publish", "flit publish"),
    *("twine upload", "cargo publish", "gem push", "mvn deploy", "dotnet nuget push"),
    *("docker push", "podman push", "helm push"),
)
_LISTING_TAGS = "-l --list -v --verify --contains --no-contains --points-at --merged --no-merged"


def publishes(words: list[str]) -> bool:
    program, *arguments = words
    if program.startswith("python") and arguments[:1] == ["-m"] and arguments[1:]:
        program, *arguments = arguments[1:]
    if program == "git":
        _, arguments = git_words(arguments)
    if given(arguments, "--dry-run --help -h"):
        return False
    verbs = operands(arguments, "-R --repo --sort --format -F --filter -w --workspace -C --prefix")
    if program == "git" and verbs[:1] == ["tag"]:
        return len(verbs) > 1 and not given(arguments, _LISTING_TAGS)
    line = " ".join([program, *verbs[:2], ""])
    return any(line.startswith(f"{start} ") for start in _PUBLISHING)
