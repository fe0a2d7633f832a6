"""A process's formulas as its mean dynamic reads them: in a mixed population."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from popsim.core.formulas.calculus import ONE, ZERO, apply, substituted
from popsim.core.formulas.horizon import Horizon, horizon_of
from popsim.core.formulas.intervals import EVERYTHING, NoValueError, enclosure
from popsim.core.formulas.program import Program, reads_of
from popsim.core.formulas.scope import EMPTY_NEARBY, LIVING, VARIABLES, Formula, Read
from popsim.core.formulas.syntax import Apply, Constant, Tree
from popsim.process import Process

_LIVING = Read("number", "slots", LIVING, "living")


class MixedFormulas:
    """The formulas of the payoffs, the rule and all rates, with degrees and `nearby` put in."""

    def __init__(self, process: Process) -> None:
        self._process, self.game = process, process.game
        if self.game.personal:
            rows = (tuple(map(self._mixed, row)) for row in self.game.formulas)
            self.game = replace(self.game, formulas=tuple(rows))
        rule = process.revision.rule.program
        self.payoffs = self.game.program
        self.rule = replace(rule, cases=tuple(map(self._mixed, rule.cases)))
        self.rates = process.environment.rates if process.environment else Program()
        self.updates = process.environment.updates if process.environment else Program()
        # By strategy, per agent. They are empty unless the process `changes_numbers`.
        self.births: tuple[Formula, ...] = ()
        self.deaths: tuple[Formula, ...] = ()
        if process.rates and process.changes_numbers:
            self.births = tuple(map(self._successful, process.rates.formulas["birth"]))
            self.deaths = tuple(map(self._mixed, process.rates.formulas["death"]))
        # These may be negative, since a solver also tries states off the path.
        self.vital = Program((*self.births, *self.deaths))
        programs = self.payoffs, self.rule, self.vital, self.rates, self.updates
        self._cases = tuple(case for program in programs for case in program.cases)

    @property
    def timed(self) -> bool:
        return "time" in reads_of(self._cases)

    @cached_property
    def horizon(self) -> Horizon:
        assert self._process.environment
        return horizon_of(self._cases, self._process.environment.clocks(held=()))

    def rate_vanishes_at_zero(self, variable: int) -> bool:
        """Whether the variable stays at 0 once it is there, whatever else happens."""
        rate = self.rates.cases[variable]
        box = {
            name: (0.0, 0.0) if name.position == VARIABLES + variable else EVERYTHING
            for name in rate.names
        }
        try:
            return enclosure(rate.tree, box) == (0, 0)
        except NoValueError:  # as for `n*log(n)`, which never reaches 0
            return True

    @property
    def why_no_payoffs(self) -> str | None:
        """Why the shares and the environment do not settle what agents earn."""
        return _unlike("the payoffs read", self.payoffs)

    @property
    def why_no_dynamic(self) -> str | None:
        return (
            self.why_no_payoffs
            or _unlike("the rule reads", self.rule)
            or _unlike("the rates read", self.vital)
        )

    def _mixed(self, formula: Formula) -> Formula:
        return replace(formula, tree=substituted(formula.tree, self._if_mixed))

    def _successful(self, birth: Formula) -> Formula:
        """On a network, a birth needs the drawn site to be empty."""
        birth = self._mixed(birth)
        if not self._process.degrees:
            return birth
        return replace(birth, tree=apply("*", birth.tree, self._empty_sites()))

    def _empty_sites(self) -> Tree:
        return apply("-", ONE, self._per_site(_LIVING))

    def _per_site(self, agents: Tree) -> Tree:
        assert self._process.rates
        return apply(
            "/", agents, Constant(Fraction(self._process.rates.most_living), literal=False)
        )

    def _number(self, strategy: int) -> Read:
        assert self._process.environment
        slot = self._process.environment.scope.numbers + strategy
        return Read("number", "slots", slot, f"number.{self.game.labels[strategy]}")

    def _opponents(self) -> list[Tree]:
        """By population, as `Process.opponents`."""
        if not self._process.changes_numbers:
            return [Constant(Fraction(count), literal=False) for count in self._process.opponents]
        if len(self.game.roles) == 1:
            return [apply("max", apply("-", _LIVING, ONE), ZERO)]
        others: list[Tree] = [_LIVING] * len(self.game.roles)
        for strategy, role in enumerate(self.game.role_of):
            others[role] = apply("-", others[role], self._number(strategy))
        return others

    def _if_mixed(self, name: Read) -> Tree:
        process = self._process
        if name.kind == "nearby" and process.rates:
            assert process.environment
            if name.position == EMPTY_NEARBY:
                return self._empty_sites()
            return self._per_site(self._number(name.position - process.environment.scope.local))
        if name.kind == "nearby":
            return name._replace(kind="share", position=name.position - len(process.strategies))
        if name.source != "degree" or process.degrees:
            return name
        # The degree is that of the population to which the agent's strategy belongs.
        kind = name.kind.replace("degree", "strategy")
        strategy = Read(kind, "strategy", name.position, kind)
        degrees = self._opponents()
        tree = degrees[0]
        for first, degree in zip(process.game.offsets[1:], degrees[1:], strict=False):
            tree = Apply("if", (Apply("<", (strategy, Constant(Fraction(first)))), tree, degree))
        return tree


def _unlike(reader: str, program: Program) -> str | None:
    for case in program.cases:
        for name in case.names:
            if name.kind.endswith(("attribute", "degree")):
                return f"{reader} {name.label}, which can differ between agents of one strategy"
    return None
