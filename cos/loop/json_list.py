"""`feature_list.json`, `prd.json` and their kin."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from cos.loop.tasks import Edit, Item
from cos.model import CosError

_LISTS = ("features", "userStories", "user_stories", "stories", "tasks")
_FLAGS = ("passes", "complete", "completed", "done", "status")
_DONE = ("done", "complete", "completed", "passed", "passing")
_HELD = ("blocked", "cancelled", "canceled", "skipped", "deferred", "wontfix")
_GAP = re.compile(r"[\s,:]*")
_Names = Annotated[
    list[str],
    BeforeValidator(lambda given: given if isinstance(given, list) else [given] * bool(given)),
]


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
    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            raise CosError(
                f"{name}:{error.lineno}: not valid JSON: {error.msg}", "mend that line"
            ) from None
        self._starts = list(self._tasks(len(text) - len(text.lstrip())))
        self._raw = [json.JSONDecoder().raw_decode(text, start)[0] for start in self._starts]
        self.items = [self._item(position) for position in range(len(self._starts))]

    def _members(self, start: int) -> dict[Any, tuple[int, int]]:
        """Where each value of the object or array at `start` lies, by key or position."""
        decoder, text, at = json.JSONDecoder(), self.text, start + 1
        found: dict[Any, tuple[int, int]] = {}

        def past_gap(at: int) -> int:
            gap = _GAP.match(text, at)
            return gap.end() if gap else at

        while text[start] in "{[" and text[at := past_gap(at)] not in "}]":
            key, at = decoder.raw_decode(text, at) if text[start] == "{" else (len(found), at)
            begin = past_gap(at)
            at = decoder.raw_decode(text, begin)[1]
            found[key] = begin, at
        return found

    def _tasks(self, start: int) -> Iterator[int]:
        """The first list in a file need not be the tasks, so they are known by their key."""
        members = self._members(start)
        if self.text[start] == "[":
            yield from (begin for begin, _ in members.values())
        elif key := next((key for key in _LISTS if key in members), None):
            yield from self._tasks(members[key][0])
        elif "phases" in members:
            for phase, _ in self._members(members["phases"][0]).values():
                yield from self._tasks(phase)

    def _item(self, position: int) -> Item:
        raw, line = self._raw[position], self.text.count("\n", 0, self._starts[position]) + 1
        try:
            task = _Task.model_validate(
                {k: v for k, v in raw.items() if v not in (None, "", [])}
                if isinstance(raw, dict)
                else raw
            )
        except ValidationError as error:
            fault = error.errors()[0]
            what = f"{fault['loc'][0]}: {fault['msg']}" if fault["loc"] else "it is no object"
            raise CosError(
                f"{self.name}:{line}: this is no task: {what}",
                "a task has a title, name or description",
            ) from None
        status = (task.status or "").strip().lower()
        said = {key: value for key, value in raw.items() if key not in (*_FLAGS, "blocked")}
        return Item(
            id=task.id or str(position + 1),
            title=" ".join(task.title.split()),
            text=json.dumps(said, indent=1, ensure_ascii=False),
            line=line,
            done=status in _DONE if task.passes is None else task.passes,
            blocked=str(task.blocked or "") or f"its status is {status}" * (status in _HELD),
            priority=task.priority or "",
            after=tuple(task.after),
            judge=task.judge or "",
            roots=tuple(task.roots),
        )

    def as_done(self, position: int) -> list[Edit]:
        """In the task's own way, else in that of its neighbours."""
        flag = next(
            (flag for raw in (self._raw[position], *self._raw) for flag in _FLAGS if flag in raw),
            _FLAGS[0],
        )
        word = next(
            (raw["status"] for raw in self._raw if str(raw.get("status")).lower() in _DONE),
            _DONE[0],
        )
        return [self._set(position, flag, word if flag == "status" else True)]

    def as_blocked(self, position: int, why: str) -> list[Edit]:
        return [self._set(position, "blocked", why)]

    def _set(self, position: int, key: str, value: object) -> Edit:
        start, written = self._starts[position], json.dumps(value, ensure_ascii=False)
        members = self._members(start)
        if key in members:
            return (*members[key], written)
        end, indent = (
            max(end for _, end in members.values()),
            self.text[start + 1 : self.text.index('"', start)],
        )
        return end, end, f',{indent or " "}"{key}": {written}'
