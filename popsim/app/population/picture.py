"""The agents as the browser draws them: a crowd, a lattice or a network."""

import math

import numpy as np
import pandas as pd

from popsim.agents.world import NOBODY
from popsim.app.widgets import floats
from popsim.core.compiled import Floats, Integers
from popsim.plots.layout import MOST_LINKS_DRAWN, Layout, follow_links, lay_out
from popsim.plots.style import EMPTY_COLOR, strategy_colors
from popsim.population.model import PopulationModel
from popsim.population.structures.network import Complete, Network

_LARGEST_CROWD = 100_000
_MOST_CELLS_ALONG_A_SIDE = 1_000
_HEADROOM = 1.5  # of a crowd that has outgrown its picture, so that this is seldom drawn anew
_LONG_WAY = 1 / 20  # of a run: a network that has come so far at once is laid out in full


class Picture:
    """`scene` has the places, and `drawn` the engine's row for each, or NOBODY."""

    drawn: Integers
    scene: dict[str, object]

    def __init__(self, model: PopulationModel) -> None:
        self._model = model
        self._room = [population.size for population in model.spec.populations]  # of each crowd
        self._layout: Layout | None = None
        self._step = model.engine.step
        self._draw()

    def update(self) -> None:
        """Follow a crowd that grows or shrinks, and links that change."""
        scenario, engine = self._model.spec, self._model.engine
        if scenario.network:
            if engine.links_change and engine.step != self._step:
                self._draw()
        elif scenario.changes_numbers:
            self._draw()
        self._step = engine.step

    def _draw(self) -> None:
        scenario, network = self._model.spec, self._model.spec.network
        self.scene = {"colors": [*strategy_colors(len(scenario.strategies)), EMPTY_COLOR]}
        if not network:
            self._draw_crowds()
            return
        if network.grid and not self._model.engine.links_change:
            every = math.ceil(max(network.grid) / _MOST_CELLS_ALONG_A_SIDE)
            cells = np.arange(scenario.sites).reshape(network.grid)[::every, ::every]
            self.drawn, self.scene["shape"] = cells.ravel(), cells.shape
        else:
            self._draw_network(network)
        some = f"{len(self.drawn):,} of " if len(self.drawn) < scenario.sites else ""
        words = [f"{some}{scenario.sites:,}", network.structure]
        if scenario.changes_numbers or scenario.size < scenario.sites:
            words[0] += " sites"
            self.scene["key"] = [{"label": "empty", "color": EMPTY_COLOR, "mark": "patch"}]
        if network.weighted:
            words.append("weighted")
        if network.directed:
            words.append("directed")
        if second := scenario.imitation:
            words.append(f"copying on {second.structure}")
        self.scene["note"] = ", ".join(words)

    def _draw_crowds(self) -> None:
        """Agents who are born join at the rim, and a crowd that shrinks thins out."""
        scenario, engine = self._model.spec, self._model.engine
        for role, living in enumerate(engine.living.tolist()):
            if living > self._room[role]:
                self._room[role] = math.ceil(_HEADROOM * living)
        every = math.ceil(sum(self._room) / _LARGEST_CROWD)
        by_role = np.split(engine.living_rows(), np.cumsum(engine.living[:-1]))
        shuffle, crowds = np.random.default_rng(0).shuffle, []
        for population, room, rows in zip(scenario.populations, self._room, by_role, strict=True):
            ranks = np.arange(0, room, every)
            # They start sorted by strategy, which would suggest a structure that is not there.
            shuffle(ranks[: math.ceil(population.size / every)])
            crowds.append(np.append(rows, NOBODY)[ranks.clip(max=len(rows))])
        self.drawn = np.concatenate(crowds)
        note = f"{scenario.size:,}, mixed"
        if scenario.changes_numbers:
            note = "mixed" if every == 1 else f"1 in {every:,}, mixed"
        elif every > 1:
            note = f"{len(self.drawn):,} of {note}"
        sizes = [len(crowd) for crowd in crowds]
        self.scene |= {"crowds": sizes, "roles": scenario.game.role_names, "note": note}

    def _draw_network(self, network: Network) -> None:
        scenario, engine = self._model.spec, self._model.engine
        graph = engine.links()
        assert graph
        edges, weights = graph.edges(network.directed)
        if self._layout:
            gently = engine.step - self._step < _LONG_WAY * scenario.clock.steps
            layout = follow_links(self._layout, scenario.sites, edges, gently=gently)
        else:
            layout = lay_out(network.on_circle, scenario.sites, edges)
        self._layout, self.drawn = layout, layout.agents
        sizes = (layout.degrees + 1) / (layout.degrees.mean() + 1)
        links = [self._among_drawn(edges, weights, directed=network.directed)]
        if (second := scenario.imitation) and not isinstance(second, Complete):
            copied = second.adjacency(scenario.imitation_seed, self._model.replicate)
            links.append(
                self._among_drawn(*copied.edges(second.directed), directed=second.directed)
            )
            self.scene["key"] = [{"label": "copies along", "mark": "dashes"}]
        self.scene |= {
            "positions": floats(layout.positions),
            "sizes": floats(sizes),
            "links": links,
        }

    def _among_drawn(
        self, edges: Integers, weights: Floats | None, *, directed: bool
    ) -> dict[str, object]:
        places = pd.Index(self.drawn).get_indexer(edges.ravel()).reshape(-1, 2)
        rows = np.flatnonzero((places >= 0).all(axis=1))
        rows = rows[:: len(rows) // MOST_LINKS_DRAWN + 1]
        widths = np.ones(len(rows)) if weights is None else weights[rows] / weights.max()
        look = {"weighted": weights is not None, "directed": directed}
        return {"ends": floats(places[rows]), "widths": floats(widths), **look}
