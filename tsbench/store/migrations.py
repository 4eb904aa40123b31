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


def settings(saved: dict[str, Any], found_format: int) -> dict[str, Any]:
    """The content of config.yaml."""
    if found_format == 1:
        return _with_moved_targets(saved)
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
