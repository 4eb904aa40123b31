"""Reads Hydra's range syntax as a space for Optuna to search."""

from dataclasses import dataclass, field
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from omegaconf import DictConfig, OmegaConf
from optuna import Trial
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from tsbench.errors import UserError

Point = dict[str, Any]
Range = CategoricalDistribution | IntDistribution | FloatDistribution
# These change what is scored, so the easiest value would win rather than the best.
SET_THE_PROBLEM = (
    "task",
    "dataset",
    "protocol",
    "trainer.monitor",
    "task.horizon",
    "task.backtests",
    "task.mask_rate",
    "task.val_fraction",
    "dataset.path",
    "dataset.target",
    "dataset.name",
    "dataset.group",
    "dataset.scene",
)


@dataclass
class Space:
    fixed: list[str] = field(default_factory=list)
    ranges: dict[str, Range] = field(default_factory=dict)  # choices are spelled as in an override
    seeds: list[str] = field(default_factory=list)  # not searched: trials use the first, and the winner each

    def overrides(self, point: Point) -> list[str]:
        return [*self.fixed, *as_overrides(point)]

    def choose(self, trial: Trial) -> None:
        """Gives the trial a value for each key that it has none for yet."""
        for key, distribution in self.ranges.items():
            if isinstance(distribution, CategoricalDistribution):
                trial.suggest_categorical(key, distribution.choices)
            elif isinstance(distribution, IntDistribution):
                trial.suggest_int(
                    key, distribution.low, distribution.high, step=distribution.step, log=distribution.log
                )
            else:
                trial.suggest_float(key, distribution.low, distribution.high, log=distribution.log)

    def corner(self) -> Point:
        return {
            key: distribution.choices[0] if isinstance(distribution, CategoricalDistribution) else distribution.low
            for key, distribution in self.ranges.items()
        }

    def defaults(self, config: DictConfig) -> Point | None:
        """The point that a run without a search would use, if the space holds it."""
        point = {}
        for key, distribution in self.ranges.items():
            name = key.lstrip("+")
            default = config.hydra.runtime.choices.get(name) or OmegaConf.select(config, name)
            point[key] = _find(default, distribution)
        return None if None in point.values() else point


def read_space(overrides: list[Override]) -> Space:
    space = Space()
    last_of_each = {override.get_key_element(): override for override in overrides}
    for key, override in last_of_each.items():
        if not override.is_sweep_override():
            space.fixed.append(str(override.input_line))
        elif key == "seed" and override.is_discrete_sweep():
            space.seeds = [f"seed={seed}" for seed in override.sweep_string_iterator()]
        elif key.lstrip("+") in (*SET_THE_PROBLEM, "seed"):
            raise UserError(f"{key} cannot be searched, as its values' scores do not compare. Run a search for each.")
        else:
            try:
                space.ranges[key] = _distribution(override)
            except ValueError as error:
                raise UserError(f"{override.input_line} cannot be searched: {error}") from error
    if not space.ranges:
        raise UserError(
            "There is nothing to search. Add a range, such as model.d_model=16,32 or "
            "'optimizer.lr=tag(log,interval(1e-4,1e-2))'."
        )
    return space


def _distribution(override: Override) -> Range:
    sweep: Any = override.value()
    log = "log" in sweep.tags
    if isinstance(sweep, IntervalSweep):
        assert sweep.start is not None and sweep.end is not None
        if isinstance(sweep.start, int) and isinstance(sweep.end, int):  # int(interval(...)), which leaves out its end
            return IntDistribution(sweep.start, sweep.end - 1, log=log)
        return FloatDistribution(sweep.start, sweep.end, log=log)
    if isinstance(sweep, RangeSweep) and isinstance(steps := sweep.range(), range) and steps:
        low, high = sorted([steps[0], steps[-1]])
        return IntDistribution(low, high, log=log, step=abs(steps.step))
    return CategoricalDistribution(list(override.sweep_string_iterator()))


def _find(value: Any, distribution: Range) -> Any:
    """The value as the distribution spells it, or None if it is not among its values."""
    if isinstance(distribution, CategoricalDistribution):
        return next((choice for choice in distribution.choices if as_value(choice) == value), None)
    if not isinstance(value, int | float):
        return None
    if isinstance(distribution, IntDistribution):
        return value if value in range(distribution.low, distribution.high + 1, distribution.step) else None
    return value if distribution.low <= value <= distribution.high else None


def _spell(value: Any) -> str:
    """Six digits are what is run, so that the printed overrides repeat a trial exactly."""
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def as_overrides(point: Point) -> list[str]:
    return [f"{key}={_spell(value)}" for key, value in point.items()]


def as_value(value: Any) -> Any:
    """What the config gets for one of a point's values."""
    return OverridesParser.create().parse_override(f"key={_spell(value)}").value()
