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
    TypeAdapter,
    ValidationError,
)

from cos.corpus import conflicts
from cos.files import read_text
from cos.model import WARNINGS, CosError, Settings, tuples
from cos.project import CONFIG, Project, User


def _lower(value: object) -> object:
    if isinstance(value, str):
        return value.strip().lower()
    return value


def _listed(value: object) -> object:
    if isinstance(value, str):
        return [value]
    return value


def _share(value: object) -> object:
    if isinstance(value, str) and "%" in value:
        return float(value.strip().removesuffix("%")) / 100
    return value


Lower = BeforeValidator(_lower)
Listed = BeforeValidator(_listed)
Strings = Annotated[list[str], Listed]


_IN_NO_TABLE = ("rules", "agent_files", "share_claude_files")


class _Table(BaseModel):
    """Every key is optional here: the defaults are in Settings."""

    model_config = ConfigDict(extra="forbid")


def _approval(value: object) -> object:
    word = str(value).strip().lower()
    if word == "large":
        return word
    try:
        return TypeAdapter(bool).validate_python(word)
    except ValidationError:
        raise ValueError('write "large", true or false') from None


class _Gate(_Table):
    mode: Annotated[Literal["enforce", "advise"], Lower] | None = None
    approval: Annotated[bool | Literal["large"], BeforeValidator(_approval)] | None = None


def _warning(code: str) -> str:
    if code == "withheld-claim":
        return "withheld-item"  # Settings that were saved under its former name still hold.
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
    agent_files: bool | None = None
    share_claude_files: bool | None = None
    gate: _Gate | None = None
    check: _Check | None = None
    claims: _Claims | None = None
    route: _Route | None = None
    context: _Context | None = None


def load(project: Project, user: User) -> Settings:
    """The project's settings over the user's. The user's `rules` name the personal corpus."""
    return Settings(**tuples(_of_the_user(user) | _of_the_project(project, user)))


def _of_the_user(user: User) -> dict[str, Any]:
    values = _read(user.config, user.config)
    base = os.path.dirname(user.config)
    values["personal"] = []
    for folder in values.pop("rules", []):
        path = os.path.join(base, _expanded(folder, user))
        values["personal"].append(os.path.realpath(path))
    model = _expanded(values.get("route_model", ""), user)
    if _names_a_folder(model, base):
        values["route_model"] = os.path.join(base, model)
    return values


def _of_the_project(project: Project, user: User) -> dict[str, Any]:
    values = _read(project.inside(CONFIG), CONFIG)
    if "rules" in values:
        values["rules"] = [_rule_folder(project, user, folder) for folder in values["rules"]]
    model = _expanded(values.get("route_model", ""), user)
    if _names_a_folder(model, project.root):
        values["route_model"] = project.inside(model)
    return values


def _expanded(path: str, user: User) -> str:
    if path == "~" or path.startswith("~/"):
        return user.home + path[1:]
    return os.path.expanduser(path)  # What is left is `~name`, which the account database answers.


def _names_a_folder(model: str, base: str) -> bool:
    """Otherwise it names a model on the hub."""
    if not model:
        return False
    return model.startswith((".", "/")) or os.path.isdir(os.path.join(base, model))


def _rule_folder(project: Project, user: User, folder: str) -> str:
    folder = folder.replace("\\", "/")
    name = project.relative(project.path(folder))
    if name is None or folder.startswith("~"):
        line = _line_of(read_text(project.path(CONFIG)), ["rules"])
        cause = f"the rule folder {folder} is outside the project, so cos does not read it"
        own_config = user.config or f"your own {CONFIG}"
        remedy = f"move it in, or name it as a personal corpus in {own_config}"
        raise CosError(f"{CONFIG}:{line}: {cause}", remedy)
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
        if isinstance(value, dict):
            for inner_key, inner_value in value.items():
                flat[f"{key}_{inner_key}"] = inner_value
        else:
            flat[key] = value
    return flat


def defaults() -> dict[str, Any]:
    """By the keys of cos.toml."""
    found = {}
    for name, value in Settings().fields().items():
        if name in _IN_NO_TABLE:
            found[name] = value
        elif name != "personal":  # It follows from `rules` in the user's own config.
            found[name.replace("_", ".", 1)] = value
    return found


def _explained(name: str, text: str, error: ValidationError) -> CosError:
    fault = error.errors()[0]
    keys = [key for key in fault["loc"] if isinstance(key, str)]
    place = f"{name}:{_line_of(text, keys)}"
    key = ".".join(keys)
    if fault["type"] != "extra_forbidden":
        cause = fault["msg"].removeprefix("Value error, ")
        return CosError(f"{place}: {key}: {cause}", "mend that value")
    near = get_close_matches(key.lower(), defaults(), n=1, cutoff=0.4)
    remedy = f"did you mean {near[0]}?" if near else "remove it"
    return CosError(f"{place}: cos has no setting {key}", remedy)


def _line_of(text: str, keys: list[str]) -> int:
    """Where a key stands, found by the names that lead to it. tomllib keeps no places."""
    at = 0
    for key in keys:
        found = re.compile(rf"(?m)^[^#\n]*?\b{re.escape(key)}\b").search(text, at)
        if found:
            at = found.end()
    return text.count("\n", 0, at) + 1
