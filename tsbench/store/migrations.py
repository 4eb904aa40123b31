"""Reads the files of earlier formats as those of the current one. The folder itself is never changed."""

from typing import Any

NETWORKS = "dlinear itransformer mlp nbeats patchtst ridge_mlp timemixer timesnet timexer transformer"
ESTIMATORS = (
    "best_of chronos constant_velocity interpolation kriging last_value majority mean naive2 nearest pca ridge "
    "rocket seasonal_naive"
)
# Where what format 1 names is now, below `tsbench.`. The first prefix that fits counts.
MOVED = {
    **{f"models.{name}.": f"models.networks.{name}." for name in NETWORKS.split()},
    **{f"models.{name}.": f"models.estimators.{name}." for name in ESTIMATORS.split()},
    "heads.": "models.heads.",
    "training.": "learning.",
    "data.file.": "data.reading.file.",
    "data.archives.": "data.sources.uea.",
    "data.tracks.": "data.sources.eth_ucy.",
    "data.": "data.sources.",
}
# The two forecasting tasks have become presets of one.
PRESETS: dict[str, dict[str, Any]] = {
    "tsbench.tasks.long_term_forecast.LongTermForecast": {"preset": "long"},
    "tsbench.tasks.short_term_forecast.ShortTermForecast": {"preset": "short", "centre": False},
}
SMD_URL = "https://raw.githubusercontent.com/NetManAIOps/OmniAnomaly/7fb0e0acf89ea49908896bcc9f9e80fcfff6baf4/ServerMachineDataset"


def settings(saved: dict[str, Any], found_format: int) -> dict[str, Any]:
    """The content of config.yaml."""
    if found_format > 1:
        return saved
    moved = _with_moved_targets(saved)
    task, dataset = moved.get("task", {}), moved.get("dataset", {})
    if preset := PRESETS.get(task.get("_target_")):
        task |= preset | {"_target_": "tsbench.tasks.forecast.task.Forecast"}
    if moved.get("trainer", {}).get("refit"):  # it meant the validation cases, before the test
        moved["trainer"]["refit"], task["fit_on_validation"] = False, True
    if moved.get("optimizer", {}).get("_target_") == "torch.optim.RAdam":
        moved["optimizer"]["_target_"] = "tsbench.learning.optimizers.RAdam"
    if "machines" in dataset:  # SMD was one of the arrays
        moved["dataset"] = {"_target_": "tsbench.data.sources.monitored.Smd", "root": dataset["root"], "url": SMD_URL}
    return moved


def terms(saved: dict[str, Any], found_format: int) -> dict[str, Any]:
    """The content of task.json."""
    if found_format > 1:
        return saved
    spec, state, calibration = saved["spec"], saved["state"], {}
    if "thresholds" in state:
        calibration["thresholds"] = state.pop("thresholds")
    if spec["target"] == "future" and not spec["joint"]:
        columns = state["layout"]["columns"]
        state["roles"] = {"past": columns[: -spec["outputs"]], "targets": columns[-spec["outputs"] :]}
    return {"spec": spec, "state": state, "calibration": calibration}


def result(saved: Any) -> Any:
    """The content of result.json."""
    if isinstance(saved, dict) and saved.get("format") == 1 and saved.get("task") == "long_term_forecast":
        for scores in (*saved["metrics"].values(), *saved["baselines"].values()):
            if scores.get("mape") is not None:
                scores["mape"] *= 100  # it was a fraction
    return saved


def _with_moved_targets(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_moved_targets(item) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _with_moved_targets(value) for key, value in node.items()}
    target = str(node.get("_target_"))
    for old, new in MOVED.items():
        if target.startswith(f"tsbench.{old}"):
            return moved | {"_target_": target.replace(old, new, 1)}
    return moved
