import pytest

from tests.agent import Agent
from tests.authoring.test_candidates import ANSWERS
from tests.support import Scratch

STATE = """\
# State [#state:owner]

- [tested] [required] One owner changes a state.
- [try] Name each transition.
  Use a verb.
- [try] [useful] Draw the states.

A closing remark.

# Money [#state:money]

1. [tested] [required] Round a payment last.
"""


@pytest.fixture
def listed(project):
    return project.write({"rules/state.md": STATE, "rules/plain.md": "# Plain [#plain:one]\nA.\n"})


def codes(project):
    found = project.json("check", status=None)["problems"]
    return [f"{one['code']}:{one['line']}" for one in found]


def test_list_finds_an_item_that_has_all_the_tags(listed):
    found = listed.json("list", "--tag", "tested", "--tag", "required")
    assert [rule["id"] for rule in found] == ["state:owner", "state:money"]
    item = {"line": 3, "tags": ["tested", "required"], "text": "One owner changes a state."}
    assert found[0]["items"] == [item]
    assert listed.json("list", "--tag", "try", "--tag", "required") == []
    assert "- Name each transition. Use a verb.\ttry" in listed.cos("list", "--tag", "try").stdout


def test_review_adds_to_the_list_that_is_most_alike_in_its_own_form(listed):
    listed.cos("propose", "Never round a payment twice.\nIt loses cents.", *ANSWERS)
    said = listed.cos("review", "--accept", "never", "--into", "state").stderr
    assert "item to [#state:money] at rules/state.md:13" in said
    added = "2. [try] Never round a payment twice.\n   It loses cents.\n"
    assert listed.read("rules/state.md") == STATE + added
    assert "twice" not in listed.cos("anchor", "state:money", "--unattended").stdout


def test_the_list_can_be_chosen_and_the_text_after_it_stays(listed):
    listed.cos("propose", "Log each change.", *ANSWERS)
    listed.cos("review", "--accept", "log", "--into", "state", "--anchor", "state:owner")
    assert "states.\n- [try] Log each change.\n\nA closing" in listed.read("rules/state.md")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Log it.", ("--into", "plain")),
        ("Log it.", ("--into", "state", "--anchor", "state:log")),
        ("Paths: `src/**`\n\nLog it.", ("--into", "state")),
    ],
)
def test_what_cannot_be_an_item_becomes_a_rule(listed, text, options):
    listed.cos("propose", text, *ANSWERS, "--title", "New")
    listed.cos("review", "--accept", "new", *options)
    assert len(listed.json("list")) == 4


@pytest.mark.parametrize("text", ["[tested] Trust me.", "See [#no:such]."])
def test_a_faulty_item_is_refused(listed, text):
    listed.cos("propose", text, *ANSWERS, "--title", "New")
    listed.cos("review", "--accept", "new", "--into", "state", status=1)
    assert listed.read("rules/state.md") == STATE


@pytest.mark.parametrize(("old", "is_said"), [("state:money", True), ("plain:one", False)])
def test_narrowing_a_required_rule_says_what_is_open_at_night(listed, old, is_said):
    listed.cos("propose", "Round tax first.", *ANSWERS, "--conflicts", old)
    said = listed.cos("review", "--accept", "round", "--into", "state", "--when", "no tax").stderr
    assert ("at night no rule covers" in said) == is_said


def test_an_item_earns_its_promotion_only_where_it_was_given(listed):
    listed = Scratch(listed.root)  # Hooks need a process of their own.

    def work(targets, *mode):
        for target in targets:
            Agent(listed).opened(f"state:owner --target {target} {' '.join(mode)}")

    work("abcde", "--unattended")
    assert listed.json("review")["promotions"] == []
    work("fghij")
    listed.write({"rules/state.md": STATE.replace("Draw the states", "Test the states")})
    (ready,) = listed.json("review")["promotions"]
    assert (ready["item"], ready["targets"]) == ("Name each transition. Use a verb.", 5)

    assert "--line" in listed.cos("review", "--promote", "state:owner", status=2).stderr
    listed.cos("review", "--promote", "state:owner", "--line", str(ready["line"]))
    assert "- [tested] Name each transition.\n" in listed.read("rules/state.md")
    listed.cos("review", "--promote", "state:owner")
    assert listed.json("list", "--tag", "try") == []


def test_a_required_item_may_not_lean_on_what_is_withheld(project):
    project.write(
        {
            "rules/a.md": """\
# A [#a:a]
- [tested] [required] See [#a:trial].
- [tested] [required] See [#a:items].
- [try] See [#a:trial].
- [tested] [required] See [#a:mixed].

# Trial [#a:trial] [try]
One.

# Items [#a:items]
- [try] Two.

# Mixed [#a:mixed]
- [try] Three.
  - [tested] [required] Lost with it.
- [tested] Four.
"""
        }
    )
    leaning = ["withheld-dependency:2", "withheld-dependency:3"]
    assert codes(project) == [*leaning, "withheld-item:15"]
    project.write({"cos.toml": '[check]\nignore = ["withheld-claim"]\n'})
    assert codes(project) == leaning


def test_a_new_item_neither_joins_anothers_case_nor_takes_the_next_line(project):
    text = "# S [#s:s]\n- In the importer:\n  - [tested] Log.\n- Always:\n  ```\n  x\n  ```\n"
    project.write({"rules/s.md": f"{text}Never touch production.\n"})
    project.cos("propose", "Use UTC.", *ANSWERS)
    project.cos("review", "--accept", "use", "--into", "s")
    assert project.read("rules/s.md") == f"{text}- [try] Use UTC.\n\nNever touch production.\n"


def test_a_rule_with_required_items_may_not_give_way_to_a_withheld_one(listed):
    listed.cos("propose", "Round tax first.", *ANSWERS, "--conflicts", "state:money")
    listed.cos("review", "--accept", "round", "--into", "state", "--when", "no tax")
    assert codes(listed) == ["withheld-dependency:12"]


def test_no_break_spaces_hide_no_tag_in_silence(project):
    project.write({"rules/a.md": "# A [#a:a]\n-\xa0[try] One.\n\n- [try]\xa0[useful] Two.\n"})
    assert codes(project) == ["mistyped-tag:2"]
    assert project.json("list", "--tag", "useful")
