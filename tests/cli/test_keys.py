"""Which columns are join keys, in several languages."""

import numpy as np
import pandas as pd
import pytest


def list_joins(workspace, *flags):
    """Return (table, left columns, right columns) for the last join of each path."""
    joins = workspace.run_json("joins", "input.csv", *flags)["joins"]
    return [(join["table"], join["left"], join["right"]) for join in joins]


def list_tables(workspace):
    return [table for table, _, _ in list_joins(workspace)]


@pytest.mark.parametrize(("first", "second"), [("Key_0_0", "Key_1_1"), ("zeile_0", "zeile_1")])
def test_equal_ranges_join_only_by_name(workspace, first, second):
    rng = np.random.default_rng(0)
    workspace.write("input.csv", {first: rng.permutation(200)})
    workspace.write("lake/a.csv", {first: rng.permutation(200), second: rng.permutation(200)})
    workspace.write("lake/b.csv", {second: rng.permutation(200), "x": rng.normal(size=200)})
    workspace.write("lake/c.csv", {"pedido_id": rng.permutation(200), "x": rng.normal(size=200)})

    assert list_tables(workspace) == ["a.csv", "b.csv"]
    assert f"{first} = {second}" not in workspace.run("joins", "input.csv").stdout


@pytest.mark.parametrize(("left", "right"), [("Rank", "Overall rank"), ("Platz", "Platz")])
def test_ranks_join_only_as_an_explicit_key(workspace, left, right):
    workspace.write("input.csv", {left: range(1, 51)})
    workspace.write("lake/countries.csv", {right: range(1, 157), "x": 0.5})

    assert list_joins(workspace) == []
    assert list_joins(workspace, "--key", left) == [("countries.csv", [left], [right])]


def test_labels_with_some_integers_do_not_join_serial_ids(workspace):
    workspace.write("input.csv", {"positionText": [*map(str, range(1, 13)), *"RDEFNW"] * 3})
    workspace.write("lake/circuits.csv", {"circuitId": range(1, 78), "x": 0.5})

    assert list_joins(workspace) == []


@pytest.mark.parametrize("values", [range(20, 95), range(101), ["ja", "nein"], ["A", "B", "C"]])
def test_key_has_no_column_beyond_those_that_identify_rows(workspace, values):
    rng = np.random.default_rng(0)
    dates = pd.date_range("2020-01-03", periods=40, freq="7D")
    stores = [f"T{i}" for i in range(20)]
    table = pd.MultiIndex.from_product([stores, dates], names=["tienda", "fecha"]).to_frame()
    table["otro"] = rng.choice(values, len(table))
    workspace.write("input.csv", table)
    workspace.write("lake/clima.csv", table.assign(x=rng.normal(size=len(table))))

    keys = [left for _, left, _ in list_joins(workspace)]

    assert keys[0] == ["tienda", "fecha"]
    assert not any("otro" in key and "tienda" in key for key in keys)
    assert len(keys) == 1 or "A" in values


@pytest.mark.parametrize(("low", "density"), [(10001, 0.98), (1067, 0.6)])
def test_postal_codes_join_by_values(workspace, low, density):
    rng = np.random.default_rng(0)
    codes = low + np.flatnonzero(rng.random(4000) < density)
    workspace.write("input.csv", {"Postleitzahl": rng.choice(codes, 400)})
    workspace.write("lake/rentas.csv", {"cp": np.repeat(codes, 2), "x": 0.5})
    workspace.write("lake/serial.csv", {"pedido_id": np.repeat(range(1, 15000), 2), "x": 0.5})

    assert list_joins(workspace) == [("rentas.csv", ["Postleitzahl"], ["cp"])]


def test_serial_numbers_with_no_id_word_join_and_lead_to_their_parent(workspace):
    rng = np.random.default_rng(0)
    workspace.write("input.csv", {"Kunde": rng.integers(1, 201, 500)})
    workspace.write("lake/kauf.csv", {"Kunde": rng.integers(1, 201, 1500), "x": 0.5})
    workspace.write("lake/stamm.csv", {"Kunde": range(1, 201), "Bezirk": rng.integers(1, 21, 200)})
    workspace.write("lake/bezirke.csv", {"A1": range(1, 21), "A2": rng.normal(size=20)})

    assert sorted(list_tables(workspace)) == ["bezirke.csv", "kauf.csv", "stamm.csv"]


def test_generic_id_yields_to_a_foreign_key(workspace):
    rng = np.random.default_rng(0)
    workspace.write("input.csv", {"id": range(200), "id_cliente": rng.integers(0, 150, 200)})
    workspace.write("lake/clientes.csv", {"id": range(150), "x": rng.normal(size=150)})

    assert list_joins(workspace) == [("clientes.csv", ["id_cliente"], ["id"])]
