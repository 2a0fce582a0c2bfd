"""The hierarchical fit of `perseveration` beside NumPyro's NUTS, on a bandit's file.

Needs `pip install numpyro`. The model and its priors are written out again here.
"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from numpyro import distributions
from numpyro.infer import MCMC, NUTS

from agents.behavioral.fitting import Method
from agents.behavioral.hierarchy import fit_hierarchical
from wargus_lite_scripts.terminal import print_table, run_command

NAMES = "learning_rate", "perseveration", "temperature"
ENDS = "{:.3g} ({:.3g} to {:.3g})"


def natural(logits: jax.Array, coldest: float) -> jax.Array:
    rate, habit, heat = jnp.moveaxis(jax.nn.sigmoid(logits), -1, 0)
    return jnp.stack([rate, 20 * habit - 10, coldest * (50 / coldest) ** heat], axis=-1)


def model(choices: np.ndarray, rewards: np.ndarray, coldest: float) -> None:
    """`choices` is (trials, blocks, people, arms) of 0 and 1; `rewards` lacks the last axis."""
    mean = numpyro.sample("mean", distributions.Normal(0, 1.7).expand([3]))
    rates = numpyro.sample("rates", distributions.Gamma(0.5, 1).expand([3]))
    # Bartlett's factor of a Wishart with 6 degrees of freedom.
    diagonal = numpyro.sample("diagonal", distributions.Chi2(6.0 - np.arange(3)))
    below = numpyro.sample("below", distributions.Normal().expand([3]))
    factor = jnp.diag(jnp.sqrt(diagonal)).at[np.tril_indices(3, -1)].set(below)
    deviates = numpyro.sample("deviates", distributions.Normal().expand([choices.shape[2], 3]))
    logits = mean + deviates @ jnp.linalg.inv(factor) * jnp.sqrt(8 * rates)
    numpyro.deterministic("typical", natural(mean, coldest))
    rate, habit, heat = numpyro.deterministic("own", natural(logits, coldest)).T[..., None]

    def trial(before: tuple, now: tuple) -> tuple:
        (values, last), (chosen, reward) = before, now
        surprise = jax.nn.log_softmax(values / heat + habit * last) * chosen
        return (values + rate * chosen * (reward[..., None] - values), chosen), surprise.sum()

    nothing = jnp.zeros(choices.shape[1:])
    numpyro.factor(
        "choices", jax.lax.scan(trial, (nothing, nothing), (choices, rewards))[1][1:].sum()
    )


def main(file: Path, participant: str, state: str, reward: str, block: str | None = None) -> None:
    """Every person needs as many blocks, and every block as many trials."""
    table = pd.read_csv(file, sep=None, engine="python")
    columns = {"participant": participant, "state": state, "reward": reward}
    columns |= {"block": block or "none", "episode": "trial"}
    [ours] = fit_hierarchical(
        table, Method(models="perseveration"), columns=columns
    ).models.values()

    shape = table[participant].nunique(), table[block].nunique() if block else 1, -1
    paid = table[reward].to_numpy(float)
    scaled = (paid - (paid.min() + paid.max()) / 2) / np.ptp(paid)
    chosen = pd.get_dummies(table[state]).to_numpy(float)
    chosen = chosen.reshape(*shape, chosen.shape[1]).transpose(2, 1, 0, 3)
    sampler = MCMC(NUTS(model), num_warmup=500, num_samples=2000, progress_bar=False)
    coldest = 2e-4 * abs(scaled - scaled.mean()).mean()
    sampler.run(jax.random.key(0), chosen, scaled.reshape(shape).T, coldest)
    theirs = {name: np.asarray(draws) for name, draws in sampler.get_samples().items()}

    rows = []
    for place, name in enumerate(NAMES):
        typical, own = theirs["typical"][:, place], theirs["own"][..., place]
        estimates, low, high = ours.individuals[:, place].T
        widths = np.diff(np.quantile(own, [0.025, 0.975], axis=0), axis=0)[0]
        rows.append([
            name,
            ENDS.format(*ours.typical[place]),
            ENDS.format(typical.mean(), *np.quantile(typical, [0.025, 0.975])),
            f"{np.corrcoef(estimates, own.mean(axis=0))[0, 1]:.4f}",
            f"{np.max(abs(estimates - own.mean(axis=0)) / own.std(axis=0)):.2f}",
            f"{np.mean((high - low) / widths):.2f}",
        ])  # fmt: skip
    titles = "ours", "NUTS", "people's correlation", "largest gap in SDs", "ratio of widths"
    print_table(f"{file.name}, {shape[0]} people", ["parameter", *titles], rows)


if __name__ == "__main__":
    run_command(main)
