"""The ways of posing a forecast: the general one, and those of the two families of benchmarks."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from tsbench.data import calendar
from tsbench.data.column_roles import Features
from tsbench.data.covariates import Roles
from tsbench.data.intermittence import is_intermittent
from tsbench.data.kinds import Panel
from tsbench.data.rows import ranges
from tsbench.data.scaling import ByNaiveError, Scaling, Standard
from tsbench.data.source import Kind
from tsbench.data.splits import Fold, LastHorizons, by_shares
from tsbench.data.steps import Step
from tsbench.errors import UserError
from tsbench.samples.forecast_windows import ForecastRows, ForecastWindows, RandomCuts, with_targets
from tsbench.spec import Samples, Spec
from tsbench.tasks.base import Protocol, Share

log = logging.getLogger(__name__)
Level = Annotated[float, Field(gt=0, lt=100)]
Loss = Literal["auto", "mse", "mae", "huber", "mase", "smape", "mape", "smape_mase"]


@dataclass(frozen=True)
class Options:
    """The `task` keys of the config. Each preset's YAML file explains its own."""

    preset: Literal["general", "long", "short"] = "general"
    horizon: PositiveInt | None = None
    lookback: PositiveInt | None = None
    features: Features | None = None
    levels: tuple[Level, ...] = (90,)
    backtests: PositiveInt | None = None
    floor: Literal["auto"] | float | None = None
    calibrate: bool = False
    loss: Loss = "auto"
    train_fraction: Share = 1.0
    epoch_windows: PositiveInt | None = None
    usual_lookback: PositiveInt | None = None
    all_arrays: bool = False
    lookback_horizons: PositiveInt = 2
    reach: PositiveFloat | None = None
    centre: bool = True
    protocol: Protocol = "strict"


@dataclass(frozen=True)
class Preset(ABC):
    options: Options

    kinds: ClassVar[tuple[Kind, ...]]  # of a source, in order of preference
    shown: ClassVar[tuple[str, ...]]  # the first one leads
    baselines: ClassVar[tuple[str, ...]] = ("last_value", "seasonal_naive")
    time_features: ClassVar[bool] = True
    shows_padding: ClassVar[bool] = False  # as observed zeros
    validates_on_test: ClassVar[bool] = False

    @abstractmethod
    def horizon(self, panel: Panel, future_rows: int) -> int:
        """Where neither the user nor the data names one."""

    @abstractmethod
    def split(self, panel: Panel, horizon: int) -> Fold: ...

    @abstractmethod
    def lookback(self, panel: Panel, horizon: int, training_rows: int) -> int: ...

    @abstractmethod
    def training_windows(self, rows: ForecastRows, spec: Spec, fold: Fold) -> Samples: ...

    @property
    def overlapping(self) -> bool:
        """Whether a held-out window starts at every row."""
        return False

    @property
    def scaling(self) -> Scaling:
        return Standard()

    def loss(self, panel: Panel, training: np.ndarray, roles: Roles) -> str:
        return "mae" if self.options.loss == "auto" else self.options.loss

    def criterion(self, spec: Spec) -> str:
        """The validation score that compares models."""
        return self.shown[0]

    def notes(self, panel: Panel, training: np.ndarray, spec: Spec) -> list[str]:
        """What a reader of the forecasts must know."""
        return []

    def calendar(self, panel: Panel) -> list[str]:
        """The fields of the date that become known covariates."""
        return []


