"""The built-in rules. A new rule of an existing family needs only an entry here."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from popsim.core.compiled import Function
from popsim.rules.rule import Family, Rule

RULES: dict[str, Rule] = {}


def built_in(name: str, family: Family, **traits: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        description = inspect.getdoc(function) or ""
        RULES[name] = Rule(name, family, function, description=description, **traits)
        return function

    return register


@built_in(
    "imitation",
    Family.PAIRWISE,
    replicator=True,
    by_pairs=True,
    per_game=True,
    kinked=True,
    rises_with_gap=True,
)
def imitation(own: float, other: float, beta: float) -> float:
    """Copy a drawn peer with probability `beta * max(other - own, 0)`.

    With `total` fitness, the difference is divided by the larger of the two agents' numbers of
    games. The mean dynamic is the replicator equation.

    Source: proportional imitation, Helbing (1992) and Schlag (1998).
    """
    return beta * max(other - own, 0.0)


@built_in("imitation-of-success", Family.PAIRWISE, replicator=True)
def imitation_of_success(own: float, other: float, beta: float, lowest: float) -> float:
    """Copy a drawn peer with probability `beta * (other - lowest)`, whatever one earns oneself.

    `lowest` is the least attainable fitness. The mean dynamic is the replicator equation.

    Source: Hofbauer (1995).
    """
    return beta * (other - lowest)


@built_in("dissatisfaction", Family.PAIRWISE, replicator=True)
def dissatisfaction(own: float, other: float, beta: float, highest: float) -> float:
    """Copy a drawn peer with probability `beta * (highest - own)`, whatever the peer earns.

    `highest` is the greatest attainable fitness. The mean dynamic is the replicator equation.

    Source: Björnerstedt and Weibull (1996).
    """
    return beta * (highest - own)


@built_in("fermi", Family.PAIRWISE, exponential_tail=True, rises_with_gap=True)
def fermi(own: float, other: float, selection: float) -> float:
    """Copy a drawn peer with probability `1 / (1 + exp(-selection * (other - own)))`.

    Under weak selection the mean dynamic is the replicator equation, at speed `selection / 2`.

    Source: Szabó and Tőke (1998); Traulsen, Nowak and Pacheco (2006).
    """
    return 1.0 / (1.0 + math.exp(selection * (own - other)))


@built_in("imitate-better", Family.PAIRWISE, smooth=False, rises_with_gap=True)
def imitate_better(own: float, other: float) -> float:
    """Copy a drawn peer if `other > own`, however small the difference.

    Source: "imitate if better", Schlag (1998).
    """
    return 1.0 if other > own else 0.0


@built_in("best-response", Family.CHOICE, options=("ties",), smooth=False, rests_at_nash=True)
def best_response(best: float, payoff: float) -> float:
    """Take a strategy with `payoff == best`: one that would earn most against the others.

    `ties` chooses among several. The mean dynamic is the best-response dynamic.

    Source: Gilboa and Matsui (1991); with mutation, Kandori, Mailath and Rob (1993).
    """
    return 1.0 if payoff == best else 0.0


@built_in("logit", Family.CHOICE, exponential_tail=True)
def logit(best: float, payoff: float, selection: float) -> float:
    """Take each strategy in proportion to `exp(selection * payoff)`.

    The mean dynamic is the logit dynamic.

    Source: Blume (1993).
    """
    return math.exp(selection * (payoff - best))


@built_in("smith", Family.TRIAL, kinked=True, rests_at_nash=True)
def smith(own: float, payoff: float, beta: float) -> float:
    """Draw any strategy, and take it with probability `beta * max(payoff - own, 0)`.

    The mean dynamic is the Smith dynamic.

    Source: Smith (1984).
    """
    return beta * max(payoff - own, 0.0)


@built_in("bnn", Family.TRIAL, against_mean=True, kinked=True, rests_at_nash=True)
def brown_von_neumann_nash(mean: float, payoff: float, beta: float) -> float:
    """Draw any strategy, and take it with probability `beta * max(payoff - mean, 0)`.

    `mean` is the population's mean fitness. The mean dynamic is the Brown-von Neumann-Nash dynamic.

    Source: Brown and von Neumann (1950).
    """
    return beta * max(payoff - mean, 0.0)


def _without_formula(name: str, family: Family, description: str, **traits: Any) -> None:
    RULES[name] = Rule(name, family, description=inspect.cleandoc(description), **traits)


_reproduction = partial(
    _without_formula,
    family=Family.REPRODUCTION,
    options=("selection", "fitness_map"),
    fixed_schedule=True,
)

_without_formula(
    "imitate-best",
    Family.FITTEST,
    description="""Copy the fittest agent in view, if `other > own`.

    In view are the neighbors, or `candidates` drawn agents. Ties among them fall at random.

    Source: Nowak and May (1992).
    """,
    options=("candidates",),
    schedule="generations",
    smooth=False,
)
_reproduction(
    "moran",
    description="""A parent is drawn from all agents by `W = exp(selection * fitness)`.

    Its offspring replaces any agent, or on a network one of the parent's neighbors. With
    `fitness_map = "linear"`, `W = 1 - selection + selection * fitness`.

    Source: Moran (1958); on networks, Lieberman, Hauert and Nowak (2005).
    """,
    schedule="asynchronous",
    own_offspring=True,
    parent_first=True,
)
_reproduction(
    "death-birth",
    description="""A drawn agent dies, and its peers compete for the place by `W`, as in `moran`.

    Source: Ohtsuki, Hauert, Lieberman and Nowak (2006).
    """,
    schedule="asynchronous",
)
_reproduction(
    "wright-fisher",
    description="""All agents are replaced at once, by parents drawn by `W`, as in `moran`.

    Each parent comes from the agent's peers and itself. The mean dynamic is the replicator map.

    Source: Fisher (1930) and Wright (1931); for games, Imhof and Nowak (2006).
    """,
    schedule="generations",
    own_offspring=True,
)
