"""cos.toml, the project's and the user's, checked and flattened into Settings."""

from __future__ import annotations

import os
import re
import tomllib
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from cos.corpus import conflicts
from cos.files import read_text
from cos.model import WARNINGS, CosError, Settings, tuples
from cos.project import CONFIG, Project, user_config

Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Strings = Annotated[list[str], Listed]


def _share(value: object) -> object:
    return (
        float(value.strip().removesuffix("%")) / 100
        if isinstance(value, str) and "%" in value
        else value
    )


class _Table(BaseModel):
    """Every key is optional here: the defaults are in Settings."""

    model_config = ConfigDict(extra="forbid")


class _Gate(_Table):
    mode: Annotated[Literal["enforce", "advise"], Lower] | None = None
    approval: bool | None = None


def _warning(code: str) -> str:
    if code not in WARNINGS:
        raise ValueError(
            f"{code} is not a warning that can be silenced; those are {', '.join(WARNINGS)}"
        )
    return code


class _Check(_Table):
    ignore: Annotated[list[Annotated[str, Lower, AfterValidator(_warning)]], Listed] | None = None
    closure_share: Annotated[float, BeforeValidator(_share), Field(gt=0, le=1)] | None = None
    axis_names: bool | None = None


class _Claims(_Table):
    minutes: Annotated[float, Field(gt=0, le=100_000)] | None = None


class _Route(_Table):
    budget: PositiveInt | None = None
    model: str | None = None
    aliases: dict[str, Strings] | None = None


def _threshold(value: object) -> str:
    if not re.fullmatch(r"(?i)\s*(?=.*[1-9])(\d{1,9}(\.\d+)?\s*[%km]|\d{3,12})\s*", str(value)):
        raise ValueError(
            'write a share of the window or a number of tokens, such as "70%", "225k" or "1m"'
        )
    return str(value)


Threshold = Annotated[str, BeforeValidator(_threshold)]


class _Context(_Table):
    window: PositiveInt | None = None
    history: NonNegativeInt | None = None
    notice: Threshold | None = None
    warning: Threshold | None = None
    force: Threshold | None = None
    notice_prompt: str | None = None
    warning_prompt: str | None = None
    force_prompt: str | None = None
    compaction_prompt: str | None = None


class _File(_Table):
    rules: Strings | None = None
    gate: _Gate | None = None
    check: _Check | None = None
    claims: _Claims | None = None
    route: _Route | None = None
    context: _Context | None = None


def load(project: Project) -> Settings:
    """The project's settings over the user's. The user's `rules` name the personal corpus."""
    values = _read(user_config(), user_config())
    base = os.path.dirname(user_config())
    personal = [
        os.path.realpath(os.path.join(base, os.path.expanduser(f))) for f in values.pop("rules", [])
    ]
    own = _read(project.inside(CONFIG), CONFIG)
    if "rules" in own:
        own["rules"] = [_folder(project, folder) for folder in own["rules"]]
    for settings, folder in ((values, base), (own, project.root)):
        model = os.path.expanduser(settings.get("route_model", ""))
        if model.startswith((".", "/")) or (model and os.path.isdir(os.path.join(folder, model))):
            settings["route_model"] = (
                project.inside(model) if settings is own else os.path.join(folder, model)
            )
    return Settings(**tuples({**values, **own, "personal": personal}))


def _folder(project: Project, folder: str) -> str:
    folder = folder.replace("\\", "/")
    name = None if folder.startswith("~") else project.relative(project.path(folder))
    if name is None:
        line = _line_of(read_text(project.path(CONFIG)), ["rules"])
        raise CosError(
            f"{CONFIG}:{line}: the rule folder {folder} is outside the project, so cos does not read it",
            f"move it in, or name it as a personal corpus in {user_config()}",
        )
    return name


def _read(path: str, name: str) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {}
    text = read_text(path, name)
    conflicts.refuse(name, conflicts.find(text))
    try:
        checked = _File.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"line (\d+)", str(error))
        place = line[1] if line else text.rstrip().count("\n") + 1
        raise CosError(f"{name}:{place}: not valid TOML: {error}", "mend that line") from None
    except ValidationError as error:
        raise _explained(name, text, error) from None
    flat = {}
    for key, value in checked.model_dump(exclude_none=True).items():
        flat.update(
            {f"{key}_{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    return flat


def _explained(name: str, text: str, error: ValidationError) -> CosError:
    fault = error.errors()[0]
    keys = [key for key in fault["loc"] if isinstance(key, str)]
    place, key = f"{name}:{_line_of(text, keys)}", ".".join(keys)
    if fault["type"] != "extra_forbidden":
        return CosError(
            f"{place}: {key}: {fault['msg'].removeprefix('Value error, ')}", "mend that value"
        )
    known = [setting.replace("_", ".", 1) for setting in Settings.names if setting != "personal"]
    near = get_close_matches(key.lower(), known, 1, 0.4)
    return CosError(
        f"{place}: cos has no setting {key}", f"did you mean {near[0]}?" if near else "remove it"
    )


def _line_of(text: str, keys: list[str]) -> int:
    at = 0
    for key in keys:
        found = re.compile(rf"(?m)^[^#\n]*?\b{re.escape(key)}\b").search(text, at)
        at = found.end() if found else at
    return text.count("\n", 0, at) + 1
