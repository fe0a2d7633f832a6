"""All that can happen between a site and one drawn neighbor, as a table derived from the formulas.

A rate fits if it follows from the states of these two. A death rate that is linear in `nearby` does
too, since it is the mean over the neighbors of what it would be if all were like that one.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np

from popsim.agents.setting import Setting
from popsim.core.compiled import Compiled, Integers
from popsim.core.errors import ScenarioError
from popsim.core.formulas.calculus import is_linear
from popsim.core.formulas.scope import EMPTY_NEARBY, Formula, Read
from popsim.rules.rule import Family

SWITCH, SWAP, RELINK = range(3)  # what an entry does to the two agents
_STRATEGIES = frozenset({"own.strategy", "other.strategy"})
_MOST_STRATEGIES = 10
_MOST_KINDS = 48  # finding an event's kind takes a comparison with each
# One random word picks the site, the neighbor and the kind. Each such choice must have at least
# this chance, so that it stands for thousands of words.
_LEAST_CHANCE = 2.0**-52


class Outcome(NamedTuple):
    own: int  # the new state of the drawn site
    other: int
    action: int = SWITCH


Rates = dict[Outcome, float]


class PairTable(Compiled):
    """Entry `(kind * width + own) * width + other` is for an event between sites in these states.

    After the strategies come two more states: an empty site, and the lack of any neighbor.
    """

    rate: float  # of events, for each site
    cuts: Integers  # the random words at which each kind of event gives way to the next
    width: int
    new_own: Integers  # by entry
    new_other: Integers
    actions: Integers


def pair_table(setting: Setting) -> PairTable | None:
    """None if the model has none."""
    return _table(setting, both_ways=False)


def pair_table_by_links(setting: Setting) -> PairTable | None:
    """Where all degrees are equal, a link is drawn as often from either end.

    Both ends' events can then share each draw, and far fewer draws change nothing.
    """
    return _table(setting, both_ways=True)


def _table(setting: Setting, *, both_ways: bool) -> PairTable | None:
    if not _follows_from_pairs(setting):
        return None
    empty, width = setting.strategies, setting.strategies + 2
    rates: dict[tuple[int, int], Rates] = defaultdict(lambda: defaultdict(float))
    for own, other in product(range(empty), range(empty + 1 if both_ways else width)):
        try:
            events = list(_events(setting, own, other))
        except ScenarioError:  # a formula that fails stops a run only if that state arises
            return None
        for outcome, rate in events:
            if rate and both_ways:
                rates[own, other][outcome] += rate / 2
                rates[other, own][Outcome(outcome.other, outcome.own, outcome.action)] += rate / 2
            elif rate:
                rates[own, other][outcome] += rate

    total = max((sum(each.values()) for each in rates.values()), default=0.0)
    least = min((min(each.values()) for each in rates.values()), default=0.0)
    if least < total * _LEAST_CHANCE * setting.size * max(setting.degrees[-1], 1):
        return None
    ends = {
        pair: [int(2.0**64 * rate / total) for rate in accumulate(each.values())]
        for pair, each in rates.items()
    }
    cuts = sorted({end for each in ends.values() for end in each if end < 2**64})
    if len(cuts) >= _MOST_KINDS:
        return None

    entries = []
    for word, own, other in product([0, *cuts], range(width), range(width)):
        outcomes = zip(rates.get((own, other), ()), ends.get((own, other), ()), strict=True)
        entries.append(next((each for each, end in outcomes if word < end), Outcome(own, other)))
    new_own, new_other, actions = np.array(entries, np.uint8).T.copy()
    return PairTable(total, np.array(cuts, np.uint64), width, new_own, new_other, actions)


def _follows_from_pairs(setting: Setting) -> bool:
    process, rule = setting.process, setting.revision.rule
    assert process.rates
    if process.attributes or process.committed or setting.strategies > _MOST_STRATEGIES:
        return False
    if not (rule.family is Family.PAIRWISE and rule.program and rule.reads <= _STRATEGIES):
        return False
    if any(process.rates.reads(kind) - _STRATEGIES for kind in ("birth", "move", "rewire")):
        return False
    return process.rates.reads("death") <= _STRATEGIES | {"nearby"} and all(
        is_linear(death.tree, lambda name: name.kind == "nearby")
        for death in process.rates.formulas["death"]
    )


def _events(setting: Setting, own: int, other: int) -> Iterator[tuple[Outcome, float]]:
    """Those of an agent who has drawn a site in the state `other`, with their rates."""
    process, empty = setting.process, setting.strategies
    assert process.rates
    assert process.environment
    nearby = EMPTY_NEARBY if other == empty else process.environment.scope.local + other
    formulas = {kind: each[own] for kind, each in process.rates.formulas.items()}

    def state_of(name: Read) -> int:
        if name.kind == "nearby":
            return int(name.position == nearby)
        return other if name.kind == "other.strategy" else own

    def value(formula: Formula, most: float = np.inf) -> float:
        found = formula.exactly({(x.source, x.position): state_of(x) for x in formula.names})
        if not 0 <= found <= most:
            raise ScenarioError
        return float(found)

    if other <= empty:
        yield Outcome(other, own, SWAP), value(formulas["move"])
    if other < empty:
        yield Outcome(own, other, RELINK), value(formulas["rewire"])
    if other == empty:
        for born, chance in enumerate(process.rates.offspring[own]):
            yield Outcome(own, born), value(formulas["birth"]) * chance
    yield Outcome(empty, other), value(formulas["death"])

    if setting.revision.revises and other != empty:
        law = process.mutation_matrix[own]
        if other < empty and other != own:
            copies = value(setting.revision.rule.program.cases[0], most=1)
            law = (1 - copies) * law + copies * process.mutation_matrix[other]
        for new, chance in enumerate(law):
            if new != own:
                yield Outcome(new, other), setting.revision.alpha * chance
