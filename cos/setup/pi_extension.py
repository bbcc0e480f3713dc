"""Pi has no hook settings: cos is one extension file."""

from __future__ import annotations

import json
import os
import re

from cos.files import read_text, write_text
from cos.model import CosError
from cos.setup import places
from cos.setup.places import HostName

_PROGRAM = re.compile(r"(?m)^const COS = (.*);$")


def source(cos: str) -> str:
    return _PROGRAM.sub(lambda _: f"const COS = {json.dumps(cos)};", places.manifest(HostName.pi))


def program(path: str) -> str:
    """The cos that an installed extension calls; empty if there is none."""
    if not os.path.exists(path):
        return ""
    text = read_text(path)
    found = _PROGRAM.search(text)
    if not (found and text.startswith("// cos for Pi")):
        raise CosError(f"{path}:1: this file is not from cos, so it stays as it is", "move it away")
    return str(json.loads(found[1]))


def install(path: str, cos: str) -> bool:
    program(path)
    return write_text(path, source(cos))


def uninstall(path: str) -> bool:
    if installed := bool(program(path)):
        os.unlink(path)
    return installed
