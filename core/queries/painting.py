"""Drawing a plot so that it can be read on a phone. For the child process only."""

import io
import math
import re
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from core.queries.fonts import fonts_for
from core.queries.series import Plot, Series
from core.queries.text import one_line, plain

WIDTH, DPI = 6.4, 200  # 1280 pixels, which Telegram does not shrink
PLOT_WIDTH = 370  # points that are left beside an axis of values
SMALL, NORMAL, LARGE = 10, 12, 15
SCALE_GAP = 15  # a series this many times smaller than another gets a panel of its own
COLOURS = "#3b75c4 #f08a2c #3fa45b #d9484b #8d67bd #2fb0be #e377b5 #96664f #b5b531 #7f8790 #1f3f73 #f2c84b".split()
STYLE: dict[str, Any] = {
    **{f"axes.spines.{side}": False for side in ("top", "right", "left", "bottom")},
    **{"font.size": NORMAL, "text.parse_math": False, "axes.axisbelow": True, "grid.color": "#e4e6ea"},
    **{"xtick.major.size": 0, "ytick.major.size": 0, "xtick.major.pad": 6, "ytick.major.pad": 6},
    **{"legend.frameon": False, "legend.handlelength": 1.1, "legend.columnspacing": 1.2, "legend.fontsize": 11},
}


