"""The keyword arguments of each call, named after the CLI's flags. None selects the default."""

import functools
import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, cast

from lakelift._frames import FilePath, Frame
from lakelift._hooks import Goal, Profile

Names = str | Sequence[str]
"""One name or glob, or a sequence of them."""

Corrections = FilePath | Mapping[str, Any]
"""Corrections to the catalog: the path of a JSON file, or its contents as a dict."""

OnDrift = Literal["error", "warn"]
"""What applying a recipe does if a lake table no longer fits it."""

_URL = re.compile(r"s3:/|[a-z0-9+]+://", re.IGNORECASE)


@dataclass(kw_only=True, repr=False, eq=False)
class LakeOptions:
    index: FilePath | None = None
    exclude: Names | None = None
    encoding: Names | None = None
    catalog: Corrections | None = None
    threads: int | None = None
    memory: int | str | None = None
    scheduler: str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class JoinsOptions(LakeOptions):
    key: Names | None = None
    top: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class CorrelateOptions(LakeOptions):
    key: Names
    target: str
    top: int | None = None
    tables: int | None = None
    min_match: float | None = None
    output: FilePath | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class SearchOptions(LakeOptions):
    """The keywords common to `Lake.discover` and `Augmenter`."""

    task: Literal["regression", "classification"] | None = None
    key: Names | None = None
    ignore: Names | None = None
    group: str | None = None
    time: str | None = None
    lag: str | None = None
    no_time: bool | None = None
    joins: Names | None = None
    allow: Names | None = None
    reject: Names | None = None

    max_columns: int | None = None
    max_queries: int | None = None
    max_seconds: float | None = None
    until: float | None = None
    strategy: str | None = None
    tau: int | None = None
    epsilon: float | None = None
    seed: int | None = None
    profiles: Sequence[Profile] | None = None
    semantic: bool | None = None
    semantic_model: FilePath | None = None

    metric: str | None = None
    model: str | None = None
    estimator: Any = None
    sensitive: str | None = None
    max_association: float | None = None

    goal: str | Goal | None = None
    command: str | None = None
    command_seconds: float | None = None
    batch: int | None = None
    min_gain: float | None = None
    clusters: int | None = None
    link: str | None = None
    entities: Frame | None = None
    entity_name: str | None = None
    entity_id: str | None = None


@dataclass(repr=False, eq=False)
class DiscoverOptions(SearchOptions):
    target: str | None = None
    _: KW_ONLY
    unions: bool | None = None
    output: FilePath | None = None
    recipe: FilePath | None = None
    report: FilePath | None = None


def get_keywords(options: object, options_class: type[LakeOptions]) -> dict[str, Any]:
    """Return the fields of `options_class` that are not None in `options`."""
    values = {field.name: getattr(options, field.name) for field in fields(options_class)}
    return {name: value for name, value in values.items() if value is not None}


def to_list(value: object) -> list[Any]:
    """Return the items of an iterable, a scalar or string as one item, or none if it is unset."""
    if value is None or value is False:
        return []
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


def to_absolute_path(path: FilePath) -> Path | str:
    """Return a URL as a string, since pathlib would drop one of its slashes."""
    text = os.fspath(path)
    return text if _URL.match(text) else Path(text).expanduser().absolute()


Parameters = ParamSpec("Parameters")
Options = TypeVar("Options")
Instance = TypeVar("Instance")
Return = TypeVar("Return")


def expand_options(
    options_class: Callable[Parameters, Options],
) -> Callable[
    [Callable[[Instance, Frame, Options], Return]],
    Callable[Concatenate[Instance, Frame, Parameters], Return],
]:
    """Replace a method's `options` parameter with the fields of `options_class`.

    Type checkers and `help` see the expanded signature.
    """

    def decorate(
        method: Callable[[Instance, Frame, Options], Return],
    ) -> Callable[Concatenate[Instance, Frame, Parameters], Return]:
        def wrapper(
            self: Instance, table: Frame, *args: Parameters.args, **kwargs: Parameters.kwargs
        ) -> Return:
            return method(self, table, options_class(*args, **kwargs))

        signature = inspect.signature(method)
        parameters = [*signature.parameters.values()][:2]
        parameters += inspect.signature(options_class).parameters.values()
        functools.update_wrapper(wrapper, method)
        vars(wrapper)["__signature__"] = signature.replace(parameters=parameters)
        return cast("Callable[Concatenate[Instance, Frame, Parameters], Return]", wrapper)

    return decorate
