"""What the browser needs to draw the curves, the fitness and the phase portrait."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from itertools import product
from threading import Lock
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from popsim.app.population.history import (
    QUANTILES,
    alike_of,
    counts_of,
    history_of,
    planned,
    quantiles_of,
)
from popsim.app.widgets import floats
from popsim.core.compiled import Floats, Integers
from popsim.plots.charts import Chart
from popsim.plots.portrait import draw_portrait
from popsim.plots.style import INK, literal, strategy_colors, styled
from popsim.population.model import PopulationModel
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis.traits import singular_traits
from popsim.population.studies.run.band import half_width
from popsim.population.studies.run.pair import pair_path
from popsim.population.studies.run.prediction import Prediction
from popsim.theory.equilibria.drawable import can_draw
from popsim.theory.equilibria.flow import Flow

_MOST_POINTS = 1_000
_MOST_PORTRAYED = 8
_LONGEST_LABEL = 12
_NORMAL_95 = 1.96  # standard deviations
_drawing = Lock()  # each tab has a thread, and matplotlib's settings are global


def path_frame(model: PopulationModel) -> dict[str, object]:
    steps, shares, _ = history_of(model, _MOST_POINTS)
    return _lines(model.spec.clock.times(steps), shares)


def _lines(times: Floats, values: Floats | Integers) -> dict[str, object]:
    ranks = np.argsort(-values[-1], kind="stable").tolist()
    return {"times": floats(times), "values": floats(values), "ranks": ranks}


def shares_scene(model: PopulationModel) -> dict[str, object]:
    """On a network the curve is the pair approximation or none, never the mixed population's."""
    theory = _prediction(model)
    scenario, scene = theory.scenario, {"range": [0, 1], "percent": True}
    if not scenario.network:
        path, center = theory.ode, theory.expected
        if scenario.changes_numbers:  # the card of the numbers then has theory's notes
            path, center = scenario.shares_of(path), scenario.shares_of(center)
        else:
            scene["lines"] = theory.notes
        reach = half_width(theory.share_sd, scenario.size_of)
        return scene | _curves(scenario, scenario.labels, theory.name, path, center, reach)
    if (pairs := pair_path(scenario)) is None:
        scene["lines"] = ["No equation predicts the shares on this network."]
    return scene | _curves(scenario, scenario.labels, "pair approximation", pairs)


def numbers_scene(model: PopulationModel) -> dict[str, object]:
    theory = _prediction(model)
    scenario, names = theory.scenario, theory.scenario.labels
    colors = strategy_colors(len(names))
    if len(names) > 1:
        names, colors = (*names, "all living"), [*colors, INK]
    if scenario.network:
        note = "No equation predicts the numbers on this network."
        return _curves(scenario, names, "", None, colors=colors) | {
            "counted": True,
            "lines": [note],
        }
    path, center, sd = _with_total(theory.ode), _with_total(theory.expected), theory.sd
    if len(names) > 1:
        sd = np.column_stack([sd, theory.living_sd])
    reach = half_width(sd, np.array(1))
    curves = _curves(scenario, names, theory.name, path, center, reach, colors)
    return curves | {"counted": True, "lines": theory.notes}


def numbers_frame(model: PopulationModel) -> dict[str, object]:
    times, counts = counts_of(model)
    return _lines(times, _with_total(counts))


def _with_total(numbers: np.ndarray) -> np.ndarray:
    return np.column_stack([numbers, numbers.sum(axis=1)]) if numbers.shape[1] > 1 else numbers


def links_scene(model: PopulationModel) -> dict[str, object]:
    curves = _curves(planned(model), ["between equal strategies"], "", None, colors=[INK])
    return curves | {"range": [0, 1], "percent": True}


def links_frame(model: PopulationModel) -> dict[str, object]:
    times, alike = alike_of(model)
    return _lines(times, alike[:, None])


def portrait_frame(model: PopulationModel) -> dict[str, object]:
    """The past in the units of the mean dynamic: numbers where those change, or else shares."""
    if model.spec.changes_numbers:
        return {"values": floats(counts_of(model)[1])}
    return {"values": floats(history_of(model, _MOST_POINTS).shares)}


