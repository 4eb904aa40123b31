"""The fast paths compute what the papers' literal forms compute."""

import numpy as np
import pytest
import torch

from benchmarks import plain
from benchmarks.literal import LiteralBlock, LiteralTransformer
from benchmarks.timing import prepared
from tsbench.app.summary import count_parameters
from tsbench.masks import is_complete
from tsbench.models.assemble import assemble
from tsbench.models.heads.base import stratified_uniform
from tsbench.models.heads.point import PointHead
from tsbench.models.layers import convolution, dropout
from tsbench.models.layers.attention import Attention
from tsbench.models.layers.dropout import Dropout
from tsbench.models.networks.timesnet import Inception, TimesBlock, TimesNet
from tsbench.spec import Inputs, Spec


@pytest.mark.parametrize("advantage", [1e-9, convolution.DIRECT_ADVANTAGE, 1e9], ids=["spectral", "chosen", "direct"])
@pytest.mark.parametrize("seed", range(12))
def test_block_matches_in_outputs_and_gradients(seed, advantage, monkeypatch):
    monkeypatch.setattr(convolution, "DIRECT_ADVANTAGE", advantage)
    monkeypatch.setattr(convolution, "cost", convolution.cost.__wrapped__)
    torch.manual_seed(seed)
    length, width, inner, top_k, kernels = map(
        int, np.random.default_rng(seed).integers([2, 1, 1, 1, 1], [130, 12, 12, 7, 7])
    )
    block = TimesBlock(width, inner, top_k, kernels).double()
    for layer in (block.expand, block.reduce):
        torch.nn.init.normal_(layer.biases)
    x = torch.randn(length, 3, width, dtype=torch.float64, requires_grad=True)
    assert_block_is_literal(block, x, torch.testing.assert_close)


def assert_block_is_literal(block, x, assert_close):
    ours, literal = block.train()(x), LiteralBlock(block)(x)
    assert_close(ours, literal)
    direction, leaves = torch.randn_like(ours), [x, *block.parameters()]
    gradients = [torch.autograd.grad(y, leaves, direction) for y in (ours, literal)]
    for pair in zip(*gradients, strict=True):
        assert_close(*pair)
    with torch.no_grad():
        alone = torch.cat([LiteralBlock(block)(window) for window in x.split(1, 1)], 1)
        assert_close(block.eval()(x), alone)


def assert_equal_in_float32(ours, literal):
    assert (ours - literal).abs().max() < 2e-5 * literal.abs().max()


def test_trained_blocks_skip_branches_and_still_match():
    torch.manual_seed(0)
    hours = torch.arange(400.0)[:, None]
    series = torch.sin(hours * torch.pi / 12 + torch.arange(3)) + 0.5 * torch.randn(400, 3)
    windows = series.unfold(0, 96, 1).mT
    spec = Spec("future", lookback=48, horizon=48, channels=3, outputs=3)
    model = assemble(TimesNet(spec, 8, 12, layers=2, top_k=5), PointHead(spec))
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(40):
        past, future = windows[torch.randint(len(windows), (6,))].chunk(2, 1)
        inputs = Inputs(past, torch.ones_like(past, dtype=torch.bool))
        optimizer.zero_grad()
        (model.predict(inputs).point - future).square().mean().backward()
        optimizer.step()
    seen = {}
    for block in model.backbone.blocks:
        block.register_forward_pre_hook(lambda block, given: seen.update({block: given[0].detach()}))
    model.predict(inputs)
    weights = torch.cat([block.periods(x)[1] for block, x in seen.items()])
    assert (weights < 1e-7).any()  # skipped
    assert ((weights > 1e-4) & (weights < 1e-2)).any()  # small, and would be missed
    for block, x in list(seen.items()):
        assert_block_is_literal(block, x.requires_grad_(), assert_equal_in_float32)


def test_a_window_is_predicted_alike_whatever_its_batch_mates():
    torch.manual_seed(0)
    block, x = TimesBlock(8, 12, 5, 6).eval(), torch.randn(60, 20, 8)
    beside_others = torch.cat([x[:, :1], 9 * torch.randn(60, 19, 8)], 1)
    torch.testing.assert_close(block(x)[:, 0], block(beside_others)[:, 0])


@pytest.mark.parametrize("training", [True, False])
def test_skipping_does_not_hide_divergence(training):
    block, x = TimesBlock(4, 4, 3, 2).train(training), torch.randn(24, 2, 4)
    x[0, 0, 0] = torch.nan
    assert block(x)[:, 0].isnan().all()


