import functools
import itertools
from subprocess import PIPE, Popen

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cos.claims.overlap import overlap
from cos.corpus import globs
from cos.store import kept_rules
from tests.agent import Agent
from tests.conftest import need_program
from tests.support import COS


@pytest.fixture
def two(repo):
    repo.with_rules().write({"src/a.py": ""})
    owner = Agent(repo, session="one").opened("--none --target 'Target of one'")
    other = Agent(repo, session="two").opened("--none --target 'Target of two'")
    return owner, other


def claims(project):
    return [(one["session"], one["pattern"]) for one in project.json("site")["claims"]]


SEGMENTS = st.sampled_from(["a", "b", "*", "**", "a*", "*b", "?", "[ab]"])
GLOBS = st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join)


@functools.cache
def matches(glob):
    """The paths of up to five short names that the glob matches."""
    compiled = globs.compile_all([f"/{glob}"])[0]
    found = set()
    for depth in range(1, 6):
        paths = map("/".join, itertools.product(["a", "b", "ab"], repeat=depth))
        found.update(filter(compiled.matches, paths))
    return found


@given(GLOBS, GLOBS)
def test_two_globs_overlap_exactly_when_some_path_matches_both(one, other):
    assert overlap(one, other) == bool(matches(one) & matches(other))


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("src/**", "src/a.py", True),
        ("src", "src/*/x.py", True),
        ("*.py", "docs/**", True),
        ("net:calls", "src/jobs/a", True),
        ("src/*.py", "src/*.md", False),
        ("README.md", "src/**", False),
        ("src/{a,b}/**", "src/c/**", False),
        ("src/a.py", "*.md", False),
    ],
)
def test_an_overlap_is_refused(project, first, second, clash):
    project.with_rules().cos("claim", first, "--session", "one")
    done = project.cos("claim", second, "--session", "two", status=int(clash))
    assert ("session one" in done.stderr) == clash


def test_of_32_rivals_exactly_one_wins(repo):
    repo.with_rules()
    rivals = []
    for number in range(32):
        command = [COS, "claim", f"src/**/*{'a' * number}.py", "--session", f"s{number}"]
        rivals.append(Popen(command, cwd=repo.root, env=repo.env, stdout=PIPE, stderr=PIPE))
    refusals = [rival.communicate()[1] for rival in rivals]
    assert sum(b"is not free" in text for text in refusals) == 31
    assert len(claims(repo)) == 1


def shell_denial(agent, command):
    """Why the hook denies a command, which is not run."""
    reply = agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    return reply.get("permissionDecisionReason", "")


def test_a_command_that_may_rewrite_anothers_files_is_denied(two):
    owner, other = two
    owner.project.write({"docs/a.md": ""})
    owner.bash("cos claim 'src/**'")
    for command in (
        "git stash",
        "git stash push -- src",
        "git pull --rebase --autostash",
        "git -c rebase.autoStash=true rebase main",
        "git checkout -m other",
        "git archive HEAD | tar x",
        "tar xzf a.tgz --strip-components=1 docs",
        "tar xzf a.tgz src/a.py",
        "unzip -qo ../backup.zip",
        "find . -exec sed -i s/a/b/ {} +",
        "git grep -l x | xargs sed -i s/a/b/",
        "cos report --html src/report.html",
    ):
        assert "session one has claimed src/**" in shell_denial(other, command), command
        assert "has claimed" not in shell_denial(owner, command), command
    for command in (
        "npm install",
        "git stash push -- docs",
        "git stash pop",
        "tar xzf a.tgz -C docs",
        "tar xkf a.tar",
        "tar xzf a.tgz docs/a.md",
        "unzip -o a.zip 'docs/*'",
        "cos report --html docs/report.html",
    ):
        assert shell_denial(other, command) == "", command


def test_cos_rename_is_a_write_that_the_gate_stops(repo):
    agent = Agent(repo.with_rules(), attended=True)
    agent.start()
    assert "cos anchor" in shell_denial(agent, "cos rename net:jitter net:spread")
    assert shell_denial(agent, "cos list") == ""


@pytest.mark.parametrize("prefix", [[], ["bwrap", "--ro-bind", "/", "/"]])
def test_an_edit_in_anothers_claim_is_denied_and_the_note_arrives_once(two, prefix):
    need_program(prefix[0] if prefix else "sh")
    owner, other = two
    assert "Claimed src/**" in owner.bash("cos claim 'src/**'", prefix=prefix)
    assert "Target of one" in other.bash("cos claim src/a.py", prefix=prefix)
    assert "cos slot src/a.py" in other.denial("src/a.py")
    assert "not yours" in other.bash("rm -r src")
    assert other.denial("b.py") == owner.denial("src/a.py") == ""
    other.bash("cos slot src/a.py 'Please export it'", prefix=prefix)
    site = owner.project.json("site")
    assert site["slots"] == [
        {"id": 1, "path": "src/a.py", "note": "Please export it", "from": "two", "to": "one"}
    ]
    assert {"session": "two", "path": "src/a.py", "by": "one"} in site["blocked"]
    assert "Please export it" in owner.bash("true")
    assert "Please export it" not in owner.bash("true")
    owner.bash("cos slot --close 1", "cos release", prefix=prefix)
    assert other.denial("src/a.py") == ""
    assert owner.project.json("site")["slots"] == []


