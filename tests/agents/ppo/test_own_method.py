"""A user's own network, loss and reward."""

import runpy
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from agents import ppo
from agents.common import InputError
from agents.comparison import compare
from agents.evaluation import evaluate
from agents.loading import load_policy
from wargus_lite.battle_v0 import vector_env

torch = pytest.importorskip("torch", reason="needs the trainers extra")
from agents.ppo.custom import InputReader, MappoNetwork  # noqa: E402

make_env = partial(vector_env, scenario="siege", reward="killer", max_cycles=5)
CODE = """
from pathlib import Path
import torch
from torch import nn

Path("ran").touch()

class Plain(nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.score = nn.Linear(sizes.pair, 1, bias=False)
        self.body = nn.Sequential(nn.Linear(sizes.own, 8), nn.LayerNorm(8), nn.Dropout(0.1))
        self.act, self.value = nn.Linear(8, sizes.own_actions), nn.Linear(8 + sizes.state, 1)
        self.frozen = nn.Parameter(torch.ones(1), requires_grad=False)
        self.register_buffer("count", torch.zeros(1, dtype=torch.long))

    def forward(self, inputs):
        hidden = self.body(inputs.own)
        return self.score(inputs.pairs)[:, 0], self.act(hidden) * self.frozen, hidden

    def critic(self, hidden, state):
        return self.value(torch.cat([hidden, state], 1))[:, 0]
"""


@pytest.fixture(scope="module")
def plain():
    return ppo.train(make_env, 200)


def test_our_network_and_idle_hooks_given_as_your_own_train_alike(plain):
    hooks = {"extra_loss": lambda batch: torch.zeros(()), "shape_reward": lambda step: step.rewards}
    own = ppo.train(make_env, 200, network=MappoNetwork, **hooks)
    for name, weights in plain.weights.items():
        assert own.weights[f"own.{name}"] == pytest.approx(weights, abs=2e-3)


@pytest.fixture(scope="module")
def longer():
    return ppo.train(make_env, 1500)


def test_a_layer_may_end_in_an_activation_and_a_loss_may_call_the_network():
    def squashed(sizes):
        network = MappoNetwork(sizes)
        network.embed = torch.nn.Sequential(network.embed, torch.nn.Tanh())
        return network

    def again(batch):
        assert torch.equal(batch.network(batch.inputs)[2], batch.hidden)
        assert batch.hidden.shape[1] == ppo.Settings.context
        return batch.hidden.mean()

    for network in squashed, None:
        assert ppo.train(make_env, 1, network=network, extra_loss=again).steps


def test_a_priors_steps_are_told(plain, tmp_path):
    ppo.train(make_env, 1, prior=plain).save(tmp_path / "tuned.npz")
    found = compare({"tuned": tmp_path / "tuned.npz"}, make_env, ["siege"], 1)
    assert f"after {plain.steps} steps on siege" in found.tables()[0].rows[1][0]


def holding_share(network):
    env = make_env(num_envs=4)
    policy, (observation, _) = network.for_battle(env.metadata), env.reset(seed=0)
    policy(observation)
    holds = policy.probabilities(observation)[:, range(11), env.metadata["agent_rows"]]
    return holds[observation["action_mask"].sum(axis=-1) > 1].mean()


@pytest.mark.parametrize(
    "hook",
    [
        {"extra_loss": lambda batch: -10 * batch.own_logits[:, 0] @ batch.weights},
        {"shape_reward": lambda step: step.actions == step.metadata["agent_rows"]},
    ],
)
def test_a_loss_or_a_reward_for_holding_teaches_it(longer, hook):
    assert holding_share(ppo.train(make_env, 1500, **hook)) > holding_share(longer) + 0.1


