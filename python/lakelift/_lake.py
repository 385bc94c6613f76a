"""The operations on a lake. Each corresponds to a CLI command, with keywords for its flags."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakelift import _native
from lakelift._arguments import (
    Arguments,
    Query,
    convert_apply_keywords,
    convert_keywords,
    make_keyword_error,
)
from lakelift._frames import FilePath, Frame, FrameAdapter, make_adapter
from lakelift._hooks import GoalHook, Hooks, ModelHook, make_profile_hook
from lakelift._options import (
    Corrections,
    CorrelateOptions,
    DiscoverOptions,
    JoinsOptions,
    Names,
    OnDrift,
    expand_options,
    get_keywords,
    to_absolute_path,
    to_list,
)
from lakelift._recipe import Recipe
from lakelift._results import Catalog, Discovery, Result, TableResult

if TYPE_CHECKING:
    from distributed import Client


class Lake:
    """A directory of tables. It is never written to, and no result comes from a stale file.

    `folder` and `index` may each be an `s3://bucket/prefix` URL, with the standard AWS settings.

    The keywords are the flags common to all commands. A query may pass them too: its `exclude` and
    `encoding` extend these, and the others override them. `catalog` corrects what `Lake.catalog`
    infers, and is a path or a dict. `progress` is called several times a second with the stage's
    name, its completed steps and its total steps. With `client` or a `scheduler` address, a Dask
    cluster indexes and searches, and the results are identical.

    Calls release the GIL, raise KeyboardInterrupt on Ctrl-C, raise `InputError` for an invalid
    argument or unusable input, and log warnings to the logger "lakelift".
    """

    def __init__(
        self,
        folder: FilePath,
        *,
        index: FilePath | None = None,
        exclude: Names | None = None,
        encoding: Names | None = None,
        catalog: Corrections | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        client: "Client | None" = None,
        scheduler: str | None = None,
        progress: Callable[[str, int, int], object] | None = None,
    ) -> None:
        if isinstance(client, str) or not isinstance(scheduler, str | None):
            raise TypeError("`client` takes a Dask Client, and `scheduler` an address")
        # These attribute names are part of the pickle format.
        self.folder = to_absolute_path(folder)
        self._repeated = {"exclude": to_list(exclude), "encoding": to_list(encoding)}
        scalars = {
            "index": index and to_absolute_path(index),
            "catalog": (
                to_absolute_path(catalog)
                if catalog and isinstance(catalog, str | os.PathLike)
                else deepcopy(catalog)
            ),
            "threads": threads,
            "memory": memory,
            "scheduler": scheduler,
        }
        self._single = {name: value for name, value in scalars.items() if value is not None}
        self._client = client
        self._progress = progress
        # Validates the directory and the options.
        _native.Lake(self.folder, self._make_arguments("index", None, {}).lake)

    def __repr__(self) -> str:
        return f"Lake({str(self.folder)!r})"

    def __getstate__(self) -> dict[str, Any]:
        # A recipe holds its lake and must be picklable, which these two may not be.
        return vars(self) | {"_client": None, "_progress": None}

    def __deepcopy__(self, memo: object) -> "Lake":
        return self  # it is immutable, and scikit-learn's clones must keep the client

    def index(self) -> Result:
        """Build or refresh the index, as every query does, and list the skipped files."""
        with self._open(self._make_arguments("index", None, {})) as lake:
            return Result(lake.index())

    def inspect(self, path: FilePath = "") -> Result:
        """Report how the lake is parsed, or only the file or directory at `path` within it."""
        location = os.path.join(self.folder, path) if path else self.folder  # noqa: PTH118
        arguments = self._make_arguments("inspect", None, {})
        return Result(_native.inspect(location, arguments.lake, self._progress))

    def catalog(
        self,
        *,
        exclude: Names | None = None,
        catalog: Corrections | None = None,
        report: FilePath | None = None,
    ) -> Catalog:
        """Show each table's key, time and column roles, and the foreign keys, with the evidence.

        `report` is a file to write the schema diagram to, as HTML.
        """
        keywords = {"exclude": exclude, "catalog": catalog, "report": report}
        arguments = self._make_arguments("catalog", None, keywords)
        with self._open(arguments) as lake:
            lake.check_outputs("", "", [], arguments.report)
            result = lake.catalog()
            if arguments.report:
                lake.write_report(result, arguments.report)
        return Catalog(result)

    @expand_options(JoinsOptions)
    def joins(self, table: Frame, options: JoinsOptions) -> Result:
        """List the lake's tables that join `table`, best first."""
        adapter, keywords = make_adapter(table), get_keywords(options, JoinsOptions)
        arguments = self._make_arguments("joins", _native.JoinsOptions(), keywords)
        with self._open(arguments) as lake:
            return Result(
                lake.joins(_prepare_query(lake, table, adapter, arguments), arguments.query)
            )

    @expand_options(CorrelateOptions)
    def correlate(self, table: Frame, options: CorrelateOptions) -> TableResult:
        """Add the joinable columns that have the strongest rank correlation with `target`."""
        adapter, keywords = make_adapter(table), get_keywords(options, CorrelateOptions)
        for keyword in ("key", "target"):
            if keyword not in keywords:
                raise make_keyword_error("correlate", keyword, "expected a value, not None")
        arguments = self._make_arguments("correlate", _native.CorrelateOptions(), keywords)
        with self._open(arguments) as lake:
            result = lake.correlate(
                _prepare_query(lake, table, adapter, arguments), arguments.query
            )
            if arguments.output:
                lake.write_table(result.table, arguments.output)
        return TableResult(result, self._make_frame_factory(adapter, result.table))

    @expand_options(DiscoverOptions)
    def discover(self, table: Frame, options: DiscoverOptions) -> Discovery:
        """Add the few columns that best improve the prediction of `target`, and estimate the gain.

        Rows with a missing target are the rows to predict. No row is dropped, duplicated or
        reordered. The keywords are the flags of `lakelift discover --help`, and three that take
        Python objects:

        - `goal`: a function that scores a frame (higher is better), instead of a target;
        - `estimator`: the scikit-learn estimator whose score is optimized;
        - `profiles`: functions that rate a `Candidate` from 0 to 1, to guide the search.

        With `unions=True`, rows may be appended. The table is then a new frame, with a default
        index and with types inferred from its values.
        """
        adapter, keywords = make_adapter(table), get_keywords(options, DiscoverOptions)
        hooks = self._pop_hooks(keywords, adapter)
        query = _native.DiscoverOptions()
        if "entities" in keywords and (entities := make_adapter(keywords["entities"])):
            query.linking.entities = entities.table
            del keywords["entities"]
        arguments = self._make_arguments("discover", query, keywords)

        with self._open(arguments) as lake:
            input_table = _prepare_query(lake, table, adapter, arguments)
            if arguments.entities:
                query.linking.entities = lake.read(arguments.entities)
            if lake.cluster and hooks.goal:
                hooks = replace(hooks, batch_goal=partial(hooks.goal.score_batch, lake.cluster))
            result = lake.discover(input_table, query, hooks)
            if arguments.output:
                lake.write_table(result.table, arguments.output)
            if arguments.recipe:
                lake.write_recipe(result.recipe, arguments.recipe)
            if arguments.report:
                lake.write_report(result, arguments.report)

        recipe = Recipe(result.recipe.to_json(), self)
        discovery = Discovery(result, self._make_frame_factory(adapter, result.table), recipe)
        if result.failure:  # the goal failed during the search
            error = RuntimeError(result.failure)
            vars(error)["result"] = discovery
            raise error
        return discovery

    def load_recipe(self, file: FilePath) -> Recipe:
        """Read a saved recipe, to apply with this lake."""
        return Recipe(_native.Recipe.load(to_absolute_path(file)).to_json(), self)

    def apply(
        self, recipe: Recipe | FilePath, table: Frame, *, on_drift: OnDrift | None = None
    ) -> TableResult:
        """Add the columns of `recipe` to `table`, reading this lake's files without the index.

        Raises `InputError` if a lake table no longer fits the recipe, unless `on_drift` is "warn".
        """
        if not isinstance(recipe, Recipe | str | os.PathLike):
            raise TypeError(f"apply takes the recipe first, not a {type(recipe).__name__}")
        recipe = recipe if isinstance(recipe, Recipe) else self.load_recipe(recipe)
        options = convert_apply_keywords(on_drift)
        adapter, lake = make_adapter(table), self._open_local()
        native_recipe = recipe._to_native()
        input_table = adapter.table if adapter else lake.read(to_absolute_path(table))
        result = lake.apply(native_recipe, input_table, options)
        return TableResult(result, self._make_frame_factory(adapter, result.table))

    def _make_arguments(
        self, command: str, query: Query, keywords: Mapping[str, object]
    ) -> Arguments[Query]:
        """Convert this lake's keywords and a call's `keywords`, which extend or override them."""
        given = {name: value for name, value in keywords.items() if value is not None}
        overridden = self._single | given
        return convert_keywords(command, query, [*self._repeated.items(), *overridden.items()])

    @contextmanager
    def _open(self, arguments: Arguments[Any]) -> Iterator[_native.Lake]:
        """Yield the native lake for one call, connected to the cluster if there is one."""
        with ExitStack() as stack:
            cluster = None
            if self._client is not None or arguments.scheduler:
                from lakelift._dask import open_cluster  # imports asyncio, which is slow

                cluster = stack.enter_context(open_cluster(self._client, arguments.scheduler))
            yield _native.Lake(self.folder, arguments.lake, cluster, self._progress)

    def _open_local(self) -> _native.Lake:
        """Return the native lake for one call, without a cluster, progress reports or corrections.

        A recipe records what it needs of the catalog, so it outlives the file of corrections.
        """
        return _native.Lake(self.folder, self._make_arguments("index", None, {"catalog": {}}).lake)

    def _pop_hooks(self, keywords: dict[str, Any], adapter: FrameAdapter | None) -> Hooks:
        """Remove the callbacks from `keywords`, and return them."""
        goal = model = None
        if callable(keywords.get("goal")):
            goal = GoalHook(
                keywords.pop("goal"), lambda table: self._make_frame_factory(adapter, table)()
            )
        if "estimator" in keywords:
            model = ModelHook(keywords.pop("estimator"))
            keywords.setdefault("task", model.task)
        profiles = to_list(keywords.pop("profiles", None))
        return Hooks(goal, model, [make_profile_hook(profile) for profile in profiles])

    def _make_frame_factory(
        self, adapter: FrameAdapter | None, table: _native.Table
    ) -> Callable[[], Frame]:
        """Return a function that converts the augmented `table` to the input's frame type."""
        if adapter and table.row_count == adapter.table.row_count:
            frame = adapter.append_columns(table)  # eagerly, since the caller may mutate the input
            return lambda: frame

        def convert_via_parquet() -> Frame:
            import pyarrow.parquet as pq

            with tempfile.TemporaryDirectory() as directory:
                path = Path(directory, "table.parquet")
                self._open_local().write_table(table, path)
                arrow_table = pq.read_table(path)
            return adapter.convert_from_arrow(arrow_table) if adapter else arrow_table

        return convert_via_parquet


def _prepare_query(
    lake: _native.Lake, table: Frame, adapter: FrameAdapter | None, arguments: Arguments[Any]
) -> _native.Table:
    """Validate the output paths, set `arguments.query.key`, and return the input table."""
    path = "" if adapter else to_absolute_path(table)
    inputs = [path, arguments.entities]
    lake.check_outputs(arguments.output, arguments.recipe, inputs, arguments.report)
    input_table = adapter.table if adapter else lake.read(path)
    arguments.query.key = _native.split_key_names(arguments.key, input_table)
    return input_table
