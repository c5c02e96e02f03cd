"""Maps as picture files, and what all pictures share."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.lines import Line2D

from ntsg.errors import InputError
from ntsg.io.marks import MAKER
from ntsg.io.outputs import check_output
from ntsg.io.replacement import PathLike, replacing
from ntsg.model import Model
from ntsg.report.labels import FONT, place_labels
from ntsg.report.maps import DEFAULT_WORDS, WordMap, sense_map, topic_map
from ntsg.report.style import INK, QUIET, RULE, color, shortened

FORMATS = (".png", ".svg", ".pdf")
_WIDTH, _HEIGHT = 720, 450  # of the map itself, in points
_MARGIN, _TITLE, _LEGEND_ROW = 20, 46, 18

logger = logging.getLogger("ntsg")


def plot(
    model: Model,
    word: str | None = None,
    output: PathLike | None = None,
    *,
    topics: Sequence[int] = (),
    topn: int = DEFAULT_WORDS,
    force: bool = False,
) -> Figure:
    """Draw a word's senses among their neighbours or, without a word, words by topic.

    Each sense or topic gets `topn` words. The figure is saved if there is an `output`. A file
    there that ntsg did not draw is replaced only with `force`.
    """
    if word is not None and topics:
        raise InputError("give a word or topics, not both")
    if output is not None:
        if Path(output).suffix.lower() not in FORMATS:
            raise InputError(f"cannot draw to {output}; end its name in {', '.join(FORMATS)}")
        check_output(output, "picture", force)
    word_map = topic_map(model, topics, topn) if word is None else sense_map(model, word, topn)
    with drawing("".join(point.text for point in word_map.points)) as lacking:
        figure = _draw(word_map)
        if output is not None:
            save(figure, Path(output), lacking)
    return figure


@contextmanager
def drawing(text: str) -> Iterator[set[str]]:
    """Apply the matplotlib settings that the layouts assume, with fonts that cover the text.

    It yields the characters that no installed font has.
    """
    fonts, lacking = _fonts_for(text)
    settings = {"font.family": fonts, "text.parse_math": False, "svg.fonttype": "none"}
    with (
        matplotlib.style.context(["default", settings, {"svg.hashsalt": MAKER}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield lacking


def _draw(word_map: WordMap) -> Figure:
    columns = 2 if len(word_map.legend) > 3 else 1
    below = _MARGIN + _LEGEND_ROW * -(-len(word_map.legend) // columns)
    width, height = _WIDTH + 2 * _MARGIN, _HEIGHT + _TITLE + below
    figure = Figure((width / 72, height / 72), dpi=150)
    axes = figure.add_axes((_MARGIN / width, below / height, _WIDTH / width, _HEIGHT / height))
    axes.set(xlim=(0, _WIDTH), ylim=(_HEIGHT, 0), xticks=[], yticks=[])
    axes.spines[:].set_color(RULE)
    axes.set_title(word_map.title, loc="left", size=15, weight="bold", color=INK, pad=13)
    axes.set_title("t-SNE", loc="right", size=10, color=QUIET, pad=13)

    size = 13 if len(word_map.points) <= 70 else 10
    for label in place_labels(word_map, _WIDTH, _HEIGHT, size):
        ink = color(label.point.group)
        text = axes.text(label.x, label.y, label.point.text, size=label.size, color=ink)
        text.set(ha="center", va="center_baseline")
        if label.point.is_sense:
            pill = {"boxstyle": "round,pad=0.4", "facecolor": ink, "linewidth": 0}
            text.set(color="white", weight="bold", bbox=pill)

    if word_map.legend:
        dots = [Line2D([], [], c=color(i), marker="o", ls="") for i in range(len(word_map.legend))]
        axes.legend(
            dots,
            [shortened(entry, 110 // columns) for entry in word_map.legend],
            loc="upper left",
            bbox_to_anchor=(0, 0),
            ncols=columns,
            frameon=False,
            handlelength=0.8,
            columnspacing=3,
            labelspacing=0.7,
            borderpad=0.5,
            labelcolor=INK,
        )
    return figure


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Installed fonts that together have the text's characters, and the characters left over."""
    fonts, lacking = [], set(text)
    regular = (f for f in fontManager.ttflist if f.style == "normal" and f.weight == 400)
    for font in sorted(regular, key=lambda font: (font.name != FONT, font.name)):
        # Matplotlib's fallback font claims to have every character, but draws only boxes.
        if lacking and not font.name.startswith("Last Resort") and Path(font.fname).exists():
            index = get_font(font.fname).get_char_index
            if found := {character for character in lacking if index(ord(character))}:
                fonts.append(font.name)
                lacking -= found
    return list(dict.fromkeys([FONT, *fonts, "sans-serif"])), lacking


def save(figure: Figure, output: Path, lacking: set[str]) -> None:
    kind = output.suffix.lower()[1:]
    if lacking and kind != "svg":
        logger.warning(
            "no installed font has %s; install one, or draw to a .svg file and view it elsewhere",
            " ".join(sorted(lacking)[:5]),
        )
    with replacing(output) as partial:
        figure.savefig(
            partial, format=kind, metadata={"Software" if kind == "png" else "Creator": MAKER}
        )
