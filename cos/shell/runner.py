"""Playing through simple commands: what each does to the shell, and what it writes."""

from __future__ import annotations

import os

from cos.record import Record
from cos.shell import places, programs
from cos.shell.effects import ANY_FILE, UNKNOWN, Call, Effect, Evaluates, Hidden, Runs, Stream, Task
from cos.shell.options import operands, possible_starts
from cos.shell.words import Scope, TooLarge
from cos.shell.wrappers import Unwrapped
from cos.shell.writes import Named, Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_MOST_STEPS = 20_000  # About a second's work.


class Command(Record):
    program: str  # As written.
    words: list[str]  # Without wrappers such as `sudo`; the program is its bare name.
    cwd: str
    alone: bool  # Its output goes to the model unfiltered.
    ends: list[int]  # Where each word ends in the script's bytes; empty in a loop or `bash -c`.
    changes_before: int = 0  # How many of the script's changes come before it.
    launched: tuple[list[str], ...] = ()  # The commands that it starts, as `uv run` does.

    def readings(self) -> list[list[str]]:
        """Each way to name it by its first words: `kubectl -n prod apply` is a `kubectl apply`."""
        found = []
        for program, *arguments in (self.words, *self.launched):
            if program == "git":
                found.append([program, *programs.git_words(arguments)[1]])
            else:
                found += [[program, *arguments[at:]] for at in possible_starts(arguments)]
        return found


class Setting(Record):
    """What surrounds a command."""

    stdin: Stream = UNKNOWN
    filtered: bool = False  # Its output goes to a pipe, a file or a substitution.
    in_place: bool = True  # It runs once, from where it stands in the script's own text.
    shells: int = 0  # How many `bash -c` and the like it is within.
    tasks: tuple[str, ...] = ()  # The text of each task that it is within.


class Runner:
    """One shell, with all that its commands have done so far."""

    def __init__(self, cwd: str, read: Callable[[Runner, str, Setting], None]) -> None:
        """`read` gives a runner the commands in some shell text, such as that of `bash -c`."""
        self.commands: list[Command] = []
        self.changes: dict[Write, None] = {}  # An ordered set.
        self.opaque = False
        self.scope = Scope(cwd)
        self.saved: dict[str, Stream] = {}  # What the script has put into files, by path.
        self._read = read
        self._pushed: list[str] = []
        self._launched: list[list[str]] = []  # By the commands that are running.
        self._steps = 0

    def step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooLarge

    def run(
        self, words: list[str], ends: list[int], settings: list[str], setting: Setting
    ) -> Stream:
        bare = Unwrapped(words, setting.stdin)
        if not bare.words:
            return UNKNOWN
        program, *arguments = bare.words
        name = os.path.basename(program)
        cwd = places.absolute(bare.folder, self.scope.cwd)
        ends = ends[len(words) - len(bare.words) :]
        if not setting.in_place:
            ends = []
        command = Command(program, [name, *arguments], cwd, not setting.filtered, ends)
        position = len(self.commands)
        self.commands.append(command.but(changes_before=len(self.changes)))
        earlier = len(self._launched)
        if name in ("cd", "pushd", "popd"):
            self._change_folder(name, arguments)
        elif name in ("read", "mapfile", "readarray"):
            self._read_into(arguments, setting.stdin)
        else:
            self._start(bare, cwd, setting)
        if launched := tuple(self._launched[earlier:]):
            self.commands[position] = self.commands[position].but(launched=launched)
            del self._launched[earlier:]
        if settings or bare.settings:
            from cos.shell import variables

            for effect in variables.effects(settings + bare.settings):
                self.apply(effect, cwd, setting)
        return Call(program, arguments, cwd, setting.stdin)

    def _start(self, bare: Unwrapped, cwd: str, setting: Setting) -> None:
        if not bare.words or bare.only_looks_up:
            return
        for arguments in bare.argument_lists():
            self.step()
            call = Call(bare.words[0], arguments, cwd, setting.stdin, self.saved, setting.filtered)
            for effect in programs.effects(call):
                self.apply(effect, cwd, setting)

    def _change_folder(self, name: str, arguments: list[str]) -> None:
        scope = self.scope
        if name == "popd":
            target = self._pushed.pop() if self._pushed else scope.cwd
        elif "-" in arguments:
            target = scope.variable("OLDPWD")
        else:
            target = next(iter(operands(arguments)), scope.variable("HOME"))
        if name == "pushd":
            self._pushed.append(scope.cwd)
        scope.assign("OLDPWD", scope.cwd)
        scope.cwd = places.absolute(target, scope.cwd)

    def _read_into(self, arguments: list[str], stdin: Stream) -> None:
        from cos.shell import streams

        names = streams.names(stdin)
        # The body of `while read` is read once, so one word must stand for all the lines.
        value = names[0]
        if len(names) > 1:
            paths = [places.absolute(name, self.scope.cwd) for name in names]
            value = os.path.join(os.path.commonpath(map(os.path.dirname, paths)), ANY_FILE)
        for variable in operands(arguments, "-d -n -p -u"):
            self.scope.assign(variable, value)

    def apply(self, effect: Effect, cwd: str, setting: Setting) -> None:
        match effect:
            case Hidden():
                self.opaque = True
            case Runs(words, folder, listed=True):
                self._within(places.absolute(folder, cwd), words, setting)
            case Runs(words, folder):
                bare = Unwrapped(words, setting.stdin)
                if bare.words:
                    self._launched.append([os.path.basename(bare.words[0]), *bare.words[1:]])
                self._start(bare, places.absolute(folder, cwd), setting)
            case Evaluates():
                self._evaluate(effect, cwd, setting)
            case Task(text, folder):
                self._task(text, places.absolute(folder, cwd), setting)
            case _:
                for write in places.resolve(effect, cwd):
                    self.changes[write] = None
                    if not isinstance(write, Named) or "*" in write.path:
                        self.opaque = True

    def _task(self, text: str, cwd: str, setting: Setting) -> None:
        """Only a task's writes count. Its commands are not the agent's own."""
        if text in setting.tasks:
            return  # It starts its namesake in other packages, by a way that is not understood.
        inner = Runner(cwd, self._read)
        inner._steps = self._steps
        self._read(inner, text, setting.but(in_place=False, tasks=(*setting.tasks, text)))
        self._steps = inner._steps
        for write in inner.changes:
            # Tasks make and remove reports and output folders, which are nobody's source.
            if not isinstance(write, Named) or os.path.isfile(write.path):
                self.changes[write] = None

    def _within(self, cwd: str, words: list[str], setting: Setting) -> None:
        outer = self.scope.cwd
        self.scope.cwd = cwd
        self.run(words, [], [], setting.but(filtered=True, in_place=False))
        self.scope.cwd = outer

    def _evaluate(self, effect: Evaluates, cwd: str, setting: Setting) -> None:
        scope = self.scope
        outer = scope.cwd
        scope.cwd = cwd
        for number, value in enumerate(effect.parameters):
            scope.assign(str(number), value)
        scope.assign("@", " ".join(effect.parameters[1:]) or UNKNOWN)
        self._read(self, effect.text, setting.but(in_place=False, shells=setting.shells + 1))
        scope.cwd = outer
