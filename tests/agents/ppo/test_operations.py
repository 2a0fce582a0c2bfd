"""The compiled operations and the optimiser, against plain PyTorch and exact values."""

import numpy as np
import pytest

from agents.features.packed import Packed

BOUNDS = np.array([0, 3, 3, 5, 5])  # two agents have no pair
MOVES = np.int8([[1, 0] * 4, [0] * 8, [1] * 8, [0] * 7 + [1]])
TARGETS = np.array([4, ~1, 6, 5, 4])
SEEN = Packed(None, None, BOUNDS, np.arange(4), np.arange(4), TARGETS, MOVES, None)


def results_and_gradients(torch, outputs, inputs):
    torch.manual_seed(1)
    loss = sum((each * torch.randn(each.shape)).sum() for each in outputs)
    return [*outputs, *torch.autograd.grad(loss, inputs)]


@pytest.mark.parametrize("queries", [1, 2])
def test_the_ragged_operations_equal_their_plain_definitions(torch, queries):
    from agents.ppo import ragged

    torch.manual_seed(0)
    keys, query = (torch.randn(each, requires_grad=True) for each in [(5, 16), (4, 16 * queries)])
    directions = torch.randn(5, 4)[:, 1:3]
    found = [
        results_and_gradients(
            torch, [pool(keys, BOUNDS), *attend(keys, query, directions, BOUNDS)], [keys, query]
        )
        for pool, attend in [(ragged.pool, ragged.attend), (ragged.plain_pool, ragged.plain_attend)]
    ]
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)
    assert found[0][1][3].item() == pytest.approx((keys[3] @ query[2, :16]).item(), abs=1e-5)


def test_the_distribution_equals_a_masked_softmax(torch):
    from agents.ppo.distribution import Distribution, Logits

    torch.manual_seed(0)
    targets, own = (torch.randn(each, requires_grad=True) for each in [(5,), (4, 9)])
    dense = torch.full((4, 7 + 8), -1e9)
    dense[[0, 0, 2, 2], [4, 6, 5, 4]] = targets[[0, 2, 3, 4]]
    dense[range(4), range(4)] = own[:, 0]
    dense[:, 7:] = own[:, 1:].where(torch.tensor(MOVES > 0), -1e9)
    plain = torch.distributions.Categorical(logits=dense)
    ours = Distribution(Logits(targets, own), SEEN)
    assert ours.probabilities(7) == pytest.approx(plain.probs.detach().numpy(), abs=1e-6)
    counts = np.zeros(dense.shape)
    for draw in (np.arange(500) + 0.5) / 500:
        choices, log_probs = ours.sample(np.full(4, draw))
        counts[range(4), ours.actions(choices, 7)] += 1
    assert counts / 500 == pytest.approx(ours.probabilities(7), abs=0.0021)
    choices, log_probs = ours.sample(np.array([0.1, 0.5, 0.4, 0.99]))
    expected = plain.log_prob(torch.tensor(ours.actions(choices, 7))), plain.entropy()
    assert log_probs == pytest.approx(expected[0].detach().numpy(), abs=1e-5)
    measures = ours.log_prob_and_entropy(choices), expected
    torch.testing.assert_close(*(results_and_gradients(torch, m, [targets, own]) for m in measures))


@pytest.mark.parametrize("shape", [(6, 20), (20, 6), (1, 9)])
def test_muon_keeps_the_singular_vectors_and_evens_the_values(torch, shape):
    from agents.ppo.muon import orthogonalised

    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    matrix = left * torch.logspace(-3, -4.5, min(shape)) @ right
    values = left.T @ orthogonalised(matrix) @ right.T
    assert (values - values.diag().diag()).abs().max() < 1e-3
    assert ((values.diag() - 1).abs() < 0.35).all()


def test_muon_trains_every_kind_of_parameter(torch):
    from agents.ppo.muon import Muon

    torch.manual_seed(0)
    nn = torch.nn
    layers = nn.Embedding(5, 4), nn.Linear(4, 6, bias=False), nn.LayerNorm(6), nn.Linear(6, 1)
    module = nn.Sequential(*layers)
    before, optimizer = [each.clone() for each in module.parameters()], Muon(module, 0)
    for step in range(150):
        loss = (module(torch.arange(5))[:, 0] - torch.arange(5)).square().mean()
        optimizer.descend(loss, 0.1 * (1 - step / 150))
    assert loss < 1e-3
    assert not any(map(torch.equal, before, module.parameters()))
