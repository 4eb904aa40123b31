"""Zero-padded 2-D convolution, in whichever of two exact forms needs less work for the shape: direct or spectral."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from tsbench.models.layers.fourier import Pair, Transforms, transforms_for, work
from tsbench.models.layers.products import fast_products

Convolve = Callable[[Tensor], Tensor]
# Direct convolution does about this many multiplications in the time that the small products take for one.
DIRECT_ADVANTAGE = 1.2
# The form must not depend on the batch size, or predictions would; this one spreads the kernel's transform.
USUAL_BATCH = 32
MAX_KERNEL_SPECTRUM = 2**26  # numbers; one is kept for each sheet and layer until the backward pass
# oneDNN compiles and keeps code for each shape. Up to NARROW inputs × outputs that pays only for the sizes of stack
# that keep coming back, which are multiples of ROUND_STACK as batches are.
NARROW, ROUND_STACK = 16 * 32, 16
CALL = 2e6  # multiplications in the time that Python and torch take to start a convolution's operators


class Cost(NamedTuple):
    """Of the cheaper form, in the time of one multiplication."""

    spectral: bool
    fixed: float
    per_image: float


def _radii(grid: Pair, side: int) -> Pair:
    """Taps farther out meet only padding."""
    return min(side // 2, grid[0] - 1), min(side // 2, grid[1] - 1)


@lru_cache(maxsize=4096)
def cost(grid: Pair, kernel_shape: torch.Size) -> Cost:
    (n, m), (side, _, inputs, outputs) = grid, kernel_shape
    tall, wide = _radii(grid, side)
    taps = 2 * tall + 1, 2 * wide + 1
    frequencies, terms_each = (n + tall) // 2 + 1, 3 * (m + wide)
    kernel_spectrum = frequencies * terms_each * inputs * outputs
    of_kernel = inputs * outputs * work(taps, frequencies, terms_each)
    spectral = (inputs + outputs) * work(grid, frequencies, terms_each) + kernel_spectrum
    direct = n * m * taps[0] * taps[1] * inputs * outputs / DIRECT_ADVANTAGE
    if spectral + of_kernel / USUAL_BATCH < direct and kernel_spectrum <= MAX_KERNEL_SPECTRUM:
        return Cost(True, CALL + of_kernel, spectral)
    return Cost(False, CALL, direct)


def convolution(kernel: Tensor, bias: Tensor, grid: Pair) -> Convolve:
    """A function from [n, m, B, inputs] to [n, m, B, outputs], given a kernel [side, side, inputs, outputs].

    It is fastest with the grid's long axis first.
    """
    spectral, centre = cost(grid, kernel.shape).spectral, len(kernel) // 2
    radii = _radii(grid, len(kernel))
    for axis, radius in enumerate(radii):
        if radius < centre:  # even a slice that keeps everything costs a copy in the backward pass
            kernel = kernel.narrow(axis, centre - radius, 2 * radius + 1)
    return _spectral(kernel, bias, grid, radii) if spectral else _direct(kernel, bias, radii)


def _direct(kernel: Tensor, bias: Tensor, radii: Pair) -> Convolve:
    weight = kernel.permute(3, 2, 0, 1).clone(memory_format=torch.contiguous_format)

    def convolve(x: Tensor) -> Tensor:
        images = x.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)
        return F.conv2d(images, weight, bias, padding=radii).permute(2, 3, 0, 1)

    return convolve


def _spectral(kernel: Tensor, bias: Tensor, grid: Pair, radii: Pair) -> Convolve:
    device = kernel.device
    dtype = torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else kernel.dtype
    transforms = transforms_for(grid, radii, device, dtype)
    taps = kernel.detach().to(dtype)
    inputs, outputs = kernel.shape[2:]
    with fast_products(taps, transforms.of_kernel.short.numel() * inputs * outputs):
        spectrum = transforms.of_kernel(taps)

    def convolve(x: Tensor) -> Tensor:
        return _SpectralConvolution.apply(x.to(dtype), kernel, bias, spectrum, transforms)

    return convolve


def _product_size(x: Tensor, kernel: Tensor) -> int:
    """The multiplications that count towards using oneDNN: those of one of a pass's three stages."""
    (n, m, images, inputs), outputs = x.shape, kernel.shape[3]
    if inputs * outputs <= NARROW and images % ROUND_STACK:
        return 0
    return int(images * cost((n, m), kernel.shape).per_image / 3)


class _SpectralConvolution(torch.autograd.Function):
    """The kernel comes with its spectrum, which many calls may share. The bias is added at frequency zero."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, bias: Tensor, spectrum: Tensor, transforms: Transforms) -> Tensor:
        ctx.transforms, ctx.size = transforms, _product_size(x, kernel)
        with fast_products(x, ctx.size):
            data = transforms.of_data(x)
            ctx.save_for_backward(data, spectrum)
            result = torch.bmm(data, spectrum)
            result[0].add_(bias, alpha=transforms.cells)
            return transforms.of_result.transposed(result)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (data, spectrum), transforms = ctx.saved_tensors, ctx.transforms
        with fast_products(gradient, ctx.size):
            result = transforms.of_result(gradient)
            for_x = transforms.of_data.transposed(torch.bmm(result, spectrum.mT))
            for_kernel = transforms.of_kernel.transposed(torch.bmm(data.mT, result))
        return for_x, for_kernel, result[0].sum(0) * transforms.cells, None, None
