"""What keeps a rule from moving word for word. Each check raises an error with the remedy."""

from __future__ import annotations

from cos.authoring.move.pages import Page
from cos.authoring.move.readers import AgentFiles
from cos.corpus.parse import parse
from cos.delivery import roots
from cos.model import CosError, Rule
from cos.project import ignored_by_git
from cos.store.index import Index


def movable(index: Index, typed: str) -> Rule:
    rule = roots.one_rule(index, typed)
    if rule.source == "personal":
        raise CosError(f"{rule.id} is a personal rule", "copy it into the project by hand")
    if len(index.rules([rule.id])) > 1:
        raise CosError(f"several rules have the id {rule.id}", "`cos check` shows them")
    if rule.conditions and not _has_a_condition(rule):
        raise CosError(
            f"{rule.id} would lose a condition that it inherits ({rule.conditions[0]})",
            "move that rule, or first give this one a `When:` line of its own",
        )
    return rule


def _has_a_condition(rule: Rule) -> bool:
    return any(line.lower().startswith("when:") for line in rule.text.split("\n"))


def check_passages(rule: Rule) -> None:
    if _has_a_condition(rule):
        raise CosError(f"a passage would lose the `When:` line of {rule.id}", "move the whole rule")


def check_files(index: Index, files: AgentFiles, rule: Rule, into: str) -> None:
    if into in files.with_copies(rule.file):
        raise CosError(f"{rule.id} is in {into} already", "name another file")
    for file in (rule.file, into):
        if file in files.texts and not files.texts[file].is_prose:
            raise CosError(f"{file} is not Markdown", "move the line that imports it, by hand")
    ignored = ignored_by_git(index.project, [into, rule.file])
    remedy = "name another file, or change .gitignore"
    if ignored == {into}:
        raise CosError(f"git ignores {into}, so teammates would lose the rule", remedy)
    if ignored == {rule.file}:
        raise CosError(f"git ignores {rule.file}, and its text would be committed", remedy)


def check_imports(files: AgentFiles, rule: Rule, file: str, text: str) -> None:
    for one in files.bringers([file]):
        for imported in one.imports:
            if imported.importer == file and imported.written in text:
                raise CosError(
                    f"{rule.id} imports {imported.origin}, which would be lost",
                    f"first put `{imported.written}` in another section of {file}",
                )


def check_is_visible(file: str, page: Page) -> None:
    """A code block or a comment that is never closed takes in all that is added after it."""
    if len(Page(page.text).parts) != len(page.parts):
        raise CosError(f"{file} ends in a block that would hide the rule", "close that block")


def check_as_rule_text(index: Index, rule: Rule, file: str, text: str) -> None:
    """A rule file is read more strictly than an agent file."""
    compiled = parse(file, text)
    for problem in compiled.problems:
        if problem.severity == "error":
            message = f"in a rule file, {rule.id} would have a fault: {problem.message}"
            raise CosError(message, problem.remedy)
    for reference in compiled.references:
        if rule.source == "agent-file" and not index.rules([reference.target]):
            raise CosError(
                f"in a rule file, [#{reference.target}] would be a dependency on no rule",
                f"first put it in backticks, in {rule.file}",
            )
