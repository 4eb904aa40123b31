"""Generated daily sales: mostly slow sellers, with promotions known ahead, and items that are new or have stopped."""

import numpy as np
import pandas as pd

WEEK = np.array([0.8, 0.8, 0.9, 1.0, 1.2, 1.5, 0.8])


def retail_sales(items=60, days=300, typical_rate=0.4, seed=0):
    """Columns item, date, promo and sales; and `rate`, the true mean of the sales."""
    random = np.random.default_rng(seed)
    dates = pd.date_range("2023-01-02", periods=days)
    tables = []
    for item in range(items):
        promo = np.repeat(random.random(days) < 0.12, 3)[:days]
        lift = np.where(promo, random.uniform(2, 3), 1)
        rate = typical_rate * random.lognormal(0, 0.9) * WEEK[dates.day_of_week] * lift
        columns = {"item": f"item{item}", "date": dates, "promo": promo.astype(int), "rate": rate}
        table = pd.DataFrame(columns | {"sales": random.poisson(rate)})
        if item % 10 == 8:
            table = table[-random.integers(35, 90) :]
        if item % 20 == 19:
            table = table[: days // 2]
        tables.append(table)
    return pd.concat(tables, ignore_index=True)
