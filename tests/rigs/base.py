"""A real client against a scripted model on loopback, with a scratch HOME and a dummy key.

A model is a generator function. It gets the text of its first request, yields turns, and is sent the text
of each next request. Once it has ended, the model says "Done.".
"""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pexpect
import pyte

from tests.agent import page_commands
from tests.conftest import need_program


@dataclass
class Turn:
    items: list
    tokens: int = 100  # The context size that the response reports.

    def __add__(self, other):
        return Turn(self.items + other.items, max(self.tokens, other.tokens))

    def at(self, tokens):
        return Turn(self.items, tokens)


class Rig:
    host: str
    program: str

    def __init__(self, project):
        need_program(self.program)
        self.project, self.requests, self.errors, self.models = project, [], [], {}
        self.asked = set()
        self.refusals = []  # HTTP statuses with which the next requests are answered.
        self.lock = threading.Lock()
        self.temporary = (
            tempfile.TemporaryDirectory()
        )  # Not under home: socket paths must stay short.
        folders = {
            os.path.dirname(shutil.which(name))
            for name in (self.program, "node")
            if shutil.which(name)
        }
        path = os.pathsep.join(
            [project.env["PATH"].split(os.pathsep)[0], *sorted(folders), "/usr/bin", "/bin"]
        )
        self.env = project.env | {
            "PATH": path,
            "TMPDIR": self.temporary.name,
            "TERM": "xterm-256color",
        }
        rig = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                kind = rig.kind(self.path, body, self.headers)
                if kind is None:
                    self.send_error(404)
                    return
                if rig.refusals:
                    self.send_error(rig.refusals.pop())
                    return
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                self.wfile.write("".join(rig.frames(body, rig.answer(kind, body))).encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
        self.temporary.cleanup()

    def answer(self, kind, body):
        with self.lock:
            text = self.text(body)
            self.requests.append((kind, text))
            model = self.models.get(kind)
            try:
                if callable(model):
                    self.models[kind] = model(text)
                    return next(self.models[kind])
                if model:
                    return model.send(text)
            except StopIteration:
                pass
            except BaseException as error:
                self.errors.append(error)
            return self.say(
                "<summary>Work is under way.</summary>" if kind == "summary" else "Done."
            )

    def play(self, main=None, subagent=None):
        self.models = {"main": main, "subagent": subagent}

    def seen(self, kind="main"):
        return [text for one, text in self.requests if one == kind]

    def fetch(self, text):
        """Run each page command that has not been run. Returns the last request and the round trips."""
        trips = 0
        while commands := [command for command in page_commands(text) if command not in self.asked]:
            self.asked.update(commands)
            text, trips = (yield self.shell(*commands)), trips + 1
        return text, trips

    def anchor(self, arguments):
        text, trips = yield from self.fetch((yield self.shell(f"cos anchor {arguments}")))
        return text, trips + 1

    def compact(self):
        """Fill the context. Returns the first request after the compaction."""
        summaries = len(self.seen("summary"))
        text = yield self.shell("true").at(self.full)
        assert len(self.seen("summary")) > summaries
        return text

    def install(self, *options):
        self.project.cos("install", self.host, *options, env=self.env)
        return self

    def execute(self, command, cwd=".", stdin=""):
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self.project / cwd, env=self.env, text=True, stdin=pipe, stdout=pipe, stderr=pipe,
            start_new_session=True,
        ) as client:  # fmt: skip
            try:
                printed, errors = client.communicate(stdin, timeout=120)
            except subprocess.TimeoutExpired:
                os.killpg(client.pid, signal.SIGKILL)
                raise
        self.raise_errors()
        assert client.returncode == 0, printed + errors
        return printed

    def raise_errors(self):
        if self.errors:
            raise self.errors[0]
        crash = self.project.ledger.with_name("crash.log")
        assert not crash.exists(), crash.read_text()

    @contextmanager
    def terminal(self, *arguments):
        command = self.interactive(*arguments)
        child = pexpect.spawn(
            shutil.which(command[0]),
            command[1:],
            cwd=self.project.root,
            env=self.env,
            dimensions=(50, 140),
        )
        try:
            yield Terminal(child, self)
        finally:
            child.close(force=True)
        self.raise_errors()

    def session(self):
        (session,) = self.project.json("report")["sessions"]
        return session


class Terminal:
    def __init__(self, child, rig):
        self.child, self.rig, self.screen = child, rig, pyte.Screen(140, 50)
        self.screen.write_process_input = child.send
        self.screen.report_device_status = lambda mode, **_: mode == 6 and child.send("\x1b[1;1R")
        self.stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def read(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                self.stream.feed(self.child.read_nonblocking(1 << 16, 0.05))
            except pexpect.TIMEOUT:
                pass

    def wait(self, wanted):
        deadline = time.monotonic() + 60
        while not (wanted() if callable(wanted) else wanted in self.text):
            self.rig.raise_errors()
            assert time.monotonic() < deadline, self.text
            self.read(0.1)
        self.read(0.7)

    def press(self, *keys):
        for key in keys:
            self.child.send(key)
            self.read(0.5)

    def type(self, text):
        self.press(text, "\r")


def frame(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def text_of(content):
    if isinstance(content, list):
        return "\n".join(text_of(block.get("text") or block.get("content")) for block in content)
    return content or ""
