"""What the preflight costs in the real clients, against the same script with no hooks.

`pytest -s` prints the figures.
"""

import re
from collections import Counter
from dataclasses import dataclass

import pytest

from tests.agent import page_commands
from tests.clients.support import add_an_agent_with_no_shell, only, written
from tests.rigs.claude import Claude
from tests.rigs.pi import Pi

FOLDERS = ("api", "db", "web")
MOST_TOKENS = 500  # Beyond the rules themselves.
MOST_TRIES = 5

ON_REQUEST = """\
# Releases [#release:steps]

Tag the commit, then publish the wheel.

# Benchmarks [#bench:noise]

Take the median of nine runs.
"""


def rule(name, size, field=""):
    """A rule of about `size` bytes. No other rule has any of its lines."""
    text = f"# On {name} [#team:{name}]\n{field}\n"
    while len(text) < size - 30:
        text += f"Keep to point {len(text)} of {name}.\n"
    return f"{text}END-{name}.\n\n"


def add_rules(rig, always=15_000, each=1_000, has_a_choice=False):
    """Replace the project's rules. Each folder has a file, and a rule that governs it."""
    basics = "---\nalways: true\n---\n"
    for number in range(always // each):
        basics += rule(f"a{number}", each)
    governing = rule("commit", 500, "Commands: `git commit`\n")
    for folder in FOLDERS:
        governing += rule(folder, 2_000, f"Paths: `{folder}/**`\n")
        rig.project.write({f"{folder}/old.txt": "A tpyo.\n"})
    rig.project.git("rm", "-rq", "rules")
    rig.project.write({"rules/basics.md": basics, "rules/places.md": governing})
    if has_a_choice:
        rig.project.write({"rules/rare.md": ON_REQUEST})
    rig.project.commit()


def basics_missing_from(rig, text):
    """The `always` rules that are not there exactly once. One may go on in another part."""
    rules = list(rig.project.index().select("file = 'rules/basics.md'"))
    assert rules, "the test has not added them"
    lines = Counter(text.splitlines())
    missing = []
    for one in rules:
        if any(lines[line] != 1 for line in one.text.splitlines() if line):
            missing.append(one.id)
    return missing


def copies(text, *names):
    return [text.count(f"END-{name}.") for name in names]


def commits(rig):
    return int(rig.project.git("rev-list", "--count", "HEAD"))


class Worker:
    """A model that does what it is told, and repeats what was denied."""

    def __init__(self, rig):
        self.rig = rig
        self.own_bytes = 0  # Of its `cos anchor`, which the text of a request leaves out.

    def begin(self, text, reads, declaration):
        if "CONTEXT_GATE required" in text or "cos anchor --topics" in text:
            command = f"cos anchor --topics 'wording, style' {declaration}"
            self.own_bytes = len(command)
            reads += self.rig.shell(command)
        text = yield reads
        yield from self.rig.fetch(text)

    def edit(self, *names):
        for _ in range(MOST_TRIES):
            text = yield self.rig.write_all(names)
            yield from self.rig.fetch(text)
            names = [name for name in names if not self.has_written(name)]
            if not names:
                return
        raise AssertionError(text[-2000:])

    def has_written(self, name):
        path = self.rig.project / name
        return path.exists() and path.read_text() == "x\n"

    def question(self, _):
        yield self.rig.say("It serves pages.")

    def typo(self, text):
        declaration = "--intent 'Fix the typo' --target 'It is spelled right' --path web/old.txt"
        yield from self.begin(text, self.rig.read("web/old.txt"), declaration)
        yield from self.edit("web/old.txt")

    def commit(self, text):
        self.rig.project.write({"src/keep": "A change.\n"})
        before = commits(self.rig)
        declaration = "--intent 'Commit what is in the tree' --target 'The tree is clean'"
        yield from self.begin(text, self.rig.shell("git diff --stat"), declaration)
        for _ in range(MOST_TRIES):
            text = yield self.rig.shell("git commit -qam Change")
            if commits(self.rig) > before:
                return
            yield from self.rig.fetch(text)
        raise AssertionError(text[-2000:])

    def feature(self, text):
        """It foresees only one of the three folders."""
        declaration = "--intent 'Add invoices' --target 'Invoices are listed' --path api/"
        yield from self.begin(text, self.rig.read("api/old.txt"), declaration)
        yield from self.edit(*(f"{folder}/invoice.txt" for folder in FOLDERS))


@dataclass
class Job:
    prompt: str
    script: object
    needs: tuple = ()  # The rules that it needs besides the `always` rules.
    follows: bool = False  # It is the second task of the session before.


JOBS = {
    "question": Job("What does this project do?", Worker.question),
    "commit": Job("Commit what is in the tree.", Worker.commit, ("commit",)),
    "feature": Job("Add invoices.", Worker.feature, FOLDERS),
    "typo": Job("Fix the typo in web/old.txt.", Worker.typo, ("web",)),
    "second feature": Job("Add invoices.", Worker.feature, FOLDERS, follows=True),
}


@dataclass
class Cost:
    requests: int
    size: int  # Bytes of the last request, without the rules that the job needs.
    last_request: str


def do(rig, job):
    worker = Worker(rig)
    requests_before = len(rig.seen())
    rig.play(lambda text: job.script(worker, text))
    if job.follows:
        rig.resume(job.prompt)
    else:
        rig.run(job.prompt)
    text = rig.seen()[-1]
    size = len(text.encode()) + worker.own_bytes
    index = rig.project.index()
    needed = [*index.select("file = 'rules/basics.md'")]
    needed += index.rules(f"team:{name}" for name in job.needs)
    size -= sum(one.size for one in needed if one.text in text)
    return Cost(len(rig.seen()) - requests_before, size, text)


def do_all(rig):
    start = rig.project.commit().git("rev-parse", "HEAD").strip()
    costs = {}
    for name, job in JOBS.items():
        costs[name] = do(rig, job)
        rig.project.git("reset", "-q", "--hard", start)
        rig.project.git("clean", "-fq", *FOLDERS)
    return costs


# By rig. With no hooks the corpus makes no difference, and each run of a client is dear.
_without_hooks = {}


@pytest.mark.parametrize("has_a_choice", [False, True], ids=["nothing-to-choose", "choice"])
def test_small_work_is_free_and_a_feature_costs_one_request(rig, has_a_choice):
    add_rules(rig, has_a_choice=has_a_choice)
    if rig.host == "codex":
        rig.sandbox_mode = "danger-full-access"  # Its sandbox keeps `.git` read-only.
    if type(rig) not in _without_hooks:
        _without_hooks[type(rig)] = do_all(rig)
    plain = _without_hooks[type(rig)]
    gated = do_all(rig.install())

    requests = {}
    tokens = {}
    for name in JOBS:
        requests[name] = gated[name].requests - plain[name].requests
        tokens[name] = (gated[name].size - plain[name].size) // 4
        print(f"{name}: {plain[name].requests}, {gated[name].requests}; {tokens[name]} tokens")

    for name, job in JOBS.items():
        text = gated[name].last_request
        assert job.follows or ("CONTEXT_GATE required" in text) == has_a_choice, name
        assert basics_missing_from(rig, text) == [], name
        assert copies(text, *job.needs) == [1] * len(job.needs), name
    for name in ("feature", "second feature"):
        assert requests[name] <= 1, name
    for name in ("question", "commit", "typo"):
        assert requests[name] == 0, name
        # Gemini CLI wraps each text and each result, and the rules need a pointer.
        assert tokens[name] <= MOST_TOKENS + 75 * (rig.host == "gemini"), name


@pytest.mark.parametrize("each", [5_000, 300])
def test_100_kb_of_always_rules_are_in_the_first_request_of_each_context(rig, each):
    first_requests = {}

    def parent(text):
        first_requests["session"] = text
        if rig.host != "pi":  # It has no subagents.
            yield from rig.delegate()
        first_requests["compaction"] = yield from rig.compact()
        yield rig.write("parent.out")

    def child(text):
        first_requests["subagent"] = text
        yield rig.write("child.out")

    add_rules(rig, always=100_000, each=each)
    rig.install().play(parent, child)
    rig.run()
    # Two such rules do not fit in the text of one of Claude Code's handlers.
    may_be_split = rig.host == "claude-code" and each == 5_000
    for context, text in first_requests.items():
        assert basics_missing_from(rig, text) == [], context
        if not may_be_split:
            assert "(continued" not in text, context
    assert written(rig) == (["parent"] if rig.host == "pi" else ["child", "parent"])
    assert rig.session()["verified"]


def test_a_read_brings_the_files_rules_and_a_search_brings_none(rig):
    def model(_):
        text = yield rig.shell("grep -rn tpyo api db web", "grep tpyo web/old.txt | head -3")
        assert "web/old.txt:1:A tpyo." in text
        assert copies(text, *FOLDERS) == [0, 0, 0]
        text = yield rig.read("api/old.txt")
        assert copies(text, *FOLDERS) == [1, 0, 0]
        text = yield rig.shell("cat db/old.txt", "cat api/old.txt")
        assert copies(text, *FOLDERS) == [1, 1, 0]
        yield rig.write_all(["api/api.out", "db/db.out"])

    add_rules(rig)
    rig.install().play(model)
    rig.run()
    assert written(rig) == ["api", "db"]


def test_a_commit_waits_for_the_anchor_and_parallel_edits_for_their_rules(rig):
    names = [f"{folder}/{folder}.out" for folder in FOLDERS]

    def model(_):
        before = commits(rig)
        for _ in range(2):  # Unlike a missing rule, a missing anchor also holds the repeat.
            yield rig.shell("git commit -q --allow-empty -m Early")
        assert commits(rig) == before
        yield from rig.anchor("--none --target 'It is done'")

        text = yield rig.write_all(names)
        assert written(rig) == []
        assert copies(text, *FOLDERS) == [1, 1, 1]
        assert page_commands(text) == []
        text = yield rig.write_all(names)
        assert written(rig) == list(FOLDERS)
        assert copies(text, *FOLDERS) == [1, 1, 1]

        for _ in range(2):  # The first denial brings the rule for commits.
            text = yield rig.shell("git add api && git commit -qm Late")
        assert copies(text, "commit") == [1]
        assert commits(rig) == before + 1

    add_rules(rig, has_a_choice=True)
    if rig.host == "codex":
        rig.sandbox_mode = "danger-full-access"
    rig.install().play(model)
    rig.run()
    assert rig.session()["verified"]


@only(Claude)
@pytest.mark.parametrize("has_a_choice", [False, True], ids=["nothing-to-choose", "choice"])
def test_a_subagent_with_no_shell_is_never_shown_a_command(rig, has_a_choice):
    def child(text):
        assert basics_missing_from(rig, text) == []
        yield rig.read("api/old.txt")
        yield rig.write("api/read.out")
        yield rig.write("db/denied.out")
        yield rig.write("db/repeated.out")
        text = yield rig.read("web/old.txt").at(rig.full)
        assert rig.seen("summary")
        assert basics_missing_from(rig, text) == []

    add_an_agent_with_no_shell(rig)
    add_rules(rig, has_a_choice=has_a_choice)
    rig.install().play(lambda _: rig.delegate("writer"), child)
    rig.run()
    assert written(rig) == ["read", "repeated"]
    for text in rig.seen("subagent"):
        assert re.findall(r".*\bcos (?:anchor|list|show|state|propose|route)\b.*", text) == []


@only(Claude, Pi)
def test_a_main_agent_with_no_shell_gets_its_rules_where_it_would_have_to_anchor(rig):
    def model(_):
        yield rig.read("api/old.txt")
        yield rig.write("api/read.out")
        yield rig.write("db/denied.out")
        text = yield rig.write("db/repeated.out")
        assert copies(text, *FOLDERS) == [1, 1, 0]
        assert basics_missing_from(rig, text) == []

    add_rules(rig, has_a_choice=True)
    rig.install().play(model)
    rig.run(arguments=rig.without_a_shell)
    assert written(rig) == ["read", "repeated"]
