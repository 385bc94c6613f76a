"""Loads the experiments' input tables from the real lake."""

from pathlib import Path

import numpy as np
import pandas as pd

SAT = "nyc-schools/sat_results.csv"
HAPPINESS = "cocoa/dataset/datasets_894_813759_world_happiness_report_2019.csv"
OTHER_HAPPINESS = ["owid/datasets/*Happiness*", "owid/datasets/Life satisfaction*"]
COUNTIES = "county-elections/2020_US_County_Level_Presidential_Results.csv"
PLAYERS = "baseball/core/People.csv"
CITIES = "plotly/us-cities-top-1k.csv"
SAMPLE_ROW_COUNT = 400  # sampled from each large table


def load_reading_scores(lake: Path, *base_columns: str) -> pd.DataFrame:
    schools = pd.read_csv(lake / SAT, na_values="s")
    return (
        schools[["DBN", *base_columns]]
        .assign(y=schools["SAT Critical Reading Avg. Score"])
        .dropna()
    )


def load_school_classes(lake: Path, *base_columns: str) -> pd.DataFrame:
    schools = load_reading_scores(lake, *base_columns)
    return schools.assign(y=np.where(schools.y > schools.y.median(), "high", "low"))


def load_schools_with_minority_label(lake: Path) -> pd.DataFrame:
    """Label schools by whether their percentage of Black and Hispanic pupils exceeds the median."""
    pupils = pd.read_csv(lake / "nyc-schools/demographics.csv").groupby("DBN").last()
    schools = load_school_classes(lake)
    minority_percent = schools.DBN.map(pupils.black_per + pupils.hispanic_per)
    return schools.assign(
        minority=np.where(minority_percent > minority_percent.median(), "more", "fewer")
    )[minority_percent.notna()]


def load_cities(lake: Path) -> pd.DataFrame:
    """Return the entity table: cities with their full state names."""
    return pd.read_csv(lake / CITIES)[["City", "State"]].reset_index(names="id")


def load_city_state_codes(lake: Path) -> pd.DataFrame:
    """Return the same cities, with only their names and state codes."""
    codes = pd.read_csv(lake / "plotly/2011_us_ag_exports.csv", skipinitialspace=True)
    merged = load_cities(lake).merge(codes, left_on="State", right_on="state")
    return merged[["City", "code"]].rename(columns={"City": "city"})


def load_happiness(lake: Path) -> pd.DataFrame:
    countries = pd.read_csv(lake / HAPPINESS).sort_values("Country or region")
    return countries[["Country or region"]].assign(y=countries["Score"])


def load_key_tables(lake: Path) -> list[pd.DataFrame]:
    """Return schools, countries, counties and baseball players, each with only its key column."""
    counties = pd.read_csv(lake / COUNTIES, dtype=str)[["county_fips"]]
    players = pd.read_csv(lake / PLAYERS, dtype=str)[["playerID"]]
    samples = [table.sample(SAMPLE_ROW_COUNT, random_state=0) for table in (counties, players)]
    return [
        load_reading_scores(lake).drop(columns="y"),
        load_happiness(lake).drop(columns="y"),
        *samples,
    ]
