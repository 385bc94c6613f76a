"""The result of each call. The native library defines the fields and the text."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

from lakelift._frames import Frame
from lakelift._native import CatalogResult, DiscoverResult
from lakelift._recipe import Recipe


class NativeResult(Protocol):
    def to_json(self) -> str: ...
    def to_text(self) -> str: ...


class Result:
    """The result of a call. Its `repr` is the text that the CLI prints."""

    def __init__(self, result: NativeResult) -> None:
        self._json = result.to_json()
        self._text = result.to_text()

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return dict(json.loads(self._json))

    def __repr__(self) -> str:
        return self._text.rstrip()


class Catalog(Result):
    """The result of `Lake.catalog`. Any part of its `to_dict()` is a valid `catalog=` argument."""

    def __init__(self, result: CatalogResult) -> None:
        super().__init__(result)
        self._page = result.to_html(whole_page=True)
        self._fragment = result.to_html(whole_page=False)

    def to_html(self) -> str:
        """Return the schema diagram and the evidence as a self-contained HTML page."""
        return self._page

    def _repr_html_(self) -> str:
        return self._fragment


class TableResult(Result):
    """The result of a call that adds columns."""

    def __init__(self, result: NativeResult, make_table: Callable[[], Frame]) -> None:
        super().__init__(result)
        self._make_table = make_table

    @cached_property
    def table(self) -> Frame:
        """The input's rows and columns, unchanged, followed by the added columns.

        It has the input's frame type, or is a `pyarrow.Table` for a file or another Arrow stream.
        """
        return self._make_table()

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"table": self.table}
        return {name: value for name, value in state.items() if name != "_make_table"}


class Discovery(TableResult):
    """The result of `Lake.discover`."""

    recipe: Recipe
    """Adds the same columns to other rows."""

    def __init__(
        self, result: DiscoverResult, make_table: Callable[[], Frame], recipe: Recipe
    ) -> None:
        super().__init__(result, make_table)
        self.recipe = recipe
        self._native_result = result

    def to_html(self) -> str:
        """Return the report as a self-contained HTML page."""
        return self._page

    def _repr_html_(self) -> str:
        return self._fragment

    @cached_property
    def _page(self) -> str:
        return self._native_result.to_html(whole_page=True)

    @cached_property
    def _fragment(self) -> str:
        return self._native_result.to_html(whole_page=False)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__() | {"_page": self._page, "_fragment": self._fragment}
        state.pop("_native_result", None)
        return state
