"""Converts keyword arguments to the native option structs, which supply the defaults.

A scalar is converted from its `str`. So a column label may be an integer, a number may be a NumPy
scalar or a string, and `numpy.float32(0.1)` means 0.1.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Generic, TypeVar

from lakelift import _native
from lakelift._options import to_list

Query = TypeVar("Query")


@dataclass
class Arguments(Generic[Query]):
    """The converted arguments of one call. An empty string means that an argument is unset."""

    query: Query
    lake: _native.LakeOptions = field(default_factory=_native.LakeOptions)
    scheduler: str = ""
    key: str = ""  # comma-separated; splitting it requires the table's column names
    entities: str = ""
    output: str = ""
    recipe: str = ""
    report: str = ""


def convert_keywords(
    command: str, query: Query, keywords: Iterable[tuple[str, object]]
) -> Arguments[Query]:
    """Return the arguments of `command`, whose own options are assigned to the struct `query`.

    A list keyword that occurs twice is extended. Raises InputError for an invalid value.
    """
    arguments = Arguments(query)
    for keyword, value in keywords:
        try:
            _assign_keyword(arguments, keyword, value)
        except ValueError as error:
            raise make_keyword_error(command, keyword, str(error)) from None
    return arguments


def convert_apply_keywords(on_drift: object) -> _native.ApplyOptions:
    """Return the options for applying a recipe. Raises InputError for an invalid value."""
    return convert_keywords("apply", _native.ApplyOptions(), [("on_drift", on_drift)]).query


def make_keyword_error(command: str, keyword: str, cause: str) -> _native.InputError:
    """Return an error that has the CLI's message, and a note (PEP 678) that names `keyword`."""
    error = _native.InputError(f"{_to_flag(keyword)}: {cause}\n  try: lakelift {command} --help")
    vars(error)["__notes__"] = [f"while converting the keyword argument {keyword!r}"]
    return error


def _assign_keyword(arguments: Arguments[Any], keyword: str, value: object) -> None:
    if keyword == "catalog" and isinstance(value, Mapping):
        arguments.lake.catalog_json = _to_json(value)
        return
    path, convert = _FIELDS[keyword]
    values = to_list(value)
    if not values:
        return
    if value is True and convert not in (_to_boolean, _to_default_model):
        raise ValueError("expected a value, not True")
    if convert in (_to_integer, _to_float):
        _native.check_option_minimum(_to_flag(keyword), _to_text(values))
    converted = convert(values)
    if converted is None:
        return

    *parents, name = path.split(".")
    struct = reduce(getattr, parents, arguments)
    if isinstance(converted, list):
        converted = getattr(struct, name) + converted
    try:
        setattr(struct, name, converted)
    except TypeError:  # for example, an integer that overflows the field
        raise ValueError(f"{value!r} is out of range") from None


def _to_flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _to_scalar(values: list[object]) -> object:
    if len(values) != 1:
        raise ValueError(f"expected one value, not {len(values)}")
    return values[0]


def _to_boolean(values: list[object]) -> bool:
    if not isinstance(value := _to_scalar(values), bool):
        raise ValueError(f"expected a bool, not {value!r}")
    return value


def _to_default_model(values: list[object]) -> str | None:
    return "" if _to_boolean(values) else None  # an empty path selects the default model


def _to_text(values: list[object]) -> str:
    return str(_to_scalar(values))


def _to_optional_text(values: list[object]) -> str | None:
    return _to_text(values) or None


def _to_integer(values: list[object]) -> int:
    text = _to_text(values)
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"expected an integer, not {values[0]!r}") from None


def _to_float(values: list[object]) -> float | None:
    text = _to_text(values)
    try:
        return float(text) if text else None
    except ValueError:
        raise ValueError(f"expected a number, not {values[0]!r}") from None


