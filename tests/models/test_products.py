"""Products through oneDNN are float32's, leave no setting behind, and give way to torch's own."""

import pytest
import torch

from tsbench.models.layers import linear, products


@pytest.fixture
def amd(monkeypatch):
    """A processor that prefers oneDNN, for products of any size."""
    monkeypatch.setattr(products, "processor", lambda: {"vendor_id": "AuthenticAMD"})
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(products, "LARGE_PRODUCT", 0)
    products.prefers_onednn.cache_clear()
    yield
    products.prefers_onednn.cache_clear()


def assert_linear_is_float32s():
    torch.manual_seed(0)
    layer, x = linear.Linear(70, 33), torch.randn(50, 9, 70).transpose(0, 1).requires_grad_()
    ours, exact = layer(x), torch.nn.functional.linear(x.double(), layer.weight.double(), layer.bias.double())
    direction, leaves = torch.randn_like(ours), [x, *layer.parameters()]
    torch.testing.assert_close(ours, exact.float())
    gradients = [torch.autograd.grad(y.float(), leaves, direction) for y in (ours, exact)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=0)


def test_a_linear_layer_keeps_its_precision_and_the_callers_setting(amd):
    before = torch.get_float32_matmul_precision()
    assert_linear_is_float32s()
    assert torch.get_float32_matmul_precision() == before


@pytest.mark.parametrize("shape", [(40, 32, 16, 32), (22, 33, 12, 1024), (2, 512, 512, 512)])
def test_batched_products_keep_every_bit(amd, shape):
    count, rows, inner, columns = shape
    torch.manual_seed(0)
    left, right = torch.randn(count, inner, rows).mT, torch.randn(count, inner, columns)
    with products.fast_products(left, 1):
        error = left @ right - left.double() @ right.double()
    assert error.std() / inner**0.5 < 1e-6  # bfloat16 gives 2e-3


def test_a_torch_without_the_setting_uses_its_own_products(amd, monkeypatch):
    monkeypatch.setattr(type(torch.backends.mkldnn), "matmul", None, raising=False)
    assert not products.prefers_onednn()
    assert_linear_is_float32s()


def test_a_library_that_rounds_is_not_used(amd, monkeypatch):
    monkeypatch.setattr(products, "through_onednn", lambda: torch.autocast("cpu", torch.bfloat16))
    assert not products.prefers_onednn()
    assert_linear_is_float32s()
