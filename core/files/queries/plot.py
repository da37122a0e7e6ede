"""Draws a plot with matplotlib, so that it can be read on a phone. For the child process only."""

import io
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from core.files.queries import fonts
from core.files.queries.chart_data import Plot, Series
from core.files.queries.result_text import one_line, plain

WIDTH, DPI = 6.4, 200  # inches, and about the 1280 pixels at which Telegram shows a photo
PLOT_WIDTH = 370  # points that are left beside an axis of values
LABEL_WIDTH = 175
SMALL, NORMAL, LARGE = 10, 12, 15
SCALE_GAP = 15  # a series this many times smaller than another gets a panel of its own
COLOURS = "#3b75c4 #f08a2c #3fa45b #d9484b #8d67bd #2fb0be #e377b5 #96664f #b5b531 #7f8790 #1f3f73 #f2c84b".split()
GREY = "#666c75"
LATIN, CHINESE = "DejaVu Sans", "Thrice Chinese"  # a name of our own, so that no installed font is taken for it
MAX_NAMED_POINTS = 20
STYLE: dict[str, Any] = {
    **{f"axes.spines.{side}": False for side in ("top", "right", "left", "bottom")},
    **{"font.size": NORMAL, "text.parse_math": False, "axes.axisbelow": True, "grid.color": "#e4e6ea"},
    **{"xtick.major.size": 0, "ytick.major.size": 0, "xtick.major.pad": 6, "ytick.major.pad": 6},
    **{"legend.frameon": False, "legend.handlelength": 1.1, "legend.columnspacing": 1.2, "legend.fontsize": 11},
    **{"legend.borderaxespad": 0, "font.family": [LATIN, CHINESE]},
}
fontManager.ttflist.append(FontEntry(str(fonts.CHINESE), name=CHINESE, size="scalable"))

Size = tuple[float, float]  # inches


def draw_png(plot: Plot, title: str) -> tuple[bytes, str]:
    """Return the PNG, and a warning if characters have no font."""
    title = one_line(fonts.without_emoji(title), 120)
    plot = replace(plot, labels=[fonts.without_emoji(label).strip() or label for label in plot.labels])
    texts = [title, plot.measure, plot.x_name, *plot.labels, *(series.name for series in plot.series)]
    missing = fonts.missing_characters("".join(texts))
    warning = f"These characters show as boxes, because the fonts lack them: {missing[:20]}" if missing else ""
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(dpi=DPI, layout="constrained")
        draw = {"bar": _bars, "line": _lines, "pie": _pie, "scatter": _scatter, "stacked": _stacked}[plot.kind]
        width, height = draw(figure, plot)
        if title:
            title = _wrap(title, WIDTH * 72 - 30, LARGE)
            figure.suptitle(title, fontsize=LARGE)
        figure.set_size_inches(width, height + 0.3 * len(title.splitlines()))
        png = io.BytesIO()
        figure.savefig(png, format="png", bbox_inches="tight", pad_inches=0.15)
    return png.getvalue(), warning


def _bars(figure: Figure, plot: Plot) -> Size:
    panels, slot = _panels(plot), PLOT_WIDTH / len(plot.labels)
    bars_per_label, label_width = max(map(len, panels)), max(map(_width, plot.labels))
    number_width = max(_width(_format_value(value, s.size), SMALL) for s in plot.series for value in s.values)
    if label_width > slot - 6 or number_width > slot * 0.8 / bars_per_label:
        return _horizontal_bars(figure, plot, min(label_width, LABEL_WIDTH), number_width + 8)
    for panel, axes in zip(panels, figure.subplots(len(panels), squeeze=False).flat, strict=True):
        _add_legend(axes, plot, panel, _add_bars(axes, axes.bar, plot, panel), PLOT_WIDTH)
        axes.set_xticks(plot.places, plot.labels)
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set_xlim(-0.55, len(plot.labels) - 0.45)
        axes.margins(y=0.12)
        _format_value_axis(axes.yaxis)
    return WIDTH, 1.6 + 2.4 * len(panels)


