"""Figures as inline SVG."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fastajl.support.errors import import_extra

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c6d31")
_STYLE = {
    "svg.fonttype": "none",  # the browser sets the words, in any script
    "svg.hashsalt": "fastajl",
    "text.parse_math": False,  # a word may hold dollar signs
    "font.family": "sans-serif",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _svg(draw: Callable[[Any], None], x_label: str, y_label: str, height: float = 3.2) -> str:
    matplotlib = import_extra("matplotlib", "report")
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((4.6, height), layout="constrained")
        draw(figure.subplots(subplot_kw={"xlabel": x_label, "ylabel": y_label}))
        figure.savefig(
            text := io.StringIO(),
            format="svg",
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
    return text.getvalue()[text.getvalue().index("<svg") :]


def curves(
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]],
    x_label: str,
    y_label: str,
    log_x: bool = False,
    always_named: bool = False,
) -> str:
    """The legend is below, so that the figure can be read on a narrow screen."""
    named = list(series) if always_named or len(series) > 1 else []
    labels = [name if len(name) <= 44 else f"{name[:25]}…{name[-18:]}" for name in named]
    columns = 1 if any(len(label) > 22 for label in labels) else 2

    def draw(axes: Any) -> None:
        lines = [
            axes.plot(x, y, marker="o", markersize=3, color=COLOURS[at % len(COLOURS)])[0]
            for at, (x, y) in enumerate(series.values())
        ]
        if log_x:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
        else:
            axes.xaxis.get_major_locator().set_params(integer=True)
        if labels:
            where = "outside lower center"
            axes.figure.legend(lines, labels, frameon=False, loc=where, ncols=columns)

    return _svg(draw, x_label, y_label, 3.2 + 0.22 * math.ceil(len(labels) / columns))


def scatter(ratings: np.ndarray, scores: np.ndarray, y_label: str) -> str:
    def draw(axes: Any) -> None:
        # Ratings come in steps, so the points are spread a little sideways.
        jitter = np.random.default_rng(0).uniform(-1, 1, len(ratings)) * np.ptp(ratings) / 50
        some = slice(None, None, 1 + len(ratings) // 3000)
        axes.scatter(
            (ratings + jitter)[some], scores[some], 8, COLOURS[0], alpha=0.45, linewidths=0
        )

    return _svg(draw, "human rating (on the file’s own scale)", y_label)
