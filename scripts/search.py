"""wargus-lite search: certified policy search on a finite game."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

import typer

from agents.common.errors import InputError
from agents.mces import METHODS, Result, Settings
from agents.mces.results import Progress
from wargus_lite.common.errors import InputError as TableLimit
from wargus_lite.tabular.exact.audit import audit, pruning_regret
from wargus_lite.tabular.exact.centralized import solve_centralized
from wargus_lite.tabular.exact.values import table_value
from wargus_lite.tabular.game import joint_names
from wargus_lite_scripts.output import Out, Seed, open_run
from wargus_lite_scripts.shared import finite_games as games
from wargus_lite_scripts.shared.policy_trees import search_tree
from wargus_lite_scripts.terminal import console, messages, print_table, progress_bar, run_command

_TEAM_PRUNE, _TEAM_RESTARTS = 0.0, 3
_SECONDS_BETWEEN_LINES = 2


def main(
    game: games.GameName,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = Settings.method,
    horizon: games.Horizon = None,
    opponent: games.OpponentName = None,
    epsilon: Annotated[
        float, typer.Option(help="The tolerance, as a share of one step's reward range.")
    ] = Settings.epsilon,
    delta: Annotated[
        float, typer.Option(help="The chance that the guarantee fails; likewise the pruning bound.")
    ] = Settings.delta,
    prune: Annotated[
        float | None,
        typer.Option(help=f"Regret allowed to pruning: {Settings.prune}, or none for mces-mp."),
    ] = None,
    restarts: Annotated[
        int | None,
        typer.Option(help=f"Climbs from random policies: none, or {_TEAM_RESTARTS} for mces-mp."),
    ] = None,
    max_steps: Annotated[int, typer.Option(help="The step budget.")] = Settings.max_steps,
    rivalry: games.Rivalry = None,
    public_growl: games.PublicGrowl = False,
    width: games.Side = None,
    height: games.Side = None,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Learn a policy by sampling, and say what is certified of it. Ctrl-C keeps the best so far."""
    team = method == "mces-mp"
    if prune is None:
        prune = _TEAM_PRUNE if team else Settings.prune
    if restarts is None:
        restarts = _TEAM_RESTARTS if team else Settings.restarts
    settings = Settings(method, epsilon, delta, prune, restarts, max_steps)
    match = games.load_match(
        game,
        horizon,
        opponent,
        rivalry=rivalry,
        public_growl=public_growl,
        width=width,
        height=height,
    )
    if team and match.opponent:
        raise InputError("mces-mp is for a team with no opponent: dec-tiger, or a file")
    if (own := match.file_discount) not in (None, 1):
        messages.print(f"The file's discount of {own:g} is not used: a search sums the rewards.")
    identity = match.source | asdict(settings) | {"seed": seed}
    summary = None
    try:
        with open_run("search", identity, out) as run:
            with progress_bar("Sequences settled") as bar:
                result = match.search(settings, seed, _reporter(bar))
            summary = _report(match, result)
            if result.ending == "interrupted":
                raise KeyboardInterrupt
            run.finish(summary)
    except KeyboardInterrupt:
        # As a run of its own, so that it can never stand in for the finished one.
        if summary is not None:
            with open_run(
                "search", identity | {"interrupted_at": summary["env_steps"]}, out
            ) as run:
                run.finish(summary)
        raise


def _reporter(bar: Callable[[int, int], None]) -> Callable[[Progress], None]:
    due = 0.0

    def report(now: Progress) -> None:
        nonlocal due
        bar(now.kept - now.undecided, now.kept)
        if now.undecided and time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            messages.print(
                f"climb {now.climb}: {now.steps:,} steps, {now.moves} moves, "
                f"{now.undecided:,} of {now.kept:,} sequences undecided"
            )

    return report


def _report(match: games.Match, result: Result) -> dict[str, Any]:
    """Print the result, and return its summary."""
    names = match.game.model.names
    seated = slice(match.seat.agents)
    actions = joint_names(names.actions[seated])
    observations = joint_names(names.observations[seated])
    against = f" against {match.opponent}" if match.opponent else ""
    console.print(f"Policy found by {result.settings.method}{against}", style="bold")
    console.print(search_tree(result, actions, observations))
    console.print(f"\n{result.certificate()}\n")
    exact = _exact_figures(match, result)
    rows = [("Environment steps", f"{result.env_steps:,}"), ("Moves", len(result.moves))]
    rows += [(label, _shown(exact[key])) for key, label in _EXACT_LABELS.items()]
    print_table(
        "Exact figures come from the model, which the search never saw", ["Figure", "Value"], rows
    )
    policy = [
        {
            "after": [observations[heard] for heard in result.sequences.spell(sequence)],
            "action": actions[action],
            "certified": bool(result.certified and result.pruning.kept[sequence]),
        }
        for sequence, action in enumerate(result.policy)
    ]
    return exact | {
        "certified": result.certified,
        "ending": result.ending,
        "certificate": result.certificate(),
        "tolerance": result.tolerance,
        "regret_bound": result.regret_bound if result.certified else None,
        "env_steps": result.env_steps,
        "moves": len(result.moves),
        "policy": policy,
    }


_EXACT_LABELS = {
    "start_value": "Exact value of the start",
    "value": "Exact value of this policy",
    "best_value": "Exact value of the best policy",
    "guarantee_held": "The certified claim is true",
    "regret": "Exact cost of the sequences not certified",
}


def _exact_figures(match: games.Match, result: Result) -> dict[str, Any]:
    """None for each that is too large to compute. Ctrl-C skips the rest."""
    figures: dict[str, Any] = dict.fromkeys(_EXACT_LABELS)
    horizon = match.game.horizon
    kept = result.pruning.kept
    try:
        figures["value"] = table_value(match.single_agent, result.policy, horizon)
        figures["start_value"] = table_value(match.single_agent, result.start, horizon)
        if result.certified:
            checked = audit(
                match.single_agent, horizon, result.start, result.moves, kept, result.tolerance
            )
            figures["guarantee_held"] = checked.held
        figures["best_value"] = solve_centralized(match.single_agent, horizon).value
        if result.certified:
            figures["regret"] = pruning_regret(match.single_agent, horizon, result.policy, kept)
    except (TableLimit, KeyboardInterrupt) as error:  # a limit of the solvers or of the model
        messages.print(f"Some exact figures are left out: {str(error) or 'interrupted'}")
    return figures


def _shown(figure: float | bool | None) -> str:
    if isinstance(figure, bool):
        return "yes" if figure else "NO"
    return "–" if figure is None else f"{figure:.6g}"


if __name__ == "__main__":
    run_command(main)
