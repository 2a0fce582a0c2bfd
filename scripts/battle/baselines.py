"""wargus-lite baselines"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from agents.comparison import Comparison, scoreboard
from agents.comparison.playing import Contest
from agents.comparison.results import RAW
from agents.loading import LoadedPolicy, load_policies
from agents.loading.baselines import METHODS
from wargus_lite.battle.catalogue import FAMILIES, SPLITS
from wargus_lite_scripts.battle import environment, train
from wargus_lite_scripts.output import Cluster, WorkerCount, open_run, stages
from wargus_lite_scripts.terminal import print_report, run_command

# None of these seeds was developed on. IPPO's results ship, and not its networks.
_SEEDS = {"ippo": range(5, 7), "mappo": range(5, 10), "learned-roles": range(20, 25)}
_UNTRAINED = "expert", "roles", "library"
_UNDATED = {"method": "gzip", "mtime": 0, "filename": ""}


def main(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Holds a folder for each run.")] = Path(
        "results/baselines"
    ),
    seeds: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="Of each method; by default as many as ship."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Of each run; by default the method's own.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="Of each seed, on each split.")] = 200,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Train and score the networks that ship again. That takes about four CPU hours.

    DIR/package then holds the files of the package's own folders, to copy over them.
    """
    runs = {(name, family): out / f"{name}-{family}" for name in _SEEDS for family in FAMILIES}
    where: dict[str, Any] = {"workers": workers, "cluster": cluster}
    for (name, family), folder in runs.items():
        method, own = train.Method(METHODS.get(name, name)), _SEEDS[name]
        train.main(family, method, seeds or len(own), own[0], steps=steps, out=folder, **where)
    package({key: load_policies(folder) for key, folder in runs.items()}, episodes, out, **where)


def package(
    trained: Mapping[tuple[str, str], list[LoadedPolicy]], episodes: int, out: Path, **where: Any
) -> None:
    """`trained` has the seeds of each method and family."""
    digests = {"/".join(key): [each.digest for each in own] for key, own in trained.items()}
    settings = {"networks": digests, "episodes": episodes}
    with open_run("baselines", settings, out / "package", **where) as run:
        contests = {}
        for family in FAMILIES:
            methods = {name: load_policies(name) for name in _UNTRAINED}
            for name in _SEEDS:
                methods[name], ships = [], name in METHODS
                for policy in trained[name, family]:
                    seed = Path(policy.name).stem
                    if ships:
                        with run.file(f"agents/loading/data/{name}/{family}/{seed}.npz") as path:
                            policy.content.save(path)
                    methods[name].append(replace(policy, name=f"{name}/{seed}", shipped=ships))
            places: Any = [(f"{family}:{split}", {}) for split in SPLITS]
            contests[family] = Contest(methods, environment.make_env, places)
        played = (each.play(episodes, 0, stages(run), family) for family, each in contests.items())
        # The rows of outside trainers, which this command does not run, stay as they are.
        comparison = Comparison.joined([*played, scoreboard().without(*_UNTRAINED, *_SEEDS)])
        for name in RAW:
            with run.file(f"agents/comparison/data/{name}.csv.gz") as path, path.open("wb") as file:
                getattr(comparison, name).to_csv(file, index=False, compression=_UNDATED)
        print_report(comparison.tables())
        run.finish({})


if __name__ == "__main__":
    run_command(main)
