"""The equations, the Jacobian and the table of rest points, as papers print them."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from itertools import count
from typing import Any

from sympy import Basic, Expr, Symbol, fraction, preorder_traversal
from sympy.printing.latex import LatexPrinter, greek_letters_set, tex_greek_dictionary

from popsim.population.studies.equations.report import legend, remarks
from popsim.population.studies.equations.writing import PlusFirst, Writer
from popsim.theory.symbolic.algebra import longer_than
from popsim.theory.symbolic.derivation import Derivation

_LINE, _CELL = 40, 120  # the names, numbers and operators that fit on a line, and in a cell
# A fraction or root cannot break. So many letters of one fit in a cell, and across the page.
_UNBROKEN_IN_CELL, _UNBROKEN_ON_PAGE = 24, 90
_COLUMNS = {  # the share of the page's width that each takes
    "Rest point": 0.19,
    "Exists if": 0.16,
    "Eigenvalues": 0.22,
    "Stable if": 0.22,
    "Here": 0.12,
}
_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, it would begin an argument
}


def escaped(text: str) -> str:
    """Users' text stays text."""
    return "".join(_ESCAPES.get(each) or _greek_in_text(each) for each in " ".join(text.split()))


def _greek_in_text(character: str) -> str:
    return rf"\ensuremath{{{letter}}}" if (letter := _greek(character)) else character


def _greek(word: str) -> str | None:
    """The command for `theta`, `Theta` or `θ`."""
    if len(word) == 1 and (name := unicodedata.name(word, "")).startswith("GREEK"):
        word = name.split()[-1].replace("LAMDA", "LAMBDA")
        word = word.title() if "CAPITAL" in name else word.lower()
    if word.lower() not in greek_letters_set or word[1:] != word[1:].lower():
        return None
    return tex_greek_dictionary.get(word, f"\\{word}")


def _symbol(name: str) -> str:
    """`C_r` and `c1` have a subscript. SymPy would also take `local` for a calligraphic `lo`."""

    def word(text: str, font: str) -> str:
        plain = text.isascii() and (text.isdigit() or (len(text) == 1 and text.isalpha()))
        return text if plain else _greek(text) or rf"\{font}{{{escaped(text)}}}"

    if parts := re.fullmatch(r"([^\W\d_]+)(?:_(.+)|(\d+))", name):
        subscript = (parts[2] or parts[3]).replace("_", ",")
        return f"{word(parts[1], 'textit')}_{{{word(subscript, 'textrm')}}}"
    return word(name, "textit")


class _Printer(PlusFirst, LatexPrinter):
    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> str:  # noqa: N802
        return _symbol(symbol.name)

    def _print_ExpBase(self, function: Expr, exp: str | None = None) -> str:  # noqa: N802
        """Upright, unlike a parameter `e`."""
        return self._do_exponent(rf"\mathrm{{e}}^{{{self._print(function.args[0])}}}", exp)

    def _print_Mul(self, product: Expr) -> str:  # noqa: N802
        if _unbroken_width(product) <= _UNBROKEN_ON_PAGE:
            return super()._print_Mul(product)
        top, bottom = fraction(product)
        return f"({self._print(top)}) / ({self._print(bottom)})"

    def _print_Pow(self, power: Expr) -> str:  # noqa: N802
        if power.exp.is_Integer or _unbroken_width(power) <= _UNBROKEN_ON_PAGE:
            return super()._print_Pow(power)
        return f"({self._print(power.base)})^{{{self._print(power.exp)}}}"


def _unbroken_width(part: Basic) -> int:
    """In letters, if it is a fraction or a root, and otherwise 0."""
    if part.is_Pow and not part.exp.is_Integer:
        return len(str(part.base))
    top, bottom = fraction(part) if part.is_Mul else (part, 1)
    return 0 if bottom == 1 else max(len(str(top)), len(str(bottom)))


class _LatexWriter(Writer):
    def formula(self, expression: Basic) -> str:
        settings = {"mul_symbol": r"\,", "full_prec": False, "imaginary_unit": "ri"}
        # A line cannot break between \left and \right.
        return re.sub(r"\\(?:left|right)(?=[()])", "", _Printer(settings).doprint(expression))

    def inline(self, formula: str) -> str:
        return f"${formula}$"

    def words(self, text: str) -> str:
        return escaped(text)


