"""What pca and best_of choose on validation, and that a refit keeps it."""

import numpy as np
import pytest
import torch

from tsbench.models.base import Estimator
from tsbench.models.estimators.best_of import BestOf
from tsbench.models.estimators.pca import Pca
from tsbench.spec import Batch, Fitting, Inputs, Samples, Spec

SPEC = Spec("window", 1, 1, 3, 3)


class Points(Samples):
    def __init__(self, values):
        self.values = torch.as_tensor(values, dtype=torch.float32)[:, None]

    def __len__(self):
        return len(self.values)

    def batch(self, rows):
        return Batch(inputs_of(self.values[rows]), self.values[rows], torch.ones(len(rows), 1, 3).bool(), rows)


def inputs_of(values):
    values = torch.as_tensor(values, dtype=torch.float32).reshape(-1, 1, 3)
    return Inputs(values, torch.ones_like(values).bool())


def cloud(deviations):
    return Points(np.random.default_rng(0).normal(size=(4000, 3)) * deviations)


def separation(normal, anomaly):
    """Lower where the anomaly's error is the further above the normal point's."""

    def error(model):
        inputs = inputs_of([normal, anomaly])
        usual, strange = (model(inputs) - inputs.values).square().sum((1, 2))
        return float(usual / (strange + 1e-9))

    return error


def never(model):
    raise AssertionError("a refit must not validate")


def test_pca_keeps_whole_components_where_anomalies_leave_their_plane():
    train, model = cloud([3, 1, 0.1]), Pca(SPEC)
    model.fit(Fitting(train, train, separation([3, 1, 0], [0, 0, 1])))
    torch.testing.assert_close(model.projection, torch.diag(torch.tensor([1.0, 1, 0])), atol=0.01, rtol=0)

    turned = cloud([0.1, 1, 3])
    model.refit(Fitting(turned, turned, never))
    torch.testing.assert_close(model.projection, torch.diag(torch.tensor([0.0, 1, 1])), atol=0.01, rtol=0)


def test_pca_shrinks_components_where_anomalies_run_along_the_strongest():
    train, model = cloud([3, 1, 0.1]), Pca(SPEC)
    model.fit(Fitting(train, train, separation([0, 0, 0.1], [12, 0, 0])))
    variances = np.array([9, 1, 0.01])
    left = (1 + variances / (10 * variances.mean())) ** -0.5  # the mildest shrinking leaves most of the excursion
    np.testing.assert_allclose(1 - model.projection.diagonal(), left, atol=0.01)


class Constant(Estimator):
    def __init__(self, spec, value):
        super().__init__(spec)
        self.value, self.refitted = value, False

    def refit(self, data):
        self.refitted = True

    def forward(self, inputs):
        return torch.full_like(inputs.values, self.value)


@pytest.mark.parametrize(
    ("values", "chosen", "answer"),
    [
        ([5, 1, 3], [False, True, False], 1),
        ([-3, 9, 2], [True, False, True], -0.5),
        ([-4, 1, 3], [True, True, True], 0),
    ],
)
def test_best_of_keeps_the_best_few_whose_mean_is_nearest(values, chosen, answer):
    model = BestOf(SPEC, [lambda spec, value=value: Constant(spec, value) for value in values])
    train, zeros = cloud(1), inputs_of([0, 0, 0])
    model.fit(Fitting(train, train, lambda function: float(function(zeros).abs().mean())))
    model.refit(Fitting(train, train, never))
    assert model.chosen.tolist() == chosen == [member.refitted for member in model.members]
    assert model(zeros).mean() == answer