def environment_scene(model: PopulationModel) -> dict[str, object]:
    theory = _prediction(model)
    scenario, environment = theory.scenario, theory.scenario.environment
    path = center = reach = None
    if not scenario.network:
        path, center = theory.variables, theory.variables_expected
        reach = _NORMAL_95 * theory.variables_sd
    taken = len(scenario.labels)
    colors = strategy_colors(taken + len(environment.names))[taken:]
    scene = _curves(scenario, environment.names, "equation", path, center, reach, colors)
    lows, highs = zip(*environment.limits, strict=True)
    return scene | ({"range": [min(lows), max(highs)]} if np.isfinite([lows, highs]).all() else {})


def environment_frame(model: PopulationModel) -> dict[str, object]:
    steps, _, variables = history_of(model)
    return {"times": floats(steps * model.spec.clock.dt), "values": floats(variables)}


def plane_scene(model: PopulationModel) -> dict[str, object]:
    """The first variable against the first share."""
    theory = _prediction(model)
    scenario, (low, high) = theory.scenario, theory.scenario.environment.limits[0]
    path = np.empty((0, 2))
    if not scenario.network:
        shares = scenario.shares_of(theory.ode) if scenario.changes_numbers else theory.ode
        path = np.column_stack([shares[:, 0], theory.variables[:, 0]])
    drawn = np.isfinite(path).all(axis=1).any()
    return {
        "note": f"{scenario.environment.names[0]} against {scenario.labels[0]}",
        "key": [{"label": "equation", "mark": "dashes"}] if drawn else [],
        "color": strategy_colors(len(scenario.labels))[0],
        "range": [low, high] if np.isfinite(high - low) else None,
        "path": floats(path),
    }


def plane_frame(model: PopulationModel) -> dict[str, object]:
    _, shares, variables = history_of(model)
    return {"values": floats(np.column_stack([shares[:, 0], variables[:, 0]]))}


def attribute_scene(scenario: PopulationScenario, attribute: int) -> dict[str, object]:
    declared = scenario.attributes[attribute]
    points = [point for point in singular_traits(scenario) if point["attribute"] == declared.name]
    return _time_axis(scenario) | {
        "note": f"{declared.name}: darker where more agents are",
        "quantiles": QUANTILES,
        "range": list(declared.limits) if np.isfinite(declared.limits).all() else None,
        "levels": [[point["trait"], point["kind"]] for point in points],
    }


def attribute_frame(model: PopulationModel, attribute: int) -> dict[str, object]:
    times, values = quantiles_of(model, attribute)
    now, line = model.engine.of_the_living(model.engine.attributes[:, attribute]), "Nobody is left."
    if len(now):
        line = f"Mean {now.mean():.4g}, standard deviation {now.std():.3g}"
    return {"times": floats(times), "values": floats(values), "lines": [line]}


def _prediction(model: PopulationModel) -> Prediction:
    return Prediction(planned(model), model.engine.setup.degree_range)


def _time_axis(scenario: PopulationScenario) -> dict[str, object]:
    dt = scenario.clock.dt
    events = [phase.step * dt for phase in scenario.phases[1:]]
    return {"end": scenario.clock.steps * dt, "events": events}


def _curves(
    scenario: PopulationScenario,
    names: Sequence[str],
    theory: str,
    path: Floats | None,
    center: Floats | None = None,
    reach: Floats | None = None,
    colors: Sequence[str] = (),
) -> dict[str, object]:
    """Theory's `path`, and a band of some `reach` around its `center`, by recorded step."""
    clock, colors = scenario.clock, colors or strategy_colors(len(names))
    rows = np.linspace(0, clock.records - 1, min(clock.records, _MOST_POINTS)).round().astype(int)
    nothing = np.full((len(rows), len(names)), np.nan)
    path, center, reach = (
        nothing if each is None else each[rows] for each in (path, center, reach)
    )
    named = zip(names, colors, strict=True)
    key = [{"label": label, "color": color, "mark": "line"} for label, color in named]
    if np.isfinite(path).any():
        key.append({"label": theory, "mark": "dashes"})
    if np.isfinite(reach).any():
        key.append({"label": "95% band", "mark": "band"})
    return _time_axis(scenario) | {
        "colors": colors,
        "key": key,
        "times": floats(clock.times(clock.recorded_steps[rows])),
        "path": floats(path),
        "low": floats(center - reach),
        "high": floats(center + reach),
    }


def fitness_scene(scenario: PopulationScenario) -> dict[str, object]:
    colors, key = strategy_colors(len(scenario.strategies)), [{"label": "mean", "mark": "dashes"}]
    names = [name for population in scenario.populations for name in population.names]
    return {"names": names, "colors": colors, "key": key}


