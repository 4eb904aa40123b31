import pytest
import torch

from tsbench.learning.optimizers import RAdam


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"eps": 0.1, "betas": (0.5, 0.9)},
        {"weight_decay": 0.5},
        {"weight_decay": 0.5, "decoupled_weight_decay": True},
    ],
)
def test_radam_takes_torchs_steps_also_when_resumed(settings, fused):
    torch.manual_seed(0)
    start = torch.randn(37)
    ours, theirs = start.clone().requires_grad_(), start.clone().requires_grad_()
    optimizer, reference = RAdam([ours], 0.01, fused=fused, **settings), torch.optim.RAdam([theirs], 0.01, **settings)
    for step in range(40):
        ours.grad = torch.randn(37) * torch.logspace(-8, 2, 37)
        theirs.grad = ours.grad.clone()
        if step == 20:
            state, optimizer = optimizer.state_dict(), RAdam([ours], fused=fused)
            optimizer.load_state_dict(state)
        optimizer.step()
        reference.step()
        torch.testing.assert_close(ours, theirs)
