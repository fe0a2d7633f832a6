"""Where a finite population spends its time: the full chain, and the limit of rare mutation."""

from collections.abc import Callable
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.logs import NEVER, log, log_multinomial, log_sum
from popsim.process import Process
from popsim.rules.rule import Family
from popsim.theory.chains.birth_death import Invasions
from popsim.theory.chains.elimination import SeveralEndsError, check_cost, log_stationary
from popsim.theory.chains.refusals import NoExactChainError, check_one_at_a_time
from popsim.theory.chains.states import all_states, count_states, state_numbers
from popsim.theory.chains.switching import Switching

_MOST_TRANSITIONS = 8_000_000  # listing them takes about 1 GB


def check_full_chain(process: Process) -> Switching:
    """The chain's law, after the refusals that take no time."""
    switching, revision, size = Switching(process), process.revision, count_states(process)
    if revision.rule.family is not Family.REPRODUCTION:  # whose generations are multinomial
        check_one_at_a_time(revision)
    exits = len(process.strategies) ** 2 if revision.in_turns else size
    if size * exits > _MOST_TRANSITIONS:
        states = f"{size:,}" if size < 1e12 else "over 10^12"
        raise NoExactChainError(f"a chain of {states} states is too large to solve")
    return switching


def full_chain(process: Process, report: Callable[[float], None]) -> tuple[Integers, Floats]:
    """The counts in every state, and the log of its stationary chance."""
    switching, counts = check_full_chain(process), all_states(process)
    transitions = (_events if process.revision.in_turns else _generations)(switching, counts)
    return counts, log_stationary(len(counts), *transitions, report)


def _switches(switching: Switching) -> list[tuple[int, int]]:
    strategies = range(len(switching.process.strategies))
    return [(own, new) for own in strategies for new in switching.choices(own) if new != own]


def _events(switching: Switching, counts: Integers) -> tuple[Integers, Integers, Floats]:
    process, one = switching.process, np.eye(counts.shape[1], dtype=np.int64)
    free = counts - process.committed_counts
    moves = [(own, new, np.flatnonzero(free[:, own])) for own, new in _switches(switching)]
    if not moves:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    sources = np.concatenate([rows for *_, rows in moves])
    switching.check_work(len(sources) * (len(one) if process.revision.mutation_matrix else 1))
    targets = np.concatenate(
        [state_numbers(process, counts[rows] - one[own] + one[new]) for own, new, rows in moves]
    )
    check_cost(len(counts), sources, targets)
    rates = [switching.log_event(counts[rows], own, new, mutating=True) for own, new, rows in moves]
    return sources, targets, np.concatenate(rates)


def _generations(switching: Switching, counts: Integers) -> tuple[Integers, Integers, Floats]:
    """Under Wright-Fisher each population's next generation is one multinomial draw."""
    process, rates = switching.process, np.zeros((len(counts), len(counts)))
    parents = np.column_stack([switching.log_choice(counts, k, k) for k in range(counts.shape[1])])
    offspring = log_sum(parents[:, None] + log(process.mutation_matrix.T))
    for own in process.game.numbers:
        rates += log_multinomial(offspring[:, own], (counts - process.committed_counts)[:, own])
    sources, targets = np.indices(rates.shape).reshape(2, -1)
    return sources, targets, rates.ravel()


def gradient_of_selection(process: Process, counts: Integers) -> Floats:
    """The mean change of each share per unit of time in these states, mutation aside."""
    switching, change = Switching(process), np.zeros(counts.shape)
    switching.check_work(counts.size * counts.shape[1])
    for own, new in _switches(switching):
        flow = np.exp(switching.log_event(counts, own, new))
        change[:, own] -= flow
        change[:, new] += flow
    return change * process.revision.fastest * process.size / process.size_of


class RareMutation(NamedTuple):
    """Each mutant fixes or dies out before the next arrives, so all agents mostly play alike."""

    log_fixation: Floats  # by resident and mutant
    log_shares: Floats
    log_events: float  # the longest mean time that a mutant takes to fix or die out


def check_rare_mutation(process: Process) -> Invasions:
    """The chains between all strategies, after the refusals that take no time."""
    if not process.revision.rule.imitative:
        raise NoExactChainError("this rule brings in absent strategies without mutation")
    if process.committed:
        raise NoExactChainError("committed agents keep their strategies from dying out")
    count = len(process.strategies)
    return Invasions(process, pairs=count * (count - 1) // 2)


def rare_mutation_limit(process: Process, report: Callable[[float], None]) -> RareMutation:
    """`report` is told of each fraction of the work that is done."""
    invasions, count = check_rare_mutation(process), len(process.strategies)
    logs, longest = np.full((count, count), NEVER), 0.0
    # Only the proportions count, which are even unless a matrix gives them.
    by_matrix = process.revision.mutation_matrix and process.revision.mutation
    arrivals = process.mutation_matrix if by_matrix else np.ones((count, count))
    for first, second in combinations(range(count), 2):
        chain = invasions.chain(first, second)
        fates = chain.fate(), chain.reversed().fate()
        arising = list(compress(fates, (arrivals[second, first], arrivals[first, second])))
        if any(fate.trapped > NEVER for fate in arising):
            names = process.strategies
            raise NoExactChainError(f"{names[first]} and {names[second]} can coexist forever")
        logs[second, first], logs[first, second] = (fate.fixation for fate in fates)
        longest = max([longest, *(fate.events_to_end for fate in arising)])
        report(2 / (count * (count - 1)))
    residents, mutants = np.indices(logs.shape).reshape(2, -1)
    try:
        shares = log_stationary(count, residents, mutants, (logs + log(arrivals)).ravel())
    except SeveralEndsError:
        raise NoExactChainError("single mutants cannot lead from every strategy to one") from None
    return RareMutation(logs, shares, longest)
