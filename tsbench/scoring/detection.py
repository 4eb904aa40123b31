"""Scores of an anomaly detector against labels."""

import numpy as np

from tsbench.scoring.metrics import Scores

THRESHOLDS = 250


def events(flags: np.ndarray) -> np.ndarray:
    """[n, 2] starts and ends, exclusive, of the runs of true."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def precision_recall_f1(labels: np.ndarray, flags: np.ndarray) -> tuple[float, float, float]:
    """Each is 0 where it would be 0 / 0."""
    hits, flagged, labelled = int((labels & flags).sum()), int(flags.sum()), int(labels.sum())
    return hits / max(flagged, 1), hits / max(labelled, 1), 2 * hits / max(flagged + labelled, 1)


def point_adjust(labels: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Flag the whole of each labelled event that holds a flag."""
    event = np.cumsum(np.diff(labels, prepend=False) & labels) * labels
    return flags | (labels & np.isin(event, event[labels & flags]))


def average_precision(labels: np.ndarray, scores: np.ndarray) -> float:
    """The mean, over the labelled steps, of the precision of flagging all that scores as high."""
    scores = np.nan_to_num(scores)
    ranked, labelled = np.sort(scores), np.sort(scores[labels])
    hits = len(labelled) - np.searchsorted(labelled, labelled)
    flagged = len(ranked) - np.searchsorted(ranked, labelled)
    return float((hits / flagged).sum() / max(len(labelled), 1))


def vus_pr(labels: np.ndarray, scores: np.ndarray, window: int) -> float:
    """Volume under the range precision-recall surface (Paparrizos et al. 2022), as TSB-AD computes it.

    It is the mean, over buffers of 0 to `window` steps around each event, of an average precision in which a
    flag in the buffer counts in part, and recall is multiplied by the share of events found.
    """
    length = len(scores)
    thresholds = np.sort(scores)[::-1][np.linspace(0, length - 1, THRESHOLDS).astype(int)]
    level = np.searchsorted(-thresholds, -scores)  # the first threshold that flags each step

    def reached(levels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(levels, weights, THRESHOLDS).cumsum()

    flagged, inside, (starts, ends) = reached(level), reached(level[labels]), events(labels).T
    padded, areas = np.append(level, 0), []
    for buffer in range(window + 1):
        distance = np.arange(1, buffer // 2 + 1)
        near = np.concatenate([starts[:, None] - distance, ends[:, None] - 1 + distance])
        worth = np.broadcast_to(np.sqrt(1 - distance / max(1, buffer)), near.shape)
        valid = (near >= 0) & (near < length)
        steps, which = np.unique(near[valid], return_inverse=True)
        partial = reached(level[steps], np.minimum(1, np.bincount(which, worth[valid])) * ~labels[steps])
        low, high = np.maximum(starts - buffer // 2, 0), np.minimum(ends + buffer // 2, length)
        apart = high[:-1] <= low[1:]
        merged = np.column_stack([low[np.r_[True, apart]], high[np.r_[apart, True]]])
        found = reached(np.minimum.reduceat(padded, merged.ravel())[::2]) / len(merged)
        recall = np.minimum(1, (inside + partial) / (labels.sum() + partial / 2)) * found
        areas.append((np.diff(recall, prepend=0) * (inside + partial) / flagged).sum())
    return float(np.mean(areas))


def detection_scores(
    labels: list[np.ndarray],
    scores: list[np.ndarray],
    limits: np.ndarray | list[np.ndarray],
    window: int,
    deciding: list[np.ndarray] | None = None,
) -> Scores:
    """Of several series. Flags are counted over all of them, so that a false alarm counts wherever it is. Rankings
    can only be judged within a series that has an anomaly, and are averaged over those.

    A row is flagged where its score, or its `deciding` score, is above its series' limit or its own.
    """
    flags = [each > limit for each, limit in zip(deciding or scores, limits, strict=True)]
    adjusted = [point_adjust(truth, flagged) for truth, flagged in zip(labels, flags, strict=True)]
    ranked = [(truth, np.nan_to_num(own)) for truth, own in zip(labels, scores, strict=True) if truth.any()]
    precision, recall, f1 = precision_recall_f1(np.concatenate(labels), np.concatenate(flags))
    return {
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "pr_auc": float(np.mean([average_precision(truth, own) for truth, own in ranked])),
        "vus_pr": float(np.mean([vus_pr(truth, own, window) for truth, own in ranked])),
        "f1_point_adjusted": precision_recall_f1(np.concatenate(labels), np.concatenate(adjusted))[2],
    }
