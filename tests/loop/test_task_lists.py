import json

import pytest

from cos.loop.tasks import Held, TaskList, Ticked, marked_file, with_marks_of
from cos.model import CosError


def summary(tasks):
    return [(item.id, item.done, item.after) for item in tasks.items]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ('[{"description": "é",\t"passes" : false, "n": 1.50}]', "false", "true"),
        ('{"phases": ["a"], "features": [{"title": "x", "passes": false}]}', "false", "true"),
        ('[{"name": "x", "status": "todo"}, {"name": "y", "status": "Done"}]', "todo", "Done"),
        (
            '{"userStories": [{"title": "x", "notes": "\\"passes\\": false", "passes": false}]}',
            "false}",
            "true}",
        ),
        ('{"stories": [{"title": "x", "passes": "false", "dependsOn": null}]}', '"false"', "true"),
        ('[{"description": "x", "started": true, "complete": false}]', "false", "true"),
        ('{"phases": [{"tasks": [{\n  "name": "x"\n}]}]}', '"x"', '"x",\n  "passes": true'),
        (
            '{"master": {"tasks": [{"id": 1, "title": "x", "status": "pending"}]}}',
            "pending",
            "done",
        ),
    ],
)
def test_marking_a_task_changes_nothing_else(text, old, new):
    tasks = TaskList("a.json", text)
    first = tasks.items[0]

    marked = tasks.marked({first.key: Ticked()})

    assert not first.done
    assert marked == text.replace(old, new)
    assert TaskList("a.json", marked).marks()[first.key] == Ticked()


CHECKLIST = """\
# Plan

- [X] Old
* [ ] Parent
  - judge: `make a`
  - [ ] Child
    - id: kid

```
- [ ] Example
```
<!--
- [ ] Commented out
-->
- [A link](to.md)
- [1] A footnote

1. [ ] Last
   After: kid, old
   priority: High
"""


def test_a_checklist():
    tasks = TaskList("a.md", CHECKLIST)
    _, parent, child, last = tasks.items
    assert summary(tasks) == [
        ("1", True, ()),
        ("2", False, ("kid",)),
        ("kid", False, ()),
        ("4", False, ("kid", "1")),
    ]
    assert parent.judge == "make a"

    marked = tasks.marked({child.key: Ticked(), last.key: Held("it (still) fails")})

    expected = CHECKLIST.replace("[ ] Child", "[x] Child")
    assert marked == expected.replace("Last", "Last (blocked: it (still) fails)")
    assert TaskList("a.md", marked).items[3].blocked == "it (still) fails"


def test_marks_keep_a_files_bom_and_line_ends():
    key = TaskList("a.md", "- [ ] é\n- [ ] Two\n").items[1].key
    data = "\ufeff- [ ] é\r\n- [ ] Two\r\n".encode()
    assert marked_file("a.md", data, {key: Ticked()}) == data.replace(b"[ ] Two", b"[x] Two")


@pytest.mark.parametrize(
    "line",
    [
        "- [-] Task",
        "- [~] Task",
        "- [ ]* Task",
        "- [ ]\\* Task",
        "- [] Task",
        "- [  ] Task",
        "-[ ] Task",
        "- [ ]Task",
        "[ ] Task",
        "### [ ] Task",
        "- 2. [ ] Task",
        "a. [ ] Task",
        "```\n- [ ] Task",
        "\n        - [ ] Task",
    ],
)
def test_every_open_box_is_a_task(line):
    tasks = TaskList("a.md", f"Text.\n{line}\n")
    (item,) = tasks.items
    assert (item.title, item.done, item.blocked) == ("Task", False, "")
    assert TaskList("a.md", tasks.marked({item.key: Ticked()})).marks() == {item.key: Ticked()}


def test_a_box_with_an_unknown_mark_is_named_as_left():
    assert "its box holds `?`" in TaskList("a.md", "- [?] Task\n").items[0].blocked


def test_a_numbered_parent_waits_for_its_parts_without_indentation():
    text = "- [ ] 3. Parent\n- [ ] 3.1 One\n- [ ] **3.2** Two\n- [ ] 3.2.1 Deep\n- [ ] 31. Other\n"
    afters = [item.after for item in TaskList("a.md", text).items]
    assert afters == [("2", "3"), (), ("4",), (), ()]


def test_ids_may_restart_in_each_phase():
    tasks = [{"id": 1, "name": "x"}, {"id": 2, "name": "y", "dependencies": [1]}]
    found = TaskList("a.json", json.dumps({"phases": [{"tasks": tasks}, {"tasks": tasks}]}))
    assert summary(found) == [
        ("1.1", False, ()),
        ("1.2", False, ("1.1",)),
        ("2.1", False, ()),
        ("2.2", False, ("2.1",)),
    ]
    assert len({item.key for item in found.items}) == 4


