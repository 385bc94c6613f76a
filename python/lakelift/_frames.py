"""Adapters between the input frame and the native Table.

The library returns only the added columns. They are appended to the input frame, so its columns,
dtypes and index are preserved.
"""

import os
import sys
from abc import ABC, abstractmethod
from typing import Any, TypeAlias

from lakelift._native import Table

FilePath: TypeAlias = str | os.PathLike[str]
Frame: TypeAlias = Any
"""A pandas or Polars DataFrame, anything else with `__arrow_c_stream__`, or the path of a file."""


class FrameAdapter(ABC):
    """An input frame, and the native `table` that reads from it."""

    table: Table

    @abstractmethod
    def append_columns(self, added: Table) -> Frame:
        """Return a frame of the input's type, with the added columns after the input's."""

    def convert_from_arrow(self, table: Frame) -> Frame:
        """Convert the `pyarrow.Table` `table` to the input's frame type."""
        return table


class _PandasAdapter(FrameAdapter):
    """Converts each column on first use, since Python objects are slow to convert to Arrow."""

    def __init__(self, frame: Frame) -> None:
        import pyarrow as pa

        self._frame = frame
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        column_count = frame.shape[1]

        def open_column(i: int) -> object:
            values = (
                frame.iloc[:, i]
                if i < column_count
                else frame.index.get_level_values(levels[i - column_count])
            )
            return pa.table({str(names[i]): _to_arrow(values)})

        names = [*frame.columns, *levels]
        self.table = Table.from_columns([str(name) for name in names], len(frame), open_column)

    def append_columns(self, added: Table) -> Frame:
        import pyarrow as pa

        augmented = self._frame.assign()  # the shallowest safe copy in any pandas version
        for name, column in pa.table(added).to_pandas(date_as_object=False).items():
            augmented[name] = column.array
        return augmented

    def convert_from_arrow(self, table: Frame) -> Frame:
        return table.to_pandas(date_as_object=False)


def _to_arrow(values: Frame) -> object:
    """Convert mixed objects to strings, and also periods, which Arrow would store as ordinals."""
    import pyarrow as pa

    try:
        array = pa.array(values, from_pandas=True)
        value_type = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        if not isinstance(value_type, pa.ExtensionType):
            return array
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    return pa.array(values.astype(object).astype("string"))


class _PolarsAdapter(FrameAdapter):
    def __init__(self, frame: Frame) -> None:
        self._frame = frame.lazy().collect()
        self.table = Table.from_stream(self._frame)

    def append_columns(self, added: Table) -> Frame:
        import polars as pl

        return self._frame.hstack(pl.DataFrame(added).get_columns())

    def convert_from_arrow(self, table: Frame) -> Frame:
        import polars as pl

        return pl.DataFrame(table)


class _ArrowAdapter(FrameAdapter):
    def __init__(self, frame: Frame) -> None:
        import pyarrow as pa

        # Any other stream may be readable only once.
        self._frame = frame if isinstance(frame, pa.Table | pa.RecordBatch) else pa.table(frame)
        self.table = Table.from_stream(self._frame)

    def append_columns(self, added: Table) -> Frame:
        import pyarrow as pa

        augmented = self._frame
        batch = pa.RecordBatchReader.from_stream(added).read_next_batch()
        for field, column in zip(batch.schema, batch.columns, strict=True):
            augmented = augmented.append_column(field, column)
        return augmented


def _is_instance(frame: Frame, module_name: str, *class_names: str) -> bool:
    """Like `isinstance`, but never imports the module."""
    module = sys.modules.get(module_name)
    return module is not None and isinstance(frame, tuple(getattr(module, n) for n in class_names))


def make_adapter(frame: Frame) -> FrameAdapter | None:
    """Return the adapter for `frame`, or None if it is a file path."""
    if isinstance(frame, str | os.PathLike):
        return None
    if _is_instance(frame, "pandas", "DataFrame"):
        return _PandasAdapter(frame)
    if _is_instance(frame, "polars", "DataFrame", "LazyFrame"):
        return _PolarsAdapter(frame)
    if hasattr(frame, "__arrow_c_stream__") and not (
        _is_instance(frame, "pandas", "Series") or _is_instance(frame, "polars", "Series")
    ):
        return _ArrowAdapter(frame)
    raise TypeError(
        "the table must be a pandas or Polars DataFrame, an Arrow table or the path of a file, "
        f"not {type(frame).__name__}"
    )
