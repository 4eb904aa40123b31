"""Zero-padded 2-D convolution, in whichever of two exact forms needs less work for the shape.

The spectral form pads each axis by the kernel's radius, so that circular convolution equals the zero-padded
one, and applies the DFT of each axis as a small matrix. Each complex product takes three real ones (Gauss),
with the sums that this needs folded into the matrices. All that runs is `mm` and `bmm` on contiguous memory.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

# Direct convolution does about this many multiplications in the time that the small products take for one.
DIRECT_ADVANTAGE = 1.2
# The form must not depend on the batch size, or predictions would; this one spreads the kernel's transform.
USUAL_BATCH = 32
MAX_KERNEL_SPECTRUM = 2**26  # numbers; one is kept for each period and layer until the backward pass


class Transform(NamedTuple):
    long: Tensor  # real DFT of the long axis: [2 frequencies, n]
    short: Tensor  # complex DFT of the short axis, giving Gauss's three terms: [3 frequencies, 2 m]


def _transform(long: Tensor, short: Tensor, sizes: tuple[int, int], terms: list[list[int]]) -> Transform:
    """For samples at these positions on circles of these sizes. `terms` mixes real and imaginary parts."""
    angle = torch.outer(torch.arange(sizes[0] // 2 + 1), long).double() * (-2 * math.pi / sizes[0])
    first = torch.stack([angle.cos(), angle.sin()], 1).flatten(0, 1)
    angle = torch.outer(torch.arange(sizes[1]), short).double() * (-2 * math.pi / sizes[1])
    parts = torch.stack([torch.cat([angle.cos(), -angle.sin()], 1), torch.cat([angle.sin(), angle.cos()], 1)])
    return Transform(first, torch.tensordot(torch.tensor(terms).double(), parts, 1).flatten(0, 1))


@lru_cache(maxsize=512)
def _transforms(n: int, m: int, radii: tuple[int, int], like: tuple[torch.device, torch.dtype]) -> list[Transform]:
    """Of the data, of the kernel, and back. (a + bi)(c + di) comes from (a + b)c, a(d - c) and b(c + d)."""
    sizes, grid = (n + radii[0], m + radii[1]), (torch.arange(n), torch.arange(m))
    taps = [radius - torch.arange(2 * radius + 1) for radius in radii]
    back = _transform(*grid, sizes, [[1, 1], [0, 1], [-1, 0]])
    frequency = torch.arange(len(back.long)) // 2
    mirrored = 1 + ((frequency > 0) & (2 * frequency < sizes[0]))  # these stand for their conjugates too
    transforms = [
        _transform(*grid, sizes, [[1, 1], [1, 0], [0, 1]]),
        _transform(taps[0], taps[1], sizes, [[1, 0], [-1, 1], [1, 1]]),
        Transform((back.long * mirrored[:, None]).T / math.prod(sizes), back.short.T),
    ]
    return [Transform(*(matrix.to(like[1]).to(like[0]).contiguous() for matrix in each)) for each in transforms]


def _spectrum(x: Tensor, transform: Transform) -> Tensor:
    """[n, m, a, b] -> [terms, a, b]"""
    n, m, a, b = x.shape
    half = (transform.long @ x.reshape(n, -1)).view(-1, 2 * m, a * b)
    return torch.bmm(transform.short.expand(len(half), -1, -1), half).view(-1, a, b)


def _spectral_is_cheaper(n: int, m: int, kernel: Tensor) -> bool:
    tall, wide, inputs, outputs = kernel.shape
    frequencies, short = (n + tall // 2) // 2 + 1, m + wide // 2
    terms = 3 * frequencies * short

    def transform(rows: int, columns: int) -> int:
        return 2 * columns * (frequencies * rows + terms)

    spectral = (inputs + outputs) * transform(n, m) + inputs * outputs * (terms + transform(tall, wide) / USUAL_BATCH)
    direct = n * m * kernel.numel()
    return spectral * DIRECT_ADVANTAGE < direct and terms * inputs * outputs <= MAX_KERNEL_SPECTRUM


def convolution(kernel: Tensor, bias: Tensor, n: int, m: int) -> Callable[[Tensor], Tensor]:
    """A function from [n, m, B, inputs] to [n, m, B, outputs], given a kernel [side, side, inputs, outputs].

    It is fastest with the long axis first.
    """
    centre = len(kernel) // 2
    radii = min(centre, n - 1), min(centre, m - 1)  # taps farther out meet only padding
    kernel = kernel[centre - radii[0] : centre + radii[0] + 1, centre - radii[1] : centre + radii[1] + 1]
    if not _spectral_is_cheaper(n, m, kernel):
        weight = kernel.permute(3, 2, 0, 1).clone(memory_format=torch.contiguous_format)

        def direct(x: Tensor) -> Tensor:
            images = x.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)
            return F.conv2d(images, weight, bias, padding=radii).permute(2, 3, 0, 1)

        return direct
    of_data, of_kernel, back = _transforms(n, m, radii, (kernel.device, kernel.dtype))
    kernel_spectrum = _spectrum(kernel, of_kernel)

    def spectral(x: Tensor) -> Tensor:
        product = torch.bmm(_spectrum(x, of_data), kernel_spectrum).view(len(of_data.long) // 2, len(of_data.short), -1)
        half = torch.bmm(back.short.expand(len(product), -1, -1), product)
        return (back.long @ half.view(len(of_data.long), -1)).view(n, m, x.shape[2], -1) + bias

    return spectral
