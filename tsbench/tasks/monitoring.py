"""The steps of posing anomaly detection: which rows count as normal, which are held out, and whose they are."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tsbench.data.extremes import as_gaps
from tsbench.data.kinds import Panel
from tsbench.data.reading.file import File
from tsbench.data.rows import ranges
from tsbench.data.scaling import Scaler
from tsbench.data.splits import Fold
from tsbench.errors import UserError
from tsbench.models.detection.lone import lone_values
from tsbench.samples.injection import inject
from tsbench.spec import Spec
from tsbench.tasks import series

log = logging.getLogger(__name__)
VALIDATION_SHARE = 0.2
SHOWN = ("vus_pr", "pr_auc", "precision", "recall", "f1", "f1_point_adjusted", "flagged")


class Rules(NamedTuple):
    trains_on_validation: bool
    pools_threshold: bool  # from training and test errors
    end_to_end: bool  # windows at the training stride are judged unmerged
    shown: tuple[str, ...]


RULES = {
    "strict": Rules(False, False, False, SHOWN),
    "published": Rules(True, True, True, ("f1_point_adjusted", *SHOWN[:5])),
}


def last_part_held_out(panel: Panel) -> Fold:
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    return Fold(starts, ends - np.ceil(panel.lengths * VALIDATION_SHARE).astype(int), ends, ends)


def unlabelled(panel: Panel) -> Panel:
    """With gaps where rows are labelled as anomalous."""
    if panel.labels is None:
        return panel
    return replace(panel, values=np.where(panel.labels[:, None], np.nan, panel.values))


def without_lone_values(panel: Panel) -> Panel:
    """A model would learn to reconstruct them, and they would swell the scale. A benchmark is left as published."""
    if panel.origins is None:
        return panel
    lone = np.concatenate([np.column_stack([lone_values(x) for x in panel.values[span].T]) for span in panel.spans()])
    return as_gaps(panel, lone, "Lone extreme values among the normal rows")


def known_series(panel: Panel, scaler: Scaler) -> np.ndarray:
    """For each series, the training series whose scale and threshold it takes."""
    known = {name: index for index, name in enumerate(scaler.ids)}
    if strangers := [name for name in panel.ids if name not in known and len(known) > 1]:
        raise UserError(
            f"Series '{strangers[0]}' was not in training, so its normal behaviour is unknown. "
            f"The run knows: {series.listed(scaler.ids)}."
        )
    return np.array([known.get(name, 0) for name in panel.ids])


def disturbed(panel: Panel, scaler: Scaler, starts: np.ndarray) -> Panel:
    """Validation rows with anomalies: their own where they have labels, else injected ones."""
    if panel.labels is not None and panel.labels[ranges(starts, panel.bounds[1:])].any():
        return panel
    values, labels, random = panel.values.copy(), np.zeros(len(panel.values), bool), np.random.default_rng(0)
    for start, end, mean, spread in zip(starts, panel.bounds[1:], scaler.mean, scaler.std, strict=True):
        labels[start:end] = inject(values[start:end], mean, spread, random)
    return replace(panel, values=values, labels=labels)


def normal_series(panel: Panel, fold: Fold) -> list[np.ndarray]:
    """What a detector learns from. It holds rows out by itself, so it gets those of validation too."""
    values = unlabelled(panel).values
    return [values[start:end] for start, end in zip(fold.start, fold.end, strict=True)]


def window_spec(panel: Panel, fold: Fold, lookback: int | None, train_fraction: float) -> Spec:
    rows = int((fold.val - fold.start).max())
    length = lookback or max(2, min(100, rows // 3))
    if length > rows:
        needed = int(length / (1 - VALIDATION_SHARE) / train_fraction) + 1
        raise UserError(
            f"Windows of {length} rows need {needed} normal rows and the longest series has {panel.lengths.max()}; "
            "lower task.lookback."
        )
    return Spec("window", length, length, len(panel.columns), len(panel.columns))


def announce(spec: Spec, fold: Fold, held_out: Fold, monitored: Panel) -> None:
    sizes = (fold.val - fold.start).sum(), (held_out.end - held_out.val).sum(), len(monitored.values)
    shown = " / ".join(f"{size:,}" for size in sizes)
    log.info("Windows of %d over %s training / validation / test rows.", spec.lookback, shown)


def read_to_score(file: File, layout: dict[str, Any], known: list[str]) -> Panel:
    """A benchmark's series were files, so there a new file's name says which of them it continues."""
    panel = file.panel(file.table(), layout)
    if len(known) == 1 or panel.layout["id"]:
        return panel
    named = [name for name in known if file.path and file.path.with_suffix("").match(name)]
    if not named:
        raise UserError(f"Name the file after the series that it continues: {series.listed(known)}.")
    return replace(panel, ids=named[:1])
