"""Running `cos` in a fork of a process that has imported it already.

Imports are most of what a short command costs. A fork is still a process of its own, with its own
environment, folder and streams. Tests of start-up itself, and agents' shells, run the installed
command. Run as a module, this is the process that forks.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path

_TIME_LIMIT = 120  # Seconds.
_NOT_PRELOADED = ("cos.store.encoder", "cos.insight.otlp", "cos.insight.collector")  # Need extras.
_starting = threading.Lock()
_address = None


def run(command, env, cwd, stdin):
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as given,
        tempfile.TemporaryFile("w+", encoding="utf-8") as stdout,
        tempfile.TemporaryFile("w+", encoding="utf-8") as stderr,
        socket.socket(socket.AF_UNIX) as connection,
    ):
        given.write(stdin)
        given.seek(0)
        connection.connect(_server())
        socket.send_fds(connection, [b"!"], [given.fileno(), stdout.fileno(), stderr.fileno()])
        request = {"command": command, "env": env, "cwd": str(cwd)}
        connection.sendall(json.dumps(request, default=str).encode())
        connection.shutdown(socket.SHUT_WR)
        status = int(connection.recv(16))
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())


def _server():
    global _address
    with _starting:
        if _address is None:
            folder = tempfile.TemporaryDirectory()
            address = os.path.join(folder.name, "socket")
            server = subprocess.Popen(
                [sys.executable, "-m", __name__, address],
                cwd=Path(__file__).parent.parent,
                env={"LANG": "C.UTF-8"},
                stdout=subprocess.PIPE,
            )
            assert server.stdout.readline() == b"ready\n"
            atexit.register(folder.cleanup)
            atexit.register(server.kill)
            _address = address
    return _address


def _serve(address):
    import cos

    for module in pkgutil.walk_packages(cos.__path__, "cos."):
        if module.name not in _NOT_PRELOADED:
            importlib.import_module(module.name)
    gc.freeze()  # Or each fork's first collection would copy every page.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(64)
        print("ready", flush=True)
        while True:
            connection, _ = listener.accept()
            with connection:
                if os.fork() == 0:
                    _answer(connection)


def _answer(connection):
    """Fork once more, so that the command's exit status can be waited for."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    request = json.load(connection.makefile("rb"))
    child = os.fork()
    if child == 0:
        _become(request, streams)
    _, status = os.waitpid(child, 0)
    connection.sendall(str(os.waitstatus_to_exitcode(status)).encode())
    os._exit(0)


def _become(request, streams):
    from cos.__main__ import main

    try:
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
    _serve(sys.argv[1])
