"""The look that all figures share, and how they reach the screen or a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib as mpl
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

Arguments = ParamSpec("Arguments")

INK = "#222222"
FAINT = "#707070"
EMPTY_COLOR = "#F2F2F2"  # of a site without an agent
# Okabe and Ito's palette, which color-blind readers can tell apart.
_PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#F0E442", "#666666")

_STYLE: Any = {
    "axes.edgecolor": FAINT,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "font.size": 10,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 200,
    "text.usetex": False,
}

_pyplot_owns_figures = ContextVar("pyplot_owns_figures", default=False)
_OWN_FONT = "DejaVu Sans"


def strategy_colors(count: int) -> list[str]:
    """One color for each strategy, the same in every figure."""
    if count <= len(_PALETTE):
        return list(_PALETTE[:count])
    return [to_hex(mpl.colormaps["viridis"](k / (count - 1))) for k in range(count)]


def literal(text: str) -> str:
    """Users' text, kept from being read as mathematics."""
    return text.replace("$", r"\$")


@contextmanager
def _in_style() -> Iterator[None]:
    """`rc_context` would also undo what a backend sets as it starts, such as `interactive`."""
    before = {name: mpl.rcParams[name] for name in _STYLE}
    mpl.rcParams.update(_STYLE)
    try:
        yield
    finally:
        mpl.rcParams.update(before)


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in popsim's style, without changing the user's matplotlib settings."""

    @wraps(draw)
    def draw_in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with _in_style():
            figure = draw(*args, **kwargs)
        _add_fonts_for_other_scripts(figure)
        return figure

    return draw_in_style


class _ShownOnce(Figure):
    """A notebook displays a cell's value, and after that every figure that pyplot holds."""

    def _repr_html_(self) -> str | None:
        """IPython calls this whenever it displays the figure."""
        import matplotlib.pyplot as plt

        if "inline" in plt.get_backend():
            plt.close(self)
        return super()._repr_html_()  # type: ignore[misc]


def new_figure(width: float, height: float, title: str) -> Figure:
    if _pyplot_owns_figures.get():
        import matplotlib.pyplot as plt

        figure = plt.figure(figsize=(width, height), layout="constrained", FigureClass=_ShownOnce)
    else:
        figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(literal(title), x=0.01, ha="left", wrap=True)
    return figure


@contextmanager
def shown_by_pyplot() -> Iterator[None]:
    """Hand new figures to pyplot, so that `plt.show()` and notebooks display them."""
    token = _pyplot_owns_figures.set(True)
    try:
        yield
    finally:
        _pyplot_owns_figures.reset(token)


def save_figure(figure: Figure, stem: Path, formats: Sequence[str]) -> None:
    with _in_style():
        for suffix in formats:
            figure.savefig(stem.with_suffix(f".{suffix}"))


def _add_fonts_for_other_scripts(figure: Figure) -> None:
    """For names in scripts that matplotlib's own font lacks, such as Chinese or Thai."""
    for text in figure.findobj(Text):
        families = [_family_with(letter) for letter in text.get_text() if not letter.isascii()]
        if others := [family for family in dict.fromkeys(families) if family != _OWN_FONT]:
            text.set_fontfamily([*text.get_fontfamily(), *others])


@cache
def _family_with(letter: str) -> str:
    """An installed font that has the letter, by preference a plain sans serif."""
    fonts = [
        font
        for font in fontManager.ttflist
        if font.style == "normal" and "Last Resort" not in font.name
    ]
    for font in sorted(
        fonts, key=lambda font: (font.name != _OWN_FONT, "Sans" not in font.name, font.name)
    ):
        if get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return _OWN_FONT
