"""A search's trials, in an Optuna journal in the sweep's folder. Launchers' workers write to it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from tsbench.app.search.space import Point, Space, as_value
from tsbench.files import write_json
from tsbench.scoring.metrics import as_error, metric

TRIALS = "trials"
RANDOM_TRIALS = 8  # before the sampler starts to follow the scores
UNPRUNED_TRIALS = 5
FIRST_EPOCH_TO_PRUNE = 2


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


class Study:
    """Optuna minimises the score as an error. The score itself is kept beside it, as `value`."""

    def __init__(self, sweep: Path, name: str) -> None:
        self.sweep, self.name = sweep, name
        journal = sweep / TRIALS / "optuna.log"
        journal.parent.mkdir(parents=True, exist_ok=True)
        self._storage = JournalStorage(JournalFileBackend(str(journal), JournalFileOpenLock(str(journal))))
        pruner = optuna.pruners.MedianPruner(UNPRUNED_TRIALS, FIRST_EPOCH_TO_PRUNE)
        self._study = optuna.create_study(storage=self._storage, study_name=name, pruner=pruner, load_if_exists=True)

    def trials(self, *states: TrialState) -> list[FrozenTrial]:
        return self._study.get_trials(deepcopy=False, states=states or None)

    def folder(self, number: int) -> str:
        return f"{TRIALS}/{self.name}/{number}"

    @classmethod
    def of_trial(cls, folder: Path) -> tuple[Self, int]:
        """The study and the number of the trial that runs in this folder."""
        return cls(folder.parents[2], folder.parent.name), int(folder.name)

    def reopen(self, number: int) -> optuna.Trial:
        study_id = self._storage.get_study_id_from_name(self.name)
        return optuna.Trial(self._study, self._storage.get_trial_id_from_study_id_trial_number(study_id, number))

    def begin_with(self, point: Point) -> None:
        self._study.enqueue_trial(point)

    def ask(self, space: Space, seed: int) -> optuna.Trial:
        # Seeded by the trial, so that a resumed search goes on as an unbroken one would.
        trial_seed = hash((seed, len(self.trials()))) % 2**32
        self._study.sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=trial_seed)
        trial = self._study.ask()
        space.choose(trial)
        return trial

    def complete(self, trial: optuna.Trial, name: str, value: float) -> None:
        trial.set_user_attr("metric", name)
        trial.set_user_attr("value", value)
        self._study.tell(trial, as_error(name, value))

    def prune(self, trial: optuna.Trial) -> None:
        self._study.tell(trial, state=TrialState.PRUNED)

    def fail(self, trial: optuna.Trial, reason: str) -> None:
        trial.set_user_attr("error", reason)
        self._study.tell(trial, state=TrialState.FAIL)

    def answer_from_earlier(self, trial: optuna.Trial) -> bool:
        """A small space gives the same point again, which would give the same score."""
        for earlier in self.trials(TrialState.COMPLETE):
            if earlier.params == trial.params:
                self.complete(trial, earlier.user_attrs["metric"], earlier.user_attrs["value"])
                return True
        return False

    def best(self) -> FrozenTrial | None:
        return self._study.best_trial if self.trials(TrialState.COMPLETE) else None

    def importances(self) -> dict[str, float]:
        if len({trial.value for trial in self.trials(TrialState.COMPLETE)}) < UNPRUNED_TRIALS:
            return {}
        shares = optuna.importance.get_param_importances(self._study)
        return {key.lstrip("+"): float(share) for key, share in shares.items()}

    def write_summary(self, n_trials: int, winner: str | None = None) -> None:
        """docs/sweeps.md describes the file."""
        best = self.best()
        name = best.user_attrs["metric"] if best else None
        summary = {
            "metric": name,
            "direction": "maximize" if name and metric(name).best == "highest" else "minimize",
            "n_trials": n_trials,
            "best": best.number if best else None,
            "winner": winner,
            "trials": [_describe(trial) for trial in self.trials() if trial.state != TrialState.WAITING],
            "importances": self.importances(),
        }
        write_json(self.sweep / "search.json", summary)


def _describe(trial: FrozenTrial) -> dict[str, Any]:
    return {
        "number": trial.number,
        "state": "failed" if trial.state == TrialState.FAIL else trial.state.name.lower(),
        "value": None if trial.state == TrialState.FAIL else trial.user_attrs.get("value"),
        "params": {key.lstrip("+"): as_value(value) for key, value in trial.params.items()},
        "epochs": trial.last_step or 0,
        "seconds": trial.user_attrs.get("seconds", 0),
        "error": trial.user_attrs.get("error"),
    }
