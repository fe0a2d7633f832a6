"""A population run in a few lines of plain text.

A summary that was saved in format 1 lacks the keys that are read with `get`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from popsim.population.scenario import PopulationScenario
from popsim.results.result import aligned
from popsim.scenario.scenario import Scenario
from popsim.theory.equilibria.text import ess_text

MOSTLY = 0.5  # with less of the data in the band, agreement is never claimed
_MOST_STRATEGIES_LISTED = 10


def only_traits(scenario: PopulationScenario) -> bool:
    """Whether the shares are 1 throughout, while something else changes."""
    alike = len(scenario.strategies) == len(scenario.populations) and not scenario.changes_numbers
    return alike and bool(scenario.attributes or scenario.environment.names)


def run_report(scenario: PopulationScenario, summary: Mapping[str, Any]) -> str:
    end = f"at time {scenario.clock.times(scenario.clock.recorded_steps)[-1]:g}"
    if not _ends_with_theory(summary):
        end = "at each run's end"
    heading = [scenario.title, f"{scenario.describe()}, seed {summary['seed']}"]
    shares, gap = [], []
    if not only_traits(scenario):
        shares, gap = _shares(scenario, summary, end), _gap(scenario, summary)
    blocks = [
        [*heading, *_setting(scenario, summary)],
        shares,
        _environment(summary, end),
        _attributes(summary, end),
        [*gap, *summary["notes"]],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _ends_with_theory(summary: Mapping[str, Any]) -> bool:
    """Whether all runs end at theory's last time, which is after one step at the least."""
    ends = set(summary.get("ended", ()))
    return len(ends) <= 1 and 0 not in ends


def _shares(scenario: PopulationScenario, summary: Mapping[str, Any], end: str) -> list[str]:
    def by_strategy(key: str) -> list[float]:
        return scenario.in_summary(key, summary)

    what, ending, style = "Share", "", ".4f"
    if scenario.changes_numbers:
        what, ending, style = "Number", "_count", ",.1f"
    agents = by_strategy(f"final{ending}")
    columns = {"agents": agents}
    for heading, key in (
        ("pair approximation", "pair_final"),
        (summary["theory"], f"ode_final{ending}"),
    ):
        if any(share is not None for share in by_strategy(key)) and _ends_with_theory(summary):
            columns[heading] = by_strategy(key)
    commonest_first = sorted(range(len(agents)), key=lambda k: -(agents[k] or 0))
    listed = sorted(commonest_first[:_MOST_STRATEGIES_LISTED])
    rows = [[f"{what} {end}", *columns]]
    rows += [[scenario.labels[k], *(_text(x[k], style) for x in columns.values())] for k in listed]
    if len(agents) > len(listed):
        rows.append([f"and {len(agents) - len(listed)} rarer", *("" for _ in columns)])
    if scenario.changes_numbers and len(agents) > 1:
        totals = [summary["living"], summary["ode_living"]][: len(columns)]
        rows.append(["living", *(_text(total, style) for total in totals)])
    lines = aligned(rows)
    times, runs = by_strategy("extinction"), by_strategy("extinct_in")
    for k in listed:
        if times and times[k]:  # not 0, as for a strategy that was never there
            when = f"at time {times[k]:g}"
            if scenario.replicates > 1:
                when = f"in {runs[k]:,} of {scenario.replicates:,} runs, on average {when}"
            lines.append(f"{scenario.labels[k]} died out {when}.")
    if (dead := summary.get("all_dead_in")) and len(agents) > 1:
        where = f" in {dead:,} of {scenario.replicates:,} runs" if scenario.replicates > 1 else ""
        lines.append(f"Nobody is left{where}.")
    if summary.get("alike") is not None and len(agents) > 1:
        lines.append(f"Of the links between agents, {summary['alike']:.1%} join equal strategies.")
    if summary["ess"] is not None:
        ess = ess_text(summary["ess"], scenario.strategies)
        if scenario.last_game != scenario.game:
            ess += " (after the events)"
        if scenario.network:
            ess += " (if mixed)"
        lines.append(ess)
    return lines


def _environment(summary: Mapping[str, Any], end: str) -> list[str]:
    if not summary.get("environment"):
        return []
    columns = {"agents": summary["environment"]}
    if any(x is not None for x in summary["ode_environment"].values()) and _ends_with_theory(
        summary
    ):
        columns[summary["theory"]] = summary["ode_environment"]
    return _by_name(f"Environment {end}", columns)


