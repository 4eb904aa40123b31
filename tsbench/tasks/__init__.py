"""One task a file: its samples, scores, baselines, charts and what `predict` writes."""
