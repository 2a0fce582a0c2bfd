"""The benchmark's tables, from its probes' results."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agents.benchmark.plan import LEAK_STEPS, SCALES, SCRIPTS, Plan

Results = Mapping[str, Mapping[str, Any]]
_GROWTH = "time", "memory", "observations"
_POLICIES = {"random": "random actions", "roles": "role script"}


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = self.columns, ["---"] * len(self.columns), *self.rows
        return "\n".join([f"**{self.title}**\n", *(f"| {' | '.join(line)} |" for line in lines)])


def tables(results: Results, plan: Plan) -> list[Table]:
    speed = _speed(results, plan.scenario, plan.family)
    return [speed, _families(results, plan.families), _growth(results)]


def notes(results: Results) -> list[str]:
    """Each peer's version or why it is absent, and the rate at every batch size tried."""
    peers = [result for name, result in results.items() if name.startswith(("smax", "magent2"))]
    lines = [
        f"Not measured: {peer['missing']}. The benchmark extra installs the peers."
        if "missing" in peer
        else f"Peer: {peer['version']}."
        for peer in peers
    ]
    if rates := _by_batch(results, "smax"):
        each = "; ".join(f"{result['rate']:,.0f} at {batch}" for batch, result in rates.items())
        lines.append(f"SMAX's steps a second by batch size: {each}.")
    return list(dict.fromkeys(lines))


def _speed(results: Results, scenario: str, family: str) -> Table:
    smax_batch, smax = _best(results, "smax")
    against = f"SMAX, batch {smax_batch}", smax.get("rate")
    rows = []
    for script in SCRIPTS:
        batch, ours = _best(results, f"vector-{script}")
        name = f"Vector battle, {_POLICIES[script]}, batch {batch}"
        rows.append(_rate(f"{name}: steps a second", ours["rate"], *against))
        whole = against[0], smax.get("with_policy")
        rows.append(_rate("The same, with the policy's time", ours["with_policy"], *whole))
    rows.append(_rate("Vector battle, role script, fog", results["fog"]["rate"], *against))
    for script in SCRIPTS:
        batch, ours = _best(results, f"shared-{script}")
        rows.append(
            _rate(f"Shared form, {_POLICIES[script]}, batch {batch}", ours["rate"], *against)
        )
        batch, varied = _best(results, f"family-{script}")
        name = f"The same on {family}, batch {batch}"
        rows.append(_rate(name, varied["rate"], scenario, ours["rate"]))
    for script in SCRIPTS:
        name = f"PettingZoo battle, {_POLICIES[script]}: living agents' steps a second"
        rate, theirs = results[f"parallel-{script}"]["rate"], results["magent2"].get("rate")
        rows.append(_rate(name, rate, "MAgent2", theirs))
    name = "OLPOMDP, 10 runs, learning included: steps a second"
    rows.append(_rate(name, results["olpomdp"]["rate"], *against))
    rows += _mappo(results.get("mappo", {}), family, *against)
    rows += _other_rows(results)
    return Table(f"Speed on {scenario}", ("Measure", "Ours", "Peer", "Ratio"), rows)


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
        _rate(name, result["rate"], peer, theirs),
        timed(
            f"Time to pass the script's {result['level']:.0%} on held-out battles", result["passed"]
        ),
        timed(f"The whole run, which ends at {result['final']:.0%}", result["seconds"]),
    ]


def _other_rows(results: Results) -> list[Sequence[str]]:
    threads = results["threads"]
    start = results["start"]
    same = "identical results" if threads["identical"] else "DIFFERENT RESULTS"
    told = "with a message" if start["announced"] else "WITHOUT A MESSAGE"
    theirs = min((each["start"] for each in _by_batch(results, "smax").values()), default=None)
    control = f"{threads['control']:.2f} × (zlib on this machine)"
    growth = f"{results['leak']['growth'] / 2**20:.1f} MiB"
    return [
        ("Two threads against one", same, control, f"{threads['gain']:.2f} ×"),
        _start("Start to first step, once compiled", start["warm"], theirs),
        _start(f"Start to first step, the first time, {told}", start["cold"], theirs),
        (f"Memory gained in {LEAK_STEPS:,} steps", growth, "", ""),
    ]


def _families(results: Results, names: Sequence[str]) -> Table:
    smax = _best(results, "smax")[1].get("rate")
    rows = []
    for name in names:
        usual = results[f"usual-{name}"]
        rates = usual["rate"], results[f"random-{name}"]["rate"]
        shown = (
            f"{rate:,.0f}" + (f" ({rate / smax:.0f} × SMAX)" if smax else "") for rate in rates
        )
        growth = (f"{results[f'larger-{name}'][key] / usual[key]:.1f} ×" for key in _GROWTH)
        rows.append((name, *shown, *growth))
    columns = "Family", "With expert", "Random actions", "On larger: time", "Memory", "Observations"
    return Table("The families in the shared form: steps a second", columns, rows)


def _growth(results: Results) -> Table:
    base = results["scale-base"]
    first = (
        f"{base['time'] * 1e6:,.0f} µs",
        *(f"{base[key] / 2**20:.1f} MiB" for key in _GROWTH[1:]),
    )
    rows = [("{} units, {}×{} tiles, batch {}".format(*SCALES["base"]), *first)]
    for name in list(SCALES)[1:]:
        ratios = (f"{results[f'scale-{name}'][key] / base[key]:.1f} ×" for key in _GROWTH)
        rows.append((f"Ten times the {name}", *ratios))
    return Table(
        "Growth on an open field", ("Battle", "Time a call", "Memory", "Observations"), rows
    )


def _by_batch(results: Results, prefix: str) -> dict[str, Mapping[str, Any]]:
    found = {name: result for name, result in results.items() if name.startswith(prefix)}
    return {name.rpartition("-")[2]: result for name, result in found.items() if "rate" in result}


def _best(results: Results, prefix: str) -> tuple[str, Mapping[str, Any]]:
    return max(_by_batch(results, prefix).items(), key=lambda x: x[1]["rate"], default=("", {}))


def _rate(name: str, ours: float, peer: str, theirs: float | None) -> Sequence[str]:
    if theirs is None:
        return name, f"{ours:,.0f}", "not measured", ""
    return name, f"{ours:,.0f}", f"{theirs:,.0f} ({peer})", f"{ours / theirs:.1f} ×"


def _start(name: str, ours: float, theirs: float | None) -> Sequence[str]:
    if theirs is None:
        return name, f"{ours:.1f} s", "not measured", ""
    return name, f"{ours:.1f} s", f"{theirs:.1f} s (SMAX)", f"{ours / theirs:.2f} ×"
