"""For each join type, `discover` finds a signal among decoys and `apply` reproduces it."""

import numpy as np
import pandas as pd
import pytest

ROW_COUNT = 400
SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def make_names(rng, count, syllable_count=4):
    unique_names = {
        "".join(rng.choice(SYLLABLES, syllable_count)).title() for _ in range(2 * count)
    }
    return rng.permutation(sorted(unique_names))[:count]


def make_noise(rng, count):
    return rng.normal(size=count).round(3)


def discover_and_apply(workspace, rng, table, signal, *flags):
    """Use `signal` plus noise as the target; return the selected column and its values."""
    table = pd.DataFrame(table)
    signal = np.nan_to_num(np.asarray(signal, dtype=float))
    target = signal / signal.std() + rng.normal(scale=0.25, size=len(table))
    workspace.write("table.csv", table.assign(y=target.round(4)))
    for i, column in enumerate(table):
        keys = table[column].unique()
        workspace.write(f"lake/decoy_{i}.csv", {column: keys, "a": make_noise(rng, len(keys))})
    workspace.write("lake/rows.csv", {"rownames": range(1, 900), "b": make_noise(rng, 899)})

    output_flags = ("--output", "found.csv", "--recipe", "recipe.json", "--max-columns", 1)
    (column,) = workspace.run_json("discover", "table.csv", "--target", "y", *output_flags, *flags)[
        "columns"
    ]
    output = workspace.read("found.csv")
    for rows in (slice(None), slice(0, 1), slice(len(table) - 7, len(table) - 6)):
        workspace.write("new.csv", table[rows])
        workspace.run("apply", "recipe.json", "new.csv", "--output", "applied.csv")
        assert list(workspace.read("applied.csv")[column["name"]]) == list(
            output[column["name"]][rows]
        )
    return column, pd.to_numeric(output[column["name"]].replace("", None)).to_numpy(float)


def assert_recovers_signal(workspace, rng, table, signal, *flags):
    column, values = discover_and_apply(workspace, rng, table, signal, *flags)
    np.testing.assert_allclose(values, np.asarray(signal, dtype=float), err_msg=str(column))
    return column


def find_join(workspace, table):
    return next(j for j in workspace.run_json("joins", "table.csv")["joins"] if j["table"] == table)


def test_composite_key_disambiguates_repeated_names(workspace, rng):
    lake_table = pd.merge(
        pd.Series(make_names(rng, 30), name="county"),
        pd.Series(make_names(rng, 20), name="st"),
        "cross",
    )
    lake_table["income"] = make_noise(rng, len(lake_table))
    workspace.write("lake/counties.csv", lake_table)
    input_table = lake_table.sample(ROW_COUNT, random_state=0)

    column = assert_recovers_signal(
        workspace, rng, {"name": input_table.county, "state": input_table.st}, input_table.income
    )

    assert column["description"] == "income in counties.csv, by name = county and state = st"
    join = find_join(workspace, "counties.csv")
    assert (join["left"], join["overlap"], join["match_rate"]) == (["name", "state"], ROW_COUNT, 1)


def make_panel(rng, years=range(2000, 2012)):
    lake_table = pd.merge(
        pd.Series(make_names(rng, 150), name="country"), pd.Series(years, name="year"), "cross"
    )
    return lake_table.assign(gdp=make_noise(rng, len(lake_table)))


def test_country_and_year_form_composite_key(workspace, rng):
    lake_table = make_panel(rng)
    workspace.write("lake/gdp.csv", lake_table.rename(columns={"year": "time"}))
    input_table = lake_table.sample(ROW_COUNT, random_state=0)

    column = assert_recovers_signal(
        workspace, rng, input_table[["country", "year"]], input_table.gdp
    )

    assert (
        column["joins"][0]["right"]
        == find_join(workspace, "gdp.csv")["right"]
        == ["country", "time"]
    )


