"""The bindings in python/native. The headers in include/lakelift document the bound C++ API."""

import enum
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias, type_check_only

from lakelift._dask import DaskCluster
from lakelift._hooks import Hooks

_Path: TypeAlias = str | PathLike[str]
_Progress: TypeAlias = Callable[[str, int, int], object]

version: str

class InputError(ValueError): ...

class Table:
    @staticmethod
    def from_stream(source: object, /) -> Table: ...
    @staticmethod
    def from_columns(
        names: Sequence[str], row_count: int, open_column: Callable[[int], object], /
    ) -> Table: ...
    @property
    def row_count(self) -> int: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Export only the added columns."""

class Recipe:
    @staticmethod
    def load(file: _Path, /) -> Recipe: ...
    @staticmethod
    def from_json(json: str, /) -> Recipe: ...
    def to_json(self) -> str: ...

class Task(enum.Enum):
    regression = 0
    classification = 1

class OnDrift(enum.Enum):
    error = 0
    warn = 1

class EncodingRule:
    glob: str
    encoding: str

class LakeOptions:
    index: Path
    exclude: list[str]
    encodings: list[EncodingRule]
    threads: int
    memory: int | None
    catalog: Path
    catalog_json: str

class ApplyOptions:
    on_drift: OnDrift

class JoinsOptions:
    key: list[str]
    top: int

class CorrelateOptions:
    key: list[str]
    target: str
    top: int
    tables: int
    min_match: float

class GoalOptions:
    name: str
    command: str
    command_seconds: float
    batch: int | None
    min_gain: float | None

class PredictionOptions:
    metric: str
    model: str
    sensitive: str | None
    max_association: float

class ClusteringOptions:
    clusters: int | None

class LinkingOptions:
    column: str
    entities: Table | None
    entity_name: str
    entity_id: str

class DiscoverOptions:
    target: str
    task: Task | None
    key: list[str]
    ignore: list[str]
    allow: list[str]
    joins: list[str]
    group: str | None
    time: str | None
    lag: str | None
    no_time: bool
    reject: list[str]
    unions: bool
    goal: GoalOptions
    prediction: PredictionOptions
    clustering: ClusteringOptions
    linking: LinkingOptions
    semantic: Path | None
    strategy: str
    max_columns: int
    max_queries: int
    max_seconds: float | None
    until: float | None
    tau: int | None
    epsilon: float
    seed: int

def check_option_minimum(flag: str, text: str, /) -> None: ...
def parse_byte_size(text: str, /) -> int: ...
def parse_task(text: str, /) -> Task: ...
def parse_on_drift(text: str, /) -> OnDrift: ...
def parse_encoding_rule(text: str, /) -> EncodingRule: ...
def split_key_names(key: str, table: Table, /) -> list[str]: ...

@type_check_only
class _Result:
    def to_json(self) -> str: ...
    def to_text(self) -> str: ...

@type_check_only
class _TableResult(_Result):
    @property
    def table(self) -> Table: ...

class IndexResult(_Result): ...
class InspectResult(_Result): ...
class JoinsResult(_Result): ...
class CorrelateResult(_TableResult): ...
class ApplyResult(_TableResult): ...

class CatalogResult(_Result):
    def to_html(self, whole_page: bool) -> str: ...

class DiscoverResult(_TableResult):
    @property
    def recipe(self) -> Recipe: ...
    @property
    def failure(self) -> str: ...
    def to_html(self, whole_page: bool) -> str: ...

class Lake:
    """Not thread-safe: create one for each call."""

    def __init__(
        self,
        directory: _Path,
        options: LakeOptions,
        cluster: DaskCluster | None = None,
        progress: _Progress | None = None,
    ) -> None: ...
    @property
    def cluster(self) -> DaskCluster | None: ...
    def index(self) -> IndexResult: ...
    def catalog(self) -> CatalogResult: ...
    def read(self, file: _Path, /) -> Table: ...
    def joins(self, table: Table, options: JoinsOptions, /) -> JoinsResult: ...
    def correlate(self, table: Table, options: CorrelateOptions, /) -> CorrelateResult: ...
    def discover(
        self, table: Table, options: DiscoverOptions, hooks: Hooks, /
    ) -> DiscoverResult: ...
    def apply(self, recipe: Recipe, table: Table, options: ApplyOptions, /) -> ApplyResult: ...
    def to_sql(self, recipe: Recipe, table: str, /) -> str: ...
    def write_table(self, table: Table, file: _Path, /) -> None: ...
    def write_recipe(self, recipe: Recipe, file: _Path, /) -> None: ...
    def write_report(self, result: DiscoverResult | CatalogResult, file: _Path, /) -> None: ...
    def check_outputs(
        self, table_file: _Path, recipe_file: _Path, inputs: Sequence[_Path], report_file: _Path, /
    ) -> None: ...

def inspect(path: _Path, options: LakeOptions, progress: _Progress | None) -> InspectResult: ...

class Worker:
    def __init__(self, thread_count: int, /) -> None: ...
    def handle_message(self, message: bytes, /) -> bytes: ...

class CommandLine:
    """The CLI, for the lakelift-dask script."""

    @staticmethod
    def parse(arguments: Sequence[bytes], /) -> CommandLine: ...
    @property
    def scheduler(self) -> str: ...
    def run(self, cluster: DaskCluster | None) -> int: ...
