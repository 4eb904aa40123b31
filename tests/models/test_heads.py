"""Losses against values worked out by hand, and the random numbers behind samples."""

import math

import pytest
import torch
from scipy.spatial import KDTree

from tsbench.models.heads.base import Output, stratified_uniform
from tsbench.models.heads.categorical import CategoricalHead
from tsbench.models.heads.gaussian import GaussianHead
from tsbench.models.heads.hypotheses import HypothesesHead
from tsbench.models.heads.point import PointHead
from tsbench.models.heads.quantized import QuantizedHead
from tsbench.spec import Spec

# The last step does not count.
TARGET, MASK = torch.tensor([4.0, 2, 50]).view(1, 3, 1), torch.tensor([True, True, False]).view(1, 3, 1)


def output(*parameters, zero=None):
    steps = torch.tensor(parameters, dtype=torch.float32).view(1, len(parameters), 1, -1)
    return Output(steps, torch.zeros(1, 1, 1), torch.ones(1, 1, 1), zero=zero)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("mse", (9 + 0.04) / 2),
        ("mae", (3 + 0.2) / 2),
        ("mase", (3 + 0.2) / 2),
        ("huber", (0.3 * (3 - 0.15) + 0.02) / 2),
        ("mape", (75 + 10) / 2),
        ("smape", (600 / 5 + 40 / 4.2) / 2),
        ("smape_mase", (600 / 5 + 40 / 4.2) / 2 + 5 * 1.6),
        ("smape_published", (600 / 5 + 40 / 4.2) / 3),
    ],
)
def test_point_losses(loss, expected):
    head = PointHead(Spec("future", 1, 3, 1, 1, loss=loss))
    assert head.loss(output(1, 2.2, 0), TARGET, MASK) == pytest.approx(expected, rel=1e-5)
    centred = output(-6, -4.8, 0, zero=torch.full((1, 1, 1), -7.0))
    assert head.loss(centred, TARGET - 7, MASK) == pytest.approx(expected, rel=1e-5)


def test_the_loss_of_a_path_is_its_mean_distance():
    head, target = PointHead(Spec("future", 1, 2, 2, 2, joint=True, loss="euclidean")), torch.zeros(1, 2, 2)
    assert head.loss(output([3, 4], [0, 1]), target, target == 0) == 3


def test_the_gaussian_loss():
    loss = GaussianHead(Spec("future", 1, 3, 1, 1)).loss(output([1, 0], [2, 0], [0, 0]), TARGET, MASK)
    assert loss == pytest.approx(math.log(2 * math.pi) / 2 + (9 / 2 + 0) / 2)


def test_the_quantized_loss():
    head = QuantizedHead(Spec("future", 1, 3, 1, 1), codes=2)
    head.codebook.copy_(torch.tensor([[1.0], [5.0]]))
    odds = [0, math.log(3)]
    assert head.loss(output(odds, odds, odds), TARGET, MASK) == pytest.approx(-math.log(3 / 4 * 1 / 4) / 2)


@pytest.mark.parametrize(("options", "expected"), [({}, 1 / 4 + 5 * 3 / 4), ({"feedback": "argmax"}, 5)])
def test_the_quantized_guess(options, expected):
    head = QuantizedHead(Spec("future", 1, 3, 1, 1), codes=2, **options)
    head.codebook.copy_(torch.tensor([[1.0], [5.0]]))
    assert head.point(output([0, math.log(3)]).parameters).item() == pytest.approx(expected)


def test_points_get_their_nearest_code():
    torch.manual_seed(0)
    head = QuantizedHead(Spec("future", 1, 3, 2, 2, joint=True))
    head.codebook.normal_()
    points = torch.randn(100, 3, 1, 2)
    assert head.feedback(points).flatten().tolist() == KDTree(head.codebook).query(points.view(-1, 2))[1].tolist()


def test_only_the_nearest_hypothesis_counts():
    head = HypothesesHead(Spec("future", 1, 3, 1, 1), count=2)
    loss = head.loss(output([4, 0, 3, 0], [9, 0, 0, 0], [50, 0, 0, 0]), TARGET, MASK)
    assert loss == pytest.approx((1 + 2) / 2 + 0.02 * math.log(2))


def test_the_categorical_loss():
    head = CategoricalHead(Spec("label", 1, 1, 1, 1, classes=2))
    loss = head.loss(output([0, math.log(3)]), torch.zeros(1, 1, 1, dtype=torch.long), MASK[:, :1])
    assert loss == pytest.approx(math.log(4))


def test_a_perfect_models_rolled_out_band_covers_every_step_alike():
    """A random walk, sampled step by step. One set of numbers for all windows would cover 61 to 94 %."""
    spec, windows = Spec("future", 1, 24, 1, 1), torch.arange(3000)
    head = GaussianHead(spec)
    paths = head.sample(torch.zeros(3000, 24, 1, 2), stratified_uniform(30, spec, windows)).cumsum(2).sort(0).values
    truth = torch.randn(3000, 24, 1, 1, generator=torch.Generator().manual_seed(0)).cumsum(1)
    coverage = ((paths[1] <= truth) & (truth <= paths[-2])).float().mean(0)
    assert coverage.min() > 0.85
    assert coverage.max() < 0.92


def test_a_windows_numbers_do_not_depend_on_its_batch():
    spec = Spec("future", 1, 4, 2, 2, joint=True)
    alone, together = (stratified_uniform(20, spec, torch.tensor(windows)) for windows in ([7], [3, 7]))
    assert alone[:, 0].equal(together[:, 1])
    assert not together[:, 0].equal(together[:, 1])
