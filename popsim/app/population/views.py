"""Live views of a PopulationModel. Each is a SolaraViz component, and follows its counter."""

from collections.abc import Callable

import solara
from matplotlib import colormaps
from matplotlib.colors import to_hex
from mesa.visualization.utils import update_counter

from popsim.app.population import scenes
from popsim.app.population.agents import SHADES, agents_frame, agents_scene
from popsim.app.population.equilibria import describe_equilibria
from popsim.app.session import View
from popsim.app.widgets import CanvasCard, Props, TablesCard, attempt, painter, use_menu
from popsim.population.model import PopulationModel
from popsim.population.scenario import PopulationScenario
from popsim.theory.equilibria.rests import rates_of


def views_for(scenario: PopulationScenario) -> list[list[tuple[View, int]]]:
    """Those that have something to show. The first of the curves stands beside the agents."""
    several, variables = len(scenario.strategies) > 1, scenario.environment.names
    curves = [Shares] if several else []
    if scenario.attributes:
        curves.append(Attributes)
    if variables:
        curves.append(Environment)
    first, *others = curves or [Shares]
    below = [(view, 12) for view in others]
    if scenes.has_portrait(scenario):
        below.append((Portrait, 9))
    if several and variables:
        below.append((Plane, 9))
    top = [(Agents, 9), (first, 15)]
    if len(below) > 1:  # more than three cards side by side would be too narrow
        return [top, below, [(Fitness, 6), (Equilibria, 9)]]
    return [top, [*below, (Fitness, 6), (Equilibria, 9)]]


@solara.component
def Agents(model: PopulationModel) -> solara.Element:
    """The crowd, lattice or network, by strategy or by an attribute. A click follows one agent."""
    update_counter.get()
    model.track_switches()
    names = model.spec.attributes.names
    options = ["strategy", *names] if len(model.spec.strategies) > 1 or not names else list(names)
    chosen, menu, choose = use_menu("Color by", options)
    attribute = names.index(chosen) if chosen in names else None
    drawn, scene = solara.use_memo(lambda: agents_scene(model), [model])
    shaded = solara.use_memo(lambda: scene | _shades(attribute), [model, attribute is None])
    place, set_place = solara.use_state(None)
    agent = int(drawn[place]) if place is not None and place < len(drawn) else None
    return CanvasCard(
        title="Agents",
        painter=painter("agents"),
        scene=shaded,
        frame=attempt(agents_frame, model, drawn, agent, attribute),
        menu=menu,
        event_pick=set_place,
        event_choose=choose,
    )


def _shades(attribute: int | None) -> dict[str, object]:
    if attribute is None:
        return {}
    return {"colors": [to_hex(colormaps["viridis"](k / (SHADES - 1))) for k in range(SHADES)]}


def _use_prediction(scene_of: Callable[[PopulationModel], Props], model: PopulationModel) -> Props:
    """A hook: follows the model, and makes the scene anew when its scenario or invasions change."""
    update_counter.get()
    return solara.use_memo(lambda: attempt(scene_of, model), [model.spec, len(model.invasions)])


@solara.component
def Shares(model: PopulationModel) -> solara.Element:
    """Shares over time, against the equation and its band."""
    scene = _use_prediction(scenes.shares_scene, model)
    frame = scenes.path_frame(model)
    return CanvasCard(title="Shares", painter=painter("time", "paths"), scene=scene, frame=frame)


@solara.component
def Environment(model: PopulationModel) -> solara.Element:
    scene = _use_prediction(scenes.environment_scene, model)
    frame, script = scenes.environment_frame(model), painter("time", "paths")
    return CanvasCard(title="Environment", painter=script, scene=scene, frame=frame)


@solara.component
def Plane(model: PopulationModel) -> solara.Element:
    scene = _use_prediction(scenes.plane_scene, model)
    frame, script = scenes.plane_frame(model), painter("time", "plane")
    return CanvasCard(title="Phase plane", painter=script, scene=scene, frame=frame)


@solara.component
def Attributes(model: PopulationModel) -> solara.Element:
    """The distribution of one attribute over time."""
    update_counter.get()
    scenario = model.spec
    chosen, menu, choose = use_menu("Attribute", list(scenario.attributes.names))
    number = scenario.attributes.names.index(chosen)
    plan = [scenario, number]
    scene = solara.use_memo(lambda: attempt(scenes.attribute_scene, scenario, number), plan)
    return CanvasCard(
        title="Attributes",
        painter=painter("time", "spread"),
        scene=scene,
        frame=scenes.attribute_frame(model, number),
        menu=menu,
        event_choose=choose,
    )


@solara.component
def Portrait(model: PopulationModel) -> solara.Element:
    """The phase portrait, with the population moving through it."""
    update_counter.get()
    scenario, number = model.spec, model.engine.phase
    phase, network = scenario.phases[number], scenario.network
    # Drawing takes a third of a second, so a new seed or new starting shares keep the picture.
    flow = [phase.game, phase.revision, network and network.mean_degree, scenario.committed]
    flow.append(bool(phase.revision.fitness == "total" or scenario.committed) and scenario.size)
    scene = solara.use_memo(lambda: attempt(scenes.portrait_scene, scenario, number), flow)
    frame = scenes.path_frame(model)
    return CanvasCard(title="Phase portrait", painter=painter("portrait"), scene=scene, frame=frame)


@solara.component
def Fitness(model: PopulationModel) -> solara.Element:
    """What each strategy earned in the last step, against its population's mean."""
    update_counter.get()
    scene = solara.use_memo(lambda: scenes.fitness_scene(model.spec), [model.spec])
    frame = attempt(scenes.fitness_frame, model)
    return CanvasCard(title="Fitness", painter=painter("bars"), scene=scene, frame=frame)


@solara.component
def Equilibria(model: PopulationModel) -> solara.Element:
    """The exact equilibria and ESS of the game that is being played."""
    update_counter.get()
    scenario, number = model.spec, model.engine.phase
    phase = scenario.phases[number]
    plan: list[object] = [phase.game, bool(scenario.network), bool(scenario.committed)]
    plan += [phase.has_formulas and scenario, rates_of(scenario.process(number))]
    found = solara.use_memo(lambda: attempt(describe_equilibria, scenario, number), plan)
    content = {"notes": found["lines"]} if "failed" in found else found
    return TablesCard(title="Equilibria", **content)