def _to_path(values: list[object]) -> str | None:
    if not isinstance(value := _to_scalar(values), str | os.PathLike):
        raise ValueError(f"expected a path, not {value!r}")
    return os.path.expanduser(value) or None  # noqa: PTH111 (pathlib would corrupt a URL)


def _to_json(value: Mapping[Any, Any]) -> str:
    def convert(item: object) -> object:
        if isinstance(item, Mapping):
            return dict(item)
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        raise ValueError(f"expected JSON data, not {item!r}")

    try:
        return json.dumps(value, default=convert)
    except TypeError as error:  # a key that is not a string
        raise ValueError(str(error)) from None


def _to_names(values: list[object]) -> list[str]:
    return [str(value) for value in values]


def _to_join_kinds(values: list[object]) -> list[str]:
    return re.split(",+", ",".join(_to_names(values)).strip(","))


def _to_encoding_rules(values: list[object]) -> list[_native.EncodingRule]:
    return [_native.parse_encoding_rule(text) for text in _to_names(values)]


# For each keyword, the field of Arguments that it sets, and a converter from its list of values. If
# the converter returns None, the field keeps its default.
_FIELDS: dict[str, tuple[str, Callable[[list[object]], object]]] = {
    "index": ("lake.index", _to_path),
    "exclude": ("lake.exclude", _to_names),
    "encoding": ("lake.encodings", _to_encoding_rules),
    "catalog": ("lake.catalog", _to_path),
    "threads": ("lake.threads", _to_integer),
    "memory": ("lake.memory", lambda values: _native.parse_byte_size(_to_text(values))),
    "scheduler": ("scheduler", _to_text),
    "key": ("key", lambda values: ",".join(_to_names(values))),
    "entities": ("entities", _to_path),
    "output": ("output", _to_path),
    "recipe": ("recipe", _to_path),
    "report": ("report", _to_path),
    "top": ("query.top", _to_integer),
    "tables": ("query.tables", _to_integer),
    "min_match": ("query.min_match", _to_float),
    "on_drift": ("query.on_drift", lambda values: _native.parse_on_drift(_to_text(values))),
    "target": ("query.target", _to_text),
    "task": ("query.task", lambda values: _native.parse_task(_to_text(values))),
    "ignore": ("query.ignore", _to_names),
    "group": ("query.group", _to_optional_text),
    "time": ("query.time", _to_optional_text),
    "lag": ("query.lag", _to_optional_text),
    "no_time": ("query.no_time", _to_boolean),
    "joins": ("query.joins", _to_join_kinds),
    "allow": ("query.allow", _to_names),
    "reject": ("query.reject", _to_names),
    "unions": ("query.unions", _to_boolean),
    "max_columns": ("query.max_columns", _to_integer),
    "max_queries": ("query.max_queries", _to_integer),
    "max_seconds": ("query.max_seconds", _to_float),
    "until": ("query.until", _to_float),
    "strategy": ("query.strategy", _to_text),
    "tau": ("query.tau", _to_integer),
    "epsilon": ("query.epsilon", _to_float),
    "seed": ("query.seed", _to_integer),
    "semantic": ("query.semantic", _to_default_model),
    "semantic_model": ("query.semantic", _to_path),
    "metric": ("query.prediction.metric", _to_text),
    "model": ("query.prediction.model", _to_text),
    "sensitive": ("query.prediction.sensitive", _to_optional_text),
    "max_association": ("query.prediction.max_association", _to_float),
    "goal": ("query.goal.name", _to_text),
    "command": ("query.goal.command", _to_text),
    "command_seconds": ("query.goal.command_seconds", _to_float),
    "batch": ("query.goal.batch", _to_integer),
    "min_gain": ("query.goal.min_gain", _to_float),
    "clusters": ("query.clustering.clusters", _to_integer),
    "link": ("query.linking.column", _to_text),
    "entity_name": ("query.linking.entity_name", _to_text),
    "entity_id": ("query.linking.entity_id", _to_text),
}
