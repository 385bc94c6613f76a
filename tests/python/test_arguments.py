"""Keyword arguments are converted to the native option structs, or rejected by name."""

import ast
import dataclasses
import os
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lakelift
from lakelift import _native, _options
from lakelift._arguments import _FIELDS, convert_keywords


@pytest.mark.parametrize(
    ("keyword", "value", "field", "expected"),
    [
        *(("max_columns", v, "query.max_columns", 3) for v in (3, np.uint8(3), "3", [3])),
        *(("max_columns", v, "query.max_columns", 10) for v in (False, [])),
        ("max_queries", 7, "query.max_queries", 7),
        ("max_seconds", float("inf"), "query.max_seconds", float("inf")),
        ("seed", 2**64 - 1, "query.seed", 2**64 - 1),
        ("tau", np.int64(4), "query.tau", 4),
        ("epsilon", np.float32(0.1), "query.epsilon", 0.1),
        ("until", -1, "query.until", -1.0),
        ("task", "classification", "query.task", _native.Task.classification),
        ("target", 7, "query.target", "7"),
        ("target", ["price"], "query.target", "price"),
        ("group", "", "query.group", None),
        ("time", "day", "query.time", "day"),
        ("lag", np.timedelta64(30, "D"), "query.lag", "30 days"),
        ("key", pd.Index(["zip", 7]), "key", "zip,7"),
        ("ignore", "a,b", "query.ignore", ["a,b"]),
        ("ignore", range(2), "query.ignore", ["0", "1"]),
        ("allow", Path("a.csv"), "query.allow", ["a.csv"]),
        ("reject", ("t:a", "t:b"), "query.reject", ["t:a", "t:b"]),
        ("joins", ["exact,date,", "fuzzy"], "query.joins", ["exact", "date", "fuzzy"]),
        ("unions", True, "query.unions", True),
        ("strategy", "metam", "query.strategy", "metam"),
        ("semantic", True, "query.semantic", Path()),
        ("semantic", False, "query.semantic", None),
        ("semantic_model", Path("~/model"), "query.semantic", Path.home() / "model"),
        ("metric", "mae", "query.prediction.metric", "mae"),
        ("model", "forest", "query.prediction.model", "forest"),
        ("sensitive", "age", "query.prediction.sensitive", "age"),
        ("max_association", "0.5", "query.prediction.max_association", 0.5),
        ("goal", "what-if", "query.goal.name", "what-if"),
        ("command", Path("bin/score"), "query.goal.command", "bin/score"),
        ("command_seconds", 5, "query.goal.command_seconds", 5.0),
        ("batch", 2, "query.goal.batch", 2),
        ("min_gain", 0, "query.goal.min_gain", 0.0),
        ("clusters", 2, "query.clustering.clusters", 2),
        ("link", "city", "query.linking.column", "city"),
        ("entity_name", "name", "query.linking.entity_name", "name"),
        ("entity_id", "id", "query.linking.entity_id", "id"),
        ("output", "s3://bucket/a.csv", "output", "s3://bucket/a.csv"),
        ("threads", 2, "lake.threads", 2),
        *(("memory", v, "lake.memory", 2**31) for v in ("2GB", " 2 gib", "2,048m", 2**31)),
    ],
)
def test_keyword_sets_native_field(keyword, value, field, expected):
    arguments = convert_keywords("discover", _native.DiscoverOptions(), [(keyword, value)])
    assert attrgetter(field)(arguments) == expected


