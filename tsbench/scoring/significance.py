"""Whether a gap between two models is more than chance."""

import math

import numpy as np

DRAWS = 2000
FEWEST_BLOCKS = 3
FEWEST_WINDOWS = 6  # five fall all to one side by chance more often than once in twenty


def paired_p_value(first: np.ndarray, second: np.ndarray, overlap: int) -> float | None:
    """The two-sided p-value of the hypothesis that two models score the same on average, or None for too few windows.

    `first` and `second` hold each test window's score in order of series and time, and NaN where it has none. Runs of
    `overlap` neighbouring windows share targets, so their errors go together. This is a studentised circular block
    bootstrap: it resamples whole blocks of windows, and divides each resample's mean by that resample's own error.
    """
    gaps = np.asarray(first, float) - np.asarray(second, float)
    gaps = gaps[np.isfinite(gaps)]
    # Blocks no longer than the overlap would cut a third of the dependence away, and find gaps where there are none.
    length = max(2 * overlap - 1, round(len(gaps) ** (1 / 3)), 1)
    count = len(gaps) // length
    if count < FEWEST_BLOCKS or len(gaps) < FEWEST_WINDOWS:
        return None

    block_means = _circular_means(gaps - gaps.mean(), length)
    standard_error = math.sqrt(block_means.var() * length / (len(gaps) - length))
    resamples = np.random.default_rng(0).choice(block_means, (DRAWS, count))
    resampled_errors = resamples.std(axis=1, ddof=1) / math.sqrt(count)
    # The t statistics are compared cross-multiplied, as an error is zero when most windows score the same.
    more_extreme = np.abs(resamples.mean(axis=1)) * standard_error > abs(gaps.mean()) * resampled_errors
    p_value = (1 + int(more_extreme.sum())) / (1 + DRAWS)
    # However alike their gaps, a few windows can all fall to one side by chance.
    all_to_one_side = min(2.0 ** (1 - int(np.count_nonzero(gaps))), 1.0)
    return max(p_value, all_to_one_side)


def _circular_means(values: np.ndarray, length: int) -> np.ndarray:
    """The mean of the block that starts at each value, the last ones wrapping round."""
    sums = np.cumsum(np.concatenate([[0], values, values[: length - 1]]))
    return (sums[length:] - sums[:-length]) / length


def seeds_p_value(first: np.ndarray, second: np.ndarray) -> float | None:
    """Welch's t-test on two models' scores over seeds, or None without two seeds of each and some spread."""
    if min(len(first), len(second)) < 2 or not np.ptp(first) + np.ptp(second) > 0:
        return None
    from scipy.stats import ttest_ind_from_stats  # slow to import

    def summary(scores: np.ndarray) -> tuple[float, float, int]:
        return scores.mean(), scores.std(ddof=1), len(scores)

    return float(ttest_ind_from_stats(*summary(first), *summary(second), equal_var=False).pvalue)
