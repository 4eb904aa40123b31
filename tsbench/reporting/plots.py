"""A run's pictures, from the charts and history saved in its folder."""

from pathlib import Path
from typing import Any

from tsbench.chart import Chart
from tsbench.reporting.closing import describe
from tsbench.store.folder import RunFolder


def draw_run(folder: RunFolder, result: dict[str, Any]) -> list[Path]:
    from tsbench.reporting.drawing import draw, learning_curves

    pictures = {"predictions": [Chart(**chart) for chart in folder.read("charts")]}
    if folder.has("history"):
        pictures["learning_curves"] = learning_curves(folder.read("history"), result["shown"][:2])
    paths = {folder.path / "plots" / f"{name}.png": charts for name, charts in pictures.items() if charts}
    for path, charts in paths.items():
        path.parent.mkdir(exist_ok=True)
        draw(charts, path, f"{result['model']}: {describe(result)}")
    return list(paths)
