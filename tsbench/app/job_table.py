"""What `tsbench.sweep` returns."""

from pathlib import Path
from typing import Any

import pandas as pd
from hydra.core.override_parser.overrides_parser import OverridesParser

from tsbench.store.folder import RunFolder


def job_table(statuses: dict[Path, dict[str, Any]]) -> pd.DataFrame:
    """A row for each job, in the order of the sweep: what was swept, the scores, and how the job ended."""
    in_order = sorted(statuses, key=lambda path: statuses[path]["number"])
    table = pd.DataFrame([_row(path, statuses[path]) for path in in_order])
    last = ["state", "error", "folder"]
    return table.reindex(columns=[*table.columns.drop(last, errors="ignore"), *last])


def _row(path: Path, status: dict[str, Any]) -> dict[str, Any]:
    swept = OverridesParser.create().parse_overrides(status["swept"])
    row: dict[str, Any] = {override.key_or_group: override.value() for override in swept}
    if status["state"] != "failed":
        result = RunFolder(path).read("result")
        for split in ("val", "test"):
            row |= {f"{split}_{name}": value for name, value in result["metrics"][split].items()}
        row |= {"parameters": result["parameters"], "seconds": result["seconds"]["total"]}
    return row | {"state": status["state"], "error": status["error"], "folder": str(path)}
