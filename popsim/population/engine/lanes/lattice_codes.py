"""`expected` and `total` on a lattice, where two bytes say all that an agent's fitness depends on.

An agent's *code* holds its strategy and the counts of its co-players, as the digits of one number.
A switch adds the same amount to each neighbor's code, and a table gives the fitness. A *cell* is a
code with the agent's kind in the stencil above it.
"""

from typing import Self, cast

import numpy as np

from popsim.agents.earnings.payoffs import table_of
from popsim.agents.setting import Setting
from popsim.agents.stencil import Stencil
from popsim.agents.world import Earnings, World
from popsim.core.compiled import Floats, Integers, signed, unsigned
from popsim.core.stream import Stream
from popsim.games.compositions import counts_of
from popsim.games.ties import fitness

CODE_BITS = 11
CODE_MASK = (1 << CODE_BITS) - 1


def has_codes(setting: Setting) -> bool:
    """Whether they fit, and any groups are all of the game's own size."""
    game = setting.game
    return (
        isinstance(setting.structure, Stencil)
        and game.fixed
        and setting.seats == (game.seats,)
        and not setting.revision.rule.against_mean
        and _fits(setting.strategies, setting.degrees[-1])
    )


def has_linear_groups(setting: Setting) -> bool:
    """Whether payoffs are linear in a group's counts, and a code can hold all an agent's groups."""
    if not (setting.game.group_size and has_codes(setting)):
        return False
    seats, payoffs = setting.game.seats, setting.shared(table_of).cells
    linear = _linear_total(setting, counts_of(setting.strategies, seats))
    is_linear = np.abs(linear - payoffs.T).max() <= 1e-15 * np.abs(payoffs).max()
    return bool(is_linear) and _fits(setting.strategies, seats * (seats + 1))


def _fits(strategies: int, coplayers: int) -> bool:
    return strategies * (coplayers + 1) ** (strategies - 1) <= 1 << CODE_BITS


def _linear_total(setting: Setting, coplayers: Integers) -> Floats:
    """By row of counts and own strategy: the payoff from those co-players, if it is linear."""
    seats = setting.game.seats
    all_alike = counts_of(setting.strategies, seats).argmax(axis=0)
    return coplayers @ setting.shared(table_of).cells[:, all_alike].T.astype(float) / seats


class Codes(Earnings):
    cells: Integers  # by agent
    digits: Integers  # by strategy: what a co-player adds to a code
    span: int  # what one's own strategy counts for
    scratch: Integers  # two rows, by agent

    @classmethod
    def blank(cls, setting: Setting, coplayers: int) -> "Codes":
        # The last strategy needs no digit, as the others' counts leave its own.
        *digits, span = ((coplayers + 1) ** np.arange(setting.strategies)).tolist()
        return Codes(
            cells=np.empty(setting.size, np.uint16),
            digits=np.array([*digits, 0]),
            span=span,
            scratch=np.empty((2, setting.size), np.uint16),
        )

    def in_all_groups(self) -> bool:
        """Whether a code counts the members of all the agent's groups, and not just neighbors."""
        return False

    def tallies_after(self, switches: int) -> bool:
        return switches > len(self.cells) // 8

    def tally(self, world: World) -> None:
        stencil, cells, digits = cast(Stencil, world.structure), self.cells, self.scratch[0]
        for agent in range(len(cells)):
            digits[agent] = self.digits[world.strategy[agent]]
            cells[agent] = 0
        stencil.spread(digits, cells, greatest=False)
        if self.in_all_groups():
            groups = self.scratch[1]
            for agent in range(len(cells)):
                groups[agent] = cells[agent] + digits[agent]
                cells[agent] = 0
            stencil.spread(groups, cells, greatest=False)
            for agent in range(len(cells)):
                cells[agent] += groups[agent] - (stencil.degrees[0] + 1) * digits[agent]
        span = np.uint16(self.span)
        for agent in range(len(cells)):
            kind = np.uint16(stencil.kinds[agent]) << np.uint16(CODE_BITS)
            cells[agent] += world.strategy[agent] * span + kind

    def switched(self, world: World, agent: int, old: int, new: int) -> None:
        self.pass_on(world, agent, old, new)

    def pass_on(self, world: World, agent: int, old: int, new: int) -> None:
        stencil, cells = cast(Stencil, world.structure), self.cells
        change = self.digits[unsigned(new)] - self.digits[unsigned(old)]
        own = cells[unsigned(agent)]
        for k in range(stencil.degrees[own >> CODE_BITS]):
            neighbor = stencil.peer_by_kind(agent, own >> CODE_BITS, k)
            cell = cells[unsigned(neighbor)]
            if self.in_all_groups():
                # The neighbor is in the agent's group, and hosts one whose members see the change.
                cells[unsigned(neighbor)] = cell + 2 * change
                for m in range(stencil.degrees[0]):
                    cells[unsigned(stencil.peer_by_kind(neighbor, cell >> CODE_BITS, m))] += change
            else:
                cells[unsigned(neighbor)] = cell + change
        cells[unsigned(agent)] = own + (signed(new) - signed(old)) * self.span


