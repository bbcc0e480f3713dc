"""How large a task is, and whether an edit still belongs to it."""

from __future__ import annotations

from cos.gate.events import Call
from cos.gate.outcome import Outcome
from cos.gate.state import Asked, Course, InDoubt, OnTarget, State
from cos.model import AnchorCall

# The limits of a small task.
MOST_NAMED_FILES = 3
MOST_EDITED_FILES = 6
MOST_ROOT_BYTES = 28_000

_WILDCARDS = "*?{"  # Not `[`, which web frameworks put in the names of files.


def _with(outcome: Outcome, course: Course) -> Outcome:
    return outcome.having(stage=outcome.state.stage.but(course=course))


def is_wide(path: str) -> bool:
    return path.endswith("/") or any(wildcard in path for wildcard in _WILDCARDS)


def names_much(call: AnchorCall) -> bool:
    paths = call.task.paths
    return len(paths) > MOST_NAMED_FILES or any(map(is_wide, paths))


def is_a_place(path: str) -> bool:
    """The whole tree, to which `git stash` writes, is none. Nor is a name not spelled out."""
    return path != "./" and path.isprintable()


def _places(call: Call) -> list[str]:
    return list(filter(is_a_place, call.paths))


def _folder(path: str) -> str:
    """With its slash. Empty for the root."""
    return path[: path.rfind("/") + 1]


def outgrows(course: Course, call: Call) -> bool:
    return len({*course.edited, *_places(call)}) > MOST_EDITED_FILES


def note_edit(outcome: Outcome, call: Call) -> Outcome:
    """The call goes through."""
    course = outcome.state.course
    places = _places(call)
    if course is None or not places:
        return outcome
    focus = course.focus
    if isinstance(focus, Asked) and not set(focus.paths).isdisjoint(places):
        focus = OnTarget()  # Sending the edit again is the agent's answer.
    edited = tuple(dict.fromkeys((*course.edited, *places)))
    folders = tuple(dict.fromkeys((*course.folders, *map(_folder, places))))
    # Beyond the limit the files need no counting.
    course = course.but(edited=edited[: MOST_EDITED_FILES + 1], folders=folders, focus=focus)
    return _with(outcome, course)


def note_prompt(outcome: Outcome) -> Outcome:
    course = outcome.state.course
    if course is None:
        return outcome
    return _with(outcome, course.but(focus=InDoubt()))


def strays(state: State, call: Call) -> list[str]:
    """What the call writes outside the task's folders, if the user may have asked for new work."""
    course = state.course
    if course is None or isinstance(course.focus, OnTarget):
        return []
    if isinstance(course.focus, Asked) and not set(course.focus.paths).isdisjoint(call.paths):
        return []
    assert state.task
    return [path for path in _places(call) if not _is_covered(path, state.task.paths, course)]


def _is_covered(path: str, named: tuple[str, ...], course: Course) -> bool:
    """A file covers its own folder. A folder or a glob also covers those below."""
    folders = set(course.folders)
    for one in named:
        if not is_wide(one):
            folders.add(_folder(one))
        elif path.startswith(_start_of(one)):
            return True
    if path.endswith("/"):
        return any(folder.startswith(path) for folder in folders)
    return _folder(path) in folders


def _start_of(wide: str) -> str:
    """The folder below which a folder or a glob lies."""
    for wildcard in _WILDCARDS:
        wide = wide.partition(wildcard)[0]
    return _folder(wide).removeprefix("./")


def note_question(outcome: Outcome, call: Call, step_will_end: bool) -> Outcome:
    """The agent is asked whether the call belongs to its task."""
    course = outcome.state.course
    assert course
    if not step_will_end:
        return _with(outcome, course.but(focus=OnTarget()))
    asked = call.paths
    if isinstance(course.focus, Asked):
        asked += course.focus.paths
    return _with(outcome, course.but(focus=Asked(asked)))


def end_step(outcome: Outcome) -> Outcome:
    """The agent has read the question by now, and is not asked twice."""
    course = outcome.state.course
    assert course
    return _with(outcome, course.but(focus=OnTarget()))
