"""wargus-lite roles"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from agents.loading.sources import TEAMS, files_of
from agents.roles import Team, explanation
from agents.roles.prior.prior import SWEEPS, fit_prior
from agents.roles.units import TARGET_KINDS, Units
from wargus_lite_scripts.output import Out, Seed, digest, open_run
from wargus_lite_scripts.terminal import console, print_table, printable, run_command


def main(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Folders made by train, or policy files.")
    ],
    sweeps: Annotated[int, typer.Option(min=1, max=10**5, help="Sweeps in each chain.")] = SWEEPS,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Fit a role prior to trained teams, save it, and say what each role does."""
    files = [file for run in runs for file in files_of(run, TEAMS)]
    files = list({file.resolve(): file for file in files}.values())  # each team counts once
    teams = [Team.load(file) for file in files]
    units = Units.joined([team.units for team in teams])
    digests = {str(file): digest(file.read_bytes()) for file in files}
    with open_run("roles", {"policies": digests, "sweeps": sweeps, "seed": seed}, out) as run:
        prior = fit_prior(units, seed, sweeps)
        prior = replace(prior, options={"fog": all(team.options.get("fog") for team in teams)})
        found = explanation.describe(prior)
        rows = [
            [
                role["name"],
                ", ".join(f"{count} {kind}" for kind, count in role["players"].items()),
                phase,
                *(f"{share:.0%}" for share in shares.values()),
            ]
            for role in found["roles"]
            for phase, shares in role["attention"].items()
        ]
        title = f"The roles among {len(units)} policies, and what each chooses"
        print_table(title, ["role", "played by", "when", *TARGET_KINDS], rows)
        if prior.count > 1:
            deciding = sorted(found["relevance"], key=found["relevance"].get, reverse=True)
            console.print(f"The unit features that decide most: {', '.join(deciding[:3])}")
        with run.file("prior.npz") as path:
            prior.save(path)
        console.print(f"The prior is {printable(run.folder / 'prior.npz')}", soft_wrap=True)
        run.write_figure("roles.png", explanation.roles_figure(prior, "The roles found"))
        run.finish(found)


if __name__ == "__main__":
    run_command(main)
