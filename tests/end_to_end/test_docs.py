"""The manual's walk-throughs run as written."""

import pytest

from tests.helpers import sample_file
from tests.manual import follow

FILES = {
    "sales": "long_term_forecast",
    "shops": "short_term_forecast",
    "sensors": "anomaly_detection",
    "cases": "classification",
    "walks": "trajectory",
}


@pytest.mark.parametrize(
    "page",
    ["your-data.md", "forecasting.md", "sweeps.md", "anomalies.md", "reports.md", "classification.md", "imputation.md"],
)
def test_commands_run(cli, no_pictures, page):
    for name, task in FILES.items():
        sample_file(task)[0].to_csv(f"{name}.csv", index=False)
    follow(cli, page, "plots=false")
