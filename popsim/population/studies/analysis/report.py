"""An analysis for reading: a few sentences, then its tables, as text or as HTML."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

import pandas as pd
from rich.cells import cell_len, set_cell_size

from popsim.population.studies.analysis.tables import TABLES
from popsim.theory.equilibria.text import ess_text, mix_text, readable

_MOST_ROWS = 16
_WIDEST_COLUMN = 80
_COMPLETENESS = {True: " (proved complete)", False: " (not proved complete)", None: ""}


def as_text(title: str, summary: Mapping[str, Any], tables: dict[str, pd.DataFrame]) -> str:
    blocks = ["\n".join([title, *_headlines(summary)])]
    for heading, frame, more in _sections(summary, tables):
        rows = [list(frame.columns), *frame.astype(str).to_numpy()]
        widths = [
            min(max(map(cell_len, cells)), _WIDEST_COLUMN) for cells in zip(*rows, strict=True)
        ]
        lines = ["  " + "  ".join(map(_padded, row, widths)).rstrip() for row in rows]
        if more:
            lines.append(f"  {more}")
        blocks.append("\n".join([heading, *lines]))
    return "\n\n".join(blocks + summary["notes"])


def as_html(title: str, summary: Mapping[str, Any], tables: dict[str, pd.DataFrame]) -> str:
    def paragraph(text: str) -> str:
        return f"<p>{escape(text)}</p>" if text else ""

    blocks = [f"<h3>{escape(title)}</h3>", *map(paragraph, _headlines(summary))]
    for heading, frame, more in _sections(summary, tables):
        blocks += [f"<h4>{heading}</h4>", frame.to_html(index=False, border=0), paragraph(more)]
    body = "\n".join([*blocks, *map(paragraph, summary["notes"])])
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _padded(text: str, width: int) -> str:
    return set_cell_size(text, max(width, cell_len(text)))


def _headlines(summary: Mapping[str, Any]) -> Iterator[str]:
    if roles := summary.get("roles"):
        yield f"A state is written as {' | '.join(roles)}."
    if summary.get("changes_numbers") and (summary["ess"] is not None or summary["nash"]):
        yield "The equilibria are those of the game alone. The rest points describe this model."
    if summary["ess"] is not None:
        yield ess_text(summary["ess"], summary["strategies"])
    if summary["value"] is not None:
        value, (row, column) = readable(summary["value"]), summary["minimax"]
        first, second = roles or ("the row", "The column")
        yield f"Value: {value}, which {first} guarantees by {mix_text(row, summary['strategies'])}."
        if columns := summary.get("column_strategies"):
            yield f"{second} concedes no more by {mix_text(column, columns)}."
    if any(entry["strictly"] for side in summary.get("dominated", {}).values() for entry in side):
        left = " | ".join(", ".join(names) for names in summary["survivors"].values())
        yield f"Repeatedly removing strictly dominated strategies leaves: {left}."
    if summary["nash"] == [] and not summary.get("nash_continua"):
        yield "No Nash equilibrium was found, though every such game has one."
    for name in ("rest_points", "rule_rest_points"):
        if summary.get(name) == [] and (complete := summary.get(f"{name}_complete")) is not None:
            yield f"The list of isolated rest points is empty{_COMPLETENESS[complete]}."
    if summary["basins"] == []:
        yield "No rest point is known to attract under the replicator equation."


def _sections(
    summary: Mapping[str, Any], tables: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """Each table that says something: its heading, its first rows, and what is cut."""
    one_role = "column_strategies" not in summary and "roles" not in summary
    for name, frame in tables.items():
        repeats = name.startswith("nash") and one_role and all(a == b for a, b in summary["nash"])
        if frame.empty or repeats:
            continue
        heading, shown = TABLES[name].heading, frame.head(_MOST_ROWS).fillna("")
        if name == "rest_points" and (
            summary.get("own_rest_points") or summary.get("fixed_payoffs") is False
        ):
            heading = TABLES["rule_rest_points"].heading
        if name == "nash" and "nash_components" not in summary:
            heading = "Nash equilibria" + (
                ", beside the continua" if summary["nash_continua"] else ""
            )
        if name != "nash" or "nash_components" not in summary:  # two players' list always is
            heading += _COMPLETENESS[summary.get(f"{name}_complete")]
        if name == "basins":
            heading, shown = _basins(summary, shown)
        if name.startswith("nash") and one_role:
            heading += ", if the two players can differ"
        if one_role:
            shown = shown.drop(columns="player", errors="ignore")
        cut = len(frame) - len(shown)
        more = f"... and {cut:,} more: see .{name} in Python, or use --json." if cut else ""
        yield heading, shown.loc[:, (shown != "").any()], more


def _basins(summary: Mapping[str, Any], frame: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    shown = pd.DataFrame({"end": frame["end"], "share": frame["share"].map("{:.1%}".format)})
    if not summary["starts"]:
        return "Basins (an ESS that uses every strategy attracts all the interior)", shown
    intervals = zip(frame["95% from"], frame["95% to"], strict=True)
    shown["95% interval"] = [f"{low:.1%} to {high:.1%}" for low, high in intervals]
    return f"Basins, from {summary['starts']:,} uniformly drawn starts", shown
