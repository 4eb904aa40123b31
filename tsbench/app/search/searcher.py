"""A search asks Optuna for trials, has the launcher run them, and runs the winner as an ordinary job."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import optuna
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig, OmegaConf
from optuna.distributions import CategoricalDistribution
from optuna.trial import TrialState
from pydantic import NonNegativeInt, PositiveInt

from tsbench.app.config.catalogue import GROUPS
from tsbench.app.config.composition import to_settings
from tsbench.app.config.identity import code_hash, config_hash
from tsbench.app.config.schema import Settings, check, convert, targets
from tsbench.app.parts import source_of
from tsbench.app.search import TRIAL
from tsbench.app.search.space import Point, Space, as_overrides, read_space
from tsbench.app.search.study import Study, quiet_optuna
from tsbench.app.workers import is_lost_worker
from tsbench.errors import UserError
from tsbench.reporting.closing import number
from tsbench.store.folder import RunFolder

log = logging.getLogger(__name__)
FINISHED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
MOST_STARTS = 4  # a trial that takes its process down each time must not hold the search up for ever
HOPELESS = 5  # trials that fail alike before any has worked
SUBMITIT_JOBS = 4


class Searcher:
    def __init__(self, config: DictConfig, frame: Any, loader: ConfigLoader, launcher: Launcher) -> None:
        self.config, self.frame, self.loader, self.launcher = config, frame, loader, launcher
        self.folder = Path(config.hydra.sweep.dir)
        options = config.hydra.sweeper
        self.n_trials = convert("hydra.sweeper.n_trials", options.n_trials, PositiveInt)
        self.seed = convert("hydra.sweeper.seed", options.seed, NonNegativeInt)
        self.n_jobs = convert("hydra.sweeper.n_jobs", options.n_jobs, PositiveInt | None) or self._launchers_jobs()
        convert("hydra.sweeper.prune", options.prune, bool)

    def _launchers_jobs(self) -> int:
        launcher = self.config.hydra.launcher
        if launcher.get("n_jobs"):
            import joblib

            return joblib.effective_n_jobs(launcher.n_jobs)
        return SUBMITIT_JOBS if "submitit_folder" in launcher else 1

    @quiet_optuna()
    def search(self) -> None:
        hydra: Any = OmegaConf.to_container(self.config.hydra)  # unresolved, as an override may hold ${...}
        named = [f"{key}={value}" for key, value in (hydra["sweeper"]["params"] or {}).items()]
        parser = OverridesParser.create(self.loader)
        space = read_space(parser.parse_overrides([*named, *hydra["overrides"]["task"]]))
        name = self._name(space)
        self.folder.mkdir(parents=True, exist_ok=True)
        with RunFolder(self.folder).locked():
            study = Study(self.folder, name)
            self._run_trials(study, space)
            self._test_winner(study, space)

    def _name(self, space: Space) -> str:
        """Trials are pooled only while the space, the other settings, the data and the code stay the same."""
        corner = space.corner()
        points = [corner]
        for key, distribution in space.ranges.items():
            if key in GROUPS and isinstance(distribution, CategoricalDistribution):
                points += [corner | {key: choice} for choice in distribution.choices[1:]]
        variants = [self._settings(space, point) for point in points]
        return config_hash(
            {
                "space": {key: repr(distribution) for key, distribution in space.ranges.items()},
                "configs": [config_hash(settings) for settings in variants],
                "data": source_of(variants[0], self.frame).fingerprint(),
                "code": code_hash(list(targets(variants))),
            }
        )[:8]

    def _settings(self, space: Space, point: Point) -> Settings:
        config = self.loader.load_sweep_config(self.config, _trial_overrides(space, point))
        settings = to_settings(config, config.hydra.runtime.choices)
        with suppress(UserError):  # a trial at this point will say so itself
            settings = check(settings)
        return settings

    def _run_trials(self, study: Study, space: Space) -> None:
        earlier = len(study.trials(*FINISHED))
        if earlier:
            log.info("Resuming the search after %d trials.", earlier)
        elif (self.folder / "search.json").exists() and not study.trials():
            log.info("Starting a new search, as the space, the settings, the data or the code changed.")
        if not study.trials() and (defaults := space.defaults(self.config)):
            study.begin_with(defaults)
        while (left := self.n_trials - len(study.trials(*FINISHED))) > 0:
            if batch := self._next_batch(study, space, min(left, self.n_jobs)):
                self._launch(study, space, batch)
            study.write_summary(self.n_trials)
            _stop_if_hopeless(study, earlier)

    def _next_batch(self, study: Study, space: Space, size: int) -> list[optuna.Trial]:
        """An interrupted trial comes first, and alone, in case it was the cause."""
        for interrupted in study.trials(TrialState.RUNNING):
            trial = study.reopen(interrupted.number)
            if trial.user_attrs.get("starts", 0) >= MOST_STARTS:
                study.fail(trial, f"Its process ended {MOST_STARTS} times. Did it run out of memory?")
                return []
            space.choose(trial)
            return [trial]
        asked = [study.ask(space, self.seed) for _ in range(size)]
        return [trial for trial in asked if not study.answer_from_earlier(trial)]

    def _launch(self, study: Study, space: Space, batch: list[optuna.Trial]) -> None:
        jobs = []
        for trial in batch:
            trial.set_user_attr("starts", trial.user_attrs.get("starts", 0) + 1)
            place = [f"hydra.job.name={TRIAL}", f"hydra.sweep.subdir={study.folder(trial.number)}"]
            jobs.append([*_trial_overrides(space, trial.params), *place])
        try:
            for returned in self.launcher.launch(jobs, initial_job_idx=batch[0].number):
                _ = returned.return_value  # raises what the job raised
        except Exception as error:
            if not is_lost_worker(error):
                raise
            log.warning("The launcher lost a trial: %s", str(error).strip().splitlines()[0])

    def _test_winner(self, study: Study, space: Space) -> None:
        best = study.best()
        if best is None:
            raise UserError(f"No trial finished. The last failed thus: {study.trials()[-1].user_attrs.get('error')}")
        metric, value = best.user_attrs["metric"], number(best.user_attrs["value"])
        chosen = " ".join(as_overrides(best.params))
        log.info("\nTrial %d wins, with validation %s %s: %s\nTesting it.", best.number, metric, value, chosen)
        jobs = [[*space.overrides(best.params), seed] for seed in space.seeds] or [space.overrides(best.params)]
        first, *_ = self.launcher.launch(jobs, initial_job_idx=self.n_trials)
        _ = first.return_value
        winner = Path(cast(DictConfig, first.hydra_cfg).hydra.runtime.output_dir)
        study.write_summary(self.n_trials, winner.name)


def _trial_overrides(space: Space, point: Point) -> list[str]:
    """A published protocol may validate on test data, so it is for the winner alone."""
    return [*space.overrides(point), *space.seeds[:1], "protocol=strict"]


def _stop_if_hopeless(study: Study, earlier: int) -> None:
    errors = [trial.user_attrs["error"] for trial in study.trials(TrialState.FAIL)[earlier:]]
    if study.best() is None and len(errors) >= HOPELESS and len(set(errors)) == 1:
        raise UserError(f"The search stops, as {len(errors)} trials failed alike: {errors[0]}")
