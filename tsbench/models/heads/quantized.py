"""Classification over a k-means codebook (Giuliari et al., Transformer Networks for Trajectory Forecasting)."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional as F

from tsbench.errors import UserError
from tsbench.masks import masked_mean
from tsbench.models.heads.base import Head, Output, pick
from tsbench.spec import Spec

POINTS_PER_CODE = 100


class QuantizedHead(Head):
    """Points in the plane share one 2-D codebook in the data's units; series share a scalar one."""

    probabilistic = True
    codebook: Tensor
    unit: Tensor
    origin: Tensor

    def __init__(
        self,
        spec: Spec,
        codes: PositiveInt | None = None,
        path: Path | None = None,
        feedback: Literal["mean", "argmax", "sample"] = "mean",
    ) -> None:
        super().__init__(spec, size=codes or (1000 if spec.joint else 64))
        self.vocabulary = self.size
        self.path = path
        self.feeds_samples = feedback == "sample"
        # The likeliest code is "no change" in nearly every window of a walk, whatever the model has learned.
        self.guesses_mean = feedback == "mean"
        self.register_buffer("codebook", torch.zeros(self.size, spec.dim))
        self.register_buffer("unit", torch.tensor(spec.unit), persistent=False)
        self.register_buffer("origin", torch.tensor(spec.origin), persistent=False)

    def fit(self, vectors: Iterable[Tensor]) -> None:
        centroids = self._read(self.path) if self.path else self._cluster(torch.cat(list(vectors)))
        if self.spec.dim == 1:  # in order, so that inverse transform sampling yields quantiles
            centroids = np.sort(centroids, axis=0)
        self.codebook.copy_(torch.as_tensor(centroids))

    def _cluster(self, vectors: Tensor) -> np.ndarray:
        from sklearn.cluster import KMeans

        chosen = vectors[torch.randperm(len(vectors))[: POINTS_PER_CODE * self.size]]
        points = (chosen * self.unit + self.origin).cpu().double().numpy()
        distinct = np.unique(points, axis=0)
        if len(distinct) <= self.size:
            return np.resize(distinct, (self.size, self.spec.dim))
        seed = int(torch.randint(2**31, ()))
        return KMeans(self.size, max_iter=30, random_state=seed).fit(points).cluster_centers_

    def _read(self, path: Path) -> np.ndarray:
        from scipy.io import loadmat
        from scipy.io.matlab import MatReadError

        try:
            centroids = loadmat(str(path))["centroids"]
        except (OSError, ValueError, KeyError, IndexError, MatReadError) as error:
            raise UserError(f"head.path must be a .mat file that holds 'centroids': {path} ({error}).") from error
        if centroids.shape != self.codebook.shape:
            raise UserError(
                f"{path} holds centroids of shape {centroids.shape}, but head.codes and the task "
                f"ask for {tuple(self.codebook.shape)}."
            )
        return centroids

    def feedback(self, vectors: Tensor) -> Tensor:
        points = vectors * self.unit + self.origin
        if self.spec.dim == 1:
            levels = self.codebook[:, 0]
            return torch.bucketize(points[..., 0].contiguous(), (levels[1:] + levels[:-1]) / 2)
        # The squared distance to each code, less the point's own square, which is the same for all. Autocast would
        # round a product that is not in place.
        distance = self.codebook.square().sum(1).repeat(points[..., 0].numel(), 1)
        distance.addmm_(points.flatten(0, -2).to(distance.dtype), self.codebook.T, alpha=-2)
        return distance.min(-1).indices.view(points.shape[:-1])

    def _vectors(self, tokens: Tensor) -> Tensor:
        return (self.codebook[tokens] - self.origin) / self.unit

    def loss(self, output: Output, target: Tensor, mask: Tensor) -> Tensor:
        tokens = self.feedback(output.standardise(target))
        entropy = F.cross_entropy(output.parameters.flatten(0, 2), tokens.flatten(), reduction="none")
        return masked_mean(entropy.view_as(tokens), self.whole_vectors(mask))

    def point(self, parameters: Tensor) -> Tensor:
        if self.guesses_mean:
            return (parameters.softmax(-1) @ self.codebook - self.origin) / self.unit
        return self._vectors(parameters.argmax(-1))

    def sample(self, parameters: Tensor, uniform: Tensor) -> Tensor:
        return self._vectors(pick(parameters, uniform[..., 0]))
