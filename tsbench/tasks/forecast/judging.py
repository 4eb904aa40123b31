"""The held-out side of a forecast: its windows, scores, baselines and calibration."""

import logging
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from tsbench.data.kinds import Panel
from tsbench.data.rows import ranges
from tsbench.data.splits import Fold, Part
from tsbench.errors import UserError
from tsbench.learning.conformal import fit_bands
from tsbench.models.base import Estimator
from tsbench.models.estimators.last_value import LastValue
from tsbench.models.estimators.naive2 import Naive2
from tsbench.models.estimators.seasonal_naive import SeasonalNaive
from tsbench.samples.forecast_windows import ForecastRows, HeldOutWindows, with_targets
from tsbench.scoring.base import Calibration
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.forecast import ForecastScorer
from tsbench.scoring.forecasts import forecasts
from tsbench.scoring.metrics import coverage_name
from tsbench.spec import Samples, Spec
from tsbench.tasks import series as shared
from tsbench.tasks.forecast.presets import Options, Preset

log = logging.getLogger(__name__)
BASELINES: dict[str, Callable[[Spec], Estimator]] = {
    "last_value": LastValue,
    "seasonal_naive": SeasonalNaive,
    "naive2": Naive2,
}
CALIBRATION_CELLS = 2**22  # of the windows that bands are fitted to; more would add nothing
LEAST_MATURITY = 0.4  # errors from less of the history than this share overstate those to come


def shown(preset: Preset) -> tuple[str, ...]:
    names: list[str] = []
    for name in preset.shown:
        names += map(coverage_name, preset.options.levels) if name == "coverage" else [name]
    if preset.options.calibrate:
        names += [name for name in ("mase", "wql") if name not in names]
    return tuple(names)


def baselines(preset: Preset, spec: Spec) -> dict[str, Estimator]:
    return {name: BASELINES[name](spec) for name in preset.baselines}


def scorers(
    preset: Preset, rows: ForecastRows, spec: Spec, fold: Fold
) -> tuple[ForecastScorer, ForecastScorer, list[str]]:
    """For validation and for the test, and what a reader of the scores must know."""
    options, wanted = preset.options, shown(preset)
    val_unit, test_unit, notes = shared.units_of_scores(preset.scaling, rows.panel, fold, spec.outputs)
    if (fold.test - fold.start).max() < spec.season:
        notes.append(f"No series has a whole season of {spec.season} rows, so seasonal_naive is partly last_value.")
    if (tested := int((fold.end - fold.test).max())) < spec.horizon:
        notes.append(f"The data is too short to test a whole horizon, so only its first {tested} steps are scored.")
    test_windows, levels = _held_out(preset, rows, spec, fold, "test"), list(options.levels)
    test = ForecastScorer(test_windows, test_unit, wanted, wanted[0], levels, preset.overlapping, options.all_arrays)
    if preset.validates_on_test:
        return test, test, notes
    if preset.overlapping:  # validation runs after every epoch, and has a great many cells
        wanted = tuple(name for name in wanted if name not in ("mae_original", "mape"))
    val_windows = _held_out(preset, rows, spec, fold, "validation")
    return ForecastScorer(val_windows, val_unit, wanted, wanted[0], levels, preset.overlapping), test, notes


def _held_out(preset: Preset, rows: ForecastRows, spec: Spec, fold: Fold, part: Part) -> HeldOutWindows:
    """The look-back has no say in where they start, so that all models are scored on the same targets."""
    panel, (first, end) = rows.panel, fold.span(part)
    shared.require_any(panel, fold.rows(part, panel), part, spec.outputs)
    if preset.overlapping:
        warmed_up = np.where(first > fold.start, first, fold.start + max(spec.horizon, spec.season))
        origins = ranges(warmed_up, end - spec.horizon + 1)
    else:
        warmed_up = np.where(first > fold.start, first, fold.start + spec.horizon)
        origins = with_targets(panel, spec, ranges(warmed_up, end, spec.horizon), end)
    if not len(origins):
        raise UserError(
            f"No series has a history and {spec.horizon} more rows for a {part} window; lower task.horizon."
        )
    return HeldOutWindows(rows, spec, origins, end)


def finishing(options: Options, panel: Panel, fold: Fold, spec: Spec) -> Calibration:
    """The part of the calibration that is the same for every model."""
    calibration: Calibration = {"keeps_constants": True} if options.calibrate else {}
    if options.floor == "auto":
        negative = np.count_nonzero(panel.values[fold.rows("training", panel), -spec.outputs :] < 0, axis=0)
        calibration |= {"floor": [None if below else 0 for below in negative], "floor_is_guess": True}
    elif options.floor is not None:
        calibration |= {"floor": [options.floor] * spec.outputs, "floor_is_guess": False}
    return calibration


def calibrate(with_bands: bool, finished: Calibration, parts: Sequence[Samples], evaluate: Evaluator) -> Calibration:
    if not with_bands:
        return finished
    *earlier, latest = cast(Sequence[HeldOutWindows], parts)
    telling = [windows for windows in earlier if windows.maturity >= LEAST_MATURITY]
    thinned = (windows.thinned(CALIBRATION_CELLS) for windows in (*telling, latest))
    backtests = (forecast for windows in thinned for forecast in forecasts(evaluate, windows, finished))
    return finished | {"bands": fit_bands(backtests).to_state()}
