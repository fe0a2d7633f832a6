"""The summary and the report of `popsim.equations`."""

from collections import defaultdict
from collections.abc import Mapping
from textwrap import fill
from typing import Any

from sympy import Add

from popsim.population.studies.equations.writing import ON_A_JUMP, Writer
from popsim.theory.symbolic.algebra import put
from popsim.theory.symbolic.derivation import Derivation
from popsim.theory.symbolic.points import Point

_MOST_FACES_NAMED = 30  # for each reason. The summary has all
_WIDTH = 100
_HEADINGS = {
    "shares": "The replicator equation, for alpha*beta = 1",
    "numbers": "The equations of the numbers",
}
_MEANING = (
    "Stable means that every eigenvalue has a negative real part. If the largest is 0, "
    "linearization does not decide."
)
_TIES = "A point that needs an exact tie of parameters is listed only if the scenario has that tie."


def summary_of(derivation: Derivation) -> dict[str, object]:
    writer, points = Writer(), []
    for number, point in enumerate(derivation.points, 1):
        row = writer.row(point, point.state)
        points.append(
            {
                "point": f"E{number}",
                "state": dict(zip(derivation.by_name(point.state), row.state, strict=True)),
                "eigenvalues": row.eigenvalues,
                "exists_if": " and ".join(row.exists_if),
                "stable_if": " and ".join(row.stable_if),
                "verdict": point.verdict,
            }
        )
    drift = derivation.by_name(derivation.drift)
    return {
        "symbols": {name: symbol.name for name, symbol in derivation.symbols.items()},
        "drift": {name: writer.short(rate) for name, rate in drift.items()},
        "jacobian": [[writer.short(entry) for entry in row] for row in derivation.jacobian],
        "points": points,
    }


def legend(derivation: Derivation, writer: Writer) -> str:
    """What the symbol of each share or number stands for."""
    roles = []
    for role in derivation.roles:
        values = role if derivation.state_is == "numbers" else [*role[:-1], 1 - Add(*role[:-1])]
        roles.append(
            ", ".join(
                f"{writer.words(derivation.name_of(symbol))} {writer.short(value)}"
                for symbol, value in zip(role, values, strict=True)
            )
        )
    return f"{derivation.state_is.capitalize()}: {'; '.join(roles)}."


def remarks(derivation: Derivation, summary: Mapping[str, Any]) -> list[str]:
    """What the list of rest points means and lacks, and then the notes."""
    lines = [_MEANING] if derivation.points else []
    if summary["complete"]:
        lines.append("Every face was solved.")
    if derivation.points and derivation.values:
        lines.append(_TIES)
    by_reason = defaultdict(list)
    for each in summary["unsolved"]:
        by_reason[each["reason"]].append(f"[{each['face']}]")
    for reason, faces in by_reason.items():
        more = len(faces) - _MOST_FACES_NAMED
        named = ", ".join(faces[:_MOST_FACES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
        lines.append(f"Not solved, as {reason}: {named}.")
    if by_reason:
        lines.append("Those faces may hold more rest points. popsim analyze seeks them in numbers.")
    return lines + summary["notes"]


def report_of(title: str, derivation: Derivation, summary: Mapping[str, Any]) -> str:
    coordinates = [symbol.name for symbol in derivation.drift]
    lines = [title, "", _HEADINGS[derivation.state_is]]
    for coordinate, rate in zip(coordinates, summary["drift"].values(), strict=True):
        lines.append(f"  d{coordinate}/dt = {rate}")
    lines += [f"  {legend(derivation, Writer())}", "", "Jacobian"]
    for row, entries in zip(coordinates, summary["jacobian"], strict=True):
        for column, entry in zip(coordinates, entries, strict=True):
            lines.append(f"  J[{row}, {column}] = {entry}")
    if derivation.points:
        lines += ["", f"Rest points ({', '.join(coordinates)})"]
    if derivation.points and derivation.values:
        values = ", ".join(f"{name} = {value}" for name, value in derivation.values.items())
        lines.append(f'  "Here" is at {values}.')
    for point, row in zip(derivation.points, summary["points"], strict=True):
        lines += ["", *_about(point, row, derivation)]
    closing = [fill(remark, _WIDTH) for remark in remarks(derivation, summary)]
    return "\n".join([*lines, "", *closing])


def _about(point: Point, row: Mapping[str, Any], derivation: Derivation) -> list[str]:
    writer, state = Writer(), [point.state[symbol] for symbol in derivation.drift]
    lines = [f"  {row['point']} = ({', '.join(map(writer.short, state))})"]
    if point.free:
        lines[0] += ", a continuum"
    if row["exists_if"] != "always":
        lines.append(f"    exists if    {row['exists_if']}")
    lines.append(f"    eigenvalues  {';  '.join(row['eigenvalues'])}")
    label = "stable" if row["stable_if"] in ("always", "never", ON_A_JUMP) else "stable if"
    lines.append(f"    {label:<13}{row['stable_if']}")
    here = writer.verdict(point)
    numbers = [put(value, derivation.values) for value in state]
    if point.verdict != "absent" and numbers != state:
        numbers = [each if each.is_Rational or point.free else each.evalf() for each in numbers]
        here = f"at ({', '.join(map(writer.short, numbers))}), {here}"
    return [*lines, f"    here         {here}"]
