"""The entry point. What agents wait for runs directly; the rest goes to typer."""

from __future__ import annotations

import gc
import os
import sys

from cos.model import CosError, UsageError
from cos.terminal import open_streams

DIRECT = ("anchor", "check", "route", "statusline", "verify")


def main() -> None:
    gc.disable()  # A direct command ends before a collection could pay for itself.
    # Bytes that are no UTF-8 could be neither printed nor stored.
    words = [os.fsencode(word).decode(errors="replace") for word in sys.argv[1:]]
    open_streams()
    folders = []
    while words[:1] == ["-C"] and len(words) > 1:
        folders.append(words[1])
        words = words[2:]
    try:
        _enter(folders)
        status = _run(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except Exception as error:
        status = _explain(error)
    if _is_hook(words):
        status = 0  # A host reads any other status as a denial or as a broken hook.
    sys.stderr.flush()
    # All is flushed or committed, and tearing the interpreter down takes a tenth of a hook's time.
    os._exit(status)


def _enter(folders: list[str]) -> None:
    for folder in folders:
        if not folder.strip():
            raise UsageError("-C is empty", "name a folder, or leave the option out")
        # The commands that cos prints must work from where it was started.
        os.environ.setdefault("COS_STARTED_IN", os.getcwd())
        os.chdir(folder)


def _is_hook(words: list[str]) -> bool:
    return words[:1] == ["hook"] and "--help" not in words


def _run(words: list[str]) -> int:
    if _is_hook(words):
        from cos.hook.boundary import run

        return run(words[1:])
    if words and words[0] in DIRECT:
        from cos import arguments

        module = __import__(f"cos.cli.{words[0]}", fromlist=["_"])
        command = getattr(module, words[0])
        if parsed := arguments.read_for(command, words[1:]):
            positional = [parsed.words] if parsed.words else []
            return int(command(*positional, **parsed.options))
    gc.enable()
    from cos.cli.app import run as run_typer

    return run_typer(words)


def _explain(error: Exception) -> int:
    if isinstance(error, OSError):
        error = CosError(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    if not isinstance(error, CosError):
        raise error
    try:
        sys.stdout.flush()
    except OSError:
        pass
    print(f"cos: {error}", file=sys.stderr, flush=True)
    return error.status


if __name__ == "__main__":
    main()