def fitness_frame(model: PopulationModel) -> dict[str, object]:
    """What the agents of each strategy earned in the last step, or would earn after a change."""
    engine, count = model.engine, len(model.spec.strategies)
    began = model.spec.phases[engine.phase].step == engine.step
    now = model.spec.clock.time_of(engine.step)
    invaded = model.invasions and model.invasions[-1]["time"] == now
    last = None if began or invaded or model.spec.rates else engine.last_step()
    played = engine.of_the_living(last.played if last else engine.strategy).astype(np.intp)
    fitness = engine.of_the_living(last.fitness if last else engine.current_fitness())
    agents = np.bincount(played, minlength=count)
    totals = np.bincount(played, weights=fitness, minlength=count)
    sides = model.spec.population_of
    means = _per_agent(np.bincount(sides, totals)[sides], np.bincount(sides, agents)[sides])
    return {"values": _per_agent(totals, agents), "means": means, "fresh": not engine.step}


def _per_agent(totals: np.ndarray, agents: np.ndarray) -> list[float | None]:
    return [total / many if many else None for total, many in zip(totals, agents, strict=True)]


def has_portrait(scenario: PopulationScenario) -> bool:
    return (
        len(scenario.strategies) <= _MOST_PORTRAYED
        and not scenario.environment.names
        and can_draw(scenario.process())
    )


def portrait_scene(scenario: PopulationScenario, phase: int) -> dict[str, object]:
    """The portrait as an image, and the affine map from states to fractions of its size."""
    count = len(scenario.strategies)
    if not (has_portrait(scenario) and can_draw(scenario.process(phase))):
        return {"lines": ["This game or rule has no live portrait."]}
    seen = Prediction(scenario).ode if scenario.changes_numbers else ()
    flow, file = Flow.of_process(scenario.process(phase), seen=seen), BytesIO()
    with _drawing:
        figure = _portrait(flow, [each.label for each in scenario.populations], file)
    corners = np.array([[1, 0], [0, 0]]) if flow.sizes == [2] else Chart(flow.names).positions
    to_image = figure.axes[0].transData + figure.transFigure.inverted()
    # Of nobody, and of a whole share or a single agent of each strategy.
    places = flow.placed(np.vstack([np.zeros(count), np.identity(count)])) @ corners
    origin, *units = to_image.transform(places)
    note = flow.label
    if scenario.network and "mixed" not in note:
        note += " if mixed"
    if Chart(flow.names).is_projection:
        note += ", projected"
    return {
        "image": "data:image/svg+xml;base64," + b64encode(file.getvalue()).decode(),
        "aspect": figure.get_figwidth() / figure.get_figheight(),
        "origin": origin.tolist(),
        "corners": (units - origin).tolist(),
        "colors": strategy_colors(count),
        "note": note,
    }


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[:5]}…{name[-6:]}"


@styled
def _portrait(flow: Flow, roles: list[str], file: BytesIO) -> Figure:
    figure = Figure(figsize=(4.3, 3.05), layout="constrained")
    axes = figure.subplots()
    names = flow.names if flow.windows else [list(map(_shortened, side)) for side in flow.names]
    roles = list(map(_shortened, roles))
    draw_portrait(axes, replace(flow, names=names, roles=roles), arrows=9)
    if len(names) == 2 and not flow.windows:
        across, up = (literal(f"{own[0]} ({role})") for own, role in zip(names, roles, strict=True))
        axes.set(xlabel=across, ylabel=up)
    if len(names) > 2:  # so small a cube has no room for its corners' names, or for long labels
        corners = {literal("\n".join(profile)) for profile in product(*names)}
        for text in axes.texts:
            text.set_visible(text.get_text() not in corners)
            text.set_text(text.get_text().removeprefix("Share of "))
    handles, labels = axes.get_legend_handles_labels()
    if entries := dict(zip(labels, handles, strict=True)):
        look: dict[str, Any] = {
            "handlelength": 1.2,
            "handletextpad": 0.6,
            "columnspacing": 1,
            "borderpad": 0.2,
        }
        if len(names) == 1 and flow.sizes != [3]:
            look |= {"loc": "outside upper center", "ncols": min(len(entries), 5)}
        else:
            look |= {"loc": "outside right upper", "labelspacing": 0.9}
        figure.legend(entries.values(), entries, **look)
    figure.draw_without_rendering()  # with a fixed aspect, the first layout can cut off a label
    figure.savefig(file, format="svg", transparent=True)
    return figure
