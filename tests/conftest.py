import os
import shutil
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.pages import LAPTOP
from tests.support import Scratch

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=80, database=None)
settings.load_profile("seeded")


def need(present, what):
    """Skip a test whose tool is missing, except where CI has installed them all."""
    if present:
        return
    if os.environ.get("COS_TEST_ALL"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def need_program(name):
    need(shutil.which(name), name)


@pytest.fixture(autouse=True)
def no_host_around(monkeypatch, tmp_path):
    """Tests that call cos in process must not see this machine's settings or sessions."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "CODEX", "PI_", "COS_MODE")):
            monkeypatch.delenv(name)


@pytest.fixture
def project(tmp_path):
    return Scratch(tmp_path.resolve() / "app")


@pytest.fixture
def repo(project):
    project.git("init", "-q", "-b", "main")
    return project


@pytest.fixture
def unpack(tmp_path):
    """Unpack a third-party corpus. None is part of this project, so its tests may skip."""

    def unpack(name, into):
        archive = Path(os.environ.get("COS_TEST_DATA", "missing"), f"{name}.tar.gz")
        if not archive.exists():
            pytest.skip("COS_TEST_DATA names no folder of third-party corpora")
        with tarfile.open(archive) as tar:
            tar.extractall(into, filter="data")
        return into

    return unpack


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    need_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser):
    """In a real browser, offline. An error, a warning or a request fails the test."""
    faults = []
    context = browser.new_context(offline=True, viewport=LAPTOP)

    def note_message(message):
        if message.type in ("error", "warning"):
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith("file:"):
            faults.append(request.url)

    def open_page(path, scheme="light"):
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.emulate_media(color_scheme=scheme)
        page.on("console", note_message)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", note_request)
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []
