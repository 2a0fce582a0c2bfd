"""The benchmark's tables, from its probes' results."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from agents.benchmark.suite import (
    BATCHES,
    LEAK_STEPS,
    MOBA_BATCHES,
    SCALES,
    SCRIPTS,
    SHARED_BATCHES,
    Benchmark,
)
from agents.evaluation.tables import Report, ResultTable

Results = Mapping[str, Mapping[str, Any]]
ByBatch = Mapping[int, Mapping[str, Any]]
_GROWTH = "time", "memory", "observations"
_POLICIES = {"random": "random actions", "roles": "role script"}


def report(results: Results, benchmark: Benchmark) -> Report:
    """Three tables; then each peer's version or why it is absent, and SMAX's rate by batch."""
    peers = ["magent2", *(f"smax-{batch}" for batch in benchmark.smax_batches)]
    notes = [
        f"Not measured: {peer['missing']}. The benchmark extra installs the peers."
        if "missing" in peer
        else f"Peer: {peer['version']}."
        for peer in (results[name] for name in peers)
    ]
    if smax := _by_batch(results, "smax", benchmark.smax_batches):
        each = "; ".join(f"{result['rate']:,.0f} at {batch}" for batch, result in smax.items())
        notes.append(f"SMAX's steps a second by batch size: {each}.")
    batch, moba = _best(_by_batch(results, "moba", MOBA_BATCHES))
    notes.append(
        f"Peer: {moba['version']}, whose moba makes {moba['rate']:,.0f} steps a second at {batch}."
        if moba
        else "Not measured: PufferLib's moba, which --moba-python names an interpreter for."
    )
    families = _families(results, benchmark.families, _best(smax)[1].get("rate"), moba.get("rate"))
    return [families, _speed(results, benchmark, smax), _growth(results), *dict.fromkeys(notes)]


def _speed(results: Results, benchmark: Benchmark, smaxes: ByBatch) -> ResultTable:
    smax_batch, smax = _best(smaxes)
    against = f"SMAX, batch {smax_batch}", smax.get("rate")
    rows = []
    for script in SCRIPTS:
        batch, ours = _best(_by_batch(results, f"vector-{script}", BATCHES))
        name = f"Vector battle, {_POLICIES[script]}, batch {batch}"
        rows.append(_row(f"{name}: steps a second", ours["rate"], *against))
        whole = against[0], smax.get("with_policy")
        rows.append(_row("The same, with the policy's time", ours["with_policy"], *whole))
    rows.append(_row("Vector battle, role script, fog", results["fog"]["rate"], *against))
    for script in SCRIPTS:
        batch, ours = _best(_by_batch(results, f"shared-{script}", SHARED_BATCHES))
        name = f"Shared form, {_POLICIES[script]}, batch {batch}"
        rows.append(_row(name, ours["rate"], *against))
        batch, varied = _best(_by_batch(results, f"family-{script}", SHARED_BATCHES))
        name = f"The same on {benchmark.family}, batch {batch}"
        rows.append(_row(name, varied["rate"], benchmark.scenario, ours["rate"]))
    for script in SCRIPTS:
        name = f"PettingZoo battle, {_POLICIES[script]}: living agents' steps a second"
        rate, theirs = results[f"parallel-{script}"]["rate"], results["magent2"].get("rate")
        rows.append(_row(name, rate, "MAgent2", theirs))
    name = "OLPOMDP, 10 runs, learning included: steps a second"
    rows.append(_row(name, results["olpomdp"]["rate"], *against))
    rows += _mappo(results.get("mappo", {}), benchmark.family, *against)
    rows += _other_rows(results, min((each["start"] for each in smaxes.values()), default=None))
    return ResultTable(f"Speed on {benchmark.scenario}", ("Measure", "Ours", "Peer", "Ratio"), rows)


def _mappo(
    result: Mapping[str, Any], family: str, peer: str, theirs: float | None
) -> list[Sequence[str]]:
    name = f"MAPPO on {family}, learning included: steps a second"
    if "rate" not in result:
        return [(name, result.get("missing", "not measured"), "", "")]

    def timed(what: str, seconds: float | None) -> Sequence[str]:
        worth = f"{seconds * theirs:,.0f} steps of SMAX" if seconds and theirs else ""
        return what, f"{seconds:.0f} s" if seconds else "never", worth, ""

    return [
        _row(name, result["rate"], peer, theirs),
        timed(
            f"Time to pass the script's {result['level']:.0%} on held-out battles", result["passed"]
        ),
        timed(f"The whole run, which ends at {result['final']:.0%}", result["seconds"]),
    ]


def _other_rows(results: Results, smax_start: float | None) -> list[Sequence[str]]:
    threads = results["threads"]
    start = results["start"]
    same = "identical results" if threads["identical"] else "DIFFERENT RESULTS"
    told = "with a message" if start["announced"] else "WITHOUT A MESSAGE"
    timed = partial(_row, peer="SMAX", theirs=smax_start, form="{:.1f} s", decimals=2)
    control = f"{threads['control']:.2f} × (zlib on this machine)"
    growth = f"{results['leak']['growth'] / 2**20:.1f} MiB"
    return [
        ("Two threads against one", same, control, f"{threads['gain']:.2f} ×"),
        timed("Start to first step, once compiled", start["warm"]),
        timed(f"Start to first step, the first time, {told}", start["cold"]),
        (f"Memory gained in {LEAK_STEPS:,} steps", growth, "", ""),
    ]


def _families(
    results: Results, names: Sequence[str], smax: float | None, moba: float | None
) -> ResultTable:
    def shown(rate: float) -> str:
        ratios = [f"{rate / smax:.0f} × SMAX"] if smax else []
        ratios += [f"{rate / moba:.1f} × moba"] if moba else []
        return f"{rate:,.0f}" + f" ({', '.join(ratios)})" * bool(ratios)

    rows = []
    for name in names:
        usual, expert, random = (
            results[f"{kind}-{name}"] for kind in ("usual", "expert", "random")
        )
        own = f"{expert['rate'] / expert['with_policy'] - 1:.1f} ×"
        growth = (f"{results[f'larger-{name}'][key] / usual[key]:.1f} ×" for key in _GROWTH)
        rows.append((name, shown(expert["rate"]), shown(random["rate"]), own, *growth))
    columns = "Family", "With expert", "Random actions", "Expert's time over the engine's"
    larger = "On larger: time", "Memory", "Observations"
    return ResultTable("The families in the shared form: steps a second", columns + larger, rows)


def _growth(results: Results) -> ResultTable:
    base = results["scale-base"]
    first = (
        f"{base['time'] * 1e6:,.0f} µs",
        *(f"{base[key] / 2**20:.1f} MiB" for key in _GROWTH[1:]),
    )
    rows = [("{} units, {}×{} tiles, batch {}".format(*SCALES["base"]), *first)]
    for name in list(SCALES)[1:]:
        ratios = (f"{results[f'scale-{name}'][key] / base[key]:.1f} ×" for key in _GROWTH)
        rows.append((f"Ten times the {name}", *ratios))
    return ResultTable(
        "Growth on an open field", ("Battle", "Time a call", "Memory", "Observations"), rows
    )


def _by_batch(results: Results, probe: str, batches: Sequence[int]) -> ByBatch:
    found = {batch: results.get(f"{probe}-{batch}", {}) for batch in batches}
    return {batch: result for batch, result in found.items() if "rate" in result}


def _best(results: ByBatch) -> tuple[int, Mapping[str, Any]]:
    return max(results.items(), key=lambda pair: pair[1]["rate"], default=(0, {}))


def _row(
    name: str,
    ours: float,
    peer: str,
    theirs: float | None,
    form: str = "{:,.0f}",
    decimals: int = 1,
) -> Sequence[str]:
    if theirs is None:
        return name, form.format(ours), "not measured", ""
    ratio = f"{ours / theirs:.{decimals}f} ×"
    return name, form.format(ours), f"{form.format(theirs)} ({peer})", ratio
