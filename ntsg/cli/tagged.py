"""The lines that `ntsg tag` prints. They are joined from parts, with no object for each token."""

import json
import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from ntsg.cli.output import printable
from ntsg.corpus import Document
from ntsg.corpus.records import NO_FIELDS
from ntsg.model import Model
from ntsg.queries.examples import key_of
from ntsg.queries.tokens import Labels, label_texts

Ending = Callable[[int | None, int | str | None, str | None], str]  # of a topic, a sense and a name


def tagged_lines(model: Model, documents: list[Document]) -> str:
    found, forms = _labelled(model, documents)
    if " " in (whole := "".join(forms)) or not whole.isprintable():
        forms = [
            printable(re.sub(r"\s+", "_", f)) if " " in f or not f.isprintable() else f
            for f in forms
        ]

    lines = _joined(found, forms, _endings(model, found, _slashed, unknown="-"))
    return "".join([f"{line[:-1]}\n" for line in lines])


def json_lines(model: Model, documents: list[Document]) -> str:
    found, forms = _labelled(model, documents)

    fields = zip(
        map(json.encoder.encode_basestring_ascii, forms), *found.spans.T.tolist(), strict=True
    )
    beginnings = [
        f'{{"text": {text}, "start": {start}, "end": {end}, ' for text, start, end in fields
    ]
    lines = []
    for line, document in zip(
        _joined(found, beginnings, _endings(model, found, _keyed)), documents, strict=True
    ):
        line = f"[{line[:-2]}]"
        if document.fields is not NO_FIELDS:
            others = {name: value for name, value in document.fields.items() if name != "tokens"}
            line = f"{json.dumps(others | {'tokens': 0}, default=str)[:-2]}{line}}}"
        lines.append(f"{line}\n")
    return "".join(lines)


@cache
def _slashed(topic: int | None, sense: int | str | None, name: str | None) -> str:
    label = printable(key_of(name)) if name else "?" if sense is None else sense
    return f"/{'-' if topic is None else topic}/{label} "


@cache
def _keyed(topic: int | None, sense: int | str | None, name: str | None) -> str:
    labels = {"topic": topic, "sense": sense} | ({"name": name} if name else {})
    return f"{json.dumps(labels)[1:]}, "


def _labelled(model: Model, documents: list[Document]) -> tuple[Labels, list[str]]:
    texts = [document.text for document in documents]
    with model.parts.unchanged():
        found = label_texts(model.parts, model.backend, texts)
    return found, found.forms(texts)


def _endings(model: Model, found: Labels, ending: Ending, unknown: str | None = None) -> list[str]:
    """What follows each token's text. It is spelt once for each distinct pair of labels."""
    topics, senses = (found.labels + 1).T
    width = int(senses.max(initial=0)) + 1
    cells = np.where(found.ids < 0, 0, 1 + topics * width + senses)
    spelt = np.full(cells.max(initial=0) + 1, ending(None, unknown, None), object)
    for cell in np.flatnonzero(np.bincount(cells)[1:]).tolist():
        topic, sense = (label - 1 if label else None for label in divmod(cell, width))
        spelt[1 + cell] = ending(topic, sense, None)
    endings = spelt[cells].tolist()
    for place, name in found.names(model.parts):
        topic, sense = found.labels[place].tolist()
        endings[place] = ending(None if topic < 0 else topic, sense, name)
    return endings


def _joined(found: Labels, beginnings: list[str], endings: list[str]) -> list[str]:
    parts = beginnings + endings
    parts[::2], parts[1::2] = beginnings, endings
    return ["".join(parts[2 * first : 2 * last]) for first, last in pairwise(found.starts.tolist())]
