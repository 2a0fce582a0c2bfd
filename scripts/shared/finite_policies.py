"""Saving the policy of `solve` or `search`, and evaluating and watching it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from agents.common.errors import InputError
from agents.common.runs import Run
from agents.evaluation.intervals import bootstrap
from agents.evaluation.seeds import derive
from agents.mces.results import Agent
from wargus_lite.common.errors import InputError as TableLimit
from wargus_lite.common.window import Window
from wargus_lite.tabular import Names
from wargus_lite.tabular.exact.values import joint_value
from wargus_lite.tabular.saved_policy import FILE_NAME, AgentPolicy, Node, SavedPolicy, check_fit
from wargus_lite_scripts.output import digest, open_run
from wargus_lite_scripts.shared.finite_games import NAMED, Match, is_ours
from wargus_lite_scripts.shared.outside_games import OutsideMatch, load_any_match
from wargus_lite_scripts.terminal import console, messages, print_table, printable

_GAME_OPTIONS = "rivalry", "public_growl", "width", "height", "mean_reward"
_WATCHED_EPISODES = 4


def nodes_of(agent: Agent) -> list[Node]:
    """A search's policy. The last nodes only lead to each step's unlisted sequences."""
    tree = agent.sequences
    shift = int(not tree.blank_start)
    spare = tree.listed < len(tree)
    nodes = [Node(None, {root: root + 1 for root in range(tree.roots)})] * shift
    for action, depth in zip(agent.policy.tolist(), tree.depth.tolist(), strict=True):
        nodes.append(
            Node(action, {}, (shift + len(tree) + depth) * (spare and depth + 1 < tree.horizon))
        )
    sequences = np.arange(tree.roots, tree.listed)
    for sequence, parent, seen in np.transpose([sequences, *tree.split(sequences)]).tolist():
        nodes[shift + parent].successors[seen] = shift + sequence  # type: ignore[index]
    for first in range(shift + tree.listed, shift + len(tree), tree.observations):
        nodes.append(Node(0, {seen: first + seen for seen in range(tree.observations)}))
    return nodes


def save(
    run: Run, source: Mapping[str, Any], names: Names, nodes: Sequence[Sequence[Node]]
) -> None:
    own = {key: value for key, value in source.items() if not key.endswith(("_digest", "_at"))}
    for key, mark in ("game", "file_digest"), ("opponent", "opponent_digest"):
        if mark in source:  # so that it is found from any folder
            own[key] = str(Path(source[key]).absolute())
    parts = zip(names.agents, names.actions, names.observations, nodes, strict=True)
    with run.file(FILE_NAME) as path:
        path.write_text(
            SavedPolicy(own, [AgentPolicy(*each) for each in parts]).text(), encoding="utf-8"
        )


def evaluate(
    paths: Sequence[str],
    games: Sequence[str | None],
    opponent: str | None,
    episodes: int,
    seed: int,
    out: Path | None,
) -> None:
    seated = [(path, *_seated(path, game, opponent)) for path in paths for game in games]
    sources = [[digest(policy.text().encode()), match.source] for _, policy, match in seated]
    with open_run(
        "evaluate", {"policies": sources, "episodes": episodes, "seed": seed}, out
    ) as run:
        results = [_measured(*each, episodes, seed) for each in seated]
        rows = [
            [
                each["policy"],
                each["game"] + (f" against {each['opponent']}" if each["opponent"] else ""),
                each["horizon"],
                "–" if each["value"] is None else f"{each['value']:.6g}",
                "{mean:.4g} ({low:.4g} to {high:.4g})".format(**each["return"]),
            ]
            for each in results
        ]
        columns = ["policy", "game", "horizon", "exact value", f"mean of {episodes:,} episodes"]
        print_table("Returns, with Student's 95% intervals", columns, rows)
        run.finish({"results": results})


def watch(
    path: str,
    game: str | None,
    opponent: str | None,
    seed: int,
    speed: float,
    export: Path | None,
    overwrite: bool,
) -> None:
    from wargus_lite.battle.drawing import write_video

    policy, match = _seated(path, game, opponent)
    frames, returns = [], []
    with closing(match.env("rgb_array")) as env:
        for episode in range(_WATCHED_EPISODES):
            rewards = []
            for reward in _episode(env, policy, match.horizon, derive(seed, episode)):
                rewards.append(reward)
                frames.append(env.render())
            frames.append(frames[-1])
            returns.append(f"{_discounted(rewards, policy):g}")
    if not isinstance(frames[0], np.ndarray):
        raise InputError(f'{match.source["game"]} draws no picture with render_mode="rgb_array"')
    pictures: Any = frames
    if export:
        write_video(export, pictures, speed / 4, overwrite)
        messages.print(f"The video is in {printable(export)}")
    else:
        with closing(Window("wargus-lite watch")) as window:
            for frame in pictures:
                for _ in range(math.ceil(80 / speed)):  # so that the window answers meanwhile
                    window.show(frame, 20)
    console.print(f"The episodes' returns: {', '.join(returns)}")


def _seated(
    path: str, game: str | None, opponent: str | None
) -> tuple[SavedPolicy, Match | OutsideMatch]:
    policy = SavedPolicy.load(path)
    source = policy.source
    name = game or source["game"]
    if game is None and not (is_ours(name) or name in gymnasium.registry):
        # A file must never decide what code is run.
        raise InputError(
            f"{path} was found for {name}; name that game, or where it is now: evaluate takes it "
            f"as --scenario, and watch before --policy"
        )
    own = name == source["game"] or name not in NAMED
    options = {key: source[key] for key in _GAME_OPTIONS if key in source and own}
    pooled = bool(source.get("centralized"))
    match = load_any_match(
        name, source["horizon"], opponent or source.get("opponent"), pooled, **options
    )
    policy = SavedPolicy(source, policy.agents[: 1 if match.opponent else None])
    check_fit(policy.agents, match.names.actions, match.names.observations)
    return policy, match


def _measured(
    path: str, policy: SavedPolicy, match: Match | OutsideMatch, episodes: int, seed: int
) -> dict[str, Any]:
    with closing(match.env()) as env:
        played = (_episode(env, policy, match.horizon, derive(seed, n)) for n in range(episodes))
        returns = [_discounted(list(rewards), policy) for rewards in played]
    value = None
    if isinstance(match, Match):
        try:
            discount = policy.source.get("discount", 1.0)
            value = joint_value(match.model, policy.controllers(), match.horizon, discount)[0]
        except TableLimit as error:
            messages.print(f"The exact value is left out: {error}")
    about = {"policy": path} | {key: match.source[key] for key in ("game", "opponent", "horizon")}
    return about | {"value": value, "return": bootstrap(returns, (-np.inf, np.inf))._asdict()}


def _episode(env: gymnasium.Env, policy: SavedPolicy, horizon: int, seed: int) -> Iterator[float]:
    """Pauses after the reset, with 0, and after each step, with its reward."""
    players = policy.players()
    seen, _ = env.reset(seed=seed)
    yield 0.0
    for _ in range(horizon):
        action, place = 0, 1
        for player, agent in zip(players[::-1], policy.agents[::-1], strict=True):
            seen, own = divmod(int(seen), len(agent.observations))
            action += place * player(own)
            place *= len(agent.actions)
        seen, reward, terminated, truncated, _ = env.step(action)
        yield float(reward)
        if terminated or truncated:
            return


def _discounted(rewards: Sequence[float], policy: SavedPolicy) -> float:
    discount = policy.source.get("discount", 1.0)
    return sum(reward * discount**step for step, reward in enumerate(rewards[1:]))
