"""Live views of a PopulationModel. Each is a SolaraViz component, and follows its counter."""

from collections.abc import Callable
from functools import cache

import solara
from matplotlib import colormaps
from matplotlib.colors import to_hex
from mesa.visualization.utils import update_counter

from popsim.agents.world import NOBODY
from popsim.app.population import scenes
from popsim.app.population.agents import SHADES, Followed, agents_frame
from popsim.app.population.equilibria import describe_equilibria
from popsim.app.population.picture import Picture
from popsim.app.session import View
from popsim.app.widgets import CanvasCard, Props, TablesCard, attempt, painter, use_menu
from popsim.plots.style import EMPTY_COLOR
from popsim.population.model import PopulationModel
from popsim.population.scenario import PopulationScenario
from popsim.theory.equilibria.rests import rates_of


def views_for(scenario: PopulationScenario) -> list[list[tuple[View, int]]]:
    """Those that have something to show. The first of the curves stands beside the agents."""
    several = len(scenario.strategies) > len(scenario.populations)
    variables = scenario.environment.names
    curves = [Numbers] if scenario.changes_numbers else []
    if several:
        curves.append(Shares)
    if several and scenario.network and scenario.rates:
        curves.append(Links)
    if scenario.attributes:
        curves.append(Attributes)
    if variables:
        curves.append(Environment)
    first, *others = curves or [Shares]
    below = [(view, 12) for view in others]
    if scenes.has_portrait(scenario):
        below.append((Portrait, 9))
    if several and len(variables) > len(scenario.environment.updated):
        below.append((Plane, 9))
    last = [(Fitness, 6)] if scenario.has_payoffs else []
    if scenario.has_payoffs or scenario.changes_numbers:
        last.append((Equilibria, 9))
    # More than three cards side by side would be too narrow.
    rows = [below, last] if len(below) + len(last) > 3 else [[*below, *last]]
    return [[(Agents, 9), (first, 15)], *filter(None, rows)]


@solara.component
def Agents(model: PopulationModel) -> solara.Element:
    """The crowd, lattice or network, by strategy or by an attribute. A click follows one agent."""
    update_counter.get()
    if model.spec.keeps_places:
        model.track_switches()
    names = model.spec.attributes.names
    options = ["strategy", *names] if len(model.spec.strategies) > 1 or not names else list(names)
    chosen, menu, choose = use_menu("Color by", options)
    attribute = names.index(chosen) if chosen in names else None
    picture = solara.use_memo(lambda: Picture(model), [model])
    picture.update()
    followed, pick = _use_pick(model, picture)
    return CanvasCard(
        title="Agents",
        painter=painter("agents"),
        scene=picture.scene if attribute is None else picture.scene | {"colors": _shades()},
        frame=attempt(agents_frame, model, picture.drawn, followed, attribute),
        menu=menu,
        event_pick=pick,
        event_choose=choose,
    )


def _use_pick(
    model: PopulationModel, picture: Picture
) -> tuple[Followed | None, Callable[[int | None], None]]:
    """A hook: what is under inspection, and the handler of a click on a place in the picture."""
    # Clicks are counted, since a second one on a place may find another agent there.
    (place, clicks), set_pick = solara.use_state((None, 0))

    def find() -> Followed | None:
        if place is None or place >= len(picture.drawn) or picture.drawn[place] == NOBODY:
            return None
        return Followed.at(model, int(picture.drawn[place]))

    return solara.use_memo(find, [model, clicks]), lambda place: set_pick((place, clicks + 1))


@cache
def _shades() -> list[str]:
    return [*(to_hex(colormaps["viridis"](k / (SHADES - 1))) for k in range(SHADES)), EMPTY_COLOR]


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
def Numbers(model: PopulationModel) -> solara.Element:
    """How many agents are alive over time, against the equation and its band."""
    scene = _use_prediction(scenes.numbers_scene, model)
    frame = scenes.numbers_frame(model)
    return CanvasCard(title="Numbers", painter=painter("time", "paths"), scene=scene, frame=frame)


@solara.component
def Links(model: PopulationModel) -> solara.Element:
    scene = _use_prediction(scenes.links_scene, model)
    frame = scenes.links_frame(model)
    return CanvasCard(title="Links", painter=painter("time", "paths"), scene=scene, frame=frame)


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
    flow.append(scenario.changes_numbers and scenario)  # whose start sets the picture's range
    scene = solara.use_memo(lambda: attempt(scenes.portrait_scene, scenario, number), flow)
    frame = scenes.portrait_frame(model)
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