def test_multi_hop_join_uses_two_lookup_tables(workspace, rng):
    shops, towns, regions = make_names(rng, ROW_COUNT), make_names(rng, 120, 5), np.arange(500, 560)
    town_by_shop = pd.Series(rng.choice(towns, ROW_COUNT), shops)
    region_by_town = pd.Series(rng.choice(regions, 120), towns)
    wealth = pd.Series(make_noise(rng, 60), regions)
    workspace.write("lake/shops.csv", {"shop": shops, "town": town_by_shop})
    workspace.write("lake/towns.csv", {"name": towns, "region_id": region_by_town})
    workspace.write("lake/regions.csv", {"id": regions, "wealth": wealth})

    column = assert_recovers_signal(
        workspace, rng, {"shop": shops}, wealth[region_by_town[town_by_shop]]
    )

    assert [j["table"] for j in column["joins"]] == ["shops.csv", "towns.csv", "regions.csv"]
    assert find_join(workspace, "regions.csv")["kind"] == "path"


@pytest.mark.parametrize("aggregate", ["mean", "sum", "min", "max", "count", "distinct", "latest"])
def test_one_to_many_join_is_aggregated(workspace, rng, aggregate):
    customers = make_names(rng, ROW_COUNT)
    row_count = 6 * ROW_COUNT
    days = pd.Timestamp("2012-01-01") + pd.to_timedelta(rng.permutation(row_count), "D")
    orders = pd.DataFrame({"customer": rng.choice(customers[40:], row_count), "day": days})
    orders["amount"] = rng.normal(size=row_count).round(2)
    product_counts = pd.Series(rng.integers(1, 8, ROW_COUNT), customers)
    orders["product"] = [f"p{rng.integers(product_counts[c])}" for c in orders.customer]
    workspace.write("lake/orders.csv", orders)
    groups = orders.sort_values("day").groupby("customer")
    if aggregate in ("count", "distinct"):
        signal = groups["product"].agg(aggregate.replace("distinct", "nunique"))
        signal = signal.reindex(customers, fill_value=0)
    else:
        signal = groups.amount.agg(aggregate.replace("latest", "last")).reindex(customers)

    column, values = discover_and_apply(workspace, rng, {"customer": customers}, signal)

    assert column["aggregate"] == aggregate
    np.testing.assert_allclose(values, signal, atol=1e-12)


def test_long_format_table_is_filtered_to_one_series(workspace, rng):
    lake_table = make_panel(rng).merge(pd.Series(make_names(rng, 9), name="indicator"), "cross")
    lake_table["gdp"] = make_noise(rng, len(lake_table))
    workspace.write("lake/long.csv", lake_table.rename(columns={"gdp": "value"}))
    series = lake_table.indicator[4]
    input_table = lake_table[lake_table.indicator == series].sample(ROW_COUNT, random_state=0)

    column = assert_recovers_signal(
        workspace, rng, input_table[["country", "year"]], input_table.gdp
    )

    assert f"where indicator = {series}" in column["description"]


def test_panel_is_filtered_to_one_year(workspace, rng):
    lake_table = make_panel(rng)
    workspace.write("lake/gdp.csv", lake_table)
    input_table = lake_table[lake_table.year == 2004]

    assert (
        assert_recovers_signal(workspace, rng, input_table[["country"]], input_table.gdp)["name"]
        == "gdp_2004"
    )


@pytest.mark.parametrize("header_format", ["{}", "pop_{}", "{0} [YR{0}]"])
def test_wide_format_year_columns_join_by_row_year(workspace, rng, header_format):
    lake_table = make_panel(rng)
    wide = lake_table.pivot(index="country", columns="year", values="gdp")
    workspace.write("lake/wide.csv", wide.rename(columns=header_format.format).reset_index())
    input_table = lake_table.sample(ROW_COUNT, random_state=0)

    assert_recovers_signal(workspace, rng, input_table[["country", "year"]], input_table.gdp)