class CodedPairs(Codes):
    fitness: Floats  # by cell; NaN for one that cannot occur

    @classmethod
    def new(cls, setting: Setting) -> Self:
        codes = cls.blank(setting, setting.degrees[-1])
        return cls(**codes._asdict(), fitness=setting.shared(fitness_by_cell))

    def fitness_of(self, world: World, agent: int, stream: Stream) -> float:
        return self.fitness[self.cells[unsigned(agent)]]

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        change = (signed(strategy) - signed(world.strategy_of(agent))) * self.span
        return self.fitness[unsigned(self.cells[unsigned(agent)] + change)]

    def kept_fitness(self) -> Floats:
        return self.fitness[self.cells]


class CodedLinearGroups(CodedPairs):
    """Where a payoff is linear in a group's counts, only their sums over all groups matter."""

    near: Integers  # away from the edges: each co-player's offset, and the groups they share

    @classmethod
    def new(cls, setting: Setting) -> Self:
        seats = setting.game.seats
        group = np.append(cast(Stencil, setting.structure).offsets[:seats], 0)
        reached = np.add.outer(group, group)
        return cls(
            **cls.blank(setting, seats * (seats + 1))._asdict(),
            fitness=setting.shared(fitness_by_cell),
            near=np.column_stack(np.unique(reached[reached != 0], return_counts=True)),
        )

    def in_all_groups(self) -> bool:
        return True

    def switched(self, world: World, agent: int, old: int, new: int) -> None:
        stencil, cells = cast(Stencil, world.structure), self.cells
        kinds = cells[unsigned(agent)]
        if kinds <= CODE_MASK:
            for k in range(stencil.degrees[0]):
                kinds |= cells[unsigned(stencil.peer_by_kind(agent, 0, k))]
        if kinds > CODE_MASK:  # it or a neighbor is at an edge
            self.pass_on(world, agent, old, new)
            return
        change = self.digits[unsigned(new)] - self.digits[unsigned(old)]
        for k in range(len(self.near)):
            cells[unsigned(agent + self.near[k, 0])] += change * self.near[k, 1]
        cells[unsigned(agent)] += (signed(new) - signed(old)) * self.span


def span_of(setting: Setting) -> int:
    """`Codes.span`: a code divided by it is the agent's strategy."""
    most = setting.degrees[-1]
    coplayers = most * (most + 1) if has_linear_groups(setting) else most
    return (coplayers + 1) ** (setting.strategies - 1)


def fitness_by_cell(setting: Setting) -> Floats:
    """In a game of pairs, or of linear groups."""
    payoffs, own_games = setting.shared(table_of), setting.process.own_games
    degrees = cast(Stencil, setting.structure).degrees
    in_groups = has_linear_groups(setting)
    coplayers = degrees * (degrees + 1) if in_groups else degrees
    *digits, span = (coplayers.max() + 1) ** np.arange(setting.strategies)
    by_cell = np.full((len(degrees), 1 << CODE_BITS), np.nan)
    for kind, degree in enumerate(degrees):
        met = counts_of(setting.strategies, coplayers[kind])
        if in_groups:
            totals = _linear_total(setting, met)
        else:
            totals = met @ payoffs.cells.T + own_games * payoffs.cells.diagonal()
        games = max(degree + own_games, 1) if setting.revision.fitness == "expected" else 1
        codes = (met @ [*digits, 0])[:, None] + span * np.arange(setting.strategies)
        by_cell[kind, codes] = fitness(totals, games, payoffs.units, None)
    return by_cell.ravel()


class CodedGroups(Codes):
    """Any other game in groups. A host's code tells its group, and fitness is a sum over hosts."""

    groups: Integers  # by code: the digits of the whole group
    payoffs: Integers  # by strategy and the digits of its co-players
    units: float
    games: int  # what a total is divided by

    @classmethod
    def new(cls, setting: Setting) -> Self:
        seats, table = setting.game.seats, setting.shared(table_of)
        codes = cls.blank(setting, seats)
        payoffs = np.zeros((setting.strategies, codes.span), np.int64)
        payoffs[:, counts_of(setting.strategies, seats) @ codes.digits] = table.cells
        return cls(
            **codes._asdict(),
            groups=(np.arange(codes.span) + codes.digits[:, None]).ravel(),
            payoffs=payoffs,
            units=table.units,
            games=seats + 1 if setting.revision.fitness == "expected" else 1,
        )

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        stencil = cast(Stencil, world.structure)
        earned, oneself = self.payoffs[unsigned(strategy)], self.digits[world.strategy_of(agent)]
        total = 0
        for k in range(stencil.degrees[0] + 1):
            code = self.cells[unsigned(stencil.group_member(agent, k))] & CODE_MASK
            total += earned[unsigned(self.groups[unsigned(code)] - oneself)]
        return fitness(total, self.games, self.units, None)
