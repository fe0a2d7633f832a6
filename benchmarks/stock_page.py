"""The app's baseline: stock SolaraViz, with matplotlib figures of the agents and their shares."""

import json
import math
import os

import solara
from matplotlib.figure import Figure
from mesa.visualization import SolaraViz, make_plot_component
from mesa.visualization.utils import update_counter

import popsim


@solara.component
def Agents(model):
    """One image from the model's array, which is far quicker than Mesa's own space drawing."""
    update_counter.get()
    side, figure = math.isqrt(model.spec.size), Figure()
    cells = model.engine.strategy[: side**2].reshape(side, side)
    figure.subplots().imshow(cells, interpolation="nearest")
    solara.FigureMatplotlib(figure, format="png")


@solara.component
def Page():
    overrides = json.loads(os.environ["OVERRIDES"])
    model = solara.use_memo(lambda: popsim.PopulationModel("hawk-dove", overrides), [])
    SolaraViz(model, components=[Agents, make_plot_component(["Hawk", "Dove"])], play_interval=1)
