"""Draw the race's ratios, read as JSON from standard input, to the file named. Runs among the peers."""

import json
import sys

from matplotlib.figure import Figure

ratios = json.load(sys.stdin)
figure = Figure(figsize=(7.5, 0.3 * len(ratios) + 0.8), layout="constrained")
axes = figure.subplots()
bars = axes.barh([work.replace("`", "") for work in ratios], ratios.values(), color="#2f6f8f")
axes.bar_label(bars, fmt="%.1fx", padding=3)
axes.axvline(1, color="#b4452f", linewidth=1)
axes.invert_yaxis()
axes.margins(x=0.08)
axes.spines[["top", "right"]].set_visible(False)
axes.set_xlabel("the best peer's time or memory over Sonant's (the line is a tie)")
figure.savefig(sys.argv[1], dpi=110)