def _horizontal_bars(figure: Figure, plot: Plot, label_width: float, number_width: float) -> Size:
    """Draw horizontal bars. Each is labelled with its value, so there is no value axis."""
    panels = _panels(plot)
    labels = [_wrap(label, LABEL_WIDTH, NORMAL, 2 if len(plot.labels) > 12 else 4) for label in plot.labels]
    across = max((WIDTH * 72 - 20 - label_width) / len(panels), 2 * number_width + 50)
    for panel, axes in zip(panels, figure.subplots(1, len(panels), squeeze=False, sharey=True).flat, strict=True):
        _add_legend(axes, plot, panel, _add_bars(axes, axes.barh, plot, panel), across)
        axes.set_yticks(plot.places, labels)
        axes.axvline(0, color=GREY, linewidth=0.8)
        values = [0, *(value for series in panel for value in series.values if not math.isnan(value))]
        low, high = min(values), max(values)
        room = (high - low or 1) * number_width / (across - number_width * (2 if low else 1))
        axes.set(xlim=(low - room if low else 0, high + room), ylim=(len(labels) - 0.4, -0.6), xticks=[])
    lines = max(*map(len, panels), *(label.count("\n") + 1 for label in labels))
    return (label_width + 20 + across * len(panels)) / 72, 1.2 + len(labels) * (0.07 + 0.22 * lines)


def _add_bars(axes: Axes, add: Callable[..., BarContainer], plot: Plot, panel: list[Series]) -> list[Artist]:
    handles, thickness = [], min(0.8 / len(panel), 0.25 * len(plot.labels), 0.7)
    for number, series in enumerate(panel):
        places = [place + (number - (len(panel) - 1) / 2) * thickness for place in plot.places]
        bars = add(places, _nan_as_zero(series), thickness, color=_colour(plot, series))
        axes.bar_label(bars, [_format_value(value, series.size) for value in series.values], padding=3, fontsize=SMALL)
        handles.append(bars[0])
    return handles


def _stacked(figure: Figure, plot: Plot) -> Size:
    """Draw one bar a label, with the series end to end and their total beyond. Negative parts go the other way."""
    axes = figure.subplots()
    sums = [sum(values) for values in zip(*map(_nan_as_zero, plot.series), strict=True)]
    totals = [_format_value(total, max(map(abs, sums))) for total in sums]
    is_upright = max(map(_width, [*plot.labels, *totals])) <= PLOT_WIDTH / len(plot.labels) - 6
    add = axes.bar if is_upright else axes.barh
    handles, low, ends = _add_stacks(add, plot)
    if not low:  # with a negative part, the total is not where the bar ends
        axes.bar_label(add(plot.places, ends, 0.65, fill=False, lw=0), totals, padding=3, fontsize=SMALL)
    _add_legend(axes, plot, plot.series, handles, PLOT_WIDTH if is_upright else PLOT_WIDTH - 80)
    _format_value_axis(axes.yaxis if is_upright else axes.xaxis, 6 if is_upright else 4)
    span = max(ends) - low or 1
    if is_upright:
        axes.set_xticks(plot.places, plot.labels)
        axes.set_ylim(low * 1.05, max(ends) + 0.1 * span)
        return WIDTH, 4.4
    labels = [_wrap(label, LABEL_WIDTH, NORMAL, 2) for label in plot.labels]
    axes.set_yticks(plot.places, labels)
    axes.set(xlim=(low * 1.05, max(ends) + 0.22 * span), ylim=(len(labels) - 0.4, -0.6))
    return WIDTH, 1.6 + len(labels) * (0.1 + 0.22 * max(label.count("\n") + 1 for label in labels))


