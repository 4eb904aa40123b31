"""From a table to a panel: the reading, the series, the values, the grid."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsbench.data.kinds import Panel
from tsbench.data.reading import wide
from tsbench.data.reading.cells import Table
from tsbench.data.reading.channels import Channels, choose_channels, find_gap_codes
from tsbench.data.reading.dates import Timeline, read_timeline
from tsbench.data.reading.grid import Grid, Spacing, in_order, make_grid
from tsbench.data.reading.ids import name_series
from tsbench.data.reading.labels import LABEL_NAMES, guess_classes
from tsbench.data.reading.layout import Reading, find_reading
from tsbench.data.reading.options import Layout, Options, as_list
from tsbench.data.reading.placing import amounts_among, merge_repeats, place
from tsbench.data.reading.summary import tell
from tsbench.data.source import Kind
from tsbench.data.steps import Step
from tsbench.errors import UserError, listed

ROLES = ("target", "known", "static")


@dataclass
class Reader:
    options: Options
    table: Table
    kind: Kind
    like: Layout | None

    def panel(self, plan: Table | None = None) -> Panel:
        """The rows of `plan` extend the series, or fill in their cells."""
        options, table, like = self.options, self.table, self.like
        roles = {role: as_list(like.get(role)) if like else self._named(getattr(options, role)) for role in ROLES}
        reserved = [name for names in roles.values() for name in names or []]
        reading, label = self._reading(reserved)
        if table.spread and not like and self.kind == "collection":
            roles["target"] = roles["target"] or [wide.VALUE]
        own_rows = len(table.cells)
        if plan:
            self._append(plan, reading)

        timeline = reading.timeline
        instants = timeline.instants if timeline else None
        series, id_cells = name_series(table, reading.ids, instants)
        if timeline and options.timezone:
            timeline.localise(series, options.timezone)

        taken = [*reading.time, *reading.ids, label]
        channels = self._channels([name for name in table.columns if name not in taken], roles["target"], reserved)
        codes, coded = self._blank_gap_codes(channels, instants)
        rows, texts = pd.DataFrame(channels.values, copy=False), list(channels.categories)
        amounts = []
        if options.absent == "zero" or options.duplicates == "sum":
            amounts = amounts_among(rows, series, roles["target"], reserved + texts)
        zeros = amounts if options.absent == "zero" and timeline else []

        grid = self._grid(timeline, series, rows[zeros].notna().any(axis=1).to_numpy() if zeros else None)
        merged = merge_repeats(table, grid, rows[:own_rows], reading.time, options.duplicates, amounts, texts)
        values, origins = place(grid, merged, rows[own_rows:], zeros)
        layout = roles | self._layout(reading, grid) | {"label": label, "columns": list(rows), "gap_codes": codes}
        panel = Panel(
            values,
            list(rows),
            grid.bounds,
            list(id_cells.index),
            target=next(iter(roles["target"] or []), None),
            categories=channels.categories,
            layout=layout,
            id_cells=id_cells if reading.ids else None,
            origins=origins,
        )
        panel = self._timed(panel, grid)
        tell(table, panel, channels, coded, bool(zeros), quietly=like is not None)
        return panel

    def _layout(self, reading: Reading, grid: Grid) -> Layout:
        timeline = reading.timeline or Timeline([])
        return {
            "time": reading.time,
            "id": reading.ids,
            "holidays": self.like.get("holidays") if self.like else self.options.holidays,
            "day_first": timeline.day_first,
            "zone": timeline.zone,
            "spellings": timeline.spellings,
            "decimals": grid.decimals,
            "steps": [str(step) for step in grid.steps],
            "spread": self.table.spread,
        }

    def _timed(self, panel: Panel, grid: Grid) -> Panel:
        """A later file keeps the run's usual step, even if most of its series go by one of the run's others."""
        season = self.options.season
        if grid.step_of_series is None:
            return replace(panel, season=season or 1)
        steps, learned = panel.layout["steps"], (self.like or {}).get("steps", [])
        step = learned[0] if set(steps) <= set(learned) else steps[0]
        paces = zip(panel.ids, grid.step_of_series, strict=True)
        panel = replace(panel, step=step, own_steps={name: steps[pace] for name, pace in paces if steps[pace] != step})
        if isinstance(grid.clock, pd.DatetimeIndex):
            return replace(panel, times=grid.clock, offsets=grid.offsets, season=season or Step.parse(step).season)
        return replace(panel, counter=grid.clock, season=season or 1)

    def _named(self, names: str | list[str] | None) -> list[str] | None:
        """None leaves it open, and "none" says that there is no such column."""
        if (given := as_list(names)) is None:
            return None
        return [] if given == ["none"] else [self.table.column(name) for name in given]

    def _timeline(self, columns: list[str], table: Table | None = None) -> Timeline:
        return read_timeline(table or self.table, columns, self.options.day_first, self.options.date_format, self.like)

    def _label(self) -> str | None:
        options, table, like = self.options, self.table, self.like
        if options.label and not like:
            return table.column(options.label)
        if self.kind not in ("monitoring", "cases"):
            return None
        if like and like.get("spread") == len(table.columns):  # one row a case, and nothing but its steps
            return None
        earlier = [like["label"]] if like and like.get("label") else []
        label = table.find([options.label] if options.label else [*earlier, *LABEL_NAMES])
        return label or (guess_classes(table) if self.kind == "cases" and not like else None)

    def _reading(self, reserved: list[str]) -> tuple[Reading, str | None]:
        options, table, like, cases = self.options, self.table, self.like, self.kind == "cases"
        label = self._label()
        time, ids = (like["time"], like["id"]) if like else (as_list(options.time), as_list(options.id))
        reserved = [*reserved, *filter(None, [label]), *(self._named(None if like else options.columns) or [])]
        kept = [name for name in table.columns if name == label or name in (ids or [])]

        def read(time: list[str] | None) -> Reading:
            told = self._named(time), self._named(ids)
            return find_reading(table, *told, reserved, label if cases else None, options.step, self._timeline)

        def read_across(header: wide.Header) -> Reading:
            return read([wide.stack(table, header, label, ids, cases)])

        if like:
            across = like.get("spread") and not table.find(like["time"]) and wide.header_times(table, kept, cases)
            return (read_across(across) if across else read(time)), label
        if time is not None or options.columns:
            return read(time), label
        if wide.is_wide(table, header := wide.header_times(table, kept, False), cases, self._timeline):
            return read_across(header), label
        reading = read(None)
        one_row_each = table.cells.set_index(reading.ids).index.is_unique if reading.ids else True
        if cases and label and one_row_each and (header := wide.header_times(table, kept + reading.time, True)):
            return read_across(header), label
        return reading, label

    def _append(self, plan: Table, reading: Reading) -> None:
        """A plan without some of the id columns holds for every series."""
        table, timeline = self.table, reading.timeline
        if timeline is None or self.like is None:
            raise UserError(f"{table.name} has no time column to match {plan.name} by; append its rows instead.")
        names = {found: name for name in table.columns if (found := plan.find([name]))}
        if not set(names.values()) - {*reading.time, *reading.ids}:
            raise UserError(f"{plan.name} has none of this run's columns: {listed(self.like['columns'])}.")
        ahead = self._timeline([plan.column(name) for name in reading.time], plan)
        if (ahead.wall is None) != (timeline.wall is None):
            raise UserError(f"{plan.name} must give times as {table.name} does.")
        cells, added = table.cells.copy(), plan.cells[list(names)].rename(columns=names)
        numeric = [name for name in self.like["columns"] if name not in self.like.get("categorical", [])]
        for name in numeric:
            if (column := table.find([name])) in added:
                cells[column], added[column] = table.numbers(table.column(name)), plan.numbers(plan.column(name))
        rows = np.arange(len(added))
        if lacking := [name for name in reading.ids if name not in added]:
            every = cells[lacking].drop_duplicates()
            added, rows = (
                added.merge(every, how="cross").set_axis(added.index.repeat(len(every))),
                rows.repeat(len(every)),
            )
        table.set_cells(pd.concat([cells, added.astype(cells.dtypes[reading.ids].to_dict(), errors="ignore")]))
        reading.timeline = timeline.followed_by(ahead, rows)

    def _channels(self, free: list[str], targets: list[str] | None, reserved: list[str]) -> Channels:
        table, like, texts = self.table, self.like, self.kind == "collection"
        if not like:
            chosen = self._named(self.options.columns) or []
            columns = list(dict.fromkeys(chosen + reserved)) if chosen else free
            numeric = (targets or []) + ([] if texts else chosen)
            return choose_channels(table, columns, numeric, chosen + reserved, texts)
        channels = Channels()
        for name in like["columns"]:
            if name in like.get("categorical", []):
                channels.add_text(table, name)
            else:
                channels.values[name] = table.numbers(table.column(name))
        return channels

    def _blank_gap_codes(self, channels: Channels, instants: np.ndarray | None) -> tuple[Layout, list[str]]:
        """The codes by column, and the same in words."""
        earlier, codes, said = (self.like or {}).get("gap_codes", {}), {}, []
        for name, values in channels.values.items():
            if self.options.missing is not None or name in channels.categories:
                continue
            if found := sorted({*earlier.get(name, []), *find_gap_codes(values, instants)}):
                codes[name], channels.values[name] = found, np.where(np.isin(values, found), np.nan, values)
                said += [f"{code:g} in {name} ({count} cells)" for code in found if (count := (values == code).sum())]
        return codes, said

    def _grid(self, timeline: Timeline | None, series: np.ndarray, reach: np.ndarray | None) -> Grid:
        if timeline is None:
            return in_order(self.table, series)
        learned = (self.like or {}).get("steps", [])
        spacing = Spacing(self.options.step, learned, sparse=reach is not None, lenient=self.kind == "cases")
        return make_grid(self.table, timeline, series, spacing, reach)
