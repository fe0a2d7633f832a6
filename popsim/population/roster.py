"""Keeping Mesa's agents and cells in step with an engine whose agents come, go and move."""

from collections.abc import Callable
from typing import Any

import mesa
import numpy as np

from popsim.agents.world import NOBODY
from popsim.core.compiled import Integers
from popsim.population.engine.changing import ChangingEngine
from popsim.population.space import Cells


class Roster:
    """`views` is the model's own list by row, with None where there is no agent."""

    def __init__(self, engine: ChangingEngine, views: list[Any]) -> None:
        self._engine, self._views = engine, views
        self._known = self._identities(np.arange(len(views)))  # by row, as `views` has them

    def follow(
        self, create: Callable[[list[int]], None], cells: Cells | None, rows: Integers | None = None
    ) -> None:
        """Take in what has happened in these rows, or in any. `create` makes newcomers' views."""
        views, more = self._views, len(self._engine.strategy) - len(self._views)
        if more:
            views += [None] * more
            self._known = np.append(self._known, np.full(more, NOBODY))
        rows = np.arange(len(views)) if more or rows is None else np.unique(rows)
        now = self._identities(rows)
        changed = now != self._known[rows]
        rows, now = rows[changed], now[changed]

        gone = {}  # by identity: all who have left their rows. Those who only moved are taken out
        for row, identity in zip(rows.tolist(), self._known[rows].tolist(), strict=True):
            if identity != NOBODY:
                gone[identity] = views[row]
                if cells:
                    cells.take_out(row, views[row])
        self._known[rows] = now

        newcomers = []
        for row, identity in zip(rows.tolist(), now.tolist(), strict=True):
            views[row] = view = gone.pop(identity, None)
            if view is not None:
                view._attach(view.model, row)
                if cells:
                    cells.put_in(row, view)
            elif identity != NOBODY:
                newcomers.append(row)
        for view in gone.values():
            view._attach(view.model, None)
            mesa.Agent.remove(view)
        create(newcomers)

    def _identities(self, rows: Integers) -> Integers:
        engine = self._engine
        alive = engine.strategy[rows] < len(engine.counts)
        return np.where(alive, engine.identity[rows], NOBODY)