def _add_stacks(add: Callable[..., BarContainer], plot: Plot) -> tuple[list[Artist], float, list[float]]:
    """Return a handle for each series, the lowest point, and where each bar ends above zero."""
    handles: list[Artist] = []
    lows, highs = [0.0] * len(plot.labels), [0.0] * len(plot.labels)
    for series in plot.series:
        values, starts = _nan_as_zero(series), []
        for index, value in enumerate(values):
            ends = lows if value < 0 else highs
            starts.append(ends[index])
            ends[index] += value
        handles.append(add(plot.places, values, 0.65, starts, color=_colour(plot, series), ec="white", lw=0.5)[0])
    return handles, min(lows), highs


def _scatter(figure: Figure, plot: Plot) -> Size:
    axes, is_crowded = figure.subplots(), len(plot.places) > 200
    handles: list[Artist] = []
    for series in plot.series:
        colour = _colour(plot, series)
        handles.append(axes.scatter(plot.places, series.values, 12 if is_crowded else 40, colour, alpha=0.7, lw=0))
    if len(plot.labels) <= MAX_NAMED_POINTS:
        for label, x, y in zip(plot.labels, plot.places, plot.series[0].values, strict=True):
            axes.annotate(one_line(label, 20), (x, y), (0, 6), textcoords="offset points", ha="center", size=SMALL)
    _format_value_axis(axes.xaxis, 4 if any(abs(x) >= 1e6 for x in plot.places) else 6)
    _format_value_axis(axes.yaxis)
    axes.margins(0.1)
    axes.set_xlabel(plot.x_name, color=GREY)
    axes.set_ylabel(plot.measure, color=GREY)
    if len(plot.series) > 1:
        _add_legend(axes, replace(plot, measure=""), plot.series, handles, PLOT_WIDTH)
    return WIDTH, 4.8


def _lines(figure: Figure, plot: Plot) -> Size:
    panels = _panels(plot)
    longest = sorted(plot.labels, key=lambda label: len(label.encode()))[-20:]
    ticks = _spaced_ticks(plot.places, min(max(map(_width, longest)), 90) + 14)
    for panel, axes in zip(panels, figure.subplots(len(panels), squeeze=False).flat, strict=True):
        handles: list[Artist] = []
        for series in panel:
            size, thickness = (5, 2.2) if len(plot.labels) <= 40 else (1.5, 1.2)  # a lone point is only its marker
            handles += axes.plot(plot.places, series.values, "o-", ms=size, lw=thickness, color=_colour(plot, series))
        if len(panel) == 1:
            _mark_points(axes, plot.places, panel[0])
        axes.set_xticks([plot.places[i] for i in ticks], [_wrap(plot.labels[i], 90, NORMAL, 3) for i in ticks])
        axes.tick_params("x", length=4, color=GREY)
        axes.margins(x=0.07, y=0.16 if len(panel) == 1 else 0.06)
        _format_value_axis(axes.yaxis)
        _add_legend(axes, plot, panel, handles, PLOT_WIDTH)
    return WIDTH, 1.6 + 2.4 * len(panels)


def _spaced_ticks(places: list[float], points: float) -> list[int]:
    """Return the indexes of the places to label, so that labels are at least `points` apart."""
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
    widest = max(_width(_format_value(values[i], series.size), SMALL) for i in extremes)
    roomy = len(_spaced_ticks(places, widest)) == len(places)
    for i, under in (below if roomy and len(known) <= 16 else extremes).items():
        text, offset = _format_value(values[i], series.size), (0, -15 if under else 7)
        axes.annotate(text, (places[i], values[i]), offset, textcoords="offset points", ha="center", fontsize=SMALL)


