"""A normal distribution per cell; bivariate, with correlation, for points in the plane."""

import math
from typing import Literal

import torch
from torch import Tensor

from tsbench.masks import masked_mean
from tsbench.models.heads.base import Head, Output
from tsbench.spec import Spec

# Bounds that keep the likelihood finite on constant or perfectly correlated targets.
LOG_SIGMA_BOUND = 7.0
RHO_BOUND = 0.99


class GaussianHead(Head):
    probabilistic = True

    def __init__(self, spec: Spec, feedback: Literal["mean", "sample"] = "mean") -> None:
        super().__init__(spec, size=5 if spec.dim == 2 else 2 * spec.dim)
        self.feeds_samples = feedback == "sample"

    def point(self, parameters: Tensor) -> Tensor:
        return parameters[..., : self.spec.dim]

    def parameters_for(self, mean: Tensor, sigma: Tensor) -> Tensor:
        """The parameters of uncorrelated normals, both arguments [..., dim]."""
        bounded = (sigma.log() / LOG_SIGMA_BOUND).clamp(-0.999, 0.999).atanh() * LOG_SIGMA_BOUND
        return torch.cat([mean, bounded.expand_as(mean), torch.zeros_like(mean)], -1)[..., : self.size]

    def _log_sigma(self, parameters: Tensor) -> Tensor:
        raw = parameters[..., self.spec.dim : 2 * self.spec.dim]
        return LOG_SIGMA_BOUND * torch.tanh(raw / LOG_SIGMA_BOUND)

    def _rho(self, parameters: Tensor) -> Tensor:
        return RHO_BOUND * torch.tanh(parameters[..., -1])

    def loss(self, output: Output, target: Tensor, mask: Tensor) -> Tensor:
        log_sigma = self._log_sigma(output.parameters)
        z = (output.standardise(target) - self.point(output.parameters)) * torch.exp(-log_sigma)
        log_scale = output.scale.log().unflatten(-1, (self.spec.groups, -1))
        nll = (log_sigma + log_scale + math.log(2 * math.pi) / 2).sum(-1) + z[..., 0].square() / 2
        if self.spec.dim == 2:  # the second coordinate, given the first
            rho = self._rho(output.parameters)
            free = 1 - rho.square()
            nll = nll + ((z[..., 1] - rho * z[..., 0]).square() / free + free.log()) / 2
        return masked_mean(nll, self.whole_vectors(mask))

    def sample(self, parameters: Tensor, uniform: Tensor) -> Tensor:
        z = math.sqrt(2) * torch.erfinv(2 * uniform - 1)
        if self.spec.dim == 2:
            rho = self._rho(parameters)
            second = rho * z[..., 0] + (1 - rho.square()).sqrt() * z[..., 1]
            z = torch.stack([z[..., 0].expand_as(second), second], -1)
        return self.point(parameters) + z * self._log_sigma(parameters).exp()
