"""Laying out a map's words so that no two overlap. Lengths are in points."""

import warnings
from typing import NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from ntsg.report.maps import Point, WordMap

FONT = "DejaVu Sans"  # comes with matplotlib, and is wider than the fonts that browsers use
_STEP = 2  # between the positions that are tried


class Label(NamedTuple):
    point: Point
    x: float  # of the centre
    y: float
    width: float  # with the space that it keeps free
    height: float
    size: float  # of the font


def place_labels(word_map: WordMap, width: float, height: float, size: float) -> list[Label]:
    """Put each word at the free position nearest to its own. Type shrinks until all of them fit."""
    positions = word_map.positions if width >= height else word_map.positions[:, ::-1]
    margin = size * np.array([5, 3])
    targets = margin + positions * ([width, height] - 2 * margin)
    xs, ys = np.arange(0, width, _STEP)[:, None], np.arange(0, height, _STEP)
    labels: list[Label] = []
    for point, (x, y) in zip(word_map.points, targets, strict=True):
        w, h = _extent(point, size)
        inside = (abs(2 * xs - width) <= width - w) & (abs(2 * ys - height) <= height - h)
        distances = np.where(inside, (xs - x) ** 2 + (ys - y) ** 2, np.inf)
        for other in labels:
            columns = _within(other.x, (other.width + w) / 2)
            distances[columns, _within(other.y, (other.height + h) / 2)] = np.inf
        if np.isinf(distances.min()):
            return place_labels(word_map, width, height, 0.85 * size)
        column, row = np.unravel_index(distances.argmin(), distances.shape)
        labels.append(Label(point, float(xs[column, 0]), float(ys[row]), w, h, size))
    return labels


def _within(centre: float, reach: float) -> slice:
    return slice(max(int((centre - reach) / _STEP) + 1, 0), int((centre + reach) / _STEP) + 1)


def _extent(point: Point, size: float) -> tuple[float, float]:
    font = FontProperties(family=FONT, size=size, weight="bold" if point.is_sense else "normal")
    with warnings.catch_warnings(action="ignore"):  # a glyph that the font lacks is a wide box
        width = text_to_path.get_text_width_height_descent(point.text, font, ismath=False)[0]
    return (width + 1.8 * size, 2.3 * size) if point.is_sense else (width + 0.8 * size, 1.4 * size)
