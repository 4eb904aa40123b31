"""Batches that are too large to go through a model at once."""

import torch

from tests.helpers import train, weights_of
from tsbench.learning import trainer
from tsbench.models.networks.dlinear import DLinear

LINE = "dataset.rows=300 task.lookback=24 task.horizon=8 model=dlinear trainer.epochs=1 trainer.batch_size=50"


def test_a_batch_in_pieces_gives_the_whole_batch_its_step(monkeypatch):
    train(f"{LINE} hydra.run.dir=whole")
    sizes, forward = [], DLinear.forward

    def recording(model, inputs):
        if torch.is_grad_enabled():
            sizes.append(len(inputs.values))
        return forward(model, inputs)

    monkeypatch.setattr(DLinear, "forward", recording)
    monkeypatch.setattr(trainer, "CELLS_AT_ONCE", 20 * (24 + 8) * 3)
    train(f"{LINE} hydra.run.dir=pieces")
    assert sizes[:3] == [17, 17, 16]
    torch.testing.assert_close(weights_of("pieces"), weights_of("whole"))
