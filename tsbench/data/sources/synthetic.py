"""Seeded, made-up data for every task, so that everything runs offline."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from tsbench.data.kinds import Cases, CaseSplits, Monitoring, Panel, Recording, Scenes
from tsbench.data.limits import check_shape
from tsbench.data.source import Source


@dataclass(frozen=True)
class Synthetic(Source):
    rows: PositiveInt = 3000
    channels: PositiveInt = 3
    seed: NonNegativeInt = 0

    synthetic = True

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    def _random(self) -> np.random.Generator:
        check_shape("dataset=synthetic", self.rows, self.channels)
        return np.random.default_rng(self.seed)

    @property
    def _columns(self) -> list[str]:
        return [f"signal_{index + 1}" for index in range(self.channels)]

    def series(self) -> Panel:
        """Hourly: a daily cycle, a weekly one, a slow drift and noise."""
        random, hours = self._random(), np.arange(self.rows)[:, None]
        values = 10 + 0.25 * random.normal(size=(self.rows, self.channels))
        for period, size in ((24, 1.0), (12, 0.4), (168, 0.6), (1500, 0.4)):
            values += size * np.sin(2 * np.pi * (hours / period + random.random(self.channels)))
        times = pd.date_range("2024-01-01", periods=self.rows, freq="h")
        layout = {"time": ["date"], "id": [], "columns": self._columns}
        return Panel.of({"": values}, self._columns, times=times, step="1h", season=24, layout=layout)

    def collection(self) -> Panel:
        """Monthly series of unequal length: a level, growth, a season and noise."""
        random, series = self._random(), {}
        for index in range(max(1, self.rows // 15)):
            months = np.arange(random.integers(48, 120))
            season = random.uniform(0.05, 0.3) * np.sin(2 * np.pi * (months / 12 + random.random()))
            noise = 0.02 * random.normal(size=len(months))
            series[f"S{index:03}"] = random.uniform(50, 5000) * np.exp(random.normal(0, 0.01) * months + season + noise)
        layout = {"time": [], "id": ["unique_id"], "columns": ["y"]}
        return Panel.of(series, ["y"], season=12, horizon=12, layout=layout)

    def monitoring(self) -> Monitoring:
        """The hourly series, with bursts of noise and spikes in its second half."""
        panel, random = self.series(), self._random()
        labels, half = np.zeros(self.rows, bool), self.rows // 2
        for start in range(half + 60, self.rows - 30, 170):
            event = slice(start, start + random.integers(4, 25))
            labels[event] = True
            panel.values[event, random.integers(self.channels)] += 3 * random.normal(size=labels[event].shape)
        late = np.arange(self.rows) >= half
        return Monitoring(panel.with_rows(~late), replace(panel, labels=labels).with_rows(late))

    def cases(self) -> CaseSplits:
        """Waves of three speeds and unequal lengths."""
        random, periods = self._random(), {"slow": 24, "medium": 12, "fast": 7}

        def draw(count: int) -> Cases:
            labels, cases = [list(periods)[index % 3] for index in range(count)], {}
            for index, label in enumerate(labels):
                steps = np.arange(random.integers(36, 49))[:, None]
                wave = np.sin(2 * np.pi * (steps / periods[label] + random.random(self.channels)))
                cases[str(index)] = wave + 0.5 * random.normal(size=wave.shape)
            layout = {"time": [], "id": ["case"], "columns": self._columns}
            return Cases(Panel.of(cases, self._columns, layout=layout), labels)

        return CaseSplits(draw(max(3, self.rows // 15)), draw(max(3, self.rows // 30)))

    def scenes(self) -> Scenes:
        """Walkers who keep to gentle curves."""
        random = self._random()

        def record(name: str, people: int) -> Recording:
            steps = np.arange(40)
            heading = random.uniform(0, 2 * np.pi, (people, 1)) + random.normal(0, 0.05, (people, 1)) * steps
            strides = random.uniform(0.3, 0.7, (people, 1, 1)) * np.stack([np.cos(heading), np.sin(heading)], -1)
            paths = random.uniform(0, 15, (people, 1, 2)) + strides.cumsum(1) + random.normal(0, 0.01, strides.shape)
            frames = 10.0 * (3 * np.arange(people)[:, None] + steps)
            owners = np.repeat(np.arange(people), len(steps))
            return Recording(name, frames.ravel(), owners, paths.reshape(-1, 2), 10.0, list(map(str, range(people))))

        return Scenes(*([record("synthetic", max(1, self.rows // share))] for share in (25, 100, 100)))