def test_a_step_has_the_observations_on_both_sides_of_it():
    steps = []
    ppo.train(make_env, 1, shape_reward=lambda step: steps.append(step) or step.rewards[:, 0])
    assert [each.before["elapsed"].max() for each in steps[:2]] == pytest.approx([0, 0.2])
    assert [each.after["elapsed"].max() for each in steps[:2]] == pytest.approx([0.2, 0.4])


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"network": lambda sizes: torch.nn.Linear(1, 1)}, "method `critic`"),
        ({"network": torch.nn.Linear(1, 1)}, "not an instance"),
        ({"extra_loss": lambda batch: batch.entropy}, "one number"),
        ({"extra_loss": lambda batch: torch.tensor(np.nan)}, "your loss is nan"),
        ({"shape_reward": lambda step: None}, r"shape \(rows, agents\)"),
        ({"shape_reward": "mine.py:pay"}, "must be a function"),
    ],
)
def test_a_mistake_is_named(own, message):
    with pytest.raises(InputError, match=message):
        ppo.train(make_env, 1, **own)


def test_masked_logits_give_the_policys_own_probabilities(plain):
    env = make_env(num_envs=3, observation="shared")
    (observation, _), read = env.reset(seed=1), InputReader(env.metadata)
    module, inputs = MappoNetwork(read.sizes), read(observation)
    module.load_state_dict(plain.network().state_dict())
    actions = len(env.metadata["action_names"])
    found = inputs.masked_logits(*module(inputs)[:2], actions).softmax(1).detach().numpy()
    policy = plain.for_battle(env.metadata)
    policy(observation)
    expected = policy.probabilities(observation).reshape(-1, actions)[inputs.place]
    assert found == pytest.approx(expected, abs=1e-6)


def test_a_run_resumes_and_its_code_runs_only_when_named(command):
    Path("mine.py").write_text(CODE)
    train = "train", "training", "--network", "mine.py:Plain", "--steps", 100, "--workers", 1
    assert "whole@mine.py:Plain" in command(*train, "--out", "whole")[1]
    assert command(*train, "--out", "again")[0] == 0
    file = Path("policies/seed-0.npz")
    assert ("whole" / file).read_bytes() == ("again" / file).read_bytes()

    shutil.move("mine.py", "moved.py")
    Path("ran").unlink()
    status, _, error = command("evaluate", "whole")
    assert status == 1 and "whole@mine.py:Plain" in error and not Path("ran").exists()
    named = "whole@moved.py:Plain"
    assert command("evaluate", named, "--scenario", "training", "--episodes", 1)[0] == 0
    assert command("watch", named, "--max-cycles", 2, "--save", "own.replay")[0] == 0
    assert command("record", named, "--episodes", 1, "--max-cycles", 2, "--workers", 1)[0] == 0
    won = [evaluate(load_policy(named), vector_env(n, max_cycles=9), 2).returns for n in (1, 2)]
    assert np.array_equal(*won)
    with pytest.raises(InputError, match="trained in another network"):
        load_policy("whole", network=MappoNetwork).content.network()

    digest = load_policy(named).digest
    for file in "mine.py", "moved.py":
        Path(file).write_text(CODE + "# edited")
    assert load_policy(named).digest != digest
    assert "holds another run" in command(*train, "--out", "whole")[2]


@pytest.mark.parametrize(
    ("steps", "lead"), [(1, -1), pytest.param(2_500_000, 0, marks=pytest.mark.slow)]
)
def test_the_whole_loop_runs_and_at_length_beats_the_script(steps, lead, capsys, tmp_path):
    threads = torch.get_num_threads()
    example = runpy.run_path(str(Path(__file__).parents[3] / "docs/examples/own_loop.py"))
    example["main"](steps=steps, episodes=min(steps, 200), save=tmp_path / "own.pt")
    saved = {"own": example["Saved"](tmp_path / "own.pt")}
    assert compare(saved, make_env, ["siege:larger"], 1).episodes["steps"].tolist() == [5]
    torch.set_num_threads(threads)
    lines = capsys.readouterr().out.splitlines()[-2:]
    ours, theirs = (int(line.split(" wins ")[1].partition("%")[0]) / 100 for line in lines)
    assert ours - theirs >= lead