def paint(plot: Plot, title: str) -> tuple[bytes, str]:
    """The PNG, and a warning about fonts."""
    title = one_line(title, 120)
    families, warning = fonts_for("".join([title, plot.measure, *plot.labels, *(s.name for s in plot.series)]))
    with style.context(["default", {**STYLE, "font.family": families}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(dpi=DPI, layout="constrained")
        height = {"bar": _bars, "line": _lines, "pie": _pie}[plot.kind](figure, plot)
        if title:
            title = _wrap(title, WIDTH * 72 - 30, LARGE)
            figure.suptitle(title, fontsize=LARGE)
        figure.set_size_inches(WIDTH, height + 0.3 * len(title.splitlines()))
        png = io.BytesIO()
        figure.savefig(png, format="png", bbox_inches="tight", pad_inches=0.15)
    return png.getvalue(), warning


def _bars(figure: Figure, plot: Plot) -> float:
    panels, slot = _panels(plot), PLOT_WIDTH / len(plot.labels)
    widest = max(_width(_number(value, s.size), SMALL) for s in plot.series for value in s.values)
    upright = max(map(_width, plot.labels)) < slot - 6 and widest < slot * 0.8 / max(map(len, panels)) + 1
    labels = plot.labels if upright else [_wrap(label, 175, NORMAL) for label in plot.labels]
    lines = max(label.count("\n") for label in labels) + 1
    heights = [
        (4.2 if len(panels) == 1 else 2.6) if upright else 1 + len(labels) * max(0.22 * len(panel), 0.21 * lines) * 1.25
        for panel in panels
    ]
    for panel, axes in zip(
        panels, figure.subplots(len(panels), squeeze=False, height_ratios=heights).flat, strict=True
    ):
        handles, thickness = [], min(0.8 / len(panel), 0.25 * len(labels), 0.7)
        for number, series in enumerate(panel):
            places = [place + (number - (len(panel) - 1) / 2) * thickness for place in plot.places]
            lengths = [0 if math.isnan(value) else value for value in series.values]
            bars = (axes.bar if upright else axes.barh)(places, lengths, thickness, color=_colour(plot, series))
            axes.bar_label(bars, [_number(value, series.size) for value in series.values], padding=3, fontsize=SMALL)
            handles.append(bars[0])
        (axes.xaxis if upright else axes.yaxis).set_ticks(plot.places, labels)
        (axes.axhline if upright else axes.axvline)(0, color="#8a9099", linewidth=0.8)
        if upright:
            axes.set_xlim(-0.55, len(labels) - 0.45)
            axes.margins(y=0.12)
            _scale(axes.yaxis)
        else:  # each bar has its number, and an axis would be far from most of them
            axes.set_ylim(len(labels) - 0.4, -0.6)
            axes.set_xticks([])
            _leave_room(axes, panel, (widest + 8) / (WIDTH * 72 - 20 - min(175, max(map(_width, plot.labels)))))
        _name(axes, plot, panel, handles)
    return sum(heights)


def _leave_room(axes: Axes, panel: list[Series], share: float) -> None:
    """Keep this share of the width free for numbers, at each end that has some."""
    values = [0, *(value for series in panel for value in series.values if not math.isnan(value))]
    low, high = min(values), max(values)
    room = (high - low or 1) * share / max(0.2, 1 - share * (2 if low else 1))
    axes.set_xlim(low - room if low else 0, high + room)


def _lines(figure: Figure, plot: Plot) -> float:
    panels = _panels(plot)
    labels = [_wrap(label, 110, NORMAL) for label in plot.labels]
    ticks = _spaced(
        plot.places, max(_width(line) for label in labels[:: len(labels) // 200 + 1] for line in label.split("\n")) + 14
    )
    for panel, axes in zip(panels, figure.subplots(len(panels), squeeze=False).flat, strict=True):
        handles: list[Artist] = []
        for series in panel:
            size, thickness = (5, 2.2) if len(labels) <= 40 else (1.5, 1.2)  # a point between gaps is only its marker
            handles += axes.plot(plot.places, series.values, "o-", ms=size, lw=thickness, color=_colour(plot, series))
        if len(panel) == 1:
            _mark_points(axes, plot.places, panel[0])
        axes.set_xticks([plot.places[i] for i in ticks], [labels[i] for i in ticks])
        axes.margins(x=0.07, y=0.14)
        _scale(axes.yaxis)
        _name(axes, plot, panel, handles)
    return 4.2 if len(panels) == 1 else 2.6 * len(panels)


def _spaced(places: list[float], points: float) -> list[int]:
    """Which of the places to label, so that they are this far apart."""
    gap, chosen = (places[-1] - places[0]) * points / (PLOT_WIDTH * 0.88), [0]
    for i, place in enumerate(places[1:], 1):
        if place - places[chosen[-1]] >= gap:
            chosen.append(i)
    return chosen


def _mark_points(axes: Axes, places: list[float], series: Series) -> None:
    """Write every value if there is room, else the lowest and the highest."""
    values = series.values
    known = [i for i, value in enumerate(values) if not math.isnan(value)]
    if not known:
        return
    extremes = {min(known, key=values.__getitem__): True, max(known, key=values.__getitem__): False}
    below = {i: values[i] < sum(values[max(0, i - 1) : i + 2]) / len(values[max(0, i - 1) : i + 2]) for i in known}
    roomy = len(_spaced(places, max(_width(_number(values[i], series.size), SMALL) for i in extremes))) == len(places)
    for i, under in (below if roomy and len(known) <= 16 else extremes).items():
        text, offset = _number(values[i], series.size), (0, -15 if under else 7)
        axes.annotate(text, (places[i], values[i]), offset, textcoords="offset points", ha="center", fontsize=SMALL)


def _pie(figure: Figure, plot: Plot) -> float:
    series, axes = plot.series[0], figure.subplots()
    sizes = [0 if math.isnan(value) else value for value in series.values]
    shares = [size / sum(sizes) for size in sizes]
    wedges = axes.pie(shares, colors=COLOURS, startangle=90, counterclock=False, radius=1.2, wedgeprops={"ec": "w"})[0]
    names = []
    for wedge, label, value, share in zip(wedges, plot.labels, series.values, shares, strict=True):
        if share >= 0.04:  # a thinner slice has its share only in the legend
            angle = math.radians((wedge.theta1 + wedge.theta2) / 2)
            x, y = 0.9 * math.cos(angle), 0.9 * math.sin(angle)
            axes.text(x, y, f"{share:.0%}", color="white", weight="bold", ha="center", va="center")
        names.append(_wrap(f"{label}: {_number(value, series.size)} ({share:.1%})", PLOT_WIDTH, NORMAL))
    legend = axes.legend(wedges, names, loc="upper center", bbox_to_anchor=(0.5, 0), fontsize=NORMAL)
    legend.set_in_layout(True)
    return 4 + 0.27 * sum(name.count("\n") + 1 for name in names)


def _panels(plot: Plot) -> list[list[Series]]:
    """Series of about one size share a panel."""
    tops: list[float] = []
    for size in sorted((series.size for series in plot.series), reverse=True):
        if not tops or (0 < size * SCALE_GAP < tops[-1] and len(tops) < 4):
            tops.append(size)
    panels: dict[float, list[Series]] = {}
    for series in plot.series:
        panels.setdefault(min(top for top in tops if top >= series.size), []).append(series)
    return list(panels.values())


def _colour(plot: Plot, series: Series) -> str:
    return next(colour for colour, other in zip(COLOURS, plot.series, strict=False) if other is series)


def _name(axes: Axes, plot: Plot, panel: list[Series], handles: Sequence[Artist]) -> None:
    names = [series.name for series in panel]
    across = max(1, int(((axes.get_xticks().size and PLOT_WIDTH) or 280) / (max(map(_width, names)) + 30)))
    if any(names):
        title = plot.measure if plot.measure not in names else None
        legend = axes.legend(
            handles, names, title=title, loc="lower right", bbox_to_anchor=(1, 1), ncols=across, borderaxespad=0
        )
        legend.set_alignment("right")
        legend.get_title().set(color="#666c75", fontsize=SMALL)


def _scale(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{round(value, 14) + 0:,.15g}".replace("-", "−"))
    axis.set_tick_params(labelsize=SMALL, labelcolor="#666c75")
    axis.grid(True)


def _number(value: float, largest: float) -> str:
    """With fewer decimals in a series of large numbers, but never so few that a value looks like zero."""
    if math.isnan(value):
        return "–"
    if value and not 1e-6 <= abs(value) < 1e15:
        return f"{value:.3g}"
    decimals = 2 - math.floor(math.log10(abs(value))) if 0 < abs(value) < 1 else 0 if largest >= 10_000 else 2
    whole, point, fraction = plain(round(abs(value), decimals)).partition(".")
    return f"{'−' if value < 0 else ''}{int(whole):,}{point}{fraction}"


def _width(text: str, size: int = NORMAL) -> float:
    """In points."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0] if text else 0


def _wrap(text: str, points: float, size: int) -> str:
    """Break at spaces, between Chinese characters, and inside long words."""
    if len(text) * size * 0.6 <= points and text.isascii() and not text.isupper():
        return text
    lines = [""]
    for piece in re.findall(r"[!-\u2e7f]{1,16} ?|.[，。、）：]?", text):
        if lines[-1] and _width((lines[-1] + piece).rstrip(), size) > points:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.strip() for line in lines)
