"""Runs in the peers' environment: `steps` writes peers.json, and `job` trains and tests one DLinear."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from neuralforecast import NeuralForecast, models
from neuralforecast.losses.pytorch import MSE
from pytorch_lightning import Callback

ROWS, CHANNELS = 14400, 7
COMMON = {"h": 96, "input_size": 96, "loss": MSE(), "logger": False, "enable_progress_bar": False}
UNIVARIATE = {"batch_size": CHANNELS, "windows_batch_size": 32 * CHANNELS}
MULTIVARIATE = {"n_series": CHANNELS, "windows_batch_size": 32}
MODELS = {
    # Its TimesNet reads one channel at a time, so it gets 32 windows in all: the same work as tsbench's 32.
    "timesnet": (models.TimesNet, {"windows_batch_size": 32, "hidden_size": 16, "conv_hidden_size": 32}),
    "dlinear": (models.DLinear, UNIVARIATE),
    "patchtst": (
        models.PatchTST,
        UNIVARIATE | {"hidden_size": 64, "linear_hidden_size": 128, "encoder_layers": 1, "n_heads": 2, "dropout": 0.1},
    ),
    "itransformer": (models.iTransformer, MULTIVARIATE | {"hidden_size": 128, "d_ff": 128, "e_layers": 2}),
    "timemixer": (
        models.TimeMixer,
        MULTIVARIATE | {"d_model": 16, "d_ff": 32, "e_layers": 2, "down_sampling_layers": 3, "channel_independence": 1},
    ),
    "timexer": (models.TimeXer, MULTIVARIATE | {"hidden_size": 64, "d_ff": 128, "e_layers": 1}),
    "nbeats": (
        models.NBEATS,
        UNIVARIATE | {"stack_types": ["identity"], "n_blocks": [4], "mlp_units": [[256, 256]] * 2},
    ),
}


class Stopwatch(Callback):
    ends: list[float] = []  # noqa: RUF012 (shared, as neuralforecast copies its callbacks)

    def on_train_batch_end(self, *_: Any) -> None:
        self.ends.append(time.perf_counter())


def series() -> pd.DataFrame:
    random, hours = np.random.default_rng(0), np.arange(ROWS)
    frames = [
        pd.DataFrame({"unique_id": channel, "ds": pd.date_range("2024", periods=ROWS, freq="h")}).assign(
            y=np.sin(2 * np.pi * hours / 24 + channel) + 0.25 * random.normal(size=ROWS)
        )
        for channel in range(CHANNELS)
    ]
    return pd.concat(frames, ignore_index=True)


def steps() -> None:
    from aeon.classification.convolution_based import MiniRocketClassifier

    seconds, frame = {}, series()
    for name, (model, sizes) in MODELS.items():
        Stopwatch.ends.clear()
        NeuralForecast([model(**COMMON, **sizes, max_steps=8, callbacks=[Stopwatch()])], "h").fit(frame)
        seconds[name] = np.diff(Stopwatch.ends).min()
    cases, labels = np.random.default_rng(0).normal(size=(1000, 3, 48)), np.arange(1000) % 3
    MiniRocketClassifier(n_jobs=-1).fit(cases[:30], labels[:30])  # numba compiles here
    started = time.perf_counter()
    MiniRocketClassifier(n_jobs=-1).fit(cases, labels)
    Path("peers.json").write_text(json.dumps(seconds | {"rocket": time.perf_counter() - started}))


def job() -> None:
    model = models.DLinear(**COMMON, **UNIVARIATE, max_steps=1236, val_check_steps=309, learning_rate=3e-3)
    table = NeuralForecast([model], "h").cross_validation(series(), n_windows=None, val_size=1440, test_size=2880)
    print(np.square(table["DLinear"] - table["y"]).mean())


{"steps": steps, "job": job}[sys.argv[1]]()
