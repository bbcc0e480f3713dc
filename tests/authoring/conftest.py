import io
import os
from contextlib import chdir, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest import mock

import pytest

from cos.cli import app
from cos.model import CosError
from tests.support import Scratch


class InProcess(Scratch):
    """Runs `cos` without starting Python anew, which is most of what a short command costs."""

    def cos(self, *words, status=0, env=None, cwd="."):
        with (
            mock.patch.dict(os.environ, self.env | (env or {}), clear=True),
            chdir(self.root / cwd),
            redirect_stdout(io.StringIO()) as stdout,
            redirect_stderr(io.StringIO()) as stderr,
        ):
            try:
                code = app.run(list(map(str, words)))
            except CosError as error:
                stderr.write(f"cos: {error}\n")
                code = error.status
        done = CompletedProcess(words, code, stdout.getvalue(), stderr.getvalue())
        if status is not None:
            assert code == status, done.stdout[-2000:] + done.stderr
        return done


@pytest.fixture
def project(tmp_path):
    return InProcess(tmp_path.resolve() / "app")