def test_taskmasters_subtasks_run_first_and_other_tags_are_named_as_left():
    subtasks = [{"id": 1, "title": "a"}, {"id": 2, "title": "b", "dependencies": [1]}]
    master = [
        {"id": 1, "title": "x", "status": "done", "subtasks": []},
        {"id": 2, "title": "y", "dependencies": [1], "subtasks": subtasks},
    ]
    text = json.dumps({"next": {"tasks": [{"id": 9, "title": "z"}]}, "master": {"tasks": master}})

    found = TaskList("tasks.json", text)

    assert summary(found)[:4] == [
        ("1", True, ()),
        ("2", False, ("1", "2.1", "2.2")),
        ("2.1", False, ("1",)),
        ("2.2", False, ("1", "2.1")),
    ]
    assert "the tag `master` alone" in found.items[4].blocked
    ticked = TaskList("tasks.json", found.marked({found.items[2].key: Ticked()}))
    assert [item.key for item in ticked.items] == [item.key for item in found.items]


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        (["age", "height"], "this is no task"),
        ({"name": "x"}, "holds no tasks"),
        (7, "holds no tasks"),
        ([{"id": 1, "name": "x"}, {"id": "1", "name": "y"}], "cannot be a task's id"),
        ([{"name": "x", "dependsOn": "gone"}], "no task is called gone"),
        ([{"name": "x", "dependsOn": [2]}, {"name": "y", "dependsOn": "x"}], "wait for each other"),
    ],
)
def test_what_is_no_task_list_is_refused(tasks, message):
    with pytest.raises(CosError, match=f"a.json:1: .*{message}"):
        TaskList("a.json", json.dumps(tasks))


def test_an_id_that_looks_like_a_fraction_stays_as_it_is_written():
    text = """[{"id": 1.0, "title": "a"}, {"id": 1.1, "title": "b", "dependencies": [1]},
        {"id": 1.10, "title": "c"}, {"id": 2, "title": "d", "dependencies": [1.10]}]"""
    assert summary(TaskList("t.json", text)) == [
        ("1.0", False, ()),
        ("1.1", False, ("1.0",)),
        ("1.10", False, ()),
        ("2", False, ("1.10",)),
    ]


def test_a_name_in_a_mark_does_not_turn_into_emphasis():
    tasks = TaskList("t.md", "- [ ] One\n")
    marked = tasks.marked({tasks.items[0].key: Held("it changed a/__init__.py, a_b.py")})
    assert marked == "- [ ] One (blocked: it changed `a/__init__.py`, a_b.py)\n"


@pytest.mark.parametrize("head", ["## {}\n### Steps\n", "\n**{}**\n\n", "- [ ] {}\n  "])
def test_a_mark_finds_its_task_among_those_with_the_same_text(head):
    api, ui = (head.format(name) + "- [ ] Test\n" for name in ("API", "UI"))
    ticked = api.replace("[ ] Test", "[x] Test")

    def merged(*texts):
        return with_marks_of("a.md", *map(str.encode, texts)).decode()

    assert merged(api + ui, ticked + ui, ui + api) == ui + ticked
    assert merged(api, ticked, ui + api) == ui + ticked
    assert merged(api + ui, ticked + ui, api) == ticked
    assert merged(api + ui, ticked + ui, ui) == ui


def test_a_tasks_key_follows_its_phase():
    phases = [{"name": name, "tasks": [{"title": "Test"}]} for name in ("API", "UI")]
    before, after = (
        TaskList("a.json", json.dumps({"phases": one})) for one in (phases, phases[::-1])
    )
    assert before.items[0].key == after.items[1].key


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "- [ ] One\n- **[ ] Bold**\n"),
        ("a.md", "- [ ] One\n| [ ] | In a table |\n"),
        ("a.md", "- [ ] One\n- [ ]\n  Below its box\n"),
        ("a.json", '{"tasks": [{"name": "x"}],\n"later": [{"name": "y", "status": "todo"}]}'),
        ("a.json", '[{"name": "x",\n"steps": [{"text": "y", "done": false}]}]'),
    ],
)
def test_open_work_that_cannot_be_run_is_refused(name, text):
    with pytest.raises(CosError, match=f"{name}:2: this looks like an open task"):
        TaskList(name, text).refuse_unread()


def test_what_only_resembles_a_box_is_not_refused():
    text = "- [ ] Draw [ ] as a box\n  Write `[ ]`, or a[ ].\n- [ ]\n"
    TaskList("a.md", CHECKLIST + text).refuse_unread()


def test_the_tasks_of_a_feature_run_before_it_at_any_depth():
    feature = {"title": "F", "tasks": [{"title": "T", "subtasks": [{"title": "S", "done": False}]}]}
    phase = {"name": "P", "status": "pending", "features": [feature]}
    found = TaskList("a.json", json.dumps({"phases": [phase]}))
    found.refuse_unread()
    assert [item.after for item in found.items] == [("1.1",), ("1.1.1",), ()]
