"""Measuring the mean fitness during a run, where the counts do not tell it."""

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.stream import Purpose, new_generator
from popsim.population.engine.engine import Engine
from popsim.population.scenario import PopulationScenario

# A replicate may play this many games for the sake of its mean fitness (some hundredths of a
# second), or else a part of those that its revisions take, each of which asks for about two.
_FREE_GAMES = 5e6
_FITNESSES_PER_REVISION = 0.25
_FEWEST_SAMPLED = 30


def counts_tell_fitness(scenario: PopulationScenario) -> bool:
    """With the environment, they do wherever agents of one strategy can expect the same."""
    return not (scenario.network or any(phase.game.personal for phase in scenario.phases))


def fitness_sample(scenario: PopulationScenario) -> int | None:
    """How many agents of each population are asked at a record. None if all are."""
    game, revision, clock = scenario.game, scenario.revision, scenario.clock
    if game.fixed and not scenario.rates:
        return None
    if revision.by_chance or game.field:
        games = float(revision.opponents)
    elif scenario.network:
        games = (scenario.network.mean_degree + 1) ** (2 if game.group_size else 1)
    elif game.group_size:
        games = game.cells() / len(game.strategies)
    else:
        games = scenario.size if game.personal else 1
    revisions = scenario.size * revision.fastest * clock.dt * clock.steps
    affordable = max(_FREE_GAMES / games, _FITNESSES_PER_REVISION * revisions) / clock.records
    sample = max(int(affordable), _FEWEST_SAMPLED)
    most = scenario.rates.most_living if scenario.rates else max(scenario.size_of)
    return sample if sample < most else None


def mean_fitness_now(engine: Engine, sample: int | None) -> Floats:
    """By population, from a round that all agents play on the side, or a sample from each."""
    if engine.scenario.rates:
        return _of_the_living(engine, sample)
    offsets = np.array(engine.parts.process.agent_offsets)
    if not sample:
        return np.add.reduceat(engine.current_fitness(), offsets[:-1]) / np.diff(offsets)
    generator = new_generator(engine.seed, engine.replicate, Purpose.WATCHING, engine.step, 0)
    agents = generator.integers(offsets[:-1, None], offsets[1:, None], (len(offsets) - 1, sample))
    return engine.current_fitness(agents.ravel()).reshape(agents.shape).mean(axis=1)


def _of_the_living(engine: Engine, sample: int | None) -> Floats:
    """NaN for a population that has died out."""
    generator = new_generator(engine.seed, engine.replicate, Purpose.WATCHING, engine.step, 0)
    means = []
    for rows in np.split(engine.living_rows(), engine.living.cumsum()[:-1]):
        asked = generator.choice(rows, sample) if sample and len(rows) > sample else rows
        means.append(engine.current_fitness(asked).mean() if len(asked) else np.nan)
    return np.array(means)
