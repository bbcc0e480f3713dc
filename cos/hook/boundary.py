"""The one crash boundary. Whatever goes wrong, the work goes on, and both sides are told."""

from __future__ import annotations

import json
import sys

from cos import hosts
from cos.events import Asking, Event, OtherTool, Reply, Start
from cos.hosts.base import Host
from cos.model import CosError

# If the payload makes no sense, its name still says whether the model will hear the answer.
_HEARD = ("SessionStart", "UserPromptSubmit", "PreToolUse")


def run(words: list[str]) -> int:
    """Always 0: a host reads exit status 2 as a denial, and passes over 1 in silence."""
    host = hosts.named(hosts.NAMES[0])  # To answer in some form, if the host's name is wrong.
    name = ""
    event = None
    try:
        payload = json.loads(sys.stdin.buffer.read())
        if words[1:2] == ["--event"]:  # For a host whose payloads do not name theirs.
            payload["hook_event_name"] = words[2]
            words = [words[0], *words[3:]]
        name = payload["hook_event_name"]
        if not words or words[0] not in hosts.NAMES:
            raise ValueError(f"`cos hook` takes one of {', '.join(hosts.NAMES)}")
        host = hosts.named(words[0])
        aside = host.answer_to_a_stranger(payload, is_the_main_handler="--part" not in words)
        if aside is not None:
            print(aside, end="")
            return 0
        event = host.read(payload)
        if event is None:
            return 0
        if isinstance(event.what, Asking):
            host.note_a_dialog(event)
            return 0  # With no output, which a client could take for the person's decision.
        answer = host.answer(name, event, _reply(host, event, words[1:]))
    except Exception as error:
        if "--part" in words:
            return 0  # The gate's own handler reports a fault, and sends for the missing rules.
        # Without the event, so that no notes of the host's can fail a second time.
        answer = host.answer(name, None, _gate_off(error, name, event))
    if answer:
        print(answer)
    return 0


def _reply(host: Host, event: Event, options: list[str]) -> Reply:
    match options, event.what:
        case ["--part", number], _:
            from cos.hook.parts import hand_over

            return hand_over(host, event, int(number))
        case ["--with-parts"], Start() as start:
            event = event.but(what=start.but(has_parts=True))
        case [], OtherTool(file) if file:
            from cos.hook.reading import may_bring_rules

            if not may_bring_rules(host, event, file):
                return Reply()
        case [_, *_], _:
            raise CosError(f"`cos hook` does not take {' '.join(options)}", "install it again")
    events = host.preceding(event)
    if host.concerns_the_gate(event):
        events.append(event)
    reply = Reply()
    for one in events:
        from cos.hook.dispatch import handle

        reply = handle(host, one, reply)
    return reply


def _gate_off(error: Exception, name: str, event: Event | None) -> Reply:
    if isinstance(error, CosError | OSError):
        why = str(error)
    elif event is None:
        why = f"the hook's input makes no sense ({type(error).__name__}: {error})"
    else:
        why = f"cos failed ({type(error).__name__}: {error}); `cos doctor` has the details"
        _log_crash(event)
    text = f"cos: the gate is off: {why}"[:3000]
    is_heard = event.heard if event else name in _HEARD
    if is_heard:
        return Reply(context=text, notice=text)
    return Reply(notice=text)


def _log_crash(event: Event) -> None:
    import traceback

    from cos import project

    try:
        with open(project.find(event.cwd).crash_log, "w") as file:
            traceback.print_exc(file=file)
    except (OSError, ValueError, TypeError):
        pass  # The user has been told of the crash itself.
