"""Builds the input table of each held-out task from the benchmark lake."""

from pathlib import Path

import numpy as np
import pandas as pd

SEATTLE = "seattle-weather/SeattleWeather.csv"
RAPTOR = "fivethirtyeight/nba-raptor/historical_RAPTOR_by_player.csv"
LOANS = "czech-bank/data/loan.csv"
CHARGES = "plotly/dash-sample-apps/dash-medical-provider-charges/data"
STORES = "plotly/1962_2006_walmart_store_openings.csv"
JOBS = "fivethirtyeight/male-flight-attendants/male-flight-attendants.tsv"
DISTRICTS = "fivethirtyeight/district-urbanization-index-2022/urbanization-index-2022.csv"
REVIEWS = "fivethirtyeight/fandango/fandango_score_comparison.csv"

TREATMENT_COUNT = 60  # few enough for a model to take as categories


def make_seattle_tomorrow(lake: Path) -> pd.DataFrame:
    days = pd.read_csv(lake / SEATTLE, parse_dates=["DATE"])
    today = days["DATE"] - pd.Timedelta(days=1)
    return pd.DataFrame({"date": today, "month": today.dt.month, "high_tomorrow": days["TMAX"]})


def make_covid_next_week(lake: Path) -> pd.DataFrame:
    wide = pd.read_csv(lake / "nyc-health/trends/caserate-by-modzcta.csv", index_col="week_ending")
    rates = wide.filter(regex=r"_\d{5}$").melt(ignore_index=False).reset_index()
    rates = rates[rates["value"] > 0]
    table = pd.DataFrame(
        {
            "zip": rates["variable"].str.removeprefix("CASERATE_"),
            "date": pd.to_datetime(rates["week_ending"], format="%m/%d/%Y") - pd.Timedelta(days=7),
            "log10_rate_next_week": np.log10(rates["value"]).round(4),
        }
    )
    # Outside these years many rates are withheld as too small, and undated snapshots overlap.
    return table[table["date"].between("2020-12-01", "2022-12-31")]


def make_nba_next_season(lake: Path) -> pd.DataFrame:
    seasons = pd.read_csv(lake / RAPTOR)
    next_seasons = seasons[["player_id"]].assign(
        season=seasons["season"] - 1, wins_next_season=seasons["war_total"].round(2)
    )
    return seasons[["player_id", "player_name", "season"]].merge(next_seasons)


def make_europe_unemployment(lake: Path) -> pd.DataFrame:
    months = pd.read_csv(lake / "plotly/unemployment_data_europe_oecd.csv")
    months = months[~months["LOCATION"].isin(["EA19", "OECD"])]
    # In mid-month the latest finished figure is the previous month's.
    prediction_date = pd.to_datetime(months["TIME"] + "-15") - pd.DateOffset(months=6)
    return pd.DataFrame(
        {
            "country": months["LOCATION"],
            "date": prediction_date,
            "rate_in_six_months": months["Value"],
        }
    )


def make_loan_default(lake: Path) -> pd.DataFrame:
    loans = pd.read_csv(lake / LOANS, sep=";")
    outcomes = {"A": "paid", "B": "default", "C": "paid", "D": "default"}
    return loans[["account_id", "amount", "duration"]].assign(outcome=loans["status"].map(outcomes))


def make_hospital_charges(lake: Path) -> pd.DataFrame:
    states = sorted((lake / CHARGES / "processed").glob("*.csv"))
    bills = pd.concat(map(pd.read_csv, states), ignore_index=True)
    counts = bills.groupby("DRG Definition").size()
    bills = bills[bills["DRG Definition"].isin(counts.nlargest(TREATMENT_COUNT).index)]
    return pd.DataFrame(
        {
            "provider": bills["Provider Id"].astype(str).str.zfill(6),
            "zip": bills["Provider Zip Code"].astype(str).str.zfill(5),
            "treatment": bills["DRG Definition"],
            "log10_charge": np.log10(bills["Average Covered Charges"]).round(4),
        }
    )


def make_store_format(lake: Path) -> pd.DataFrame:
    names = {
        "LAT": "latitude",
        "LON": "longitude",
        "STRSTATE": "state",
        "YEAR": "opened",
        "type_store": "format",
    }
    return pd.read_csv(lake / STORES)[list(names)].rename(columns=names)


def make_occupation_men(lake: Path) -> pd.DataFrame:
    return pd.read_csv(lake / JOBS, sep="\t").set_axis(["job", "percent_men"], axis="columns")


def make_district_density(lake: Path) -> pd.DataFrame:
    districts = pd.read_csv(lake / DISTRICTS)
    # Where a state is one district, the state's own index, which the lake has, is the target.
    districts = districts[districts.duplicated("state", keep=False)]
    return pd.DataFrame({"district": districts["stcd"], "density": districts["grouping"]})


def make_film_reviews(lake: Path) -> pd.DataFrame:
    films = pd.read_csv(lake / REVIEWS)
    return pd.DataFrame({"film": films["FILM"], "metascore": films["Metacritic"]})
