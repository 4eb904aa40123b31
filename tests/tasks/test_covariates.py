"""Past, known and static covariates, from the file to the forecast."""

import json

import numpy as np
import pandas as pd
import pytest

import tsbench
from tests.helpers import sales, train
from tsbench.errors import UserError

BRIEF = "task=forecast task.horizon=7 optimizer.lr=2e-2 trainer.epochs=3 trainer.refit=false scheduler=cosine"
SMALL = "model.d_model=8 model.d_ff=8 model.layers=1"


def promoted(rows=300):
    """A promotion adds 50, on days that cannot be foreseen. The last week is planned and has no sales yet."""
    random = np.random.default_rng(0)
    promo = random.random(rows) < 0.3
    promo[-7:] = [0, 1, 0, 0, 1, 1, 0]
    table = pd.DataFrame({"ds": pd.date_range("2022-01-01", periods=rows), "promo": promo.astype(int)})
    table["y"] = np.where(table.index < rows - 7, 100 + 50 * promo + random.normal(size=rows), np.nan)
    return table


def roles_of(run):
    roles = json.loads((run.path / "task.json").read_text())["state"]["roles"]
    return [roles[role] for role in ("targets", "past", "known", "static")]


@pytest.mark.parametrize("model", ["dlinear", "nbeats model.d_model=8", f"transformer {SMALL} head=gaussian"])
def test_every_network_uses_what_is_known_in_advance(model):
    table = promoted()
    answer = train(f"{BRIEF} model={model}", data=table).predict(table)
    assert list(answer.ds) == list(table.ds[-7:])
    np.testing.assert_allclose(answer.y, 100 + 50 * table.promo[-7:], atol=10)


def test_text_is_categorical_whichever_values_a_later_file_has(cli, warnings):
    table = promoted()
    table["promo"] = table.promo.map({0: "regular", 1: "flyer"})
    table.to_csv("sales.csv", index=False)
    cli(f"{BRIEF} model=dlinear dataset=file dataset.path=sales.csv plots=false hydra.run.dir=run")
    table[:-7].to_csv("history.csv", index=False)
    plan = table[-7:][["ds", "promo"]]
    plan.assign(promo=["app", *plan.promo[1:]]).to_csv("plan.csv", index=False)
    cli("predict run history.csv --future plan.csv -o next.csv")
    assert "never saw these values of 'promo'" in warnings[-1]
    np.testing.assert_allclose(pd.read_csv("next.csv").y[1:], np.where(plan.promo == "flyer", 150, 100)[1:], atol=10)


def test_missing_known_values_are_named_with_their_dates():
    table = promoted()
    run = train("task=forecast task.horizon=7 model=last_value", data=table)
    with pytest.raises(tsbench.UserError, match=r"'promo' .* no value for 2022-10-26, 2022-10-27\."):
        run.predict(table[:-2])


def test_a_known_covariate_with_scattered_gaps_is_a_warning(warnings):
    table = promoted(100).astype({"promo": float})
    table.loc[[20, 95], "promo"] = np.nan
    run = train(f"{BRIEF} model=ridge", data=table)
    assert run.predict(table).y.notna().all()
    assert "'promo' has gaps, in the past and for 2022-04-06" in warnings[-1]
    with pytest.raises(UserError, match="has no value"):
        run.predict(table.assign(promo=table.promo[:93]))


def test_a_static_covariate_tells_a_network_where_a_series_goes():
    """Stock rises or falls after a flat start, which alone cannot tell the two kinds apart."""
    random, step = np.random.default_rng(0), np.arange(40)
    tables = [
        pd.DataFrame({"id": f"s{i}", "t": step, "kind": ["up", "down"][i % 2]}).assign(
            y=100 + (-1) ** i * (step - random.integers(5, 20)).clip(0) + random.normal(0, 0.1, 40)
        )
        for i in range(30)
    ]
    table = pd.concat(tables, ignore_index=True)
    run = train(f"{BRIEF} model=dlinear", data=table)
    assert roles_of(run) == [["y"], [], [], ["kind"]]
    start = table.query("id == 's0' and t < 4")
    rising, falling = (run.predict(start.assign(kind=kind)).y.iloc[-1] for kind in ("up", "down"))
    assert rising > falling + 0.5


def test_public_holidays_are_known_for_the_horizon():
    import holidays

    dates = pd.date_range("2019-01-01", "2023-04-30")
    closed = dates.isin(pd.to_datetime(list(holidays.country_holidays("DE", years=range(2019, 2024)))))
    table = pd.DataFrame(
        {"ds": dates, "y": np.where(closed, 10, 100) + np.random.default_rng(0).normal(size=len(dates))}
    )
    answer = train(f"{BRIEF} model=dlinear dataset.holidays=DE task.loss=mse", data=table).predict(table)
    assert answer.y[0] < 50 < answer.y[1:].min()  # the first of May
    with pytest.raises(tsbench.UserError, match="no known country"):
        train(f"{BRIEF} model=dlinear dataset.holidays=Germania", data=table)


def test_a_past_covariate_counts_up_to_the_origin_and_not_after():
    table = sales(200).assign(sales=lambda t: t.sales[:193])
    run = train(f"{BRIEF} model=timexer {SMALL} dataset.target=sales dataset.known=[]", data=table)
    assert roles_of(run) == [["sales"], ["visits"], [], []]
    answer = run.predict(table)
    pd.testing.assert_frame_equal(run.predict(table.assign(visits=table.visits.mask(table.index > 192, 999))), answer)
    assert not run.predict(table.assign(visits=table.visits.mask(table.index == 192, 0))).equals(answer)


@pytest.mark.parametrize("model", ["dlinear", f"patchtst {SMALL}", "last_value"])
def test_a_model_that_ignores_a_covariate_says_so_once(model, capsys):
    line = f"task.horizon=3 dataset.target=sales trainer.epochs=1 trainer.min_epoch_steps=1 model={model}"
    assert "ignores the past covariates (visits)" in train(line, data=sales(100)).result["notes"][0]
    assert "".join(capsys.readouterr()).count("ignores") == 1


def test_a_model_that_ignores_neighbours_says_so():
    line = "task=trajectory dataset.rows=200 task.neighbours=2 trainer.epochs=1 model="
    assert "ignores the neighbours" in train(f"{line}dlinear").result["notes"][0]
    assert train(f"{line}mlp model.d_model=8").result["notes"] == []


def test_roles_follow_from_the_file():
    table = pd.concat([promoted(60).assign(shop=name, area=area) for name, area in (("a", 50), ("b", 80))])
    table["visits"] = table.y.round() * 3
    table["country"] = "DE"
    line = "task=forecast task.horizon=7 model=last_value"
    assert roles_of(train(line, data=table)) == [["y"], ["visits"], ["promo"], ["area"]]
    unnamed = table.rename(columns={"y": "units"})
    assert roles_of(train(line, data=unnamed)) == [["units", "visits"], [], ["promo"], ["area"]]
    with pytest.raises(tsbench.UserError, match="'promo' changes within a series"):
        train(f"{line} dataset.static=promo", data=table)
