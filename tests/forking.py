"""Running `cos` in a fork of a process that has imported it already.

Imports are most of what a short command costs. A fork is still a process of its own, with its own
environment, folder and streams. Tests of start-up itself, and agents' shells, run the installed
command. Run as a module, this is the process that forks.
"""

import atexit
import gc
import importlib
import io
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import redirect_stdout, suppress
from pathlib import Path

_TIME_LIMIT = 120  # Seconds.
_WITH_EXTRAS = ("cos.store.encoder", "cos.insight.otlp", "cos.insight.collector")
_NOT_FOR_HOOKS = ("cos.api", "cos.authoring", "cos.board", "cos.cli", "cos.insight", "cos.loop")
_starting = threading.Lock()
_addresses = {}


def run(command, env, cwd, stdin):
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as given,
        tempfile.TemporaryFile("w+", encoding="utf-8") as stdout,
        tempfile.TemporaryFile("w+", encoding="utf-8") as stderr,
        socket.socket(socket.AF_UNIX) as connection,
    ):
        given.write(stdin)
        given.seek(0)
        connection.connect(_server("hook" if command[1:2] == ["hook"] else "command"))
        socket.send_fds(connection, [b"!"], [given.fileno(), stdout.fileno(), stderr.fileno()])
        request = {"command": command, "env": env, "cwd": str(cwd)}
        connection.sendall(json.dumps(request, default=str).encode())
        connection.shutdown(socket.SHUT_WR)
        status = int(connection.recv(16))
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())


def _server(kind):
    with _starting:
        if kind not in _addresses:
            folder = tempfile.TemporaryDirectory()
            address = os.path.join(folder.name, "socket")
            server = subprocess.Popen(
                [sys.executable, "-m", __name__, kind, address],
                cwd=Path(__file__).parent.parent,
                env={"LANG": "C.UTF-8"},
                stdout=subprocess.PIPE,
            )
            assert server.stdout.readline() == b"ready\n"
            atexit.register(folder.cleanup)
            atexit.register(server.kill)
            _addresses[kind] = address
    return _addresses[kind]


def preload(kind):
    """A fork costs more the larger its parent is, so one for hooks loads only what they need."""
    import cos

    left_out = _WITH_EXTRAS
    if kind == "hook":
        left_out += _NOT_FOR_HOOKS
    # sqlite-utils would load numpy, which is large, and which only the extra `semantic` needs.
    sys.modules["numpy"] = None
    for module in pkgutil.walk_packages(cos.__path__, "cos."):
        if not module.name.startswith(left_out):
            importlib.import_module(module.name)
    del sys.modules["numpy"]
    importlib.import_module("yaml")
    if kind != "hook":
        with redirect_stdout(io.StringIO()):  # typer loads much only when it runs a command.
            sys.modules["cos.cli.app"].run(["--version"])
    gc.freeze()  # Or each fork's first collection would copy every page.


def _serve(kind, address):
    preload(kind)
    waiting = {}  # The connection of each running command, by its process.

    def report_ends():
        for child in list(waiting):
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                with waiting.pop(child) as connection, suppress(BrokenPipeError):
                    connection.sendall(str(os.waitstatus_to_exitcode(status)).encode())

    # The signal does nothing but end the `select`, so that no handler runs amid a fork.
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(64)
        print("ready", flush=True)
        while True:
            ready, _, _ = select.select([listener, woken], [], [])
            if woken in ready:
                woken.recv(4096)
                report_ends()
            if listener in ready:
                connection, _ = listener.accept()
                child = os.fork()
                if child == 0:
                    _become(connection)
                waiting[child] = connection


def _become(connection):
    from cos.__main__ import main

    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        _, streams, _, _ = socket.recv_fds(connection, 1, 3)
        request = json.load(connection.makefile("rb"))
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.chdir(request["cwd"])
        os.environ.clear()
        os.environ.update(request["env"])
        sys.argv = request["command"]
        signal.alarm(_TIME_LIMIT)
        main()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
