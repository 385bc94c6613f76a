"""The joins that a discovery selected, to apply to other rows."""

import json
from typing import TYPE_CHECKING, Any

from lakelift import _native
from lakelift._frames import FilePath, Frame
from lakelift._options import OnDrift, to_absolute_path

if TYPE_CHECKING:
    from lakelift._lake import Lake


class Recipe:
    """Describes how to add selected columns of `lake` to any table with the same keys.

    Created by `Lake.discover` or `Lake.load_recipe`. Picklable.
    """

    def __init__(self, text: str, lake: "Lake") -> None:
        self._json = text
        self.lake = lake

    def apply(self, table: Frame, *, on_drift: OnDrift | None = None) -> Frame:
        """Return `table` with the columns added. `Lake.apply` also returns the match rates."""
        return self.lake.apply(self, table, on_drift=on_drift).table

    def save(self, file: FilePath) -> None:
        """Write the file that `lakelift apply` and `Lake.load_recipe` read."""
        self.lake._open_local().write_recipe(self._to_native(), to_absolute_path(file))

    def to_sql(self, table: str = "input") -> str:
        """Return a DuckDB script that adds the columns to the table or view named `table`."""
        return self.lake._open_local().to_sql(self._to_native(), table)

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self._json))

    def __repr__(self) -> str:
        return f"<Recipe for {[column['name'] for column in self.to_dict()['columns']]}>"

    def _to_native(self) -> _native.Recipe:
        return _native.Recipe.from_json(self._json)
