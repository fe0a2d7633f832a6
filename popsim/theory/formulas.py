"""A process's formulas as its mean dynamic reads them: in a mixed population."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from popsim.core.formulas.calculus import substituted
from popsim.core.formulas.horizon import Horizon, horizon_of
from popsim.core.formulas.intervals import EVERYTHING, NoValueError, enclosure
from popsim.core.formulas.program import Program, reads_of
from popsim.core.formulas.scope import VARIABLES, Formula, Read
from popsim.core.formulas.syntax import Apply, Constant, Tree
from popsim.process import Process


class MixedFormulas:
    """The formulas of the payoffs, the rule and the rates, with degrees and `nearby` put in."""

    def __init__(self, process: Process) -> None:
        self._process, self.game = process, process.game
        if self.game.personal:
            rows = (tuple(map(self._mixed, row)) for row in self.game.formulas)
            self.game = replace(self.game, formulas=tuple(rows))
        rule = process.revision.rule.program
        self.payoffs = self.game.program
        self.rule = replace(rule, cases=tuple(map(self._mixed, rule.cases)))
        self.rates = process.environment.rates if process.environment else Program()
        self._cases = (*self.payoffs.cases, *self.rule.cases, *self.rates.cases)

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
        return self.why_no_payoffs or _unlike("the rule reads", self.rule)

    def _mixed(self, formula: Formula) -> Formula:
        return replace(formula, tree=substituted(formula.tree, self._if_mixed))

    def _if_mixed(self, name: Read) -> Tree:
        process = self._process
        if name.kind == "nearby":
            return name._replace(kind="share", position=name.position - len(process.strategies))
        if name.source != "degree" or process.degrees:
            return name
        # The degree is that of the population to which the agent's strategy belongs.
        kind = name.kind.replace("degree", "strategy")
        strategy = Read(kind, "strategy", name.position, kind)
        degrees = [Constant(Fraction(count), literal=False) for count in process.opponents]
        tree: Tree = degrees[0]
        for first, degree in zip(process.game.offsets[1:], degrees[1:], strict=False):
            tree = Apply("if", (Apply("<", (strategy, Constant(Fraction(first)))), tree, degree))
        return tree


def _unlike(reader: str, program: Program) -> str | None:
    for case in program.cases:
        for name in case.names:
            if name.kind.endswith(("attribute", "degree")):
                return f"{reader} {name.label}, which can differ between agents of one strategy"
    return None