def _pie(figure: Figure, plot: Plot) -> Size:
    series, axes = plot.series[0], figure.subplots()
    sizes = _nan_as_zero(series)
    shares = [size / sum(sizes) for size in sizes]
    wedges = axes.pie(shares, colors=COLOURS, startangle=90, counterclock=False, radius=1.2, wedgeprops={"ec": "w"})[0]
    names = []
    for wedge, label, value, share in zip(wedges, plot.labels, series.values, shares, strict=True):
        if share >= 0.04:  # a thinner slice has its share only in the legend
            angle = math.radians((wedge.theta1 + wedge.theta2) / 2)
            x, y = 0.9 * math.cos(angle), 0.9 * math.sin(angle)
            axes.text(x, y, f"{share:.0%}", color="white", weight="bold", family=LATIN, ha="center", va="center")
        names.append(_wrap(f"{label}: {_format_value(value, series.size)} ({share:.1%})", PLOT_WIDTH, NORMAL))
    axes.legend(wedges, names, loc="upper center", bbox_to_anchor=(0.5, 0), fontsize=NORMAL)
    return WIDTH, 4 + 0.27 * sum(name.count("\n") + 1 for name in names)


def _panels(plot: Plot) -> list[list[Series]]:
    """Group the series into panels, each with values of a similar size."""
    tops: list[float] = []
    for size in sorted((series.size for series in plot.series), reverse=True):
        if not tops or (0 < size * SCALE_GAP < tops[-1] and len(tops) < 4):
            tops.append(size)
    panels: dict[float, list[Series]] = {}
    for series in plot.series:
        panels.setdefault(min(top for top in tops if top >= series.size), []).append(series)
    return list(panels.values())


def _nan_as_zero(series: Series) -> list[float]:
    return [0 if math.isnan(value) else value for value in series.values]


def _colour(plot: Plot, series: Series) -> str:
    if series.colour:
        return series.colour
    return next(colour for colour, other in zip(COLOURS, plot.series, strict=False) if other is series)


def _add_legend(axes: Axes, plot: Plot, panel: list[Series], handles: list[Artist], points: float) -> None:
    names = [_wrap(series.name, points - 25, NORMAL) for series in panel]
    if any(names):
        across = max(1, int(points / (max(_width(series.name) for series in panel) + 30)))
        title = plot.measure if plot.measure != panel[0].name else None
        legend = axes.legend(handles, names, title=title, loc="lower left", bbox_to_anchor=(0, 1), ncols=across)
        legend.set_alignment("left")
        legend.get_title().set(color=GREY, fontsize=SMALL)


def _format_value_axis(axis: Axis, most_steps: int = 6) -> None:
    axis.set_major_locator(MaxNLocator(most_steps, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{round(value, 14) + 0:,.15g}".replace("-", "−"))
    axis.set_tick_params(labelsize=SMALL, labelcolor=GREY)
    axis.grid(True)


def _format_value(value: float, largest: float) -> str:
    """Format a value. A series of large numbers gets fewer decimals, but no value is rounded to zero."""
    if math.isnan(value):
        return "–"
    if value and not 1e-6 <= abs(value) < 1e15:
        return f"{value:.3g}"
    decimals = 2 - math.floor(math.log10(abs(value))) if 0 < abs(value) < 1 else 0 if largest >= 10_000 else 2
    whole, point, fraction = plain(round(abs(value), decimals)).partition(".")
    return f"{'−' if value < 0 else ''}{int(whole):,}{point}{fraction}"


def _width(text: str, size: int = NORMAL) -> float:
    """Return the text's width in points."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0] if text else 0


def _wrap(text: str, points: float, size: int, most_lines: int = 5) -> str:
    """Break at spaces, between Chinese characters, and inside long words."""
    lines = [""]
    for piece in re.findall(r"[!-\u2e7f]{1,16} ?|.[，。、）：]?", text):
        if lines[-1] and _width((lines[-1] + piece).rstrip(), size) > points:
            lines.append("")
        lines[-1] += piece
    if len(lines) > most_lines:  # labels that start alike often differ at the end
        lines[most_lines - 1 :] = ["…" + "".join(lines[most_lines - 1 :])[-max(1, len(lines[0]) - 2) :]]
    return "\n".join(line.strip() for line in lines)
