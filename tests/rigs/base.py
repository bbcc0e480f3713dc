"""A real client against a scripted model on loopback, with a scratch HOME and a dummy key.

A model is a generator function. It gets the text of its first request, yields turns, and is sent
the text of each next request. Once it has ended, the model says "Done.".

Each client's rig says how to read its requests (`kind`, `text`), how to answer them (`frames`),
which turns its tools take (`say`, `shell`, `write`), and how to start it (`run`, `interactive`).
"""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from tests.agent import page_commands
from tests.conftest import need_program
from tests.rigs.terminal import Terminal
from tests.support import BIN

# Who a request is for. "side" is the client's own business, such as a title for the session.
KINDS = ("main", "subagent", "summary", "side")


@dataclass
class Turn:
    """One response of the model: texts and tool calls, in the form that its rig uses."""

    items: list
    tokens: int = 100  # The context size that the response reports.

    def __add__(self, other):
        return Turn(self.items + other.items, max(self.tokens, other.tokens))

    def at(self, tokens):
        return Turn(self.items, tokens)


class ModelHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        rig = self.server.rig
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        kind = rig.kind(self.path, body, self.headers)
        if kind is None:
            self.send_error(404)
            return
        if rig.refusals and kind != "side":
            self.send_error(rig.refusals.pop())
            return
        turn = rig.answer(kind, body)
        content_type, text = rig.response(self.path, body, turn)
        with suppress(BrokenPipeError):  # A test may end a client that is still waiting.
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Rig:
    host: str  # The name that cos knows the client by.
    program: str
    ready: str  # What its terminal shows once it takes a prompt.
    full: int  # A context size that sets off compaction.
    loop_options = ()  # What the client needs to edit and to run commands with nobody there.

    def __init__(self, project):
        need_program(self.program)
        self.project = project
        self.models = {}
        self.requests = []
        self.errors = []  # What the models raised, in the server's threads.
        self.refusals = []  # HTTP statuses with which the next requests are answered.
        self.fetched = set()  # The page commands that were run.
        # One for each model, so that a subagent's can wait for an event while its parent goes on.
        self.locks = {kind: threading.Lock() for kind in KINDS}
        # It is not under the scratch home, because socket paths must stay short.
        self.temporary = tempfile.TemporaryDirectory()
        self.env = project.env | {
            "PATH": self._search_path(),
            "TMPDIR": self.temporary.name,
            "TERM": "xterm-256color",
        }
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), ModelHandler)
        self.server.rig = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        polling = {"poll_interval": 0.05}  # `close` takes this long.
        threading.Thread(target=self.server.serve_forever, kwargs=polling, daemon=True).start()

    def _search_path(self):
        folders = [str(BIN)]
        for name in ("node", self.program):
            found = shutil.which(name)
            if found:
                folders.append(os.path.dirname(found))
        return os.pathsep.join([*folders, "/usr/bin", "/bin"])

    def close(self):
        self.server.shutdown()
        self.server.server_close()
        self.temporary.cleanup()

    # The model's side.

    def play(self, main=None, subagent=None, side=None):
        self.models = {"main": main, "subagent": subagent, "side": side}

    def answer(self, kind, body):
        with self.locks[kind]:
            text = self.text(body)
            self.requests.append((kind, text))
            model = self.models.get(kind)
            try:
                if callable(model):  # It has not started yet.
                    self.models[kind] = model(text)
                    return next(self.models[kind])
                if model:
                    return model.send(text)
            except StopIteration:
                pass
            except BaseException as error:
                self.errors.append(error)
            if kind == "summary":
                return self.say("<summary>Work is under way.</summary>")
            return self.say("Done.")

    def response(self, path, body, turn):
        return "text/event-stream", "".join(self.frames(body, turn))

    def seen(self, kind="main"):
        return [text for its_kind, text in self.requests if its_kind == kind]

    # Steps for a model. Each generator returns the text of the last request.

    def read(self, name):
        """With the client's own tool, if it has one."""
        return self.shell(f"cat {name}")

    def write_all(self, names):
        """One step of parallel edits."""
        return sum(map(self.write, names), Turn([]))

    def shell_with_permission(self, command):
        """A command about which the client asks, once `ask_for_permission` has been called."""
        return self.shell(command)

    def load_and_write(self, command, name):
        return self.shell(command) + self.write(name)

    def fetch(self, text):
        """Run each page command that has not been run, until none is left."""
        while True:
            commands = [one for one in page_commands(text) if one not in self.fetched]
            if not commands:
                return text
            self.fetched.update(commands)
            text = yield self.shell(*commands)

    def anchor(self, arguments):
        text = yield self.shell(f"cos anchor {arguments}")
        return (yield from self.fetch(text))

    def fill_the_context(self):
        """Make the client compact by itself."""
        summaries = len(self.seen("summary"))
        text = yield self.shell("true").at(self.full)
        assert len(self.seen("summary")) > summaries
        return text

    def compact(self):
        """Compact in the way that is usual for this client."""
        return self.fill_the_context()

    # The user's side.

    def install(self, *options):
        self.project.cos("install", self.host, *options, env=self.env)
        return self

    def write_at_home(self, name, text):
        self.project.write({self.project.home / name: text})

    def sandbox(self):
        """Turn the client's sandbox on, if it has one that is off."""

    def ask_for_permission(self):
        """Have the client ask before a command, if it does not already."""

    def prepare(self, cwd="."):
        """Write the settings that the client needs to start in that folder."""

    def execute(self, command, cwd=".", stdin=""):
        with subprocess.Popen(
            command,
            cwd=self.project / cwd,
            env=self.env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # So that a client that hangs is ended with its children.
        ) as client:
            try:
                printed, errors = client.communicate(stdin, timeout=120)
            except subprocess.TimeoutExpired:
                os.killpg(client.pid, signal.SIGKILL)
                raise
        self.raise_errors()
        assert client.returncode == 0, printed + errors
        return printed

    @contextmanager
    def terminal(self):
        """The client's interactive screen, ready for a prompt."""
        terminal = Terminal(self.interactive(), self.project.root, self.env, self.raise_errors)
        try:
            terminal.wait(self.ready)
            yield terminal
        finally:
            terminal.close()
        self.raise_errors()

    def raise_errors(self):
        if self.errors:
            raise self.errors[0]
        crash = self.project.ledger.with_name("crash.log")
        assert not crash.exists(), crash.read_text()

    def sessions(self):
        return self.project.json("report")["sessions"]

    def session(self):
        (session,) = self.sessions()
        return session


def new_id(prefix):
    return f"{prefix}_{uuid4().hex[:24]}"


def frame(event_type, **fields):
    """One server-sent event."""
    data = json.dumps({"type": event_type, **fields})
    return f"event: {event_type}\ndata: {data}\n\n"


def text_of(content):
    if isinstance(content, list):
        return "\n".join(text_of(block.get("text") or block.get("content")) for block in content)
    return content or ""
