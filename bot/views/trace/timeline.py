"""The HTML trace's timeline: model and tool calls as bars on one time axis."""

from collections.abc import Sequence
from math import floor, log10

from bot.views.trace.entries import Entry
from bot.views.trace.markup import Markup, tag
from bot.views.translator import Translator, shorten

MAX_TICKS = 6


def timeline(listed: Sequence[Entry], t: Translator) -> tuple[Markup, str]:
    """Return the chart and the CSS that places its bars. The page's security policy allows no style attributes."""
    timed = [(entry, *entry.span) for entry in listed if entry.span]
    if not timed:
        return Markup(), ""
    total = max(0.01, *(end for _, _, end in timed))
    scale = 10.0 ** floor(log10(total / MAX_TICKS))
    tick = next(scale * factor for factor in (1, 2, 5, 10) if scale * factor * MAX_TICKS >= total * 0.999)
    ticks = (tag("span", f"{n * tick:g}") for n in range(MAX_TICKS) if n * tick < total * 0.95)
    rows = [tag("div.row.axis", tag("span.what", t("document.seconds")), tag("span.track", *ticks))]
    rules = [f".timeline{{--tick:{tick / total:.3%}}}"]
    for entry, start, end in timed:
        what = [tag("span.number", str(entry.number)), tag("b", shorten(entry.title, 40)), shorten(entry.scope)]
        bar = tag(f"span.bar.bar{entry.number}.{'bad' if entry.mark == '✗' else ''}")
        cells = [tag("span.what", *what), tag("span.track", bar), tag("span.time", f"{end - start:.2f}")]
        rows.append(tag(f"a.row.{entry.kind}", *cells, href=f"#step{entry.number}"))
        rules.append(f".bar{entry.number}{{--start:{start / total:.2%};width:{max(end - start, 0) / total:.2%}}}")
    return tag("div.timeline", *rows), "".join(rules)
