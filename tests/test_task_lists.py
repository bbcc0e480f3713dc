import json

import pytest

from cos.loop.tasks import TaskList
from cos.model import CosError


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ('[{"description": "é",\t"passes" : false, "n": 1.50}]', "false", "true"),
        (
            '{"phases": ["a"], "features": [{"id": 7, "title": "x", "passes": false}], "passes": false}',
            "false}]",
            "true}]",
        ),
        (
            '[{"name": "x", "status": "todo"}, {"name": "y", "status": "Complete"}]',
            "todo",
            "Complete",
        ),
        (
            '{"userStories": [{"id": "US-1", "title": "x", "notes": "\\"passes\\": false", "passes": false}]}',
            "false}",
            "true}",
        ),
        (
            '{"stories": [{"title": "x", "passes": "false", "dependencies": null}]}',
            '"false"',
            "true",
        ),
        ('[{"description": "x", "started": true, "complete": false}]', "false", "true"),
        ('{"phases": [{"tasks": [{\n  "name": "x"\n}]}]}', '"x"', '"x",\n  "passes": true'),
    ],
)
def test_marking_a_task_changes_nothing_else(text, old, new):
    tasks = TaskList("a.json", text)
    marked = tasks.marked({tasks.items[0].key}, {})
    assert not tasks.items[0].done and marked == text.replace(old, new)
    assert (
        TaskList("a.json", marked).items[0].done
        and TaskList("a.json", marked).items[0].key == tasks.items[0].key
    )


def test_a_checklist():
    text = "# Plan\n\n- [X] Old\n* [ ] Parent\n  - judge: `make a`\n  - [ ] Child\n    - id: kid\n\n```\n- [ ] Example\n```\n1. [ ] Last\n   After: kid, old\n   priority: High\n"
    tasks = TaskList("a.md", text)
    assert [(t.id, t.done, t.after, t.judge) for t in tasks.items] == [
        ("1", True, (), ""), ("2", False, ("kid",), "make a"), ("kid", False, (), ""), ("4", False, ("kid", "1"), ""),
    ]  # fmt: skip
    marked = tasks.marked({tasks.items[2].key}, {tasks.items[3].key: "it (still) fails"})
    assert marked == text.replace("[ ] Child", "[x] Child").replace(
        "Last", "Last (blocked: it (still) fails)"
    )
    assert TaskList("a.md", marked).items[3].blocked == "it (still) fails"


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        (["age", "height"], "this is no task"),
        ({"name": "x"}, "holds no tasks"),
        ([{"id": 1, "name": "x"}, {"id": "1", "name": "y"}], "cannot be a task's id"),
        ([{"name": "x", "dependsOn": "gone"}], "no task is called gone"),
        (
            [{"name": "x", "dependsOn": [2]}, {"name": "y", "dependsOn": ["x"]}],
            "wait for each other",
        ),
    ],
)
def test_what_is_no_task_list_is_refused(tasks, message):
    with pytest.raises(CosError, match=f"a.json:1: .*{message}"):
        TaskList("a.json", json.dumps(tasks))