def test_hourly_values_are_averaged_by_day(workspace, rng):
    hours = pd.date_range("2012-01-01", periods=24 * ROW_COUNT, freq="h")
    temp = pd.Series(np.repeat(make_noise(rng, ROW_COUNT), 24) + make_noise(rng, len(hours)), hours)
    workspace.write("lake/weather.csv", {"time": hours, "temp": temp})
    daily = temp.resample("D").mean()

    column = assert_recovers_signal(
        workspace, rng, {"day": daily.index.strftime("%d/%m/%Y")}, daily
    )

    assert column["description"] == "mean of temp in weather.csv, by day = date of time"


def test_daily_rows_join_monthly_values(workspace, rng):
    months = pd.period_range("2000-01", periods=150, freq="M")
    rate = pd.Series(make_noise(rng, 150), months)
    workspace.write("lake/rates.csv", {"month": months.strftime("%b %Y"), "rate": rate})
    days = pd.Timestamp("2000-01-01") + pd.to_timedelta(rng.integers(0, 4500, ROW_COUNT), "D")
    table = {"day": days}

    assert_recovers_signal(workspace, rng, table, rate[days.to_period("M")], "--no-time")
    # By default a month's value is not known until the month has ended.
    ended = rate.reindex((days + pd.Timedelta("1D")).to_period("M") - 1)
    assert_recovers_signal(workspace, rng, table, ended)


def make_sensor_tables(rng):
    """Return a lake table of irregularly timed sensor readings, and an input table."""
    sensors = make_names(rng, 12)
    start = pd.Timestamp("2012-01-01")
    times = start + pd.to_timedelta(rng.choice(700 * 86400, 3000, replace=False), "s")
    lake_table = pd.DataFrame({"sensor": rng.choice(sensors, 3000), "at": times})
    lake_table["level"] = make_noise(rng, 3000)
    timestamps = start + pd.to_timedelta(rng.integers(40 * 86400, 700 * 86400, ROW_COUNT), "s")
    input_table = pd.DataFrame(
        {"sensor": rng.choice(sensors, ROW_COUNT), "when": np.sort(timestamps)}
    )
    return lake_table, input_table


def test_as_of_join_uses_latest_row_before_lag(workspace, rng):
    lake_table, input_table = make_sensor_tables(rng)
    workspace.write("lake/readings.csv", lake_table)
    cutoffs = input_table.assign(at=input_table.when - pd.Timedelta("2D"))
    signal = pd.merge_asof(cutoffs, lake_table.sort_values("at"), on="at", by="sensor").level

    column = assert_recovers_signal(
        workspace, rng, input_table, signal, "--time", "when", "--lag", "2d"
    )

    assert column["description"].endswith("at up to when less 2d")
    assert not column["undated"]


def test_trailing_window_is_averaged(workspace, rng):
    lake_table, input_table = make_sensor_tables(rng)
    workspace.write("lake/readings.csv", lake_table)
    signal = [
        lake_table.level[
            (lake_table.sensor == s) & lake_table["at"].between(t - pd.Timedelta("30D"), t, "right")
        ].mean()
        for s, t in input_table.itertuples(index=False)
    ]

    assert (
        assert_recovers_signal(workspace, rng, input_table, signal, "--time", "when")["name"]
        == "level_mean_30d"
    )


def test_point_in_time_join_excludes_future_rows(workspace, rng):
    lake_table = make_panel(rng)
    workspace.write("lake/gdp.csv", lake_table.assign(year=lake_table.year + 1))
    wide = lake_table.assign(year=lake_table.year + 1).pivot(
        index="country", columns="year", values="gdp"
    )
    workspace.write("lake/wide.csv", wide.reset_index())
    workspace.write(
        "table.csv", lake_table.assign(gdp=lake_table.gdp + make_noise(rng, len(lake_table)) / 2)
    )

    assert (
        workspace.run_json("discover", "table.csv", "--target", "gdp", "--time", "year")["columns"]
        == []
    )


