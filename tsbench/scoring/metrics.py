"""Which way each score points."""

Scores = dict[str, float]
HIGHER_IS_BETTER = ("accuracy", "f1", "precision", "recall", "pr_auc", "vus_pr")


def higher_is_better(metric: str) -> bool:
    return any(name in metric for name in HIGHER_IS_BETTER)


def as_error(metric: str, value: float) -> float:
    """The value with its sign set so that lower is better."""
    return -value if higher_is_better(metric) else value
