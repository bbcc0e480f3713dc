import itertools
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cos.claims.overlap import overlap
from cos.corpus import globs
from tests.agent import Agent
from tests.conftest import need_program
from tests.support import COS


@pytest.fixture
def two(repo):
    repo.with_rules().write({"src/a.py": ""})
    return [
        Agent(repo, session=name).opened(f"--none --target 'Target of {name}'")
        for name in ("one", "two")
    ]


def claims(project):
    return [(one["session"], one["pattern"]) for one in project.json("site")["claims"]]


GLOBS = st.lists(
    st.sampled_from(["a", "b", "*", "**", "a*", "*b", "?", "[ab]"]), min_size=1, max_size=3
).map("/".join)
PATHS = [
    "/".join(parts) for n in range(1, 6) for parts in itertools.product(["a", "b", "ab"], repeat=n)
]


@given(GLOBS, GLOBS)
def test_two_globs_overlap_exactly_when_some_path_matches_both(one, other):
    compiled = [globs.compile_all([f"/{glob}"])[0] for glob in (one, other)]
    assert overlap(one, other) == any(
        all(glob.matches(path) for glob in compiled) for path in PATHS
    )


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [("src/**", "src/a.py", True), ("src", "src/*/x.py", True), ("*.py", "docs/**", True), ("net:calls", "src/jobs/a", True),
     ("src/*.py", "src/*.md", False), ("README.md", "src/**", False), ("src/{a,b}/**", "src/c/**", False), ("src/a.py", "*.md", False)],
)  # fmt: skip
def test_an_overlap_is_refused(project, first, second, clash):
    project.with_rules().cos("claim", first, "--session", "one")
    assert (
        "session one" in project.cos("claim", second, "--session", "two", status=int(clash)).stderr
    ) == clash


def test_of_32_rivals_exactly_one_wins(repo):
    repo.with_rules()
    calls = [subprocess.Popen([COS, "claim", f"src/**/*{'a' * n}.py", "--session", f"s{n}"], cwd=repo.root, env=repo.env,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) for n in range(32)]  # fmt: skip
    refusals = [call.communicate()[1] for call in calls]
    assert sum(b"is not free" in text for text in refusals) == 31 and len(claims(repo)) == 1


@pytest.mark.parametrize("prefix", [[], ["bwrap", "--ro-bind", "/", "/"]])
def test_an_edit_in_anothers_claim_is_denied_and_the_note_arrives_once(two, prefix):
    need_program(prefix[0] if prefix else "sh")
    owner, other = two
    assert "Claimed src/**" in owner.bash("cos claim 'src/**'", prefix=prefix)
    assert "Target of one" in other.bash("cos claim src/a.py", prefix=prefix)
    assert "cos slot src/a.py" in other.denial("src/a.py") and "not yours" in other.bash(
        "rm -r src"
    )
    assert other.denial("b.py") == owner.denial("src/a.py") == ""
    other.bash("cos slot src/a.py 'Please export it'", prefix=prefix)
    site = owner.project.json("site")
    assert site["slots"] == [
        {"id": 1, "path": "src/a.py", "note": "Please export it", "from": "two", "to": "one"}
    ]
    assert {"session": "two", "path": "src/a.py", "by": "one"} in site["blocked"]
    assert ["Please export it" in owner.bash("true") for _ in range(2)] == [True, False]
    owner.bash("cos slot --close 1", "cos release", prefix=prefix)
    assert other.denial("src/a.py") == "" and owner.project.json("site")["slots"] == []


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
    assert claims(owner.project) == [] and "Claimed" in other.bash("cos claim 'src/**'")
    assert "session two" in owner.denial("src/a.py")


def test_claims_hold_across_worktrees_and_site_knows_who_last_changed_a_path(two):
    owner, other = two
    owner.project.commit().git("worktree", "add", "-q", "../linked")
    owner.anchor("--add git:commit").bash("cos claim 'src/**'", "echo x > src/a.py")
    assert "session one" in other.denial("../linked/src/a.py")
    last = owner.project.json("site", "src/a.py")["last_change"]
    assert (last["session"], last["target"], last["rules"]) == (
        "one",
        "Target of one",
        ["git:commit"],
    )
    assert "Target of two" in owner.project.cos("site").stdout


@pytest.mark.parametrize(
    "path",
    ["rules/net.rules.md", "rules/new.md", "cos.toml", ".claude/settings.local.json", ".codex/hooks.json", "context/current.md",
     "../home/.claude/settings.json", "../home/.config/cos/cos.toml"],
)  # fmt: skip
def test_an_unattended_agent_cannot_change_what_governs_it(repo, path):
    agent = Agent(repo.with_rules(), env={"COS_MODE": "unattended"}).opened()
    assert "cos propose" in agent.denial(path) and agent.denial("a.py") == ""


def test_an_edit_right_after_cos_back_waits_for_the_rules_that_return(repo):
    agent = Agent(repo.with_rules())
    agent.start()
    repo.cos("away")
    agent.anchor("net:timeouts")
    repo.cos("back")
    agent.follow(denial := agent.denial())
    assert denial and "Ten seconds" in agent.seen and agent.denial() == ""


def test_an_agent_cannot_shed_its_limits_by_anchoring_again(repo):
    agent = Agent(repo.with_rules(), attended=True).opened("--none --target One --unattended")
    repo.cos("state", "--session", agent.session, "--stop", "When the suite is green")
    assert "unattended run" in agent.anchor("net:retry").denial("rules/net.rules.md")
    agent.anchor("--none --target Two --unattended")
    assert "suite is green" in agent.bash("cos state")


def test_away_and_back(repo):
    agent = Agent(repo.with_rules(), attended=True).opened("net:calls --target One")
    assert agent.denial() and repo.json("away")["sessions"] == [agent.session]
    agent.bash("true")
    told = agent.seen
    assert (
        "withdrawn, so do not act on them: net:timeouts" in told and "items in: net:retry" in told
    )
    assert (
        agent.denial() == ""
        and agent.seen.count("is away") == 1
        and agent.status()["mode"] == "unattended"
    )
    assert all(
        "for a person" in agent.bash(one)
        for one in ("env -i cos back", "cos rename net:jitter a:b", "sh -c 'eval cos b\"\"ack'")
    )
    assert "unattended run" in agent.bash("rm -rf rules")
    agent.follow(agent.start("compact"))
    assert "Ten seconds" not in agent.seen
    repo.cos("back", env={"CODEX_SESSION_ID": "x"}, status=1)
    repo.cos("back")
    agent.follow(agent.bash("true"))
    assert "Ten seconds" in agent.seen and agent.denial() == ""
