"""Discovery as a step of a scikit-learn pipeline."""

from dataclasses import KW_ONLY, MISSING, dataclass, fields
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
from narwhals.stable.v2.dependencies import is_into_dataframe
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lakelift._arguments import convert_apply_keywords
from lakelift._frames import FilePath, Frame
from lakelift._lake import Lake
from lakelift._options import LakeOptions, OnDrift, SearchOptions, get_keywords, to_list

# scikit-learn's limit for a categorical feature. Text with more distinct values may be an id.
_MAX_CATEGORIES = 255
_MILLISECONDS_PER_DAY = 86_400_000


@dataclass(repr=False, eq=False)
class Augmenter(TransformerMixin, BaseEstimator, SearchOptions):  # type: ignore[misc]
    """Adds the columns of a lake that help to predict `y`.

    `fit` selects them from the training rows only, so cross-validation scores are out of sample.
    `transform` applies the joins, and never drops, duplicates or reorders a row.

    Parameters
    ----------
    lake : path or Lake
    keep_keys : bool, default=False
        Keep the text and date columns that are join keys, which models cannot use as features.
    encode : bool, default=True
        Encode text as categorical and dates as days since 1970, as models require.
    on_drift : {"error", "warn"}, default="error"
        What `transform` does if a lake table no longer fits the recipe.

    The other parameters are the keywords of `Lake.discover`. Columns named in `ignore` are
    dropped from the output, since they are unavailable at prediction time.

    Attributes
    ----------
    recipe_ : Recipe
    discovery_ : dict
        The value of `Lake.discover(...).to_dict()`.
    """

    lake: Lake | FilePath
    _: KW_ONLY
    keep_keys: bool = False
    encode: bool = True
    on_drift: OnDrift = "error"

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of an earlier release lacks the parameters that were added since.
        defaults = {f.name: f.default for f in fields(self) if f.default is not MISSING}
        super().__setstate__(defaults | state)

    def fit(self, X: Frame, y: ArrayLike | None = None) -> "Augmenter":  # noqa: N803
        """Discover the columns. `y` is optional only for a goal that has no target."""
        validate_data(self, X, skip_check_array=True)
        convert_apply_keywords(self.on_drift)  # fails before the search, not in `transform`
        frame = _to_frame(X, self._get_input_names())
        table, target = frame, None
        if y is not None:
            target = "target"
            while target in map(str.strip, frame.columns):
                target += "_"
            table = frame.with_columns(_to_series(y, target, frame))
        lake_keywords = get_keywords(self, LakeOptions)
        lake = self.lake if isinstance(self.lake, Lake) else Lake(self.lake, **lake_keywords)
        result = lake.discover(table.to_native(), target, **get_keywords(self, SearchOptions))

        self.recipe_ = result.recipe
        self.discovery_ = result.to_dict()
        dropped = _normalize_names(self.ignore)
        if not self.keep_keys:
            dropped |= self._find_key_columns(frame)
        self._kept = [i for i, name in enumerate(frame.columns) if name.strip() not in dropped]
        return self

    def transform(self, X: Frame) -> Frame:  # noqa: N803
        """Add the columns to `X`. Return a frame of the same type, or an array for an array."""
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        frame = _to_frame(X, self._get_input_names())
        applied = self.recipe_.apply(frame.to_native(), on_drift=self.on_drift)
        augmented = nw.from_native(applied, eager_only=True)
        output = augmented[:, [*self._kept, *range(len(frame.columns), len(augmented.columns))]]
        if self.encode:
            output = _encode_columns(output)
        return output.to_native() if is_into_dataframe(X) else output.to_numpy()

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        check_is_fitted(self)
        names = (
            self._get_input_names() if input_features is None else list(np.asarray(input_features))
        )
        if len(names) != self.n_features_in_ or names != list(
            getattr(self, "feature_names_in_", names)
        ):
            raise ValueError("input_features is not equal to the features seen in fit")
        added = [column["name"] for column in self.discovery_["columns"]]
        return np.array([*(names[i] for i in self._kept), *added], dtype=object)

    def __sklearn_tags__(self) -> Any:  # noqa: ANN401
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _get_input_names(self) -> list[str]:
        """Return the column names seen in `fit`, or scikit-learn's defaults: x0, x1 and so on."""
        default_names = [f"x{i}" for i in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", default_names))

    def _find_key_columns(self, frame: nw.DataFrame[Any]) -> set[str]:
        """Return the text and date columns that are declared as keys or that join the lake."""
        key_parts = ",".join(to_list(self.key)).split(",")
        keys = _normalize_names(self.key, key_parts, self.group, self.time)
        keys.update(*(column["joins"][0]["left"] for column in self.discovery_["columns"]))

        def is_key(column: nw.Series[Any]) -> bool:
            if column.dtype.is_numeric() or column.dtype == nw.Boolean:
                return False
            if column.name.strip() in keys:
                return True
            if column.dtype.is_temporal() or column.n_unique() <= _MAX_CATEGORIES:
                return False
            # Drop an id even in a fold whose recipe doesn't use it, or the next step fails there.
            # The corrections are left out, since they may name other columns of the input.
            keywords = get_keywords(self, LakeOptions)
            keywords["catalog"] = {}
            result = self.recipe_.lake.joins(column.to_frame().to_native(), **keywords)
            return bool(result.to_dict()["joins"])

        return {column.name.strip() for column in frame.iter_columns() if is_key(column)}


def _normalize_names(*values: object) -> set[str]:
    """Return the column names in the keyword `values`, stripped as the library strips them."""
    return {str(name).strip() for value in values for name in to_list(value)}


def _to_frame(table: Frame, names: list[str]) -> nw.DataFrame[Any]:
    if not is_into_dataframe(table):
        columns = [pa.array(column, from_pandas=True) for column in np.asarray(table).T]
        table = pa.table(columns, names=names)
    frame: nw.DataFrame[Any] = nw.from_native(table, eager_only=True)
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def _to_series(values: ArrayLike, name: str, frame: nw.DataFrame[Any]) -> nw.Series[Any]:
    """Return `values` as a series that aligns with `frame` by position, ignoring any index."""
    column = pa.array(np.asarray(values).ravel(), from_pandas=True)
    if len(column) != len(frame):
        raise ValueError(f"X has {len(frame)} rows, but y has {len(column)} values")
    return nw.from_arrow(pa.table({name: column}), backend=frame.implementation)[name]


def _encode_columns(frame: nw.DataFrame[Any]) -> nw.DataFrame[Any]:
    text = [name for name, dtype in frame.schema.items() if dtype == nw.String]
    dates = [name for name, dtype in frame.schema.items() if dtype in (nw.Date, nw.Datetime)]
    return frame.with_columns(
        *(frame[name].cast(nw.Categorical) for name in text),
        *(frame[name].dt.timestamp("ms") / _MILLISECONDS_PER_DAY for name in dates),
    )
