"""Fonts for names in scripts that matplotlib's own font lacks, such as Chinese or Thai."""

from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

_OWN = "DejaVu Sans"


def add_fonts_for_other_scripts(figure: Figure) -> None:
    for text in figure.findobj(Text):
        families = [_family_with(letter) for letter in text.get_text() if not letter.isascii()]
        if others := [family for family in dict.fromkeys(families) if family != _OWN]:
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
        fonts, key=lambda font: (font.name != _OWN, "Sans" not in font.name, font.name)
    ):
        if get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return _OWN
