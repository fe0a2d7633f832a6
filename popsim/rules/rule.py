"""What a revision rule is: a family, and a formula that is compiled once for all its uses."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from uuid import uuid4

from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import Program
from popsim.core.formulas.scope import FITNESS

# A formula asks for these by naming them after its first two arguments.
SUPPLIED = ("beta", "selection", "lowest", "highest")
NO_RULE = "none"  # the name of the rule in a model with [rates] in which nobody revises
MOST_CONSTANTS = 4  # of a function, after its two fitnesses


class Family(StrEnum):
    """How an agent uses its rule's formula."""

    PAIRWISE = "pairwise"  # copy one drawn agent with probability formula(own, other)
    TRIAL = "trial"  # take one drawn strategy with probability formula(own, its payoff)
    CHOICE = "choice"  # take each strategy in proportion to formula(best payoff, its payoff)
    WEIGHTED = "weighted"  # take each strategy in proportion to a formula of its own
    FITTEST = "fittest"  # copy the fittest agent in view
    REPRODUCTION = "reproduction"  # be replaced by an offspring of a parent drawn by fertility


@dataclass(frozen=True, eq=False)
class Rule:
    """A revision rule. `Rule.of` makes one from your own function."""

    name: str
    family: Family
    function: Callable[..., float] | None = None
    options: tuple[str, ...] = ()  # revision keys that it uses besides its function's arguments
    schedule: str = "synchronous"  # the default
    fixed_schedule: bool = False
    replicator: bool = False  # its mean dynamic is the replicator equation at speed beta
    by_pairs: bool = False  # in a mixed population, its default fitness is `pairing`
    per_game: bool = False  # it compares totals divided by the larger of two numbers of games
    smooth: bool = True
    kinked: bool = False  # its slope changes where the two fitnesses tie
    rises_with_gap: bool = False  # it reads only `other - own`, and never falls as that grows
    rests_at_nash: bool = False  # its mean dynamic rests just where no strategy would earn more
    exponential_tail: bool = False  # where it underflows, it is exp(selection * (second - first))
    against_mean: bool = False  # its first argument is the population's mean fitness
    parent_first: bool = False  # on a network the parent is drawn, then the place it takes
    own_offspring: bool = False  # an agent competes for its own place
    built_in: bool = True
    program: Program = field(default_factory=Program)  # of a rule that is written as formulas
    description: str = ""  # of a built-in rule: its formula and source, for the reference
    token: str = field(default_factory=lambda: uuid4().hex, repr=False)  # shared by pickled copies

    @classmethod
    def of(
        cls, function: Callable[..., float], family: str = "pairwise", smooth: bool = True
    ) -> "Rule":
        """Make a rule from a Python function, to pass as `revision.rule`.

        Args:
            function: Takes two payoffs, and returns a number in [0, 1]. Further arguments may be
                `beta`, `selection`, `lowest`, `highest` or numbers with a default, up to four.
            family: What the function gives. "pairwise": from `(own, other)`, the chance to copy a
                drawn peer. "trial": from `(own, payoff)`, the chance to take a drawn strategy that
                would earn `payoff`. "choice": from `(best, payoff)`, such a strategy's weight.
            smooth: False if it jumps. Its mean dynamic is then followed across the jumps,
                and has no band.

        Example:
            ```python
            def eager(own, payoff, beta):
                return beta * max(payoff - own, 0)


            rule = popsim.Rule.of(eager, "trial")
            print(popsim.run("hawk-dove", {"rule": rule, "size": 500}).summary["final"])
            ```
        """
        if family not in (Family.PAIRWISE, Family.TRIAL, Family.CHOICE):
            raise ScenarioError("revision.rule: choose the family pairwise, trial or choice.")
        function = getattr(function, "py_func", function)
        if not inspect.isfunction(function):
            raise ScenarioError("revision.rule: pass a rule's name or a plain Python function.")
        arguments = list(inspect.signature(function).parameters.values())
        if not 2 <= len(arguments) <= 2 + MOST_CONSTANTS or any(
            argument.name not in SUPPLIED and not isinstance(argument.default, int | float)
            for argument in arguments[2:]
        ):
            raise ScenarioError(
                f"revision.rule: write {function.__name__}(own, other), with up to "
                f"{MOST_CONSTANTS} more arguments: {', '.join(SUPPLIED)}, or any with a default."
            )
        name = f"python:{function.__name__}"
        return cls(name, Family(family), function, smooth=smooth, built_in=False)

    @classmethod
    def of_formulas(cls, name: str, family: Family, program: Program) -> "Rule":
        return cls(name, family, smooth=not program.jumps(), built_in=False, program=program)

    @property
    def reads(self) -> frozenset[str]:
        """The kinds of names that it reads. A function is given the two fitnesses."""
        return self.program.reads if self.program else FITNESS

    @property
    def of_two_fitnesses(self) -> bool:
        """Whether two fitnesses settle its value, so that a table can hold that."""
        return self.reads <= FITNESS

    @cached_property
    def arguments(self) -> dict[str, float]:
        """The function's arguments after the first two, with their defaults if any."""
        found = inspect.signature(self.function).parameters.values() if self.function else ()
        return {argument.name: argument.default for argument in list(found)[2:]}

    def uses(self, key: str) -> bool:
        return key in self.arguments or key in self.options

    @property
    def runnable(self) -> bool:
        """False for a user's rule of which a saved scenario has only the name."""
        return bool(self.built_in or self.function or self.program)

    @property
    def is_map(self) -> bool:
        """Whether it always replaces whole generations, so that its mean dynamic is no flow."""
        return self.fixed_schedule and self.schedule == "generations"

    @property
    def imitative(self) -> bool:
        """Whether only strategies that are present can spread."""
        return self.family not in (Family.TRIAL, Family.CHOICE, Family.WEIGHTED)
