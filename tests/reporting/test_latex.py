"""These compile for real, where pdflatex is installed."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.reporting.made_up import the_table, write_run
from tsbench.reporting.latex import latex
from tsbench.reporting.table import Cell, Column, Table, score_cell

LEADERBOARD = Path(__file__).parents[2] / "multirun_outputs/leaderboard.csv"
needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def assert_compiles_and_fits(text, size="10pt"):
    Path("paper.tex").write_text(
        f"\\documentclass[{size}]{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{text}\n\\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], capture_output=True, timeout=120)
    log = done.stdout.decode(errors="replace")
    assert not [line for line in log.splitlines() if line.startswith(("!", "Overfull", "LaTeX Warning"))]
    assert done.returncode == 0


def leaderboard():
    for row in pd.read_csv(LEADERBOARD).itertuples():
        baselines = {name: {"mse": 1.294, "mae": 0.713} for name in ("last_value", "seasonal_naive")}
        write_run(row.model, row.mse_mean, dataset=row.dataset, horizon=row.horizon, baselines=baselines)
    return latex([the_table()])


def test_the_leaderboard_is_one_booktabs_table():
    text = leaderboard()
    assert text.count(r"\begin{table}") == text.count(r"\toprule") == 1
    assert r"\hline" not in text


@needs_pdflatex
def test_the_leaderboard_fits_an_article():
    assert_compiles_and_fits(leaderboard())


def awkward_table(random):
    names = ["ridge", "timesnet, d_model 512, lr 0.0001", "W" * 40, "[a]*", "销售 Žluťoučký é ą", r"50%&_#$^~\{}<>|"]
    names += ["m" * 30, "seasonal_naive (baseline)", "a_very_long_name_of_a_file_of_sales_in_2024_final.csv"]
    labels, models, rows = random.integers(1, 4), random.integers(1, 9), random.choice([3, 12])
    columns = [Column(random.choice(names), is_text=True) for _ in range(labels)]
    for model in range(models):
        columns += [Column(metric, f"{random.choice(names)}{model}") for metric in ("f1_point_adjusted", "mae")]
    scale, seeds = 10.0 ** random.integers(-6, 10), random.integers(1, 3)

    def score():
        cell = score_cell(scale * random.normal(1, 0.03, seeds))
        return Cell(cell.text, cell.deviation, bold=random.random() < 0.5)

    cells = [[Cell(random.choice(names)) if column.is_text else score() for column in columns] for _ in range(rows)]
    return Table(" on ".join(random.choice(names, 2)), columns, cells, ["Mean ± deviation."], rules={2})


@needs_pdflatex
@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_any_table_fits_an_article(size):
    random = np.random.default_rng(0)
    assert_compiles_and_fits(latex([awkward_table(random) for _ in range(6)]), size)


def test_cutting_a_table_loses_no_cell():
    columns = [Column("data", is_text=True), *(Column("mse", f"model{model}") for model in range(30))]
    rows = [[Cell(f"set{row}"), *(Cell(f"1.{row:02}{model:02}", "0.1") for model in range(30))] for row in range(50)]
    text = latex([Table("wide and long", columns, rows)])
    assert "(continued)" in text
    assert all(text.count(cell.text) == 1 for row in rows for cell in row[1:])
