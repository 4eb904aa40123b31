"""Zero-padded 2-D convolution, in whichever of two exact forms needs less work for the shape.

The spectral form pads each axis by the kernel's radius, so that circular convolution equals the zero-padded
one, and applies the DFT of each axis as a small matrix. Each complex product takes three real ones (Gauss),
with the sums that this needs folded into the matrices. All that runs is `mm` and `bmm` on contiguous memory.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from tsbench.models.layers.products import product

Convolve = Callable[[Tensor], Tensor]

# Direct convolution does about this many multiplications in the time that the small products take for one.
DIRECT_ADVANTAGE = 1.2
# The form must not depend on the batch size, or predictions would; this one spreads the kernel's transform.
USUAL_BATCH = 32
MAX_KERNEL_SPECTRUM = 2**26  # numbers; one is kept for each period and layer until the backward pass
CALL = 2e7  # multiplications in the time that Python and torch take to start a convolution's operators


class Transform(NamedTuple):
    long: Tensor  # real DFT of the long axis: [2 frequencies, n]
    short: Tensor  # at each of those, the short axis's complex DFT as Gauss's terms: [frequencies, 3 size, 2 m]
    long_back: Tensor  # their transposes, stored in order, as oneDNN would otherwise copy them at each call
    short_back: Tensor


class Transforms(NamedTuple):
    of_data: Transform
    of_kernel: Transform
    of_result: Transform  # its transpose turns the product back into a grid
    cells: int  # of the padded grid


def _matrices(long: Tensor, short: Tensor, sizes: tuple[int, int], terms: list[list[int]]) -> tuple[Tensor, Tensor]:
    """DFTs of samples at these positions on circles of these sizes. `terms` mixes real and imaginary parts."""
    angle = torch.outer(torch.arange(sizes[0] // 2 + 1), long).double() * (-2 * math.pi / sizes[0])
    first = torch.stack([angle.cos(), angle.sin()], 1).flatten(0, 1)
    angle = torch.outer(torch.arange(sizes[1]), short).double() * (-2 * math.pi / sizes[1])
    parts = torch.stack([torch.cat([angle.cos(), -angle.sin()], 1), torch.cat([angle.sin(), angle.cos()], 1)])
    return first, torch.tensordot(torch.tensor(terms).double(), parts, 1).flatten(0, 1)


@lru_cache(maxsize=256)
def _transforms(n: int, m: int, radii: tuple[int, int], device: torch.device, dtype: torch.dtype) -> Transforms:
    """(a + bi)(c + di) comes from (a + b)c, a(d - c) and b(c + d)."""

    def stored(long: Tensor, short: Tensor) -> Transform:
        long, short = long.to(dtype).to(device), short.to(dtype).to(device).repeat(len(long) // 2, 1, 1)
        return Transform(long, short, long.T.contiguous(), short.mT.contiguous())

    sizes = n + radii[0], m + radii[1]
    grid = torch.arange(n), torch.arange(m)
    taps = [radius - torch.arange(2 * radius + 1) for radius in radii]
    of_data = stored(*_matrices(*grid, sizes, [[1, 1], [1, 0], [0, 1]]))
    of_kernel = stored(*_matrices(taps[0], taps[1], sizes, [[1, 0], [-1, 1], [1, 1]]))
    long, short = _matrices(*grid, sizes, [[1, 1], [0, 1], [-1, 0]])
    frequency = torch.arange(len(long)) // 2
    long[(frequency > 0) & (2 * frequency < sizes[0])] *= 2  # these stand for their conjugates too
    cells = math.prod(sizes)
    return Transforms(of_data, of_kernel, stored(long / cells, short), cells)


def _spectrum(x: Tensor, transform: Transform) -> Tensor:
    """[n, m, a, b] -> [terms, a, b]"""
    n, m, a, b = x.shape
    half = product(transform.long, x.reshape(n, -1)).view(-1, 2 * m, a * b)
    return product(transform.short, half).view(-1, a, b)


def _signal(spectrum: Tensor, transform: Transform) -> Tensor:
    """[terms, a, b] -> [n, m, a, b]: the transpose of `_spectrum`, so that each is the other's backward pass."""
    (_, a, b), (n, parts) = spectrum.shape, transform.long_back.shape
    half = product(transform.short_back, spectrum.reshape(parts // 2, -1, a * b))
    return product(transform.long_back, half.view(parts, -1)).view(n, -1, a, b)


class _KernelSpectrum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, kernel: Tensor, transform: Transform) -> Tensor:
        ctx.transform = transform
        return _spectrum(kernel, transform)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return _signal(gradient, ctx.transform), None


class _SpectralConvolution(torch.autograd.Function):
    """The bias is added at frequency zero, which spares a pass over the grid each way."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, bias: Tensor, transforms: Transforms) -> Tensor:
        data = _spectrum(x, transforms.of_data)
        ctx.save_for_backward(data, kernel)
        ctx.transforms = transforms
        result = product(data, kernel)
        result[0].add_(bias, alpha=transforms.cells)
        return _signal(result, transforms.of_result)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:  # type: ignore[override]
        (data, kernel), transforms = ctx.saved_tensors, ctx.transforms
        result = _spectrum(gradient, transforms.of_result)
        for_x = _signal(product(result, kernel.mT), transforms.of_data)
        return for_x, product(data.mT, result), result[0].sum(0) * transforms.cells, None


class Cost(NamedTuple):
    """Of the cheaper form, in the time of one multiplication."""

    spectral: bool
    fixed: float
    per_image: float


def _radii(n: int, m: int, side: int) -> tuple[int, int]:
    """Taps farther out meet only padding."""
    return min(side // 2, n - 1), min(side // 2, m - 1)


@lru_cache(maxsize=4096)
def cost(n: int, m: int, kernel_shape: torch.Size) -> Cost:
    side, _, inputs, outputs = kernel_shape
    tall, wide = (2 * radius + 1 for radius in _radii(n, m, side))
    frequencies = (n + tall // 2) // 2 + 1
    terms = 3 * frequencies * (m + wide // 2)

    def transform(rows: int, columns: int) -> int:
        return 2 * columns * (frequencies * rows + terms)

    of_kernel = inputs * outputs * transform(tall, wide)
    spectral = (inputs + outputs) * transform(n, m) + inputs * outputs * terms
    direct = n * m * tall * wide * inputs * outputs / DIRECT_ADVANTAGE
    if spectral + of_kernel / USUAL_BATCH < direct and terms * inputs * outputs <= MAX_KERNEL_SPECTRUM:
        return Cost(True, CALL + of_kernel, spectral)
    return Cost(False, CALL, direct)


def convolution(kernel: Tensor, bias: Tensor, n: int, m: int) -> Convolve:
    """A function from [n, m, B, inputs] to [n, m, B, outputs], given a kernel [side, side, inputs, outputs].

    It is fastest with the long axis first.
    """
    form = _spectral if cost(n, m, kernel.shape).spectral else _direct
    centre, (tall, wide) = len(kernel) // 2, _radii(n, m, len(kernel))
    if min(tall, wide) < centre:  # even a slice that keeps everything costs a copy in the backward pass
        kernel = kernel[centre - tall : centre + tall + 1, centre - wide : centre + wide + 1]
    return form(kernel, bias, n, m)


def _direct(kernel: Tensor, bias: Tensor, n: int, m: int) -> Convolve:
    weight = kernel.permute(3, 2, 0, 1).clone(memory_format=torch.contiguous_format)

    def convolve(x: Tensor) -> Tensor:
        images = x.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)
        return F.conv2d(images, weight, bias, padding="same").permute(2, 3, 0, 1)

    return convolve


def _spectral(kernel: Tensor, bias: Tensor, n: int, m: int) -> Convolve:
    device = kernel.device
    dtype = torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else kernel.dtype
    transforms = _transforms(n, m, (kernel.shape[0] // 2, kernel.shape[1] // 2), device, dtype)
    spectrum = _KernelSpectrum.apply(kernel.to(dtype), transforms.of_kernel)

    def convolve(x: Tensor) -> Tensor:
        return _SpectralConvolution.apply(x.to(dtype), spectrum, bias.to(dtype), transforms)

    return convolve
