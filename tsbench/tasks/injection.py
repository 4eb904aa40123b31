"""Made-up anomalies, so that detectors can be compared on validation rows that have no labels."""

import numpy as np


def inject(values: np.ndarray, spread: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Disturb about a tenth of the rows in place, in a few channels at a time, and say which rows."""
    rows, channels = values.shape
    labels, longest = np.zeros(rows, bool), max(2, min(100, rows // 5))
    for start in range(0, rows - longest, 5 * longest):
        length = int(random.integers(max(1, longest // 5), longest + 1))
        start += int(random.integers(min(4 * longest, rows - start - length)))
        event = slice(start, start + length)
        chosen = random.choice(channels, random.integers(1, max(1, channels // 3) + 1), replace=False)
        size = random.uniform(1, 3, len(chosen)) * random.choice([-1, 1], len(chosen)) * spread[chosen]
        shapes = (
            np.ones((length, 1)),
            np.linspace(0.3, 1.5, length)[:, None],
            random.normal(size=(length, len(chosen))),
        )
        values[event, chosen] += size * shapes[random.integers(len(shapes))]  # a shift, a drift or noise
        labels[event] = True
    return labels
