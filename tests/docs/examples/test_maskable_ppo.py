import gymnasium
import numpy as np
import pytest

pytestmark = pytest.mark.slow


def test_it_learns_the_training_map(example):
    ppo, play_fresh = example("maskable_ppo"), example("maskable_ppo").play_fresh
    assert play_fresh(ppo.as_policy(ppo.train(0, steps=1)), 0).won.mean() < 0.1
    assert play_fresh(ppo.as_policy(ppo.train(0)), 0).won.mean() >= 0.9


def test_masked_actions_are_never_chosen(example):
    buffer = example("maskable_ppo").train(0, steps=2048).rollout_buffer
    masks = buffer.observations["action_mask"].reshape(-1, 10)
    actions = buffer.actions.astype(int).ravel()
    assert (masks == 0).mean() > 0.2
    assert np.array_equal(buffer.action_masks.reshape(-1, 10), masks)
    assert masks[np.arange(len(actions)), actions].all()


def test_a_saved_model_scores_as_before(example, tmp_path):
    ppo = example("maskable_ppo")
    model = ppo.train(0, steps=1)
    model.save(tmp_path / "team.zip")
    seen, _ = gymnasium.make("wargus_lite/Battle-v0").reset(seed=0)
    scores = [
        each.policy.mlp_extractor.forward_actor(each.policy.obs_to_tensor(seen)[0]["observation"])
        for each in (model, ppo.MaskablePPO.load(tmp_path / "team.zip"))
    ]
    assert scores[0].std() > 0
    assert scores[0].equal(scores[1])
    assert ppo.as_policy(model)(seen).shape == (6,)


def test_the_scores_follow_the_units_in_any_order(example):
    torch, env = example("torch"), gymnasium.make("wargus_lite/Battle-v0")
    scorer = example("maskable_ppo").TargetScorer(env.metadata["observation_fields"])
    tables, order = torch.as_tensor(env.reset(seed=0)[0]["observation"]), torch.randperm(10)
    assert torch.allclose(scorer(tables[:, order]), scorer(tables)[:, order], atol=1e-6)
