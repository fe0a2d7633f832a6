"""How many terms one evaluation of a mean dynamic adds up, and the stated limits on that."""

import math
from typing import NamedTuple

from popsim.families.base.fitness import Lottery
from popsim.process import Process

MOST_PAYOFF_TERMS = 1_000_000
MOST_RULE_TERMS = 200_000
MOST_STRATEGIES_WITH_BAND = 16  # and variables; the covariance of n is n * n more equations
MOST_BAND_TERMS = 100_000  # of the drift, times the number of strategies and variables
MOST_OPPONENTS = 500  # beyond it, the number of orders in which they can be drawn overflows


class Terms(NamedTuple):
    payoffs: int  # to find each strategy's mean payoff
    rule: float  # uses of the rule, to find the flow from each strategy to each other, and of rates


def count_terms(process: Process, by_chance: bool, rates_by_chance: bool) -> Terms:
    """`by_chance` says whether the rule must be averaged over all that an agent can earn.

    `rates_by_chance` says the same of births and deaths.
    """
    game, revision, count = process.game, process.revision, len(process.strategies)
    payoffs = game.cells() * (max(game.seats, count) if game.group_size else 1)
    if (by_chance or rates_by_chance) and revision.opponents > MOST_OPPONENTS:
        return Terms(payoffs, math.inf)
    outcomes = Lottery.count_outcomes(process) if by_chance else 1
    # A rule that copies compares the outcomes of two agents; the others know only their own.
    pairs = sum(len(role) ** 2 for role in game.roles)  # agents switch within their role
    uses = pairs * outcomes ** (2 if revision.rule.imitative else 1) if revision.revises else 0
    if process.changes_numbers:
        uses += 2 * count * (Lottery.count_outcomes(process) if rates_by_chance else 1)
    return Terms(payoffs, uses)
