"""`feature_list.json`, `prd.json`, Taskmaster's `tasks.json` and their kin."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from cos.loop.tasks import Edit, Item
from cos.model import CosError

_LISTS = ("features", "userStories", "user_stories", "stories", "tasks")
_PARTS = ("subtasks", *_LISTS)
_GROUPS = ("phases", "epics", "milestones")
_NAMES = ("title", "name", "id", "description")
_FLAGS = ("passes", "complete", "completed", "done", "status")
_DONE = ("done", "complete", "completed", "passed", "passing")
_OPEN = re.compile(r"(?i)pending|to.?do|open|in.progress|not.started|failing")
_HELD = ("blocked", "cancelled", "canceled", "skipped", "deferred", "wontfix")
_TOKEN = re.compile(r"[^\s,:]")


def _as_list(given: object) -> object:
    return given if isinstance(given, list) else [given]


def _says_it_is_open(value: dict[str, object]) -> bool:
    has_an_open_flag = any(value.get(flag) is False for flag in _FLAGS)
    return has_an_open_flag or bool(_OPEN.fullmatch(str(value.get("status"))))


_Names = Annotated[list[str], BeforeValidator(_as_list)]


class _Task(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    id: str | None = None
    title: str = Field(min_length=1, validation_alias=AliasChoices("title", "name", "description"))
    priority: str | None = None
    after: _Names = Field(
        [], validation_alias=AliasChoices("dependencies", "dependsOn", "depends_on")
    )
    passes: bool | None = Field(None, validation_alias=AliasChoices(*_FLAGS[:-1]))
    status: str | None = None
    blocked: str | bool | None = None
    judge: str | None = None
    roots: _Names = []


class JsonList:
    """Values are known by where they start in the text, so that a mark changes nothing else."""

    remedy = "move it into the list of tasks, or into the `subtasks` of one"

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            raise CosError(
                f"{name}:{error.lineno}: not valid JSON: {error.msg}", "mend that line"
            ) from None
        self.items: list[Item] = []
        self._starts: list[int] = []
        self._places: dict[str, str] = {}  # By group.
        start = self._next_token(0)
        self._read(start, group="", held="")
        if not self.items:
            self._read_tags(start)
        self._by_start = dict(zip(self._starts, self.items, strict=True))
        self.unread = [self._line(begin) for begin in self._open_but_unread(start)]

    def _line(self, start: int) -> int:
        return self.text.count("\n", 0, start) + 1

    def _open_but_unread(self, start: int) -> Iterator[int]:
        """Where the objects below `start` lie that say they are not done, and that are no items."""
        for key, (begin, end) in self._members(start).items():
            value = self._value(begin)
            item = self._by_start.get(begin)
            if item and (item.done or item.blocked):
                continue
            if isinstance(value, dict) and not item and _says_it_is_open(value):
                is_a_task = isinstance(key, int) or any(name in value for name in _NAMES)
                holds_items = any(begin < one < end for one in self._by_start)
                if is_a_task and not holds_items:
                    yield begin
            yield from self._open_but_unread(begin)

    def _next_token(self, position: int) -> int:
        found = _TOKEN.search(self.text, position)
        assert found  # The text is valid JSON, so a closing bracket follows at least.
        return found.start()

    def _value(self, start: int) -> Any:
        return json.JSONDecoder().raw_decode(self.text, start)[0]

    def _members(self, start: int) -> dict[Any, tuple[int, int]]:
        """Where each value of the object or array at `start` lies, by key or position."""
        found: dict[Any, tuple[int, int]] = {}
        if self.text[start] not in "{[":
            return found
        decoder = json.JSONDecoder()
        position = self._next_token(start + 1)
        while self.text[position] not in "}]":
            key = len(found)
            if self.text[start] == "{":
                key, position = decoder.raw_decode(self.text, position)
                position = self._next_token(position)
            _, end = decoder.raw_decode(self.text, position)
            found[key] = (position, end)
            position = self._next_token(end)
        return found

    def _read(self, start: int, group: str, held: str) -> None:
        """The first list in a file need not be the tasks, so they are known by their key."""
        members = self._members(start)
        if self.text[start] == "[":
            for begin, _ in members.values():
                self._add(begin, group, held)
            return
        lists = [key for key in _LISTS if key in members and self._members(members[key][0])]
        if lists:
            self._read(members[lists[0]][0], group, held)
        for key in lists[1:]:
            if self._holds_objects(members[key][0]):
                self._read(members[key][0], key, f"the loop runs the list `{lists[0]}` alone")
        for key in _GROUPS:
            if key in members and not lists:
                phases = self._members(members[key][0]).values()
                for number, (phase, _) in enumerate(phases, 1):
                    inner = f"{group}.{number}".lstrip(".")
                    self._places[inner] = f"{self._place(group)}\n{self._name(phase) or number}"
                    self._read(phase, inner, held)

    def _name(self, start: int) -> str:
        members = self._members(start)
        names = [self._value(members[key][0]) for key in _NAMES if key in members]
        return str(names[0]) if names else ""

    def _place(self, group: str) -> str:
        """A phase is known by its name, since its number changes when the phases are reordered."""
        return self._places.get(group, group)

    def _holds_objects(self, start: int) -> bool:
        value = self._value(start)
        return isinstance(value, list) and all(isinstance(one, dict) for one in value)

    def _read_tags(self, start: int) -> None:
        """Taskmaster wraps each list in a tag, and keeps the work of other branches in others."""
        members = self._members(start)
        tags = [tag for tag, (begin, _) in members.items() if "tasks" in self._members(begin)]
        tags.sort(key=lambda tag: tag != "master")
        for tag in tags:
            held = "" if tag == tags[0] else f"the loop runs the tag `{tags[0]}` alone"
            self._read(members[tag][0], str(tag), held)

    def _add(self, start: int, group: str, held: str) -> None:
        self._add_with_parts(self._item(start, group, held, str(len(self.items) + 1)), start)

    def _add_with_parts(self, task: Item, start: int) -> None:
        """A task waits for its subtasks, and they wait for what it depends on."""
        starts = [
            begin
            for array in self._lists_of_parts(start).values()
            for begin, _ in self._members(array).values()
        ]
        parts = [
            self._item(begin, task.group, task.blocked, str(number))
            for number, begin in enumerate(starts, 1)
        ]
        ids = {part.id: f"{task.id}.{part.id.removeprefix(task.id + '.')}" for part in parts}
        self.items.append(replace(task, after=(*task.after, *ids.values())))
        self._starts.append(start)
        for begin, part in zip(starts, parts, strict=True):
            inheriting = replace(
                part,
                id=ids[part.id],
                text=f"{part.text}\n\nThis is a part of task {task.id}:\n{task.text}",
                done=part.done or task.done,
                priority=part.priority or task.priority,
                after=(*task.after, *(ids.get(name, name) for name in part.after)),
                roots=part.roots or task.roots,
            )
            self._add_with_parts(inheriting, begin)

    def _lists_of_parts(self, start: int) -> dict[str, int]:
        """Where each of a task's lists of further tasks starts, by its key."""
        return {
            key: begin
            for key, (begin, _) in self._members(start).items()
            if key in _PARTS and self._members(begin) and self._holds_objects(begin)
        }

    def _item(self, start: int, group: str, held: str, default_id: str) -> Item:
        raw = self._value(start)
        line = self._line(start)
        # As a number, the id 1.10 would become 1.1.
        as_written, _ = json.JSONDecoder(parse_float=str).raw_decode(self.text, start)
        task = self._validated(as_written, line)
        status = (task.status or "").strip().lower()
        if status in _HELD:
            held = f"its status is {status}"
        said = {key: value for key, value in raw.items() if key not in (*_FLAGS, "blocked")}
        for key in self._lists_of_parts(start):
            del said[key]  # They are tasks of their own.
        return Item(
            id=task.id or default_id,
            title=" ".join(task.title.split()),
            text=json.dumps(said, indent=1, ensure_ascii=False),
            line=line,
            group=group,
            place=self._place(group),
            done=status in _DONE if task.passes is None else task.passes,
            blocked=str(task.blocked or held),
            priority=task.priority or "",
            after=tuple(task.after),
            judge=task.judge or "",
            roots=tuple(task.roots),
        )

    def _validated(self, raw: object, line: int) -> _Task:
        remedy = "a task has a title, name or description"
        if not isinstance(raw, dict):
            raise CosError(f"{self.name}:{line}: this is no task: it is no object", remedy)
        filled = {key: value for key, value in raw.items() if value not in (None, "", [])}
        try:
            return _Task.model_validate(filled)
        except ValidationError as error:
            fault = error.errors()[0]
            raise CosError(
                f"{self.name}:{line}: this is no task: {fault['loc'][0]}: {fault['msg']}", remedy
            ) from None

    def as_done(self, position: int) -> Edit:
        """In the task's own way, else in that of its neighbours."""
        tasks = [self._value(start) for start in (self._starts[position], *self._starts)]
        flags = [flag for task in tasks for flag in _FLAGS if flag in task]
        if flags[:1] != ["status"]:
            return self._set(position, (flags or _FLAGS)[0], True)
        words = [task["status"] for task in tasks if str(task.get("status")).lower() in _DONE]
        return self._set(position, "status", (words or _DONE)[0])

    def as_blocked(self, position: int, why: str) -> Edit:
        return self._set(position, "blocked", why)

    def _set(self, position: int, key: str, value: object) -> Edit:
        start = self._starts[position]
        written = json.dumps(value, ensure_ascii=False)
        members = self._members(start)
        if key in members:
            return (*members[key], written)
        end = max(end for _, end in members.values())
        indent = self.text[start + 1 : self._next_token(start + 1)] or " "
        return end, end, f',{indent}"{key}": {written}'
