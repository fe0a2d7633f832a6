"""Draw the docs' images/SCENARIO.FIGURE.png. Name scenarios to draw only those."""

import re
import sys
from io import BytesIO
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import popsim

DOCS = Path(__file__).parent

pages = "".join(path.read_text(encoding="utf-8") for path in DOCS.glob("*.md"))
for scenario, name in sorted(set(re.findall(r"images/([\w-]+)\.([\w-]+)\.png", pages))):
    if scenario in sys.argv or len(sys.argv) == 1:
        png = BytesIO()
        popsim.run(scenario).plot(name).savefig(png, dpi=110)
        plt.close()
        small = Image.open(png).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
        small.save(DOCS / "images" / f"{scenario}.{name}.png", optimize=True)