def test_a_note_waits_for_the_next_owner_and_subagents_work_under_their_parents_claims(two):
    owner, other = two
    assert "next owner" in other.bash("cos slot src/a.py Later")
    assert "Later" in owner.bash("cos claim src")
    child = Agent(owner.project, "one", "a1")
    child.start("subagent")
    assert child.denial("src/a.py") == ""
    owner.hook("SessionEnd")
    assert claims(owner.project) == []


def test_activity_renews_a_lease_and_an_owner_who_lost_it_is_denied(two):
    owner, other = two

    def minutes_pass(minutes):
        owner.project.sql("UPDATE claims SET expires = expires - ?", 60 * minutes)

    owner.bash("cos claim 'src/**'")
    minutes_pass(25)
    owner.bash("true")
    minutes_pass(25)
    owner.hook("PreToolUse", tool_name="Bash", tool_input={"command": "make", "timeout": 3_600_000})
    minutes_pass(55)
    assert other.denial("src/a.py")
    minutes_pass(40)
    assert claims(owner.project) == []
    assert "Claimed" in other.bash("cos claim 'src/**'")
    assert "session two" in owner.denial("src/a.py")


def test_claims_hold_across_worktrees_and_site_knows_who_last_changed_a_path(two):
    owner, other = two
    owner.project.commit().git("worktree", "add", "-q", "../linked")
    owner.anchor("--add git:commit").bash("cos claim 'src/**'", "echo x > src/a.py")
    assert "session one" in other.denial("../linked/src/a.py")
    last = owner.project.json("site", "src/a.py")["last_change"]
    assert last["session"] == "one"
    assert last["target"] == "Target of one"
    assert last["rules"] == ["git:commit"]
    assert "Target of two" in owner.project.cos("site").stdout


@pytest.mark.parametrize(
    "path",
    [
        "rules/net.rules.md",
        "rules/new.md",
        "cos.toml",
        ".claude/settings.local.json",
        ".codex/hooks.json",
        "context/current.md",
        "../home/.claude/settings.json",
        "../home/.config/cos/cos.toml",
    ],
)
def test_an_unattended_agent_cannot_change_what_governs_it(repo, path):
    agent = Agent(repo.with_rules(), env={"COS_MODE": "unattended"}).opened()
    assert "cos propose" in agent.denial(path)
    assert agent.denial("a.py") == ""


def test_an_edit_right_after_cos_back_waits_for_the_rules_that_return(repo):
    agent = Agent(repo.with_rules())
    agent.start()
    repo.cos("away")
    agent.anchor("net:timeouts")
    repo.cos("back")
    denial = agent.denial()
    agent.follow(denial)
    assert denial
    assert "Ten seconds" in agent.seen
    assert agent.denial() == ""


def test_an_agent_cannot_shed_its_limits_by_anchoring_again(repo):
    agent = Agent(repo.with_rules(), attended=True).opened("--none --target One --unattended")
    repo.cos("state", "--session", agent.session, "--stop", "When the suite is green")
    assert "unattended run" in agent.anchor("net:retry").denial("rules/net.rules.md")
    agent.anchor("--none --target Two --unattended")
    assert "suite is green" in agent.bash("cos state")


def test_away_and_back(repo):
    agent = Agent(repo.with_rules(), attended=True).opened("net:calls --target One --path .")
    assert agent.denial()
    assert repo.json("away")["sessions"] == [agent.session]
    agent.bash("true")
    told = agent.seen
    assert "withdrawn, so do not act on them: net:timeouts" in told
    assert "items in: net:retry" in told
    assert agent.denial() == ""
    assert agent.seen.count("is away") == 1
    assert agent.status()["mode"] == "unattended"
    for command in (
        "env -i cos back",
        "env -i cos away",
        "cos rename net:jitter a:b",
        "sh -c 'eval cos b\"\"ack'",
    ):
        assert "for a person" in agent.bash(command)
    repo.commit()
    assert "unattended run" in agent.bash("rm -rf rules")
    agent.follow(agent.start("compact"))
    assert "Ten seconds" not in agent.seen
    repo.cos("back", env={"CODEX_SESSION_ID": "x"}, status=1)
    repo.cos("back")
    agent.follow(agent.bash("true"))
    assert "Ten seconds" in agent.seen
    assert agent.denial() == ""


@pytest.mark.parametrize(("env", "is_accepted"), [({}, True), ({"CODEX_SESSION_ID": "x"}, False)])
def test_only_a_persons_cos_away_accepts_rules_that_were_held_back(repo, env, is_accepted):
    here = repo.with_rules().index().project
    kept_rules.begin_watch(here, kept_rules.Places(("rules",)), "call")
    repo.edit("rules/log.rules.md", "pairs", "tuples")
    kept_rules.end_watch(here, ["call"])
    assert ("rules/log.rules.md" in repo.cos("away", env=env).stderr) == is_accepted
    assert (kept_rules.changed(here) == []) == is_accepted
