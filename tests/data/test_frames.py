"""Series, polars and Arrow tables go through training and come back as what they were."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tsbench
from tests.helpers import sales, train

TABLE = sales(60)[["date", "sales"]]
NEXT = pd.DataFrame({"date": pd.date_range("2021-03-02", periods=2), "sales": TABLE.sales.iloc[-1]})
FORECAST = "model=last_value task.horizon=2"


def test_tables_come_back_as_the_same_kind_and_their_run_is_evaluated():
    polars = pl.from_pandas(TABLE).with_columns(pl.col("date").dt.date())
    run = train(FORECAST, data=polars.to_arrow())
    for data in (polars, polars.lazy(), polars.to_arrow()):
        answer = run.predict(data)
        assert type(answer) is type(data)
        answer = pa.table(answer.collect() if isinstance(answer, pl.LazyFrame) else answer)
        assert answer["date"].to_pylist() == list(NEXT.date.dt.date)
        assert answer["sales"].to_pylist() == pytest.approx(list(NEXT.sales))
    assert run.evaluate() == pytest.approx(run.result["metrics"]["test"])
    with pytest.raises(tsbench.UserError, match=r"evaluate\(frame\)"):
        tsbench.load(run.path).evaluate()
    with pytest.raises(tsbench.UserError, match="is a list"):
        run.predict([1, 2, 3])


@pytest.mark.parametrize(
    "index",
    [pd.date_range("2021", periods=62, tz="Asia/Tokyo"), pd.period_range("2001", periods=62, freq="M"), range(62)],
    ids=["dates", "periods", "rows"],
)
def test_a_series_is_continued_as_a_series(index):
    series = pd.Series(TABLE.sales.to_numpy(), index[:60])
    answer = train(FORECAST, data=series).predict(series)
    expected = pd.Series(series.iloc[-1], index[60:])
    pd.testing.assert_series_equal(answer, expected, check_freq=False)


def test_a_series_is_filled_as_a_series():
    line = pd.Series(range(100), name="level", dtype=float)
    holed = line.mask(line == 50)
    run = train("task=imputation model=interpolation task.lookback=8", data=holed)
    pd.testing.assert_series_equal(run.predict(holed), line)
    assert run.predict(line.mask(line == 0)).notna().all()
    answer = run.predict(pl.from_pandas(holed))
    assert (answer.name, answer.to_list()) == ("level", pytest.approx(list(line)))