def _attributes(summary: Mapping[str, Any], end: str) -> list[str]:
    if not summary.get("attributes"):
        return []
    columns = {"mean": summary["attributes"], "sd": summary["attributes_sd"]}
    lines = _by_name(f"Attribute {end}", columns)
    if points := summary["singular_points"]:
        listed = ", ".join(f"{point['trait']:.4g} ({point['kind']})" for point in points)
        lines.append(f"Singular points, from adaptive dynamics: {listed}")
    return lines


def _by_name(heading: str, columns: Mapping[str, Mapping[str, float | None]]) -> list[str]:
    names = next(iter(columns.values()))
    rows = [[name, *(_text(x[name], "#.4g") for x in columns.values())] for name in names]
    return aligned([[heading, *columns], *rows])


def _text(number: float | None, style: str) -> str:
    return "-" if number is None else format(number, style).rstrip(".")


def _rough(number: float | None) -> str:
    """In two digits, but without an exponent for numbers of agents."""
    return _text(number, ",.0f" if number and number >= 10 else ".2g")


def _gap(scenario: PopulationScenario, summary: Mapping[str, Any]) -> list[str]:
    if summary["max_gap"] is None:
        return []
    which = "the mean" if scenario.replicates > 1 else "the run"
    curve = "a mixed population's curve" if scenario.network else "the equation"
    if scenario.changes_numbers:
        curve += ", in agents"
    lines = [
        f"Gap between {which} and {curve}: at most {_rough(summary['max_gap'])}, "
        f"rms {_rough(summary['rms_gap'])}"
    ]
    if (gap := summary.get("pair_gap")) is not None:
        lines.insert(0, f"Gap between {which} and the pair approximation: at most {gap:.2g}")
    if summary["noise"] is not None:
        predicted = summary["predicted_noise"]
        versus = "" if predicted is None else f", predicted {_rough(predicted)}"
        lines += [
            f"  noise of one run    rms {_rough(summary['noise'])}{versus}",
            f"  step bias           at most {_rough(summary['step_bias'])}",
            f"  finite-size shift   at most {_rough(summary['size_shift'])}",
        ]
    return lines + _verdict(scenario, summary)


def _verdict(scenario: PopulationScenario, summary: Mapping[str, Any]) -> list[str]:
    """What was tested, over what time, and with what outcome."""
    in_band, until = summary["in_band"], summary["band_until"]
    if in_band is None:
        return []
    whole_run = until == scenario.clock.times(scenario.clock.recorded_steps)[-1]
    gap = "The gap" if whole_run else "Until then, the gap"
    if summary["as_expected"] is False:
        verdict = f"{gap} is LARGER than theory expects."
    elif in_band >= MOSTLY:
        verdict = f"{gap} is what theory expects."
    else:
        verdict = "Only more replicates can tell whether that is chance."
    return [
        f"Up to time {until:g}, {in_band:.1%} of the data lies in the predicted 95% band.",
        verdict if whole_run else f"{verdict} Later times were not tested.",
    ]


def _setting(scenario: PopulationScenario, summary: Mapping[str, Any]) -> Iterator[str]:
    """How the input was understood: files, networks, the clock and committed agents."""
    if source := scenario.keys.game.source:
        yield f"Game: {source}"
    for heading, network, found in (
        ("Network", scenario.network, summary.get("network")),
        ("Imitation network", scenario.imitation, summary.get("imitation")),
    ):
        if network and found:
            weighted = "weighted" if found["weighted"] else "unweighted"
            directed = "directed" if found["directed"] else "undirected"
            line = f"{found['nodes']:,} nodes, {found['links']:,} links, {weighted}, {directed}"
            if network.random and scenario.replicates > 1:
                line += " (in the first replicate; each draws its own)"
            yield f"{heading}: {line}"
            yield from (f"  {note}" for note in found["notes"])
    if scenario.network and scenario.game.group_size and scenario.keys.game.group_size:
        yield "Groups: each agent with its neighbors. On a network, game.group_size gives way."
    if clock := scenario.describe_clock():
        yield clock
    if scenario.committed:
        counts = zip(scenario.committed, scenario.labels, strict=True)
        listed = ", ".join(f"{count:,} {label}" for count, label in counts if count)
        yield f"Committed, and counted in the shares: {listed}"


def input_lines(scenario: Scenario) -> list[str]:
    """How the input was understood, without a run: so only of networks that the user gave."""
    if not isinstance(scenario, PopulationScenario):
        return []
    networks = {"network": scenario.network, "imitation": scenario.imitation}
    own = {key: x.describe(x.adjacency(0)) for key, x in networks.items() if x and x.own}
    return list(_setting(scenario, own))
