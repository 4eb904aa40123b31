"""Runs in the peers' environment. It reads a list of jobs from jobs.json and writes their times to seconds.json."""

import json
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

LOOKBACK, WARM_UP_STEPS = 96, 2


def forecaster(name: str, sizes: dict[str, Any], channels: int, batch: int, **options: Any) -> Any:
    """neuralforecast's model at the sizes of tsbench's, on batches of as many windows and channels."""
    from neuralforecast import NeuralForecast, models
    from neuralforecast.losses.pytorch import MSE

    width, inner, layers, heads = (sizes.get(key) for key in ("d_model", "d_ff", "layers", "heads"))
    apart = {"batch_size": channels, "windows_batch_size": batch * channels}
    together = {"n_series": channels, "batch_size": channels, "windows_batch_size": batch, "d_ff": inner}
    attending = {"hidden_size": width, "n_heads": heads, "dropout": sizes.get("dropout")}
    match name:
        case "timesnet":
            model, given = models.TimesNet, apart | {"hidden_size": width, "conv_hidden_size": inner}
        case "dlinear":
            model, given = models.DLinear, apart
        case "patchtst":
            given = apart | attending | {"linear_hidden_size": inner, "encoder_layers": layers}
            model, given = models.PatchTST, given | {"attn_dropout": sizes["dropout"]}
        case "itransformer":
            model, given = models.iTransformer, together | attending | {"e_layers": layers}
        case "timexer":
            model, given = models.TimeXer, together | attending | {"e_layers": layers}
        case "timemixer":
            given = together | {"d_model": width, "e_layers": layers, "channel_independence": 1}
            model, given = models.TimeMixer, given | {"down_sampling_layers": sizes["halvings"]}
        case "nbeats":
            given = apart | {"stack_types": ["identity"], "n_blocks": [sizes["blocks"]]}
            model, given = models.NBEATS, given | {"mlp_units": [[width, width]] * (layers - 1)}
    quiet = {"logger": False, "enable_progress_bar": False}
    return NeuralForecast([model(input_size=LOOKBACK, loss=MSE(), **given, **quiet, **options)], "h")


def long_table(values: np.ndarray) -> pd.DataFrame:
    wide = pd.DataFrame(values).assign(ds=pd.date_range("2024", periods=len(values), freq="h"))
    return wide.melt("ds", var_name="unique_id", value_name="y").astype({"unique_id": int})


def training_steps(rows: int, channels: int, horizon: int, steps: int, **model: Any) -> float:
    """The median step, with the drawing of its batch, times their number."""
    from pytorch_lightning import Callback

    ends = []

    class Stopwatch(Callback):
        def on_train_batch_end(self, *_: Any) -> None:
            ends.append(time.perf_counter())

    options = {"h": horizon, "max_steps": WARM_UP_STEPS + steps, "callbacks": [Stopwatch()]}
    forecaster(channels=channels, **model, **options).fit(long_table(np.load("values.npy")[:rows, :channels]))
    return steps * float(np.median([end - start for start, end in pairwise(ends[WARM_UP_STEPS - 1 :])]))


def dlinear_job(path: str, epochs: int) -> float:
    """ETTh1 as tsbench runs it: the same split, scaling, steps, validations and test windows."""
    values = pd.read_csv(path, index_col=0).to_numpy()[:14400]
    values = (values - values[:8640].mean(0)) / values[:8640].std(0)
    model = forecaster("dlinear", {}, 7, 32, h=96, max_steps=265 * epochs, val_check_steps=265)
    table = model.cross_validation(long_table(values), n_windows=None, val_size=2880, test_size=2880)
    return float(np.square(table["DLinear"] - table["y"]).mean())


def imputation_epoch(windows: int, batch: int, sizes: dict[str, Any]) -> float:
    from pypots.imputation import TimesNet

    values = np.lib.stride_tricks.sliding_window_view(np.load("values.npy"), LOOKBACK, 0)[:windows].swapaxes(1, 2)
    shape = (sizes[key] for key in ("layers", "top_k", "d_model", "d_ff", "kernels"))
    model = TimesNet(*values.shape[1:], *shape, apply_nonstationary_norm=True, batch_size=batch, epochs=1)
    model.fit({"X": values})  # the periods settle
    started = time.perf_counter()
    model.fit({"X": values})
    return time.perf_counter() - started


def minirocket(cases: int, channels: int, length: int, features: int) -> float:
    """Fit, and predict as many cases again."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    values, labels = np.random.default_rng(0).normal(size=(cases, channels, length)), np.arange(cases) % 3
    MiniRocketClassifier(n_jobs=-1).fit(values[:30], labels[:30]).predict(values[:30])  # numba compiles here
    started = time.perf_counter()
    MiniRocketClassifier(features, n_jobs=-1).fit(values, labels).predict(values)
    return time.perf_counter() - started


JOBS = {job.__name__: job for job in (training_steps, dlinear_job, imputation_epoch, minirocket)}
jobs = json.loads(Path("jobs.json").read_text())
Path("seconds.json").write_text(json.dumps([JOBS[job.pop("job")](**job) for job in jobs]))