@pytest.mark.parametrize("head", ["point", "gaussian", "quantized head.codes=16"])
def test_cached_rollout_equals_starting_over(head):
    parts = prepared(f"task=trajectory dataset.rows=300 task.residual=false model.predict_start_flag=true head={head}")
    torch.manual_seed(0)
    model, batch = parts.predictor(parts.spec).eval(), parts.samples["test"].batch(torch.arange(5))
    model.head.fit([batch.target.flatten(0, 1)])
    literal = LiteralTransformer(model).eval()
    with torch.no_grad():
        prediction = model.predict(batch.inputs, 3)
        torch.testing.assert_close(prediction.point, literal.rollout(batch.inputs), atol=1e-3, rtol=1e-3)
        if model.head.probabilistic:
            sample = literal.rollout(batch.inputs, stratified_uniform(3, model.spec)[1])
            torch.testing.assert_close(prediction.samples[:, 1], sample, atol=1e-3, rtol=1e-3)
        else:
            torch.testing.assert_close(model(batch), literal(batch), atol=1e-4, rtol=0)


def test_hypotheses_decoded_at_once_equal_those_decoded_with_a_cache():
    parts = prepared("task=trajectory dataset.rows=300 head=hypotheses")
    model, inputs = (
        parts.predictor(parts.spec).eval(),
        parts.samples["test"].batch(torch.arange(5)).inputs,
    )
    with torch.no_grad():
        memory, cache = model.backbone.remember(model.encode(inputs).features), {}
        start = model.feedback.start().expand(5, 1, -1)
        stepwise = torch.cat([model.backbone.decode(start, memory, cache, step) for step in range(12)], 1)
        torch.testing.assert_close(
            model.readout.linear(stepwise), model.output(inputs).parameters[:, :, 0], atol=1e-4, rtol=0
        )


def test_dropout_drops_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = Dropout(0.1)(torch.ones(999, 501))
    assert (kept == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert kept.mean() == pytest.approx(1, abs=0.002)


def test_dropout_masks_are_unrelated_and_do_not_depend_on_earlier_use(monkeypatch):
    def masks():
        torch.manual_seed(0)
        return torch.stack([Dropout(0.3)(torch.ones(20_000)) for _ in range(50)])

    monkeypatch.setattr(dropout, "_pools", {})
    first = masks()
    assert (first.corrcoef() - torch.eye(50)).abs().max() < 0.04
    Dropout(0.3)(torch.ones(3_000_000))
    assert torch.equal(masks(), first)


@pytest.mark.parametrize("name", plain.MODELS)
def test_shortcuts_for_complete_data_and_the_size_of_the_plain_form(name):
    parts = prepared(f"model={name}")
    torch.manual_seed(0)
    model, batch = parts.predictor(parts.spec).eval(), parts.samples["train"].batch(torch.arange(3))
    spelled_out = batch._replace(
        inputs=batch.inputs._replace(observed=batch.inputs.observed.contiguous()), mask=batch.mask.contiguous()
    )
    assert is_complete(batch.mask) != is_complete(spelled_out.mask)
    torch.testing.assert_close(model(batch), model(spelled_out))
    stock = plain.MODELS[name](parts.spec, **parts.settings["model"])
    assert stock(batch.inputs.values, batch.inputs.time).shape == batch.target.shape
    assert count_parameters(stock) == pytest.approx(count_parameters(model), rel=0.01)


@pytest.mark.parametrize("causal", [False, True])
def test_attention_with_dropout_equals_the_fused_kernel_when_nothing_drops(causal, monkeypatch):
    torch.manual_seed(0)
    attention, x = Attention(12, 3, 0.5), torch.randn(5, 4, 12)
    monkeypatch.setattr(Dropout, "forward", lambda _, x: x)
    torch.testing.assert_close(attention.among(x, causal), attention.eval().among(x, causal))


def test_the_merged_kernels_gradients_can_be_clipped_and_added_to_one_by_one():
    layer = Inception(2, 3, count=3)
    for _ in range(2):
        layer.merged()[0].sum().backward()
    for kernel in layer.kernels:
        kernel.grad.mul_(3)
    for kernel in layer.kernels:
        torch.testing.assert_close(kernel.grad, torch.full_like(kernel, 2.0))