def test_point_in_time_join_accepts_integer_time_steps(workspace, rng):
    lake_table = make_panel(rng, range(1, 13)).rename(columns={"year": "week"})
    workspace.write("lake/gdp.csv", lake_table)
    signal = lake_table.groupby("country").gdp.shift(2)
    input_table = lake_table[["country", "week"]][signal.notna()]

    column = assert_recovers_signal(
        workspace, rng, input_table, signal.dropna(), "--time", "week", "--lag", 2
    )

    assert column["description"].endswith("week up to week less 2")


def test_date_column_with_invalid_values_still_excludes_future_rows(workspace, rng):
    input_table = pd.DataFrame(
        {"name": make_names(rng, ROW_COUNT), "year": rng.integers(2000, 2012, ROW_COUNT)}
    )
    area = make_noise(rng, ROW_COUNT)
    dates = ["soon"] * 50 + ["2020-06-15"] * (ROW_COUNT - 50)
    workspace.write("lake/size.csv", {"name": input_table.name, "seen": dates, "area": area})
    workspace.write("table.csv", input_table.assign(y=area + make_noise(rng, ROW_COUNT) / 2))

    assert (
        workspace.run_json("discover", "table.csv", "--target", "y", "--time", "year")["columns"]
        == []
    )


def test_forecast_flags_undated_table(workspace, rng):
    lake_table = make_panel(rng)
    size = pd.Series(make_noise(rng, 150), lake_table.country.unique())
    workspace.write("lake/size.csv", {"country": size.index, "area": size})
    input_table = lake_table.groupby("country").sample(1, random_state=0)

    column = assert_recovers_signal(
        workspace,
        rng,
        input_table[["country", "year"]],
        size[input_table.country],
        "--time",
        "year",
    )

    assert column["undated"]


def make_points(rng, count):
    return pd.DataFrame(
        {"lat": rng.uniform(45, 47, count).round(5), "lon": rng.uniform(5, 8, count).round(5)}
    )


def compute_distances_km(input_table, lake_table):
    (a, b), (c, d) = (np.radians(t[["lat", "lon"]].to_numpy()).T for t in (input_table, lake_table))
    a, b = a[:, None], b[:, None]
    haversine = np.sin((a - c) / 2) ** 2 + np.cos(a) * np.cos(c) * np.sin((b - d) / 2) ** 2
    return 2 * 6371.0088 * np.arcsin(np.sqrt(haversine))


def test_nearest_neighbor_join_respects_max_distance(workspace, rng):
    stations, input_table = make_points(rng, 200), make_points(rng, ROW_COUNT)
    stations["rain"] = make_noise(rng, 200)
    workspace.write(
        "lake/stations.csv", stations.rename(columns={"lat": "Latitude", "lon": "Longitude"})
    )
    signal = stations.rain.to_numpy()[compute_distances_km(input_table, stations).argmin(axis=1)]
    input_table.loc[5, "lat"] = -30
    signal[5] = np.nan

    column = assert_recovers_signal(workspace, rng, input_table, signal)

    assert column["unmatched"] == [f"-30.0, {input_table.lon[5]}"]
    assert find_join(workspace, "stations.csv")["kind"] == "nearest"


def test_points_within_radius_are_counted(workspace, rng):
    cafes, input_table = make_points(rng, 1500), make_points(rng, ROW_COUNT)
    workspace.write("lake/cafes.csv", cafes)

    column = assert_recovers_signal(
        workspace, rng, input_table, (compute_distances_km(input_table, cafes) < 10).sum(axis=1)
    )

    assert column["name"] == "cafes_count_10km"


def test_fuzzy_join_matches_names_and_reports_examples(workspace, rng):
    places = make_names(rng, ROW_COUNT)
    fee = make_noise(rng, ROW_COUNT)
    workspace.write("lake/fees.csv", {"name": [f"University of {p}" for p in places], "fee": fee})

    column = assert_recovers_signal(
        workspace, rng, {"school": [f"Univ. of {p}" for p in places]}, fee
    )

    assert column["joins"][0]["kind"] == "fuzzy"
    example = {"left": f"Univ. of {places[0]}", "right": f"University of {places[0]}"}
    assert column["loose_matches"][0] == example


