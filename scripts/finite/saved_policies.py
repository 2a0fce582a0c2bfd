"""What `evaluate` and `watch` do with a policy of `solve` or `search`."""

import math
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from agents.common.errors import InputError
from agents.evaluation.intervals import mean_of
from agents.evaluation.seeds import derive
from agents.evaluation.tables import ResultTable
from agents.mces.results import discounting
from wargus_lite.common.arguments import whole_number
from wargus_lite.common.errors import InputError as SolverLimit
from wargus_lite.common.window import Window
from wargus_lite.finite_games import Match, is_known, load_match, match_arguments
from wargus_lite.tabular import FiniteEnv, SavedPolicy
from wargus_lite_scripts.finite.options import OwnMatch, load_own_match, run_settings
from wargus_lite_scripts.output import digest, open_run
from wargus_lite_scripts.terminal import console, messages, print_report, printable, progress_bar

_WATCHED_EPISODES = 4
_WATCHED_STEPS = 25  # of an endless one


def evaluate(
    paths: Sequence[str],
    games: Sequence[str | None],
    opponent: str | None,
    episodes: int,
    seed: int,
    out: Path | None,
) -> None:
    seated = [(path, *_seated(path, game, opponent)) for path in paths for game in games]
    sources = [
        [digest(policy.text().encode()), run_settings(on.source)] for _, policy, on in seated
    ]
    settings = {"policies": sources, "episodes": episodes, "seed": seed}
    with open_run("evaluate", settings, out) as run:
        results = [_measured(*each, episodes, seed) for each in seated]
        rows = [
            [
                each["policy"],
                each["game"] + (f" against {each['opponent']}" if each["opponent"] else ""),
                each["horizon"],
                discounting(each["discount"]),
                "–" if each["value"] is None else f"{each['value']:.6g}",
                "{mean:.4g} ({low:.4g} to {high:.4g})".format(**each["return"]),
            ]
            for each in results
        ]
        columns = ["policy", "game", "horizon", "returns", "exact value"]
        columns.append(f"mean of {episodes:,} episodes")
        print_report([ResultTable("Returns, with Student's 95% intervals", columns, rows)])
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
    frames: list[Any] = []
    returns = []
    with closing(match.env("rgb_array")) as env:
        for episode in range(_WATCHED_EPISODES):
            draw = lambda: frames.append(env.render())  # noqa: E731
            earned = policy.play(env, derive(seed, episode), draw, _watched(policy))
            returns.append(f"{earned:g}")
            frames.append(frames[-1])
    _check_drawn(frames[0], match)
    if export:
        write_video(export, frames, speed / 4, overwrite)
        messages.print(f"The video is in {printable(export)}")
    else:
        with closing(Window("wargus-lite watch")) as window:
            for frame in frames:
                for _ in range(math.ceil(80 / speed)):  # so that the window answers meanwhile
                    window.show(frame, 20)
    console.print(f"The episodes' returns, {_kind(policy)}: {', '.join(returns)}")


def picture(
    path: str,
    game: str | None,
    opponent: str | None,
    seed: int,
    step: int | None,
    export: Path,
    overwrite: bool,
) -> None:
    """One step of the first episode that `watch` shows."""
    from wargus_lite.battle.drawing import write_picture

    policy, match = _seated(path, game, opponent)
    steps, frame = -1, None
    with closing(match.env("rgb_array")) as env:
        draw = env.picture if isinstance(env, FiniteEnv) else env.render

        def follow() -> None:
            nonlocal steps, frame
            steps += 1
            frame = draw() if step in (None, steps) else frame

        earned = policy.play(env, derive(seed, 0), follow, _watched(policy))
    step = steps if step is None else whole_number("step", step, 0, steps)
    write_picture(export, _check_drawn(frame, match), overwrite)
    messages.print(f"The picture of step {step} is in {printable(export)}")
    console.print(f"The episode's return, {_kind(policy)}: {earned:g}")


def _watched(policy: SavedPolicy) -> int:
    return min(policy.steps, _WATCHED_STEPS) if policy.endless else policy.steps


def _kind(policy: SavedPolicy) -> str:
    cut = f", over the first {_watched(policy)} steps" * policy.endless
    return discounting(policy.source["discount"]) + cut


def _check_drawn(frame: Any, match: Match | OwnMatch) -> np.ndarray:
    if not isinstance(frame, np.ndarray):
        raise InputError(f'{match.source["game"]} draws no picture with render_mode="rgb_array"')
    return frame


def _seated(
    path: str, game: str | None, opponent: str | None
) -> tuple[SavedPolicy, Match | OwnMatch]:
    policy = SavedPolicy.load(path)
    arguments = match_arguments(policy, game, opponent)
    name = arguments["game"]
    own = policy.source.get("own_environment") if game is None else not is_known(game)
    at_hand = name in gymnasium.registry if own else "model_text" in arguments or is_known(name)
    if game is None and not at_hand:  # a file must never decide what code is run
        raise InputError(
            f"{path} was found for {name}; name that game, or where it is now: evaluate takes it "
            "as --scenario, and watch before --policy"
        )
    match = load_own_match(**arguments) if own else load_match(**arguments)
    policy = policy.of_agents([0]) if match.source["opponent"] else policy
    policy.check_fit(match.names)
    return policy, match


def _measured(
    path: str, policy: SavedPolicy, match: Match | OwnMatch, episodes: int, seed: int
) -> dict[str, Any]:
    returns: list[float] = []
    if policy.endless:
        messages.print(f"Each episode is cut after {policy.steps:,} steps; the rest hardly counts.")
    with closing(match.env()) as env, progress_bar("Episodes") as bar:
        for episode in range(episodes):
            returns.append(policy.play(env, derive(seed, episode)))
            bar(len(returns), episodes)
    value = None
    if isinstance(match, Match):
        try:
            value = match.value(policy.agents)
        except SolverLimit as error:
            messages.print(f"The exact value is left out: {error}")
    keys = "game", "opponent", "horizon", "discount"
    about = {"policy": path} | {key: match.source[key] for key in keys}
    return about | {"value": value, "return": mean_of(returns)._asdict()}
