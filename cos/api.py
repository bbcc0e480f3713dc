"""The Python API: open a project, and ask it for a closure, a route or a check.

Nothing here prints, or reads the environment or the working folder, except `for_commands`.
The commands come through here too, so what only one answer needs is imported when it is asked for.
"""

from __future__ import annotations

import os

from cos import project as projects
from cos.model import NO_HOST, OWNER, Audience, Task, UsageError, some
from cos.model import Closure as Closure
from cos.model import CosError as CosError
from cos.model import Problem as Problem
from cos.model import Root as Root
from cos.model import Rule as Rule
from cos.model import Via as Via
from cos.record import Record
from cos.store.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    Path = str | os.PathLike[str]

LONGEST_EXCERPT = 300


class Route(Record):
    """The roots that fit an intent, best first, and their closure."""

    roots: tuple[Root, ...]
    closure: Closure
    budget: int  # Bytes.
    warnings: tuple[str, ...]


class Check(Record):
    """The faults in a corpus, in the order of their places."""

    problems: tuple[Problem, ...]
    excerpts: dict[Problem, str]  # The line on which each stands; empty if it cannot be read.
    rule_count: int
    rule_folders: tuple[str, ...]
    not_read: tuple[str, ...] = ()  # Agent files that cos has left, in a line for each reason.

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(one for one in self.problems if one.severity == "error")

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return tuple(one for one in self.problems if one.severity == "warning")


def open(path: Path, *, user_config: Path | None = None, home: Path | None = None) -> OpenProject:
    """Open the project that a folder lies in.

    `user_config` names a user's own cos.toml, which may add a personal corpus. `home` is what `~`
    stands for in it; by default that is the home folder of the account.
    """
    folder = os.path.realpath(path)
    if not os.path.isdir(folder):
        raise CosError(f"{os.fspath(path)} is not a folder", "name a folder of the project")
    config = ""
    if user_config is not None:
        config = os.path.abspath(user_config)
        if not os.path.isfile(config):
            raise CosError(f"{config} is not a file", "name a cos.toml, or leave user_config out")
    if home is None:
        home = _home_of_the_account()
    return OpenProject(folder, projects.User(config, os.path.abspath(home)))


def _home_of_the_account() -> str:
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        return os.sep  # As for any user that a container runs without an account.


def for_commands(audience: Audience = NO_HOST) -> OpenProject:
    """The project of the working folder, with the user's config, and progress on a terminal."""
    return OpenProject(os.getcwd(), projects.current_user(), audience, quiet=False)


class OpenProject:
    """A project's rules. Each answer is from the files as they are at that moment.

    It holds nothing open between answers, so it need not be closed, and threads may share it.
    """

    def __init__(
        self, folder: str, user: projects.User, audience: Audience = NO_HOST, quiet: bool = True
    ) -> None:
        self._folder = folder
        self._user = user
        self._audience = audience  # It gets the closures and the routes.
        self._quiet = quiet

    def __repr__(self) -> str:
        return f"cos.open({self._folder!r})"

    @property
    def root(self) -> str:
        """The folder from which rules name their files."""
        return projects.find(self._folder).root

    def closure(
        self,
        roots: str | Iterable[str] = (),
        *,
        paths: Path | Iterable[Path] = (),
        commands: str | Iterable[str] = (),
        unattended: bool = False,
    ) -> Closure:
        """The roots, the `always` rules, the governing rules, and all that these lead to."""
        from cos.delivery.closure import closure
        from cos.delivery.roots import resolve

        with self._index(self._audience) as index:
            warnings = unread_warnings(index)
            task = Task(
                roots=tuple(resolve(index, _texts(roots), self._folder)),
                paths=self._project_paths(index, paths, warnings),
                commands=tuple(" ".join(command.split()) for command in _texts(commands)),
                unattended=unattended,
            )
            return closure(index, task).but(warnings=tuple(warnings))

    def route(
        self,
        intent: str = "",
        *,
        topics: str | Iterable[str] = (),
        paths: Path | Iterable[Path] = (),
        budget: int | None = None,
        unattended: bool = False,
    ) -> Route:
        """Independent roots for a task in plain words, whose closure fits `budget` bytes.

        `topics` are the concepts of the task, in the words that a rule's heading would use.
        """
        from cos.delivery.closure import closure
        from cos.routing.suggestion import suggest

        if budget is not None and budget <= 0:
            raise UsageError(f"the budget is {budget}", "give a number of bytes above 0")
        with self._index(self._audience) as index:
            warnings = unread_warnings(index)
            named = self._project_paths(index, paths, warnings)
            task = Task(intent, paths=named, unattended=unattended)
            budget = budget or index.settings.route_budget
            roots = suggest(index, task, " ".join(_texts(topics)), budget, warn=warnings.append)
            found = closure(index, task.but(roots=tuple(root.id for root in roots)))
        if found.size > budget:
            warnings.append(
                f"the `always` and path rules alone take {found.size:,} bytes,"
                " which is over the budget"
            )
        return Route(tuple(roots), found, budget, tuple(warnings))

    def check(self) -> Check:
        """Every fault in the rules, without the warnings that cos.toml silences."""
        from cos.authoring.check import agent_files, problems
        from cos.store import lookup

        with self._index(OWNER) as index:
            found = problems(index)
            excerpts = _excerpts(index, found)
            number = lookup.rule_count(index)
            not_read = tuple(agent_files.not_read(index))
            return Check(tuple(found), excerpts, number, index.rule_folders, not_read)

    def _index(self, audience: Audience) -> Index:
        # The project is found anew, since a cos.toml may have come or gone.
        if not os.path.isdir(self._folder):
            raise CosError(f"{self._folder} is gone", "open the project where it is now")
        return Index(
            projects.find(self._folder), user=self._user, audience=audience, quiet=self._quiet
        )

    def _project_paths(
        self, index: Index, paths: Path | Iterable[Path], warnings: list[str]
    ) -> tuple[str, ...]:
        from cos.delivery.roots import project_paths

        found = []
        for path in _texts(paths):
            names = project_paths(index, [path], self._folder)
            if not names:
                warnings.append(f"{path} lies outside the project, where no rule governs")
            found += names
        return tuple(found)


def as_text(closure: Closure) -> str:
    """A closure as `cos anchor` prints it, ready for a prompt."""
    from cos.delivery import render

    return render.whole(Task(), closure)


def _texts(given: Path | Iterable[Path]) -> list[str]:
    """One string is one item, not its characters. What is not Unicode text is replaced."""
    if isinstance(given, (str, os.PathLike)):
        given = [given]
    return [os.fspath(one).encode(errors="replace").decode() for one in given]


def unread_warnings(index: Index) -> list[str]:
    """Such files stop no answer, but may hold rules that it should have had."""
    files = index.unread_files()
    if not files:
        return []
    return [f"not read: {some(files)}; `cos check` says why"]


def _excerpts(index: Index, problems: list[Problem]) -> dict[Problem, str]:
    from cos.files import Unreadable, read_text
    from cos.store import lookup

    personal = lookup.personal_files(index)
    lines: dict[str, list[str]] = {}
    for file in {problem.file for problem in problems}:
        path = index.project.path(file)
        lines[file] = []
        # The fault may be a link that leads outside the project, and that is not followed.
        if file in personal or index.project.relative(path):
            try:
                lines[file] = read_text(path).split("\n")
            except Unreadable:
                pass
    excerpts = {}
    for problem in problems:
        line = "".join(lines[problem.file][problem.line - 1 : problem.line])
        excerpts[problem] = line[:LONGEST_EXCERPT]
    return excerpts
