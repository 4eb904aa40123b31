"""Made-up anomalies, so that detectors can be compared on validation rows that have no labels."""

import numpy as np


def inject(values: np.ndarray, mean: np.ndarray, spread: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Disturb about a tenth of the rows in place, and say which rows.

    Half of the events break the channels' usual relations: a shift, a drift or noise in a few of them. The
    others keep to them: all channels go the way that they go in some other row, but farther.
    """
    rows, channels = values.shape
    labels, longest = np.zeros(rows, bool), max(2, min(100, rows // 5))
    usual = np.nan_to_num(values - mean)
    for start in range(0, rows - longest, 5 * longest):
        length = int(random.integers(max(1, longest // 5), longest + 1))
        start += int(random.integers(min(4 * longest, rows - start - length)))
        event = slice(start, start + length)
        labels[event] = True
        if random.random() < 0.5:
            values[event] += random.uniform(1, 3) * usual[random.integers(rows)]
            continue
        count = random.integers(1, max(1, channels // 3) + 1)
        chosen = random.choice(channels, count, replace=False)
        size = random.uniform(1, 3, count) * random.choice([-1, 1], count) * spread[chosen]
        # A channel that never moves has no scale of its own, and any detector would see it move.
        size[np.ptp(usual[:, chosen], axis=0) == 0] = 0
        shift, drift = np.ones((length, 1)), np.linspace(0.3, 1.5, length)[:, None]
        shapes = shift, drift, random.normal(size=(length, count))
        values[event, chosen] += size * shapes[random.integers(len(shapes))]
        labels[event] = size.any()
    return labels
