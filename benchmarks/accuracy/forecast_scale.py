"""`best_forecast` and `predict` on ten thousand daily series of two years, with two known covariates.

python -m benchmarks.accuracy.forecast_scale [SERIES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import command

DAYS, HORIZON = 730, 28
WEEK = np.array([0.8, 0.8, 0.9, 1.0, 1.2, 1.5, 0.8])
TSBENCH = str(Path(sys.executable).with_name("tsbench"))


def shop_sales(series: int) -> tuple[pd.DataFrame, float]:
    """Sales that follow the weekday, a price and promotions, and the true total of the horizon, which is left empty."""
    random, dates = np.random.default_rng(0), pd.date_range("2023-01-02", periods=DAYS + HORIZON)
    shape = (series, len(dates))
    promo = random.random(shape) < 0.1
    price = np.round(10 * random.lognormal(0, 0.1, shape), 2)
    level = random.lognormal(1, 1, (series, 1)) * np.exp(random.normal(0, 0.01, shape).cumsum(1))
    sales = random.poisson(level * WEEK[dates.day_of_week] * (1 + promo) * (10 / price) ** 1.5).astype(float)
    total = float(sales[:, DAYS:].sum())
    sales[:, DAYS:] = np.nan
    keys = {"item": np.repeat(np.arange(series), len(dates)), "date": np.tile(dates, series)}
    return pd.DataFrame(keys | {"price": price.ravel(), "promo": promo.ravel().astype(int), "y": sales.ravel()}), total


def run(series: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        table, total = shop_sales(series)
        table.to_parquet(f"{folder}/sales.parquet")
        del table
        settings = ["experiment=best_forecast", "dataset=file", f"dataset.path={folder}/sales.parquet"]
        training = command([TSBENCH, *settings, "dataset.id=item", f"hydra.run.dir={folder}/run"])
        predicting = command([TSBENCH, "predict", f"{folder}/run", f"{folder}/sales.parquet", "-o", f"{folder}/y.csv"])
        forecast = pd.read_csv(f"{folder}/y.csv")["y"].sum()
    print(f"| {series:,} daily series, horizon {HORIZON} | seconds | peak MiB |\n|---|---|---|")
    for name, (seconds, mib) in {"backtest and refit": training, "predict": predicting}.items():
        print(f"| {name} | {seconds:.0f} | {mib:.0f} |")
    print(f"\nThe forecasts add up to {forecast / total:.1%} of the true total.")


if __name__ == "__main__":
    run(*map(int, sys.argv[1:]))
