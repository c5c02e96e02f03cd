"""The lines that `ntsg tag` prints, as plain text or as JSON.

Making a Python object for each token would take most of the command's time. So a line is spliced
together from pieces of the text and from "endings", the few distinct labels that follow the tokens.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import cast

import numpy as np

from ntsg.arrays import Offsets, offsets_of
from ntsg.backends.objects import spliced, stretches
from ntsg.cli.output import printable
from ntsg.definitions.examples import key_of
from ntsg.model import Model
from ntsg.queries.tokens import Labels, label_texts
from ntsg.sources import Document
from ntsg.text import Text

Ending = Callable[[int | None, int | str | None, str | None], str]  # of a topic, a sense and a name
_VISIBLE_ASCII = bytes(range(ord("!"), ord("~") + 1))


def tagged_lines(model: Model, documents: list[Document]) -> str:
    """A line of token/topic/sense for each text."""
    tagged, texts = _labelled(model, documents)
    endings, label_ids = _endings(model, tagged, _slash_ending, unknown="-")
    counts = np.diff(tagged.starts)
    if all(isinstance(text, str) for text in texts):
        text, spans = _concatenated(cast(list[str], texts))
        lines = _lines(
            text,
            tagged.spans + spans[:, :1].repeat(counts, axis=0),
            endings,
            label_ids,
            tagged.starts,
        )
    else:
        lines = _lines(*_concatenated(tagged.forms(texts)), endings, label_ids, tagged.starts)
    for place, (line, count) in enumerate(zip(lines, counts.tolist(), strict=True)):
        if not _is_plain(line, count):  # rare, unless the model has phrases
            own = slice(*tagged.starts[place : place + 2])
            forms = stretches([texts[place]], np.array([0, count]), tagged.spans[own])
            pairs = zip(forms, label_ids[own].tolist(), strict=True)
            lines[place] = "".join([_as_one_field(form) + endings[label] for form, label in pairs])
    return "".join([f"{line[:-1]}\n" for line in lines])


def _is_plain(line: str, spaces: int) -> bool:
    """Whether no token of a line holds a space, or a character that a terminal would obey."""
    # Deleting bytes is several times as fast as asking each character.
    rest = line.encode(errors="surrogatepass").translate(None, _VISIBLE_ASCII)
    return rest.count(b" ") == spaces and rest.decode(errors="surrogatepass").isprintable()


def _as_one_field(form: str) -> str:
    return printable(re.sub(r"\s+", "_", form)) if " " in form or not form.isprintable() else form


def json_lines(model: Model, documents: list[Document]) -> str:
    """An object for each text, with its origin, its record's other fields, and its tokens."""
    tagged, texts = _labelled(model, documents)
    quoted = map(json.encoder.encode_basestring_ascii, tagged.forms(texts))
    beginnings = [
        f'{{"text": {text}, "start": {start}, "end": {end}, '
        for text, start, end in zip(quoted, *tagged.spans.T.tolist(), strict=True)
    ]
    joined = _lines(
        *_concatenated(beginnings), *_endings(model, tagged, _json_ending), tagged.starts
    )
    lines = []
    for tokens, document in zip(joined, documents, strict=True):
        # A record's own "origin" keeps its name, since programs rely on getting their fields back.
        fields = {"field tokens" if n == "tokens" else n: v for n, v in document.fields.items()}
        origin = {"text origin" if "origin" in fields else "origin": document.origin}
        opening = json.dumps(origin | fields, default=str).removesuffix("}")
        lines.append(f'{opening}, "tokens": [{tokens.removesuffix(", ")}]}}\n')
    return "".join(lines)


@cache
def _slash_ending(topic: int | None, sense: int | str | None, name: str | None) -> str:
    label = printable(key_of(name)) if name else "?" if sense is None else sense
    return f"/{'-' if topic is None else topic}/{label} "


@cache
def _json_ending(topic: int | None, sense: int | str | None, name: str | None) -> str:
    labels = {"topic": topic, "sense": sense} | ({"name": name} if name else {})
    return f"{json.dumps(labels)[1:]}, "


def _labelled(model: Model, documents: list[Document]) -> tuple[Labels, list[Text]]:
    texts: list[Text] = [document.text for document in documents]
    with model.parts.unchanged():
        return label_texts(model.parts, model.backend, texts), texts


def _endings(
    model: Model, tagged: Labels, ending: Ending, unknown: str | None = None
) -> tuple[list[str], Offsets]:
    """The distinct labels that follow the tokens, as text, and each token's place among them."""
    # Each pair of a topic and a sense gets a number, and 0 stands for an unknown word.
    topics, senses = (tagged.labels + 1).T
    width = int(senses.max(initial=0)) + 1
    label_ids = np.where(tagged.ids < 0, 0, 1 + topics * width + senses)
    is_used = np.bincount(label_ids, minlength=1) > 0
    is_used[0] = True
    endings = [ending(None, unknown, None)]
    for label_id in np.flatnonzero(is_used[1:]).tolist():
        topic, sense = (label - 1 if label else None for label in divmod(label_id, width))
        endings.append(ending(topic, sense, None))
    label_ids = (is_used.cumsum() - 1).take(label_ids)
    for place, name in tagged.names(model.parts):
        topic, sense = tagged.labels[place].tolist()
        label_ids[place] = len(endings)
        endings.append(ending(None if topic < 0 else topic, sense, name))
    return endings, label_ids


def _concatenated(parts: list[str]) -> tuple[str, Offsets]:
    """One text, and each part's span in it."""
    bounds = offsets_of(list(map(len, parts)))
    return "".join(parts), np.column_stack([bounds[:-1], bounds[1:]])


def _lines(
    text: str, spans: Offsets, endings: list[str], label_ids: Offsets, starts: Offsets
) -> list[str]:
    """For each range of `starts`, its tokens' stretches of the text, each with its ending."""
    tail, places = _concatenated(endings)
    pairs = np.hstack([spans, (places + len(text)).take(label_ids, axis=0)])
    whole = spliced(text + tail, pairs.reshape(-1, 2))
    bounds = offsets_of(pairs[:, 1] - pairs[:, 0] + pairs[:, 3] - pairs[:, 2])[starts]
    return [whole[begin:end] for begin, end in pairwise(bounds.tolist())]