class General(Preset):
    """Backtests on the last horizons, for any file with a few rows."""

    kinds = ("series", "collection")
    shown = ("mase", "wql", "coverage", "mae_original", "rmse_original", "smape")

    def horizon(self, panel: Panel, future_rows: int) -> int:
        usual = panel.season if panel.season > 1 else 10
        horizon = future_rows or max(1, min(usual, int(panel.lengths.max()) // 4))
        log.info("Forecasting %d steps; task.horizon sets another number.", horizon)
        return horizon

    def split(self, panel: Panel, horizon: int) -> Fold:
        return LastHorizons(horizon, self.options.backtests, None, max(2, horizon))(panel)

    def lookback(self, panel: Panel, horizon: int, training_rows: int) -> int:
        cycles = [cycle for cycle in cycles_of(panel) if cycle <= 200]
        usual = self.options.usual_lookback or max(4 * horizon, 2 * max(panel.season, *cycles, 8))
        # Windows are padded, so short series need not give up their season to leave whole windows to train on.
        room = max((training_rows - horizon) // 2, min(2 * max(panel.season, 4), 2 * training_rows // 3))
        return self.options.lookback or max(2, min(usual, 1024, room))

    def training_windows(self, rows: ForecastRows, spec: Spec, fold: Fold) -> Samples:
        """Every origin with some history behind it, or a fixed random choice of them."""
        warm_up = np.clip((fold.val - fold.start) // 3, 1, spec.lookback)
        origins = with_targets(rows.panel, spec, ranges(fold.start + warm_up, fold.val), fold.val)
        if not len(origins):  # series of one row: windows without a target teach nothing, and do no harm
            origins = fold.val[fold.val > fold.start]
        if len(origins) > (most := self.options.epoch_windows or len(origins)):
            origins = np.sort(np.random.default_rng(0).choice(origins, most, replace=False))
        return ForecastWindows(rows, spec, origins, fold.start, fold.val)

    def loss(self, panel: Panel, training: np.ndarray, roles: Roles) -> str:
        """The median of a slow seller is 0 whatever is planned, so a plan is answered with means."""
        if self.options.loss == "auto" and roles.known and is_intermittent(panel, training, len(roles.targets)):
            return "mse"
        return super().loss(panel, training, roles)

    def criterion(self, spec: Spec) -> str:
        return "mse" if spec.loss == "mse" else "mase"

    def notes(self, panel: Panel, training: np.ndarray, spec: Spec) -> list[str]:
        if self.options.loss != "auto" or not is_intermittent(panel, training, spec.outputs):
            return []
        if spec.loss == "mse":
            return ["Many values are 0, so the forecasts aim at means, which add up; task.loss=mae aims at medians."]
        return ["Many values are 0, so medians add up to less than the totals; task.loss=mse aims at means."]

    def calendar(self, panel: Panel) -> list[str]:
        if panel.times is None:
            return []
        spans = panel.times[panel.bounds[1:] - 1] - panel.times[panel.bounds[:-1]]
        return calendar.cycling_fields(Step.parse(str(panel.step)), spans.max())


class Long(Preset):
    """Time-Series-Library's: 70 / 10 / 20 %, and a forecast from every origin of the test period."""

    kinds = ("series",)
    shown = ("mse", "mae", "rmse", "crps", "coverage", "mae_original", "rmse_original", "mape")

    @property
    def overlapping(self) -> bool:
        return self.options.backtests is None

    def horizon(self, panel: Panel, future_rows: int) -> int:
        return 96

    def split(self, panel: Panel, horizon: int) -> Fold:
        if not self.overlapping:
            return General(self.options).split(panel, horizon)
        fold = by_shares(panel, horizon)
        if (fold.val == fold.start).all():
            raise self._too_short(panel, horizon, self.options.lookback or 2, 0)
        return fold

    def lookback(self, panel: Panel, horizon: int, training_rows: int) -> int:
        usual = self.options.usual_lookback or panel.lookback or max(96, 2 * panel.season)
        room = training_rows - horizon
        lookback = self.options.lookback or max(2, min(usual, max(room // 3, min(2 * panel.season, room // 2))))
        if lookback > room:
            raise self._too_short(panel, horizon, lookback, training_rows)
        if not self.options.lookback and lookback < usual:
            log.info("Look-back %d, to fit %d training rows; task.lookback sets another.", lookback, training_rows)
        return lookback

    def _too_short(self, panel: Panel, horizon: int, lookback: int, training_rows: int) -> UserError:
        needed = max(lookback + 3 * horizon, int(np.ceil((lookback + horizon) / 0.7 / self.options.train_fraction)))
        return UserError(
            f"A look-back of {lookback} and a horizon of {horizon} need a series of about {needed:,} rows, of "
            f"which {lookback + horizon:,} to train on; the longest has {panel.lengths.max():,} and "
            f"{training_rows:,}. Lower task.horizon or task.lookback, or use task=forecast."
        )

    def training_windows(self, rows: ForecastRows, spec: Spec, fold: Fold) -> Samples:
        origins = ranges(fold.start + spec.lookback, fold.val - spec.horizon + 1)
        return ForecastWindows(rows, spec, origins, fold.start, fold.val)


class Short(Preset):
    """The M4 competition's: the last horizon of each of many series."""

    kinds = ("collection",)
    shown = ("smape", "mase", "owa", "crps", "coverage", "mape")
    baselines = ("naive2", "seasonal_naive", "last_value")
    time_features = False

    @property
    def scaling(self) -> Scaling:
        return ByNaiveError(self.options.centre)

    def horizon(self, panel: Panel, future_rows: int) -> int:
        raise UserError("This data names no horizon; set task.horizon.")

    def split(self, panel: Panel, horizon: int) -> Fold:
        return LastHorizons(horizon, self.options.backtests or 1, 1, 2)(panel)

    def lookback(self, panel: Panel, horizon: int, training_rows: int) -> int:
        two_seasons = min(2 * panel.season, training_rows // 2)
        return self.options.lookback or max(self.options.lookback_horizons * horizon, two_seasons)

    def training_windows(self, rows: ForecastRows, spec: Spec, fold: Fold) -> Samples:
        reach = max(1, int((self.options.reach or rows.panel.reach or 10) * spec.horizon))
        return RandomCuts(rows, spec, fold.start, fold.val, reach, self.options.epoch_windows or 1)


class PublishedShort(Short):
    """As Time-Series-Library runs M4."""

    shows_padding = True
    validates_on_test = True

    @property
    def scaling(self) -> Scaling:
        return ByNaiveError(centred=False)

    def split(self, panel: Panel, horizon: int) -> Fold:
        fold = super().split(panel, horizon)
        return Fold(fold.start, fold.test, fold.test, fold.end, fold.apart)

    def loss(self, panel: Panel, training: np.ndarray, roles: Roles) -> str:
        return "smape_published" if self.options.loss == "smape" else super().loss(panel, training, roles)


def preset_for(options: Options) -> Preset:
    if options.preset == "short":
        return PublishedShort(options) if options.protocol == "published" else Short(options)
    return Long(options) if options.preset == "long" else General(options)


def cycles_of(panel: Panel) -> tuple[int, ...]:
    if panel.times is not None and (cycles := Step.parse(str(panel.step)).cycles):
        return cycles
    return (panel.season,) if panel.season > 1 else ()
