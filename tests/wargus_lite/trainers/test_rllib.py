from wargus_lite.battle_v0 import parallel_env
from wargus_lite.rllib import RllibBattle


def battle(env, seed):
    return next(iter(env.reset(seed=seed)[1].values()))["battle"]


def test_a_stream_parts_the_seeds_that_rllib_adds_up():
    streams = [(4, 2), (5, 1), (4, 1), (4, 1)]
    *others, again = [battle(RllibBattle("generated", stream=each), 6) for each in streams]
    assert len(set(others)) == 3
    assert again == others[-1]
    assert battle(RllibBattle("generated"), 6) == battle(parallel_env("generated"), 6)
