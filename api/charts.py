"""Charts as SVG images in data URLs, which need no script and so also work inside a report."""

import base64
import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Interval = tuple[float, float | None, float | None]

_INK, _BLUE = "#6b7580", "#3d82d6"
_TONES = {"accepted": "#23995a", "inconclusive": "#c97d1a", "failed": "#d9483f"}
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}
_DARK = "<style>@media(prefers-color-scheme:dark){text{fill:#b4bcc6!important}}</style></svg>"
_LABEL, _END = 36, 14  # Names of models and files often differ only near their ends.
_drawing = threading.Lock()  # Matplotlib's settings are global.


@contextmanager
def _chart(width: float, height: float, left: float, drawn: io.StringIO) -> Iterator["Axes"]:
    """Sizes are in inches. Fixed margins save the time that measuring the labels would take."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with _drawing, rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of glyphs that only the browser's fonts have.
        figure = Figure((width, height))
        figure.subplots_adjust(left / width, 0.55 / height, 1 - 0.2 / width, 1 - 0.1 / height)
        yield figure.subplots()
        figure.savefig(drawn, format="svg", transparent=True, metadata={"Date": None})


def _url(drawn: io.StringIO) -> str:
    svg = drawn.getvalue().replace("</svg>", _DARK)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _interval(evidence: dict[str, Any]) -> Interval:
    return evidence["difference"], evidence["low"], evidence["high"]


def progress_chart(night: dict[str, Any]) -> str:
    gain = night["gain"] and _interval(night["gain"])
    return _progress(tuple(night["path"]), night["evaluations"], gain)


@lru_cache(maxsize=16)
def _progress(path: Sequence[tuple[int, float]], spent: int, gain: Interval | None) -> str:
    with _chart(5.6, 2.8, 0.7, drawn := io.StringIO()) as axes:
        x, y = zip(*path, (spent, path[-1][1]), strict=True)
        axes.axhline(0, color=_INK, linewidth=0.5, linestyle=":")
        axes.step(x, y, where="post", color=_BLUE, label="validation (optimistic)")
        if gain:
            axes.plot([spent], gain[0], "o", color=_INK, label="audit")
            if gain[1] is not None and gain[2] is not None:
                axes.vlines(spent, gain[1], gain[2], color=_INK)
        axes.set(xlabel="Evaluations", ylabel="Over the baseline")
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.legend(loc="upper left", frameon=False, labelcolor=_INK, fontsize=9)
    return _url(drawn)


def forest_chart(values: Sequence[dict[str, Any]]) -> str:
    def label(value: dict[str, Any]) -> str:
        text = "".join(filter(str.isprintable, f"{value['knob']} = {value['value']}"))
        return text if len(text) <= _LABEL else f"{text[: _LABEL - _END - 1]}…{text[-_END:]}"

    def tone(value: dict[str, Any]) -> str:
        return _TONES.get("failed" if value["reason"] == "guardrail" else value["outcome"], _INK)

    return _forest(
        tuple((label(v), v["effect"] and _interval(v["effect"]), tone(v)) for v in values)
    )


@lru_cache(maxsize=32)
def _forest(rows: Sequence[tuple[str, Interval | None, str]]) -> str:
    left = 0.3 + 0.08 * max(len(label) for label, _, _ in rows)
    with _chart(left + 4.4, 0.8 + 0.26 * len(rows), left, drawn := io.StringIO()) as axes:
        axes.axvline(0, color=_INK, linewidth=0.6)
        for place, (_, effect, tone) in enumerate(rows):
            if effect:
                axes.plot(effect[0], place, "o", color=tone, markersize=5)
            if effect and effect[1] is not None and effect[2] is not None:
                axes.plot([effect[1], effect[2]], [place, place], color=tone)
        axes.set_yticks(range(len(rows)), [label for label, _, _ in rows])
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="Effect on the objective")
        axes.spines.left.set_visible(False)
        axes.tick_params(axis="y", length=0)
    return _url(drawn)
