"""A dynamic as a portrait needs it: its velocity, its rest points by kind, and some orbits."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Floats
from popsim.games.compositions import counts_of
from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.process import Process
from popsim.specification import replicator
from popsim.theory.chains.states import side_by_side
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.fitness import scaled_fitness
from popsim.theory.equilibria.limits import TooLargeError
from popsim.theory.equilibria.rest_points import RestSet
from popsim.theory.equilibria.rests import at_rates, rates_of, rests_of, rests_of_game
from popsim.theory.equilibria.rounding import as_meant
from popsim.theory.equilibria.space import are_possible, in_pairs
from popsim.theory.equilibria.stability import StabilityTest

Velocity = Callable[[Floats], Floats]  # states and their velocities, one in each row; NaN if none

_REPLICATOR = "Replicator equation, α β = 1"
_HEADROOM = 1.3  # a number's window ends at this multiple of the greatest that it must show
_MOST_MARKED = 8  # strategies in a run's portrait. More have too many rest points to show


def lattice(sizes: Sequence[int], divisions: int) -> Floats:
    """Evenly spaced states, including those on the boundary."""
    return side_by_side([counts_of(size, divisions) for size in sizes]) / divisions


@dataclass(frozen=True)
class Flow:
    """A state is the shares of one population, or of several side by side.

    A variable of the environment, or the number of agents who play a strategy, is shown within one
    of the `windows`. It stands last, as a population of two: the first share is how far it is from
    the window's low end to its high one.

    A path has a row for each time: the shares or, if agents are born or die, the numbers by
    strategy, and then any variable. `draw_portrait` takes paths as they are. To draw one yourself,
    `placed` turns its rows into this flow's states, by an affine map.
    """

    names: Sequence[Sequence[str]]
    velocity: Velocity
    label: str
    marks: Mapping[str, list[Floats]] = field(default_factory=dict)  # by kind, "ESS" and "curve"
    continua: Sequence[Floats] = ()  # the corners of each flat one
    windows: Sequence[tuple[float, float]] = ()
    roles: Sequence[str] = ()  # their names

    @classmethod
    def of_game(cls, game: Game | PopulationGame, rates: Sequence[Fraction] = ()) -> "Flow":
        """The replicator equation, with `alpha * beta = 1`.

        Args:
            game: A `popsim.Game`, or a scenario's `game`.
            rates: How fast each role changes, if not all at the rate 1.

        Example:
            ```python
            import popsim
            from popsim.theory.equilibria.flow import Flow

            flow = Flow.of_game(popsim.Game.of([[-2, 6], [0, 3]]))
            print(flow.marks["ESS"])
            ```
        """
        if isinstance(game, Game):
            game = PopulationGame.of_matrix(game)
        fitness, unit = scaled_fitness(at_rates(game, rates))

        def velocity(states: Floats) -> Floats:
            x, f = states.T, fitness(states.T)
            return unit * np.vstack([replicator(x[role], f[role]) for role in game.numbers]).T

        label = _REPLICATOR + _rates_text(rates)
        flow = cls(names=game.roles, velocity=velocity, label=label, roles=game.naming.roles)
        if len(game.roles) > 2 and len(game.strategies) > _MOST_MARKED:
            return flow
        with suppress(TooLargeError):
            flow = flow._with_rests_of_game(game, rates)
        return flow

    @classmethod
    def of_process(cls, process: Process, remark: str = "", seen: ArrayLike = ()) -> "Flow":
        """The mean dynamic of the process's rule.

        The windows reach at least as far as what was `seen`: the values of the variable or, if
        agents are born or die, whole paths of the numbers and any variable. NaN is passed over.
        """
        dynamic = MeanDynamic(process)

        def velocity(states: Floats) -> Floats:
            found = dynamic.velocity(states)
            if process.committed or process.changes_numbers:
                found[~are_possible(dynamic, states)] = np.nan
            return found

        game, rates = process.game, rates_of(process)
        label = _label(process, remark) + _rates_text(rates)
        flow = cls(names=game.roles, velocity=velocity, label=label, roles=game.naming.roles)
        if dynamic.count > _MOST_MARKED:
            return flow
        with suppress(TooLargeError):
            if is_replicator(process):
                return flow._with_rests_of_game(game, rates)
            flow = flow._with_rests(rests_of(dynamic))
        if process.changes_numbers or len(dynamic.starts):
            return flow._in_windows(dynamic, seen)
        return flow

    def _in_windows(self, dynamic: MeanDynamic, seen: ArrayLike) -> "Flow":
        """The same flow, whose states end in numbers or a variable."""
        process = dynamic.process
        assert process.environment
        shares = 0 if process.changes_numbers else dynamic.count
        rests = [state[shares:] for states in self.marks.values() for state in states]
        if process.changes_numbers:
            rests += [corner for corners in self.continua for corner in corners]
        shown = np.vstack([np.reshape(seen, (-1, dynamic.size - shares)), *rests])
        values = [column[np.isfinite(column)] for column in shown.T]

        names, windows = list(self.names), []
        if process.changes_numbers:
            names = [(f"Number of {label}", "") for label in process.game.labels]
            windows = [_window_of_number(process, k, values[k]) for k in range(dynamic.count)]
        if process.environment.names:
            names.append((*process.environment.names, ""))
            windows.append(_window_of_variable(dynamic, values[-1]))
        low, high = np.transpose(windows)

        def velocity(points: Floats) -> Floats:
            within = points[:, shares::2] * high + points[:, shares + 1 :: 2] * low
            found = self.velocity(np.hstack([points[:, :shares], within]))
            moves = in_pairs(found[:, shares:] / (high - low), total=0.0)
            return np.hstack([found[:, :shares], moves])

        flow = replace(self, names=names, velocity=velocity, windows=windows)
        marks = {kind: list(flow.placed(np.array(each))) for kind, each in self.marks.items()}
        continua = [flow.placed(corners).clip(0, 1) for corners in self.continua]
        return replace(flow, marks=marks, continua=continua)

    def placed(self, states: Floats) -> Floats:
        """As this flow takes them, from rows of shares or numbers, and any variable."""
        if not self.windows:
            return states
        low, high = np.transpose(self.windows)
        shares, values = np.split(states, [-len(self.windows)], axis=1)
        return np.hstack([shares, in_pairs((values - low) / (high - low))])

    def _with_rests_of_game(self, game: PopulationGame, rates: Sequence[Fraction]) -> "Flow":
        game = at_rates(as_meant(game), rates)
        found = rests_of_game(game)
        flow = self._with_rests(found)
        if not (game.two_player and game.two_player.symmetric):
            return flow
        test = StabilityTest(game.two_player.exact_matrix)
        attractors = [point.state[0] for point in found.points if point.kind == "attractor"]
        stable = [np.array(mix, dtype=float) for mix in attractors if test(mix).ess]
        return replace(flow, marks={**flow.marks, "ESS": stable}) if stable else flow

    def _with_rests(self, found: RestSet) -> "Flow":
        marks: dict[str, list[Floats]] = defaultdict(list)
        for point in found.points:
            marks[point.kind].append(np.array(sum(point.state, ()) + point.environment, float))
        flat = []
        for continuum in found.continua:
            states = np.array([sum(state, ()) for state in continuum.states], dtype=float)
            if continuum.curved:
                marks["curve"] += list(states)
            else:
                flat.append(states)
        return replace(self, marks=dict(marks), continua=flat)

    @property
    def sizes(self) -> list[int]:
        return [len(names) for names in self.names]

    @property
    def dimension(self) -> int:
        return sum(self.sizes) - len(self.sizes)

    def on_face(self, face: Sequence[int]) -> "Flow":
        """Where only these strategies are present, for a dynamic that cannot bring in others."""
        embedding = np.identity(self.sizes[0])[list(face)]
        outside = ~embedding.any(axis=0)

        def within(states: Sequence[Floats]) -> list[Floats]:
            return [embedding @ state for state in states if not state[outside].any()]

        continua = [within(list(corners)) for corners in self.continua]
        return Flow(
            names=[[self.names[0][k] for k in face]],
            velocity=lambda states: self.velocity(states @ embedding) @ embedding.T,
            label=self.label,
            marks={kind: within(states) for kind, states in self.marks.items()},
            continua=[np.array(corners) for corners in continua if len(corners) > 1],
        )

    def drawn_states(self, count: int) -> Floats:
        generator = np.random.default_rng(0)
        return np.hstack([generator.dirichlet(np.ones(size), count) for size in self.sizes])

    def orbits(self, starts: Floats, stride: float, steps: int) -> Floats:
        """States by start and step, at most `stride` apart. Each stops rather than turn back."""
        path = [starts]
        least_speed = 1e-9 * np.abs(np.nan_to_num(self.velocity(starts))).max()
        for _ in range(steps):
            here = path[-1]
            first = self._step(here, stride, least_speed)
            second = self._step(here + first, stride, least_speed)
            onward = (first * second).sum(axis=1, keepdims=True) > 0
            there = np.maximum(np.where(onward, here + (first + second) / 2, here), 0)
            totals = np.add.reduceat(there, np.cumsum(self.sizes) - self.sizes, axis=1)
            path.append(there / np.repeat(totals, self.sizes, axis=1))
        return np.stack(path, axis=1)

    def _step(self, states: Floats, stride: float, least_speed: float) -> Floats:
        """Along the flow, and at most halfway to the boundary."""
        states = np.maximum(states, 0)
        velocities = np.nan_to_num(self.velocity(states))
        speeds = np.linalg.norm(velocities, axis=1, keepdims=True)
        headings = velocities / np.where(speeds > least_speed, speeds, np.inf)
        room = np.divide(
            states, -2 * headings, np.full_like(states, stride), where=headings < -1e-12
        )
        return headings * np.minimum(room.min(axis=1, keepdims=True), stride)


def is_replicator(process: Process) -> bool:
    """Whether the mean dynamic is the replicator equation of a fixed table of payoffs."""
    revision, environment = process.revision, process.environment
    if not process.game.fixed or process.changes_numbers or (environment and environment.names):
        return False
    unforced = not (revision.mutation or process.committed)
    return revision.rule.replicator and unforced and revision.beta != 0


def _window_of_number(process: Process, strategy: int, values: Floats) -> tuple[float, float]:
    """From 0 to a little beyond the start and the `values`, or to all the sites of a network."""
    if process.degrees:
        assert process.rates
        return 0.0, process.rates.most_living
    return 0.0, _HEADROOM * values.max(initial=max(process.size_of[strategy], 1))


def _window_of_variable(dynamic: MeanDynamic, values: Floats) -> tuple[float, float]:
    """Its range. Where that has no end, somewhat beyond its start and the `values`."""
    values = np.append(values, dynamic.starts)
    margin = max(np.ptp(values), dynamic.scales[0]) / 2
    around = values.min() - margin, values.max() + margin
    low, high = np.where(np.isfinite(dynamic.limits[0]), dynamic.limits[0], around)
    return low, high


def _rates_text(rates: Sequence[Fraction]) -> str:
    if all(rate == 1 for rate in rates):
        return ""
    return ", at the rates " + " : ".join(f"{float(rate):.3g}" for rate in rates)


def _label(process: Process, remark: str) -> str:
    revision = process.revision
    if is_replicator(process):
        parts = ["Replicator equation"]
    elif process.changes_numbers:
        parts = ["Mean dynamic of the numbers"]
    else:
        parts = [f"Mean dynamic of {revision.rule.name}"]
    if revision.mutation and revision.mutation_matrix:
        parts.append("with mutation")
    elif revision.mutation:
        parts.append(f"mutation {revision.mutation:g}")
    if process.committed:
        parts.append("with committed agents")
    if process.degrees:
        parts.append("if mixed (not a prediction)")
    if revision.schedule == "generations":
        parts.append("in continuous time")
    if remark:
        parts.append(remark)
    return ", ".join(parts)
