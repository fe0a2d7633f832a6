"""The laws of each family that theory takes. The engine's are in `population/engine/parts.py`."""

from collections.abc import Callable
from typing import NamedTuple

from popsim.core.compiled import Floats
from popsim.families import births, choice, fittest, pairwise, trial
from popsim.families.base.exact import Sight, View
from popsim.families.base.mean import MeanLaw
from popsim.families.base.neighborhoods import Neighborhoods, PairLaw
from popsim.rules.rule import Family


class Laws(NamedTuple):
    sight: Sight
    mean: type[MeanLaw]
    log_chance: Callable[[View], Floats]
    pair_law: Callable[[Neighborhoods], PairLaw]


LAWS = {
    Family.PAIRWISE: Laws(
        Sight.ONE_PEER, pairwise.PairwiseLaw, pairwise.log_chance, pairwise.pair_law
    ),
    Family.TRIAL: Laws(Sight.STRATEGIES, trial.TrialLaw, trial.log_chance, trial.pair_law),
    Family.CHOICE: Laws(Sight.STRATEGIES, choice.ChoiceLaw, choice.log_chance, choice.pair_law),
    Family.WEIGHTED: Laws(
        Sight.STRATEGIES, choice.ChoiceByFormulasLaw, choice.log_chance, choice.pair_law
    ),
    Family.FITTEST: Laws(Sight.ALL_PEERS, fittest.FittestLaw, fittest.log_chance, fittest.pair_law),
    Family.REPRODUCTION: Laws(
        Sight.ALL_PEERS, births.BirthsLaw, births.log_chance, births.pair_law
    ),
}
