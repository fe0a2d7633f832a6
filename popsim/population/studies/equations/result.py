"""What `popsim.equations` returns, and how its expressions are saved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from sympy import Expr, ImmutableMatrix, Symbol
from sympy.logic.boolalg import Boolean

from popsim.core.errors import ScenarioError
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.equations.latex import as_document, latex_of
from popsim.population.studies.equations.report import report_of, summary_of
from popsim.results.result import Figures, Result, Table
from popsim.theory.symbolic.derivation import Derivation
from popsim.theory.symbolic.points import Verdict
from popsim.theory.symbolic.storage import from_json, to_json


@dataclass(frozen=True)
class RestPoint:
    """One of an `EquationsResult`'s `points`."""

    state: dict[str, Expr]
    eigenvalues: list[Expr]
    exists_if: Boolean
    stable_if: Boolean
    verdict: Verdict


class EquationsResult(Result):
    """What `popsim.equations` returns.

    `summary` has the `drift`, the `jacobian` and the `points` as text, the faces that are
    `unsolved`, whether the list of points is `complete`, and `notes`.
    """

    kind = "equations"
    scenario: PopulationScenario

    rest_points = Table(
        "The `points` as text. Columns: `point`, `state`, `eigenvalues`, `exists_if`, `stable_if`, "
        "and the `verdict` at the scenario's own values."
    )

    @classmethod
    def of(
        cls, scenario: PopulationScenario, derivation: Derivation, remarks: Mapping[str, object]
    ) -> Self:
        def table() -> pd.DataFrame:
            columns = ["point", "state", "eigenvalues", "exists_if", "stable_if", "verdict"]
            rows = [
                point
                | {"state": ", ".join(f"{name} = {x}" for name, x in point["state"].items())}
                | {"eigenvalues": "; ".join(point["eigenvalues"])}
                for point in result.summary["points"]
            ]
            return pd.DataFrame(rows, columns=columns)

        parts = {
            "summary": lambda: summary_of(derivation) | dict(remarks),
            "rest_points": table,
            "expressions": lambda: {"json": np.frombuffer(to_json(derivation), np.uint8)},
        }
        result = cls(scenario, parts)
        result._derivation = derivation
        return result

    @cached_property
    def _derivation(self) -> Derivation:
        try:
            return from_json(self._part("expressions")["json"].tobytes())
        except (KeyError, TypeError, ValueError) as error:
            raise ScenarioError(
                f"expressions.npz is damaged: {error!r}. Restore it, or run again."
            ) from None

    @property
    def symbols(self) -> dict[str, Symbol]:
        """By name, the symbol of each parameter, variable and strategy's share or number."""
        return dict(self._derivation.symbols)

    @property
    def values(self) -> dict[Symbol, Expr]:
        """The scenario's own values of the parameters, for `subs`."""
        return dict(self._derivation.values)

    @property
    def drift(self) -> dict[str, Expr]:
        """By strategy or variable, its derivative, for `alpha*beta = 1`.

        Each role's last strategy has none, and its share is replaced by 1 less the others. With
        births or deaths, every strategy has the derivative of its number, at the scenario's own
        `alpha*beta`.
        """
        return self._derivation.by_name(self._derivation.drift)

    @property
    def jacobian(self) -> ImmutableMatrix:
        """Row `i`, column `j` is the derivative of entry `i` of `drift` by coordinate `j`."""
        return ImmutableMatrix(self._derivation.jacobian)

    @cached_property
    def points(self) -> list[RestPoint]:
        """Each rest point with a closed form. A continuum is one entry.

        It has a `state` by strategy or variable, `eigenvalues`, and the SymPy conditions
        `exists_if` and `stable_if`. Its `verdict`, at the scenario's own values, is `stable`,
        `unstable`, `undecided` or `absent`.
        """
        return [
            RestPoint(
                state=self._derivation.by_name(point.state),
                eigenvalues=point.eigenvalues,
                exists_if=point.exists_if,
                stable_if=point.stable_if,
                verdict=point.verdict,
            )
            for point in self._derivation.points
        ]

    def report(self) -> str:
        return report_of(self.scenario.title, self._derivation, self.summary)

    def latex(self) -> str:
        """The equations, the Jacobian and the table of rest points, to paste into a paper.

        It needs the packages amsmath, array and longtable.
        """
        return latex_of(self._derivation, self.summary)

    def figures(self) -> Figures:
        return {}

    def _extra_files(self) -> dict[str, Callable[[Path], object]]:
        document = as_document(self.scenario.title, self.latex())
        return {
            "equations.txt": lambda path: path.write_text(self.report() + "\n", encoding="utf-8"),
            "equations.tex": lambda path: path.write_text(document, encoding="utf-8"),
        }