def make_county_codes(rng):
    states = np.sort(rng.choice(np.arange(1, 80), 60, replace=False))
    counties = pd.DataFrame({"state": np.repeat(states, 7)})
    counties["fips"] = [f"{s:02}{2 * (i % 7) + 1:03}" for i, s in enumerate(counties.state)]
    return states, counties


def test_hierarchical_code_joins_parent_code(workspace, rng):
    states, counties = make_county_codes(rng)
    tax = pd.Series(make_noise(rng, 60), states)
    workspace.write("lake/states.csv", {"state_fips": states, "tax": tax})

    column = assert_recovers_signal(
        workspace, rng, {"county_fips": counties.fips}, tax[counties.state]
    )

    assert column["joins"][0]["kind"] == "nested"


def test_hierarchical_code_aggregates_child_codes(workspace, rng):
    states, counties = make_county_codes(rng)
    counties["farms"] = make_noise(rng, len(counties))
    workspace.write("lake/counties.csv", counties[["fips", "farms"]])

    _, values = discover_and_apply(
        workspace, rng, {"state_fips": states}, counties.groupby("state").farms.mean()
    )

    assert np.corrcoef(values, counties.groupby("state").farms.mean())[0, 1] == pytest.approx(1)


def test_partial_target_copy_excludes_its_table(workspace, rng):
    keys, y = make_names(rng, ROW_COUNT), make_noise(rng, ROW_COUNT)
    copy = np.where(np.arange(ROW_COUNT) < 40, y, np.nan)
    workspace.write(
        "lake/old.csv", {"k": keys, "copy": copy, "derived": y + make_noise(rng, ROW_COUNT)}
    )
    workspace.write("table.csv", {"k": keys, "y": y})

    result = workspace.run_json("discover", "table.csv", "--target", "y")

    assert (result["columns"], result["suspects"][0]["column"]) == ([], "copy")


@pytest.mark.parametrize("flags", [(), ("--key", "country"), ("--ignore", "year")])
def test_aggregated_target_copy_is_excluded(workspace, rng, flags):
    rows = make_panel(rng)
    workspace.write("table.csv", rows)
    copy = rows.assign(gdp=1.19 * rows.gdp)
    workspace.write("lake/early.csv", copy[copy.year < 2011])
    workspace.write("lake/last.csv", copy[(copy.year == 2011) | (copy.index < 11)])

    result = workspace.run_json("discover", "table.csv", "--target", "gdp", *flags)

    assert result["columns"] == []
    assert {suspect["table"] for suspect in result["suspects"]} == {"early.csv", "last.csv"}


def test_target_copy_is_excluded_from_forecast_with_coarser_key(workspace, rng):
    rows = make_panel(rng)
    rows["region"] = "Region " + (rows.country.factorize()[0] // 2).astype(str).astype(object)
    workspace.write("table.csv", rows)
    workspace.write("lake/copy.csv", rows.assign(gdp=1.19 * rows.gdp))

    result = workspace.run_json(
        "discover", "table.csv", "--target", "gdp", "--key", "region", "--time", "year"
    )

    assert (result["columns"], result["suspects"][0]["table"]) == ([], "copy.csv")


def test_joins_exact_uses_mean_per_key(workspace, rng):
    lake_table = make_panel(rng)
    workspace.write("lake/gdp.csv", lake_table)
    means = lake_table.groupby("country").gdp.mean()

    column = assert_recovers_signal(
        workspace, rng, {"country": means.index}, means, "--joins", "exact"
    )

    assert column["aggregate"] == "mean"
    assert "try: exact, composite" in workspace.expect_error(
        "discover", "table.csv", "--target", "y", "--joins", "exakt"
    )