@pytest.mark.parametrize(
    ("keyword", "value", "expected_error"),
    [
        *((k, 0, "at least 1") for k in ("max_columns", "max_queries", "tau", "batch", "threads")),
        *((k, -1, "at least 0") for k in ("seed", "max_seconds", "epsilon", "min_gain")),
        *((k, float("nan"), "at least 0") for k in ("max_association", "command_seconds")),
        ("clusters", 1, "at least 2"),
        ("max_columns", "many", "not a number"),
        ("max_columns", 2.0, "expected an integer"),
        ("max_columns", [1, 2], "expected one value"),
        ("seed", 2**64, "out of range"),
        ("threads", 2**31, "out of range"),
        ("until", "high", "expected a number"),
        ("group", ["city", "zip"], "expected one value"),
        ("task", "guess", "regression,classification"),
        *((k, True, "not True") for k in ("max_columns", "time", "exclude", "output")),
        *((k, 1, "expected a bool") for k in ("unions", "semantic")),
        ("report", 5, "expected a path"),
        *(("memory", v, "size") for v in ("1.5GB", "2XB", "2ib", "", -1, 1e9, "99999EB")),
    ],
)
def test_invalid_value_is_rejected_by_name(lake, homes, keyword, value, expected_error):
    with pytest.raises(lakelift.InputError, match=expected_error) as raised:
        lake.discover(homes, "price", **{keyword: value})
    assert str(raised.value).startswith(f"--{keyword.replace('_', '-')}: ")
    assert repr(keyword) in raised.value.__notes__[0]


@pytest.mark.parametrize(
    ("keyword", "value"),
    [("top", 0), ("tables", -1), ("min_match", -0.1), ("min_match", 2), ("target", None)],
)
def test_invalid_correlate_value_is_rejected_by_name(lake, homes, keyword, value):
    with pytest.raises(lakelift.InputError, match=f"^--{keyword.replace('_', '-')}"):
        lake.correlate(homes, **{"key": "zip", "target": "price", keyword: value})


@pytest.mark.parametrize(("keyword", "value"), [("threads", 0), ("memory", "x"), ("memory", 1)])
def test_lake_validates_options_on_construction(workspace, keyword, value):
    with pytest.raises(lakelift.InputError, match=f"^--{keyword}"):
        lakelift.Lake("open-data", **{keyword: value})


def test_call_extends_lists_and_overrides_scalars(workspace):
    lake = lakelift.Lake("open-data", exclude="a*", encoding="latin1", threads=2, memory="1GB")
    keywords = {"exclude": "b*", "encoding": "x=y=cp1252", "threads": 1}
    options = lake._make_arguments("index", None, keywords).lake
    assert (options.exclude, options.threads, options.memory) == (["a*", "b*"], 1, 2**30)
    rules = [(rule.glob, rule.encoding) for rule in options.encodings]
    assert rules == [("*", "latin1"), ("x=y", "cp1252")]


def test_glob_may_contain_bytes_that_are_not_utf8(lake, homes, caplog):
    name = os.fsdecode(b"r\xffin.csv")
    Path("open-data/rain.csv").rename(f"open-data/{name}")
    lake.joins(homes, exclude=name)
    assert caplog.messages == []
    lake.joins(homes)
    assert caplog.messages == ["skipped r\ufffdin.csv: its name is not UTF-8"]


def test_every_keyword_has_a_converter():
    classes = (_options.JoinsOptions, _options.CorrelateOptions, _options.DiscoverOptions)
    keywords = {field.name for cls in classes for field in dataclasses.fields(cls)}
    assert keywords - {"estimator", "profiles"} == _FIELDS.keys() - {"on_drift"}


def test_stub_declares_every_native_name():
    stub = ast.parse(Path(_native.__file__).with_name("_native.pyi").read_text())
    classes = {node.name: node for node in stub.body if isinstance(node, ast.ClassDef)}

    def list_declared_names(parent):
        for base in getattr(parent, "bases", []):
            if base_class := classes.get(ast.unparse(base)):
                yield from list_declared_names(base_class)
        for node in parent.body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                yield node.name
            elif isinstance(node, ast.AnnAssign):
                yield node.target.id
            elif isinstance(node, ast.Assign):
                yield node.targets[0].id

    def select_public(names):
        return {name for name in names if not name.startswith("_")}

    assert select_public(list_declared_names(stub)) == select_public(vars(_native))
    for name in select_public(classes):
        actual = select_public(vars(getattr(_native, name)))
        assert select_public(list_declared_names(classes[name])) == actual, name
