"""The values that every layer shares."""

from __future__ import annotations

from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Literal

    Json = dict[str, Any]
    RuleSource = Literal["rule-folder", "agent-file", "personal"]
    LoadKind = Literal[
        "anchor", "add", "late", "restore", "inherit", "start", "ahead", "prompt", "host"
    ]
    Severity = Literal["error", "warning"]
    ViaKind = Literal["root", "always", "path", "child", "requires"]

# Texts other than rules that must reach the model, such as the current state, by name.
Notes = tuple[tuple[str, str], ...]

BYTES_PER_TOKEN = 4
TESTED_AND_REQUIRED = ("tested", "required")


class CosError(Exception):
    """An expected failure: the fact, and the next step."""

    status = 1

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(f"{message}\n  help: {remedy}" if remedy else message)
        self.message = message
        self.remedy = remedy


class UsageError(CosError):
    status = 2


class Problem(Record):
    """A fault in something that a person wrote."""

    code: str
    severity: Severity
    file: str
    line: int
    message: str
    remedy: str
    column: int = 1
    rule: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}"
        if self.severity == "warning":
            place += ": warning"
        return f"{place}: {self.code}: {self.message}\n  help: {self.remedy}"


class Rule(Record):
    """An anchored section."""

    id: str
    title: str
    file: str
    line: int
    text: str
    hash: str
    size: int
    tags: tuple[str, ...]  # In force: its own, or inherited.
    parent: str
    children: tuple[str, ...]
    requires: tuple[str, ...]
    trail: tuple[str, ...]  # The titles of the headings around it, outermost first.
    # Its ancestors' When: and Otherwise: lines, each led by that ancestor's id.
    conditions: tuple[str, ...]
    file_class: str
    replaced_by: str
    items_withheld: int  # Above 0 only in the variant for unattended runs.
    source: RuleSource = "rule-folder"

    @property
    def leads_to(self) -> tuple[str, ...]:
        if self.replaced_by:
            return (self.replaced_by,)
        return self.children + self.requires


class TaggedItem(Record):
    """A list item that starts with tags."""

    rule: str
    file: str
    line: int
    last_line: int
    tags: tuple[str, ...]  # In force: its own, or its rule's.
    words: str  # Its first paragraph in one line, without the tags.
    opening: str  # Its first line as it is written, from the tags on.


class Audience(Record):
    """Those for whom an index is compiled. It says which agent files they get, by their kinds."""

    name: str = ""  # Empty for the owner, who sees all of them.
    main_files: tuple[str, ...] = ()  # Of these, a folder gives the first that it has.
    other_files: tuple[str, ...] = ()  # Of these, it gives all.
    follows_imports: bool = True
    drops_asides: bool = False  # Front matter, and comments that stand by themselves.
    # Files whose `claudeMdExcludes` hold, if the host heeds that. Absolute, or from the root.
    excluding_settings: tuple[str, ...] = ()
    is_invited: bool = True  # If not, agent files count only beside a rule folder.


OWNER = Audience()
NO_HOST = Audience("no-host")


class AgentFile(Record):
    """A file that an audience's host may load by itself."""

    name: str
    kind: str
    folder: str  # The one that it governs, with its slash. Empty at the root.
    origins: tuple[str, ...]  # Where its own text lies, and then those of its imports.
    homes: tuple[str, ...]  # The files under which the rules of those texts stand.
    regexes: tuple[str, ...]  # Of the globs in its front matter.

    def is_new_for(self, path: str, start: str) -> bool:
        """Whether it is for a path below its folder, and not for all that begins in `start`."""
        if not self.regexes:
            return not start.startswith(self.folder)
        import re

        return any(re.match(regex, path) for regex in self.regexes)


class Via(Record):
    """Why a rule is in a closure."""

    kind: ViaKind
    source: str = ""


class Closure(Record):
    """The rules that a task needs, in the order of their delivery."""

    roots: tuple[str, ...]
    rules: tuple[Rule, ...]
    via: dict[str, Via]
    withheld: tuple[str, ...]  # The ids that an unattended run does not get.
    problems: tuple[Problem, ...]  # The errors inside the closure.
    warnings: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)


class Root(Record):
    """A rule that routing suggests."""

    id: str
    score: float  # From 0 to 1.
    why: str
    bytes: int  # What it adds to the roots above it.


EVERY_FILE = "**"  # As a path of a task: all the project's files.


