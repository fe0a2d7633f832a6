"""What the parts of a kernel are made from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from popsim.agents.structures import Structure
from popsim.core.compiled import Floats
from popsim.core.formulas.program import Code
from popsim.games.population_game import MOST_TABLED_CELLS, PopulationGame
from popsim.games.tabulator import Tabulator
from popsim.process import Process
from popsim.rules.revision import Revision

Built = TypeVar("Built")


@dataclass(frozen=True, eq=False)
class Setting:
    """A process on a structure as it was built, with steps of length `dt`."""

    process: Process
    structure: Structure
    dt: float
    degrees: tuple[int, ...] = ()  # the distinct ones on a network, rising
    peers: tuple[int, ...] = ()  # on a network, the fewest and the most whom an agent can copy
    _shared: dict[object, object] = field(default_factory=dict)

    def shared(self, build: Callable[["Setting"], Built]) -> Built:
        """What `build` gives, worked out once for all replicates. They must not change it."""
        if build not in self._shared:
            self._shared[build] = build(self)
        return cast(Built, self._shared[build])

    @property
    def revision(self) -> Revision:
        return self.process.revision

    @property
    def size(self) -> int:
        return self.structure.size

    @property
    def strategies(self) -> int:
        return self.structure.strategies

    @property
    def on_network(self) -> bool:
        return bool(self.degrees)

    @property
    def revising(self) -> float:
        """The fraction of the agents who revise at one moment."""
        return 0.0 if self.revision.in_turns else self.revision.fastest * self.dt

    @property
    def has_individuals(self) -> bool:
        """Whether there is more to an agent than a strategy that changes at the common rates."""
        process, revision = self.process, self.revision
        own_rates = revision.mutation_matrix or revision.own_alphas
        return bool(process.attributes or process.committed or own_rates)

    @cached_property
    def seats(self) -> tuple[int, ...]:
        """The numbers of co-players that occur, rising."""
        game = self.process.game
        return self.degrees if game.group_size and self.on_network else (game.seats,)

    @cached_property
    def game(self) -> PopulationGame:
        """The process's, but played by its formulas if the hubs' groups are too large to table."""
        game = self.process.game
        if game.group_size and self.on_network and self.process.rates:
            return game.without_table()  # groups can come to have any size
        cells = sum(game.cells(seats + 1) for seats in self.seats) if game.group_size else 0
        return game.without_table() if cells > MOST_TABLED_CELLS else game

    @cached_property
    def rule(self) -> Code:
        return self.process.rule_code()

    @cached_property
    def tabulator(self) -> Tabulator:
        return self.game.tabulator()

    def own_table(self) -> Floats:
        """The payoffs in floats, for one replicate to keep up to date if they change."""
        return self.game.matrix if self.game.fixed else self.game.matrix.copy()