class _CellWriter(_LatexWriter):
    """What is too wide for a cell gets a name, such as `K_1`, to be explained below the table."""

    def __init__(self, taken: Collection[Symbol]) -> None:
        self.names: dict[Expr, Symbol] = {}
        self._unused = (name for k in count(1) if (name := Symbol(f"K_{k}")) not in taken)

    def formula(self, expression: Basic) -> str:
        parts = preorder_traversal(expression)
        for part in parts:
            is_wide = _unbroken_width(part) > _UNBROKEN_IN_CELL
            if is_wide or (isinstance(part, Expr) and longer_than(part, _CELL)):
                parts.skip()
                if -part in self.names:
                    expression = expression.xreplace({part: -self.names[-part]})
                elif part not in self.names:
                    self.names[part] = next(self._unused)
        return super().formula(expression.xreplace(self.names))


def latex_of(derivation: Derivation, summary: Mapping[str, Any]) -> str:
    writer = _LatexWriter()
    drift = {rf"\frac{{d{writer.formula(x)}}}{{dt}}": rate for x, rate in derivation.drift.items()}
    called = "replicator equations" if derivation.state_is == "shares" else "equations"
    blocks = [
        f"{legend(derivation, writer)} The {called} are",
        _displayed(drift),
        "The Jacobian is",
        _jacobian(derivation.jacobian),
    ]
    if derivation.points:
        blocks += ["", _table(derivation)]
    return (
        "\n".join([*blocks, *(f"\n{escaped(each)}" for each in remarks(derivation, summary))])
        + "\n"
    )


def as_document(title: str, body: str) -> str:
    head = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amsmath,array,longtable}",
        r"\begin{document}",
        rf"\section*{{{escaped(title)}}}",
    ]
    return "\n".join([*head, body, r"\end{document}", ""])


def _displayed(sides: Mapping[str, Expr]) -> str:
    """Aligned, unless one is so long that LaTeX must break its line."""
    writer = _LatexWriter()
    if any(longer_than(right, _LINE) for right in sides.values()):
        lines = [
            rf"$\displaystyle {left} = {{}}${writer.short(right)}" for left, right in sides.items()
        ]
        return "\n".join([r"\begin{flushleft}", "\\\\[1ex]\n".join(lines), r"\end{flushleft}"])
    lines = [f"{left} &= {writer.formula(right)}" for left, right in sides.items()]
    return "\n".join([r"\begin{align*}", " \\\\\n".join(lines), r"\end{align*}"])


def _jacobian(rows: list[list[Expr]]) -> str:
    """As a matrix if that fits the page, and otherwise entry by entry."""
    entries = {
        f"J_{{{i},{j}}}": entry for i, row in enumerate(rows, 1) for j, entry in enumerate(row, 1)
    }
    if len(rows) > 6 or any(longer_than(each, _LINE // len(rows)) for each in entries.values()):
        return _displayed(entries)
    lines = [" & ".join(map(_LatexWriter().formula, row)) for row in rows]
    return "\n".join([r"\[ J = \begin{pmatrix}", " \\\\\n".join(lines), r"\end{pmatrix} \]"])


def _table(derivation: Derivation) -> str:
    writer = _CellWriter(taken=derivation.symbols.values())
    columns = "".join(
        rf">{{\raggedright\arraybackslash}}p{{{width}\linewidth}}" for width in _COLUMNS.values()
    )
    caption = f"Rest points ({', '.join(map(writer.short, derivation.drift))}) and their stability."
    if derivation.values:
        values = (f"${writer.formula(x)} = {value}$" for x, value in derivation.values.items())
        caption += f" The last column is for {', '.join(values)}."
    lines = [
        r"{\small\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.4}",
        rf"\begin{{longtable}}{{@{{}}{columns}@{{}}}}",
        rf"\caption{{{caption}}} \\",
        rf"\hline {' & '.join(_COLUMNS)} \\ \hline \endhead",
    ]
    for number, point in enumerate(derivation.points, 1):
        row = writer.row(point, derivation.drift)
        lists = (row.exists_if, row.eigenvalues, row.stable_if)
        cells = [
            f"$E_{{{number}}}$ ({', '.join(row.state)})",
            *(r" \newline ".join(each) for each in lists),
            writer.verdict(point),
        ]
        lines.append(" & ".join(cells) + r" \\ \hline")
    lines.append(r"\end{longtable}}")
    if writer.names:
        meanings = {_symbol(name.name): part for part, name in writer.names.items()}
        lines += ["In the table,", _displayed(meanings)]
    return "\n".join(lines)