class Task(Record):
    """What an agent declares in preflight; its closure follows from this."""

    intent: str = ""
    target: str = ""
    roots: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    unattended: bool = False


class AnchorCall(Record):
    """One call of `cos anchor`, with its roots and paths resolved."""

    task: Task
    add: bool = False
    routed: bool = False  # cos chose the roots, from the intent.
    asked: tuple[str, ...] = ()  # The roots that were given by their ids.


class Chunk(Record):
    """The unit of proof: a rule or a note, or one part of it, as a span of its page."""

    name: str  # A rule's id, or a note's name.
    hash: str  # Empty for a note.
    start: int
    end: int
    is_abridged: bool = False  # The rule comes without its [try] and [useful] items.


class Page(Record):
    text: str
    chunks: tuple[Chunk, ...]


class Delivery(Record):
    """The pages of one load. Their commands name its id, so each always prints the same."""

    id: str
    page_size: int
    pages: tuple[Page, ...]
    notes: Notes = ()

    def chunks(self, numbers: Iterable[int]) -> list[Chunk]:
        """Those on the pages with these numbers."""
        return [chunk for number in numbers for chunk in self.pages[number - 1].chunks]

    def has_rules(self) -> bool:
        return any(chunk.hash for page in self.pages for chunk in page.chunks)

    def owed_notes(self, missing: Iterable[int]) -> Notes:
        """Those on pages that have not arrived. The next delivery takes them over."""
        owed = {chunk.name for chunk in self.chunks(missing)}
        return tuple((name, text) for name, text in self.notes if name in owed)


class Settings(Record):
    """cos.toml, checked and flattened, with its defaults."""

    rules: tuple[str, ...] = ("rules",)
    personal: tuple[str, ...] = ()
    agent_files: bool = True
    share_claude_files: bool = False
    gate_mode: Literal["enforce", "advise"] = "enforce"
    gate_approval: bool | Literal["large"] = "large"
    check_ignore: tuple[str, ...] = ()
    check_closure_share: float = 0.3
    check_axis_names: bool = False
    claims_minutes: float = 30
    route_budget: int = 28_000
    # A name on the Hugging Face hub, or an absolute folder.
    route_model: str = "Xenova/all-MiniLM-L6-v2"
    route_aliases: dict[str, list[str]] = {}  # noqa: RUF012
    context_window: int = 200_000  # Tokens, where the host does not say.
    context_history: int = 40_000  # Tokens of conversation that return after a compaction.
    context_notice: str = "60%"
    context_warning: str = "75%"
    context_force: str = "85%"
    context_notice_prompt: str = ""
    context_warning_prompt: str = ""
    context_force_prompt: str = ""
    context_compaction_prompt: str = (
        "In your note say what is done, what is next, and what you learned that no file records."
    )


WARNINGS = (
    "axis-name",
    "bad-front-matter",
    "dead-link",
    "dead-path",
    "duplicate-authority",
    "malformed-anchor",
    "missing-file",
    "mistyped-field",
    "stray-check",
    "mistyped-tag",
    "orphan-text",
    "otherwise-without-when",
    "outranked-rule",
    "overgrown-state",
    "oversized-closure",
    "projection-dependency",
    "source-changed",
    "unmatched-glob",
    "unread-rules",
    "withheld-dependency",
    "withheld-item",
)


def withheld_when_unattended(tags: Iterable[str]) -> bool:
    return any(tag in ("try", "useful") for tag in tags)


def normal_id(text: str) -> str:
    """Ids match whatever their letter case, and however a keyboard composed their accents."""
    if text.isascii():
        return text.lower()
    import unicodedata

    return unicodedata.normalize("NFC", text.lower())


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))


def tokens(size: int) -> int:
    """An estimate: budgets are kept in bytes."""
    return (size + BYTES_PER_TOKEN - 1) // BYTES_PER_TOKEN


def seconds(text: str) -> float | None:
    """The length of `90s`, `20m`, `8h`, `7d`, `4w` or `1y`; None for anything else."""
    units = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_557_600}
    text = text.strip()
    number = text[:-1].strip()
    unit = text[-1:].lower()
    if unit not in units or not number.replace(".", "", 1).isdecimal():
        return None
    return float(number) * units[unit]


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    shown = ", ".join(names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most:,} more"
    return shown


def tuples(fields: Json) -> Json:
    """JSON has only lists; records hold tuples."""
    converted = dict(fields)
    for name, value in fields.items():
        if isinstance(value, list):
            converted[name] = tuple(value)
    return converted
