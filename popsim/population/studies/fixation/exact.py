"""The exact chance of fixation, from the smallest chain that describes the invasion."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.logs import NEVER
from popsim.core.workers import Progress
from popsim.population.engine.trials import Introduction
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import exp_or_none
from popsim.population.studies.fixation.estimate import MOST_NODES_LISTED
from popsim.results.tables import finite_or_none
from popsim.theory.chains.birth_death import BirthDeath, Fate, Invasions
from popsim.theory.chains.refusals import NoExactChainError
from popsim.theory.chains.ring import stays_one_arc
from popsim.theory.networks.fixation import fixation_on_network
from popsim.theory.networks.placements import Placements, check_placements

_MOST_ROWS = 2_000  # of the table `chain`: more than a figure has pixels


class Exact(NamedTuple):
    fate: Fate
    chain: BirthDeath | None  # if the number of mutants tells all
    log_by_node: Floats | None  # on a network: the chance of one mutant at each node


def exact_solver(
    scenario: PopulationScenario, invasion: Introduction
) -> Callable[[Progress], Exact]:
    """The work to be done, after the refusals that take no time."""
    if scenario.random_networks:
        raise NoExactChainError("the trials are spread over many random networks")
    process = scenario.process()
    scattered = 1 < invasion.mutants < scenario.size - 1
    if scenario.network and (scattered or not stays_one_arc(process)):
        check_placements(process)
        return partial(_by_placement, scenario, invasion)
    return partial(_by_number, Invasions(process), invasion)


def _by_number(invasions: Invasions, invasion: Introduction, progress: Progress) -> Exact:
    chain, process = invasions.chain(invasion.mutant, invasion.resident), invasions.process
    by_node = None
    if process.degrees and process.size <= MOST_NODES_LISTED:  # a ring, whose nodes are all alike
        by_node = np.full(process.size, chain.fate().fixation)
    return Exact(chain.fate(invasion.mutants), chain=chain, log_by_node=by_node)


def _by_placement(
    scenario: PopulationScenario, invasion: Introduction, progress: Progress
) -> Exact:
    assert scenario.network
    play = scenario.network.matrix(scenario.seed)
    imitation = scenario.imitation.matrix(scenario.seed) if scenario.imitation else play
    placements = Placements(scenario.process(), play, imitation, invasion.mutant, invasion.resident)
    start = invasion.places.tolist() or invasion.mutants
    fate, by_node = fixation_on_network(placements.log_switches(), start, partial(progress.add, 0))
    return Exact(fate, chain=None, log_by_node=by_node)


def exact_values(fate: Fate, event_time: float) -> dict[str, float | None]:
    """The summary's entries."""
    per_event = math.log(event_time)
    time = fate.events_to_fix + per_event if fate.fixation > NEVER else math.inf
    end = fate.events_to_end + per_event if fate.trapped == NEVER else math.inf
    return {
        "probability": math.exp(fate.fixation),
        "log_probability": finite_or_none(fate.fixation),
        "coexistence": math.exp(fate.trapped),
        "time": exp_or_none(time),
        "log_time": finite_or_none(time),
        "absorption_time": exp_or_none(end),
        "log_absorption_time": finite_or_none(end),
    }


def chain_table(scenario: PopulationScenario, chain: BirthDeath) -> pd.DataFrame:
    mutants = np.unique(np.linspace(0, scenario.size, _MOST_ROWS + 1).round().astype(int))
    committed = sum(scenario.committed)
    mutants = np.union1d(
        mutants[mutants > committed], [committed, 1 + committed, scenario.size - 1]
    )
    up, down = (np.pad(np.exp(logs), 1)[mutants] for logs in (chain.up, chain.down))
    logs = chain.log_fixation()[mutants]
    return pd.DataFrame(
        {
            "mutants": mutants,
            "up": up,
            "down": down,
            "gradient": scenario.revision.alpha * (up - down),
            "probability": np.exp(logs),
            "log_probability": logs,
        }
    )
