"""Chronos, zero-shot: the median forecast of a pretrained model.

Chronos-2 reads a window's targets together with its past and known covariates. Older weights read each target alone.
Ansari et al., Chronos: Learning the Language of Time Series, TMLR 2024, and Chronos-2, 2025.
"""

import warnings
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

from tsbench.errors import UserError
from tsbench.history import History
from tsbench.models.base import Forecaster
from tsbench.models.layers.products import LARGE_PRODUCT, fast_products
from tsbench.spec import Inputs, Spec

SERIES_AT_ONCE = 64  # targets and covariates; each is padded to the longest of them


@cache
def _pipeline(weights: str) -> Any:
    if not find_spec("chronos"):
        raise UserError("Chronos needs its extra: pip install '.[chronos]' in tsbench's folder.")
    from chronos import BaseChronosPipeline

    try:
        with torch.device("cpu"):  # a model is first built on the meta device, to count its weights
            return BaseChronosPipeline.from_pretrained(weights)
    except (OSError, ValueError) as error:
        raise UserError(
            f"The weights '{weights}' cannot be loaded. Set model.weights to a Chronos model on the Hugging Face "
            "hub, or to a folder that holds one."
        ) from error


class Chronos(Forecaster):
    placed: Tensor

    def __init__(self, spec: Spec, weights: str, context: PositiveInt | None = None) -> None:
        """`context` is how many rows it reads; unset, the look-back."""
        super().__init__(replace(spec, joint=False))  # it takes a path's coordinates for series
        self.weights = weights
        self.context = context or spec.lookback
        self.takes_covariates = type(_pipeline(weights)).__name__ == "Chronos2Pipeline"
        if self.takes_covariates:
            self.reads = ("history", "past", "known")
        # The weights are shared and stay out of the state dict; this follows the model to its device for them.
        self.register_buffer("placed", torch.empty(0), persistent=False)

    def forward(self, inputs: Inputs) -> Tensor:
        if inputs.history is None:  # a path has only its window
            windows = inputs.values.masked_fill(~inputs.observed, torch.nan).cpu().numpy()
            inputs = inputs._replace(history=History.of(list(windows), self.spec.horizon))
        return super().forward(inputs)

    def forecast(self, history: History) -> np.ndarray:
        spec = self.spec
        per_window = spec.channels + len(self._known_columns()) if self.takes_covariates else spec.outputs
        windows = max(1, SERIES_AT_ONCE // per_window)
        by_length = np.argsort(history.lengths, kind="stable")
        forecast = np.empty((len(history), spec.horizon, spec.outputs))
        for first in range(0, len(history), windows):
            some = by_length[first : first + windows]
            forecast[some] = self._forecast_part(history.take(some))
        return forecast

    def _forecast_part(self, history: History) -> np.ndarray:
        outputs, rows = self.spec.outputs, int(np.clip(history.lengths.max(), 1, self.context))
        past = history.last(rows)
        mean, deviation = _moments(past)
        silent = np.isnan(past).all(1, keepdims=True)
        if silent.any():
            mean = np.where(silent, np.nan_to_num(history.last(1, filled=True)), mean)
        past = _standardised(past, mean, deviation)
        if self.takes_covariates:
            known = history.known(np.arange(-rows, self.spec.horizon))
            tasks: list[Any] = [self._with_covariates(*window) for window in zip(past, known, strict=True)]
        else:
            tasks = list(torch.from_numpy(past[..., -outputs:]).mT.flatten(0, 1))
        medians = self._medians(tasks).reshape(-1, outputs, self.spec.horizon).swapaxes(1, 2)
        return mean[..., -outputs:] + deviation[..., -outputs:] * medians

    def _known_columns(self) -> list[int]:
        """Fields of the calendar are left out: the model finds cycles itself, and each costs as much as a target."""
        return [column for column, covariate in enumerate(self.spec.known) if not covariate.period]

    def _with_covariates(self, past: np.ndarray, known: np.ndarray) -> dict[str, Any]:
        """One window [T, C] and its known covariates [T + H, K], as Chronos2Pipeline.predict takes them."""
        rows, covariates = len(past), self.spec.channels - self.spec.outputs
        before = {f"past {column}": past[:, column] for column in range(covariates)}
        ahead = {}
        for column in self._known_columns():
            values = known[:, column]
            if self.spec.known[column].categories:
                values = values.astype(str)  # the library takes text for categories
            else:
                values = _standardised(values[:, None], *_moments(values[:, None]))[:, 0]
            before[f"known {column}"], ahead[f"known {column}"] = values[:rows], values[rows:]
        return {"target": past[:, covariates:].T, "past_covariates": before, "future_covariates": ahead}

    def _medians(self, tasks: list[Any]) -> np.ndarray:
        pipeline, medians = _pipeline(self.weights), []
        pipeline.inner_model.to(self.placed.device)
        # It advises against long horizons at every call, and its data loader draws from torch's random numbers.
        with (
            warnings.catch_warnings(action="ignore"),
            torch.random.fork_rng(devices=[]),
            fast_products(self.placed, LARGE_PRODUCT),
        ):
            for first in range(0, len(tasks), SERIES_AT_ONCE):
                some = tasks[first : first + SERIES_AT_ONCE]
                quantiles, _ = pipeline.predict_quantiles(some, self.spec.horizon, quantile_levels=[0.5])
                medians += [median.flatten() for median in quantiles]
        return torch.stack(medians).float().numpy()


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation [..., 1, C] of [..., T, C]; 0 where there is no value."""
    seen = np.ma.masked_invalid(values)
    return seen.mean(-2, keepdims=True).filled(0), seen.std(-2, keepdims=True).filled(0)


def _standardised(values: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """The model does this too, but in single precision, which loses the changes of a meter at 1e9."""
    return ((values - mean) / np.where(deviation > 0, deviation, 1)).astype(np.float32)
