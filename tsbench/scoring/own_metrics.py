"""Scores by a user's own functions, which get the truth and the predictions as scikit-learn's metrics do."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from tsbench.data.rows import series_at
from tsbench.errors import UserError
from tsbench.scoring.base import Calibration, Scorer
from tsbench.scoring.classification import ClassScorer, probabilities_of
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.forecast import ForecastScorer
from tsbench.scoring.forecasts import forecasts
from tsbench.scoring.imputation import ImputationScorer
from tsbench.scoring.metrics import Scores
from tsbench.scoring.paths import PathScorer, futures_of

OwnMetrics = Mapping[str, Callable[[np.ndarray, np.ndarray], float]]
Pair = tuple[np.ndarray, np.ndarray]  # true and predicted, in the data's units


def own_scores(metrics: OwnMetrics, scorer: Scorer, evaluate: Evaluator, calibration: Calibration) -> Scores:
    """Takes a pass of its own, and holds all that is scored in memory, as a metric need not be a mean."""
    if not metrics:
        return {}
    true, predicted = (np.concatenate(batches) for batches in zip(*_pairs(scorer, evaluate, calibration), strict=True))
    true.flags.writeable = predicted.flags.writeable = False  # the next metric gets them too
    scores = {}
    for name, function in metrics.items():
        value = function(true, predicted)
        if np.ndim(value) or not np.issubdtype(np.asarray(value).dtype, np.number):
            raise UserError(f"metrics.{name} must return one number, and it returned a {type(value).__name__}.")
        scores[name] = float(value)
    return scores


def _pairs(scorer: Scorer, evaluate: Evaluator, calibration: Calibration) -> Iterator[Pair]:
    if isinstance(scorer, ForecastScorer):
        return _forecast_cells(scorer, evaluate, calibration)
    if isinstance(scorer, ImputationScorer):
        return _hidden_cells(scorer, evaluate)
    if isinstance(scorer, PathScorer):
        return _positions(scorer, evaluate)
    if isinstance(scorer, ClassScorer):
        return _classes(scorer, evaluate)
    raise UserError("This task takes no metrics of your own; apply yours to the arrays in the run's folder.")


def _forecast_cells(scorer: ForecastScorer, evaluate: Evaluator, calibration: Calibration) -> Iterator[Pair]:
    windows = scorer.samples
    targets = windows.rows.panel.values[:, -windows.spec.outputs :]
    for forecast in forecasts(evaluate, windows, calibration):
        window, step, channel = forecast.batch.mask.numpy().nonzero()
        rows = windows.host_origins[forecast.batch.rows.numpy()][window] + step
        yield targets[rows, channel], forecast.restored(forecast.point)[window, step, channel]


def _hidden_cells(scorer: ImputationScorer, evaluate: Evaluator) -> Iterator[Pair]:
    windows, panel = scorer.samples, scorer.samples.rows.panel
    for batch, prediction in evaluate(windows):
        ends = windows.origins.cpu().numpy()[batch.rows.numpy()]
        filled = windows.rows.scaler.at(series_at(panel, ends - 1)).restore(prediction.point)
        window, step, channel = batch.mask.numpy().nonzero()
        yield panel.values[ends[window] - windows.spec.lookback + step, channel], filled[window, step, channel]


def _positions(scorer: PathScorer, evaluate: Evaluator) -> Iterator[Pair]:
    windows = scorer.samples
    for batch, prediction in evaluate(windows):
        true = windows.paths(batch.rows).cpu()[:, windows.view.lookback :]
        predicted = futures_of(windows, batch.rows, prediction)[:, 0]
        yield true.numpy() + scorer.centre, predicted.numpy() + scorer.centre


def _classes(scorer: ClassScorer, evaluate: Evaluator) -> Iterator[Pair]:
    named = probabilities_of(evaluate, scorer.samples).argmax(1)
    yield np.array(scorer.samples.labels), np.array(scorer.classes)[named]
